"""The former place of these two, until their callers have switched."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from latechunk_assets.pipeline.plan import Plan
    from latechunk_assets.project import Project


def run_update(project: "Project", plan: "Plan", *, allow_shrink: bool) -> int:
    """Carry out a plan, and return the number of tokens that the model read."""
    if not plan.runs:
        return 0
    from latechunk_assets.defs.build import build_definitions
    from latechunk_assets.runtime import launch

    definitions = build_definitions(project.config_file)
    return launch.run_update(definitions, project, plan, allow_shrink=allow_shrink)


def run_evaluation(project: "Project", systems: Sequence[str]) -> int:
    """Evaluate the live generation, and return its number."""
    from latechunk_assets.defs.build import build_definitions
    from latechunk_assets.runtime import launch

    return launch.run_evaluation(build_definitions(project.config_file), project, systems)
