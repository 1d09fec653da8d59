"""Whether the assets that follow `catalog`, the evaluation and the exports, have caught up."""

from latechunk_assets.evaluation.freshness import evaluation_inputs, is_evaluated
from latechunk_assets.project import Project
from latechunk_assets.runtime.ledger import Ledger
from latechunk_assets.runtime.outlook import EVALUATION
from latechunk_assets.runtime.shape import Shape
from latechunk_assets.runtime.versions import export_version
from latechunk_assets.store.records import Generation


def evaluation_due(ledger: Ledger, project: Project, live: Generation) -> dict[str, str]:
    """The assets to run, each with the version that it is to have."""
    inputs = evaluation_inputs(project, live)
    is_done = is_evaluated(project, inputs) and all(ledger.shows(it, inputs) for it in EVALUATION)
    return {} if is_done else dict.fromkeys(EVALUATION, inputs)


def exports_due(ledger: Ledger, project: Project, live: Generation) -> dict[str, str]:
    wanted = {
        export_asset(store): export_version(project, live, store)
        for store in Shape.of(project.settings).exports
        if ledger.has(export_asset(store))
    }
    return {asset: it for asset, it in wanted.items() if not ledger.shows(asset, it)}


def export_asset(store: str) -> str:
    return f"{store}_export"
