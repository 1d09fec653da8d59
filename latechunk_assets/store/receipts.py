"""The latest receipt of each stage for each shard, and the generation that is being drafted."""

from latechunk_assets.store.records import STAGES, Generation, RawReceipt, Receipt, Stage
from latechunk_assets.store.state import State

FOLDER = "receipts"
_DRAFT = "draft.json"


class Receipts:
    """A receipt is saved after its table, and counts only while that table exists."""

    def __init__(self, state: State) -> None:
        self._state = state

    def get(self, stage: Stage, shard: str) -> Receipt | None:
        kind = RawReceipt if stage == "raw_documents" else Receipt
        receipt = self._state.load(_name(stage, shard), kind)
        return receipt if receipt and all(map(self._state.exists, receipt.tables)) else None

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


def _name(stage: Stage, shard: str) -> str:
    return f"{FOLDER}/{stage}/{shard}.json"
