"""`CHC`, the River learner. It checks what callers give, and hands the work on.

A point's way in:

1. `inputs` checks it, and scales it or maps it for the metric.
2. `learner` holds it in a queue, and then adds it to the `state`, whose summary it joins:
   that of `paper_rule` if `eps` is given, and otherwise that of `summary.folding`.
3. From time to time the summary is clustered: by `paper_learner`, with the paper's
   threshold, or by `live_learner`, with the judge in `choice`.
4. `identity` matches the new clusters to the old, so that labels last.
5. `predictor` gives a point the label of its sub-cluster.
"""

import os
import warnings
from collections.abc import Hashable, Iterable, Mapping
from copy import copy
from dataclasses import replace
from datetime import timedelta
from typing import Any, Self

import numpy as np
from river import base

from chc_ref import dsv
from chc_ref.competition import REACH
from chc_ref.indices import PAPER_INDICES
from chc_ref.points import in_range
from chc_ref.report import Report
from chc_stream import settings, shards, storage
from chc_stream.arrays import Floats, Ints
from chc_stream.choice import Constraints, cluster
from chc_stream.choice.explanation import Explanation
from chc_stream.debugging import debug
from chc_stream.description import Description, describe
from chc_stream.files import replacing
from chc_stream.identity import Clusters, Event
from chc_stream.inputs.batches import Batch
from chc_stream.inputs.features import WEIGHTS
from chc_stream.inputs.times import as_given
from chc_stream.predictor import Predictor
from chc_stream.state import State


