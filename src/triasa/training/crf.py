"""Fitting of a two-state CRF with CRFsuite."""

import tempfile
from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path

import numpy as np
import pycrfsuite
from numpy.typing import NDArray

from triasa.core.arrays import Floats
from triasa.core.errors import InputError
from triasa.prediction.crf import Crf

_STATES = ("buried", "exposed")
_MAX_ITERATIONS = 60


def fit_crf(chains: Iterable[tuple[Floats, NDArray[np.int8]]], *, l2_penalty: float) -> Crf:
    """Fit to chains of (n, features) values and n labels: 1 exposed, 0 buried or -1 unlabelled."""
    trainer = pycrfsuite.Trainer(
        "lbfgs", {"c2": l2_penalty, "max_iterations": _MAX_ITERATIONS}, verbose=False
    )
    trainer.set("feature.minfreq", -1e300)  # CRFsuite's frequency is a feature's sum, which may be negative
    trainer.set("feature.possible_states", True)
    observed_labels: set[int] = set()
    for features, labels in chains:
        feature_names = np.arange(features.shape[1]).astype(str).astype(object)
        rows, columns = np.nonzero(features)
        keys, values = feature_names[columns].tolist(), features[rows, columns].tolist()
        offsets = np.searchsorted(rows, np.arange(len(labels) + 1)).tolist()
        items = [
            dict(zip(keys[start:end], values[start:end], strict=True)) for start, end in pairwise(offsets)
        ]
        for previous_gap, next_gap in pairwise([-1, *np.flatnonzero(labels < 0), len(labels)]):
            if segment_labels := labels[previous_gap + 1 : next_gap].tolist():
                trainer.append(
                    items[previous_gap + 1 : next_gap], [_STATES[label] for label in segment_labels]
                )
                observed_labels.update(segment_labels)
    if len(observed_labels) < len(_STATES):
        raise InputError("the training residues must include buried and exposed ones; change --threshold")
    with tempfile.TemporaryDirectory() as directory:
        model_path = str(Path(directory, "model"))
        trainer.train(model_path)
        with pycrfsuite.Tagger().open(model_path) as tagger:
            parameters = tagger.info()
    feature_weights = np.zeros(len(feature_names), np.float32)
    for (name, state), weight in parameters.state_features.items():
        feature_weights[int(name)] += weight if state == "exposed" else -weight
    transition_weights = [
        [parameters.transitions.get((source, target), 0.0) for target in _STATES] for source in _STATES
    ]
    return Crf(feature_weights, np.array(transition_weights))
