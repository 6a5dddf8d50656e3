"""The fitted functions: small neural networks, whose weights are in the `.npz` files here.

`python -m tests.fitting` fits them anew, to simulated streams.
"""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from chc_stream.arrays import Floats

FOLDER = Path(__file__).parent
LAYERS = 3
Measures = Mapping[str, Floats]


class Network:
    """Named measures in, log odds out. It is the mean of a few fits, each with its own layers."""

    def __init__(self, fitted: Mapping[str, Any]) -> None:
        self.names: list[str] = fitted["measures"].tolist()
        self.low, self.high, self.mean, self.scale = (
            fitted[key] for key in ("low", "high", "mean", "scale")
        )
        self.layers = [
            (fitted[f"weights_{i}"].astype(np.float32), fitted[f"biases_{i}"].astype(np.float32))
            for i in range(LAYERS)
        ]

    def log_odds(self, measures: Measures) -> Floats:
        # Past the range that it was fitted on, a network says anything.
        values = np.array([measures[name] for name in self.names]).T.clip(self.low, self.high)
        signals = ((values - self.mean) / self.scale).astype(np.float32)
        for weights, biases in self.layers[:-1]:
            signals = np.maximum(signals @ weights + biases, 0)
        weights, biases = self.layers[-1]
        return (signals @ weights + biases).mean(axis=0, dtype=float).ravel()


@cache
def fitted(name: str) -> Network:
    """Return the network for `"merges"` or for `"noise"`."""
    with np.load(FOLDER / f"{name}.npz") as arrays:
        return Network(arrays)
