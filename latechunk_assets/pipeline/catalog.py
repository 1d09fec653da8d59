"""Publishing: draft a generation from the shards, and commit it."""

from latechunk_assets.errors import LatechunkError
from latechunk_assets.pipeline.stages import Stages
from latechunk_assets.pipeline.vector_table import next_version, write_table
from latechunk_assets.project import Project
from latechunk_assets.store import tables
from latechunk_assets.store.records import Generation, is_due, now
from latechunk_assets.store.retention import prune

MANY_DOCUMENTS = 10


def is_current(project: Project, generation: Generation | None, content: str) -> bool:
    """Whether a generation is what publishing this content would make now."""
    return (
        generation is not None
        and (generation.recipe, generation.content) == (project.recipe, content)
        and not is_due(generation.vectors.purge_at)
        and project.generations.is_whole(generation)
    )


def draft_generation(stages: Stages, *, allow_shrink: bool = False) -> Generation:
    """Write and tag the vector table for the shards as they are. Readers see none of it yet."""
    project = stages.project
    draft = Generation(
        number=0,
        created_at=now(),
        run_id=stages.run_id,
        recipe=project.recipe,
        shards={shard: stages.finished(shard) for shard in project.shards},
        vectors=next_version(project),
    )
    live = project.generations.live()
    if live and not allow_shrink:
        _refuse_sudden_loss(project, live, draft)
    for ready in (live, project.receipts.draft()):
        if ready and is_current(project, ready, draft.content):
            draft = draft.model_copy(update={"vectors": ready.vectors})
            break
    else:
        draft = draft.model_copy(update={"vectors": write_table(stages, draft)})
    project.receipts.save_draft(draft)
    stages.draft = draft
    return draft


def publish(stages: Stages, *, allow_shrink: bool = False, end_rollback: bool = True) -> Generation:
    """Make the shards as they are the live generation, and return whichever is live then."""
    project, published = stages.project, None
    while published is None:
        live = project.generations.live()
        if live and live.restored_from and not end_rollback:
            return live
        if (live and live.number) != stages.began_after:
            # Another writer has published, perhaps from newer files or settings than ours.
            stages = stages.begin_again()
            project = stages.project
            continue
        draft = stages.draft or draft_generation(stages, allow_shrink=allow_shrink)
        is_sound = live and not live.restored_from and project.generations.is_whole(live)
        if live and is_sound and live.vectors == draft.vectors:
            published = live
        else:
            published = project.generations.commit(draft, after=live)
    project.receipts.keep_only(project.shards)
    prune(project.state, project.shards, project.keep)
    return published


def reject_draft(project: Project, draft: Generation) -> None:
    """Have the next attempt start a new table, because this one holds faulty rows."""
    condemned = draft.vectors.model_copy(update={"purge_at": now()})
    project.receipts.save_draft(draft.model_copy(update={"vectors": condemned}))


def _refuse_sudden_loss(project: Project, live: Generation, draft: Generation) -> None:
    """Documents that go because their file is unreadable have been reported, and do not count."""
    unreadable = {problem.path for problem in draft.problems}
    explained = sum(
        len(batch)
        for shard in live.shards.values()
        if project.state.exists(table := shard.raw_documents.table)
        for batch in tables.scan(project.state, table, ["doc_id"], path=unreadable)
    )
    expected = live.documents - explained
    if expected >= MANY_DOCUMENTS and draft.documents < expected / 2:
        raise LatechunkError(
            f"{project.settings.source.path} now has {draft.documents:,} documents, and the index "
            f"has {live.documents:,}. Is a drive not mounted? If they are really gone, run "
            "`latechunk index --allow-shrink`."
        )
