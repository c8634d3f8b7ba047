"""Inference in a two-state linear-chain conditional random field (CRF)."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import accumulate
from math import exp, log1p
from typing import Any

import numpy as np

from triasa.core.arrays import Floats

# Each field of Crf, and its key in weights.npz. The keys are part of the file format.
_STORED_KEYS = {"feature_weights": "weights", "transition_weights": "transitions"}
_MAX_LOG_ODDS = 300.0  # keeps exp() finite


@dataclass(frozen=True)
class Crf:
    feature_weights: Floats  # (features,); positive favours exposed
    transition_weights: Floats  # (2, 2), indexed [from, to]; 0 is buried and 1 exposed

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Floats]) -> Crf:
        return cls(**{field: arrays[key] for field, key in _STORED_KEYS.items()})

    def to_arrays(self) -> dict[str, Any]:
        return {key: getattr(self, field) for field, key in _STORED_KEYS.items()}

    def compute_log_odds(self, features: Floats) -> Floats:
        """Return the marginal log-odds of exposure along one chain, by the forward-backward algorithm."""
        emissions = (features @ self.feature_weights).astype(np.float64)
        forward = _compute_forward_messages(emissions, self.transition_weights)
        backward = _compute_forward_messages(emissions[::-1], self.transition_weights.T)[::-1]
        return emissions + forward + backward


def _compute_forward_messages(emissions: Floats, transition_weights: Floats) -> Floats:
    """Return the log-odds that each position receives from all positions before it."""
    (stay_buried, to_exposed), (to_buried, stay_exposed) = transition_weights.tolist()

    def propagate_message(message: float, emission: float) -> float:
        log_odds = min(message + emission, _MAX_LOG_ODDS)
        exposed_score = to_exposed + log1p(exp(log_odds + stay_exposed - to_exposed))
        return exposed_score - stay_buried - log1p(exp(log_odds + to_buried - stay_buried))

    return np.array(list(accumulate(emissions[:-1].tolist(), propagate_message, initial=0.0)))
