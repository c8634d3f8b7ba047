"""Predicted RSA distributions. A `cdf` has shape (n, len(BIN_EDGES)): P(RSA < edge) for each residue."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from triasa.core.arrays import Floats

# The bins are narrowest near 0, where the density is highest. The first bin represents an area of 0.
BIN_EDGES = 1.6 * np.linspace(0.04, 1, 36) ** 2
INTERVAL_COVERAGE = 0.8
_BIN_BOUNDS = np.concatenate([[0], BIN_EDGES, [2.0]])


class Calibration(NamedTuple):
    logit_scale: float  # multiplies the log-odds of the CDF
    tail_probability: float  # excluded at each end of a prediction interval


def scale_logits(cdf: Floats, logit_scale: float) -> Floats:
    cdf = np.clip(cdf, 1e-6, 1 - 1e-6)
    return 1 / (1 + ((1 - cdf) / cdf) ** logit_scale)


def compute_exceedance_probability(cdf: Floats, rsa: Floats) -> Floats:
    """Return the probability that each residue's RSA is at least its value in `rsa` (n,)."""
    fractional_index = np.interp(rsa, _BIN_BOUNDS, np.arange(len(_BIN_BOUNDS)))
    bin_index = np.minimum(fractional_index.astype(np.intp), len(BIN_EDGES))
    lower, upper = _get_bin_cdf(cdf, bin_index)
    return 1 - (lower + (fractional_index - bin_index) * (upper - lower))


def compute_quantile(cdf: Floats, level: float) -> Floats:
    bin_index = (cdf < level).sum(axis=1)
    lower, upper = _get_bin_cdf(cdf, bin_index)
    rsa = _BIN_BOUNDS[bin_index] + (level - lower) / (upper - lower) * np.diff(_BIN_BOUNDS)[bin_index]
    return np.where(bin_index == 0, 0, rsa)


def compute_interval(cdf: Floats, tail_probability: float) -> tuple[Floats, Floats]:
    return compute_quantile(cdf, tail_probability), compute_quantile(cdf, 1 - tail_probability)


def compute_log_loss(cdf: Floats, observed_rsa: Floats) -> float:
    """Return the binary log loss of `observed_rsa < edge`, averaged over residues and bin edges."""
    likelihood = np.where(observed_rsa[:, None] < BIN_EDGES, cdf, 1 - cdf)
    return float(-np.log(np.maximum(likelihood, 1e-6)).mean())


def fit_calibration(cdf: Floats, observed_rsa: Floats) -> Calibration:
    """Minimize the log loss, then choose the tail probability whose coverage is `INTERVAL_COVERAGE`.

    The tail probability exceeds 0.1, because an interval that starts at 0 contains every area of 0.
    """
    logit_scale = min(
        np.arange(0.5, 1.5, 0.02), key=lambda scale: compute_log_loss(scale_logits(cdf, scale), observed_rsa)
    )
    scaled_cdf = scale_logits(cdf, logit_scale)

    def compute_coverage_error(tail_probability: float) -> float:
        lower, upper = compute_interval(scaled_cdf, tail_probability)
        return abs(np.mean((lower <= observed_rsa) & (observed_rsa <= upper)) - INTERVAL_COVERAGE)

    tail_probability = min(np.arange(0.02, 0.25, 0.002), key=compute_coverage_error)
    return Calibration(round(float(logit_scale), 2), round(float(tail_probability), 3))


def _get_bin_cdf(cdf: Floats, bin_index: NDArray[np.intp]) -> tuple[Floats, Floats]:
    """Return the CDF at the lower and upper bound of each residue's bin."""
    padded_cdf = np.pad(cdf, ((0, 0), (1, 1)), constant_values=(0, 1))
    rows = np.arange(len(cdf))
    return padded_cdf[rows, bin_index], padded_cdf[rows, bin_index + 1]
