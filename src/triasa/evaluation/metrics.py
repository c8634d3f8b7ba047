"""Scores of predictions, with confidence intervals from a bootstrap over proteins.

Every score is a function of sums over residues, so a resample is a weighted sum over proteins.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from triasa.core.arrays import Floats

_RESAMPLE_COUNT = 1000


class Score(NamedTuple):
    value: float
    low: float  # the bounds of the 95% interval
    high: float


def compute_area_scores(
    protein_index: NDArray[np.integer], observed: Floats, predicted: Floats, suffix: str
) -> dict[str, Score]:
    """Return mae_SUFFIX and r_SUFFIX (Pearson's), over the residues where both values are finite."""
    is_finite = np.isfinite(observed + predicted)
    x, y = observed[is_finite].astype(np.float64), predicted[is_finite].astype(np.float64)
    terms = [np.ones(len(x)), np.abs(x - y), x, y, x * x, y * y, x * y]
    return _bootstrap_scores(protein_index[is_finite], terms, partial(_score_moments, suffix))


def compute_state_scores(
    protein_index: NDArray[np.integer], observed_exposed: Floats, predicted_exposed: NDArray[np.bool_]
) -> dict[str, Score]:
    """Return the two-state scores. As in BMRSA, buried is the positive class."""
    is_labelled = np.isfinite(observed_exposed)
    actual, predicted = observed_exposed[is_labelled] == 0, ~predicted_exposed[is_labelled]
    terms = [actual & predicted, actual & ~predicted, ~actual & predicted, ~actual & ~predicted]
    return _bootstrap_scores(protein_index[is_labelled], terms, _score_confusion_matrix)


def compute_mean_score(protein_index: NDArray[np.integer], values: NDArray) -> Score:
    terms = [np.ones(len(values)), values]
    return _bootstrap_scores(protein_index, terms, lambda sums: {"mean": sums[1] / sums[0]})["mean"]


def _score_moments(suffix: str, sums: Floats) -> dict[str, Floats]:
    mean_error, x, y, xx, yy, xy = sums[1:] / sums[0]
    variance_product = (xx - x * x) * (yy - y * y)
    correlation = (xy - x * y) / np.sqrt(np.where(variance_product > 1e-12, variance_product, np.nan))
    return {f"mae_{suffix}": mean_error, f"r_{suffix}": correlation}


def _score_confusion_matrix(sums: Floats) -> dict[str, Floats]:
    tp, fn, fp, tn = sums
    sensitivity, specificity = tp / (tp + fn), tn / (tn + fp)
    return {
        "accuracy": (tp + tn) / (tp + fn + fp + tn),
        "sensitivity": sensitivity,
        "specificity": specificity,
        "gap": np.abs(sensitivity - specificity),
        "mcc": (tp * tn - fp * fn) / np.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn)),
    }


def _bootstrap_scores(
    protein_index: NDArray[np.integer],
    terms: list[NDArray],
    score_sums: Callable[[Floats], dict[str, Floats]],
) -> dict[str, Score]:
    """Apply `score_sums` to the sums of the per-residue `terms`, over all proteins and over each resample."""
    if not len(protein_index):
        return {}
    _, dense_index = np.unique(protein_index, return_inverse=True)
    sums = np.array([np.bincount(dense_index, term) for term in terms])
    protein_count = sums.shape[1]
    rng = np.random.default_rng(0)
    resampled_sums = [
        sums @ np.bincount(rng.integers(protein_count, size=protein_count), minlength=protein_count)
        for _ in range(_RESAMPLE_COUNT)
    ]
    with np.errstate(invalid="ignore", divide="ignore"):
        values, distributions = score_sums(sums.sum(axis=1)), score_sums(np.transpose(resampled_sums))
    scores = {}
    for name, distribution in distributions.items():
        samples = distribution[np.isfinite(distribution)]
        low, high = (
            np.percentile(samples, [2.5, 97.5]) if protein_count > 1 and len(samples) else (np.nan, np.nan)
        )
        scores[name] = Score(float(values[name]), float(low), float(high))
    return scores
