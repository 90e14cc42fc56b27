"""The real app in a real browser, for the tests and the benchmarks."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import closing, contextmanager, nullcontext, suppress
from http.client import HTTPConnection, HTTPException

from playwright.sync_api import TimeoutError, expect, sync_playwright

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
REMEMBER_SOCKET = "WebSocket = class extends WebSocket { constructor(...all) { super(...all); window.socket = this } }"
expect.set_options(timeout=60_000)


def chromium_path():
    return os.environ.get("PROBML_CHROMIUM") or next(
        filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
    )


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        # No page needs WebGL, and an emulated graphics card would take most of the tests' time.
        flags = [*QUIET, "--disable-gpu", "--disable-software-rasterizer"]
        yield playwright.chromium.launch(executable_path=chromium_path(), args=flags)


@contextmanager
def running_app(flags=("--no-browser",), killed=False, **environment):
    """`probml app` on a free port, started in an empty folder."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    command = [sys.executable, "-m", "probml_core", "app", "--port", str(port), *flags]
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(command, cwd=folder, env=os.environ | environment) as server,
    ):
        try:
            while not _answers(port):
                assert server.poll() is None, "the app did not start"
                time.sleep(0.1)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.kill() if killed else server.terminate()


def wait_until(is_done, seconds=120):
    deadline = time.monotonic() + seconds
    while not is_done():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)


def _answers(port):
    """Streamlit listens for a moment while it tries the port, so a connection alone proves nothing."""
    with suppress(OSError, HTTPException), closing(HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
        connection.request("GET", "/_stcore/health")
        return connection.getresponse().status == 200
    return False


class Tab:
    """A visitor with a browser profile of their own."""

    def __init__(self, browser, url, **options):
        self.page = browser.new_context(**{"viewport": {"width": 1366, "height": 768}} | options).new_page()
        self.page.set_default_timeout(60_000)
        self.requests = []
        self.page.on("request", lambda request: self.requests.append(request.url))
        self.page.add_init_script(REMEMBER_SOCKET)
        self.page.goto(url)
        self.page.locator("h1").wait_for()

    def sees(self, text):
        expect(self.page.get_by_text(text).filter(visible=True).first).to_be_visible()
        return self

    def settles(self):
        self.page.wait_for_selector("[data-test-script-state=notRunning]")
        # A widget whose code is still on its way has a stand-in of another height, so the page would yet move.
        expect(self.page.locator("[data-stale=true], [data-testid=stSkeleton]")).to_have_count(0)
        assert not self.page.get_by_test_id("stException").count()
        return self

    def link_to(self, name):
        """In the navigation, where some pages are in a list of their own."""
        link = self.page.locator(f"a[href$='/{'' if name == 'Data' else name.lower()}']:not([data-testid^=stPageLink])")
        if name not in ("Data", "Explore", "Raters", "Train"):
            self.page.get_by_text("For researchers").filter(visible=True).first.click()
        return link.filter(visible=True).first

    def goes_to(self, name):
        self.link_to(name).click()
        expect(self.page.get_by_role("heading", name=name, exact=True)).to_be_visible()
        return self.settles()

    def loses_the_connection(self):
        self.page.evaluate("(window.dropped = window.socket).close()")
        self.page.wait_for_function("window.socket !== window.dropped && window.socket.readyState === WebSocket.OPEN")
        return self.settles()

    def button(self, name):
        return self.page.get_by_role("button").filter(has=self.page.get_by_text(name, exact=True), visible=True).first

    def clicks(self, name):
        self.button(name).click()
        return self

    def opens(self, detail):
        self.settles().page.get_by_role("radio", name=detail).click()
        return self

    def picks(self, label, option):
        box = self.settles().page.get_by_role("combobox", name=label).first
        # Scrolling closes the list, and an expander that is still opening scrolls.
        for last in (False, False, False, True):
            box.click()
            box.fill(option)
            with nullcontext() if last else suppress(TimeoutError):
                self.page.get_by_role("option", name=option).first.click(timeout=60_000 if last else 3000)
                break
            box.blur()
        return self

    def uploads(self, name, content):
        self.page.locator("input[type=file]").first.set_input_files(
            {"name": name, "mimeType": "text/csv", "buffer": content}
        )
        return self

    def downloads(self, name):
        with self.settles().page.expect_download() as download:
            self.clicks(name)
        return download.value.path()

    def map(self):
        canvas = self.page.locator("canvas[aria-label^='Map of the cases']").first
        canvas.scroll_into_view_if_needed()
        return canvas

    def uses_tool(self, name):
        """One of those in the map's menu."""
        self.page.get_by_label("More tools for the map").first.press("Enter")
        self.page.get_by_role("button", name=name, exact=True).first.press("Enter")
        return self

    def place_of(self, row):
        """Where on the screen the Explore page's map shows a row."""
        return self.map().evaluate(
            """(canvas, row) => {
                const [x, y] = canvas.map.places[canvas.map.rows.indexOf(row)];
                const box = canvas.getBoundingClientRect();
                return [box.x + x, box.y + y];
            }""",
            row,
        )

    def clicks_row(self, row):
        self.page.mouse.click(*self.place_of(row))
        return self

    def shows_case(self, name):
        expect(self.page.locator(".case h2")).to_have_text(name)
        expect(self.page.locator(".card[inert]")).to_have_count(0)
        return self.settles()
