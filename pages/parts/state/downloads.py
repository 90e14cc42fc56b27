"""Serving the files that visitors ask for. Streamlit's own store drops one within a second while any job runs."""

import secrets
from collections.abc import Callable
from dataclasses import dataclass, field
from weakref import WeakValueDictionary

from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from probml_core.progress import do_nothing

ROUTE = "probml-download"


@dataclass(eq=False)
class Download:
    """A file that one tab asked for. It is served, under a random token, for as long as that tab holds on to it."""

    content: bytes | None = None
    error: str = ""
    on_received: Callable[[], object] = do_nothing
    token: str = field(default_factory=lambda: secrets.token_hex(32))

    def __post_init__(self) -> None:
        _WAITING[self.token] = self


_WAITING: WeakValueDictionary[str, Download] = WeakValueDictionary()


class ServeDownloads:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        respond = self._app
        if scope["type"] == "http" and f"/{ROUTE}/" in scope["path"]:
            found = _WAITING.get(scope["path"].rpartition("/")[2])
            content = found.content if found else None
            status = 404 if content is None else 200
            respond = Response(content, status, {"Cache-Control": "no-store"}, "application/octet-stream")
        await respond(scope, receive, send)
