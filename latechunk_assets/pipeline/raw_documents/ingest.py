"""The first stage: a shard's files become rows of documents. Unchanged files are not opened."""

import tempfile
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

import pyarrow as pa

from latechunk_assets.fingerprint import fingerprint
from latechunk_assets.pipeline.raw_documents.readings import Readings
from latechunk_assets.pipeline.raw_documents.repeats import choose, repeat_problems
from latechunk_assets.pipeline.raw_documents.scan import Scan, may_pass, next_try
from latechunk_assets.pipeline.raw_documents.sources import ShardSource, as_read
from latechunk_assets.project import Project
from latechunk_assets.store import tables
from latechunk_assets.store.records import RawReceipt, now
from latechunk_assets.store.state import State, for_each
from latechunk_assets.store.tables import DOCUMENTS, Row

# Two rows that agree in these agree in all.
_KEYS = ["doc_id", "version", "path", "line", "own_title", "own_metadata", "content"]


def ingest(project: Project, source: ShardSource, readings: Readings, run_id: str) -> RawReceipt:
    state, previous = project.state, project.receipts.raw(source.shard)
    if previous and source.is_read_in(previous):
        return previous
    earlier = [previous] if previous else _of_other_shard_counts(project)
    known = {path: row for it in earlier for path, row in known_files(state, it).items()}
    scan = Scan(source, known, trust_known=previous is not None)
    stored = [table for receipt in earlier for table in receipt.document_tables]
    with tempfile.TemporaryFile() as fresh:
        rows = chain(scan.read(readings), _described_anew(state, stored, source, scan))
        tables.write_parquet(fresh, DOCUMENTS, tables.batched(rows, DOCUMENTS))
        untouched = scan.kept - scan.newly_described

        def candidates(columns: Sequence[str] | None = None) -> Iterator[pa.RecordBatch]:
            for name in stored:
                yield from tables.scan(state, name, columns, path=untouched)
            yield from tables.scan_parquet(fresh, columns)

        keys = [row for batch in candidates(_KEYS) for row in batch.to_pylist()]
        own = [row for row in keys if source.holds(row["doc_id"])]
        chosen = choose(own, scan.is_stale)
        set_aside = [row for row in own if row is not chosen[row["doc_id"]]]
        if previous and _keys_by_id(state, previous) == chosen:
            table = previous.table
        else:
            table = _save_some(state, candidates(), keys, chosen.values())
        repeats_table = _save_some(state, candidates(), keys, set_aside) if set_aside else None

    files = [scan.files[path] for path in sorted(scan.files)]
    repeats = repeat_problems([it for it in set_aside if not scan.is_stale(it["path"])], chosen)
    receipt = RawReceipt(
        table=table,
        repeats_table=repeats_table,
        rows=len(chosen),
        documents=fingerprint(sorted(row["version"] for row in chosen.values())),
        inputs=source.inputs,
        run_id=run_id,
        files_table=tables.save_table(state, tables.FILES, tables.batched(files, tables.FILES)),
        files=fingerprint([(row["path"], row["sha256"]) for row in files]),
        problems=(*scan.problems({row["path"] for row in chosen.values()}), *repeats),
        own_files=source.own_files,
        retry_at=min(filter(None, map(next_try, files)), default=None),
    )
    project.receipts.save("raw_documents", source.shard, receipt)
    return receipt


def known_files(state: State, receipt: RawReceipt | None) -> dict[str, Row]:
    rows = tables.read_rows(state, receipt.files_table) if receipt else ()
    return {row["path"]: row for row in rows}


def retry_unopened_files(project: Project) -> None:
    """Make the files that the system could not open due for another try at once."""
    for shard, raw in zip(
        project.shards, for_each(project.receipts.raw, project.shards), strict=True
    ):
        if raw and any(may_pass(problem.cause) for problem in raw.problems):
            due = raw.model_copy(update={"retry_at": now()})
            project.receipts.save("raw_documents", shard, due)


def _of_other_shard_counts(project: Project) -> list[RawReceipt]:
    """Where a new shard finds the text of files that cannot be read just now."""
    live = project.generations.live_if_whole()
    return [shard.raw_documents for shard in live.shards.values()] if live else []


def _described_anew(
    state: State, stored: Sequence[str], source: ShardSource, scan: Scan
) -> Iterator[Row]:
    for table in stored:
        for row in tables.read_rows(state, table, path=scan.newly_described):
            yield source.row(as_read(row), row["path"])


def _keys_by_id(state: State, receipt: RawReceipt) -> dict[str, Row]:
    return {row["doc_id"]: row for row in tables.read_rows(state, receipt.table, _KEYS)}


def _save_some(
    state: State, batches: Iterable[pa.RecordBatch], keys: Sequence[Row], wanted: Iterable[Row]
) -> str:
    """`keys` has an item for each row of the batches, and `wanted` has some of those items."""
    identities = set(map(id, wanted))
    marks = (id(key) in identities for key in keys)
    some = (it.filter(pa.array(islice(marks, len(it)), pa.bool_())) for it in batches)
    return tables.save_table(state, DOCUMENTS, some)
