"""`CHC` as a scikit-learn estimator."""

from typing import Any, Self

import narwhals as nw
import numpy as np

from chc_ref.competition import REACH
from chc_stream.arrays import Floats, Ints
from chc_stream.extras import require
from chc_stream.imputation import is_whole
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
        The labels of the rows last fitted. After `fit`, clusters are numbered from 0 with no
        gaps. With `partial_fit` a number keeps its meaning, so one that ends leaves a gap.
    classes_
        -1, and the numbers in use: the columns of `predict_proba`.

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
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Learn the rows from an empty model. A row with a NaN, or of weight 0, is left out."""
        model = CHC(**self.get_params())
        rows, weights = self._weighted_rows(X, sample_weight, reset=True)
        if not weights.any():
            raise ValueError("there is nothing to learn: every row has a NaN or a weight of zero")
        return self._learn(model, rows, weights, {-1: -1})

    def partial_fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Learn more rows.

        A new `k`, `threshold` or `relative` applies to all rows so far. The other
        parameters shaped the summary, so a change in them needs `fit`.
        """
        wanted = CHC(**self.get_params())
        model = getattr(self, "model_", wanted)
        rows, weights = self._weighted_rows(X, sample_weight, reset=model is wanted)
        parameters = {name: getattr(wanted, name) for name in self.get_params()}
        numbers = {-1: -1} if model is wanted else self._numbering()
        if changes := {n: value for n, value in parameters.items() if value != getattr(model, n)}:
            try:
                model.mutate(changes)
            except ValueError as error:
                raise ValueError(f"{error}: call fit to start again") from None
        return self._learn(model, rows, weights, numbers)

    def predict(self, X: Any) -> Ints:
        """Label the rows; -1 is in no cluster, as is a row with a NaN."""
        check_is_fitted(self, "model_")
        return self._labels(self._rows(X, reset=False))

    def predict_proba(self, X: Any) -> Floats:
        """Return each row's probability of each of `classes_`. A row with a NaN is surely -1."""
        check_is_fitted(self, "model_")
        rows = self._rows(X, reset=False)
        whole, found = is_whole(rows), self.model_.predict_proba_many(_whole_rows(rows))
        probabilities = np.zeros((len(whole), found.shape[1]))
        probabilities[whole], probabilities[~whole, 0] = found, 1
        return probabilities[:, np.argsort(self._numbers_in_use())]

    @property
    def classes_(self) -> Ints:
        return np.sort(self._numbers_in_use())

    def _numbers_in_use(self) -> list[int]:
        return [*map(self._numbering().__getitem__, (-1, *self.model_.centers))]

    def score_samples(self, X: Any) -> Floats:
        """Return minus `model_.score_many`: in scikit-learn, lower is more unusual. NaN stays."""
        check_is_fitted(self, "model_")
        rows = self._rows(X, reset=False)
        scores = np.full(rows.shape[0], np.nan)
        scores[is_whole(rows)] = -self.model_.score_many(_whole_rows(rows))
        return scores

    def _rows(self, X: Any, reset: bool) -> Any:
        """Validate as scikit-learn does, but keep the gaps that it would fill with numbers."""
        if isinstance(frame := nw.from_native(X, pass_through=True), nw.DataFrame):
            decimals = [name for name, kind in frame.schema.items() if kind == nw.Decimal]
            X = frame.with_columns(nw.col(decimals).cast(nw.Float64)).to_native() if decimals else X
        rows = validate_data(
            self, X, reset=reset, accept_sparse="csr", ensure_all_finite="allow-nan"
        )
        if rows.dtype.kind not in "biuf":
            list(Batch(X).values(Features([], sparse=True)))  # names the cell that is no number
        gaps = np.ma.getmask(X)
        if hasattr(X, "column_names"):  # Arrow, which loses the nulls of a dictionary
            gaps = np.column_stack([column.is_null() for column in X.columns])
        return np.where(gaps, np.nan, rows) if gaps.any() else rows

    def _weighted_rows(self, X: Any, sample_weight: Any, reset: bool) -> tuple[Any, Floats]:
        rows = self._rows(X, reset)
        return rows, Batch(rows).weights(sample_weight, least=0) * is_whole(rows)

    def _learn(self, model: CHC, rows: Any, weights: Floats, numbers: dict[int, int]) -> Self:
        if weights.any() and not model.n_seen and hasattr(self, "feature_names_in_"):
            # The columns of the arrays then follow these names.
            model._learner.start_with(Features(self.feature_names_in_.tolist()))
        model.learn_many(rows if weights.all() else rows[weights > 0], weights[weights > 0])
        self.model_: CHC = model
        self._numbers = numbers
        self._numbers, self.labels_ = self._numbering(), self._labels(rows)
        return self

    def _numbering(self) -> dict[int, int]:
        """Return the number of each label that the model has had. A new one gets the next."""
        numbers = dict(getattr(self, "_numbers", {-1: -1}))  # a pickle from 0.2.0 has none
        for label in self.model_.centers:
            numbers.setdefault(label, len(numbers) - 1)
        return numbers

    def _labels(self, rows: Any) -> Ints:
        labels = np.full(rows.shape[0], -1)
        labels[is_whole(rows)] = self.model_.predict_many(_whole_rows(rows))
        present, which = np.unique(labels, return_inverse=True)
        return np.array(list(map(self._numbering().__getitem__, present.tolist())), int)[which]


def _whole_rows(rows: Any) -> Any:
    return rows if (whole := is_whole(rows)).all() else rows[whole]
