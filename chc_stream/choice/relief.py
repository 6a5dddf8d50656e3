"""Peaks and valleys of one density estimate."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import breadth_first_order, minimum_spanning_tree

from chc_stream.arrays import Bools, Floats, Ints, follow


class Relief:
    """Log densities at the centres (`heights`) and along the edges (`crossings`).

    Picture water draining from the landscape. Each time two pieces of land meet, at
    a pass, three things are recorded: how far the lower peak stands above the pass
    (`depths`), the same for the lower mean height (`mean_depths`), and the weight of
    the lighter piece (`sizes`). The passes form a tree, and cutting it makes clusters.
    """

    def __init__(
        self, radii: Floats, heights: Floats, crossings: Floats, a: Ints, b: Ints, weights: Floats
    ) -> None:
        self.radii, self.heights, self.crossings = radii, heights, crossings
        m = len(heights)
        # Among equally high crossings, a centre prefers the one that leads furthest uphill.
        descending = np.argsort(-crossings - 1e-9 * (heights[a] + heights[b]))
        ranks = np.empty(len(a))
        ranks[descending] = np.arange(1, len(a) + 1)
        # Before SciPy 1.17.1, the graph functions take 32-bit indices only.
        starts = a.searchsorted(np.arange(m + 1)).astype(np.int32)
        graph: csr_array[np.float64] = csr_array((ranks, b.astype(np.int32), starts), (m, m))
        tree = minimum_spanning_tree(graph)
        passes = descending[np.sort(tree.data).astype(np.int64) - 1]
        a, b, levels = a[passes], b[passes], crossings[passes]

        self._parents = breadth_first_order(tree, 0, directed=False)[1].astype(np.int64).clip(0)
        self._children = np.where(self._parents[a] == b, a, b)

        summit = list(range(m))
        height, weight, volume = heights.tolist(), weights.tolist(), (weights * heights).tolist()
        met: list[float] = []
        for low, high in zip(a.tolist(), b.tolist(), strict=True):
            while summit[low] != low:
                low = summit[low]
            while summit[high] != high:
                high = summit[high]
            if height[low] > height[high]:
                low, high = high, low
            met += height[low], weight[low], weight[high], volume[low], volume[high]
            summit[low] = high
            weight[high] += weight[low]
            volume[high] += volume[low]
        record = np.array(met).reshape(-1, 5).T
        self.depths = record[0] - levels
        self.mean_depths = (record[3:] / record[1:3]).min(axis=0) - levels
        self.sizes = record[1:3].min(axis=0)

    def cut(self, passes: Bools | Ints) -> Ints:
        """Label the centres by the piece they are in once these passes are cut."""
        parents = self._parents.copy()
        parents[self._children[passes]] = self._children[passes]
        return follow(parents)