class CHC(base.Clusterer):
    """Competitive hierarchical clustering of a stream, in one pass and bounded memory.

    What you leave out is chosen from the data. With both `eps` and `threshold`,
    the paper's rule applies untouched. Features of different units need `scale=True`.

    Parameters
    ----------
    eps
        The radius of a sub-cluster.
    threshold
        Two sub-clusters merge if their link outweighs this share of their points.
    k
        The number of clusters, if you know it. Not with `threshold`.
    half_life
        A point's weight halves after this many more points or, given a `timedelta`, after
        this long by the times passed as `t`. By default it never fades.
    metric
        `"euclidean"`; `"cosine"`, where `eps` is 1 less the cosine; or `"haversine"`, for
        latitude and longitude in degrees, where `eps` is in km. The latitude comes first,
        unless the names say otherwise.
    scale
        If true, each feature is divided by its running standard deviation, for the old
        points as for the new. `eps` is then in those units; centres stay in yours.
    sparse
        If true, an absent feature is 0 and new features may appear.
    reach
        How many radii away a centre still counts, for links and for predictions.
    relative
        If false, `threshold` is the limit on a link's weight itself.
    window
        How many of the newest points are kept as they are. With `eps`, their votes are not yet
        final. By default 8,192, or 4,096 if `eps` is given.
    max_sub_clusters
        The cap on the summary: by default 10,000 if `eps` is given, and otherwise 1,500,
        which grows up to 6,000 where the data has that many separate clusters.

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
        half_life: float | timedelta | None = None,
        metric: str = "euclidean",
        scale: bool = False,
        sparse: bool = False,
        reach: float = REACH,
        relative: bool = True,
        window: int | None = None,
        max_sub_clusters: int | None = None,
    ) -> None:
        p = settings.checked(
            eps=eps, threshold=threshold, k=k, half_life=half_life, metric=metric, scale=scale,
            sparse=sparse, reach=reach, relative=relative, window=window,
            max_sub_clusters=max_sub_clusters,
        )  # fmt: skip
        self.eps, self.threshold, self.k = p["eps"], p["threshold"], p["k"]
        self.half_life, self.metric, self.scale = p["half_life"], p["metric"], p["scale"]
        self.sparse, self.reach, self.relative = p["sparse"], p["reach"], p["relative"]
        self.window, self.max_sub_clusters = p["window"], p["max_sub_clusters"]
        self._window_given = window is not None
        self._learner = settings.empty_learner(p)
        self._warned: set[str] = set()

    def _get_params(self) -> dict[str, Any]:
        # A default window depends on `eps`, so a clone must work out its own.
        return super()._get_params() | ({} if self._window_given else {"window": None})

    @property
    def _mutable_attributes(self) -> set[str]:
        return {"k", "threshold", "relative"}

    def clone(
        self, new_params: dict[str, Any] | None = None, include_attributes: bool = False
    ) -> Self:
        """Return a new, empty model, perhaps with other parameters.

        With `include_attributes` it keeps what was learned, so only what `mutate` takes can change.
        """
        clone = super().clone(new_params)
        if include_attributes and self.n_seen:
            names = new_params or {}
            changes = {
                name: names[name] for name in names if getattr(clone, name) != getattr(self, name)
            }
            clone = copy(self)
            if changes:
                clone.mutate(changes)
        return clone

    def mutate(self, new_attrs: dict[str, Any]) -> None:
        """Change `k`, `threshold` or `relative`, and cluster what has been learned anew."""
        if fixed := sorted(new_attrs.keys() - self._mutable_attributes):
            raise ValueError(f"{', '.join(fixed)} cannot change in an existing model")
        checked = self.clone(new_attrs)
        learner, state = checked._learner, self._learner.state
        learner.restart(learner.choose(state, afresh=True) if state.n_seen else state)
        super().mutate({name: getattr(checked, name) for name in new_attrs})
        self._learner = learner

    def learn_one(self, x: Mapping[Any, Any], w: float = 1.0, t: Any = None) -> None:
        """Learn one point, of weight `w`. Bad input raises and changes nothing.

        `t` is its time: a `datetime`, a NumPy `datetime64`, or a number of seconds.
        """
        if type(w) is not float or w != 1.0:
            w = in_range(w, "w", *WEIGHTS)
        if state := self._learner.learn_one(x, w, t):
            self._warn(state)

    def learn_many(self, X: Any, w: Any = None, t: Any = None) -> None:
        """Learn the rows of an array or data frame.

        `w` and `t` are each one value, or one for each row. A bad row keeps the whole batch
        out. After an interruption, `n_seen` says how many rows went in.
        """
        batch = self._batch(X)
        if batch.size:
            self._learner.learn_many(batch, w, t)
            self._warn(self._learner.state)

    def _warn(self, state: State) -> None:
        for kind, message in state.summary.warnings():
            if kind not in self._warned:
                self._warned.add(kind)
                warnings.warn(message, stacklevel=3)

    def _batch(self, X: Any) -> Batch:
        return Batch(X, self._learner.space.features.categories)

    def predict_one(self, x: Mapping[Any, Any]) -> int:
        """Return the label of a point; -1 if it is in no cluster."""
        predictor = self._learner.quick_predictor()
        return predictor.label_one(predictor.read(x))

    def predict_many(self, X: Any, k: int | None = None) -> Any:
        """Label every row: an array for an array, a series for a data frame.

        With `k`, the labels are -1 and 0 to `k - 1`, of the clusters that `mutate({"k": k})`
        would give. The model's own clusters stay as they are.
        """
        batch = self._batch(X)
        predictor = self._learner.predictor() if k is None else self._predictor_with(k)
        labels = np.empty(batch.size, np.int64)
        for rows, points in predictor.read_blocks(batch):
            labels[rows] = predictor.label_many(points)
        return batch.as_series(labels, "cluster")

    def _predictor_with(self, k: int) -> Predictor:
        k, state = settings.whole(k, "k", 1, settings.MOST_CLUSTERS), self._learner.state
        if not state.n_seen:
            return Predictor(state)
        table, eps = state.summary.table, state.space.metric.chord(self.eps or 0)
        choice = cluster(table, Constraints(k, None, self.reach, eps))
        return Predictor(
            replace(state, clusters=Clusters().update(state.summary.now, table, *choice))
        )

    def predict_proba_one(self, x: Mapping[Any, Any]) -> dict[int, float]:
        """Return `{label: probability}` for -1 and every cluster. They add up to 1.

        The likeliest label is that of `predict_one`.

        Examples
        --------
        >>> model = CHC()
        >>> model.learn_many([[1], [2], [3], [4], [5], [51], [52], [53], [54], [55]])
        >>> {label: round(p, 1) for label, p in model.predict_proba_one({0: 3.5}).items()}
        {-1: 0.0, 0: 1.0, 1: 0.0}
        """
        predictor = self._learner.quick_predictor()
        values = predictor.read(x)
        point = predictor.space.inside_one(values) if predictor.at else values
        [row] = predictor.probabilities(np.array([point], float)).tolist()
        return dict(zip([-1, *predictor.names], row, strict=True))

    def predict_proba_many(self, X: Any) -> Any:
        """Do the same for every row: an array for an array, a data frame for a data frame.

        The columns are the labels in rising order, so `[-1, *model.centers]`.
        """
        batch, predictor = self._batch(X), self._learner.predictor()
        probabilities = np.empty((batch.size, 1 + len(predictor.names)))
        for rows, points in predictor.read_blocks(batch):
            probabilities[rows] = predictor.probabilities(points)
        return batch.as_frame(probabilities, [-1, *predictor.names])

    def score_one(self, x: Mapping[Any, Any]) -> float:
        """Say how unusual a point is, from 0 to 1. A typical point scores about 0.5.

        Before anything is learned it is 0, and until 20 points are, it stays nearer to 0.5.
        """
        predictor = self._learner.quick_predictor()
        return predictor.score_one(predictor.read(x))

    def score_many(self, X: Any) -> Any:
        """Score every row: an array for an array, a series for a data frame."""
        batch, predictor = self._batch(X), self._learner.predictor()
        scores = np.empty(batch.size)
        for rows, points in predictor.read_blocks(batch):
            scores[rows] = predictor.score_many(points)
        return batch.as_series(scores, "score")

    def debug_one(self, x: Mapping[Any, Any]) -> str:
        """Say in words how `predict_one` labels a point, and which features set it apart."""
        predictor = self._learner.quick_predictor()
        return debug(predictor, predictor.read(x))

    def describe(self) -> Description:
        """Return a record for each cluster, the heaviest first. The list prints as a table."""
        state, labels = self.view()
        return describe(state.space, state.summary.table, labels)

    def explain(self, a: int, b: int) -> Explanation:
        """Say why two clusters are apart: the judge's verdict on the merge where they meet.

        Examples
        --------
        >>> model = CHC()
        >>> model.learn_many([[1], [2], [3], [4], [5], [51], [52], [53], [54], [55]])
        >>> model.explain(0, 1).probability < 0.1
        True
        """
        names = self._learner.predictor().names
        for label in a, b:
            if label not in names:
                raise ValueError(f"there is no cluster {label!r}: see model.centers for the labels")
        if a == b:
            raise ValueError(f"give two different clusters, not {a} twice")
        return self._learner.explain(int(a), int(b))

    def linkage(self) -> Floats:
        """Return the hierarchy as a SciPy linkage matrix, over `sub_centers` in their order.

        The two groups whose links weigh most, over the product of their weights, merge
        first. A height is the log of how much weaker a merge is than the first. Groups that
        no link joins merge last, the nearest first.
        """
        if len(self._learner.state.summary.table) < 2:
            return np.empty((0, 4))
        return self._learner.linkage()

    def evaluate(self) -> Report:
        """Let DSV compare the clusters in use with coarser and finer ones, from the summary."""
        if not self.n_seen:
            return dsv.fuse({name: [] for name in PAPER_INDICES})
        return self._learner.report()

    @property
    def centers(self) -> dict[int, dict[Hashable, float]]:
        """`{label: {feature: mean}}`, as of the last choice."""
        centers = self._learner.quick_predictor().centers
        return {label: dict(center) for label, center in centers.items()}

    @property
    def n_clusters(self) -> int:
        """The number of clusters."""
        return len(self._learner.quick_predictor().names)

    @property
    def n_seen(self) -> int:
        """The number of points learned."""
        return self._learner.n_seen

    @property
    def radius(self) -> float:
        """`eps`, or else a typical leader's radius, which is 0 until the summary first fills."""
        state = self._learner.state
        radii = state.summary.flushed.radii
        typical = float(np.median(radii[radii > 0])) if radii.any() else 0.0
        return self.eps or state.space.metric.distance(typical)

    @property
    def sub_centers(self) -> dict[int, dict[Hashable, float]]:
        """`{sub-cluster id: {feature: mean}}`. Ids count up from 0 and are never reused."""
        state = self._learner.state
        return state.space.named(state.summary.table.ids, state.summary.table.centers)

    @property
    def sub_counts(self) -> dict[int, float]:
        """`{sub-cluster id: weight}`, after fading."""
        table = self._learner.state.summary.table
        return dict(zip(table.ids.tolist(), table.weights.tolist(), strict=True))

    @property
    def links(self) -> dict[tuple[int, int], float]:
        """`{(id, higher id): weight}`, for the links that exist."""
        summary = self._learner.state.summary
        ids, links = summary.table.ids, summary.links()
        pairs = zip(ids[links.x].tolist(), ids[links.y].tolist(), strict=True)
        return dict(zip(pairs, links.weights.tolist(), strict=True))

    @property
    def events(self) -> list[Event]:
        """The newest 1,000 births, splits, merges and deaths, oldest first."""
        state = self._learner.state
        return [
            replace(e, time=as_given(e.time, state.space.time_kind))
            if isinstance(e.time, float)
            else e
            for e in state.clusters.events
        ]

    def view(self) -> tuple[State, Ints]:
        """Return the state and each sub-cluster's label, for `plot`. Not a stable interface."""
        state = self._learner.state
        return state, self._learner.predictor().labels_of(state.summary.table)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model to a file. A failure leaves an existing file whole."""
        with replacing(path) as file:
            storage.write(self.__getstate__(), file)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read a saved model. No code in the file is run."""
        model = cls.__new__(cls)
        with storage.reading(path) as saved:
            model.__setstate__(saved)
        return model

    def __getstate__(self) -> storage.Saved:
        return storage.flatten(self._get_params(), self._learner.state, self._warned)

    def __setstate__(self, saved: storage.Saved) -> None:
        storage.require_known(saved)
        CHC.__init__(self, **storage.parameters_of(saved))
        self._learner.restart(storage.restore(saved, self._learner.state))
        self._warned = set(saved["header"]["warned"])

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
        if states := [model._learner.state for model in models if model.n_seen]:
            learner = merged._learner
            learner.restart(learner.choose(shards.join(learner.state, states)))
            merged._warn(learner.state)
        return merged
