"""A page in the system's Chromium, which fails its test on an error or a request to elsewhere."""

import re
import shutil
from contextlib import contextmanager
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from towerwatch_server.http.dashboard import DASHBOARD

_PROGRAMS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")
_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
]
_PATIENCE_MS = 30_000  # It only ends a hang.


@contextmanager
def chromium():
    """Hold it briefly: Playwright runs an event loop in this thread, so `asyncio.run` cannot."""
    program = next(filter(None, map(shutil.which, _PROGRAMS)), None)
    if program is None:
        pytest.fail("Browser tests need Chromium on PATH: `apt-get install chromium`.", False)
    if not (DASHBOARD / "index.html").exists():
        pytest.fail("The dashboard has not been built: run `make install-dev`.", False)
    expect.set_options(timeout=_PATIENCE_MS)
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=program, args=_FLAGS) as browser,
    ):
        yield browser


@contextmanager
def watched_page(browser, allowed=(), **options):
    """`allowed` has patterns for the console errors that the test provokes."""
    faults = []

    def on_console(message):
        expected = any(re.search(pattern, message.text) for pattern in allowed)
        if message.type == "error" and not expected:
            faults.append(f"console: {message.text} ({message.location['url']})")

    def on_request(request):
        if urlsplit(request.url).hostname not in (None, "127.0.0.1", "localhost"):
            faults.append(f"a request left the machine: {request.url}")

    options = {"viewport": {"width": 1360, "height": 860}, "locale": "en-US", **options}
    with browser.new_context(**options) as context:
        context.set_default_timeout(_PATIENCE_MS)
        context.on("console", on_console)
        context.on("request", on_request)
        context.on("weberror", lambda error: faults.append(f"uncaught: {error.error}"))
        yield context.new_page()
    assert not faults, "\n".join(faults)


@contextmanager
def browser_page(allowed=(), **options):
    """A browser and its one page, for a test that needs no more."""
    with chromium() as browser, watched_page(browser, allowed, **options) as page:
        yield page
