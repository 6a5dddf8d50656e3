"""The test for one cluster. The sources cannot judge it: each rewards a split."""

import numpy as np

from chc_stream.arrays import Floats, Ints, refine, renumber, sum_by
from chc_stream.choice.candidates import significance
from chc_stream.choice.sources import adjusted_rand
from chc_stream.choice.terrain import Terrain

DECISIVE = 8  # standard errors: ripples in a single cluster are hardly ever this deep


def _sure_parts(terrain: Terrain) -> Ints:
    """Cut only between islands and at decisive valleys."""
    parts = terrain.islands
    for smoothing, relief in terrain.reliefs.items():
        pieces = relief.cut(significance(terrain, smoothing) >= DECISIVE)
        parts = refine(parts, pieces)
    return terrain.absorb(parts)


def _is_one_cluster(terrain: Terrain, rows: Ints, labellings: Ints, votes: Floats) -> bool:
    """Test whether the candidates split these centres in unrelated ways, as chance would."""
    alike = adjusted_rand(labellings[:, rows], terrain.counts[rows]).clip(0)
    # Chance gaps cut a line more easily than a plane, so candidates agree more on a line.
    # The dimension is taken from far off, where a band is a line and a tight spiral a plane.
    far = min(len(rows) // 3, terrain.near.shape[1] - 1)
    dimension = terrain.dimension_of(rows, far // 3, far)
    return bool((alike**2 @ votes).max() < 0.1 + 0.28 / dimension**2)


def undo_chance_splits(terrain: Terrain, winner: Ints, labellings: Ints, votes: Floats) -> Ints:
    """Join the winner's clusters wherever they share a sure part that is one cluster."""
    mended, sizes, parts = winner.copy(), sum_by(winner, terrain.counts, 0), _sure_parts(terrain)
    for part in range(parts.max() + 1):
        rows = np.flatnonzero(parts == part)
        inside = sum_by(winner[rows], terrain.counts[rows], len(sizes)) > sizes / 2
        if inside.sum() > 1 and _is_one_cluster(terrain, rows, labellings, votes):
            mended[inside[winner]] = inside.argmax()
    return renumber(mended)
