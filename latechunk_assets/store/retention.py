"""Deletes what no kept generation and no stage needs any more."""

import shutil
from collections import defaultdict
from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta
from itertools import pairwise

from latechunk_assets.store import history, model_copies, tables
from latechunk_assets.store.cache_uses import ShardTables, prune_cache
from latechunk_assets.store.generations import Generations
from latechunk_assets.store.lance_files import LANCE_FOLDER, table_folder
from latechunk_assets.store.llm_replies import prune_replies
from latechunk_assets.store.receipts import Receipts
from latechunk_assets.store.records import Generation, RawReceipt, Receipt, Stage, now
from latechunk_assets.store.state import OCR_FOLDER, State

MOST_GENERATIONS = 10
# What is younger than this may be in use by a reader, or by a run that has yet to publish it.
IN_USE = timedelta(hours=1)


def prune(state: State, shards: list[str], keep: timedelta) -> None:
    generations, receipts = Generations(state), Receipts(state)
    if live := generations.live():
        if live.damaged or not generations.is_whole(live):
            return  # Until that is mended, anything older may be needed.
        generations.previews.delete()
    stored = generations.all()
    expired = expired_generations(stored, keep)
    kept = [each for each in stored if each not in expired]
    # Manifests go first, so that a crash leaves spare files, never a broken generation.
    for generation in expired:
        generations.delete(generation.number)

    current = receipts.of_shards(shards)
    unpublished = filter(None, [receipts.draft(), generations.previews.get()])
    needed = {table for receipt in current.values() for table in receipt.tables}
    needed.update(*map(_belongings, [*kept, *unpublished]))
    released = {name for generation in expired for name in _belongings(generation)}
    unneeded = [
        name
        for name, written in _stored(state).items()
        if name not in needed and (name in released or now() - written > max(keep, IN_USE))
    ]
    if unneeded:  # Tables go last, so that after a crash they bring us here again.
        whole = list(filter(generations.is_whole, kept))
        prune_cache(state, _in_work(current) | _shard_tables(whole), _shard_tables(expired))
        prune_replies(state, whole)
        _prune_ocr(state, current.values(), keep)
    for name in unneeded:
        state.delete_all(name)
    state.delete_unfinished(before=now() - IN_USE)


def expired_generations(generations: list[Generation], keep: timedelta) -> list[Generation]:
    """A generation ages from the moment that it is superseded. The live one never does."""
    surplus = generations[:-MOST_GENERATIONS]
    return [
        generation
        for generation, successor in pairwise(generations)
        if now() - successor.created_at >= (min(keep, IN_USE) if generation in surplus else keep)
        or (generation.vectors.is_overdue(keep) and _is_rewritten_as(generation, successor))
    ]


def _is_rewritten_as(generation: Generation, successor: Generation) -> bool:
    """Then no rollback needs it."""
    is_same = (generation.recipe, generation.content) == (successor.recipe, successor.content)
    return is_same and generation.vectors.table != successor.vectors.table


def _belongings(generation: Generation) -> set[str]:
    return {
        *generation.tables,
        table_folder(generation.vectors.table),
        model_copies.copy_name(generation.recipe.model),
        *(history.report_name(generation.number, suffix) for suffix in (".html", ".json")),
    }


def _stored(state: State) -> dict[str, datetime]:
    """Each file or folder that lives and dies as one, and when it was last written."""
    written = defaultdict(list)
    for folder in (tables.FOLDER, LANCE_FOLDER, model_copies.FOLDER, history.REPORTS_FOLDER):
        for name, time in state.files(folder).items():
            if folder != LANCE_FOLDER or ".lance/" in name:
                written["/".join(name.split("/")[:2])].append(time)
    return {name: max(times) for name, times in written.items()}


def _prune_ocr(state: State, receipts: Iterable[Receipt], keep: timedelta) -> None:
    """The pages that were recognised in files that the source no longer has."""
    before = (now() - max(keep, IN_USE)).timestamp()
    folders = (state.local_folder / OCR_FOLDER).glob("*")
    if old := [folder for folder in folders if folder.stat().st_mtime < before]:
        names = (it.files_table for it in receipts if isinstance(it, RawReceipt))
        hashes = set[str]().union(*(tables.distinct(state, name, "sha256") for name in names))
        for folder in old:
            if folder.name not in hashes:
                shutil.rmtree(folder, ignore_errors=True)


def _shard_tables(generations: list[Generation]) -> set[ShardTables]:
    shards = (shard for generation in generations for shard in generation.shards.values())
    return {ShardTables(it.raw_documents.table, it.late_chunked_vectors.table) for it in shards}


def _in_work(receipts: Mapping[tuple[Stage, str], Receipt]) -> set[ShardTables]:
    names = {key: receipt.table for key, receipt in receipts.items()}
    return {
        ShardTables(table, names.get(("late_chunked_vectors", shard)))
        for (stage, shard), table in names.items()
        if stage == "raw_documents"
    }
