"""Gradient descent on the parameters of a head."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from triasa.core.arguments import ProgressCallback
from triasa.prediction.esm.backend import Backend
from triasa.prediction.esm.distribution import BIN_EDGES
from triasa.prediction.esm.head import (
    AA_EMBEDDINGS_KEY,
    FEATURE_MEAN_KEY,
    FEATURE_SCALE_KEY,
    STATE_PROJECTION_KEY,
    Head,
    HeadConfig,
)
from triasa.training.esm.cache import EmbeddingCache
from triasa.training.esm.config import TrainingConfig
from triasa.training.esm.examples import Example, draw_batches

type Parameters = dict[str, Tensor]  # by stored key

_STANDARDIZATION_SAMPLE_SIZE = 50  # sequences
_WARMUP_FRACTION = 0.04  # of all steps
_DROPOUT_MASK_ROW_COUNT = 32
_MIN_PROBABILITY = 1e-6


def create_head_parameters(
    config: HeadConfig, examples: Sequence[Example], cache: EmbeddingCache, backend: Backend
) -> Parameters:
    """Return random weights, and the standardization of the encoder's features on a sample of `examples`."""
    sample = examples[:: math.ceil(len(examples) / _STANDARDIZATION_SAMPLE_SIZE)]
    features = cache.read_embedding([example.sequence for example in sample]).states.flatten(1)
    parameters = {FEATURE_MEAN_KEY: features.mean(0), FEATURE_SCALE_KEY: 1 / features.std(0).clamp(min=0.01)}

    def create_parameter(key: str, shape: tuple[int, ...]) -> Tensor:
        if key not in parameters:
            if key.endswith(AA_EMBEDDINGS_KEY):
                values = 0.3 * torch.randn(shape)
            elif len(shape) > 1:
                values = _draw_uniform_weight(shape)
            else:  # a bias, or the weight of a layer normalization
                values = torch.zeros(shape) if key.endswith("bias") else torch.ones(shape)
            parameters[key] = backend.convert_array(values).requires_grad_()
        return parameters[key]

    Head(create_parameter, config, backend)
    return parameters


def fit_parameters(
    parameters: Parameters,
    head_config: HeadConfig,
    config: TrainingConfig,
    examples: Sequence[Example],
    cache: EmbeddingCache,
    backend: Backend,
    progress: ProgressCallback,
) -> None:
    """Minimize the loss on `examples` in place. `progress` counts batches."""
    rng = np.random.default_rng(config.seed)
    batches = [
        batch
        for _ in range(config.epoch_count)
        for batch in draw_batches(examples, config.batch_residue_count, rng)
    ]
    optimizer = _create_optimizer(parameters, config)
    warmup_step_count = _WARMUP_FRACTION * len(batches) + 1
    scheduler = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min((step + 1) / warmup_step_count, 1 - step / len(batches))
    )
    for step, batch in enumerate(batches, 1):
        # A head holds converted copies of the parameters, so it is rebuilt after each update.
        head = Head(lambda key, _: parameters[key], head_config, backend)
        _compute_loss(head, batch, cache, config, backend).backward()
        optimizer.step()
        optimizer.zero_grad()
        scheduler.step()
        progress(step, len(batches))


def _compute_loss(
    head: Head,
    batch: list[Example],
    cache: EmbeddingCache,
    config: TrainingConfig,
    backend: Backend,
) -> Tensor:
    """Sum over members: the log loss of `rsa < edge`, averaged over edges, and the weighted loss of `ss8`."""
    sequences, rsa_arrays, ss8_arrays, in_complex = zip(*batch, strict=True)
    rsa, ss8 = (
        backend.convert_array(np.concatenate(rsa_arrays)),
        backend.convert_array(np.concatenate(ss8_arrays)).long(),
    )
    is_below_edge, has_rsa = (rsa[:, None] < backend.convert_array(BIN_EDGES)).float(), rsa.isfinite().float()
    inputs = head.build_inputs(sequences, cache.read_embedding(sequences), in_complex)
    losses = []
    for member in head.members:
        states = _apply_feature_dropout(inputs.states, config.feature_dropout_rate)
        cdf, ss_probabilities = member(inputs._replace(states=states), functional.dropout)
        cdf = cdf.clamp(_MIN_PROBABILITY, 1 - _MIN_PROBABILITY)
        rsa_loss = functional.binary_cross_entropy(cdf, is_below_edge, has_rsa[:, None], reduction="sum")
        ss_log_probabilities = (ss_probabilities + _MIN_PROBABILITY).log()
        ss_loss = functional.nll_loss(ss_log_probabilities, ss8, ignore_index=-1, reduction="sum")
        losses.append(rsa_loss / len(BIN_EDGES) + config.ss_loss_weight * ss_loss)
    return torch.stack(losses).sum() / config.batch_residue_count


def _create_optimizer(parameters: Parameters, config: TrainingConfig) -> torch.optim.Optimizer:
    trainable = {key: tensor for key, tensor in parameters.items() if tensor.requires_grad}
    projections = [
        trainable.pop(key) for key in list(trainable) if key.endswith(f"{STATE_PROJECTION_KEY}.weight")
    ]
    groups: list[dict] = [
        {"params": list(trainable.values())},
        # With thousands of correlated inputs, one step changes these outputs more than a hidden layer's.
        {"params": projections, "lr": config.learning_rate / 4, "weight_decay": 10 * config.weight_decay},
    ]
    return torch.optim.AdamW(
        groups, config.learning_rate, betas=(0.9, 0.98), weight_decay=config.weight_decay, fused=True
    )


def _apply_feature_dropout(states: Tensor, rate: float) -> Tensor:
    """Dropout with a mask that repeats along the rows, because drawing a full mask is slow on a CPU."""
    mask = torch.rand(_DROPOUT_MASK_ROW_COUNT, states.shape[1], device=states.device) >= rate
    mask_rows = torch.arange(len(states), device=states.device) % _DROPOUT_MASK_ROW_COUNT
    return states * (mask / (1 - rate))[mask_rows]


def _draw_uniform_weight(shape: tuple[int, ...]) -> Tensor:
    bound = math.prod(shape[1:]) ** -0.5
    return torch.empty(shape).uniform_(-bound, bound)
