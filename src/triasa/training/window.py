"""Training of the `window` model."""

from pathlib import Path
from typing import Any

import numpy as np

from triasa.core.arguments import ProgressCallback
from triasa.datasets.dataset import Dataset
from triasa.homology.profiles import ProfileSource
from triasa.prediction.calibration import CALIBRATION_TABLE_KEY
from triasa.prediction.model import WEIGHTS_FILE, save_model
from triasa.prediction.network import WindowInputs
from triasa.reference import Reference
from triasa.training.calibration import fit_calibration_table
from triasa.training.examples import build_training_examples
from triasa.training.network import fit_network

DEFAULT_HIDDEN_SIZE = 3  # as in Singh & Ahmad
DEFAULT_EPOCH_COUNT = 10


def train_window_model(
    dataset: Dataset,
    output_directory: Path,
    *,
    progress: ProgressCallback,
    reference: Reference | None = None,
    profiles: ProfileSource | None = None,
    hidden: int = DEFAULT_HIDDEN_SIZE,
    epochs: int = DEFAULT_EPOCH_COUNT,
    seed: int = 0,
) -> None:
    """Minimise the absolute error, so that the prediction is a median, which suits any threshold."""
    reference = reference or Reference()
    examples, is_training = build_training_examples(dataset, profiles)
    inputs, rsa = WindowInputs(examples.batch), examples.compute_rsa(reference.values)
    targets = np.where(is_training, rsa, np.nan)[:, None]
    network = fit_network(
        inputs, targets, loss="absolute", hidden_size=hidden, epoch_count=epochs, seed=seed, progress=progress
    )
    calibration_table = fit_calibration_table(network.predict(inputs)[~is_training, 0], rsa[~is_training])
    arrays: dict[str, Any] = {CALIBRATION_TABLE_KEY: calibration_table} | network.to_arrays()
    np.savez_compressed(output_directory / WEIGHTS_FILE, **arrays)
    save_model(
        output_directory,
        "window",
        reference,
        examples.batch.ids,
        uses_pssm=profiles is not None,
        hidden=hidden,
        epochs=epochs,
        seed=seed,
    )
