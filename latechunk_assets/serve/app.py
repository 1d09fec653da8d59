"""The web application: the API, the health check and the page, behind their guards."""

from importlib.metadata import version
from pathlib import Path

from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, PlainTextResponse
from fastapi.staticfiles import StaticFiles

from latechunk_assets.errors import LatechunkError, UsageError
from latechunk_assets.retrieval.index import Index
from latechunk_assets.serve import access
from latechunk_assets.serve.api import api_routes
from latechunk_assets.serve.replies import Health

PAGE_FOLDER = Path(__file__).with_name("page")


def create_app(index: Index, token: str | None) -> FastAPI:
    # FastAPI's own documentation pages load their scripts from other sites.
    app = FastAPI(title="latechunk", version=version("latechunk"), docs_url=None, redoc_url=None)
    if token is None:
        app.middleware("http")(access.refuse_other_hosts)
    app.middleware("http")(access.add_protective_headers)
    app.exception_handler(RequestValidationError)(_wrong_parameter)
    app.exception_handler(HTTPException)(_refusal)
    app.exception_handler(LatechunkError)(_known_failure)
    app.exception_handler(Exception)(_unknown_failure)

    @app.head("/health", include_in_schema=False)
    @app.get("/health")
    def health() -> Health:
        """Answers once the model is loaded. It needs no token."""
        return Health("ok", index.generation)

    app.include_router(api_routes(index, access.Gate(token)))
    app.mount("/", StaticFiles(directory=PAGE_FOLDER, html=True))
    return app


def _refusal(request: Request, error: HTTPException) -> Response:
    """A person who followed a link gets a sentence, and a program gets JSON."""
    if request.headers.get("accept", "").startswith("text/html"):
        return PlainTextResponse(error.detail, error.status_code, error.headers)
    return JSONResponse({"detail": error.detail}, error.status_code, error.headers)


def _wrong_parameter(_: Request, error: RequestValidationError) -> JSONResponse:
    problem = error.errors()[0]
    return JSONResponse({"detail": f"{problem['loc'][1]}: {problem['msg']}."}, 400)


def _known_failure(_: Request, error: LatechunkError) -> JSONResponse:
    return JSONResponse({"detail": str(error)}, 400 if isinstance(error, UsageError) else 503)


def _unknown_failure(_: Request, __: Exception) -> JSONResponse:
    detail = "The request failed. See the server's log, and run `latechunk doctor`."
    return JSONResponse({"detail": detail}, 500)
