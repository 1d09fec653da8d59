"""Makes a first index searchable by keyword as soon as it is chunked, long before it is encoded."""

from collections.abc import Collection

from latechunk_assets.pipeline.catalog import is_current, new_draft, with_table
from latechunk_assets.pipeline.invariants import Inspection, span_coverage, stores_agree
from latechunk_assets.pipeline.stages import Stages
from latechunk_assets.pipeline.vector_table import new_table

# Fewer are encoded within seconds.
CHUNKS_WORTH_A_PREVIEW = 200


def publish_preview(stages: Stages, shards: Collection[str]) -> None:
    """Call this before encoding these shards. Once a generation is live, it does nothing."""
    project, previews = stages.project, stages.project.generations.previews
    # Of the workers' runs, which go side by side, one is enough.
    is_left_to_another = project.settings.workers.enabled and project.shards[0] not in shards
    if is_left_to_another or project.generations.numbers():
        return
    table = new_table(project).model_copy(update={"keywords_only": True})
    draft = new_draft(stages, stages.chunked, table)
    earlier = previews.get()
    if is_current(project, earlier, draft.content):
        return
    if earlier or draft.chunks >= CHUNKS_WORTH_A_PREVIEW:
        draft = with_table(stages, draft)
        Inspection.of(project.state, draft).verdict([span_coverage, stores_agree]).raise_if_failed()
        previews.save(draft)
