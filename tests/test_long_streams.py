"""Drift, bounded memory and lasting labels."""

import tracemalloc

import numpy as np
import pytest

from chc_ref.scores import adjusted_rand
from chc_stream import CHC, identity
from tests.marks import on_most_seeds
from tests.samples import blobs, dicts, learned, separated, shuffled

GIVEN = {"eps": 1, "threshold": 0.1}
modes = pytest.mark.parametrize("mode", [GIVEN, {}], ids=str)


def mixed(centers, n, seed=0, spread=0.1):
    return shuffled(*blobs(centers, n // len(centers), spread, seed), seed)


@pytest.mark.parametrize("half_life", [200, 2000])
@pytest.mark.parametrize(
    ("before", "after"),
    [
        ([0, 2, 4], [0, 2, (4, 2)]),
        ([0, 2, 4], [0, 2]),
        ([0, 2], [0, 2, 4]),
        ([0, 3], [0, 2.5, 3.5]),
        ([0, 2.5, 3.5], [0, 3]),
    ],
    ids=["moves", "vanishes", "appears", "splits", "merges"],
)
@on_most_seeds()
def test_recovery_within_five_half_lives(before, after, half_life, seed):
    model = learned(mixed(before, 10 * half_life, seed)[0], half_life=half_life)
    points, truth = mixed(after, 5 * half_life, seed + 100)
    model.learn_many(points)
    assert adjusted_rand(truth[-half_life:], model.predict_many(points[-half_life:])) > 0.95
    model.learn_many(mixed(after, 2 * half_life, seed + 200)[0])
    assert model.n_clusters == len(after)


@pytest.mark.parametrize("half_life", [100, 400, 3000])
@on_most_seeds()
def test_a_vanished_cluster_dies_and_is_not_merged(half_life, seed):
    model = learned(mixed([0, 2, 4], 6 * half_life, seed)[0], half_life=half_life)
    gone, start = model.predict_one({0: 4, 1: 0}), model.n_seen
    model.learn_many(mixed([0, 2], 12 * half_life, seed + 100)[0])
    assert [(e.kind, e.label) for e in model.events if e.at > start] == [("death", gone)]


@on_most_seeds()
def test_a_gliding_cluster_keeps_its_label(seed):
    points, truth = mixed([0, 5], 20_000, seed)
    points[truth == 1, 1] += np.linspace(0, 5, 10_000)
    model = learned(points[:2000], half_life=500)
    label = model.predict_one({0: 5, 1: 0.5})
    model.learn_many(points[2000:])
    assert model.predict_one({0: 5, 1: 5}) == label >= 0
    assert model.predict_one({0: 5, 1: 0.5}) == -1


@pytest.mark.parametrize("half_life", [None, 1000])
@on_most_seeds()
def test_the_radius_shrinks_for_finer_structure(half_life, seed):
    coarse = separated(6000, 3, 2, seed=seed)[0] * 1e4 + 1e6
    points, truth = separated(6000 if half_life else 30_000, 3, 2, seed=seed + 100)
    model = learned(np.r_[coarse, points], half_life=half_life)
    assert adjusted_rand(truth, model.predict_many(points)) > 0.95


def test_counts_and_links_halve():
    model = learned([[0], [1.5]], **GIVEN, half_life=50)
    counts, links = model.sub_counts, model.links
    model.learn_many([[100]] * 50)
    assert model.sub_counts[0] == pytest.approx(counts[0] / 2)
    assert model.links[0, 1] == pytest.approx(links[0, 1] / 2)


@modes
@pytest.mark.parametrize("half_life", [1e-9, 1, 1e100])
def test_any_half_life_stays_finite(mode, half_life):
    points = mixed([0, 5], 1500)[0]
    model = learned(points, **mode, half_life=half_life)
    assert all(0 < count < np.inf for count in model.sub_counts.values())
    assert np.isfinite([list(c.values()) for c in model.sub_centers.values()]).all()
    # However fast the past fades, the newest point is there in full.
    assert sum(model.sub_counts.values()) == pytest.approx(
        (0.5 ** (np.arange(1500) / half_life)).sum(), rel=0.05
    )
    assert model.n_clusters >= 1
    assert model.evaluate().best is not None


def test_ids_are_not_reused():
    model = learned([[0], [1.5], [10], [20]] * 20, **GIVEN, half_life=50)
    first = model.predict_one({0: 0})
    assert model.links
    model.learn_many([[10], [20]] * 200 + [[30]] * 50)
    assert list(model.sub_counts) == [2, 3, 4]
    assert model.links == {}
    assert model.predict_one({0: 30}) > first
    assert [event.label for event in model.events if event.kind == "death"] == [first]


@pytest.mark.parametrize("mode", [GIVEN, {}], ids=str)
@on_most_seeds()
def test_a_bridge_merges_two_clusters_and_leaves_the_third(mode, seed):
    model = learned(mixed([0, 5, 50], 600, seed)[0], **mode)
    left, right, far = (model.predict_one({0: x, 1: 0}) for x in (0, 5, 50))
    bridge = blobs([0], 3000, seed=seed)[0] + np.linspace((0, 0), (5, 0), 3000)
    model.learn_many(np.r_[bridge, np.random.default_rng(seed).permutation(bridge)])
    assert model.predict_one({0: 50, 1: 0}) == far
    survivor = model.predict_one({0: 0, 1: 0})
    assert model.predict_one({0: 5, 1: 0}) == survivor
    ended = {label for e in model.events if e.kind == "merge" for label in e.others}
    assert {left, right} - ended == {survivor}


@on_most_seeds()
def test_a_faded_bridge_is_a_split(seed):
    line = np.random.default_rng(seed).uniform(0, 12, (2000, 1))
    model = learned(line, **GIVEN, half_life=300)
    assert model.n_clusters == 1
    [label] = model.centers
    model.learn_many(np.tile(line[abs(line[:, 0] - 6) > 3], (3, 1)))
    assert model.n_clusters == 2
    assert any(e.kind == "split" and e.label == label for e in model.events)


@pytest.mark.parametrize("half_life", [None, 1000])
@on_most_seeds()
def test_labels_are_steady(half_life, seed):
    points, _ = separated(40_000, 5, 2, seed=seed)
    model = learned(points[:3000], half_life=half_life)
    assert model.n_clusters == 5
    probes = [list(center.values()) for center in model.centers.values()]
    labels, events = model.predict_many(probes).tolist(), model.events
    for batch in np.array_split(points[3000:], 25):
        model.learn_many(batch)
        assert model.predict_many(probes).tolist() == labels
    assert model.events == events


@pytest.mark.filterwarnings("ignore:eps=")
def test_events_are_bounded():
    model = learned(np.arange(3000)[:, None] * 10, **GIVEN, half_life=20)
    assert len(model.events) == identity.MOST_EVENTS
    assert model.events[-1].at > 2900


def test_the_cap_retires_the_lightest_and_says_so_once():
    points = np.random.default_rng(0).uniform(0, 100, (3000, 2))
    points[::2] = 50
    model = CHC(**GIVEN, max_sub_clusters=50)
    with pytest.warns(UserWarning, match="cap of 50") as caught:
        for x in dicts(points):
            model.learn_one(x)
            assert len(model.sub_counts) <= 50
    assert len(caught) == 1
    assert model.sub_counts[0] >= 1500


def test_an_automatic_radius_grows_to_meet_the_cap():
    model = learned(separated(9000, 3, 2)[0], max_sub_clusters=100)
    assert len(model.sub_counts) <= 100 and model.radius > 0
    assert sum(model.sub_counts.values()) == 9000


def test_batch_memory_does_not_grow_with_the_batch():
    def peak(n):
        points = separated(n, 3, 2)[0].astype("float32")
        tracemalloc.start()
        learned(points, **GIVEN)
        used = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return used

    assert peak(600_000) < 1.2 * peak(200_000)


def test_the_cap_warning_waits_for_at_most_512_points():
    points = np.arange(6000 + 513)[:, None] * 10.0
    model = CHC(eps=1, threshold=0.5, max_sub_clusters=6000, window=100_000)
    with pytest.warns(UserWarning) as caught:
        for x in dicts(points):
            model.learn_one(x)
    assert any("cap of" in str(warning.message) for warning in caught)
