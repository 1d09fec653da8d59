"""What falls due with time alone, and so must not wait for the next update."""

from datetime import datetime, timedelta

from latechunk_assets.config import Frozen
from latechunk_assets.project import Project
from latechunk_assets.store.records import is_due, now
from latechunk_assets.store.retention import expired_generations, prune

# A run that never published leaves text behind, and no generation's expiry would remove that.
BETWEEN_PRUNINGS = timedelta(hours=1)
_RECORD = "upkeep.json"


class _Upkeep(Frozen):
    next_at: datetime


def upkeep(project: Project) -> bool:
    """Delete what has expired. True asks for a publishing run, to shed deleted text."""
    state, generations = project.state, project.generations.all()
    planned = state.load(_RECORD, _Upkeep)
    if not planned or is_due(planned.next_at) or expired_generations(generations, project.keep):
        prune(state, project.shards, project.keep)
        state.save(_RECORD, _Upkeep(next_at=now() + BETWEEN_PRUNINGS))
    return any(is_due(it.vectors.purge_at) and not it.restored_from for it in generations[-1:])
