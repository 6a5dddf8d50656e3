"""What a table's clusters are, in the file's own units."""

import csv
import io
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator

import numpy as np

from chc_ref.scores import Contingency, Pairs
from chc_stream.arrays import Floats, Ints, sum_by
from chc_stream.model import CHC
from chc_stream.scores import matched_share

MOST_SHOWN = 12


def _rounded(value: float, spread: float) -> str:
    """Keep the digits that tell clusters apart, however large the values are."""
    return f"{value:,.{max(0, 2 - int(np.floor(np.log10(spread or 1))))}f}"


class Overview:
    """Numbers the clusters and adds up their rows. `describe()` says what sets each apart.

    The means are those of the rows, since the learner may have seen logs or directions.
    """

    def __init__(self, model: CHC, names: list[str], sample: Floats, renumber: bool) -> None:
        """If `renumber`, the clusters count from 0 in order of their first rows."""
        self._description, self._metric, self._names = model.describe(), model.metric, names
        self._spreads = np.ma.masked_invalid(sample).std(axis=0).filled(0)
        self.numbers = {label: label for label in (-1, *([] if renumber else model.centers))}
        self._sizes: Counter[int] = Counter()
        self._against_truth: Contingency = Counter()
        # For each cluster and feature, the sum of the values and how many there are.
        self._sums: dict[int, Floats] = defaultdict(lambda: np.zeros(2 * len(names)))

    def add(self, points: Floats, labels: Ints, truth: list[str]) -> list[int]:
        """Count rows under the learner's labels, and return their clusters' numbers."""
        present, first, which = np.unique(labels, return_index=True, return_inverse=True)
        for label in present[first.argsort()].tolist():
            self.numbers.setdefault(label, len(self.numbers) - 1)
        sums = sum_by(which, np.c_[np.nan_to_num(points), ~np.isnan(points)], len(present))
        for label, row, size in zip(present.tolist(), sums, np.bincount(which), strict=True):
            self._sums[label] += row
            self._sizes[label] += int(size)
        numbers = list(map(self.numbers.__getitem__, labels.tolist()))
        self._against_truth.update(zip(truth, numbers, strict=False))
        return numbers

    def _clusters(self) -> Iterator[tuple[int, int, str, list[float]]]:
        """Yield each cluster's number, size, telling features and means, the largest first."""
        for record in sorted(self._description, key=lambda record: -self._sizes[record.label]):
            if size := self._sizes[record.label]:
                sums, counts = np.split(self._sums[record.label], 2)
                means = (sums / np.where(counts, counts, np.nan)).tolist()
                if self._metric == "haversine":  # longitudes wrap, so their mean misleads
                    means = list(record.center.values())
                telling = [
                    self._phrase(name, list(record.center).index(name), apart, means)
                    for name, apart in record.features.items()
                ]
                yield self.numbers[record.label], size, ", ".join(telling), means

    def _phrase(self, feature: Hashable, j: int, apart: float, means: list[float]) -> str:
        if feature in self._description.flags:
            return f"{'often' if apart > 0 else 'seldom'} {self._names[j]} ({means[j]:.0%})"
        mean = _rounded(means[j], self._spreads[j])
        return f"{'high' if apart > 0 else 'low'} {self._names[j]} ({mean})"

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
