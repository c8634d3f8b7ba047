"""The trained head: an ensemble of small networks that mix each residue with its neighbours and contacts.

The string literals passed to a `ParameterReader` are the keys of weights.npz. They must never change.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from triasa.core.contexts import SYMBOLS, encode_sequence
from triasa.prediction.esm.backend import Array, Backend, Linear
from triasa.prediction.esm.distribution import BIN_EDGES
from triasa.prediction.esm.encoder import CONTACT_COUNT, Embedding

type ParameterReader = Callable[[str, tuple[int, ...]], Array]  # from a stored key and its shape
type Dropout = Callable[[Array, float], Array]  # from activations and a dropout rate

FEATURE_MEAN_KEY, FEATURE_SCALE_KEY = "mean", "scale"
STATE_PROJECTION_KEY, AA_EMBEDDINGS_KEY = "states", "aa.weight"

_NEIGHBOUR_OFFSETS = np.arange(-4, 5)  # one helical turn on each side
_SCALAR_FEATURE_COUNT = 4 + CONTACT_COUNT
_MESSAGE_SIZE = 64
_BIN_COUNT = len(BIN_EDGES) + 1
_INPUT_DROPOUT_RATE, _BLOCK_DROPOUT_RATE = 0.2, 0.1


class HeadConfig(NamedTuple):
    encoder_layers: Sequence[int]  # numbered from 1
    encoder_width: int
    hidden_size: int
    block_count: int
    member_count: int
    ss_states: str  # the DSSP letter of each secondary structure output

    @property
    def feature_count(self) -> int:
        return len(self.encoder_layers) * self.encoder_width


class HeadInputs(NamedTuple):
    """The inputs that all members share, with one row per residue."""

    states: Array  # (n, feature_count), standardized
    aa: Array  # (n,)
    scalar_features: Array  # (n, _SCALAR_FEATURE_COUNT)
    neighbour_rows: Array  # (n, len(_NEIGHBOUR_OFFSETS))
    neighbour_mask: Array  # (n, len(_NEIGHBOUR_OFFSETS), 1): 0 beyond either end of the sequence
    contact_rows: Array  # (n, CONTACT_COUNT)
    contact_features: Array  # (n, CONTACT_COUNT, 2): the strength and sequence separation of each contact


class _LayerReader(NamedTuple):
    """Creates layers from the parameters whose keys start with `prefix`."""

    read_parameter: ParameterReader
    backend: Backend
    prefix: str

    def read_array(self, key: str, *shape: int) -> Array:
        return self.read_parameter(self.prefix + key, shape)

    def read_affine(self, key: str, *weight_shape: int) -> tuple[Array, Array]:
        return self.read_array(f"{key}.weight", *weight_shape), self.read_array(
            f"{key}.bias", weight_shape[0]
        )

    def read_linear(self, key: str, input_size: int, output_size: int) -> Linear:
        return self.backend.create_linear(*self.read_affine(key, output_size, input_size))

    def read_convolution(self, key: str, input_size: int, output_size: int) -> Linear:
        """Return a linear function of the concatenated inputs of a residue's neighbours."""
        weight, bias = self.read_affine(key, output_size, input_size, 1, len(_NEIGHBOUR_OFFSETS))
        return self.backend.create_linear(weight[:, :, 0].mT.reshape(output_size, -1), bias)


class _ResidualBlock:
    def __init__(self, reader: _LayerReader, hidden_size: int) -> None:
        self._backend = reader.backend
        self._norm = reader.read_affine("norm", hidden_size)
        self._message_projection = reader.read_linear("narrow", hidden_size, 2 * _MESSAGE_SIZE)
        self._neighbour_convolution = reader.read_convolution("along", _MESSAGE_SIZE, hidden_size)
        self._contact_gate = reader.read_affine("gate", 2, 2)
        self._contact_projection = reader.read_linear("across", 2 * _MESSAGE_SIZE, hidden_size)
        self._self_projection = reader.read_linear("own", hidden_size, hidden_size)
        self._output_projection = reader.read_linear("out", hidden_size, hidden_size)

    def __call__(self, x: Array, inputs: HeadInputs, apply_dropout: Dropout) -> Array:
        backend, xp = self._backend, self._backend.xp
        normalized = backend.apply_layer_norm(x, *self._norm)
        messages = self._message_projection(normalized)
        neighbour_messages = messages[:, :_MESSAGE_SIZE][inputs.neighbour_rows] * inputs.neighbour_mask
        gate_weight, gate_bias = self._contact_gate
        gates = (1 + xp.tanh((inputs.contact_features @ gate_weight.T + gate_bias) / 2)) / 2  # the sigmoid
        contact_weights = gates * xp.tanh(inputs.contact_features[..., :1]) / 2
        contact_messages = contact_weights.mT @ messages[:, _MESSAGE_SIZE:][inputs.contact_rows]
        hidden = (
            self._self_projection(normalized)
            + self._neighbour_convolution(neighbour_messages.reshape(len(x), -1))
            + self._contact_projection(contact_messages.reshape(len(x), -1))
        )
        return x + self._output_projection(apply_dropout(backend.apply_gelu(hidden), _BLOCK_DROPOUT_RATE))


