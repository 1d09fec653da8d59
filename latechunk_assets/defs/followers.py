"""Sensors for what follows each generation: the evaluation, and the exports."""

from collections.abc import Callable, Mapping

import dagster as dg

from latechunk_assets.defs.jobs import EVALUATE
from latechunk_assets.defs.resources import ProjectResource
from latechunk_assets.defs.sensors import SECONDS_BETWEEN_TICKS, Reply, ledger_of
from latechunk_assets.fingerprint import fingerprint
from latechunk_assets.project import Project
from latechunk_assets.runtime.course import Retries
from latechunk_assets.runtime.following import evaluation_due
from latechunk_assets.runtime.ledger import Ledger
from latechunk_assets.runtime.liveness import is_busy
from latechunk_assets.runtime.tags import EVALUATION_POOL, INDEX_POOL
from latechunk_assets.runtime.verdicts import report_live
from latechunk_assets.store.records import Generation

Due = Callable[[Ledger, Project, Generation], Mapping[str, str]]


@dg.sensor(
    job=EVALUATE,
    minimum_interval_seconds=3 * SECONDS_BETWEEN_TICKS,
    default_status=dg.DefaultSensorStatus.RUNNING,
)
def keep_evaluation_current(
    context: dg.SensorEvaluationContext, latechunk: ProjectResource
) -> Reply:
    """Evaluates each new generation, and the live one when the labels change."""
    project = latechunk.open()
    project.check_labels_path()
    if not project.label_files:
        return dg.SkipReason("The evaluation is optional, and no labels are set.")
    return follow(context, project, EVALUATION_POOL, evaluation_due)


def follow(context: dg.SensorEvaluationContext, project: Project, pool: str, due: Due) -> Reply:
    if is_busy(context.instance, pool, INDEX_POOL):
        return dg.SkipReason("A run is in progress.")
    live, ledger = project.generations.live(), ledger_of(context)
    if live is None:
        return dg.SkipReason("Nothing is indexed yet.")
    report_live(ledger, live)
    if not (assets := due(ledger, project, live)):
        context.update_cursor(None)
        return dg.SkipReason(f"Up to date with generation {live.number}.")
    retries, work = Retries.model_validate_json(context.cursor or "{}"), fingerprint(assets)
    if pause := retries.pause(work):
        return dg.SkipReason(pause)
    retries.attempt(work)
    context.update_cursor(retries.model_dump_json())
    return [dg.RunRequest(asset_selection=list(map(dg.AssetKey, assets)))]
