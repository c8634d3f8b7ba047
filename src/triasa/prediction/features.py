"""The features of the `balanced` model, as columns for its CRF."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

import numpy as np

from triasa.core.arrays import Floats
from triasa.core.contexts import UNKNOWN
from triasa.core.length_classes import LENGTH_CLASS_COUNT, get_length_class
from triasa.prediction.model import Batch

FEATURE_NAMES = ("profile", "templates", "ss", "length", "atchley", "shape")  # stored in model.json
NETWORK_FEATURES = ("ss", "shape")  # each is the output of a window network
_WINDOW_RADIUS = 4  # one turn of a helix

# Atchley et al., PNAS 2005, in the order of contexts.AMINO_ACIDS; X has zeros.
_ATCHLEY_FACTORS = np.array(
    [
        [-0.591, -1.302, -0.733, 1.570, -0.146],
        [-1.343, 0.465, -0.862, -1.020, -0.255],
        [1.050, 0.302, -3.656, -0.259, -3.242],
        [1.357, -1.453, 1.477, 0.113, -0.837],
        [-1.006, -0.590, 1.891, -0.397, 0.412],
        [-0.384, 1.652, 1.330, 1.045, 2.064],
        [0.336, -0.417, -1.673, -1.474, -0.078],
        [-1.239, -0.547, 2.131, 0.393, 0.816],
        [1.831, -0.561, 0.533, -0.277, 1.648],
        [-1.019, -0.987, -1.505, 1.266, -0.912],
        [-0.663, -1.524, 2.219, -1.005, 1.212],
        [0.945, 0.828, 1.299, -0.169, 0.933],
        [0.189, 2.081, -1.628, 0.421, -1.392],
        [0.931, -0.179, -3.005, -0.503, -1.853],
        [1.538, -0.055, 1.502, 0.440, 2.897],
        [-0.228, 1.399, -4.760, 0.670, -2.647],
        [-0.032, 0.326, 2.213, 0.908, 1.313],
        [-1.337, -0.279, -0.544, 1.242, -1.262],
        [-0.595, 0.009, 0.672, -2.128, -0.184],
        [0.260, 0.830, 3.097, -0.838, 1.512],
        [0, 0, 0, 0, 0],
    ]
)


def build_feature_matrices(
    batch: Batch, feature_names: Sequence[str], precomputed: Mapping[str, Floats]
) -> Iterator[Floats]:
    """Yield each chain's (length, columns) matrix.

    `precomputed` has the columns of "templates" and of the NETWORK_FEATURES, for the whole batch.
    """
    for start, end in pairwise(batch.offsets.tolist()):
        rows, length = slice(start, end), end - start
        blocks: list[Floats] = [np.ones((length, 1))]
        for name in feature_names:
            match name:
                case "profile":
                    blocks += _build_profile_blocks(batch, rows)
                case "length":
                    blocks.append(np.tile(np.eye(LENGTH_CLASS_COUNT)[get_length_class(length)], (length, 1)))
                case "atchley":
                    blocks += _build_window_blocks(_ATCHLEY_FACTORS[batch.aa[rows]] / 3)
                case _:
                    blocks.append(precomputed[name][rows])
        yield np.hstack(blocks, dtype=np.float32)


def _build_profile_blocks(batch: Batch, rows: slice) -> list[Floats]:
    one_hot = np.eye(UNKNOWN + 1, UNKNOWN)[batch.aa[rows]]
    if batch.pssm is None:
        # The CRF is linear, so a one-hot encoding is as informative as BLOSUM62 rows, and it is sparse.
        return _build_window_blocks(one_hot)
    scores = batch.pssm[rows]
    conservation = [scores.max(axis=1) / 8, scores.std(axis=1) / 2, (scores * one_hot).sum(axis=1) / 8]
    return [one_hot, *_build_window_blocks(np.column_stack([np.tanh(scores / 4), *conservation]))]


def _build_window_blocks(values: Floats) -> list[Floats]:
    """Return `values` shifted by each window offset, with an extra column that is 1 beyond the termini."""
    padded = np.zeros((len(values) + 2 * _WINDOW_RADIUS, values.shape[1] + 1))
    padded[_WINDOW_RADIUS:-_WINDOW_RADIUS, :-1] = values
    padded[:_WINDOW_RADIUS, -1] = padded[-_WINDOW_RADIUS:, -1] = 1
    return [padded[offset : offset + len(values)] for offset in range(2 * _WINDOW_RADIUS + 1)]