class _EnsembleMember:
    def __init__(self, reader: _LayerReader, config: HeadConfig) -> None:
        hidden_size = config.hidden_size
        self._backend = reader.backend
        self._state_projection = reader.read_linear(STATE_PROJECTION_KEY, config.feature_count, hidden_size)
        self._aa_embeddings = reader.read_array(AA_EMBEDDINGS_KEY, len(SYMBOLS), hidden_size)
        self._scalar_projection = reader.read_linear("facts", _SCALAR_FEATURE_COUNT, hidden_size)
        self._blocks = [
            _ResidualBlock(reader._replace(prefix=f"{reader.prefix}blocks.{index}."), hidden_size)
            for index in range(config.block_count)
        ]
        self._norm = reader.read_affine("norm", hidden_size)
        self._output_projection = reader.read_linear("out", hidden_size, _BIN_COUNT + len(config.ss_states))

    def __call__(self, inputs: HeadInputs, apply_dropout: Dropout = lambda x, rate: x) -> tuple[Array, Array]:
        """Return the RSA `cdf` (n, len(BIN_EDGES)) and the probabilities of `ss_states` (n, states)."""
        backend = self._backend
        x = apply_dropout(self._state_projection(inputs.states), _INPUT_DROPOUT_RATE)
        x = x + self._aa_embeddings[inputs.aa] + self._scalar_projection(inputs.scalar_features)
        for block in self._blocks:
            x = block(x, inputs, apply_dropout)
        logits = self._output_projection(backend.apply_layer_norm(x, *self._norm))
        bin_probabilities = _compute_softmax(logits[:, :_BIN_COUNT], backend)
        return bin_probabilities.cumsum(1)[:, :-1], _compute_softmax(logits[:, _BIN_COUNT:], backend)


class Head:
    def __init__(self, read_parameter: ParameterReader, config: HeadConfig, backend: Backend) -> None:
        self._backend = backend
        self._feature_mean = read_parameter(FEATURE_MEAN_KEY, (config.feature_count,))
        self._feature_scale = read_parameter(FEATURE_SCALE_KEY, (config.feature_count,))
        self.members = [
            _EnsembleMember(_LayerReader(read_parameter, backend, f"members.{index}."), config)
            for index in range(config.member_count)
        ]

    def build_inputs(
        self, sequences: Sequence[str], embedding: Embedding, in_complex: Sequence[bool] | None = None
    ) -> HeadInputs:
        """`in_complex` marks the training chains from entries with several chains. Prediction marks none."""
        backend, xp = self._backend, self._backend.xp
        lengths = np.array([len(sequence) for sequence in sequences])
        rows = np.arange(lengths.sum())
        positions = rows - np.repeat(lengths.cumsum() - lengths, lengths)
        row_lengths = np.repeat(lengths, lengths)
        sequence_features = [
            np.exp(-positions / 3),
            np.exp((positions + 1 - row_lengths) / 3),
            (200 / (row_lengths + 20)) ** (1 / 3) - 1,  # the surface-to-volume ratio of a sphere
            np.repeat(in_complex or [False] * len(sequences), lengths),
        ]
        neighbour_positions = positions[:, None] + _NEIGHBOUR_OFFSETS
        has_neighbour = (neighbour_positions >= 0) & (neighbour_positions < row_lengths[:, None])
        strengths = xp.log1p(embedding.contact_scores / 4)
        separations = backend.convert_array(xp.log1p(abs(embedding.contact_offsets))) - 2.5
        return HeadInputs(
            states=(embedding.states.reshape(len(rows), -1) - self._feature_mean) * self._feature_scale,
            aa=backend.convert_array(encode_sequence("".join(sequences)).astype(np.int64)),
            scalar_features=xp.concat(
                [backend.convert_array(np.stack(sequence_features, 1)), strengths], axis=1
            ),
            neighbour_rows=backend.convert_array(rows[:, None] + _NEIGHBOUR_OFFSETS * has_neighbour),
            neighbour_mask=backend.convert_array(has_neighbour[..., None].astype(np.float32)),
            contact_rows=backend.convert_array(rows[:, None]) + embedding.contact_offsets,
            contact_features=xp.stack([strengths, separations], 2),
        )

    def predict(self, sequences: Sequence[str], embedding: Embedding) -> tuple[np.ndarray, np.ndarray]:
        """Return the members' mean `cdf` and secondary structure probabilities, as NumPy arrays."""
        inputs = self.build_inputs(sequences, embedding)
        cdfs, ss_probabilities = zip(*(member(inputs) for member in self.members), strict=True)
        to_numpy, member_count = self._backend.to_numpy, len(self.members)
        return to_numpy(sum(cdfs) / member_count), to_numpy(sum(ss_probabilities) / member_count)


def _compute_softmax(logits: Array, backend: Backend) -> Array:
    weights = backend.xp.exp(logits - backend.xp.amax(logits, 1)[:, None])
    return weights / weights.sum(1)[:, None]
