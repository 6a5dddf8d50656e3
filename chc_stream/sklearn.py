"""`CHC` as a scikit-learn estimator."""

from typing import Any, Self

import numpy as np

from chc_ref.competition import REACH
from chc_stream.arrays import Floats, Ints
from chc_stream.extras import require
from chc_stream.inputs.batches import Batch
from chc_stream.inputs.features import Features
from chc_stream.model import CHC

require("sklearn", "sklearn")

from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import check_is_fitted, validate_data


class CHCClusterer(ClusterMixin, BaseEstimator):  # type: ignore[misc]
    """Competitive hierarchical clustering. The parameters are those of `CHC`.

    Attributes
    ----------
    model_
        The `CHC` inside. Its features have the names of a frame's columns.
    labels_
        The labels of the rows last fitted. Clusters are numbered from 0, so a number
        may change with `partial_fit`; `model_` has the lasting ones.

    Examples
    --------
    >>> CHCClusterer(eps=1, threshold=0.45).fit([[0], [0.9], [1.5], [2], [9]]).labels_
    array([0, 0, 0, 0, 1])
    """

    def __init__(
        self,
        eps: float | None = None,
        threshold: float | None = None,
        *,
        k: int | None = None,
        half_life: float | None = None,
        metric: str = "euclidean",
        scale: bool = False,
        reach: float = REACH,
        relative: bool = True,
        window: int | None = None,
        max_sub_clusters: int | None = None,
    ) -> None:
        self.eps, self.threshold, self.k, self.half_life = eps, threshold, k, half_life
        self.metric, self.scale, self.reach, self.relative = metric, scale, reach, relative
        self.window, self.max_sub_clusters = window, max_sub_clusters

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Learn the rows from an empty model. A row with a NaN, or of weight 0, is left out."""
        model = CHC(**self.get_params())
        rows, weights = self._weighted_rows(X, sample_weight, reset=True)
        if not weights.any():
            raise ValueError("there is nothing to learn: every row has a NaN or a weight of zero")
        return self._learn(model, rows, weights)

    def partial_fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Learn more rows.

        A new `k`, `threshold` or `relative` applies to all rows so far. The other
        parameters shaped the summary, so a change in them needs `fit`.
        """
        wanted = CHC(**self.get_params())
        model = getattr(self, "model_", wanted)
        rows, weights = self._weighted_rows(X, sample_weight, reset=model is wanted)
        parameters = {name: getattr(wanted, name) for name in self.get_params()}
        if changes := {n: value for n, value in parameters.items() if value != getattr(model, n)}:
            try:
                model.mutate(changes)
            except ValueError as error:
                raise ValueError(f"{error}: call fit to start again") from None
        return self._learn(model, rows, weights)

    def predict(self, X: Any) -> Ints:
        """Label the rows; -1 is in no cluster, as is a row with a NaN."""
        check_is_fitted(self, "model_")
        return self._labels(self._rows(X, reset=False))

    def score_samples(self, X: Any) -> Floats:
        """Return minus `model_.score_many`: in scikit-learn, lower is more unusual. NaN stays."""
        check_is_fitted(self, "model_")
        rows = self._rows(X, reset=False)
        whole, scores = ~np.isnan(rows).any(axis=1), np.full(len(rows), np.nan)
        scores[whole] = -self.model_.score_many(rows[whole])
        return scores

    def _rows(self, X: Any, reset: bool) -> Floats:
        """Validate as scikit-learn does, but keep the gaps that it would fill with numbers."""
        rows = validate_data(self, X, reset=reset, ensure_all_finite="allow-nan")
        if rows.dtype.kind not in "biuf":
            Batch(X).check(Features([], sparse=True))  # names the cell that is no number
        gaps = np.ma.getmask(X)
        if hasattr(X, "column_names"):  # Arrow, which loses the nulls of a dictionary
            gaps = np.column_stack([column.is_null() for column in X.columns])
        return np.where(gaps, np.nan, rows) if gaps.any() else rows

    def _weighted_rows(self, X: Any, sample_weight: Any, reset: bool) -> tuple[Floats, Floats]:
        rows = self._rows(X, reset)
        weights = Batch(rows).weights(sample_weight, least=0)
        return rows, np.where(np.isnan(rows).any(axis=1), 0, weights)

    def _learn(self, model: CHC, rows: Floats, weights: Floats) -> Self:
        kept = np.flatnonzero(weights)
        if len(kept) and not model.n_seen and hasattr(self, "feature_names_in_"):
            # The first point names the features; the columns of arrays then follow it.
            first, kept = kept[0], kept[1:]
            model.learn_one(
                dict(zip(self.feature_names_in_, rows[first], strict=True)), weights[first]
            )
        model.learn_many(rows if len(kept) == len(rows) else rows[kept], weights[kept])
        self.model_: CHC = model
        self.labels_ = self._labels(rows)
        return self

    def _labels(self, rows: Floats) -> Ints:
        whole = ~np.isnan(rows).any(axis=1)
        lasting = np.full(len(rows), -1)
        lasting[whole] = self.model_.predict_many(rows if whole.all() else rows[whole])
        return np.searchsorted([-1, *sorted(self.model_.centers)], lasting) - 1
