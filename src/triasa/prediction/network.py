"""A feed-forward network with one hidden layer, over a sliding window of profile rows."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from triasa.core.arrays import Floats
from triasa.core.contexts import UNKNOWN
from triasa.homology.substitution import load_blosum62
from triasa.prediction.model import Batch

_WINDOW_RADIUS = 8
_INPUTS_PER_POSITION = 21  # 20 scores, and a flag that is 1 beyond either terminus
_WINDOW_INPUT_COUNT = (2 * _WINDOW_RADIUS + 1) * _INPUTS_PER_POSITION
INPUT_COUNT = _WINDOW_INPUT_COUNT + 20 + 1  # then the chain's composition and length
_SCORE_SCALE = 0.25
_LENGTH_RANGE = (20, 1000)  # the length input is clipped to this
_CHUNK_SIZE = 1024  # residues whose inputs fit in a core's cache

# Each field of Network, and its key in weights.npz. The keys are part of the file format.
_STORED_KEYS = {
    "hidden_weights": "hidden_weights",
    "hidden_bias": "hidden_bias",
    "output_weights": "output_weights",
    "output_bias": "output_bias",
}


class WindowInputs:
    """The network's 378 inputs for each residue of a batch, built on indexing."""

    def __init__(self, batch: Batch) -> None:
        chain_count, residue_count = len(batch.lengths), len(batch.aa)
        self._chain_index = batch.sequence_index.astype(np.intp)
        self._window_starts = np.arange(residue_count) + _WINDOW_RADIUS * self._chain_index
        profile = load_blosum62()[batch.aa] if batch.pssm is None else batch.pssm
        row_count = residue_count + _WINDOW_RADIUS * (chain_count + 1)
        padded = np.zeros((row_count, _INPUTS_PER_POSITION), np.float32)
        padded[:, -1] = 1
        padded[self._window_starts + _WINDOW_RADIUS, -1] = 0
        padded[self._window_starts + _WINDOW_RADIUS, :-1] = profile * _SCORE_SCALE
        self._windows = sliding_window_view(padded.ravel(), _WINDOW_INPUT_COUNT)[::_INPUTS_PER_POSITION]
        code_count = UNKNOWN + 1
        counts = np.bincount(self._chain_index * code_count + batch.aa, minlength=chain_count * code_count)
        composition = counts.reshape(chain_count, -1)[:, :UNKNOWN] / batch.lengths[:, None]
        log_length = np.log(batch.lengths.clip(*_LENGTH_RANGE) / 200)
        self._chain_inputs = np.column_stack([10 * composition - 0.5, log_length]).astype(np.float32)

    def __len__(self) -> int:
        return len(self._chain_index)

    def __getitem__(self, residues: slice | NDArray[np.intp]) -> Floats:
        windows = self._windows[self._window_starts[residues]]
        return np.hstack([windows, self._chain_inputs[self._chain_index[residues]]])


@dataclass(frozen=True)
class Network:
    """A single output has a logistic activation; several outputs have a softmax."""

    hidden_weights: Floats
    hidden_bias: Floats
    output_weights: Floats
    output_bias: Floats

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Floats], prefix: str = "") -> Network:
        return cls(**{field: arrays[prefix + key] for field, key in _STORED_KEYS.items()})

    def to_arrays(self, prefix: str = "") -> dict[str, Any]:
        return {prefix + key: getattr(self, field) for field, key in _STORED_KEYS.items()}

    def predict(self, inputs: WindowInputs) -> Floats:
        """Return the outputs of all residues, with shape (n, outputs)."""
        chunks = (inputs[start : start + _CHUNK_SIZE] for start in range(0, len(inputs), _CHUNK_SIZE))
        return np.concatenate([self.compute_activations(chunk)[1] for chunk in chunks])

    def compute_activations(self, inputs: Floats) -> tuple[Floats, Floats]:
        """Return the activations of the hidden layer and of the output layer."""
        hidden = np.tanh(inputs @ self.hidden_weights + self.hidden_bias)
        logits = hidden @ self.output_weights + self.output_bias
        if logits.shape[1] == 1:
            return hidden, compute_sigmoid(logits)
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        return hidden, odds / odds.sum(axis=1, keepdims=True)


def compute_sigmoid(logits: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh(logits / 2)
