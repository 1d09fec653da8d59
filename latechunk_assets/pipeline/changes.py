"""What an update changed, or will, by name. The command line and Dagster both show this."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import NamedTuple

from latechunk_assets.documents.listing import is_below
from latechunk_assets.documents.reading import holds_many
from latechunk_assets.pipeline.plan import Plan
from latechunk_assets.pipeline.raw_documents.ingest import known_files
from latechunk_assets.project import Project
from latechunk_assets.store import damage, tables
from latechunk_assets.store.records import Generation, RawReceipt, Recipe
from latechunk_assets.store.state import State
from latechunk_assets.wording import count, some


@dataclass(frozen=True, slots=True)
class Names:
    added: list[str] = field(default_factory=list)
    changed: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)

    @classmethod
    def between(cls, before: Mapping[str, object], after: Mapping[str, object]) -> "Names":
        return cls(
            added=sorted(after.keys() - before.keys()),
            changed=sorted(it for it in after.keys() & before.keys() if after[it] != before[it]),
            removed=sorted(before.keys() - after.keys()),
        )


class SettingChange(NamedTuple):
    key: str
    old: object
    new: object

    def __str__(self) -> str:
        old, new = ("unset" if it is None else it for it in (self.old, self.new))
        return f"{self.key}: {old} -> {new}"


@dataclass(frozen=True, slots=True)
class Changes:
    files: Names
    documents: Names = field(default_factory=Names)
    """Empty for an update that is still to come, as it would take opening the files."""
    settings: Sequence[SettingChange] = ()

    def lines(self) -> list[str]:
        """A document that is a whole file is named once, as the file."""
        files = asdict(self.files)
        lines = [f"{len(it):,} {kind}: {some(it)}" for kind, it in files.items() if it]
        for kind, ids in asdict(self.documents).items():
            if rest := sorted(set(ids).difference(files[kind])):
                lines.append(f"{count(len(rest), 'document')} {kind}: {some(rest)}")
        return lines + list(map(str, self.settings))


@dataclass(frozen=True, slots=True)
class DocumentCounts:
    added: int
    changed: int
    removed: int
    unchanged: int
    failed: int
    """Files, folders and rows. Their stale documents are counted nowhere else."""

    @classmethod
    def of(cls, state: State, live: Generation, names: Names) -> "DocumentCounts":
        stale_paths = live.stale_paths
        stale = {
            row["doc_id"]
            for raw in _raws(live if stale_paths else None)
            for row in tables.read_rows(state, raw.table, ["doc_id", "path"])
            if is_below(row["path"], stale_paths)
        }
        unchanged = live.documents - len(stale.union(names.added, names.changed))
        failed = [it for it in live.problems if not it.partial or holds_many(it.path)]
        added, changed, removed = map(len, (names.added, names.changed, names.removed))
        return cls(added, changed, removed, unchanged, len(failed))


def published_changes(project: Project, before: Generation | None, after: Generation) -> Changes:
    changes = _between(project.state, _raws(before), _raws(after))
    settings = setting_changes(before, after.recipe, len(after.shards))
    return Changes(changes.files, changes.documents, settings)


def shard_changes(state: State, before: RawReceipt | None, after: RawReceipt) -> Changes:
    return _between(state, [before] if before else [], [after])


def pending_changes(project: Project, plan: Plan) -> Changes:
    """How the source and the settings differ from the live generation. No file is opened."""
    live = plan.live.shards if plan.live else {}
    settled = {
        name for name, source in plan.sources.items()
        if name in live and live[name].raw_documents.inputs == source.inputs
    }  # fmt: skip
    published = [shard.raw_documents for name, shard in live.items() if name not in settled]
    sources = [source for name, source in plan.sources.items() if name not in settled]
    last_read = _files(
        project.state, filter(None, (project.receipts.raw(it.shard) for it in sources))
    )
    before = {
        path: (row["sha256"], row["description"])
        for path, row in _files(project.state, published).items()
        if not is_below(path, plan.listing.unlisted)
    }
    after = {
        path: (
            row["sha256"] if (row := last_read.get(path)) and row["stamp"] == stamp else "unread",
            source.description_key(path),
        )
        for source in sources
        for path, stamp in source.stamps.items()
    }
    settings = setting_changes(plan.live, project.recipe, len(project.shards))
    return Changes(Names.between(before, after), settings=settings)


def setting_changes(before: Generation | None, recipe: Recipe, shards: int) -> list[SettingChange]:
    if before is None:
        return []
    # Another model brings its own profile, which the user did not set.
    with_profile = before.recipe.model.name == recipe.model.name
    old = _settings(before.recipe, len(before.shards), with_profile)
    new = _settings(recipe, shards, with_profile)
    return [SettingChange(key, old.get(key), new[key]) for key in new if old.get(key) != new[key]]


def _settings(recipe: Recipe, shards: int, with_profile: bool) -> dict[str, object]:
    model = recipe.model.model_dump(exclude={"profile", "encoder"})
    groups: dict[str, Mapping[str, object]] = {
        "model": model | (recipe.model.profile.model_dump() if with_profile else {}),
        "chunker": recipe.chunker.model_dump(),
        "embedding": recipe.embedding.model_dump(),
        "search": {"language": recipe.language},
        "state": {"shards": shards},
        "code_version": recipe.code | {"encoder": recipe.model.encoder},
    }
    return {f"{name}.{key}": it for name, group in groups.items() for key, it in group.items()}


def _raws(generation: Generation | None) -> list[RawReceipt]:
    return [shard.raw_documents for shard in generation.shards.values()] if generation else []


def _between(state: State, before: list[RawReceipt], after: list[RawReceipt]) -> Changes:
    sides = [it for it in before if it not in after], [it for it in after if it not in before]
    files = (
        {path: (row["sha256"], row["description"]) for path, row in _files(state, side).items()}
        for side in sides
    )
    versions = (
        {
            row["doc_id"]: row["version"]
            for raw in _readable(state, side)
            for row in tables.read_rows(state, raw.table, ["doc_id", "version"])
        }
        for side in sides
    )
    return Changes(Names.between(*files), Names.between(*versions))


def _files(state: State, raws: Iterable[RawReceipt]) -> dict[str, tables.Row]:
    return {
        path: row for it in _readable(state, raws) for path, row in known_files(state, it).items()
    }


def _readable(state: State, raws: Iterable[RawReceipt]) -> list[RawReceipt]:
    return [raw for raw in raws if not damage.lost(state, raw.tables)]
