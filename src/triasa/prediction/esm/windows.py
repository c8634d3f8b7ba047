"""Overlapping windows over a sequence that is longer than the encoder's context."""

from itertools import pairwise
from typing import NamedTuple

MAX_WINDOW_LENGTH = 1022  # residues; the length that ESM-2 was trained on
_MIN_OVERLAP = 256  # so every residue has 128 residues of context on each side, where the sequence has them


class Window(NamedTuple):
    span: slice  # indices into the sequence
    output_span: slice  # indices into the window of the residues that are predicted from it


def split_into_windows(length: int) -> list[Window]:
    """Return windows of equal length whose output spans cover each of `length` residues once."""
    if length <= MAX_WINDOW_LENGTH:
        return [Window(slice(0, length), slice(0, length))]
    window_count = -(-(length - _MIN_OVERLAP) // (MAX_WINDOW_LENGTH - _MIN_OVERLAP))
    window_length = -(-(length + (window_count - 1) * _MIN_OVERLAP) // window_count)
    starts = [i * (length - window_length) // (window_count - 1) for i in range(window_count)]
    boundaries = [0, *((first + second + window_length) // 2 for first, second in pairwise(starts)), length]
    return [
        Window(slice(start, start + window_length), slice(output_start - start, output_stop - start))
        for start, (output_start, output_stop) in zip(starts, pairwise(boundaries), strict=True)
    ]
