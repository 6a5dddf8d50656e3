"""What the pages say in words about their examples, and about the saved format, is so."""

import json
import re

import numpy as np
from matplotlib import pyplot

from chc_stream import CHC, storage
from docs.support import merges
from docs.support.examples import Page
from docs.support.presets import LESSON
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


def test_a_late_kind_of_message_soon_gets_a_label_of_its_own():
    page = names_after("examples/topics.md")
    for kind in 3, 4:
        own = [
            label for label, each in zip(page["labels"], page["kinds"], strict=True) if each == kind
        ]
        assert own[0] == -1 and set(own[5:]) == {kind}
    assert [page["kinds"][c.examples[0]] for c in page["model"].describe()][-2:] == [3, 4]


def test_the_pipes_falls_are_new_at_first_then_known_and_always_score_high():
    page = names_after("examples/water.md")
    low, labels, scores = page["low"], page["labels"], page["scores"]
    assert labels[low][0] == -1 and labels[low][-10] not in {-1, np.median(labels[~low])}
    assert np.median(scores[low]) > 0.9 > 0.6 > np.median(scores[~low])


def test_a_customer_between_two_kinds_is_shared():
    page = names_after("examples/probabilities.md")
    young, between, old, far = page["table"].to_numpy()
    assert page["model"].n_clusters == 2 and min(young.max(), old.max(), far[0]) > 0.9
    assert between[1:].min() > 0.1 and far[1:].argmax() == old[1:].argmax()


def test_the_judge_tells_the_true_merge_from_the_false_one():
    true, false = merges.verdicts()
    assert true > 0.5 > false


def test_the_second_lesson_differs_from_the_first_as_it_says():
    page = names_after("a-point-at-a-time.md")
    assert page["points"] == LESSON.points
    assert page["learner"].clusters() == [0, 0, 1, 2, 3]
    assert page["swapped"].clusters() == [0, 0, 0, 1, 2]


def test_the_format_page_names_every_part_of_a_file(tmp_path):
    CHC().save(tmp_path / "model")
    with np.load(tmp_path / "model") as file:
        parts = {*file.files, *json.loads(file["header"].tobytes())}
    text = PAGES["reference/format.md"]
    assert parts <= set(re.findall(r"`(\w+)`", text))
    assert f"**format version {storage.VERSION}**" in text
