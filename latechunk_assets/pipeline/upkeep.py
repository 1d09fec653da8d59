"""What falls due with time alone, and so must not wait for the next update."""

from latechunk_assets.project import Project
from latechunk_assets.store.records import is_due
from latechunk_assets.store.retention import expired_generations, prune


def upkeep(project: Project) -> bool:
    """Delete what has expired. True asks for a publishing run, to shed deleted text."""
    generations = project.generations.all()
    if expired_generations(generations, project.keep):
        prune(project.state, project.shards, project.keep)
    return any(is_due(it.vectors.purge_at) and not it.restored_from for it in generations[-1:])
