"""The playground's main paths in Firefox. Playwright cannot drive a stock one, so Selenium does."""

import shutil

import pytest
from selenium import webdriver
from selenium.webdriver.support.wait import WebDriverWait

import chc_ref
from docs.support.presets import LESSON
from tests.site.conftest import Handler

FIREFOX, DRIVER = (
    shutil.which("firefox-esr") or shutil.which("firefox"),
    shutil.which("geckodriver"),
)
pytestmark = pytest.mark.skipif(
    not (FIREFOX and DRIVER and shutil.which("npm")), reason="needs Firefox, geckodriver and npm"
)


@pytest.fixture
def firefox(site):
    options = webdriver.FirefoxOptions()
    options.binary_location = FIREFOX
    options.add_argument("--headless")
    with webdriver.Firefox(options, webdriver.FirefoxService(DRIVER)) as driver:
        driver.set_window_size(1280, 1100)
        yield driver


def test_a_cut_download_then_drawing_pasting_and_going_back(firefox, site):
    def part(name):
        return firefox.find_element("id", f"play-{name}")

    def until(holds):
        WebDriverWait(firefox, 60).until(lambda _: holds())

    def drawn():
        script = "return [...document.querySelectorAll('#play-picture .point')]"
        return firefox.execute_script(f"{script}.map(point => point.dataset.label)")

    firefox.get(f"{site}player.html#mode=stream")
    Handler.cut.add("pyodide.asm.wasm")
    stroke = webdriver.ActionChains(firefox, duration=20).click_and_hold(part("picture"))
    stroke.move_by_offset(20, -20).move_by_offset(20, -20).release().perform()
    until(part("failed").is_displayed)
    part("retry").click()
    until(lambda: len(drawn()) == 12 and "" not in drawn())
    points = [
        [*map(float, line.split(","))] for line in part("text").get_property("value").split("\n")
    ]
    learner = chc_ref.Online(LESSON.eps, LESSON.threshold)
    owners = [learner.learn_one(point)[0].sub_cluster for point in points]
    assert drawn() == [str(learner.clusters()[j]) for j in owners]

    part("text").clear()
    part("text").send_keys("0 0\n900 0")
    part("eps-slider").send_keys(webdriver.Keys.ARROW_RIGHT)
    part("paste").click()
    until(lambda: drawn() == ["0", "1"])
    assert "eps is still 3.1" in part("status").text
    firefox.back()
    until(lambda: part("status").text == "Undone: pasting points.")

    firefox.get(f"{site}watch.html")
    firefox.find_element("css selector", ".watch input").send_keys(webdriver.Keys.END)
    assert firefox.find_element("css selector", ".watch output").text == "3,000 points"
