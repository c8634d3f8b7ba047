"""Fitting of a window network by Adam."""

from collections.abc import Callable
from math import ceil
from typing import Literal

import numpy as np
from threadpoolctl import threadpool_limits

from triasa.core.arguments import ProgressCallback, ignore_progress
from triasa.core.arrays import Floats
from triasa.prediction.network import INPUT_COUNT, Network, WindowInputs

type Loss = Literal["absolute", "squared", "cross_entropy"]

_MINIBATCH_SIZE = 256
_LEARNING_RATE = 0.004
_MIN_STEP_COUNT = 500
_WEIGHT_DECAY_SCALE = 20_000  # divided by the number of training residues, so a small set is regularised more

# The derivative of each loss with respect to the output logits, from (outputs, targets).
_LOSS_DERIVATIVES: dict[Loss, Callable[[Floats, Floats], Floats]] = {
    "absolute": lambda outputs, targets: np.sign(outputs - targets) * outputs * (1 - outputs),
    "squared": lambda outputs, targets: 2 * (outputs - targets) * outputs * (1 - outputs),
    "cross_entropy": lambda outputs, targets: outputs - targets,
}


def compute_gradients(network: Network, inputs: Floats, targets: Floats, loss: Loss) -> list[Floats]:
    """Return the gradients of the mean loss, in the order of the network's fields."""
    hidden, outputs = network.compute_activations(inputs)
    output_delta = _LOSS_DERIVATIVES[loss](outputs, targets) / len(inputs)
    hidden_delta = output_delta @ network.output_weights.T * (1 - hidden**2)
    return [
        inputs.T @ hidden_delta,
        hidden_delta.sum(axis=0),
        hidden.T @ output_delta,
        output_delta.sum(axis=0),
    ]


def fit_network(
    inputs: WindowInputs,
    targets: Floats,
    *,
    loss: Loss,
    hidden_size: int,
    epoch_count: int,
    seed: int,
    progress: ProgressCallback = ignore_progress,
) -> Network:
    """Train on the rows of `targets`, of shape (n, outputs), that have no NaN."""
    rng = np.random.default_rng(seed)
    targets = targets.astype(np.float32)
    labelled_rows = np.flatnonzero(np.isfinite(targets).all(axis=1))
    initial_values = [
        rng.normal(0, 0.3 / np.sqrt(INPUT_COUNT), (INPUT_COUNT, hidden_size)),
        np.zeros(hidden_size),
        rng.normal(0, 1 / np.sqrt(hidden_size), (hidden_size, targets.shape[1])),
        np.zeros(targets.shape[1]),
    ]
    parameters = [array.astype(np.float32) for array in initial_values]
    network = Network(*parameters)
    moments = [(np.zeros_like(array), np.zeros_like(array)) for array in parameters]
    steps_per_epoch = ceil(len(labelled_rows) / _MINIBATCH_SIZE)
    epoch_count = max(epoch_count, ceil(_MIN_STEP_COUNT / steps_per_epoch))
    weight_decay = min(_WEIGHT_DECAY_SCALE / len(labelled_rows), 1)
    step = 0
    with threadpool_limits(1, user_api="blas"):  # a minibatch is too small to gain from threads
        for epoch in range(epoch_count):
            for rows in np.array_split(rng.permutation(labelled_rows), steps_per_epoch):
                learning_rate = _LEARNING_RATE * (1 - step / (epoch_count * steps_per_epoch))
                step += 1
                step_size = learning_rate * (1 - 0.999**step) ** 0.5 / (1 - 0.9**step)
                gradients = compute_gradients(network, inputs[rows], targets[rows], loss)
                for array, gradient, (mean, mean_square) in zip(parameters, gradients, moments, strict=True):
                    mean += 0.1 * (gradient - mean)
                    mean_square += 0.001 * (gradient**2 - mean_square)
                    array -= step_size * mean / (np.sqrt(mean_square) + 1e-8)
                parameters[0] *= 1 - learning_rate * weight_decay
            progress(epoch + 1, epoch_count)
    return network
