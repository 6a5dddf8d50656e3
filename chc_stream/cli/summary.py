"""What a table's clusters are, in the file's own units."""

import csv
import io
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import cast

import numpy as np

from chc_ref.scores import Contingency, Pairs
from chc_stream.arrays import Floats, Ints, sum_by
from chc_stream.description import Description
from chc_stream.scores import matched_share

MOST_SHOWN = 12
LEAST_APART = 0.2  # standard deviations; a smaller difference sets nothing apart


def _rounded(value: float, spread: float) -> str:
    """Keep the digits that tell clusters apart, however large the values are."""
    return f"{value:,.{max(0, 2 - int(np.floor(np.log10(spread or 1))))}f}"


class Summary:
    """Numbers the clusters and adds up their rows. `describe()` says what sets each apart.

    The means are those of the rows, since the learner may have seen logs or directions.
    """

    def __init__(
        self, clusters: Description, metric: str, names: list[str], spreads: Floats
    ) -> None:
        self._records = {record.label: record for record in clusters}
        self._metric, self._names, self._spreads = metric, names, spreads
        self._numbers = {-1: -1}  # a file's clusters count from 0, in order of their first rows
        self._sizes: Counter[int] = Counter()
        self._against_truth: Contingency = Counter()
        # For each cluster and feature, the sum of the values and how many there are.
        self._sums: dict[int, Floats] = defaultdict(lambda: np.zeros(2 * len(names)))

    def add(self, points: Floats, labels: Ints, truth: list[str]) -> list[int]:
        """Count rows under the learner's labels, and return their clusters' numbers."""
        present, first, which = np.unique(labels, return_index=True, return_inverse=True)
        for label in present[first.argsort()].tolist():
            self._numbers.setdefault(label, len(self._numbers) - 1)
        sums = sum_by(which, np.c_[np.nan_to_num(points), ~np.isnan(points)], len(present))
        for label, row, size in zip(present.tolist(), sums, np.bincount(which), strict=True):
            self._sums[label] += row
            self._sizes[label] += int(size)
        numbers = list(map(self._numbers.__getitem__, labels.tolist()))
        self._against_truth.update(zip(truth, numbers, strict=False))
        return numbers

    def _clusters(self) -> Iterator[tuple[int, int, str, list[float]]]:
        """Yield each cluster's number, size, telling features and means, the largest first."""
        for label in sorted(self._numbers, key=lambda label: -self._sizes[label]):
            if record := self._records.get(label):
                sums, counts = np.split(self._sums[label], 2)
                means = (sums / np.where(counts, counts, np.nan)).tolist()
                if self._metric == "haversine":  # longitudes wrap, so their mean misleads
                    means = list(record.center.values())
                telling = [
                    f"{'high' if apart > 0 else 'low'} {self._names[j]} "
                    f"({_rounded(means[j], self._spreads[j])})"
                    for j, apart in cast(dict[int, float], record.features).items()
                    if abs(apart) >= LEAST_APART
                ]
                yield self._numbers[label], self._sizes[label], ", ".join(telling), means

    def __str__(self) -> str:
        clusters, rows = list(self._clusters()), self._sizes.total()
        noun = "cluster" if len(clusters) == 1 else "clusters"
        lines = [f"{rows:,} rows: {len(clusters):,} {noun}, and {self._sizes[-1]:,} in none."]
        if len(clusters) > 1:
            width = max(len(f"{rows:,}"), len("rows"))
            lines.append(f"cluster  {'rows':>{width}}  share  set apart by (mean)")
            lines += [
                f"{number:7}  {size:{width},}  {size / rows:5.0%}  {telling}".rstrip()
                for number, size, telling, _ in clusters[:MOST_SHOWN]
            ]
        if len(clusters) > MOST_SHOWN:
            lines.append(f"And {len(clusters) - MOST_SHOWN:,} more: --summary FILE lists them all.")
        if self._against_truth:
            pairs = Pairs.of(self._against_truth)
            lines.append(
                f"Accuracy {matched_share(self._against_truth):.4f}, Rand {pairs.rand():.4f}, "
                f"Jaccard {pairs.jaccard():.4f}, adjusted Rand {pairs.adjusted_rand():.4f}."
            )
        return "\n".join(lines)

    def as_csv(self, decimal: str) -> str:
        """No cell starts with the file's own text, which a spreadsheet might run as a formula."""
        text = io.StringIO()
        writer = csv.writer(text, delimiter=";" if decimal == "," else ",")
        means_of = (f"mean {name}" for name in self._names)
        writer.writerow(["cluster", "rows", "share", "set apart by", *means_of])
        for number, size, telling, means in self._clusters():
            values = round(size / self._sizes.total(), 6), *means
            share, *cells = (f"{v:.10g}".replace(".", decimal).replace("nan", "") for v in values)
            writer.writerow([number, size, share, telling, *cells])
        return text.getvalue()
