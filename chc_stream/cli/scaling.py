"""Standardising features that arrive in blocks."""

from collections.abc import Callable, Iterable

import numpy as np

from chc_stream.arrays import Floats


def standardizer(blocks: Iterable[Floats]) -> Callable[[Floats], Floats]:
    """Return a function that gives each feature mean 0 and, unless constant, spread 1."""
    n, origin, sums = 0, np.zeros(1), np.zeros(1)
    for block in blocks:
        origin = origin if n else block[0]  # keeps the digits of large values
        n += len(block)
        sums = sums + np.array([(block - origin).sum(axis=0), ((block - origin) ** 2).sum(axis=0)])
    mean, mean_square = sums / n
    spread = np.sqrt(np.maximum(mean_square - mean**2, 0))
    return lambda points: (points - origin - mean) / np.where(spread > 0, spread, 1)
