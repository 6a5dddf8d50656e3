import copy
import json
import pickle
import subprocess
import sys
import tempfile
from contextlib import suppress
from math import inf, nan
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

from chc_stream import CHC, storage
from tests.samples import dicts, learned, learned_state, shape

FIXTURES = Path(__file__).parent / "models"
ANSWERS = json.loads((FIXTURES / "version-1" / "answers.json").read_text())


@pytest.mark.parametrize("mode", [{}, {"eps": 0.1, "threshold": 0.2, "half_life": 900}], ids=str)
def test_resuming_in_a_new_process(mode, tmp_path):
    points = shape("moons", 6000)[0]
    unbroken = learned(points[:2345], **mode)
    unbroken.save(tmp_path / "model")
    np.save(tmp_path / "rest.npy", points[2345:])
    script = (
        "import numpy; from chc_stream import CHC; m = CHC.load('model');"
        "m.learn_many(numpy.load('rest.npy')); m.save('model')"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    unbroken.learn_many(points[2345:])
    assert learned_state(CHC.load(tmp_path / "model")) == learned_state(unbroken)


@pytest.mark.parametrize("version", range(1, storage.VERSION + 1))
def test_every_format_version_opens(version):
    """The fixture learned 700 points around x = 0 and x = 5, with a half-life of 400."""
    model = CHC.load(FIXTURES / f"version-{version}.chc")
    assert (model.n_seen, model.half_life, model.n_clusters) == (700, 400, 2)
    assert sum(model.sub_counts.values()) == pytest.approx((0.5 ** (np.arange(700) / 400)).sum())
    events = [("birth", 64)] * 2 if version < 4 else [("birth", 1), ("split", 5)]
    assert [(event.kind, event.at) for event in model.events] == events
    assert model.links
    model.learn_one({"x": 5, "y": 0})
    assert [model.predict_one({"x": x, "y": 0}) for x in (0, 5, 50)] == [0, 1, -1]


@pytest.mark.parametrize("kind", ANSWERS)
@pytest.mark.parametrize("suffix", ["chc", "pickle"])
def test_models_of_the_first_release_answer_as_they_did_and_learn_on(kind, suffix):
    """`answers.json` holds what 0.1.0 said of each model. Never make these files again."""
    path, then = FIXTURES / "version-1" / f"{kind}.{suffix}", ANSWERS[kind]
    model = CHC.load(path) if suffix == "chc" else pickle.loads(path.read_bytes())
    assert {name: getattr(model, name) for name in then["parameters"]} == then["parameters"]
    assert model.n_seen == then["n_seen"]
    assert [[e.kind, e.at, e.label, list(e.others)] for e in model.events] == then["events"]
    assert sum(model.sub_counts.values()) == pytest.approx(then["weight"])
    assert model.centers == {int(k): pytest.approx(c) for k, c in then["centers"].items()}
    assert [model.predict_one(x) for x in then["probes"]] == then["labels"]

    # More points around the old centres, past several checkpoints, leave each its label.
    centers = list(model.centers.values()) or then["probes"][:3]
    rng = np.random.default_rng(0)
    for center in centers * 200:
        model.learn_one({name: rng.normal(v, 0.6) for name, v in center.items()})
    assert model.n_seen == then["n_seen"] + 200 * len(centers)
    labels = [model.predict_one(center) for center in centers]
    assert labels == [*map(int, then["centers"])] or (
        kind == "empty" and len(set(labels) - {-1}) == 3
    )
    assert learned_state(pickle.loads(pickle.dumps(model))) == learned_state(model)


@pytest.mark.parametrize("name", sorted(p.name for p in FIXTURES.glob("version-3/*.[cp]*")))
def test_models_of_the_second_release_keep_their_labels_and_events(name):
    """`answers.json` holds what 0.2.0 said of each model. Never make these files again."""
    path = FIXTURES / "version-3" / name
    then = json.loads(path.with_name("answers.json").read_text())[path.stem]
    model = CHC.load(path) if path.suffix == ".chc" else pickle.loads(path.read_bytes())
    assert model.n_seen == then["n_seen"]
    assert [[e.kind, e.at, e.label, list(e.others)] for e in model.events] == then["events"]
    assert sum(model.sub_counts.values()) == pytest.approx(then["weight"])
    assert [model.predict_one(x) for x in then["probes"]] == then["labels"]

    # The far probe becomes a cluster, under a label that no read of 0.2.0 can have shown.
    model, rng = pickle.loads(pickle.dumps(model)), np.random.default_rng(0)
    for x in then["probes"] * 100:
        x = {feature: rng.normal(value, 0.6) for feature, value in x.items()}
        model.learn_one(x, t=float(model.n_seen))
    *old, new = (model.predict_one(x) for x in then["probes"])
    assert new >= (3 if path.stem == "given" else then["n_seen"])
    assert old == then["labels"][:-1] or (path.stem == "k" and set(old) < set(then["labels"]))


def damaged(members):
    """Yield copies of a file's members in which one no longer fits the others."""
    header = json.loads(members["header"].tobytes())
    for name, array in members.items():
        if name != "header" and array.size > 1:
            absurd = array.copy()
            absurd.flat[0] = inf if array.dtype.kind == "f" and "reach" not in name else -(10**9)
            narrow = [array[:, :-1]] if array.ndim == 2 else []
            for wrong in array[:-1], array[None], array.astype(str), absurd, *narrow:
                yield name, members | {name: wrong}
            yield name, {other: members[other] for other in members if other != name}
    counts = [{"n_seen": n, "now": [n, None]} for n in (0, 10**6)]
    caps = [{"cap": cap} for cap in (1, 50_000) if "cap" in header]
    for change in *counts, *caps, {"features": ["x"]}, {"next_label": 0}:
        text = json.dumps(header | change).encode()
        yield change, members | {"header": np.frombuffer(text, np.uint8)}


@pytest.mark.parametrize("kind", ["given", "automatic-past-cap"])
@pytest.mark.parametrize("saved_again", [False, True])
def test_a_file_whose_parts_disagree_is_refused(kind, saved_again, tmp_path):
    source, path = FIXTURES / "version-1" / f"{kind}.chc", tmp_path / "model.npz"
    if saved_again:
        CHC.load(source).save(path)
    with np.load(path if saved_again else source) as file:
        whole = dict(file)
    opened = []
    for what, members in damaged(whole):
        np.savez(path, **members)
        with suppress(storage.ModelFileError):
            CHC.load(path)
            opened.append(what)
    assert opened == []


def test_feature_names_survive(tmp_path):
    x = {"a": 1, 2: 2, ("b", ("c", 1)): 3, np.int64(7): 4, None: 5}
    model = CHC()
    model.learn_one(x)
    model.save(tmp_path / "model")
    assert CHC.load(tmp_path / "model").centers == {0: x}


def test_a_cut_foreign_or_newer_file_is_refused(tmp_path):
    path, model = tmp_path / "model.npz", learned(shape("moons", 300)[0])
    model.save(path)
    whole = path.read_bytes()
    place = whole.index(b"window_points") + 200
    flipped = whole[:place] + bytes([whole[place] ^ 1]) + whole[place + 1 :]
    np.savez(path, header=np.array([print], object))
    for content in b"", whole[:-30], flipped, b"x,y\n", pickle.dumps(model), path.read_bytes():
        path.write_bytes(content)
        with pytest.raises(storage.ModelFileError, match="not a saved chc model"):
            CHC.load(path)
    newer = json.dumps({"format": storage.FORMAT, "version": storage.VERSION + 1})
    np.savez(path, header=np.frombuffer(newer.encode(), np.uint8))
    with pytest.raises(storage.ModelFileError, match="upgrade chc"):
        CHC.load(path)


def test_no_flipped_bit_gives_another_model(tmp_path):
    path, model = tmp_path / "model", learned(shape("moons", 2000)[0])
    model.save(path)
    whole, refused = path.read_bytes(), 0
    start = whole.index(b"table_leaders")
    for place in range(start, start + 160):
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 4]) + whole[place + 1 :])
        try:
            assert learned_state(CHC.load(path)) == learned_state(model)
        except storage.ModelFileError:
            refused += 1
    assert refused > 100


