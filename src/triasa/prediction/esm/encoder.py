"""The forward pass of ESM-2 (Lin et al. 2023), on sequences that are concatenated without padding."""

from collections.abc import Callable, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from triasa.core.contexts import SYMBOLS, encode_sequence
from triasa.prediction.esm.backend import Array, Backend

CONTACT_COUNT = 8  # predicted contacts per residue

type WeightReader = Callable[[str], Array]  # from a key of the checkpoint, without "esm.", to its array

_START_TOKEN, _END_TOKEN = 0, 2
_RESIDUE_TOKENS = np.array([4 + "LAGVSERTIDPKQNFYMHWCX".index(symbol) for symbol in SYMBOLS[:-1]])
_EMBEDDING_SCALE = 1 - 0.15 * 0.8  # ESM-2 scales its input by the fraction of unmasked tokens in training
_ROTARY_BASE = 10_000
_MIN_CONTACT_SEPARATION = 3  # residues


class Embedding(NamedTuple):
    """The encoder's output for concatenated sequences, with one row per residue."""

    states: Array  # (n, layers, width), layer-normalized
    contact_offsets: Array  # (n, CONTACT_COUNT) index of the contact minus index of the residue; 0 for none
    contact_scores: Array  # (n, CONTACT_COUNT) descending and non-negative


class _SequenceGroup(NamedTuple):
    """Consecutive sequences of equal length, whose attention is computed in one batched product."""

    rows: slice
    contact_maps: Array  # (sequences, tokens, tokens), accumulated over layers


