"""The preview, which answers by keyword until the first generation, and how near that is."""

from datetime import datetime

from latechunk_assets.config import Frozen
from latechunk_assets.store.records import Generation, now
from latechunk_assets.store.state import State, for_each

FOLDER = "preview"
_MANIFEST = f"{FOLDER}/manifest.json"


class _Progress(Frozen):
    chunks: int
    at: datetime


class Previews:
    def __init__(self, state: State) -> None:
        self._state = state

    def get(self) -> Generation | None:
        return self._state.load(_MANIFEST, Generation)

    def save(self, preview: Generation) -> None:
        self._state.save(_MANIFEST, preview)

    def delete(self) -> None:
        self._state.delete_all(FOLDER)

    def save_progress(self, shard: str, chunks: int) -> None:
        self._state.save(_progress_name(shard), _Progress(chunks=chunks, at=now()))

    def progress(self, preview: Generation) -> str:
        """How far encoding had come, and when, which shows if it has stopped."""
        names = map(_progress_name, preview.shards)
        saved = list(filter(None, for_each(lambda it: self._state.load(it, _Progress), names)))
        done = min(sum(it.chunks for it in saved), preview.chunks)
        at = max([preview.created_at, *(it.at for it in saved)]).astimezone()
        return f"{done:,} of {preview.chunks:,} chunks were encoded at {at:%H:%M on %Y-%m-%d}"


def _progress_name(shard: str) -> str:
    return f"{FOLDER}/{shard}.json"
