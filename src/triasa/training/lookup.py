"""Training of the `lookup` model."""

from pathlib import Path
from typing import Any

import numpy as np

from triasa.core.arguments import ProgressCallback
from triasa.core.contexts import CONTEXT_CODE_COUNT, SYMBOLS
from triasa.datasets.dataset import Dataset
from triasa.prediction.calibration import CALIBRATION_TABLE_KEY
from triasa.prediction.lookup import MEAN_ASA_KEY
from triasa.prediction.model import WEIGHTS_FILE, fill_missing_max_asa, save_model
from triasa.reference import Reference
from triasa.training.calibration import fit_calibration_table
from triasa.training.examples import build_training_examples

_MIN_CONTEXT_COUNT = 10  # a context with fewer residues takes the mean of its central amino acid


def train_lookup_model(
    dataset: Dataset,
    output_directory: Path,
    *,
    progress: ProgressCallback,
    reference: Reference | None = None,
) -> None:
    reference = reference or Reference()
    examples, is_training = build_training_examples(dataset)
    asa, contexts = examples.concatenate_field("asa"), examples.batch.contexts
    is_used = is_training & np.isfinite(asa)
    shape = (len(SYMBOLS),) * 3
    counts = np.bincount(contexts[is_used], minlength=CONTEXT_CODE_COUNT).reshape(shape)
    sums = np.bincount(contexts[is_used], asa[is_used], CONTEXT_CODE_COUNT).reshape(shape)
    means = np.full(shape, asa[is_used].mean())
    for pooled_axes, min_count in (((0, 2), 1), ((), _MIN_CONTEXT_COUNT)):
        pooled_counts = counts.sum(axis=pooled_axes, keepdims=True)
        pooled_means = sums.sum(axis=pooled_axes, keepdims=True) / np.maximum(pooled_counts, 1)
        means = np.where(pooled_counts >= min_count, pooled_means, means)
    mean_asa = means.ravel().astype(np.float32)
    predicted_rsa = (mean_asa / fill_missing_max_asa(reference.values))[contexts]
    observed_rsa = examples.compute_rsa(reference.values)
    arrays: dict[str, Any] = {
        CALIBRATION_TABLE_KEY: fit_calibration_table(predicted_rsa[~is_training], observed_rsa[~is_training]),
        MEAN_ASA_KEY: mean_asa,
    }
    np.savez_compressed(output_directory / WEIGHTS_FILE, **arrays)
    save_model(output_directory, "lookup", reference, examples.batch.ids)
    progress(1, 1)
