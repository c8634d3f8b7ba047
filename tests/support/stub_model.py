"""A model kind with a known secondary structure output and a simulated download."""

import json
import shutil

import numpy as np

from support.synthetic import HELIX_RESIDUES
from triasa.prediction import registry
from triasa.prediction.lookup import LookupModel
from triasa.prediction.model import Prediction

# In the order BCEGHIST. In the second row the likeliest state is E, but C, S and T together outweigh it.
HELIX_PROBABILITIES = [0.0, 0.1, 0.1, 0.2, 0.6, 0.0, 0.0, 0.0]
OTHER_PROBABILITIES = [0.0, 0.2, 0.4, 0.0, 0.0, 0.0, 0.2, 0.2]


class StubModel(LookupModel):
    predicts_secondary_structure = True
    batch_residue_count = 10

    def __init__(self, directory, *, download_progress):
        super().__init__(directory)
        for done_bytes in (0, 595_000_000):
            download_progress(done_bytes, 595_000_000)

    def predict(self, batch, cutoff_asa):
        prediction = super().predict(batch, cutoff_asa)
        is_helix = np.array([letter in HELIX_RESIDUES for letter in "".join(batch.sequences)])
        probabilities = np.where(is_helix[:, None], HELIX_PROBABILITIES, OTHER_PROBABILITIES)
        return Prediction(prediction.p_exposed, prediction.asa, ss_probabilities=probabilities)


def install_stub_model(directory, monkeypatch):
    """Register the kind "stub", and save a model of that kind in `directory`."""
    monkeypatch.setitem(registry.MODEL_KINDS, "stub", registry.ModelKind(f"{__name__}:StubModel", 2))
    shutil.copytree(registry.SHIPPED_MODELS_DIRECTORY / "lookup", directory)
    update_manifest(directory, kind="stub")
    return directory


def update_manifest(directory, **fields):
    path = directory / "model.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | fields))
