"""The River face of the learner: point, summary, partition, lasting labels."""

import os
import warnings
from collections.abc import Hashable, Iterable, Mapping
from typing import Any, Self

import numpy as np
from river import base

from chc_ref import dsv
from chc_ref.competition import REACH
from chc_ref.indices import PAPER_INDICES
from chc_ref.points import in_range
from chc_ref.report import Report
from chc_stream import shards, storage
from chc_stream.advice import advice
from chc_stream.identity import Event, Ledger
from chc_stream.inputs.batches import Batch
from chc_stream.inputs.features import WEIGHTS, Features, as_mapping
from chc_stream.rules import AutomaticChoice, PaperRule
from chc_stream.summary import Summary
from chc_stream.view import View

AUTOMATIC_CAP, GIVEN_CAP, LARGEST_CAP = 1500, 10_000, 100_000
FIRST_CHECKPOINT = 64


def _whole(value: Any, name: str, low: int, high: int) -> int:
    if not (number := in_range(value, name, low, high)).is_integer():
        raise ValueError(f"{name} must be a whole number, not {value}")
    return int(number)


class CHC(base.Clusterer):
    """Competitive hierarchical clustering of a stream, in one pass and bounded memory.

    What you leave out is chosen from the data. With both `eps` and `threshold`,
    the paper's rule applies untouched. Distances are Euclidean, so give the
    features comparable scales.

    Parameters
    ----------
    eps
        The radius of a sub-cluster.
    threshold
        Two sub-clusters merge if their link outweighs this share of their points.
    k
        The number of clusters, if you know it. Not with `threshold`.
    half_life
        A point's weight halves after this many more points. By default it never fades.
    sparse
        If true, an absent feature is 0 and new features may appear.
    reach
        How many radii away a centre still counts, for links and for predictions.
    relative
        If false, `threshold` is the limit on a link's weight itself.
    window
        How many of the newest points are kept, so that their votes can follow the centres:
        by default 8,192, or 4,096 if `eps` is given.
    max_sub_clusters
        The cap on the summary: by default 1,500, or 10,000 if `eps` is given.

    Examples
    --------
    >>> model = CHC(eps=1, threshold=0.45)
    >>> for value in [0, 0.9, 1.5, 2, 9]:
    ...     model.learn_one({"x": value})
    >>> model.predict_one({"x": 1.2}), model.predict_one({"x": 9}), model.predict_one({"x": 50})
    (0, 1, -1)
    >>> model.centers
    {0: {'x': 1.1}, 1: {'x': 9.0}}
    """

    def __init__(
        self,
        eps: float | None = None,
        threshold: float | None = None,
        *,
        k: int | None = None,
        half_life: float | None = None,
        sparse: bool = False,
        reach: float = REACH,
        relative: bool = True,
        window: int | None = None,
        max_sub_clusters: int | None = None,
    ) -> None:
        self.eps = None if eps is None else in_range(eps, "eps")
        self.threshold = None if threshold is None else in_range(threshold, "threshold", low=0)
        self.half_life = None if half_life is None else in_range(half_life, "half_life")
        self.sparse, self.relative = bool(sparse), bool(relative)
        self.reach = in_range(reach, "reach")
        self._window_given = window is not None
        if window is None:
            window = 8192 if eps is None else 4096
        self.window = _whole(window, "window", 1, 10_000_000)
        cap = AUTOMATIC_CAP if eps is None else GIVEN_CAP
        self.max_sub_clusters = None
        if max_sub_clusters is not None:
            self.max_sub_clusters = cap = _whole(
                max_sub_clusters, "max_sub_clusters", 10, LARGEST_CAP
            )
        self.k = None if k is None else _whole(k, "k", 1, min(cap // 2, 1000))
        if k is not None and threshold is not None:
            raise ValueError("give k or threshold, not both: each decides the merge")

        self._rule: PaperRule | AutomaticChoice = AutomaticChoice(self.k, self.threshold)
        if self.eps is not None and self.threshold is not None:
            self._rule = PaperRule(self.threshold, self.relative)
        elif not relative:
            raise ValueError("relative=False needs both eps and threshold")
        self._features = Features([], self.sparse)
        self._summary = Summary(self._features.width, self.eps, self.reach, self.half_life, cap)
        self._ledger = Ledger()
        self._view: View | None = None
        self._warned: set[str] = set()
        # Under fading, what has faded must retire promptly, so the window settles sooner.
        self._stride = int(min(self.window, max((self.half_life or np.inf) / 2, 32)))
        self._next_checkpoint = min(FIRST_CHECKPOINT, self._stride)

    def _get_params(self) -> dict[str, Any]:
        # A default window depends on `eps`, so a clone must work out its own.
        return super()._get_params() | ({} if self._window_given else {"window": None})

    @property
    def _mutable_attributes(self) -> set[str]:
        return {"k", "threshold", "relative"}

    def mutate(self, new_attrs: dict[str, Any]) -> None:
        """Change `k`, `threshold` or `relative`, and cluster what has been learned anew."""
        if fixed := sorted(new_attrs.keys() - self._mutable_attributes):
            raise ValueError(f"{', '.join(fixed)} cannot change in an existing model")
        checked = self.clone(new_attrs)
        if self.n_seen:
            self._ledger = checked._rule.afresh(self._summary, self._ledger)
        super().mutate({name: getattr(checked, name) for name in new_attrs})
        self._rule, self._view = checked._rule, None

    def learn_one(self, x: Mapping[Any, Any], w: float = 1.0) -> None:
        """Learn one point, of weight `w`. Bad input raises and changes nothing."""
        if type(w) is not float or w != 1.0:
            w = in_range(w, "w", *WEIGHTS)
        summary = self._summary
        if summary.n_seen and not self.sparse:
            features = self._features
        else:
            features = self._features.including(x := as_mapping(x))
        point = features.point(x)
        mark = self._features, self._ledger, self._next_checkpoint, summary.mark()
        try:
            if features is not self._features:
                self._adopt(features)
            summary.add_one(point, w)
            if due := summary.n_seen == self._next_checkpoint:
                self._checkpoint()
        except BaseException:
            self._return_to(mark)
            raise
        if due:
            self._warn()

    def learn_many(self, X: Any, w: Any = None) -> None:
        """Learn the rows of an array or data frame, as `learn_one` would one by one.

        `w` is one weight, or one for each row. A bad row keeps the whole batch out.
        After an interruption, `n_seen` says how many rows went in.
        """
        batch = Batch(X)
        if not batch.size:
            return
        features, weights = self._features.including(batch.names(self._features)), batch.weights(w)
        batch.check(features)  # every row, before any is learned
        self._view = None
        summary, first_checkpoint = self._summary, self._next_checkpoint
        for rows, points in batch.points(features):
            rest = weights[rows].astype(float)
            while len(points):
                room = self._next_checkpoint - summary.n_seen
                mark = self._features, self._ledger, self._next_checkpoint, summary.mark()
                try:
                    self._adopt(features)
                    summary.add_many(points[:room], rest[:room])
                    if summary.n_seen == self._next_checkpoint:
                        self._checkpoint()
                except BaseException:
                    self._return_to(mark)
                    raise
                points, rest = points[room:], rest[room:]
        if summary.n_seen >= first_checkpoint:
            self._warn()  # only now, since a warning may be set to raise

    def _return_to(self, mark: tuple[Any, ...]) -> None:
        """Undo a step that was cut short."""
        self._features, self._ledger, self._next_checkpoint, summary_mark = mark
        self._view = None
        self._summary.return_to(summary_mark)

    def _adopt(self, features: Features) -> None:
        self._features = features
        if features.width > self._summary.width:
            self._summary.widen(features.width)

    def _checkpoint(self) -> None:
        """Commit labels and events, at places that only the point count decides."""
        n = self._summary.n_seen
        if n % self._stride == 0:
            self._summary.settle()
        ledger = self._rule.checkpoint(self._summary, self._ledger)
        if ledger is not self._ledger:
            self._ledger, self._view = ledger, None
        self._next_checkpoint = min(n + max(n // 2, 32), n + self._stride - n % self._stride)

    def _warn(self) -> None:
        for kind, message in advice(self._summary):
            if kind not in self._warned:
                self._warned.add(kind)
                warnings.warn(message, stacklevel=3)

    def _current_view(self) -> View:
        summary, ledger = self._summary, self._ledger
        if self._view is None or self._view.at != summary.n_seen:
            if ledger.at != summary.n_seen:
                ledger = self._rule.label(summary, ledger)
            self._view = View(self._features, summary, ledger)
        return self._view

    def _recent_view(self) -> View:
        view = self._view
        if view is not None and self._summary.n_seen < view.expires:
            return view
        return self._current_view()

    def predict_one(self, x: Mapping[Any, Any]) -> int:
        """Return the label of a point; -1 if it is in no cluster.

        The answer may ignore the newest 5 % of the points, and at most 512 of them.
        """
        view = self._recent_view()
        features = view.features if view.at else view.features.including(as_mapping(x))
        return view.label_one(features.point(x))

    def predict_many(self, X: Any) -> Any:
        """Label every row: an array for an array, a series for a data frame."""
        batch = Batch(X)
        labels = np.empty(batch.size, np.int64)
        if batch.size:
            view, features = self._current_view(), self._features
            if not view.at:
                features = features.including(batch.names(features))
            for rows, points in batch.points(features):
                labels[rows] = view.label_many(points)
        return batch.like_input(labels)

    def debug_one(self, x: Mapping[Any, Any]) -> str:
        """Say in words how `predict_one` labels a point."""
        view = self._recent_view()
        return view.explain(view.features.point(x) if view.at else [])

    def evaluate(self) -> Report:
        """Compare the partition in use with its alternatives, by DSV, from the summary alone."""
        if not self._summary.n_seen:
            return dsv.fuse({name: [] for name in PAPER_INDICES})
        return self._rule.report(self._summary, self._current_view().ledger)

    @property
    def centers(self) -> dict[int, dict[Hashable, float]]:
        """`{label: {feature: mean}}`, from the same view as `predict_one`."""
        return {label: dict(center) for label, center in self._recent_view().centers.items()}

    @property
    def n_clusters(self) -> int:
        """The number of clusters, from the same view as `predict_one`."""
        return len(self._recent_view().centers)

    @property
    def n_seen(self) -> int:
        """The number of points learned."""
        return self._summary.n_seen

    @property
    def radius(self) -> float:
        """`eps`, or the automatic radius, which is 0 until the summary first fills."""
        return self._summary.radius

    @property
    def sub_centers(self) -> dict[int, dict[Hashable, float]]:
        """`{sub-cluster id: {feature: mean}}`. Ids count up from 0 and are never reused."""
        table = self._summary.table()
        return self._features.named(table.ids, table.centers)

    @property
    def sub_counts(self) -> dict[int, float]:
        """`{sub-cluster id: weight}`, after fading."""
        table = self._summary.table()
        return dict(zip(table.ids.tolist(), table.counts.tolist(), strict=True))

    @property
    def links(self) -> dict[tuple[int, int], float]:
        """`{(id, higher id): weight}`, for the links that exist."""
        ids, links = self._summary.table().ids, self._summary.links()
        pairs = zip(ids[links.x].tolist(), ids[links.y].tolist(), strict=True)
        return dict(zip(pairs, links.weights.tolist(), strict=True))

    @property
    def events(self) -> list[Event]:
        """The newest 1,000 committed births, splits, merges and deaths, oldest first."""
        return list(self._ledger.events)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model to a file. A failure leaves an existing file whole."""
        storage.write(storage.state_of(self), path)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read a saved model. No code in the file is run."""
        model = cls.__new__(cls)
        storage.read(model, path)
        return model

    def __getstate__(self) -> storage.State:
        return storage.state_of(self)

    def __setstate__(self, state: storage.State) -> None:
        storage.restore(self, state)

    @classmethod
    def merge(cls, models: Iterable["CHC"]) -> Self:
        """Join learners of equal parameters into a new one, with labels of its own."""
        models = list(models)
        if not models:
            raise ValueError("merge needs at least one model")
        parameters = models[0]._get_params()
        for model in models:
            for name in parameters:
                if (first := getattr(models[0], name)) != (value := getattr(model, name)):
                    raise ValueError(f"the models differ in {name}: {first} and {value}")
        merged = cls(**parameters)
        parts = [(model._features, model._summary) for model in models if model.n_seen]
        if parts:
            for features, _ in parts:
                merged._features = merged._features.including(features.names)
            shards.join(merged._summary, merged._features, parts)
            merged._checkpoint()
            merged._warn()
        return merged
