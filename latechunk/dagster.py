"""The index's assets, as a part of your own Dagster project."""

import os
from collections.abc import Iterator

import dagster as dg

from latechunk_assets.defs.build import build_guest_definitions
from latechunk_assets.errors import UsageError
from latechunk_assets.retrieval.index import config_file_at


def with_index(definitions: dg.Definitions, path: str | os.PathLike[str] = ".") -> dg.Definitions:
    """Your definitions, and the assets, checks, jobs and automation of the project at `path`.

    An asset that depends on "catalog" is downstream of every published generation.
    """
    ours = build_guest_definitions(config_file_at(path))
    if taken := sorted(set(_names(definitions)) & set(_names(ours))):
        raise UsageError(
            f"Both your definitions and latechunk's have {', '.join(taken)}. Rename yours, or "
            "give an asset a key_prefix. A Dagster deployment can hold one latechunk project."
        )
    return dg.Definitions.merge(definitions, ours)


def _names(definitions: dg.Definitions) -> Iterator[str]:
    """Unresolved, since resolving would count a mere dependency on our asset as an asset."""
    for asset in definitions.assets or ():
        if isinstance(asset, dg.AssetsDefinition):
            yield from (f"the asset {key.to_user_string()}" for key in asset.keys)
        elif isinstance(asset, dg.AssetSpec | dg.SourceAsset):
            yield f"the asset {asset.key.to_user_string()}"
    yield from (f"the job {job.name}" for job in definitions.jobs or ())
    yield from (f"the sensor {sensor.name}" for sensor in definitions.sensors or ())
    yield from (f"the schedule {schedule.name}" for schedule in definitions.schedules or ())
    yield from (f"the resource {name}" for name in definitions.resources or ())
