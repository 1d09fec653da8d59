"""What a language model wrote about documents. It is kept for as long as their text is."""

from collections.abc import Iterable, Mapping
from contextlib import suppress

from latechunk_assets.config import Frozen
from latechunk_assets.errors import LatechunkError
from latechunk_assets.fingerprint import fingerprint
from latechunk_assets.store import tables
from latechunk_assets.store.records import Generation
from latechunk_assets.store.state import State, for_each

FOLDER = "replies"
_DIGITS = 20


class Reply(Frozen):
    text: str
    tokens_read: int
    tokens_written: int
    seconds: float


def replies_folder(doc_id: str, text: str) -> str:
    """Not by the document's version, which changes with its file's date."""
    return f"{FOLDER}/{_short(doc_id)}/{_short(text)}"


def reply_name(folder: str, *request: object) -> str:
    return f"{folder}/{_short(*request)}.json"


def load_replies(state: State, names: Iterable[str]) -> Mapping[str, Reply]:
    def load(name: str) -> Reply | None:
        with suppress(LatechunkError):  # A damaged one is asked for again.
            return state.load(name, Reply)
        return None

    stored = sorted(state.files(FOLDER).keys() & set(names))
    return {name: it for name, it in zip(stored, for_each(load, stored), strict=True) if it}


def prune_replies(state: State, kept: Iterable[Generation]) -> None:
    """Delete the replies about any text that none of these generations has."""
    if not (names := state.files(FOLDER)):
        return
    described = {name.split("/")[1] for name in names}
    folders = set()
    for table in {shard.raw_documents.table for each in kept for shard in each.shards.values()}:
        doc_ids = [it for it in tables.distinct(state, table, "doc_id") if _short(it) in described]
        for row in tables.read_rows(state, table, ["doc_id", "text"], doc_id=doc_ids):
            folders.add(replies_folder(row["doc_id"], row["text"]))
    for_each(state.delete, [name for name in names if name.rpartition("/")[0] not in folders])


def _short(*values: object) -> str:
    return fingerprint(*values)[:_DIGITS]
