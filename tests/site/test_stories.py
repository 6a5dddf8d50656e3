"""What the pages say in words about their examples, and about the saved format, is so."""

import json
import re

import numpy as np
import pytest
from matplotlib import pyplot

from chc_stream import CHC, storage
from docs.support.examples import Page
from tests.site.test_examples import PAGES, script


def names_after(name):
    page = Page()
    with page.folder:
        page.run(script(PAGES[name]), "python")
    pyplot.close("all")
    return page.names


def test_the_choice_finds_what_its_page_describes():
    page = names_after("examples/choice.md")
    model, X = page["model"], page["X"]
    places = [(0, 3), (0, 0.3), (7, 0.5), (8.6, 2.1)]
    first = page["learned"](X)
    assert set(first.predict_many(places)) == set(first.centers) and first.n_clusters == 4
    assert (first.predict_many(page["noise"]) == -1).mean() > 0.5
    arc, under, left, right = first.predict_many(places, k=2)
    assert arc == under != left == right
    assert page["lone"].n_clusters == 1 and page["verdict"].probability < 0.5
    counts = [page["learned"](points).n_clusters for points in page["versions"].values()]
    assert counts == [4, 4, 4, 4, 12]
    assert (model.events[-1].kind, model.events[-1].label) == ("birth", 4)


def test_the_alarm_finds_the_knocks_and_only_the_fault_becomes_a_cluster():
    page = names_after("examples/alarm.md")
    assert {1000, 1700, 2200} <= set(page["alarms"])
    late = [event for event in page["model"].events if event.at > 120]
    assert [event.kind for event in late] == ["birth", "death"]
    assert late[0].label == late[1].label and 2200 < late[0].at <= 2250


@pytest.mark.parametrize("topic", [3, 4])
def test_a_late_topic_gets_a_label_of_its_own(topic):
    page = names_after("examples/topics.md")
    rows = np.flatnonzero(page["topics"] == topic)
    own = page["labels"] == page["labels"][rows[-1]]
    assert page["labels"][rows[0]] == -1 and set(page["topics"][own]) == {topic}
    assert page["model"].predict_one(page["unknown"]) == -1


def test_the_format_page_names_every_part_of_a_file(tmp_path):
    CHC().save(tmp_path / "model")
    with np.load(tmp_path / "model") as file:
        parts = {*file.files, *json.loads(file["header"].tobytes())}
    text = PAGES["reference/format.md"]
    assert parts <= set(re.findall(r"`(\w+)`", text))
    assert f"**format version {storage.VERSION}**" in text
