"""A project: a `latechunk.toml`, as it read at one moment, and the state beside it."""

from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property
from pathlib import Path

from latechunk_assets.config import Settings, load_settings
from latechunk_assets.documents.label_files import label_files
from latechunk_assets.encoding.layouts.methods import check_context
from latechunk_assets.errors import UsageError
from latechunk_assets.fingerprint import fingerprint
from latechunk_assets.store.generations import Generations
from latechunk_assets.store.model_pins import resolve_model
from latechunk_assets.store.receipts import Receipts
from latechunk_assets.store.records import Recipe, shard_names
from latechunk_assets.store.state import STATE_NAME, State

# Raise a step's version when the same input would give another output.
CODE_VERSIONS = {"sections": 1, "chunks": 2, "windows": 3, "table": 2}


@dataclass(frozen=True)
class Project:
    config_file: Path
    settings: Settings
    state: State

    @classmethod
    def open(cls, config_file: Path) -> "Project":
        config_file = config_file.parent.resolve() / config_file.name
        settings, beside = load_settings(config_file), config_file.parent / STATE_NAME
        return cls(config_file, settings, State(settings.state.path or beside, beside))

    @property
    def generations(self) -> Generations:
        return Generations(self.state)

    @property
    def receipts(self) -> Receipts:
        return Receipts(self.state)

    @property
    def shards(self) -> list[str]:
        return shard_names(self.settings.state.shards)

    @property
    def keep(self) -> timedelta:
        return timedelta(hours=self.settings.state.keep_hours)

    @property
    def label_files(self) -> list[Path]:
        return label_files(self.settings.eval.path) if self.settings.eval.path else []

    @property
    def labels_fault(self) -> str | None:
        """Labels are optional, but a path that leads to none is a mistake."""
        if (path := self.settings.eval.path) and not self.label_files:
            return (
                f"eval.path is {path}, which holds no labels. Name a CSV file, a folder of them "
                "or a BEIR folder, or remove the setting."
            )
        return None

    def check_labels_path(self) -> None:
        if fault := self.labels_fault:
            raise UsageError(fault)

    @property
    def shared_settings(self) -> str:
        """A fingerprint of what every machine that works on the index must agree on."""
        settings = self.settings
        return fingerprint(self.recipe, settings.source, settings.state, str(self.state.location))

    @cached_property
    def recipe(self) -> Recipe:
        """What the settings ask for, which the live generation may not be yet."""
        settings = self.settings
        model = resolve_model(self.state, settings.model)
        method, dimensions = settings.embedding.method, settings.embedding.dimensions
        check_context(model.name, model.profile, method, settings.chunker.max_tokens)
        sizes = sorted({*model.profile.matryoshka, model.profile.dimensions})
        if dimensions and dimensions not in sizes:
            raise UsageError(
                f"{model.name} was not trained for vectors of {dimensions} dimensions. "
                f"Set embedding.dimensions to one of {sizes}."
            )
        return Recipe(
            model=model,
            chunker=settings.chunker,
            embedding=settings.embedding,
            language=settings.search.language,
            code=CODE_VERSIONS,
        )
