"""Generations are numbered manifests. The highest whole one is live. Creating one is the commit."""

from pathlib import Path, PurePosixPath

from latechunk_assets.errors import LatechunkError, UsageError
from latechunk_assets.store import damage, lance_files
from latechunk_assets.store.previews import Previews
from latechunk_assets.store.records import Generation, now
from latechunk_assets.store.state import State

FOLDER = "generations"


class Generations:
    def __init__(self, state: State) -> None:
        self._state = state
        self.previews = Previews(state)

    def numbers(self) -> list[int]:
        """Of every manifest, damaged or not."""
        return [int(PurePosixPath(name).stem) for name in self._state.files(FOLDER, ".json")]

    def newest_number(self) -> int:
        return max(self.numbers(), default=0)

    def get(self, number: int) -> Generation | None:
        return self._state.load(_name(number), Generation)

    def all(self) -> list[Generation]:
        """Oldest first."""
        return list(filter(None, map(self.get, self.numbers())))

    def live(self) -> Generation | None:
        """The newest whole generation. If none is whole, the newest may still answer in part."""
        # No power cut leaves part of an object in a bucket, and each look there takes long.
        is_trusted = not isinstance(self._state.location, Path)
        while numbers := self.numbers():
            newest = self.get(numbers[-1])
            if newest and (is_trusted or self.is_whole(newest)):
                return newest
            # It can be superseded and pruned between the listing and the reading.
            if self.newest_number() == numbers[-1]:
                readable = self.all()[::-1]
                best = next(filter(self.is_whole, readable), next(iter(readable), None))
                return best and best.model_copy(update={"damaged": numbers[-1]})
        return None

    def live_if_whole(self) -> Generation | None:
        live = self.live()
        return live if live and self.is_whole(live) else None

    def require_live(self) -> Generation:
        if generation := self.live():
            return generation
        raise self._lack_of_index()

    def require_searchable(self) -> Generation:
        """The live generation, or until there is one, the preview."""
        # The preview goes only after the first generation has come.
        if generation := self.live() or self.previews.get() or self.live():
            return generation
        raise self._lack_of_index()

    def notes(self, generation: Generation) -> list[str]:
        """What a reader should know of the answers from this generation."""
        if generation.vectors.keywords_only:
            progress = self.previews.progress(generation)
            return [f"The first index is not finished, so only keywords are searched: {progress}."]
        if generation.damaged:
            is_older = generation.damaged != generation.number
            instead = f", so generation {generation.number} answers" if is_older else ""
            return [f"Generation {generation.damaged} is damaged{instead}. Run `latechunk index`."]
        return []

    def commit(self, draft: Generation, after: int) -> Generation | None:
        """Give `draft` the next number. None means that another writer was first."""
        update = {"number": after + 1, "created_at": now(), "damaged": None}
        generation = draft.model_copy(update=update)
        # Earlier commits have flushed what is older, and a whole one shows that they succeeded.
        live = self.live()
        self._state.flush(since=_name(live.number) if live and not live.damaged else None)
        return generation if self._state.create(_name(generation.number), generation) else None

    def roll_back(self, number: int | None = None) -> Generation:
        """Make an earlier generation live again, by default the whole one before the newest."""
        while True:
            newest, live = self.newest_number(), self.require_live()
            whole = {it.number: it for it in self.all() if it.number < newest and self.is_whole(it)}
            limit = live.damaged or live.restored_from or live.number
            earlier = max((each for each in whole if each < limit), default=0)
            target = whole.get(earlier if number is None else number)
            if target is None:
                kept = ", ".join(map(str, whole)) or "none"
                raise UsageError(f"There is no such generation to go back to. Those kept: {kept}.")
            origin = target.restored_from or target.number
            if restored := self.commit(target.model_copy(update={"restored_from": origin}), newest):
                return restored

    def is_whole(self, generation: Generation) -> bool:
        """Whether it can be read."""
        state = self._state
        has_tables = not damage.lost(state, generation.tables)
        return has_tables and lance_files.is_readable(state, generation.vectors)

    def lost_files(self, generation: Generation) -> list[str]:
        """Stricter: this counts the files of its vector table's earlier versions too."""
        tables = sorted(damage.lost(self._state, generation.tables))
        return tables + lance_files.lost_files(self._state, generation.vectors)

    def broken(self) -> list[int]:
        """The numbers of those that cannot be read."""
        return [it for it in self.numbers() if not ((each := self.get(it)) and self.is_whole(each))]

    def delete(self, number: int) -> None:
        self._state.delete(_name(number))

    def _lack_of_index(self) -> LatechunkError:
        if self.numbers():
            return LatechunkError("The index is damaged. Run `latechunk index`, which mends it.")
        if preview := self.previews.get():
            return LatechunkError(
                f"The first index is not finished: {self.previews.progress(preview)}. "
                "Wait for it, or if it has stopped, run `latechunk index`."
            )
        return LatechunkError("This project has no index yet. Run `latechunk index` first.")


def _name(number: int) -> str:
    return f"{FOLDER}/{number:08}.json"
