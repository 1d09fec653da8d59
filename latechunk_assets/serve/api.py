"""The routes under /api."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any

from fastapi import APIRouter, Depends, HTTPException, Query, Request
from fastapi.responses import HTMLResponse, JSONResponse, StreamingResponse

from latechunk_assets.choices import Mode
from latechunk_assets.errors import UsageError
from latechunk_assets.retrieval import options
from latechunk_assets.retrieval.filters import parse_where
from latechunk_assets.retrieval.hits import search_reply
from latechunk_assets.retrieval.index import Index
from latechunk_assets.retrieval.options import SearchOptions
from latechunk_assets.retrieval.snapshot import Snapshot
from latechunk_assets.serve import originals
from latechunk_assets.serve.access import REPORT_POLICY, Gate
from latechunk_assets.serve.beside_naive import Baselines, evaluations
from latechunk_assets.serve.filter_choices import filter_choices
from latechunk_assets.serve.replies import Choices, Comparison, Passage, Refusal, Results, Status
from latechunk_assets.serve.showing import passage_of, shown_hits
from latechunk_assets.store.history import latest_report

MAX_MARGIN = 1_000_000
MAX_FILTERS = 100
PROBLEMS_LISTED = 100

Words = Annotated[str, Query(max_length=options.MAX_QUERY_CHARACTERS, description="The query.")]
HitCount = Annotated[int, Query(ge=1, le=options.MAX_HITS, description="How many hits.")]
Neighbours = Annotated[
    int, Query(ge=0, le=options.MAX_NEIGHBOURS, description="Chunks on each side.")
]
Margin = Annotated[int, Query(ge=0, le=MAX_MARGIN, description="Characters on this side.")]
Paths = Annotated[tuple[str, ...], Query(max_length=MAX_FILTERS, description="As in .gitignore.")]
Conditions = Annotated[
    tuple[str, ...], Query(max_length=MAX_FILTERS, description="KEY=VALUE, or KEY>=BOUND.")
]
Blocks = Annotated[bool, Query(description="Also lay the text out, as the page shows it.")]


def api_routes(index: Index, gate: Gate) -> APIRouter:
    router = APIRouter(
        prefix="/api",
        responses={"4XX": {"model": Refusal}},
        dependencies=[*gate.guards, Depends(_refuse_unknown_parameters)],
    )
    baselines = Baselines()

    @router.get("/search", response_model=Results)
    def search(
        q: Words,
        k: HitCount = 10,
        mode: Mode | None = None,
        rerank: bool | None = None,
        path: Paths = (),
        where: Conditions = (),
        neighbours: Neighbours = 0,
        blocks: Blocks = False,
    ) -> JSONResponse:
        """The reply of `latechunk search --json`."""
        snapshot = index.snapshot()
        asked = SearchOptions(
            k, mode, rerank, path or None, parse_where(where), neighbours=neighbours
        )
        [hits] = snapshot.search([q], asked)
        reply = search_reply(q, hits)
        return JSONResponse(reply | {"hits": shown_hits(snapshot, q, hits)} if blocks else reply)

    @router.get("/filters")
    def filters(containing: Annotated[str, Query(max_length=1_000)] = "") -> Choices:
        """Values for `path` and `where`."""
        return filter_choices(index.snapshot(), containing)

    @router.get("/passage")
    def passage(
        chunk_id: str,
        before: Margin = 2_000,
        after: Margin = 2_000,
        blocks: Blocks = False,
        q: Words = "",
    ) -> Passage:
        """A chunk, in the text of its document. In `blocks`, the words of `q` are marked."""
        snapshot = index.snapshot()
        with _unknown_id_as_404():
            document, chunk = snapshot.chunk(chunk_id)
        link = None
        if originals.has_original(snapshot, document):
            link = gate.link("api/original", doc_id=document.doc_id)
        return passage_of(snapshot, document, chunk, (before, after), q if blocks else None, link)

    @router.get("/original", response_class=StreamingResponse)
    def original(doc_id: str) -> StreamingResponse:
        """A document's file, if it is still as it was indexed."""
        snapshot = index.snapshot()
        with _unknown_id_as_404():
            return originals.original(snapshot, snapshot.document(doc_id))

    @router.get("/lineage")
    def lineage(id: Annotated[str, Query(description="A chunk_id or a doc_id.")]) -> dict[str, Any]:
        """The file, settings and run that a chunk or a document came from."""
        with _unknown_id_as_404():
            return index.lineage(id)

    @router.get("/compare", response_model=Comparison)
    def compare(
        q: Words, k: HitCount = 10, path: Paths = (), where: Conditions = ()
    ) -> JSONResponse:
        """The dense hits beside those of naive chunking, once `latechunk eval` has run."""
        snapshot = index.snapshot()
        asked = SearchOptions(k, "dense", False, path or None, parse_where(where))
        if found := baselines.of(snapshot).compare(snapshot, q, asked):
            sides = {
                side: shown_hits(snapshot, q, getattr(found, side)) for side in ("hits", "naive")
            }
            return JSONResponse(vars(found) | sides)
        raise HTTPException(404, "There are no naive vectors to compare. Run `latechunk eval`.")

    @router.get("/report", response_class=HTMLResponse)
    def report() -> HTMLResponse:
        """The latest report of `latechunk eval`. A server with a scope has none."""
        snapshot = index.snapshot()
        if (name := _report_name(snapshot)) and (html := snapshot.project.state.read(name)):
            return HTMLResponse(html, headers={"Content-Security-Policy": REPORT_POLICY})
        raise HTTPException(404, "There is no report to show. `latechunk eval` makes one.")

    @router.get("/status")
    def status() -> Status:
        """What is being served, and which files could not be read."""
        snapshot = index.snapshot()
        generation, problems = snapshot.generation, snapshot.problems()
        documents, chunks = snapshot.size()
        return Status(
            generation=generation.number,
            documents=documents,
            chunks=chunks,
            model=generation.recipe.model.name,
            method=generation.recipe.embedding.method,
            mode=snapshot.project.settings.search.mode,
            can_compare=bool(evaluations(snapshot)),
            report=gate.link("api/report") if _report_name(snapshot) else None,
            unreadable=len(problems),
            problems=problems[:PROBLEMS_LISTED],
        )

    return router


def _report_name(snapshot: Snapshot) -> str | None:
    """A report may quote any document."""
    return None if snapshot.scope else latest_report(snapshot.project.state)


async def _refuse_unknown_parameters(request: Request) -> None:
    """A misspelt filter must not give an unfiltered reply."""
    known = [parameter.alias for parameter in request.scope["route"].dependant.query_params]
    if unknown := sorted(request.query_params.keys() - {*known, Gate.PARAMETER}):
        choices = f"Choose from {', '.join(known)}." if known else "This route takes none."
        raise UsageError(f"There is no parameter {unknown[0]!r}. {choices}")


@contextmanager
def _unknown_id_as_404() -> Iterator[None]:
    try:
        yield
    except UsageError as error:
        raise HTTPException(404, str(error)) from None
