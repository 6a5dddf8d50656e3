"""`CHC` as a scikit-learn estimator."""

from typing import Any, Self

import numpy as np

from chc_ref.competition import REACH
from chc_stream.arrays import Ints
from chc_stream.extras import require
from chc_stream.model import CHC

require("sklearn", "sklearn")

from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import check_is_fitted, validate_data


class CHCClusterer(ClusterMixin, BaseEstimator):  # type: ignore[misc]
    """Competitive hierarchical clustering. The parameters are those of `CHC`.

    Attributes
    ----------
    model_
        The `CHC` inside.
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
        reach: float = REACH,
        relative: bool = True,
        window: int | None = None,
        max_sub_clusters: int | None = None,
    ) -> None:
        self.eps, self.threshold, self.k, self.half_life = eps, threshold, k, half_life
        self.reach, self.relative = reach, relative
        self.window, self.max_sub_clusters = window, max_sub_clusters

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the rows from an empty model."""
        return self._learn(CHC(**self.get_params()), X)

    def partial_fit(self, X: Any, y: Any = None) -> Self:
        """Learn more rows."""
        return self._learn(self.model_, X) if hasattr(self, "model_") else self.fit(X)

    def _learn(self, model: CHC, X: Any) -> Self:
        rows = validate_data(self, X, reset=not model.n_seen)
        model.learn_many(rows)
        self.model_: CHC = model
        self.labels_ = self._labels(rows)
        return self

    def predict(self, X: Any) -> Ints:
        """Label the rows; -1 is in no cluster."""
        check_is_fitted(self)
        return self._labels(validate_data(self, X, reset=False))

    def _labels(self, rows: Any) -> Ints:
        lasting = self.model_.predict_many(rows)
        return np.searchsorted([-1, *sorted(self.model_.centers)], lasting) - 1
