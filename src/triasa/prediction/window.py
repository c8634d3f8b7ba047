"""Singh & Ahmad's network (BMC Struct Biol 2009): RSA from a window of 17 profile rows."""

from pathlib import Path

from triasa.core.arrays import Floats
from triasa.prediction.calibration import AreaModel
from triasa.prediction.model import Batch
from triasa.prediction.network import Network, WindowInputs


class WindowModel(AreaModel):
    def __init__(self, directory: Path) -> None:
        super().__init__(directory)
        self._network = Network.from_arrays(self._arrays)

    def predict_rsa(self, batch: Batch) -> Floats:
        return self._network.predict(WindowInputs(batch))[:, 0]
