"""The note that marks a table or a collection as ours, and says which vectors belong in it."""

from typing import Self

from pydantic import BaseModel, ValidationError

from latechunk_assets.store.records import Recipe

NOTE_KEY = "latechunk"


class Embedding(BaseModel, frozen=True):
    """All that decides whether two vectors can be compared, and how to embed a query for them."""

    model: str
    revision: str
    method: str
    dimensions: int
    pooling: str
    query_prompt: str
    document_prompt: str
    query_adapter: str | None
    document_adapter: str | None

    @classmethod
    def of(cls, recipe: Recipe) -> Self:
        model, settings = recipe.model, recipe.embedding
        return cls.model_validate(
            model.profile.model_dump()
            | {"model": model.name, "revision": model.revision, "method": settings.method}
            | {"dimensions": settings.dimensions or model.profile.dimensions}
        )

    @classmethod
    def from_note(cls, note: object) -> Self | None:
        """None if it is someone else's note."""
        try:
            return cls.model_validate(note.get(NOTE_KEY)) if isinstance(note, dict) else None
        except ValidationError:
            return None

    def to_note(self) -> dict[str, object]:
        return {NOTE_KEY: self.model_dump()}

    def differences(self, other: Self) -> list[str]:
        # The revision tells models apart. The name also changes when a model's folder moves.
        ignored = "model" if self.revision == other.revision else None
        return [key for key, value in self if key != ignored and value != getattr(other, key)]
