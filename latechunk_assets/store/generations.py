"""Generations are numbered manifests. The highest is live, and creating one is the commit."""

from pathlib import PurePosixPath

from latechunk_assets.errors import LatechunkError, UsageError
from latechunk_assets.store.records import Generation, VectorVersion, now
from latechunk_assets.store.state import State, for_each

FOLDER = "generations"
LANCE_FOLDER = "lancedb"


class Generations:
    def __init__(self, state: State) -> None:
        self._state = state

    def numbers(self) -> list[int]:
        return [int(PurePosixPath(name).stem) for name in self._state.files(FOLDER, ".json")]

    def get(self, number: int) -> Generation | None:
        return self._state.load(_name(number), Generation)

    def all(self) -> list[Generation]:
        """Oldest first."""
        return list(filter(None, map(self.get, self.numbers())))

    def live(self) -> Generation | None:
        while numbers := self.numbers():
            # It can be superseded and pruned between the listing and the reading.
            if generation := self.get(numbers[-1]):
                return generation
        return None

    def live_if_whole(self) -> Generation | None:
        live = self.live()
        return live if live and self.is_whole(live) else None

    def require_live(self) -> Generation:
        if generation := self.live():
            return generation
        raise LatechunkError("This project has no index yet. Run `latechunk index` first.")

    def commit(self, draft: Generation, after: Generation | None) -> Generation | None:
        """Make `draft` the successor of `after`. None means that another writer was first."""
        number = after.number + 1 if after else 1
        generation = draft.model_copy(update={"number": number, "created_at": now()})
        created = self._state.create(_name(number), generation)
        return generation if created else None

    def roll_back(self, number: int | None = None) -> Generation:
        """Make an earlier generation live again, by default the one before the live one."""
        while True:
            live = self.require_live()
            whole = {it.number: it for it in self.all() if it != live and self.is_whole(it)}
            earlier = (each for each in whole if each < (live.restored_from or live.number))
            target = whole.get(max(earlier, default=0) if number is None else number)
            if target is None:
                kept = ", ".join(map(str, whole)) or "none"
                raise UsageError(f"There is no such generation to go back to. Those kept: {kept}.")
            origin = target.restored_from or target.number
            if restored := self.commit(target.model_copy(update={"restored_from": origin}), live):
                return restored

    def is_whole(self, generation: Generation) -> bool:
        return all(for_each(self._state.exists, [*generation.tables, tag_file(generation.vectors)]))

    def delete(self, generation: Generation) -> None:
        self._state.delete(_name(generation.number))


def table_folder(table: str) -> str:
    return f"{LANCE_FOLDER}/{table}.lance"


def tag_file(version: VectorVersion) -> str:
    """Looking for this file takes a thousandth of the time that importing LanceDB does."""
    return f"{table_folder(version.table)}/_refs/tags/{version.tag}.json"


def _name(number: int) -> str:
    return f"{FOLDER}/{number:08}.json"
