"""Refusing a WebSocket from another site before Streamlit sees it.

Streamlit would refuse it too, but only after asking a service on the internet for this machine's public address.
"""

from urllib.parse import urlsplit

import streamlit as st
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose
from streamlit import config


class SameOrigin:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "websocket" and not _is_ours(Headers(scope=scope)):
            await WebSocketClose(1008)(scope, receive, send)
        else:
            await self._app(scope, receive, send)


def _is_ours(headers: Headers) -> bool:
    if "origin" not in headers or not st.get_option("server.enableCORS"):
        return True
    try:
        origin = urlsplit(headers["origin"])
    except ValueError:
        return False
    allowed = [url.strip() for url in st.get_option("server.corsAllowedOrigins")]
    if config.is_manually_set("browser.serverAddress"):
        allowed.append(st.get_option("browser.serverAddress"))
    names = {urlsplit(url if "://" in url else f"//{url}").hostname for url in allowed if url}
    return origin.netloc == headers.get("host") or origin.hostname in names
