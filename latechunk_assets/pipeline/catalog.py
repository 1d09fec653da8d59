"""Publishing: draft a generation from the shards, check it, and commit it."""

from collections.abc import Callable

from latechunk_assets.errors import LatechunkError
from latechunk_assets.pipeline.invariants import Inspection, Verdict
from latechunk_assets.pipeline.stages import Stages
from latechunk_assets.pipeline.vector_table import new_table, new_tag, write_table
from latechunk_assets.project import Project
from latechunk_assets.store import lance_files
from latechunk_assets.store.healing import clear_damage
from latechunk_assets.store.lance_table import index_copies
from latechunk_assets.store.records import Generation, Shard, VectorVersion, is_due, now
from latechunk_assets.store.retention import prune

MANY_DOCUMENTS = 10
# Each update of its indices leaves the old ones in a table. A new table sheds them.
MOST_INDEX_COPIES = 30


def is_current(project: Project, generation: Generation | None, content: str) -> bool:
    """Whether a generation is what publishing this content would make now."""
    return (
        generation is not None
        and (generation.recipe, generation.content) == (project.recipe, content)
        and not is_due(generation.vectors.purge_at)
        and not project.generations.lost_files(generation)
    )


def draft_generation(stages: Stages, *, allow_shrink: bool = False) -> Generation:
    """Write and tag the vector table for the shards as they are. Readers see none of it yet."""
    project = stages.project
    draft = new_draft(stages, stages.finished, _next_version(project))
    if not allow_shrink:
        _refuse_sudden_loss(project, draft)
    live = project.generations.live()
    for ready in (live, project.receipts.draft()):
        if ready and is_current(project, ready, draft.content):
            draft = draft.model_copy(update={"vectors": ready.vectors})
            break
    else:
        draft = with_table(stages, draft)
    project.receipts.save_draft(draft)
    stages.draft = draft
    return draft


def new_draft(
    stages: Stages, shard_named: Callable[[str], Shard], vectors: VectorVersion
) -> Generation:
    return Generation(
        number=0,
        created_at=now(),
        run_id=stages.run_id,
        recipe=stages.project.recipe,
        shards={name: shard_named(name) for name in stages.project.shards},
        vectors=vectors,
    )


def with_table(stages: Stages, draft: Generation) -> Generation:
    vectors = lance_files.with_sizes(stages.project.state, write_table(stages, draft))
    return draft.model_copy(update={"vectors": vectors})


def check_draft(stages: Stages) -> Verdict:
    """Run the blocking checks on what the draft does not share with the live generation."""
    project = stages.project
    # Under a host project's executor, the draft may have been made in another process.
    draft = stages.draft or project.receipts.draft()
    if draft is None or not project.generations.is_whole(draft):
        return Inspection.of(project.state, project.generations.require_live()).verdict()
    verdict = Inspection.of(project.state, draft, project.generations.live_if_whole()).verdict()
    if verdict.passed:
        stages.passed = draft
    else:  # The next attempt must start a new table, because this one holds faulty rows.
        condemned = draft.vectors.model_copy(update={"purge_at": now()})
        project.receipts.save_draft(draft.model_copy(update={"vectors": condemned}))
    return verdict


def publish(
    stages: Stages, *, allow_shrink: bool = False, end_rollback: bool = False
) -> Generation:
    """Make the shards as they are the live generation, and return whichever is live then."""
    project, published = stages.project, None
    while published is None:
        generations = project.generations
        live = generations.live()
        if live and live.restored_from and not end_rollback:
            return live
        if generations.newest_number() != stages.began_after:
            # Another writer has published, perhaps from newer files or settings than ours.
            stages = stages.begin_again()
            project = stages.project
            continue
        draft = stages.draft or draft_generation(stages, allow_shrink=allow_shrink)
        is_sound = live and not (live.restored_from or live.damaged or generations.lost_files(live))
        if live and is_sound and live.vectors == draft.vectors:
            published = live
        else:
            _require_checked(stages, draft)
            published = generations.commit(draft, after=stages.began_after)
    tidy(project)
    return published


def tidy(project: Project) -> None:
    """Delete what is damaged, and what the live generation has made needless."""
    project.receipts.keep_only(project.shards)
    clear_damage(project.state)
    prune(project.state, project.shards, project.keep)


def _next_version(project: Project) -> VectorVersion:
    """The newest table of this recipe, if it is still fit to write to, or else a new one.

    A write that was interrupted may have left files that are cut short, so that ends a table too.
    """
    known = filter(None, [project.receipts.draft(), *reversed(project.generations.all())])
    last = next((it.vectors for it in known if it.recipe == project.recipe), None)
    if (
        last
        and not is_due(last.purge_at)
        and lance_files.is_untouched(project.state, last)
        and index_copies(project.state, last) < MOST_INDEX_COPIES
    ):
        return last.model_copy(update={"tag": new_tag(), "writes": last.writes + 1})
    return new_table(project)


def _require_checked(stages: Stages, draft: Generation) -> None:
    if stages.passed != draft:
        check_draft(stages).raise_if_failed()
    if stages.passed != draft:
        raise LatechunkError("Files of the update were lost meanwhile. Run `latechunk index`.")


def _refuse_sudden_loss(project: Project, draft: Generation) -> None:
    """Compared with the newest generation, even if its files are damaged."""
    before = sum(newest.documents for newest in project.generations.all()[-1:])
    if before >= MANY_DOCUMENTS and draft.documents < before / 2:
        cause = "Is a drive not mounted?"
        if problem := next((it for it in draft.problems if not it.stale), None):
            cause = f"Could not read {problem.path}: {problem.cause}."
        raise LatechunkError(
            f"{project.settings.source.path} now has {draft.documents:,} documents, and the index "
            f"has {before:,}. {cause} If they are really gone, run "
            "`latechunk index --allow-shrink`."
        )
