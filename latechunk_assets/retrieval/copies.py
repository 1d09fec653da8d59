"""Documents with the same title and text. One of them is searched, and stands for the others."""

from collections.abc import Collection

import pyarrow.compute as pc

from latechunk_assets.store.document_rows import document_columns
from latechunk_assets.store.keywords import name_words, searchable, terms
from latechunk_assets.store.records import Generation
from latechunk_assets.store.state import State


def groups_of_copies(state: State, generation: Generation) -> list[list[str]]:
    """The shortest id of a group comes first, since copying a file lengthens its name."""
    rows = document_columns(state, generation, ["doc_id", "content"]).drop_null()
    groups = rows.group_by("content").aggregate([("doc_id", "list")])["doc_id_list"]
    several = groups.filter(pc.greater(pc.list_value_length(groups), 1)).to_pylist()
    return [sorted(group, key=lambda doc_id: (len(doc_id), doc_id)) for group in several]


class Copies:
    """The groups, as far as a filter allows their documents."""

    def __init__(self, groups: list[list[str]], allowed: Collection[str] | None) -> None:
        visible = ([it for it in group if allowed is None or it in allowed] for group in groups)
        self._groups = [group for group in visible if len(group) > 1]
        self._names = {it: terms(name_words(it)) for group in self._groups for it in group}
        self._telling = set[str]()
        for first, *others in self._groups:
            self._telling.update(*(self._names[it] - self._names[first] for it in others))

    def telling_words(self, query: str) -> frozenset[str]:
        """Those that may ask for another copy than the first, by its name or its folder."""
        return frozenset(self._telling & terms(searchable(query)))

    def standing_for(self, words: frozenset[str] = frozenset()) -> dict[str, tuple[str, ...]]:
        """For the document of each group whose name has most of these words, the other ones."""
        chosen = (max(it, key=lambda id_: len(self._names[id_] & words)) for it in self._groups)
        pairs = zip(chosen, self._groups, strict=True)
        return {one: tuple(it for it in group if it != one) for one, group in pairs}
