"""Fixtures that open the built site in a browser."""

import os
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from typing import ClassVar

import pytest
from playwright.sync_api import sync_playwright

PHONE = {"viewport": {"width": 390, "height": 844}, "has_touch": True}
DESKTOP = {"viewport": {"width": 1280, "height": 900}}


class Handler(SimpleHTTPRequestHandler):
    """Serves the site. Each file in `cut` breaks off halfway, once."""

    cut: ClassVar[set[str]] = set()

    def copyfile(self, source, output):
        content, name = source.read(), self.path.rpartition("/")[2]
        output.write(content[: len(content) // 2] if name in self.cut else content)
        self.cut.discard(name)

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def site():
    if "CHC_SITE" not in os.environ:
        pytest.skip("set CHC_SITE to the built site")
    handler = partial(Handler, directory=os.environ["CHC_SITE"])
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


@pytest.fixture(scope="module")
def browser(site):
    if not shutil.which("chromium"):
        pytest.skip("needs chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def problems():
    """Console errors and outside requests. The test fails if any are left."""
    found = []
    yield found
    assert found == []


@pytest.fixture
def visit(site, browser, problems):
    """A function that opens a page as a new reader."""

    def refuse(route):
        problems.append(route.request.url)
        route.abort()

    def visit(path, phone=False, **options):
        screen = PHONE if phone else DESKTOP
        page = browser.new_page(base_url=site, **screen, **options)
        page.context.route(lambda url: not url.startswith(site), refuse)
        page.on("pageerror", lambda error: problems.append(error.message))
        page.on("console", lambda line: line.type == "error" and problems.append(line.text))
        page.goto(path)
        return page

    yield visit
    for context in browser.contexts:
        context.close()
