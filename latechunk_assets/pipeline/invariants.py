"""What must hold of every generation. Dagster's asset checks and `doctor` both ask here."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass

import numpy as np

from latechunk_assets.chunking.embedded_data import without_data
from latechunk_assets.errors import LatechunkError
from latechunk_assets.pipeline.vector_table import chunks_by_version
from latechunk_assets.store.document_rows import generation_documents, generation_versions
from latechunk_assets.store.lance_table import is_among, open_version, rows_by_version
from latechunk_assets.store.records import Generation
from latechunk_assets.store.state import State

LENGTH_TOLERANCE = 1e-3
# Past this many documents, a filter by id costs more than reading every row.
MOST_IDS_IN_A_FILTER = 2_000


Check = Callable[["Inspection"], list[str]]


@dataclass(frozen=True, slots=True)
class Verdict:
    documents: int
    """How many were looked at chunk by chunk."""
    faults: dict[str, list[str]]
    """By the name of the check."""

    @property
    def passed(self) -> bool:
        return not any(self.faults.values())

    def raise_if_failed(self) -> None:
        for check, faults in self.faults.items():
            if faults:
                raise LatechunkError(
                    f"The check {check} failed: {faults[0]}. "
                    "Nothing was published. Run `latechunk index` again."
                )


@dataclass(frozen=True, slots=True)
class Inspection:
    """A generation, and those of its documents whose every chunk should be looked at."""

    state: State
    generation: Generation
    doc_ids: Collection[str]

    @classmethod
    def of(
        cls, state: State, generation: Generation, since: Generation | None = None
    ) -> "Inspection":
        """All of a generation, or what it does not share with an earlier one."""
        shares_table = since and since.vectors.table == generation.vectors.table
        before = generation_versions(state, since) if since and shares_table else {}
        versions = generation_versions(state, generation)
        return cls(state, generation, {it for it in versions if before.get(it) != versions[it]})

    def verdict(self, checks: Iterable[Check] = ()) -> Verdict:
        """Of these checks, by default all."""
        return Verdict(len(self.doc_ids), {it.__name__: it(self) for it in checks or CHECKS})


def span_coverage(it: Inspection) -> list[str]:
    """Chunks follow each other, and only white space or embedded data lies between them."""
    faults = []
    for source in generation_documents(it.state, it.generation, it.doc_ids):
        text, chunks = without_data(source.document.text), source.chunks
        ends, starts = [0, *(each.end for each in chunks)], [each.start for each in chunks]
        gaps = zip(ends, [*starts, len(text)], strict=True)
        if any(end > start or text[end:start].strip() for end, start in gaps):
            faults.append(f"the chunks of {source.document.doc_id} do not cover its text")
    return faults


def unit_vectors(it: Inspection) -> list[str]:
    """Every vector is finite and has length 1."""
    if not it.doc_ids:
        return []
    query = open_version(it.state, it.generation.vectors).search().select(["vector"]).limit(None)
    if len(it.doc_ids) <= MOST_IDS_IN_A_FILTER:
        query = query.where(is_among("doc_id", it.doc_ids))
    bad = 0
    for batch in filter(len, query.to_batches()):
        vectors = batch["vector"].flatten().to_numpy().reshape(len(batch), -1)
        bad += int(np.sum(~(abs(np.linalg.norm(vectors, axis=1) - 1) < LENGTH_TOLERANCE)))
    return [f"{bad:,} vectors are not finite or not of length 1"] if bad else []


def one_model(it: Inspection) -> list[str]:
    """Every row of the table was made by the generation's model."""
    table = open_version(it.state, it.generation.vectors)
    own = table.count_rows(is_among("model", [it.generation.recipe.model.revision]).to_sql())
    others = table.count_rows() - own
    return [f"{others:,} vectors come from another model"] if others else []


def stores_agree(it: Inspection) -> list[str]:
    """LanceDB and the catalog hold as many chunks as each other, for each document."""
    in_lance = rows_by_version(open_version(it.state, it.generation.vectors))
    in_catalog = chunks_by_version(it.state, it.generation)
    if in_lance == in_catalog:
        return []
    differing = {version for version, _ in in_lance.items() ^ in_catalog.items()}
    return [
        f"LanceDB has {sum(in_lance.values()):,} chunks and the catalog has "
        f"{sum(in_catalog.values()):,}; they differ on {len(differing):,} documents"
    ]


CHECKS: tuple[Check, ...] = (
    span_coverage,
    unit_vectors,
    one_model,
    stores_agree,
)
