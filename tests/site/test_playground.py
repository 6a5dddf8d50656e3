"""The playground in a real browser, held against `chc_ref`."""

import shutil
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

import chc_ref
from docs.support.presets import LESSON, PRESETS
from tests.site.conftest import Handler

needs_runtime = pytest.mark.skipif(not shutil.which("npm"), reason="npm fetches the runtime")


def shown(page):
    """Wait for the run, and return the points and settings in the controls."""
    expect(page.locator("#play")).to_have_attribute("aria-busy", "false", timeout=120_000)
    lines = page.input_value("#play-text").splitlines()
    points = [tuple(map(float, line.split(","))) for line in lines]
    return points, *(float(page.input_value(f"#play-{name}")) for name in ("eps", "threshold"))


def assert_ends_as_the_reference(page):
    run = shown(page)
    drawn = page.locator("#play-picture .point").evaluate_all("a => a.map(p => p.dataset.label)")
    assert drawn == list(map(str, chc_ref.cluster(*run).labels))
    return run


def place_of(page, point):
    page.locator("#play-picture").scroll_into_view_if_needed()
    box = page.locator("#play-picture .point").nth(point).bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def paste(page, text):
    page.fill("#play-text", text)
    page.click("#play-paste")


def test_presets_play_without_the_runtime(visit, problems):
    page, asked = visit("player.html"), []
    page.context.route("**/pyodide/*", lambda route: (asked.append(route), route.abort()))

    def play_presets():
        for name, preset in PRESETS.items():
            page.select_option("#play-preset", name)
            page.press("#play-step", "End")
            assert assert_ends_as_the_reference(page) == preset

    play_presets()
    assert not asked
    page.press("#play-eps-slider", "ArrowRight")
    expect(page.locator("#play-failed")).to_be_visible()
    problems.clear()  # the browser has logged the refusal
    play_presets()


def test_each_step_shows_its_sentence_and_its_line(visit):
    page = visit("player.html")
    for step in chc_ref.trace(*LESSON):
        page.press("#play-next", "Enter")
        assert str(step) in page.inner_text("#play-sentence")
        name = type(step).__name__.replace("WinnersFound", "winners")
        assert f"yield {name}" in page.inner_text("#play-code [aria-current]:visible")
    page.get_by_role("button", name="Merging").click()
    expect(page.locator("#play-sentence")).to_contain_text("Link (0, 1) weighs")
    expect(page.locator("#play-picture .marked")).to_have_count(1)
    page.select_option("#play-speed", "Fast")
    page.press("#play-play", "Space")
    expect(page.locator("#play-sentence")).to_contain_text("in all")
    expect(page.locator("#play-play")).to_have_text("Play")


def test_bad_points_get_a_message_and_change_nothing(visit):
    page = visit("player.html")
    for text, message in {
        "1 2\n3 x": "Line 2: “x” is not a number",
        "1 2\n\n3": "Line 3: a point needs two numbers, not 1",
        "1 2 3": "two numbers, not 3",
        "1 1e999": "beyond",
        "1 NaN": "not a number",
        "35,000\t2": "“35,000” may part thousands",
        "1 2\n" * 301: "301 points",
        "<b>1</b> 2": "“<b>1</b>” is not a number",
    }.items():
        paste(page, text)
        expect(page.locator("#play-problem")).to_contain_text(message)
        expect(page.locator("#play-picture .point")).to_have_count(len(LESSON.points))
    page.fill("#play-eps", "0")
    page.press("#play-eps", "Enter")
    expect(page.locator("#play-status")).to_contain_text("eps must be above 0")

    page = visit("player.html#eps=1&threshold=0.4&step=0&points=1,<i>")
    expect(page.locator("#play-status")).to_contain_text("“<i>” is not a number")
    assert shown(page) == LESSON


@needs_runtime
def test_own_points_by_mouse_and_keyboard_with_back_and_links(visit):
    page = visit("player.html")
    x, y = place_of(page, 9)
    page.mouse.click(x + 150, y)
    added = assert_ends_as_the_reference(page)
    assert added[0][:-1] == LESSON.points

    page.mouse.move(*place_of(page, 9))
    page.mouse.down()
    page.mouse.move(*place_of(page, 1), steps=8)
    page.mouse.up()
    dragged = assert_ends_as_the_reference(page)
    assert dragged[0][9] == pytest.approx(LESSON.points[1], abs=0.11)
    page.go_back()  # the whole drag is one edit
    assert assert_ends_as_the_reference(page) == added
    page.go_forward()
    assert assert_ends_as_the_reference(page) == dragged

    for key in "Space", "Delete", "Space", "ArrowUp", "Enter":
        page.press("#play-picture", key)
    first, *middle, last = assert_ends_as_the_reference(page)[0]
    assert first[1] == last[1] > dragged[0][1][1]
    assert middle == dragged[0][2:]

    page.press("#play-threshold-slider", "End")
    page.press("#play-eps-slider", "ArrowLeft")
    assert assert_ends_as_the_reference(page)[1:] == (2.9, 1)

    for text in "x,y\n0,0\n1.5,0\n9,-1", "0;0\r\n1,5;0\r\n9;-1", "[(0, 0), (1.5, 0),\n(9, -1)]":
        paste(page, text)
        assert assert_ends_as_the_reference(page)[0] == [(0, 0), (1.5, 0), (9, -1)]

    page.get_by_role("button", name="Centres").click()
    page.wait_for_url(lambda url: parse_qs(urlsplit(url).fragment)["step"] == ["4"])
    before, link = (shown(page), page.inner_text("#play-sentence")), page.url
    page.goto("index.html")
    page.go_back()
    assert (shown(page), page.inner_text("#play-sentence")) == before
    other = visit(link)
    assert (shown(other), other.inner_text("#play-sentence")) == before


