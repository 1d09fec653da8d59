"""Deletes what no kept generation and no stage needs any more."""

from collections import defaultdict
from collections.abc import Collection
from datetime import datetime, timedelta
from itertools import pairwise, product

from latechunk_assets.store import history, tables, vector_cache
from latechunk_assets.store.generations import LANCE_FOLDER, Generations, table_folder
from latechunk_assets.store.model_pins import COPIES_FOLDER
from latechunk_assets.store.receipts import Receipts
from latechunk_assets.store.records import STAGES, Generation, now
from latechunk_assets.store.state import State

MOST_GENERATIONS = 10
# What is younger than this may be in use by a reader, or by a run that has yet to publish it.
IN_USE = timedelta(hours=1)
KEEP_UNUSED_VECTORS = timedelta(days=7)


def prune(state: State, shards: list[str], keep: timedelta) -> None:
    generations = Generations(state).all()
    expired = _expired(generations, keep)
    kept = [each for each in generations if each not in expired]
    # Manifests go first, so that a crash leaves spare files, never a broken generation.
    for generation in expired:
        Generations(state).delete(generation)

    receipts = Receipts(state)
    current = [it for stage in STAGES for shard in shards if (it := receipts.get(stage, shard))]
    draft = receipts.draft()
    needed = {table for receipt in current for table in receipt.tables}
    needed.update(*map(_belongings, [*kept, draft] if draft else kept))
    released = {name for generation in expired for name in _belongings(generation)}
    for name, written in _stored(state).items():
        if name not in needed and (name in released or now() - written > max(keep, IN_USE)):
            state.delete_all(name)
    state.delete_unfinished(before=now() - IN_USE)

    if expired:
        in_use = {it.late_chunked_vectors.table for each in kept for it in each.shards.values()}
        in_use |= {it.table for each in shards if (it := receipts.get(STAGES[-1], each))}
        _prune_vectors(state, in_use)


def _expired(generations: list[Generation], keep: timedelta) -> list[Generation]:
    """A generation ages from the moment that it is superseded. The live one never does."""
    surplus = generations[:-MOST_GENERATIONS]
    return [
        generation
        for generation, successor in pairwise(generations)
        if now() - successor.created_at >= (min(keep, IN_USE) if generation in surplus else keep)
    ]


def _belongings(generation: Generation) -> set[str]:
    return {
        *generation.tables,
        table_folder(generation.vectors.table),
        f"{COPIES_FOLDER}/{generation.recipe.model.revision}",
        *(history.report_name(generation.number, suffix) for suffix in (".html", ".json")),
    }


def _stored(state: State) -> dict[str, datetime]:
    """Each file or folder that lives and dies as one, and when it was last written."""
    written = defaultdict(list)
    for folder in (tables.FOLDER, LANCE_FOLDER, COPIES_FOLDER, history.REPORTS_FOLDER):
        for name, time in state.files(folder).items():
            if folder != LANCE_FOLDER or ".lance/" in name:
                written["/".join(name.split("/")[:2])].append(time)
    return {name: max(times) for name, times in written.items()}


def _prune_vectors(state: State, embedding_tables: Collection[str]) -> None:
    packs = state.files(vector_cache.FOLDER)
    if old := [name for name, written in packs.items() if now() - written > KEEP_UNUSED_VECTORS]:
        columns = product(embedding_tables, ("window_key", "parties_key"))
        windows = (tables.distinct(state, name, column) for name, column in columns)
        vector_cache.VectorCache(state).prune(old, keep=set[str]().union(*windows))
