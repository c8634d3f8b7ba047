"""The baseline model: the mean area of each context, known as the 1P1N dictionary."""

from pathlib import Path

from triasa.core.arrays import Floats
from triasa.prediction.calibration import AreaModel
from triasa.prediction.model import Batch

MEAN_ASA_KEY = "mean_asa"  # in weights.npz


class LookupModel(AreaModel):
    def __init__(self, directory: Path) -> None:
        super().__init__(directory)
        self._rsa_by_context = self._arrays[MEAN_ASA_KEY] / self._filled_max_asa

    def predict_rsa(self, batch: Batch) -> Floats:
        return self._rsa_by_context[batch.contexts]
