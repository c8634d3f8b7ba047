"""Models that predict an area, and get the probability of exposure from a calibration table."""

from abc import abstractmethod
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from triasa.core.arrays import Floats
from triasa.files.arrays import read_arrays
from triasa.prediction.model import WEIGHTS_FILE, Batch, Model, Prediction, fill_missing_max_asa

# The calibration table has a row for each predicted RSA and a column for each cut-off RSA.
PREDICTED_RSA_GRID = np.linspace(0, 1, 101)
CUTOFF_RSA_GRID = np.linspace(0, 2, 401)
CALIBRATION_TABLE_KEY = "errors"  # in weights.npz


class AreaModel(Model):
    """A model that predicts RSA on its own reference."""

    batch_residue_count = 50_000
    blas_thread_count = 1  # the matrices are small, and more threads stall each other on a busy machine

    def __init__(self, directory: Path) -> None:
        super().__init__(directory)
        self._arrays = read_arrays(directory / WEIGHTS_FILE)
        self._calibration_table = self._arrays[CALIBRATION_TABLE_KEY]
        self._filled_max_asa = fill_missing_max_asa(self.max_asa)

    @abstractmethod
    def predict_rsa(self, batch: Batch) -> Floats:
        """Return each residue's RSA on the model's reference."""

    def predict(self, batch: Batch, cutoff_asa: Floats) -> Prediction:
        rsa, max_asa = self.predict_rsa(batch), self._filled_max_asa[batch.contexts]
        asa = rsa * max_asa
        p_exposed = self._calibration_table[
            _find_grid_index(rsa, PREDICTED_RSA_GRID), _find_grid_index(cutoff_asa / max_asa, CUTOFF_RSA_GRID)
        ]
        # Errors are skewed, so near the cut-off the area and the probability can disagree; the area decides.
        return Prediction(
            np.where(asa >= cutoff_asa, np.maximum(p_exposed, 0.5), np.minimum(p_exposed, 0.499)), asa
        )


def _find_grid_index(values: Floats, grid: Floats) -> NDArray[np.intp]:
    """Return the index of the nearest point of a uniform grid that starts at 0."""
    return np.rint(values / grid[1]).clip(0, len(grid) - 1).astype(np.intp)
