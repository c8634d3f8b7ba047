"""Substitution scores for each position: BLOSUM62 rows, or a PSSM from an alignment."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from triasa.core.contexts import AMINO_ACIDS, UNKNOWN

_PSEUDOCOUNT_WEIGHT = 10  # β of Altschul et al. 1997


@cache
def load_blosum62() -> NDArray[np.float32]:
    """Return (21, 20) scores in half bits: a row for each amino acid, then one for X."""
    from Bio.Align import substitution_matrices

    matrix = substitution_matrices.load("BLOSUM62")
    return np.array(
        [[matrix[row][column] for column in AMINO_ACIDS] for row in AMINO_ACIDS + "X"], np.float32
    )


def compute_pssm(alignment: NDArray[np.uint8]) -> NDArray[np.float32]:
    """Compute a PSSM on PSI-BLAST's scale (Altschul et al. 1997) from (rows, n) codes, the query first.

    Sequences have Henikoff's position-based weights. A column with only the query gets its BLOSUM62 row.
    """
    from pyhmmer import easel, plan7

    background = np.array(plan7.Background(easel.Alphabet.amino()).residue_frequencies)
    counts = np.array([np.bincount(column, minlength=UNKNOWN + 1) for column in alignment.T])
    counts[:, UNKNOWN] = 0
    distinct_counts, depths = (counts > 0).sum(axis=1), counts.sum(axis=1)
    residue_weights = (counts > 0) / np.maximum(counts * distinct_counts[:, None], 1)
    sequence_weights = sum(
        weights[column] for weights, column in zip(residue_weights, alignment.T, strict=True)
    )
    sequence_weights = sequence_weights / np.maximum((alignment != UNKNOWN).sum(axis=1), 1)
    observed = np.array(
        [np.bincount(column, sequence_weights, UNKNOWN + 1)[:UNKNOWN] for column in alignment.T]
    )

    is_aligned = depths > 1
    observed = observed[is_aligned] / observed[is_aligned].sum(axis=1, keepdims=True)
    substitutions = background * 2 ** (load_blosum62()[:UNKNOWN] / 2)
    pseudocounts = observed @ (substitutions / substitutions.sum(axis=1, keepdims=True))
    observed_weight = np.minimum(distinct_counts.mean(), depths[is_aligned, None]) - 1  # α of Altschul et al.
    frequencies = np.maximum(observed_weight, 0) * observed + _PSEUDOCOUNT_WEIGHT * pseudocounts
    frequencies /= observed_weight + _PSEUDOCOUNT_WEIGHT
    pssm = load_blosum62()[alignment[0]]
    pssm[is_aligned] = np.round(2 * np.log2(frequencies / background))
    return pssm
