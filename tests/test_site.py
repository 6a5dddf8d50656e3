"""The built site in a browser, and the docs' references to the code."""

import json
import os
import re
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from operator import attrgetter
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

import chc_ref

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="module")
def site():
    if "CHC_SITE" not in os.environ or not shutil.which("chromium"):
        pytest.skip("needs chromium, and CHC_SITE set to the built site")
    handler = partial(SimpleHTTPRequestHandler, directory=os.environ["CHC_SITE"])
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


@pytest.fixture
def page(site):
    """A phone's browser. The test fails on any console error or outside request."""
    problems = []

    def only_local(route):
        if route.request.url.startswith(site):
            route.continue_()
        else:
            problems.append(route.request.url)
            route.abort()

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(base_url=site, viewport={"width": 375, "height": 800})
        page.route("**/*", only_local)
        page.on("pageerror", problems.append)
        page.on(
            "console", lambda message: message.type == "error" and problems.append(message.text)
        )
        yield page
        browser.close()
    assert problems == []


def test_every_page_loads_and_fits_a_phone(page):
    folder = Path(os.environ["CHC_SITE"])
    pages = [path.relative_to(folder).as_posix() for path in folder.rglob("*.html")]
    assert "player.html" in pages
    for path in pages:
        page.goto(path)
        assert page.evaluate("document.documentElement.scrollWidth") <= 375, path


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_the_players_last_frame_is_the_clustering(page, theme):
    page.emulate_media(color_scheme=theme)
    page.goto("player.html")
    runs = json.loads(page.locator("#player-data").text_content())["runs"]
    assert len(runs) > 1
    for i, run in enumerate(runs):
        page.select_option("#player-run", index=i)
        page.press("#player-slider", "End")
        drawn = page.locator("#player .point").evaluate_all("all => all.map(p => p.dataset.label)")
        result = chc_ref.cluster(run["points"], run["eps"], run["threshold"])
        assert list(map(int, drawn)) == result.labels


def test_the_player_works_by_keyboard(page):
    page.goto("player.html")
    sentence, lit = page.locator("#player-sentence"), page.locator("#player li[aria-current]")
    page.press("#player-next", "Enter")
    expect(sentence).to_contain_text("Point 0")
    expect(lit).to_contain_text("lead a new sub-cluster")
    page.press("#player-slider", "ArrowRight")
    expect(lit).to_contain_text("join the first leader")
    page.press("#player-play", "Space")
    expect(sentence).not_to_contain_text("Point 1 ")
    page.press("#player-play", "Space")
    expect(page.locator("#player-play")).to_have_text("Play")


def test_the_table_from_paper_to_code_names_what_exists():
    text = (ROOT / "docs" / "how-it-works.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| (?:CHC|DSV) .* \| `(.*)` \| `(.*)` \|$", text, re.MULTILINE)
    assert rows
    tests = "".join(
        (ROOT / "tests" / name).read_text() for name in ("test_reference.py", "test_dsv.py")
    )
    for function, test in rows:
        assert callable(attrgetter(function)(chc_ref))
        assert f"def {test}(" in tests