def test_a_failed_save_leaves_the_old_file(tmp_path, monkeypatch):
    def disk_full(file, **arrays):
        file.write(b"half")
        raise OSError("disk full")

    path = tmp_path / "model"
    learned([[1]]).save(path)
    monkeypatch.setattr(np, "savez_compressed", disk_full)
    with pytest.raises(OSError, match="disk full"):
        learned([[1], [2]]).save(path)
    assert CHC.load(path).n_seen == 1
    assert list(tmp_path.iterdir()) == [path]


rows = st.lists(st.tuples(st.integers(-20, 20), st.integers(-3, 3)), min_size=1, max_size=40)
weights = st.sampled_from([1, 0.25, 3])


class BusyAgainstQuiet(RuleBasedStateMachine):
    """One model is read, misused and reloaded. The other only learns."""

    @initialize(
        mode=st.sampled_from([{}, {"eps": 1.5, "threshold": 0.2}, {"eps": 1.5}, {"k": 2}]),
        half_life=st.sampled_from([None, 15]),
        sparse=st.booleans(),
    )
    def start(self, mode, half_life, sparse):
        self.quiet = CHC(**mode, half_life=half_life, sparse=sparse, window=50, max_sub_clusters=24)
        self.busy = self.quiet.clone()

    @rule(points=rows, w=weights, batched=st.booleans())
    def learn(self, points, w, batched):
        for model in self.quiet, self.busy:
            if batched:
                model.learn_many(points, w)
            for x in dicts(points) * (not batched):
                model.learn_one(x, w)
                if model is self.busy:
                    model.predict_one(x)

    @rule(points=rows)
    def read(self, points):
        labels = self.busy.predict_many(points).tolist()
        assert labels == copy.copy(self.quiet).predict_many(points).tolist()
        assert labels == [self.busy.predict_one(x) for x in dicts(points)]
        assert set(labels) <= {-1, *self.busy.centers}
        assert {i for pair in self.busy.links for i in pair} <= set(self.busy.sub_counts)
        assert str(self.busy.evaluate())
        assert str(labels[0]) in self.busy.debug_one(dicts(points)[0])

    @rule(points=rows)
    def misuse(self, points):
        with pytest.raises(ValueError):
            self.busy.learn_many([*points, (0, nan)])
        with pytest.raises(ValueError):
            self.busy.learn_one({0: 1, "new": "word"})

    @rule(way=st.sampled_from(["file", "pickle", "copy"]))
    def reload(self, way):
        if way == "file":
            with tempfile.TemporaryDirectory() as folder:
                self.busy.save(Path(folder, "model"))
                self.busy = CHC.load(Path(folder, "model"))
        elif way == "pickle":
            self.busy = pickle.loads(pickle.dumps(self.busy))
        else:
            self.busy = copy.deepcopy(self.busy)

    @invariant()
    def both_have_learned_the_same(self):
        assert learned_state(self.busy) == learned_state(self.quiet)


BusyAgainstQuiet.TestCase.settings = settings(max_examples=40, stateful_step_count=20)
TestBusyAgainstQuiet = pytest.mark.filterwarnings("ignore::UserWarning")(BusyAgainstQuiet.TestCase)


@pytest.mark.filterwarnings("error")
def test_a_version_1_model_saved_before_its_first_commit_learns_on():
    model = CHC.load(FIXTURES / "version-1" / "before-a-commit.chc")  # blobs at 0 and at 10
    assert model.n_seen == 30
    model.learn_many(np.random.default_rng(0).normal([[0], [10]] * 100, size=(200, 2)))
    assert model.n_clusters == 2
