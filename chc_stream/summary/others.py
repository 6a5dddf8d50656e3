"""Each centre's nearest others. They only weigh links, so a few digits will do."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from chc_stream.arrays import Floats, Ints, blocks
from chc_stream.summary.search import HANDFUL, TREE_WIDTH, Index

SPARE_BITS = 13  # of a single-precision square; three digits are left


@np.errstate(over="ignore", invalid="ignore")
def nearest_others(index: Index, count: int) -> tuple[Ints, Floats]:
    """List `count` for each target, in any order, with squared distances. Ties fall anywhere."""
    centers, m = index.targets, index.size
    rows = np.arange(m)
    if index.width <= TREE_WIDTH:
        distances, found = map(np.asarray, index.tree.query(centers, count + 1))
        others = found != rows[:, None]
        others[others.all(axis=1), -1] = False  # its twins crowded the centre itself out
        return found[others].reshape(-1, count), distances[others].reshape(-1, count) ** 2

    # Rows whose least distance is blurred by rounding are measured again, more precisely.
    found, squares = np.empty((m, count), np.int64), np.empty((m, count))
    for single in (True, False) if index.repays_single else (False,):
        product, clear = index.product(single), np.empty(len(rows), bool)
        # A wide product is fastest on many rows at once.
        for block in blocks(len(rows), 2 * m, least=min(4 * index.width, 2048)):
            own = rows[block]
            every, norms = product.squares_among(block if len(rows) == m else own)
            found[own], squares[own] = _least(every, own, count)
            clear[block] = squares[own].min(axis=1) > 100 * product.slack(norms, 0 * norms)
        if len(rows := rows[~clear]) <= HANDFUL:
            break
    for own in (rows[block] for block in blocks(len(rows), m)):
        found[own], squares[own] = _least(cdist(centers[own], centers, "sqeuclidean"), own, count)
    return found, squares


def _least(squares: NDArray[Any], own: Ints, count: int) -> tuple[Ints, NDArray[Any]]:
    """Find the columns of each row's least squares, leaving out its own, and those squares.

    Floats that are not negative sort as their bits do. With its column in place of the last
    bits, each is found by a plain partition, which is three times as fast as `argpartition`.
    """
    rows, bits = np.arange(len(own)), squares.shape[1].bit_length()
    if bits > SPARE_BITS:
        squares = squares.astype(float, copy=False)
    squares[rows, own] = np.inf
    tagged = squares.view(f"i{squares.itemsize}") & -(1 << bits)
    tagged |= np.arange(squares.shape[1], dtype=tagged.dtype)
    tagged.partition(count - 1)
    found = tagged[:, :count] % (1 << bits)
    return found, squares[rows[:, None], found]
