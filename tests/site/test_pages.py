"""Every page of the built site, as a reader's browser shows it."""

import inspect
import io
import os
import re
from pathlib import Path

import numpy as np
import pytest
from matplotlib.image import imread
from playwright.sync_api import expect

from chc_stream import CHC

CUT_OFF = """(boxes) => boxes
    .filter((each) => each.checkVisibility())
    .filter((each) => each.getBoundingClientRect().right > innerWidth
        || (each.clientWidth && each.scrollWidth > each.clientWidth + 1))
    .map((each) => each.outerHTML.slice(0, 200))"""
# Matplotlib draws a letter of 10 points at scale 0.1, and a point is 4/3 of a pixel.
SMALLEST_LETTERS = r"""(images) => images.map((image) => {
    const scales = [...atob(image.src.split(",")[1]).matchAll(/scale\((0\.\d+) -/g)];
    const points = 100 * Math.min(...scales.map((found) => found[1]));
    return [image.alt, (points * 4 / 3) * image.width / image.naturalWidth];
})"""


def pages():
    folder = Path(os.environ["CHC_SITE"])
    found = [path.relative_to(folder).as_posix() for path in sorted(folder.rglob("*.html"))]
    assert "player.html" in found
    return found


@pytest.mark.parametrize("phone", [True, False])
def test_every_page_is_whole_and_legible(visit, phone):
    page, faults = visit("index.html", phone), []
    for path in pages():
        page.goto(path)
        page.evaluate("document.querySelectorAll('details').forEach((each) => each.open = true)")
        page.evaluate("new Promise(requestAnimationFrame)")
        boxes = page.locator(
            "article :is(table, pre:not(.aligned), code, img, svg, math, form, dd)"
        )
        faults += [(path, "cut off", each) for each in boxes.evaluate_all(CUT_OFF)]
        sizes = page.locator(".figures img").evaluate_all(SMALLEST_LETTERS)
        faults += [(path, "small letters", name, size) for name, size in sizes if size < 9.9]
        # Markdown shows a fence that it does not understand as running text.
        prose = page.locator("article p").all_inner_texts()
        faults += [(path, "a raw fence", text) for text in prose if re.search("```|^python ", text)]
    assert faults == []


@pytest.mark.parametrize(("theme", "dark_paper"), [("light", False), ("dark", True)])
def test_figures_follow_the_theme(visit, theme, dark_paper):
    page = visit("examples/drift.html", color_scheme=theme)
    shades = imread(io.BytesIO(page.locator(".figures img").first.screenshot()))[..., :3].mean(2)
    assert (np.median(shades) < 0.5) == dark_paper
    assert np.ptp(shades) > 0.6  # the ink stands out


@pytest.mark.parametrize(
    "words",
    [
        "-1",
        "--scale",
        "--half-life",
        "outlier",
        "decay",
        "embeddings",
        "coordinates",
        "too many",
        "forgetting",
        "GPS",
        "anomalies",
        "upgrading",
        "standardize",
        "location",
        "production",
    ],
)
def test_search_finds_what_readers_ask(visit, words):
    page = visit("index.html")
    page.get_by_role("textbox", name="Search").press_sequentially(words)
    best = page.get_by_role("search").get_by_role("link").filter(has=page.locator("mark")).first
    expect(best).to_be_visible(timeout=30_000)
    shown = page.get_by_role("search").get_by_role("listitem").first
    expect(shown).to_contain_text(
        re.compile(words.replace("-1", "−1").lstrip("-").replace("-", "."), re.I)
    )


def test_what_is_copied_runs_by_itself(visit):
    page = visit("examples/river.html", permissions=["clipboard-read", "clipboard-write"])

    def copied(button):
        button.click()
        expect(page.get_by_role("button", name="Copied")).to_be_visible()
        return page.evaluate("navigator.clipboard.readText()")

    notes = page.locator(".continues")
    assert notes.count() == 3 and page.locator(".example").count() == 4
    assert copied(notes.first.get_by_role("button")).count("import CHC") == 1
    page.goto("reference/api.html")
    session = page.locator(".highlight", has_text="model.learn_one").first
    names = {"CHC": CHC}
    exec(copied(session.get_by_role("button")), names)
    assert names["model"].n_seen == 5


def test_a_recorded_run_can_be_scrubbed(visit):
    run = visit("watch.html").locator(".watch").first
    events = run.get_by_role("listitem")

    def labels():
        return set(run.locator(".point").evaluate_all("a => a.map(p => p.dataset.label)")) - {"-1"}

    events.filter(has_text="was born").last.get_by_role("button").click()
    assert len(labels()) == 3 and run.locator(".to-come").count() == 2
    run.get_by_role("slider").press("End")
    assert len(labels()) == 1 and run.locator(".to-come").count() == 0
    assert "took in" in events.nth(-2).inner_text() and "died" in events.last.inner_text()
    run.get_by_role("button", name="Play").click()
    expect(run.locator("output")).to_have_text(re.compile(r"^[1-9]\d\d points"))


def test_the_reference_shows_real_signatures(visit):
    page = visit("reference/api.html")
    signatures = page.locator(".doc-signature").all_inner_texts()
    [shown] = [text.replace('"', "'") for text in signatures if text.startswith("CHC(")]
    described = page.locator("[id='chc_stream.model.CHC'] ~ .doc-contents > ul").first.inner_text()
    for name, parameter in inspect.signature(CHC).parameters.items():
        assert re.search(rf"\b{name}: .* = {re.escape(repr(parameter.default))},", shown)
        assert re.search(rf"^{name} \(.* –\s+\S", described, re.MULTILINE)
    assert not re.findall(r"= ?[A-Z_]{4,}\b", page.locator("article").inner_text())
