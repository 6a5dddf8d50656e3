"""Wherever learning is cut short, the model holds exactly its first `n_seen` rows."""

import copy
import sys
from collections import defaultdict
from contextlib import contextmanager
from itertools import count, cycle
from pathlib import Path

import numpy as np
import pytest

import chc_stream
from chc_stream import CHC
from tests.samples import dicts, learned_state, separated, summary_of

PACKAGE = str(Path(chc_stream.__file__).parent)
SMALL = {"window": 32, "max_sub_clusters": 20}  # so that a few rows reach every stage
MODES = {
    "automatic": {},
    "given": {"eps": 0.8, "threshold": 0.1},
    "fading": {"half_life": 6},
    "sparse": {"sparse": True},
}
POINTS = separated(72, 3, 2)[0]
START, PLACES = 40, 60

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@contextmanager
def on_each_line(action):
    """Call `action(frame)` before each line of the package that runs."""

    def trace(frame, event, _):
        if not frame.f_code.co_filename.startswith(PACKAGE):
            return None
        if event == "line":
            action(frame)
        return trace

    before = sys.gettrace()
    sys.settrace(trace)
    try:
        yield
    finally:
        sys.settrace(before)


def learn(model, batched, stop=None):
    """Learn on from `n_seen`. A sparse model meets new features on the way."""
    rows = np.c_[POINTS, np.zeros((len(POINTS), 3 * model.sparse))]
    rows[START + 5 :, 2:] = 0.5
    rows = rows[model.n_seen : stop]
    if batched:
        model.learn_many(rows if stop != START else rows[:, :2])
    else:
        for x in dicts(rows):
            model.learn_one({name: value for name, value in x.items() if value})
    return model


def places(model, batched, stop):
    """Learn, and choose moments by line of source: a rare line is as likely as a hot one."""
    moments, clock = defaultdict(list), count()

    def note(frame):
        moments[frame.f_code, frame.f_lineno].append(next(clock))

    with on_each_line(note):
        learn(model, batched, stop)
    rng, lines = np.random.default_rng(0), list(moments.values())
    return [rng.choice(lines[i]) for i in rng.permutation(len(lines))[:PLACES]]


def interrupt(model, batched, stop, moment, error):
    clock = count()

    def fail(_):
        if next(clock) == moment:
            raise error

    with pytest.raises(error), on_each_line(fail):
        learn(model, batched, stop)


@pytest.mark.parametrize("mode", MODES.values(), ids=MODES)
@pytest.mark.parametrize("batched", [True, False], ids=["learn_many", "learn_one"])
@pytest.mark.parametrize(("start", "stop"), [(0, 3), (START, None)], ids=["first", "later"])
def test_an_interrupted_model_is_whole_and_learns_on(mode, batched, start, stop):
    base = learn(CHC(**mode, **SMALL), batched, start)
    unbroken = copy.deepcopy(base)
    moments = places(unbroken, batched, stop)
    prefixes = {}
    # Where a batch ends decides when `CHC()` chooses, so then only the summary must be equal.
    part = summary_of if batched and "eps" not in mode else learned_state
    errors = cycle([KeyboardInterrupt, MemoryError])
    for moment, error in zip(moments, errors, strict=False):
        model = copy.deepcopy(base)
        interrupt(model, batched, stop, moment, error)
        n = model.n_seen
        if n not in prefixes:
            prefixes[n] = part(learn(copy.deepcopy(base), batched, n))
        assert part(model) == prefixes[n]
        assert learned_state(copy.deepcopy(model)) == learned_state(model)
        assert part(learn(model, batched, stop)) == part(unbroken)
        assert model.n_clusters > 0
        if not batched:
            assert model.centers == unbroken.centers
