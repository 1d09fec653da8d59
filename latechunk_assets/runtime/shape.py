"""The settings that Dagster reads only as it loads the definitions. The rest need no reload."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from latechunk_assets.config import Settings, load_settings
from latechunk_assets.errors import LatechunkError

STORES = ("pgvector", "qdrant")


@dataclass(frozen=True, slots=True)
class Shape:
    cron: str | None = None
    on_workers: bool = False
    exports: tuple[str, ...] = ()
    """The stores that follow the index."""

    @classmethod
    def of(cls, settings: Settings) -> Self:
        stores = tuple(store for store in STORES if getattr(settings.export, store))
        return cls(settings.automation.cron, settings.workers.enabled, stores)

    @classmethod
    def at(cls, config_file: Path) -> Self | None:
        """None while the settings are broken, which it is the sensor's job to report."""
        try:
            return cls.of(load_settings(config_file))
        except LatechunkError:
            return None
