"""Networks for the `ss` and `shape` features: eight-state secondary structure and backbone shape."""

import numpy as np
from numpy.typing import NDArray

from triasa.core.arrays import Floats
from triasa.core.errors import InputError
from triasa.core.secondary_structure import SS8_STATES, encode_ss8
from triasa.homology.clustering import assign_clusters_to_splits
from triasa.prediction.network import Network, WindowInputs
from triasa.training.examples import Examples
from triasa.training.network import fit_network

# Phi and psi in degrees. The nearest centre approximates a residue's region in a shape string.
_SHAPE_CENTRES = {
    "S": (-125, 140),
    "R": (-70, 140),
    "U": (-135, 70),
    "V": (-85, 75),
    "K": (-95, -5),
    "A": (-63, -42),
    "T": (70, 20),
    "G": (90, 180),
}
_FOLD_COUNT = 3
_HIDDEN_SIZE = 16
_EPOCH_COUNT = 4


def _build_ss_targets(examples: Examples) -> Floats:
    """Return (n, 8) one-hot rows, NaN where the secondary structure is unknown."""
    states = encode_ss8(examples.concatenate_field("ss"))
    targets = np.eye(len(SS8_STATES), dtype=np.float32)[states]
    targets[states < 0] = np.nan
    return targets


def _build_shape_targets(examples: Examples) -> Floats:
    """Return (n, 8) one-hot rows, NaN where an angle is undefined."""
    angles = np.column_stack([examples.concatenate_field("phi"), examples.concatenate_field("psi")])
    distances = [
        (((angles - centre + 180) % 360 - 180) ** 2).sum(axis=1) for centre in _SHAPE_CENTRES.values()
    ]
    targets = np.eye(len(_SHAPE_CENTRES), dtype=np.float32)[np.argmin(distances, axis=0)]
    targets[np.isnan(angles).any(axis=1)] = np.nan
    return targets


_TARGET_BUILDERS = {"ss": _build_ss_targets, "shape": _build_shape_targets}


def fit_out_of_fold(
    feature_name: str, examples: Examples, is_training: NDArray[np.bool_], seed: int
) -> tuple[Network, Floats]:
    """Return a network fitted to the `is_training` residues, and (n, 8) probabilities for all residues.

    The probabilities of a training residue come from a network fitted without its cluster.
    """
    inputs, targets = WindowInputs(examples.batch), _TARGET_BUILDERS[feature_name](examples)
    clusters = [chain.cluster for chain in examples.chains]
    folds = examples.repeat_per_residue(
        assign_clusters_to_splits(clusters, [1 / _FOLD_COUNT] * _FOLD_COUNT, seed)
    )

    def fit_subset(mask: NDArray[np.bool_]) -> Network:
        masked_targets = np.where(mask[:, None], targets, np.nan)
        if np.isnan(masked_targets).all():
            raise InputError(
                f"too few training chains have {feature_name} labels; omit {feature_name} from --features"
            )
        return fit_network(
            inputs,
            masked_targets,
            loss="cross_entropy",
            hidden_size=_HIDDEN_SIZE,
            epoch_count=_EPOCH_COUNT,
            seed=seed,
        )

    network = fit_subset(is_training)
    probabilities = network.predict(inputs)
    for fold in range(_FOLD_COUNT):
        is_held_out = is_training & (folds == fold)
        probabilities[is_held_out] = fit_subset(is_training & ~is_held_out).predict(inputs)[is_held_out]
    return network, probabilities
