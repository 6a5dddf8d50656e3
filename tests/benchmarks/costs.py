"""The parts of the speed benchmark that have no peer."""

import copy
import os
import subprocess
import sys
import tempfile
import time
import tracemalloc
from functools import partial
from pathlib import Path

import dask.array
import distributed
import numpy as np

import chc_stream.dask
from chc_stream import CHC
from tests.benchmarks import paper
from tests.benchmarks.common import load, markdown
from tests.benchmarks.timing import seconds
from tests.samples import dicts, learned, separated, shape

CHC_COMMAND = [str(Path(sys.executable).with_name("chc"))]
ONE_THREAD = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS")


def require_one_thread():
    """Start again with every thread pool at 1: libraries read these on import."""
    if any(os.environ.get(name) != "1" for name in ONE_THREAD):
        os.execve(sys.executable, sys.orig_argv, os.environ | dict.fromkeys(ONE_THREAD, "1"))


def latency():
    rng, moons = np.random.default_rng(0), shape("moons", 100_000)[0]
    grid = np.column_stack(np.divmod(rng.integers(2500, size=100_000), 50))
    loops = [
        ("moons, given", CHC(0.14, 0.2), moons),
        ("moons, `CHC()`", CHC(), moons),
        ("moons, `CHC(k=2)`", CHC(k=2), moons),
        ("2,500 blobs, `CHC()`", CHC(), rng.normal(grid, 0.03)),
        ("384-D blobs, `CHC()`", CHC(), separated(20_000, 10, 384)[0]),
    ]
    rows = []
    for name, model, points in loops:
        times = {"predict_one": [], "learn_one": []}
        for x in dicts(points):
            for method, each in times.items():
                call, start = getattr(model, method), time.perf_counter()
                call(x)
                each.append(time.perf_counter() - start)
        for method, each in times.items():
            figures = 1e6 * np.quantile(each, [0.5, 0.999, 1])
            rows.append([name, f"`{method}`", *(f"{figure:,.1f}" for figure in figures)])
    return markdown(["Stream and model", "Call", "Median µs", "99.9th percentile", "Worst"], rows)


def growth():
    cases = [
        ("start", 100_000, 2, 200),
        ("ten times the points", 1_000_000, 2, 200),
        ("ten times the sub-clusters", 100_000, 2, 2000),
        ("ten times the features", 100_000, 20, 200),
        ("the default cap", 1_000_000, 2, None),
    ]
    rows = []
    for name, n, width, cap in cases:
        points = separated(n, 5, width)[0]
        run = partial(learned, points, max_sub_clusters=cap)
        taken = seconds(run)
        tracemalloc.start()
        model = run()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        rows.append(
            [
                name,
                f"{n:,}",
                width,
                cap or "default",
                len(model.sub_counts),
                taken,
                f"{peak / 1e6:.0f}",
            ]
        )
    for n in 50_000, 500_000:
        model, batch, taken = CHC(), separated(10_000, 5, 384)[0], 0.0
        tracemalloc.start()
        for seed in range(n // len(batch)):
            points = batch + np.random.default_rng(seed).normal(size=batch.shape)
            start = time.perf_counter()
            model.learn_many(points)
            taken += time.perf_counter() - start
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        rows.append(
            [
                "in batches",
                f"{n:,}",
                384,
                "default",
                len(model.sub_counts),
                taken,
                f"{peak / 1e6:.0f}",
            ]
        )
    header = ["`learn_many`", "Points", "Features", "Cap", "Sub-clusters", "Seconds", "Peak MB"]
    return markdown(header, rows)


def on_dask(workers):
    array = dask.array.random.default_rng(0).normal(size=(4_000_000, 2), chunks=(2_000_000, 2))
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with distributed.LocalCluster(n_workers=workers, **options) as local, distributed.Client(local):
        return seconds(partial(chc_stream.dask.fit, array))


def in_small_batches(points, size):
    model = CHC()
    for batch in np.split(points, len(points) // size):
        model.predict_many(batch)
        model.learn_many(batch)


def odds_and_ends(suite_folder):
    points = shape("moons", 100_000)[0]
    model, run = learned(points), partial(subprocess.run, capture_output=True)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model")
        rows = [
            ["`evaluate`, after 100,000 points", seconds(lambda: copy.copy(model).evaluate())],
            ["`save`", seconds(partial(model.save, path))],
            ["`load`", seconds(partial(CHC.load, path))],
        ]
    rows.append(
        [
            "`predict_proba_many` of 100,000 points",
            seconds(partial(model.predict_proba_many, points)),
        ]
    )
    rows.append(["`describe`", seconds(model.describe)])
    for code in "pass", "import chc_ref", "from chc_stream import CHC":
        rows.append([f'`python -c "{code}"`', seconds(partial(run, [sys.executable, "-c", code]))])
    rows.append(["`chc --help`", seconds(partial(run, [*CHC_COMMAND, "--help"]))])
    slowest = 0.0
    for name, (_, share, threshold) in paper.TABLE_2.items():
        points = load(suite_folder, name).standardized().points
        eps = share * paper.widest(points)
        slowest = max(slowest, seconds(partial(paper.reference, points, eps, threshold)))
    rows.append(["`chc_ref.cluster`, the slowest of the paper's sets", slowest])
    rows += [[f"Dask, 4,000,000 points, workers: {n}", on_dask(n)] for n in (1, 2)]
    return markdown(["Task", "Seconds"], rows)
