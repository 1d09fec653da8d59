"""Runs the web application on a socket."""

import socket

import uvicorn
from fastapi import FastAPI

from latechunk_assets.errors import UsageError
from latechunk_assets.retrieval.options import MAX_QUERY_CHARACTERS

# A character of a query takes up to twelve bytes in a URL.
LONGEST_REQUEST = 12 * MAX_QUERY_CHARACTERS + 65_536
SECONDS_TO_FINISH = 5


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        cause = (error.strerror or str(error)).partition(" (")[0]
        raise UsageError(
            f"Cannot listen on {host}, port {port}: {cause}. Choose another --host or --port."
        ) from None
    # asyncio does not set this on a socket that it is given, and each reply would wait 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def address(listener: socket.socket) -> str:
    host, port, *_ = listener.getsockname()
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def web_server(app: FastAPI) -> uvicorn.Server:
    config = uvicorn.Config(
        app,
        http="h11",
        ws="none",
        h11_max_incomplete_event_size=LONGEST_REQUEST,
        log_level="warning",
        access_log=False,  # Queries are private.
        timeout_graceful_shutdown=SECONDS_TO_FINISH,
    )
    return uvicorn.Server(config)
