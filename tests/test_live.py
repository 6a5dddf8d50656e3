"""Predicting, then learning: labels while the stream runs."""

import copy

import numpy as np
import pytest

from chc_ref.scores import adjusted_rand
from chc_stream import CHC
from chc_stream.live_learner import LiveLearner
from tests.benchmarks.common import by_window_and_whole, live, load, recorded
from tests.benchmarks.live import waits_for_a_label
from tests.marks import known_miss, on_most_seeds
from tests.samples import blobs, dicts, learned, learned_state, shuffled, three_blobs

nine_in_ten = on_most_seeds(9, of=10)


def predicted_then_learned(points, **parameters):
    model = CHC(**parameters)
    return model, np.array(live(model, dicts(points), model.predict_one))


def test_few_readings_of_an_office_are_in_no_cluster_but_a_clear_outlier_is(suite_folder):
    points = recorded(suite_folder, "sensors")["occupancy"].points
    model, labels = predicted_then_learned(points, scale=True)
    assert (labels == -1).mean() < 0.08
    assert model.predict_many([points.max(axis=0) + 5 * points.std(axis=0)]).tolist() == [-1]


@nine_in_ten
def test_labels_follow_a_random_walk(seed):
    model, labels = CHC(half_life=1000), []
    for x in dicts(np.random.default_rng(seed).normal(size=(2000, 4)).cumsum(axis=0)):
        model.learn_one(x)
        labels.append(model.predict_one(x))
    assert labels.count(-1) < 0.05 * len(labels)


@pytest.fixture
def android(suite_folder):
    points, (templates,) = recorded(suite_folder, "logs")["android"]
    return templates, predicted_then_learned(points, metric="cosine")[1]


def test_log_lines_are_labelled_by_their_templates(android):
    assert adjusted_rand(*android) > 0.8


@known_miss("about one in six shares its label with a close relative")
def test_repeated_messages_have_labels_of_their_own(android):
    templates, labels = android
    common, own = np.flatnonzero(np.bincount(templates) >= 10), 0
    for template in common:
        label = np.bincount(labels[templates == template] + 1).argmax() - 1
        own += label >= 0 and (templates[labels == label] == template).mean() > 0.5
    assert own >= 0.9 * len(common) > 30


@on_most_seeds(4, of=4)
def test_topics_that_start_halfway_get_their_own_labels(suite_folder, seed):
    assert np.isfinite(waits_for_a_label(suite_folder, seed)).sum() >= 8


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "mode", [{}, {"k": 3}, {"scale": True}, {"half_life": 60}, {"eps": 0.5}], ids=str
)
def test_reads_change_no_answer_and_both_predictions_agree(mode, seed):
    points = blobs([0, 6, 12, (6, 6), 30], 80, 1, seed)[0]
    read, unread, probes = CHC(**mode), CHC(**mode), 1.1 * points[::7]
    for n, x in enumerate(dicts(points)):
        read.predict_one(x)
        read.learn_one(x)
        unread.learn_one(x)
        if n % 37 == 0 or n == len(points) - 1:
            twin, labels = copy.deepcopy(unread), [*map(read.predict_one, dicts(probes))]
            assert (
                labels == read.predict_many(probes).tolist() == twin.predict_many(probes).tolist()
            )
            assert (read.centers, read.events) == (twin.centers, twin.events)
            assert read.score_many(probes) == pytest.approx(twin.score_many(probes))
    assert learned_state(read) == learned_state(unread)


@pytest.mark.parametrize("k", [20, 91])
def test_k_is_the_same_partition_however_it_is_asked_for(suite_folder, k):
    points = load(suite_folder, "text/tweet89").points
    model = learned(points)
    asked = model.predict_many(points, k=k)
    model.mutate({"k": k})
    assert adjusted_rand(asked, model.predict_many(points)) == 1
    assert asked.tolist() == learned(points, k=k).predict_many(points).tolist()


@pytest.mark.parametrize("seed", range(3))
def test_labels_count_up_in_order_of_birth_and_each_shown_has_its_event(seed):
    points = blobs([0, 9, 18, 0, 27, 9], 150, 1, seed)[0]
    model, labels = predicted_then_learned(points, half_life=40)
    begun = [
        label
        for event in model.events
        for label in {"birth": [event.label], "split": event.others}.get(event.kind, [])
    ]
    assert sorted(begun) == list(range(len(begun))) and set(labels) <= {-1, *begun}
    first_shown = list(dict.fromkeys(labels[75::150]))
    assert first_shown == sorted(first_shown) and len(first_shown) == 6


@pytest.mark.parametrize("k", [None, 2])
@on_most_seeds()
def test_moving_clusters_that_overlap_keep_their_labels(k, seed):
    rng = np.random.default_rng(seed)
    truth = rng.integers(2, size=6000)
    points = rng.normal(np.c_[4 * truth, np.linspace(0, 8, 6000)])
    _, labels = predicted_then_learned(points, half_life=200, k=k)
    assert min(by_window_and_whole(truth[1000:], labels[1000:])) > 0.75


@on_most_seeds()
def test_an_early_choice_is_not_locked_in(seed):
    points = shuffled(*blobs(1e4 * np.c_[np.divmod(range(40), 7)], 40, 1, seed), seed)[0]
    assert predicted_then_learned(points)[0].n_clusters == 40


def test_a_call_makes_one_choice_at_most(monkeypatch):
    model, late = learned(three_blobs(5000)[0]), blobs(range(20, 320, 10), 20, 0.3)[0]
    choices, chosen = [0], LiveLearner.choose

    def counted(*given):
        choices[-1] += 1
        return chosen(*given)

    monkeypatch.setattr(LiveLearner, "choose", counted)
    for x in dicts(np.r_[late, three_blobs(4000)[0]]):
        model.learn_one(x)
        choices.append(0)
    assert sum(choices) > 5 and max(choices) == 1