class _TransformerLayer:
    def __init__(self, read_weight: WeightReader, index: int, head_count: int, backend: Backend) -> None:
        def read_affine(name: str) -> tuple[Array, Array]:
            prefix = f"encoder.layer.{index}.{name}"
            return read_weight(f"{prefix}.weight"), read_weight(f"{prefix}.bias")

        def interleave_pairs(array: Array) -> Array:
            """Make the output channels that rotate together adjacent, so that they form complex numbers."""
            return array.reshape(head_count, 2, -1, *array.shape[1:]).swapaxes(1, 2).reshape(array.shape)

        query, key, value = (read_affine(f"attention.self.{name}") for name in ("query", "key", "value"))
        query_scale = (len(query[0]) // head_count) ** -0.5
        qkv = [
            backend.xp.concat([interleave_pairs(q) * query_scale, interleave_pairs(k), v])
            for q, k, v in zip(query, key, value, strict=True)
        ]
        quantize = index > 0  # the first layer's activations have outliers beyond the range of 8 bits
        self._backend, self._head_count = backend, head_count
        self._attention_norm = read_affine("attention.LayerNorm")
        self._qkv_projection = backend.create_linear(*qkv, quantize=quantize)
        self._output_projection = backend.create_linear(
            *read_affine("attention.output.dense"), quantize=quantize
        )
        self._feed_forward_norm = read_affine("LayerNorm")
        self._up_projection = backend.create_linear(*read_affine("intermediate.dense"), quantize=quantize)
        self._down_projection = backend.create_linear(*read_affine("output.dense"), quantize=quantize)

    def __call__(
        self, x: Array, rotations: Array, groups: list[_SequenceGroup], head_weights: Array
    ) -> Array:
        """Return the next states (tokens, width), and add this layer's attention to the contact maps."""
        backend = self._backend
        qkv = self._qkv_projection(backend.apply_layer_norm(x, *self._attention_norm))
        qkv = qkv.reshape(len(x), 3, self._head_count, -1)
        query_key, value = backend.rotate_pairs(qkv[:, :2], rotations), qkv[:, 2]
        attended = backend.xp.empty_like(x).reshape(value.shape)
        for rows, contact_maps in groups:
            operands = query_key[rows, 0], query_key[rows, 1], value[rows]
            self._apply_attention(operands, head_weights, contact_maps, attended[rows])
        x = x + self._output_projection(attended.reshape(x.shape))
        hidden = self._up_projection(backend.apply_layer_norm(x, *self._feed_forward_norm))
        return x + self._down_projection(backend.apply_gelu(hidden))

    def _apply_attention(
        self, operands: Sequence[Array], head_weights: Array, contact_maps: Array, out: Array
    ) -> None:
        """Fill `out` from the query, key and value of one group, all of shape (tokens, heads, head size)."""
        backend = self._backend
        sequence_count, token_count, _ = contact_maps.shape
        shape = sequence_count, token_count, self._head_count, -1
        query, key, value = (
            backend.pack_attention_operand(a.reshape(shape).swapaxes(1, 2)) for a in operands
        )
        out = out.reshape(shape).swapaxes(1, 2)
        heads_per_block = max(1, backend.attention_block_size // (sequence_count * token_count**2))
        for start in range(0, self._head_count, heads_per_block):
            heads = slice(start, start + heads_per_block)
            scores = query[:, heads] @ key[:, heads].mT
            attention = backend.compute_attention(scores, head_weights[heads], contact_maps)
            out[:, heads] = attention @ value[:, heads]


class Encoder:
    """ESM-2 up to the last of `output_layers`, which are numbered from 1."""

    def __init__(
        self, read_weight: WeightReader, head_count: int, output_layers: Sequence[int], backend: Backend
    ) -> None:
        self._backend, self._head_count, self._output_layers = backend, head_count, output_layers
        self._token_embeddings = read_weight("embeddings.word_embeddings.weight") * _EMBEDDING_SCALE
        self._head_weights = read_weight("contact_head.regression.weight").reshape(-1, head_count)
        self._layers = [
            _TransformerLayer(read_weight, index, head_count, backend) for index in range(max(output_layers))
        ]

    def embed_sequences(self, sequences: Sequence[str]) -> Embedding:
        """Embed `sequences`, each of 1 to `MAX_WINDOW_LENGTH` residues."""
        backend, xp = self._backend, self._backend.xp
        token_counts = [len(sequence) + 2 for sequence in sequences]
        tokens = np.concatenate(
            [
                [_START_TOKEN, *_RESIDUE_TOKENS[encode_sequence(sequence)], _END_TOKEN]
                for sequence in sequences
            ]
        )
        residue_rows = backend.convert_array(
            np.flatnonzero((tokens != _START_TOKEN) & (tokens != _END_TOKEN))
        )
        rotations, groups = self._compute_rotations(token_counts), self._create_groups(token_counts)
        x = self._token_embeddings[backend.convert_array(tokens)]
        states = {}
        for index, layer in enumerate(self._layers):
            x = layer(x, rotations, groups, self._head_weights[index])
            if index + 1 in self._output_layers:
                states[index + 1] = backend.apply_layer_norm(x[residue_rows])
        contacts = [_select_contacts(group.contact_maps[:, 1:-1, 1:-1], backend) for group in groups]
        offsets, scores = map(xp.concat, zip(*contacts, strict=True))
        return Embedding(xp.stack([states[number] for number in self._output_layers], 1), offsets, scores)

    def _compute_rotations(self, token_counts: list[int]) -> Array:
        """Return the rotary position embeddings, as complex64 (tokens, 1, 1, head size / 2)."""
        head_size = self._token_embeddings.shape[1] // self._head_count
        frequencies = _ROTARY_BASE ** -(np.arange(0, head_size, 2) / head_size)
        table = np.exp(1j * np.outer(np.arange(max(token_counts)), frequencies)).astype(np.complex64)
        return self._backend.convert_array(np.concatenate([table[:count] for count in token_counts]))[
            :, None, None
        ]

    def _create_groups(self, token_counts: list[int]) -> list[_SequenceGroup]:
        xp, groups, start = self._backend.xp, [], 0
        for token_count, members in groupby(token_counts):
            shape = len(list(members)), token_count, token_count
            stop = start + shape[0] * token_count
            contact_maps = xp.zeros(shape, dtype=xp.float32, device=self._backend.device)
            groups.append(_SequenceGroup(slice(start, stop), contact_maps))
            start = stop
        return groups


def _select_contacts(contact_maps: Array, backend: Backend) -> tuple[Array, Array]:
    """Return `Embedding.contact_offsets` and `contact_scores` for `contact_maps` (sequences, n, n).

    The scores are the logits of ESM-2's contact regression, symmetrized and centred by row and by column.
    """
    xp, device = backend.xp, backend.device
    sequence_count, length, _ = contact_maps.shape
    scores = contact_maps + contact_maps.mT
    means = scores.mean(1)
    scores = scores - means[:, None] - means[:, :, None] + means.mean(1)[:, None, None]
    scores = xp.triu(scores, _MIN_CONTACT_SEPARATION) + xp.tril(scores, -_MIN_CONTACT_SEPARATION)
    rows = xp.arange(sequence_count * length, device=device)[:, None]
    padding = xp.zeros((len(rows), CONTACT_COUNT), dtype=xp.float32, device=device)
    scores = xp.concat([scores.reshape(-1, length), padding], axis=1)
    columns = xp.argsort(-scores)[:, :CONTACT_COUNT]
    scores = scores[rows, columns]
    return (columns - rows % length) * (scores > 0), scores
