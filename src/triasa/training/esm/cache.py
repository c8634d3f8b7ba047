"""Embeddings on disk, one file per encoder and sequence, so that an interrupted run can resume."""

import hashlib
from collections.abc import Iterable, Sequence
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file

from triasa.core.arguments import ProgressCallback
from triasa.files.atomic import write_file_atomically
from triasa.prediction.esm.backend import Backend
from triasa.prediction.esm.batching import map_batches
from triasa.prediction.esm.checkpoint import Checkpoint
from triasa.prediction.esm.encoder import Embedding, Encoder

_CONTACT_OFFSETS_KEY, _CONTACT_SCORES_KEY = "partners", "strengths"


class EmbeddingCache:
    def __init__(
        self, directory: Path, checkpoint: Checkpoint, layers: Sequence[int], backend: Backend
    ) -> None:
        self._directory = directory / checkpoint.compute_fingerprint(backend)
        self._checkpoint, self._layers, self._backend = checkpoint, layers, backend
        self._keys = [_CONTACT_OFFSETS_KEY, _CONTACT_SCORES_KEY, *(f"layer{layer}" for layer in layers)]

    def __contains__(self, sequence: str) -> bool:
        try:
            with safe_open(self._get_path(sequence), "pt") as file:
                return set(self._keys) <= set(file.keys())
        except OSError, SafetensorError:
            return False

    def read_embedding(self, sequences: Sequence[str]) -> Embedding:
        """Return the stored equivalent of `Encoder.embed_sequences(sequences)`."""
        tensors = []
        for sequence in sequences:
            with safe_open(self._get_path(sequence), "pt") as file:
                tensors.append([file.get_tensor(key) for key in self._keys])
        offsets, scores, *states = (
            self._backend.convert_array(torch.cat(part)) for part in zip(*tensors, strict=True)
        )
        return Embedding(torch.stack(states, 1), offsets.long(), scores)

    def add_missing(self, sequences: Iterable[str], progress: ProgressCallback) -> None:
        """Embed and store the `sequences` that are not in the cache. `progress` counts residues."""
        missing_sequences = [sequence for sequence in dict.fromkeys(sequences) if sequence not in self]
        if not missing_sequences:
            return
        with self._checkpoint.open_weights(self._backend) as read_weight:
            encoder = Encoder(read_weight, self._checkpoint.head_count, self._layers, self._backend)

        def store_batch(batch: list[str]) -> list[int]:
            states, offsets, scores = encoder.embed_sequences(batch)
            lengths = [len(sequence) for sequence in batch]
            tensors = [offsets.short(), scores.half(), *states.half().unbind(1)]
            parts = (tensor.contiguous().cpu().split(lengths) for tensor in tensors)
            for sequence, *values in zip(batch, *parts, strict=True):
                with write_file_atomically(self._get_path(sequence)) as temporary_path:
                    save_file(dict(zip(self._keys, values, strict=True)), temporary_path)
            return lengths

        embedded_count, total_count = 0, sum(map(len, missing_sequences))
        for _, length in map_batches(store_batch, missing_sequences, self._backend):
            embedded_count += length
            progress(embedded_count, total_count)

    def _get_path(self, sequence: str) -> Path:
        return self._directory / f"{hashlib.sha256(sequence.encode()).hexdigest()[:32]}.safetensors"
