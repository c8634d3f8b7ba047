"""A saved head together with its encoder."""

from functools import cached_property
from pathlib import Path

import numpy as np

from triasa.core.arguments import ProgressCallback, ignore_progress
from triasa.core.arrays import Floats
from triasa.core.errors import UsageError
from triasa.core.records import SS_STATES
from triasa.core.secondary_structure import SS8_STATES, encode_ss8
from triasa.prediction.esm.backend import Backend
from triasa.prediction.esm.backend_selection import create_default_backend
from triasa.prediction.esm.batching import map_batches
from triasa.prediction.esm.checkpoint import find_checkpoint
from triasa.prediction.esm.distribution import (
    BIN_EDGES,
    compute_exceedance_probability,
    compute_interval,
    compute_quantile,
    scale_logits,
)
from triasa.prediction.esm.encoder import Encoder
from triasa.prediction.esm.storage import parse_model_config, read_head
from triasa.prediction.esm.windows import split_into_windows
from triasa.prediction.model import Batch, Model, Prediction, fill_missing_max_asa

_ENCODER_BATCHES_PER_THREAD = 8  # in one `Batch`; enough that threads are rarely idle at its end


class EsmModel(Model):
    area_columns = ("asa_low", "asa_high")

    def __init__(
        self,
        directory: Path,
        encoder: str | Path | None,
        backend: Backend,
        download_progress: ProgressCallback,
    ) -> None:
        super().__init__(directory)
        self.config, self.backend = parse_model_config(self.manifest), backend
        self.predicts_secondary_structure = self.config.predicts_secondary_structure
        self.batch_residue_count = (
            _ENCODER_BATCHES_PER_THREAD * backend.thread_count * backend.batch_residue_count
        )
        self._encoder_name, self._download_progress = encoder or self.config.encoder, download_progress
        self._head = read_head(directory, self.config.head, backend)

    @cached_property
    def _encoder(self) -> Encoder:
        """Loaded at the first prediction, so that invalid input is rejected before any download."""
        checkpoint = find_checkpoint(self._encoder_name, self._download_progress)
        if checkpoint.compute_fingerprint(self.backend) != self.config.encoder_fingerprint:
            raise UsageError(
                f"encoder {self._encoder_name} does not have the weights of {self.config.encoder}, "
                "which this model requires"
            )
        with checkpoint.open_weights(self.backend) as read_weight:
            return Encoder(read_weight, checkpoint.head_count, self.config.head.encoder_layers, self.backend)

    def predict(self, batch: Batch, cutoff_asa: Floats) -> Prediction:
        """`asa` is the median, so it reaches `cutoff_asa` exactly when `p_exposed` is at least 0.5."""
        cdf, ss_probabilities = np.hsplit(self._compute_head_outputs(batch), [len(BIN_EDGES)])
        cdf = scale_logits(cdf, self.config.calibration.logit_scale)
        max_asa = fill_missing_max_asa(self.max_asa)[batch.contexts]
        rsa_low, rsa_high = compute_interval(cdf, self.config.calibration.tail_probability)
        return Prediction(
            p_exposed=compute_exceedance_probability(cdf, cutoff_asa / max_asa),
            asa=compute_quantile(cdf, 0.5) * max_asa,
            areas={"asa_low": rsa_low * max_asa, "asa_high": rsa_high * max_asa},
            ss_probabilities=self._map_to_ss8(ss_probabilities)
            if self.predicts_secondary_structure
            else None,
        )

    def _compute_head_outputs(self, batch: Batch) -> Floats:
        """Return a row for each residue: its `cdf`, followed by its secondary structure probabilities."""
        encoder = self._encoder

        def predict_windows(sequences: list[str]) -> list[Floats]:
            outputs = np.hstack(self._head.predict(sequences, encoder.embed_sequences(sequences)))
            return np.split(outputs, np.cumsum([len(sequence) for sequence in sequences[:-1]], dtype=np.intp))

        windows = [
            (sequence[window.span], window.output_span)
            for sequence in batch.sequences
            for window in split_into_windows(len(sequence))
        ]
        outputs = dict(map_batches(predict_windows, (sequence for sequence, _ in windows), self.backend))
        return np.concatenate([outputs[sequence][span] for sequence, span in windows], dtype=np.float64)

    def _map_to_ss8(self, probabilities: Floats) -> Floats:
        """Sum the probabilities of the head's states into the columns of `SS8_STATES`."""
        states = np.array([SS_STATES.index(state) for state in self.config.head.ss_states], np.uint8)
        return probabilities @ np.eye(len(SS8_STATES))[encode_ss8(states)]


def load_model(
    directory: Path,
    *,
    encoder: str | Path | None = None,
    backend: Backend | None = None,
    download_progress: ProgressCallback = ignore_progress,
) -> EsmModel:
    """`encoder` replaces the location of the encoder in model.json; its weights must be the same."""
    return EsmModel(directory, encoder, backend or create_default_backend(), download_progress)
