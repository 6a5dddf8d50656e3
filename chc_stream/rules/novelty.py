"""Noticing, point by point, that something new has started."""

from dataclasses import dataclass, field, replace

import numpy as np
from scipy.spatial.distance import cdist

from chc_stream.arrays import Floats, Ints, blocks
from chc_stream.identity import Clusters
from chc_stream.summary.search import distances_to

NOVEL = 12  # strays that must lie nearer to each other than to anything known
REMEMBERED = 256  # strays
REST, BURST = 256, 64  # alarms may come this many points apart for ever, or this many at once


@dataclass(frozen=True)
class Watch:
    """The newest strays: points that the committed clusters would call -1."""

    strays: Floats = field(default_factory=lambda: np.empty((0, 0)))
    gaps: Floats = field(default_factory=lambda: np.empty(0))  # to the nearest known centre
    ready_at: int = 0  # earlier points are let pass, or a sorted stream would be all alarms

    def after(self, points: Floats, clusters: Clusters) -> tuple["Watch", int | None]:
        """Look at points in order. At an alarm, return only its strays, and the last one's row."""
        nearest = clusters.index.nearest(points)
        gaps = distances_to(points, clusters.centers[nearest])
        rows = np.flatnonzero((gaps > clusters.reaches[nearest]) | (clusters.labels[nearest] < 0))
        # Known noise sends strays to the same places again and again.
        noise = clusters.counts * (clusters.labels < 0)
        usual = noise[nearest] / (noise.sum() + REMEMBERED * clusters.counts.min())
        watch = self
        for block in blocks(len(rows), 4 * REMEMBERED):
            new = rows[block]
            strays = np.r_[watch.strays.reshape(-1, points.shape[1]), points[new]]
            known = np.r_[watch.gaps, gaps[new]]
            ago = np.arange(len(watch.gaps), len(known))[:, None] - np.arange(len(known))
            close = cdist(points[new], strays) < np.minimum(gaps[new, None], known)
            close &= (ago >= 0) & (ago <= REMEMBERED)
            if len(
                alarms := np.flatnonzero(
                    close.sum(axis=1)
                    >= NOVEL + 3 * (usual[new] * ago[:, 0].clip(max=REMEMBERED)).round()
                )
            ):
                group: Ints = np.flatnonzero(close[alarms[0]])
                return replace(self, strays=strays[group], gaps=known[group]), int(new[alarms[0]])
            watch = replace(self, strays=strays[-REMEMBERED:], gaps=known[-REMEMBERED:])
        return watch, None

    def cleared(self) -> "Watch":
        return Watch(ready_at=self.ready_at)

    def rested(self, n_seen: int) -> "Watch":
        """Start again after an alarm."""
        return Watch(ready_at=max(self.ready_at, n_seen - REST * BURST) + REST)
