"""Whose workspace this is. A random cookie names it, so it outlives a refresh and no link can reach it."""

import asyncio
import secrets
import time
from collections import OrderedDict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from threading import Lock

import streamlit as st
from starlette.middleware.base import BaseHTTPMiddleware, RequestResponseEndpoint
from starlette.requests import Request
from starlette.responses import Response
from streamlit.runtime.scriptrunner import get_script_run_ctx

from pages.parts.state.memory import bytes_held
from pages.parts.state.saving import working_on, workspace_of
from pages.parts.state.workspace import Workspace
from probml_core.project import Project
from probml_core.project.on_disk import ProjectFile

COOKIE = "probml_visitor"
IDLE_SECONDS = 2 * 3600
MAX_VISITORS = 50
MAX_BYTES = 4 * 2**30


@dataclass
class Visit:
    space: Workspace
    seen: float
    size: int


class Store:
    """Workspaces in memory only. Past a limit, those that were idle longest go first.

    An app that works on a project file has one workspace, `shared`, which never expires.
    """

    def __init__(self) -> None:
        self.shared: Workspace | None = None
        self._kept: OrderedDict[str, Visit] = OrderedDict()
        self._lock = Lock()

    def open(self, visitor: str) -> Workspace:
        self._evict()
        with self._lock:
            visit = self._kept.pop(visitor) if visitor in self._kept else Visit(Workspace(), 0, 0)
            visit.seen = time.monotonic()
            self._kept[visitor] = visit
        return visit.space

    def measure(self, visitor: str) -> None:
        """Note how much memory a visitor's work holds. It takes a while, so call it after the page is drawn."""
        if visit := self._kept.get(visitor):
            visit.size = bytes_held(visit.space)

    def replace(self, visitor: str, space: Workspace) -> None:
        self.forget(visitor)
        with self._lock:
            self._kept[visitor] = Visit(space, time.monotonic(), 0)

    def forget(self, visitor: str) -> None:
        with self._lock:
            if visit := self._kept.pop(visitor, None):
                visit.space.close()

    def tidy(self) -> None:
        """Measure everyone's work again, since jobs add to it between clicks."""
        for _, visit in self._visits():
            visit.size = bytes_held(visit.space)
        self._evict()

    def close(self) -> None:
        if self.shared:
            self.shared.close()
        for visitor, _ in self._visits():
            self.forget(visitor)

    def _visits(self) -> list[tuple[str, Visit]]:
        with self._lock:
            return list(self._kept.items())

    def _evict(self) -> None:
        visits = self._visits()
        size = sum(visit.size for _, visit in visits)
        for place, (visitor, visit) in enumerate(visits):
            later = len(visits) - 1 - place
            is_idle = time.monotonic() - visit.seen > IDLE_SECONDS
            if is_idle or later >= MAX_VISITORS or (size > MAX_BYTES and later):
                size -= visit.size
                self.forget(visitor)


STORE = Store()


class VisitorCookie(BaseHTTPMiddleware):
    async def dispatch(self, request: Request, call_next: RequestResponseEndpoint) -> Response:
        response = await call_next(request)
        if COOKIE not in request.cookies and "text/html" in request.headers.get("accept", ""):
            secure = request.url.scheme == "https"
            response.set_cookie(COOKIE, secrets.token_urlsafe(32), httponly=True, samesite="lax", secure=secure)
            response.headers["Cache-Control"] = "no-store"
        return response


@asynccontextmanager
async def expiring(_: object) -> AsyncIterator[None]:
    """Tidy the store throughout the server's lifetime, so that work expires even when nobody comes back."""

    async def tidy_every_minute() -> None:
        while True:
            await asyncio.sleep(60)
            await asyncio.to_thread(STORE.tidy)

    STORE.shared = working_on(ProjectFile.in_use) if ProjectFile.in_use else None
    task = asyncio.create_task(tidy_every_minute())
    yield
    task.cancel()
    STORE.close()  # The process waits for the jobs' threads.


def workspace() -> Workspace:
    return STORE.shared or STORE.open(visitor())


def open_project(project: Project) -> None:
    STORE.replace(visitor(), workspace_of(project))
    _reset_widgets()


def forget_me() -> None:
    STORE.forget(visitor())
    _reset_widgets()


def _reset_widgets() -> None:
    for key in set(st.session_state) - {"visitor"}:
        del st.session_state[key]
    # Streamlit keeps its own copy of each upload until the connection has been gone for a while.
    if context := get_script_run_ctx():
        context.uploaded_file_mgr.remove_session_files(context.session_id)


def visitor() -> str:
    """The key of this visitor's workspace. Without the cookie, it lasts as long as the connection."""
    cookie = st.context.cookies.get(COOKIE)
    if isinstance(cookie, str) and len(cookie) >= 32:
        return cookie
    return str(st.session_state.setdefault("visitor", secrets.token_urlsafe(32)))
