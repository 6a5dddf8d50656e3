"""Why two clusters are apart, in the judge's own measures."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from chc_stream.arrays import Floats, Ints, sum_by
from chc_stream.choice import JudgedTree, judge
from chc_stream.choice.cuts import EVEN
from chc_stream.choice.measures import MEANINGS

SHOWN = 4


@dataclass(frozen=True, repr=False)
class Explanation:
    """The judge's verdict on the merge at which two clusters meet. It prints as text.

    Attributes
    ----------
    labels
        The two clusters.
    probability
        That two points, one from each side of that merge, are in one cluster.
    measures
        `{name: log odds}`: how much each measure moves the verdict, against its average value.
        The strongest comes first, and a negative one speaks for keeping them apart.
    others
        Further clusters that are in that merge.
    """

    labels: tuple[int, int]
    probability: float
    measures: dict[str, float]
    others: tuple[int, ...]

    def __repr__(self) -> str:
        a, b = self.labels
        lines = [f"Clusters {a} and {b} are one cluster with probability {self.probability:.3f}."]
        if self.others:
            count = len(self.others)
            lines.append(f"They meet in a merge with {count} more cluster{'s' * (count > 1)}.")
        if self.probability > EVEN:
            lines.append("What keeps them apart is k, threshold, the last choice or other merges.")
        for name, effect in list(self.measures.items())[:SHOWN]:
            way = "together" if effect > 0 else "apart"
            lines.append(f"{effect:+5.1f} {way:8}  {name}: {MEANINGS[name]}")
        return "\n".join(lines)


def explain(judged: JudgedTree, labels: Ints, a: int, b: int) -> Explanation:
    """`labels` has an entry for each row of the summary."""
    tree, network = judged.tree, judge.fitted("merges")

    def shares(label: int) -> Floats:
        return tree.totals(sum_by(judged.rows, 1.0 * (labels == label), judged.size))

    of_a, of_b = shares(a), shares(b)
    across = of_a[tree.light] * of_b[tree.heavy] + of_b[tree.light] * of_a[tree.heavy]
    if not across.any():
        raise ValueError(f"the summary no longer holds clusters {a} and {b} apart")
    merge = int(across.argmax())

    # Row 0 is the merge as it is. In each further row, one measure takes its average value.
    count = len(network.names)
    values = np.array([judged.measures[name][merge] for name in network.names])
    trials = np.where(np.eye(count + 1, count, -1), network.mean, values)
    log_odds = network.log_odds(dict(zip(network.names, trials.T, strict=True)))
    effects = dict(zip(network.names, (log_odds[0] - log_odds[1:]).tolist(), strict=True))
    strongest = sorted(MEANINGS, key=lambda name: -abs(effects[name]))

    starts, stops = tree.ranges
    places, node = starts[judged.rows], tree.leaves + merge
    inside = (starts[node] <= places) & (places < stops[node])
    mostly_inside = sum_by(labels + 1, np.where(inside, 1.0, -1.0), 0)[1:] > 0
    others = set(np.flatnonzero(mostly_inside).tolist()) - {a, b}
    by_strength = {name: effects[name] for name in strongest}
    return Explanation((a, b), float(expit(log_odds[0])), by_strength, tuple(sorted(others)))
