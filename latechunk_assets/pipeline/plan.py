"""What is out of date, and why. The command line and the sensor both act on this."""

from dataclasses import dataclass
from itertools import groupby

from latechunk_assets.documents.listing import Listing
from latechunk_assets.documents.reading import holds_many
from latechunk_assets.fingerprint import fingerprint
from latechunk_assets.pipeline.raw_documents.sources import ShardSource, list_files, shard_sources
from latechunk_assets.pipeline.refresh import changed_inputs, stage_inputs
from latechunk_assets.project import Project
from latechunk_assets.store.records import (
    STAGES,
    Generation,
    RawReceipt,
    Receipt,
    Stage,
    content_of,
    is_due,
)

PUBLISHING = ("vector_table", "catalog")

Receipts = dict[tuple[Stage, str], Receipt]


@dataclass(frozen=True, slots=True)
class Run:
    assets: tuple[str, ...]
    shards: tuple[str, ...] = ()
    """Consecutive shards, which is what one Dagster run can cover."""


@dataclass(frozen=True, slots=True)
class Plan:
    listing: Listing
    sources: dict[str, ShardSource]
    live: Generation | None
    first_stale: dict[str, Stage | None]
    reasons: tuple[str, ...]
    """Empty when the live generation is up to date."""
    fingerprint: str
    """Changes with anything that could make a failed plan succeed."""
    cannot_wait: bool = False
    """Whether there is no sound index, so that the update should not wait for a schedule."""
    read_together: frozenset[str] = frozenset()
    """The shards with only shared files to read, such as JSONL, which one run parses once."""

    @property
    def runs(self) -> list[Run]:
        """The stale stages of the stale shards. The last run publishes."""
        runs = [
            Run(STAGES[STAGES.index(stage) :], tuple(shards))
            for stage, shards in groupby(self.first_stale, self.first_stale.get)
            if stage
        ]
        last = runs.pop() if runs else Run(())
        return [*runs, Run(last.assets + PUBLISHING, last.shards)] if self.reasons else []

    @property
    def rounds(self) -> list[list[Run]]:
        """The same work for workers: read, encode, publish. A round's runs go side by side."""
        stale = {shard: STAGES.index(stage) for shard, stage in self.first_stale.items() if stage}
        together = {it for it in self.read_together if stale.get(it) == 0}
        groups = groupby(self.first_stale, together.__contains__)
        sharing = [Run(STAGES[:1], tuple(shards)) for is_together, shards in groups if is_together]
        stale |= dict.fromkeys(together, 1)
        reading = [Run(assets, (it,)) for it in stale if (assets := STAGES[stale[it] : -1])]
        encoding = [Run(STAGES[-1:], (shard,)) for shard in stale]
        rounds = [sharing, reading, encoding, [Run(PUBLISHING)]]
        return list(filter(None, rounds)) if self.reasons else []


def make_plan(project: Project) -> Plan:
    """Lists the source and reads a few small records. It opens no document and loads no model."""
    listing = list_files(project)
    sources, live = shard_sources(project, listing), project.generations.live()
    receipts = project.receipts.of_shards(project.shards)
    found = {shard: _first_stale(project, source, receipts) for shard, source in sources.items()}
    reasons = [reason for _, each in found.values() for reason in each]
    is_damaged = live is not None and bool(live.damaged or project.generations.lost_files(live))
    if is_damaged or (live is None and project.generations.numbers()):
        reasons = ["files of the index are missing or damaged"]
    elif live is None:
        reasons = ["nothing is indexed yet"]
    elif not reasons:
        reasons = _why_publish(project, live, receipts)
    return Plan(
        listing=listing,
        sources=sources,
        live=live,
        first_stale={shard: stage for shard, (stage, _) in found.items()},
        reasons=tuple(dict.fromkeys(reasons)),
        fingerprint=fingerprint(
            project.recipe, [it.inputs for it in sources.values()], live and live.number
        ),
        cannot_wait=live is None or is_damaged,
        read_together=frozenset(
            shard
            for shard, source in sources.items()
            if found[shard][0] == "raw_documents" and _has_only_shared_to_read(source, receipts)
        ),
    )


def _has_only_shared_to_read(source: ShardSource, receipts: Receipts) -> bool:
    raw = receipts.get(("raw_documents", source.shard))
    is_own_read = source.own_files == (raw.own_files if isinstance(raw, RawReceipt) else "")
    return is_own_read and any(map(holds_many, source.stamps))


def _first_stale(
    project: Project, source: ShardSource, receipts: Receipts
) -> tuple[Stage | None, list[str]]:
    raw = receipts.get(("raw_documents", source.shard))
    reasons: dict[Stage, list[str]] = {}
    if not isinstance(raw, RawReceipt):
        return "raw_documents", ["a shard has not been read"]
    if not source.is_read_in(raw):
        again = ["an unreadable file is due another try"]
        reasons["raw_documents"] = changed_inputs(raw, source.inputs) or again
    for stage in STAGES[1:]:
        receipt = receipts.get((stage, source.shard))
        if receipt and (changed := changed_inputs(receipt, stage_inputs(project.recipe, stage))):
            reasons[stage] = changed
        elif receipt is None or receipt.documents != raw.documents:
            reasons[stage] = ["an update did not finish"]
    return next(iter(reasons), None), [reason for each in reasons.values() for reason in each]


def _why_publish(project: Project, live: Generation, receipts: Receipts) -> list[str]:
    if live.restored_from:
        return [f"rolled back to generation {live.restored_from}"]
    if live.recipe != project.recipe:
        return ["settings changed"]
    raws = {shard: it for (_, shard), it in receipts.items() if isinstance(it, RawReceipt)}
    if live.content != content_of(raws):
        return ["an update was not published"]
    return ["deleted text is due to go"] if is_due(live.vectors.purge_at) else []
