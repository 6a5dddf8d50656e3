"""Learning a Dask array or frame: a learner for each partition, merged in a tree."""

from copy import copy
from typing import Any

from chc_stream.extras import require
from chc_stream.model import CHC

require("dask", "dask")

from dask.delayed import delayed

FAN_IN = 4


def _learn(parameters: dict[str, Any], partition: Any) -> CHC:
    model = CHC(**parameters)
    model.learn_many(partition)
    return model


def _is_frame(data: Any) -> bool:
    if not hasattr(data, "to_delayed") or data.ndim != 2:
        raise ValueError("data must be a Dask data frame, or a Dask array of two dimensions")
    return hasattr(data, "columns")


def fit(data: Any, **parameters: Any) -> CHC:
    """Return a `CHC(**parameters)` that has learned every row. Only summaries travel.

    Examples
    --------
    >>> import dask.array, numpy
    >>> data = dask.array.from_array(numpy.array([[0], [9], [0.1], [9.1]]), chunks=2)
    >>> model = fit(data, eps=1, threshold=0.45)
    >>> predict(model, data).compute()
    array([0, 1, 0, 1])
    """
    CHC(**parameters)  # a bad parameter fails here, not on a worker
    partitions = (
        data.to_delayed() if _is_frame(data) else data.rechunk({1: -1}).to_delayed().ravel()
    )
    models = [delayed(_learn)(parameters, partition) for partition in partitions]
    while len(models) > 1:
        models = [delayed(CHC.merge)(models[i : i + FAN_IN]) for i in range(0, len(models), FAN_IN)]
    return models[0].compute()


def predict(model: CHC, data: Any) -> Any:
    """Label every row lazily, by the model as it is now: a Dask array, or a series."""
    label = copy(model).predict_many
    if _is_frame(data):
        return data.map_partitions(label, meta=("cluster", "int64"))
    return data.rechunk({1: -1}).map_blocks(label, drop_axis=1, dtype="int64")
