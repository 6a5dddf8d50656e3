"""Fitting a network with scikit-learn, and turning it into the plain data that ships."""

import numpy as np
from sklearn.neural_network import MLPClassifier

from chc_stream.choice.judge import LAYERS

ROUND_SIZE = 400_000
FIRST_RATE, LAST_RATE = 5e-3, 5e-5
PENALTY, JITTER = 0.04, 0.05  # both keep a network from learning its streams by heart


def _standardized(examples):
    mean = np.average(examples.measures, 0, examples.weights)
    scale = np.average((examples.measures - mean) ** 2, 0, examples.weights) ** 0.5
    return mean, scale


def fit(examples, hidden, seed, rounds):
    """Return one network's weights and biases. Examples are drawn as often as they weigh."""
    rng, (mean, scale) = np.random.default_rng(seed), _standardized(examples)
    inputs = ((examples.measures - mean) / scale).astype(np.float32)
    chances = examples.weights / examples.weights.sum()
    network = MLPClassifier(hidden, alpha=PENALTY, batch_size=1024, random_state=seed)
    for rate in np.linspace(FIRST_RATE**0.7, LAST_RATE**0.7, rounds) ** (1 / 0.7):
        rows = rng.choice(len(inputs), ROUND_SIZE, p=chances)
        jitter = JITTER * rng.standard_normal((ROUND_SIZE, inputs.shape[1]), np.float32)
        # A warm start keeps the weights, and takes up the new rate.
        network.set_params(learning_rate_init=rate, warm_start=True, max_iter=1)
        network.fit(inputs[rows] + jitter, rng.random(ROUND_SIZE) < examples.targets[rows])
    return network.coefs_, network.intercepts_


def as_data(examples, fits):
    """Return what `chc_stream.choice.judge.Network` reads."""
    mean, scale = _standardized(examples)
    low, high = examples.measures.min(axis=0), examples.measures.max(axis=0)
    data = {
        "measures": np.array(examples.names),
        "low": low,
        "high": high,
        "mean": mean,
        "scale": scale,
    }
    for i in range(LAYERS):
        data[f"weights_{i}"] = np.array([weights[i] for weights, _ in fits], np.float16)
        data[f"biases_{i}"] = np.array([biases[i][None] for _, biases in fits], np.float16)
    return data
