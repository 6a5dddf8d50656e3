"""The links of `CHC()`, the tree over them, and its levels."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure
from scipy.cluster import hierarchy

from chc_ref.indices import PAPER_INDICES
from chc_ref.scores import adjusted_rand
from chc_stream import CHC, plot
from chc_stream.summary.neighbors import Neighbors
from tests.marks import on_most_seeds
from tests.samples import blobs, learned, learned_state, shape, shuffled, three_blobs


def nested(seed, size=150):
    """Three far groups of three blobs each."""
    centers = [
        (x + dx, y + dy)
        for x, y in [(0, 0), (90, 0), (40, 80)]
        for dx, dy in [(0, 0), (9, 0), (4, 8)]
    ]
    return shuffled(*blobs(centers, size, 0.7, seed), seed)


def merged_one_by_one(links, counts):
    """Merge the pair of the highest link / (n_A * n_B), by brute force. Yield (group, strength)."""
    groups = [frozenset([i]) for i in counts]

    def strength(a, b):
        link = sum(links.get((min(i, j), max(i, j)), 0) for i in a for j in b)
        return link / sum(map(counts.get, a)) / sum(map(counts.get, b))

    while len(groups) > 1:
        pairs = ((strength(a, b), a, b) for i, a in enumerate(groups) for b in groups[:i])
        best, a, b = max(pairs, key=lambda pair: pair[0])
        if not best:
            return
        groups = [group for group in groups if group not in (a, b)] + [a | b]
        yield a | b, best


@given(
    st.integers(0, 1000), st.integers(2, 45), st.sampled_from([{}, {"eps": 0.8, "threshold": 0.3}])
)
def test_the_tree_is_the_brute_force_merge_of_the_links(seed, n, mode):
    model = CHC(**mode)
    weights = np.random.default_rng(seed).uniform(1, 3, n)  # which `CHC()` would even out
    model.learn_many(three_blobs(n, seed)[0], weights if mode else 1)
    expected, merges = list(merged_one_by_one(model.links, model.sub_counts)), model.linkage()
    groups = [frozenset([i]) for i in model.sub_centers]
    for left, right, _, size in merges:
        groups.append(groups[int(left)] | groups[int(right)])
        assert size == len(groups[-1])
    assert groups[-1] == set(model.sub_centers)
    assert groups[len(model.sub_centers) :][: len(expected)] == [group for group, _ in expected]
    heights = [np.log(expected[0][1] / strength) for _, strength in expected]
    assert merges[: len(expected), 2] == pytest.approx(heights, abs=1e-9)


@pytest.mark.parametrize("n", [2, 3, 40, 5000])
def test_links_are_there_from_the_first_points_and_scipy_takes_the_tree(n):
    model = learned(three_blobs(n)[0])
    assert {i for pair in model.links for i in pair} == set(model.sub_centers)
    assert hierarchy.is_valid_linkage(model.linkage()) and hierarchy.is_monotonic(model.linkage())


def test_a_lattice_of_equal_links_has_a_tree():
    merges = learned(np.indices((20, 20)).reshape(2, -1).T).linkage()
    assert hierarchy.is_valid_linkage(merges) and len(merges) == 399


def test_the_partition_depends_on_the_links(monkeypatch):
    points = shape("moons", 600)[0]

    def at_random(near, weights):
        voters, rivals, _ = compete(near, weights)
        return (
            voters,
            (voters + np.random.default_rng(0).integers(1, 600, len(rivals))) % 600,
            np.ones(len(voters)),
        )

    before, compete = learned(points).predict_many(points), Neighbors.compete
    monkeypatch.setattr(Neighbors, "compete", at_random)
    assert adjusted_rand(before, learned(points).predict_many(points)) < 0.9


@pytest.mark.parametrize("copies", [1, 8])
@pytest.mark.parametrize("k", [None, 3])
@pytest.mark.parametrize("seed", range(3))
def test_the_clusters_are_branches_of_the_tree(copies, k, seed):
    rng = np.random.default_rng(seed)
    points = nested(seed, size=20)[0].repeat(copies, axis=0)
    model = learned(points + rng.normal(0, 1e-4, points.shape), k=k)
    labels = model.predict_many([[*center.values()] for center in model.sub_centers.values()])
    branches = [frozenset([i]) for i in range(len(labels))]
    for left, right in model.linkage()[:, :2].astype(int):
        branches.append(branches[left] | branches[right])
    assert hierarchy.is_valid_linkage(model.linkage()) and model.n_clusters >= 3
    for label in model.centers:
        members = set(np.flatnonzero(labels == label))
        assert max(len(members & each) / len(members | each) for each in branches) >= 0.9


def test_explain_is_surer_of_far_clusters_and_names_its_reasons():
    model = learned(blobs([0, 5, 40], 300, 1)[0])
    left, middle, right = model.predict_many([[0, 0], [5, 0], [40, 0]]).tolist()
    state, near, far = learned_state(model), model.explain(left, middle), model.explain(left, right)
    assert far.probability < near.probability < 0.5
    assert (near.others, far.others) == ((), (middle,))
    assert model.explain(middle, left).measures == near.measures
    name, effect = next(iter(far.measures.items()))
    assert effect < 0 and f"{effect:+5.1f} apart     {name}: " in str(far)
    assert learned_state(model) == state


def test_explain_refuses_what_it_cannot_explain():
    points = blobs([0, 5], 100)[0]
    for a, b, message in (0, 7, "no cluster 7"), (-1, 0, "no cluster -1"), (1, 1, "different"):
        with pytest.raises(ValueError, match=message):
            learned(points).explain(a, b)
    with pytest.raises(ValueError, match="no judge"):
        learned(points, eps=1, threshold=0.3).explain(0, 1)


def test_evaluate_compares_the_cut_in_use_with_coarser_and_finer_ones():
    report = learned(three_blobs(900)[0]).evaluate()
    assert report.names[report.current] == report.names[report.best] == "k=3: the cut in use"
    assert {"k=2: coarser", "k=4: finer"} < set(report.names)
    assert set(report.raw) == set(PAPER_INDICES)


@on_most_seeds()
def test_groups_within_groups_are_levels_of_one_model(seed):
    points, truth = nested(seed)
    model = learned(points)
    for k, expected in (3, truth // 3), (9, truth):
        labels = model.predict_many(points, k=k)
        assert set(labels) - {-1} == set(range(k)) and adjusted_rand(expected, labels) > 0.98
    assert adjusted_rand(truth // 3, hierarchy.fcluster(model.linkage(), 3, "maxclust")) == 1


@on_most_seeds()
def test_k_is_not_spent_on_a_few_stragglers(seed):
    """They hang on the top of the tree, above the merge of the two large groups."""
    points, truth = shuffled(*blobs([0, 7, (3, 9)], [1000, 1000, 32], 1, seed), seed)
    labels = learned(points, k=2).predict_many(points)
    assert adjusted_rand(truth[truth < 2], labels[truth < 2]) > 0.9


@pytest.mark.parametrize("seed", range(3))
def test_asking_for_a_level_changes_nothing(seed):
    model = learned(points := nested(seed)[0])
    state, own = learned_state(model), model.predict_many(points)
    assert len(set(model.predict_many(points, k=2))) < len(set(own))
    assert learned_state(model) == state and (model.predict_many(points) == own).all()


@pytest.mark.parametrize("k", [1, 2, 5, 30, 200])
def test_any_level_has_that_many_clusters(k):
    points = nested(0)[0]
    assert len(set(learned(points).predict_many(points, k=k)) - {-1}) == k


def test_a_bad_level_is_refused_and_an_empty_model_has_none():
    with pytest.raises(ValueError, match="k must"):
        learned([[0], [1]]).predict_many([[0]], k=0)
    assert CHC().predict_many([[0]], k=2).tolist() == [-1]
    assert CHC().linkage().shape == (0, 4)


def test_the_dendrogram_shows_each_cluster_in_its_colour():
    model = learned(three_blobs(900)[0])
    ax = plot.dendrogram(model, Figure().subplots(), leaves=12)
    feet = ax.collections[-1].get_facecolors()
    assert len(feet) == 12 and len(np.unique(feet, axis=0)) == model.n_clusters
