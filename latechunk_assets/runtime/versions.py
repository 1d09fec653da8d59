"""Each asset's data version: a fingerprint of what the state, the source or the settings hold."""

from collections.abc import Callable, Iterable
from typing import Any

from latechunk_assets.evaluation.freshness import labels_fingerprint
from latechunk_assets.fingerprint import fingerprint
from latechunk_assets.pipeline.raw_documents.sources import ShardSource
from latechunk_assets.project import Project
from latechunk_assets.runtime.ledger import Ledger
from latechunk_assets.store.records import Generation, Receipt, Stage

NO_LABELS = "no labels"

# The settings, cut so that all of an input matters to every asset that depends on it.
SETTINGS: dict[str, Callable[[Project], dict[str, Any]]] = {
    "chunker_config": lambda it: it.recipe.chunker.model_dump(),
    "model_config": lambda it: {"name": it.recipe.model.name, "revision": it.recipe.model.revision},
    "method_config": lambda it: (
        {"method": it.recipe.embedding.method}
        | it.recipe.model.model_dump(include={"encoder", "reembeddings"})
        | it.recipe.model.profile.model_dump(mode="json")
    ),
    "table_config": lambda it: {
        "dimensions": it.recipe.embedding.dimensions or it.recipe.model.profile.dimensions,
        "language": it.recipe.language,
    },
    "eval_labels": lambda it: (
        {"labels": labels_fingerprint(it) if it.label_files else NO_LABELS}
        | {"sample_tokens": it.settings.eval.sample_tokens}
    ),
    "eval_config": lambda it: (
        it.settings.search.model_dump(mode="json")
        | it.settings.eval.model_dump(mode="json", exclude={"path", "sample_tokens"})
    ),
}


def report_settings(ledger: Ledger, project: Project, assets: Iterable[str] = SETTINGS) -> None:
    for asset in filter(SETTINGS.__contains__, assets):
        values = SETTINGS[asset](project)
        ledger.report_inputs(asset, {None: (fingerprint(values), values)})


def report_sources(ledger: Ledger, sources: Iterable[ShardSource]) -> None:
    versions = {it.shard: (fingerprint(it.inputs), {"files": len(it.stamps)}) for it in sources}
    ledger.report_inputs("source_files", versions)


def stage_version(stage: Stage, receipt: Receipt) -> str:
    """A file that is only touched is another input, but gives the same documents."""
    return fingerprint(
        stage, receipt.documents, None if stage == "raw_documents" else receipt.inputs
    )


def table_version(generation: Generation) -> str:
    return generation.vectors.tag


def catalog_version(generation: Generation) -> str:
    return fingerprint(generation.recipe, generation.content)


def export_version(project: Project, generation: Generation, store: str) -> str:
    return fingerprint(catalog_version(generation), export_place(project, store))


def export_place(project: Project, store: str) -> str:
    settings = project.settings.export
    return f"{settings.name} at {getattr(settings, store)}"
