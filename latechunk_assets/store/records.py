"""The small records that say what each stage has made, and what a generation consists of."""

import zlib
from datetime import UTC, datetime, timedelta
from typing import Literal, get_args

from pydantic import Field

from latechunk_assets.config import ChunkerSettings, EmbeddingSettings, Frozen, Language
from latechunk_assets.encoding.models.model_files import Model
from latechunk_assets.fingerprint import fingerprint

Stage = Literal["raw_documents", "sections", "token_spans", "late_chunked_vectors"]
STAGES: tuple[Stage, ...] = get_args(Stage)


def now() -> datetime:
    return datetime.now(UTC)


def is_due(time: datetime | None) -> bool:
    return time is not None and time <= now()


def shard_names(count: int) -> list[str]:
    return [f"{number}-of-{count}" for number in range(1, count + 1)]


def shard_of(doc_id: str, count: int) -> str:
    return f"{zlib.crc32(doc_id.encode()) % count + 1}-of-{count}"


class Recipe(Frozen):
    """All that decides the index of a given set of documents."""

    model: Model
    chunker: ChunkerSettings
    embedding: EmbeddingSettings
    language: Language
    code: dict[str, int]
    """The version of each step's code."""

    @property
    def fingerprint(self) -> str:
        return fingerprint(self)


class Problem(Frozen):
    path: str
    cause: str
    stale: bool = False
    """Whether the text that was last read from there is still searchable."""
    partial: bool = False
    """Whether only a part was left out, such as a row or a page, and the rest is current."""


class Receipt(Frozen):
    """What one stage last made for one shard, and from what."""

    table: str
    rows: int
    documents: str
    """A fingerprint of the shard's documents."""
    inputs: dict[str, str]
    """A fingerprint of everything else that it depends on, by the name a user knows it by."""
    run_id: str

    @property
    def tables(self) -> tuple[str, ...]:
        return (self.table,)


class RawReceipt(Receipt):
    files_table: str
    files: str
    """A fingerprint of the files' contents."""
    problems: tuple[Problem, ...]
    retry_at: datetime | None
    own_files: str = ""
    """A fingerprint of the listed files that no other shard has rows of."""
    repeats_table: str | None = None
    """The documents that are left out while another has their id."""

    @property
    def document_tables(self) -> tuple[str, ...]:
        return (self.table, self.repeats_table) if self.repeats_table else (self.table,)

    @property
    def tables(self) -> tuple[str, ...]:
        return *self.document_tables, self.files_table


class Shard(Frozen):
    raw_documents: RawReceipt
    sections: Receipt
    token_spans: Receipt
    late_chunked_vectors: Receipt

    @property
    def tables(self) -> list[str]:
        return [table for stage in STAGES for table in getattr(self, stage).tables]


class VectorVersion(Frozen):
    table: str
    tag: str
    writes: int
    """How many generations this table has served."""
    purge_at: datetime | None
    """When to replace the table, because its files still hold deleted text."""
    keywords_only: bool = False
    """True of a preview, whose table has no vectors."""
    sizes: dict[str, int] = Field(default_factory=dict)
    """Of every file that the table had when this version was written."""

    def is_overdue(self, keep: timedelta) -> bool:
        """Whether its deleted text should have left the disk by now, had anything been running."""
        return self.purge_at is not None and is_due(self.purge_at + keep)


class Generation(Frozen):
    """One whole, searchable state of the index."""

    number: int
    created_at: datetime
    run_id: str
    recipe: Recipe
    shards: dict[str, Shard]
    vectors: VectorVersion
    restored_from: int | None = None
    """Set by a rollback. Automation leaves such a generation live."""
    damaged: int | None = Field(default=None, exclude=True)
    """Set on reading: the newest generation's number, if that one is not whole."""

    @property
    def chunks(self) -> int:
        return sum(shard.token_spans.rows for shard in self.shards.values())

    @property
    def documents(self) -> int:
        return sum(shard.raw_documents.rows for shard in self.shards.values())

    @property
    def tables(self) -> list[str]:
        return [table for shard in self.shards.values() for table in shard.tables]

    @property
    def problems(self) -> list[Problem]:
        """Each once, although every shard reports a file that holds many documents."""
        found = [each for shard in self.shards.values() for each in shard.raw_documents.problems]
        stale = {problem.path for problem in found if problem.stale}
        once = {(it.path, it.cause): it for it in found if it.stale or it.path not in stale}
        return sorted(once.values(), key=lambda problem: problem.path)

    @property
    def stale_paths(self) -> set[str]:
        """The files and folders whose text is that of an earlier reading."""
        return {problem.path for problem in self.problems if problem.stale}

    @property
    def content(self) -> str:
        return content_of({name: shard.raw_documents for name, shard in self.shards.items()})


def content_of(raw: dict[str, RawReceipt]) -> str:
    """A fingerprint of what was read from the source. Times do not count."""
    return fingerprint({name: (it.documents, it.files, it.problems) for name, it in raw.items()})
