"""Who may ask: this machine's own programs, or whoever has the token."""

import hmac
import json
import re
import secrets
import time
from collections.abc import Awaitable, Callable
from ipaddress import ip_address
from typing import Annotated
from urllib.parse import urlencode, urlsplit

from fastapi import Depends, HTTPException, Request, Response
from fastapi.responses import JSONResponse
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from latechunk_assets.errors import UsageError

TOKEN_VARIABLE = "LATECHUNK_TOKEN"
SHORTEST_TOKEN = 16
PASS_HOURS = 8
_TOKEN = re.compile(f"[!-~]{{{SHORTEST_TOKEN},}}")
REPORT_POLICY = (
    "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'"
)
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


class Gate:
    """Admits a request with the token, or with a pass for its one address.

    A browser sends no header when it follows a link, and the token must stay out of addresses.
    """

    PARAMETER = "pass"

    def __init__(self, token: str | None) -> None:
        self._token, self._key = token, secrets.token_bytes()
        self.guards = [] if token is None else [Depends(self._check)]

    def link(self, route: str, **parameters: str) -> str:
        """An address, relative to the page, that opens for some hours without the token."""
        if self._token is not None:
            expiry = str(int(time.time()) + 3600 * PASS_HOURS)
            parameters[self.PARAMETER] = self._pass(route, list(parameters.items()), expiry)
        return f"{route}?{urlencode(parameters)}".rstrip("?")

    async def _check(self, request: Request, bearer: Bearer) -> None:
        if bearer and self._token and _are_equal(bearer.credentials, self._token):
            return
        detail = "The token is missing or wrong. Send it as `Authorization: Bearer TOKEN`."
        if given := request.query_params.get(self.PARAMETER):
            others = [it for it in request.query_params.multi_items() if it[0] != self.PARAMETER]
            route, expiry = request.scope["path"].lstrip("/"), given.partition(".")[0]
            if _are_equal(given, self._pass(route, others, expiry)) and time.time() < int(expiry):
                return
            detail = "This link has expired. Reload the search page, and open it from there."
        raise HTTPException(401, detail, {"WWW-Authenticate": "Bearer"})

    def _pass(self, route: str, parameters: list[tuple[str, str]], expiry: str) -> str:
        signed = json.dumps([route, parameters, expiry]).encode()
        return f"{expiry}.{hmac.digest(self._key, signed, 'sha256').hex()}"


def _are_equal(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(), secret.encode())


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
    for name, value in _HEADERS.items():
        response.headers.setdefault(name, value)
    return response
