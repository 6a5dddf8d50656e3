"""Fit the judge and the noise network to simulated streams, and write their weights."""

import argparse
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_limits

from chc_stream.choice import judge
from tests.fitting import examples, networks
from tests.fitting.simulator import FAMILIES, simulated

NOISE_EVERY = 3  # streams, one is used for the noise too
HIDDEN = {"merges": (128, 56), "noise": (64, 32)}
ROUNDS = {"merges": 70, "noise": 35}
FITS = 3


def start_worker():
    threadpool_limits(1)
    warnings.simplefilter("ignore", ConvergenceWarning)  # each round is one pass, on purpose


def _simulated(family, seed):
    """Return the examples of a stream's merges, and of some streams the summary too."""
    stream = simulated(family, seed)
    found = examples.of_merges(stream)
    found = found and found._replace(weights=found.weights * FAMILIES[family].weight)
    return found, stream if seed % NOISE_EVERY == 0 else None


def drawn(pool, share, first_seed=0):
    """Return the examples from this share of each family's streams, and some of the streams."""
    seeds = [
        (family, first_seed + seed)
        for family, (count, *_) in FAMILIES.items()
        for seed in range(max(round(count * share), 1))
    ]
    parts, streams = zip(
        *pool.map(_simulated, *zip(*seeds, strict=True), chunksize=25), strict=True
    )
    return examples.stacked(parts), [stream for stream in streams if stream]


def fit_and_write(pool, name, found):
    print(f"Fitting {name} to {len(found.targets):,} examples.", flush=True)
    fits = pool.map(partial(networks.fit, found, HIDDEN[name], rounds=ROUNDS[name]), range(FITS))
    np.savez_compressed(judge.FOLDER / f"{name}.npz", **networks.as_data(found, list(fits)))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--share", type=float, default=1, help="of the streams, for a quick trial")
    with ProcessPoolExecutor(initializer=start_worker) as pool:
        found, streams = drawn(pool, parser.parse_args().share)
        fit_and_write(pool, "merges", found)
        # Noise is learned from the cuts of the new judge, which the workers first read now.
        found = examples.stacked(pool.map(examples.of_noise, streams, chunksize=25))
        fit_and_write(pool, "noise", found)


if __name__ == "__main__":
    main()
