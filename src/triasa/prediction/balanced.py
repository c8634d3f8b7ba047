"""BMRSA (Wu et al., BioData Mining 2017): buried or exposed, with equal sensitivity and specificity."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from triasa.core.arrays import Floats
from triasa.files.arrays import read_arrays
from triasa.prediction.crf import Crf
from triasa.prediction.features import NETWORK_FEATURES, build_feature_matrices
from triasa.prediction.model import WEIGHTS_FILE, Batch, Model, Prediction
from triasa.prediction.network import Network, WindowInputs, compute_sigmoid
from triasa.prediction.registry import SHIPPED_MODELS_DIRECTORY
from triasa.prediction.templates import TEMPLATES_FILE, TemplateLibrary

# In model.json: the name of the shipped model whose template library this model shares.
SHARED_TEMPLATES_KEY = "templates_from"
_DECISION_THRESHOLDS_KEY = "balance"  # in weights.npz


@dataclass(frozen=True)
class Classifier:
    """A CRF, and the log-odds at which its sensitivity equals its specificity."""

    feature_names: Sequence[str]
    crf: Crf
    decision_thresholds: Floats  # (2,), for chains without and with a template

    def to_arrays(self) -> dict[str, Any]:
        return {_DECISION_THRESHOLDS_KEY: self.decision_thresholds} | self.crf.to_arrays()

    def compute_log_odds(self, batch: Batch, precomputed: Mapping[str, Floats]) -> Floats:
        matrices = build_feature_matrices(batch, self.feature_names, precomputed)
        return np.concatenate([self.crf.compute_log_odds(matrix) for matrix in matrices])

    def compute_template_mask(self, batch: Batch, precomputed: Mapping[str, Floats]) -> NDArray[np.bool_]:
        """Return, for each residue, whether a template covers any residue of its chain."""
        if "templates" not in self.feature_names:
            return np.zeros(len(batch.aa), np.bool_)
        is_covered = precomputed["templates"].any(axis=1)
        return np.repeat(np.logical_or.reduceat(is_covered, batch.offsets[:-1]), batch.lengths)

    def predict_probabilities(self, batch: Batch, precomputed: Mapping[str, Floats]) -> Floats:
        """Return each residue's probability of exposure, shifted so that the decision is at 0.5."""
        has_template = self.compute_template_mask(batch, precomputed)
        thresholds = self.decision_thresholds[has_template.astype(np.intp)]
        return compute_sigmoid(self.compute_log_odds(batch, precomputed) - thresholds)


class BalancedModel(Model):
    blas_thread_count = 1  # the template search has a thread for each core

    def __init__(self, directory: Path) -> None:
        super().__init__(directory)
        arrays, feature_names = read_arrays(directory / WEIGHTS_FILE), self.manifest["features"]
        self._classifier = Classifier(
            feature_names, Crf.from_arrays(arrays), arrays[_DECISION_THRESHOLDS_KEY]
        )
        self._networks = {
            name: Network.from_arrays(arrays, f"{name}_")
            for name in NETWORK_FEATURES
            if name in feature_names
        }
        self.library = None
        if "templates" in feature_names:
            owner = self.manifest.get(SHARED_TEMPLATES_KEY)
            library_directory = SHIPPED_MODELS_DIRECTORY / owner if owner else directory
            self.library = TemplateLibrary.read(library_directory / TEMPLATES_FILE)

    def predict(self, batch: Batch, cutoff_asa: Floats) -> Prediction:
        inputs = WindowInputs(batch)
        precomputed = {name: network.predict(inputs) for name, network in self._networks.items()}
        has_template = None
        if self.library:
            matches = self.library.find_matches(batch.sequences)
            profiles = map(self.library.compute_profile, batch.sequences, matches, strict=True)
            precomputed["templates"] = np.concatenate(list(profiles))
            has_template = self._classifier.compute_template_mask(batch, precomputed)
        return Prediction(
            self._classifier.predict_probabilities(batch, precomputed), has_template=has_template
        )

    def read_training_chain_ids(self) -> set[str]:
        return super().read_training_chain_ids().union(self.library.ids.tolist() if self.library else ())