@needs_runtime
def test_own_points_by_touch(visit):
    page = visit("player.html", phone=True, color_scheme="dark")
    fingers = page.context.new_cdp_session(page)

    def swipe(x, y, dy):
        for kind, share in ("Start", 0), ("Move", 0.3), ("Move", 0.6), ("Move", 1), ("End", None):
            touches = [] if share is None else [{"x": x, "y": y + share * dy}]
            event = {"type": f"touch{kind}", "touchPoints": touches}
            fingers.send("Input.dispatchTouchEvent", event)

    x, y = place_of(page, 9)
    page.touchscreen.tap(x + 200, y)
    assert len(assert_ends_as_the_reference(page)[0]) == 11
    page.tap("#play-remove")
    assert shown(page) == LESSON

    x, y = place_of(page, 9)
    page.touchscreen.tap(x + 15, y)  # near enough to drag that point, but a tap adds one
    assert len(assert_ends_as_the_reference(page)[0]) == 11
    page.tap("#play-undo")
    expect(page.locator("#play-picture .point")).to_have_count(10)

    x, y = place_of(page, 8)
    scrolled = page.evaluate("scrollY")
    swipe(x, y, -100)
    expect(page.locator("#play-preset")).to_have_value("")
    assert assert_ends_as_the_reference(page)[0][8][1] > 6
    assert page.evaluate("scrollY") == scrolled

    run = shown(page)
    swipe(x, y + 20, -100)  # on no point
    page.wait_for_function(f"scrollY > {scrolled}")
    assert shown(page) == run


def assert_ends_as_online(page):
    points, *settings = shown(page)
    learner = chc_ref.Online(*settings)
    owners = [learner.learn_one(point)[0].sub_cluster for point in points]
    drawn = page.locator("#play-picture .point").evaluate_all("a => a.map(p => +p.dataset.label)")
    assert drawn == [learner.clusters()[j] for j in owners]
    return points


@needs_runtime
def test_a_stream_is_played_clicked_and_drawn(visit):
    page, learner = visit("player.html#mode=stream"), chc_ref.Online(*LESSON[1:])
    for n, point in enumerate(LESSON.points[:3], 1):
        for step in learner.learn_one(point):
            page.press("#play-next", "Enter")
            assert str(step) in page.inner_text("#play-sentence")
            name = type(step).__name__.replace("WinnersFound", "winners")
            assert f"yield {name}" in page.inner_text("#play-code [aria-current]:visible")
        expect(page.locator("#play-picture .to-come")).to_have_count(10 - n)
    page.press("#play-step", "End")
    assert assert_ends_as_online(page) == LESSON.points

    x, y = place_of(page, 9)
    page.mouse.click(x + 60, y)
    page.mouse.move(x + 80, y)
    page.mouse.down()
    page.mouse.move(x + 220, y + 20, steps=20)
    page.mouse.up()
    assert len(assert_ends_as_online(page)) > 17
    page.get_by_role("button", name="Undo drawing points").click()
    expect(page.locator("#play-picture .point")).to_have_count(11)


@needs_runtime
@pytest.mark.parametrize("name", ["pyodide.asm.wasm", "python_stdlib.zip"])
def test_a_cut_download_is_said_and_can_be_tried_again(visit, problems, name):
    page = visit("player.html")
    Handler.cut.add(name)
    page.press("#play-eps-slider", "ArrowRight")
    expect(page.locator("#play-failed")).to_be_visible(timeout=20_000)
    page.click("#play-retry")
    page.fill("#play-threshold", "0.3")
    page.press("#play-threshold", "Enter")
    expect(page.locator("#play-starting")).to_be_visible()  # an edit does not hide the notice
    assert assert_ends_as_the_reference(page)[1:] == (3.1, 0.3)
    expect(page.locator("#play-starting")).to_be_hidden()
    problems.clear()  # the browser has logged the broken download


@needs_runtime
def test_nothing_typed_or_set_is_lost_and_back_says_what_it_undid(visit):
    page, typed = visit("player.html"), "\n".join(f"{100 * i}, {i % 2}" for i in range(12))
    page.fill("#play-text", typed)
    page.press("#play-eps-slider", "ArrowRight")
    assert page.input_value("#play-text") == typed
    page.click("#play-paste")
    assert assert_ends_as_the_reference(page)[1] == 3.1
    expect(page.locator("#play-status")).to_contain_text("eps is still 3.1")
    fills = "a => a.map(p => getComputedStyle(p).fill)"
    assert len(set(page.locator("#play-picture .point").evaluate_all(fills))) == 12

    page.click("#play-wider")
    x, y = place_of(page, 0)
    page.mouse.click(x - 40, y - 60)
    assert len(shown(page)[0]) == 13
    page.go_back()
    expect(page.locator("#play-status")).to_have_text("Undone: adding a point.")
    assert place_of(page, 0)[0] == pytest.approx(x)
    page.click("#play-fit")
    assert place_of(page, 0)[0] < x - 10
