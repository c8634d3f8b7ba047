"""The calibration table of an area model, from its errors on validation residues."""

import numpy as np

from triasa.core.arrays import Floats
from triasa.prediction.calibration import CUTOFF_RSA_GRID, PREDICTED_RSA_GRID

_NEIGHBOUR_FRACTION = 0.05
_MIN_NEIGHBOUR_COUNT = 200


def fit_calibration_table(predicted_rsa: Floats, observed_rsa: Floats) -> Floats:
    """For each predicted RSA and cut-off, estimate the probability that the true RSA reaches the cut-off.

    A row uses the errors of the residues whose predictions are nearest to its own.
    """
    is_labelled = np.isfinite(observed_rsa)
    predicted_rsa, errors = predicted_rsa[is_labelled], (observed_rsa - predicted_rsa)[is_labelled]
    neighbour_count = min(len(errors), max(_MIN_NEIGHBOUR_COUNT, int(_NEIGHBOUR_FRACTION * len(errors))))
    rows = []
    for rsa in PREDICTED_RSA_GRID:
        neighbours = np.argpartition(np.abs(predicted_rsa - rsa), neighbour_count - 1)[:neighbour_count]
        samples = np.sort(np.maximum(rsa + errors[neighbours], 0))
        rows.append(1 - np.searchsorted(samples, CUTOFF_RSA_GRID) / neighbour_count)
    return np.array(rows, np.float32)
