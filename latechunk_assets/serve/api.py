"""The routes under /api."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Query
from fastapi.responses import JSONResponse

from latechunk_assets.choices import Mode
from latechunk_assets.errors import UsageError
from latechunk_assets.retrieval import hits, options
from latechunk_assets.retrieval.filters import parse_where
from latechunk_assets.retrieval.index import Index
from latechunk_assets.serve.beside_naive import Baselines, evaluations
from latechunk_assets.serve.replies import Comparison, Passage, Refusal, Results, Status

MAX_MARGIN = 1_000_000
MAX_FILTERS = 100

Words = Annotated[str, Query(max_length=options.MAX_QUERY_CHARACTERS, description="The query.")]
HitCount = Annotated[int, Query(ge=1, le=options.MAX_HITS, description="How many hits.")]
Neighbours = Annotated[
    int, Query(ge=0, le=options.MAX_NEIGHBOURS, description="Chunks on each side.")
]
Margin = Annotated[int, Query(ge=0, le=MAX_MARGIN, description="Characters on this side.")]
Paths = Annotated[tuple[str, ...], Query(max_length=MAX_FILTERS, description="As in .gitignore.")]
Conditions = Annotated[tuple[str, ...], Query(max_length=MAX_FILTERS, description="KEY=VALUE.")]


def api_routes(index: Index) -> APIRouter:
    router, baselines = APIRouter(prefix="/api", responses={"4XX": {"model": Refusal}}), Baselines()

    @router.get("/search", response_model=Results)
    def search(
        q: Words,
        k: HitCount = 10,
        mode: Mode | None = None,
        path: Paths = (),
        where: Conditions = (),
        neighbours: Neighbours = 0,
    ) -> JSONResponse:
        """The reply of `latechunk search --json`."""
        found = index.search(
            q, k=k, mode=mode, paths=path or None, where=parse_where(where), neighbours=neighbours
        )
        return JSONResponse(hits.search_reply(q, found))

    @router.get("/passage")
    def passage(chunk_id: str, before: Margin = 2_000, after: Margin = 2_000) -> Passage:
        """A chunk, in the text of its document."""
        with _unknown_id_as_404():
            document, chunk = index.snapshot().chunk(chunk_id)
        text, start, end = document.text, max(chunk.start - before, 0), chunk.end + after
        return Passage(
            chunk=chunk,
            title=document.title,
            before=text[start : chunk.start],
            after=text[chunk.end : end],
            more_before=start > 0,
            more_after=end < len(text),
        )

    @router.get("/lineage")
    def lineage(id: Annotated[str, Query(description="A chunk_id or a doc_id.")]) -> dict[str, Any]:
        """The file, settings and run that a chunk or a document came from."""
        with _unknown_id_as_404():
            return index.lineage(id)

    @router.get("/compare")
    def compare(q: Words, k: HitCount = 10) -> Comparison:
        """The dense hits beside those of naive chunking, once `latechunk eval` has run."""
        if comparison := baselines.of(index.snapshot()).compare(q, k):
            return comparison
        raise HTTPException(404, "There are no naive vectors to compare. Run `latechunk eval`.")

    @router.get("/status")
    def status() -> Status:
        """What is being served."""
        snapshot = index.snapshot()
        generation = snapshot.generation
        return Status(
            generation=generation.number,
            documents=generation.documents,
            chunks=generation.chunks,
            model=generation.recipe.model.name,
            method=generation.recipe.embedding.method,
            mode=snapshot.project.settings.search.mode,
            can_compare=bool(evaluations(snapshot)),
        )

    return router


@contextmanager
def _unknown_id_as_404() -> Iterator[None]:
    try:
        yield
    except UsageError as error:
        raise HTTPException(404, str(error)) from None
