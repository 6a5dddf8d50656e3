"""The first paper's accuracy. It needs a matching, so it is not in `chc_ref.scores`."""

from collections.abc import Hashable, Iterable

import numpy as np
from scipy.sparse import coo_array, eye_array, hstack
from scipy.sparse.csgraph import min_weight_full_bipartite_matching

from chc_ref.scores import Contingency, contingency


def accuracy(truth: Iterable[Hashable], labels: Iterable[Hashable]) -> float:
    """Return the share of points that are right under the best one-to-one matching of labels.

    -1 is a label like any other.

    Examples
    --------
    >>> accuracy("AABB", [1, 1, 1, 0])
    0.75
    """
    return matched_share(contingency(truth, labels))


def matched_share(cells: Contingency) -> float:
    """Return the accuracy that a contingency table shows."""
    if not cells:
        raise ValueError("accuracy needs at least one point")
    row_of: dict[Hashable, int] = {}
    column_of: dict[Hashable, int] = {}
    rows = [row_of.setdefault(a, len(row_of)) for a, _ in cells]
    columns = [column_of.setdefault(b, len(column_of)) for _, b in cells]
    # A spare column for each class lets it go unmatched. Zeros are not edges, so all gain 1.
    counts = coo_array((np.array(list(cells.values())) + 1.0, (rows, columns)))
    table = hstack([counts, eye_array(len(row_of))], format="csr")
    matched = table[min_weight_full_bipartite_matching(table, maximize=True)]
    return float(matched.sum() - len(row_of)) / cells.total()
