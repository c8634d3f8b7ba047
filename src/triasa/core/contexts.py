"""Amino acid symbols, and the one rule that gives a residue its context.

A symbol's code is its index in `SYMBOLS`: 0-19 are the amino acids, then X, then the absent
neighbour. A context's code is `(previous * 22 + central) * 22 + next`.
"""

from functools import cache
from itertools import product

import numpy as np
from numpy.typing import NDArray

AMINO_ACIDS = "ACDEFGHIKLMNPQRSTVWY"
SYMBOLS = AMINO_ACIDS + "X."
UNKNOWN = SYMBOLS.index("X")
ABSENT = SYMBOLS.index(".")
CONTEXT_CODE_COUNT = len(SYMBOLS) ** 3

_CODES = np.full(256, UNKNOWN, np.uint8)
_CODES[list(AMINO_ACIDS.encode())] = range(len(AMINO_ACIDS))


def encode_sequence(sequence: str) -> NDArray[np.uint8]:
    """The code of each one-letter residue, in either case; any other letter is X."""
    return _CODES[np.frombuffer(sequence.encode("ascii", "replace").upper(), np.uint8)]


def decode_sequence(aa: NDArray[np.uint8]) -> str:
    """Symbol codes as one-letter residues."""
    return np.frombuffer(SYMBOLS.encode(), np.uint8)[aa].tobytes().decode()


def find_neighbours(
    aa: NDArray[np.uint8], bonded: NDArray[np.bool_] | None = None
) -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
    """The previous and next symbol of each residue.

    `bonded[i]` says that residue i follows residue i - 1 in one unbroken chain; without it all do.
    """
    previous = np.full_like(aa, ABSENT)
    following = np.full_like(aa, ABSENT)
    is_bonded = True if bonded is None else bonded[1:]
    np.copyto(previous[1:], aa[:-1], where=is_bonded)
    np.copyto(following[:-1], aa[1:], where=is_bonded)
    return previous, following


def combine_symbols(
    previous: NDArray[np.uint8], aa: NDArray[np.uint8], following: NDArray[np.uint8]
) -> NDArray[np.int16]:
    """Context codes from three arrays of symbol codes."""
    return ((previous.astype(np.int16) * len(SYMBOLS) + aa) * len(SYMBOLS) + following).astype(np.int16)


def compute_context_codes(
    aa: NDArray[np.uint8], bonded: NDArray[np.bool_] | None = None
) -> NDArray[np.int16]:
    """The context code of each residue in chain order; `bonded` as in `find_neighbours`."""
    previous, following = find_neighbours(aa, bonded)
    return combine_symbols(previous, aa, following)


@cache
def get_context_names() -> list[str]:
    """The three symbols of every context code, in code order."""
    return ["".join(symbols) for symbols in product(SYMBOLS, repeat=3)]


def split_contexts(
    codes: NDArray[np.int16],
) -> tuple[NDArray[np.uint8], NDArray[np.uint8], NDArray[np.uint8]]:
    """The inverse of `combine_symbols`."""
    previous, aa, following = (
        (codes // len(SYMBOLS) ** power % len(SYMBOLS)).astype(np.uint8) for power in (2, 1, 0)
    )
    return previous, aa, following
