"""Whether the stores are sound."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

from latechunk_assets.errors import LatechunkError
from latechunk_assets.pipeline.invariants import CHECKS, Inspection
from latechunk_assets.project import Project
from latechunk_assets.store import tables
from latechunk_assets.store.healing import damage_found
from latechunk_assets.store.lance_files import LANCE_FOLDER
from latechunk_assets.store.lance_table import LANCE_ERRORS
from latechunk_assets.store.records import Generation


@dataclass(frozen=True, slots=True)
class Finding:
    check: str
    faults: list[str]
    remedy: str


def diagnose(project: Project, damaged_elsewhere: Iterable[Path] = ()) -> list[Finding]:
    """Check the whole of the live generation, as far as its files can be read."""
    generations, state = project.generations, project.state
    generation = generations.require_live()
    lost = [f"{state.path(it)} is missing or damaged" for it in generations.lost_files(generation)]
    lost += [f"{file} is damaged" for file in damaged_elsewhere]
    if faults := lost + damage_found(state):
        return [Finding("catalog_files", faults, "Run `latechunk index`, which mends this.")]
    # Loading a record that is whole, but wrong, raises an error that names it.
    project.receipts.draft()
    project.receipts.of_shards(project.shards)
    if damaged := _damaged_tables(project, generation):
        faults = [f"{state.path(name)} is missing or damaged" for name in damaged]
        return [Finding("catalog_files", faults, "Delete them, and run `latechunk index`.")]
    findings = [Finding("catalog_files", [], "")]
    inspection = Inspection.of(state, generation)
    for check in CHECKS:
        try:
            faults = check(inspection)
        except (*LANCE_ERRORS, LatechunkError):
            faults = ["the vector table is missing or damaged"]
        folder = state.path(tables.FOLDER if check.__name__ == "span_coverage" else LANCE_FOLDER)
        remedy = f"Delete {folder}, and run `latechunk index`. It reuses the cached vectors."
        findings.append(Finding(check.__name__, faults, remedy if faults else ""))
    if fault := project.labels_fault:
        findings.append(Finding("labels", ["there are none at eval.path"], fault))
    return findings


def _damaged_tables(project: Project, generation: Generation) -> list[str]:
    damaged = []
    for name in generation.tables:
        try:
            sum(map(len, tables.scan(project.state, name)))
        except (OSError, pa.ArrowException):
            damaged.append(name)
    return damaged
