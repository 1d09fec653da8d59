"""The latest receipt of each stage for each shard, and the generation that is being drafted."""

from itertools import product

from latechunk_assets.store import damage
from latechunk_assets.store.records import STAGES, Generation, RawReceipt, Receipt, Stage
from latechunk_assets.store.state import State, for_each

FOLDER = "receipts"
_DRAFT = "draft.json"


class Receipts:
    """A receipt is saved after its table, and counts only while that table is whole."""

    def __init__(self, state: State) -> None:
        self._state = state

    def get(self, stage: Stage, shard: str) -> Receipt | None:
        receipt = self._load(stage, shard)
        return receipt if receipt and not damage.lost(self._state, receipt.tables) else None

    def of_shards(self, shards: list[str]) -> dict[tuple[Stage, str], Receipt]:
        """Every stage's receipts, in few requests that do not wait for each other."""
        keys = list(product(STAGES, shards))
        loaded = zip(keys, for_each(lambda key: self._load(*key), keys), strict=True)
        found = {key: receipt for key, receipt in loaded if receipt}
        lost = damage.lost(self._state, [name for it in found.values() for name in it.tables])
        return {key: receipt for key, receipt in found.items() if lost.isdisjoint(receipt.tables)}

    def raw(self, shard: str) -> RawReceipt | None:
        receipt = self.get("raw_documents", shard)
        return receipt if isinstance(receipt, RawReceipt) else None

    def save(self, stage: Stage, shard: str, receipt: Receipt) -> None:
        self._state.save(_name(stage, shard), receipt)

    def keep_only(self, shards: list[str]) -> None:
        """Forget the shards of another shard count."""
        wanted = {_name(stage, shard) for stage in STAGES for shard in shards}
        for name in self._state.files(FOLDER).keys() - wanted:
            self._state.delete(name)

    def draft(self) -> Generation | None:
        return self._state.load(_DRAFT, Generation)

    def save_draft(self, draft: Generation) -> None:
        self._state.save(_DRAFT, draft)

    def _load(self, stage: Stage, shard: str) -> Receipt | None:
        kind = RawReceipt if stage == "raw_documents" else Receipt
        return self._state.load(_name(stage, shard), kind)


def _name(stage: Stage, shard: str) -> str:
    return f"{FOLDER}/{stage}/{shard}.json"
