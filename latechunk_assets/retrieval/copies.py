"""Documents with the same title and text. One of them is searched, and stands for the others."""

from collections.abc import Collection

import pyarrow as pa
import pyarrow.compute as pc

from latechunk_assets.store.records import Generation
from latechunk_assets.store.state import State, for_each
from latechunk_assets.store.tables import DOCUMENTS, scan

_COLUMNS = ["doc_id", "content"]


def groups_of_copies(state: State, generation: Generation) -> list[list[str]]:
    """The shortest id of a group comes first, since copying a file lengthens its name."""
    names = [shard.raw_documents.table for shard in generation.shards.values()]
    shards = for_each(lambda name: list(scan(state, name, _COLUMNS)), names)
    schema = pa.schema(map(DOCUMENTS.field, _COLUMNS))
    rows = pa.Table.from_batches([batch for own in shards for batch in own], schema).drop_null()
    groups = rows.group_by("content").aggregate([("doc_id", "list")])["doc_id_list"]
    several = groups.filter(pc.greater(pc.list_value_length(groups), 1)).to_pylist()
    return [sorted(group, key=lambda doc_id: (len(doc_id), doc_id)) for group in several]


def copies_among(
    groups: list[list[str]], allowed: Collection[str] | None
) -> dict[str, tuple[str, ...]]:
    """For the first allowed document of each group, the other allowed ones."""
    visible = ([it for it in group if allowed is None or it in allowed] for group in groups)
    return {group[0]: tuple(group[1:]) for group in visible if len(group) > 1}
