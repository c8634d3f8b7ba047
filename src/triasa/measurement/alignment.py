"""Alignment of the modelled residues of a chain to a full sequence."""

from collections.abc import Iterable
from typing import NamedTuple

import gemmi
import numpy as np
from numpy.typing import NDArray

MIN_IDENTITY = 0.9  # over the aligned residues; allows for mutations and tags
_MIN_COVERAGE = 0.5  # identical residues, as a fraction of the shorter sequence
_KMER_LENGTH = 5
_MIN_SHARED_KMER_FRACTION = 0.2
_BONDED_GAP_SCORE = -8


class ChainAlignment(NamedTuple):
    """Aligned residue pairs: `chain_indices[i]` is aligned to `sequence_indices[i]`, both from 0."""

    sequence: str
    chain_indices: NDArray[np.intp]
    sequence_indices: NDArray[np.intp]
    identical_count: int


def align_chain(
    chain_sequence: str, bonded: NDArray[np.bool_], sequences: Iterable[str]
) -> ChainAlignment | None:
    """Align a chain to the sequence that it matches best.

    Parameters
    ----------
    chain_sequence
        One-letter codes of the modelled residues. X matches any residue.
    bonded
        Whether each residue has a peptide bond to the previous one. A gap in the chain has no
        opening penalty at a chain break or at either end.
    sequences
        Upper-case candidate sequences. Of equally good candidates, the first is returned.

    Returns
    -------
    ChainAlignment or None
        None if no candidate is at least 90% identical over half of the shorter sequence.
    """
    kmer_length = min(_KMER_LENGTH, len(chain_sequence))
    kmers = {chain_sequence[i : i + kmer_length] for i in range(len(chain_sequence) - kmer_length + 1)}
    gap_scores = [0, *np.where(bonded[1:], _BONDED_GAP_SCORE, 0).tolist(), 0]
    best = None
    for sequence in sequences:
        shorter_length = min(len(sequence), len(chain_sequence))
        shared_kmer_count = sum(sequence[i : i + kmer_length] in kmers for i in range(len(sequence)))
        if shared_kmer_count < (shorter_length - kmer_length + 1) * _MIN_SHARED_KMER_FRACTION:
            continue
        alignment = _align_pair(chain_sequence, gap_scores, sequence)
        required_count = max(MIN_IDENTITY * len(alignment.chain_indices), _MIN_COVERAGE * shorter_length, 1)
        if alignment.identical_count >= required_count and (
            best is None or alignment.identical_count > best.identical_count
        ):
            best = alignment
    return best


def _align_pair(chain_sequence: str, gap_scores: list[int], sequence: str) -> ChainAlignment:
    scoring = gemmi.AlignmentScoring()
    scoring.match, scoring.mismatch, scoring.gapo, scoring.gape = 2, -3, -4, 0
    result = gemmi.align_string_sequences(list(sequence), list(chain_sequence), gap_scores, scoring)
    has_residue = (
        np.array([list(result.add_gaps(chain_sequence, 2)), list(result.add_gaps(sequence, 1))]) != "-"
    )
    chain_indices, sequence_indices = (has_residue.cumsum(axis=1) - 1)[:, has_residue.all(axis=0)]
    identical_count = sum(
        chain_sequence[i] in (sequence[j], "X")
        for i, j in zip(chain_indices.tolist(), sequence_indices.tolist(), strict=True)
    )
    return ChainAlignment(sequence, chain_indices, sequence_indices, identical_count)
