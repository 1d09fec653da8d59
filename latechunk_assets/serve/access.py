"""Who may ask: this machine's own programs, or whoever has the token."""

import hmac
import re
from collections.abc import Awaitable, Callable
from ipaddress import ip_address
from typing import Annotated
from urllib.parse import urlsplit

from fastapi import Depends, HTTPException, Request, Response
from fastapi.responses import JSONResponse
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from latechunk_assets.errors import UsageError

TOKEN_VARIABLE = "LATECHUNK_TOKEN"
SHORTEST_TOKEN = 16
_TOKEN = re.compile(f"[!-~]{{{SHORTEST_TOKEN},}}")
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
        "img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}

Handler = Callable[[Request], Awaitable[Response]]
Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def check_exposure(host: str, token: str | None) -> None:
    fix = f"Set {TOKEN_VARIABLE} to {SHORTEST_TOKEN} or more random letters and digits."
    if token is None and not is_loopback(host):
        raise UsageError(f"Other machines can reach {host!r}, so it needs a token. {fix}")
    if token is not None and not _TOKEN.fullmatch(token):
        raise UsageError(f"The token is too short, or has spaces or accents. {fix}")


def token_check(token: str) -> Callable[[Bearer], Awaitable[None]]:
    async def check(bearer: Bearer) -> None:
        if not bearer or not hmac.compare_digest(bearer.credentials.encode(), token.encode()):
            raise HTTPException(
                401,
                "The token is missing or wrong. Send it as `Authorization: Bearer TOKEN`.",
                {"WWW-Authenticate": "Bearer"},
            )

    return check


async def refuse_other_hosts(request: Request, handle: Handler) -> Response:
    """A web site can point its own name at loopback, but its requests still carry that name."""
    try:
        host = urlsplit(f"//{request.headers.get('host', '')}").hostname or ""
    except ValueError:
        host = ""
    if is_loopback(host):
        return await handle(request)
    detail = f"Only localhost is served. To serve another name, set {TOKEN_VARIABLE}."
    return JSONResponse({"detail": detail}, 400)


async def add_protective_headers(request: Request, handle: Handler) -> Response:
    response = await handle(request)
    response.headers.update(_HEADERS)
    return response
