"""Element symbols to atomic numbers."""

import numpy as np

from triasa.core.compilation import kernel_helper
from triasa.core.elements import ATOMIC_NUMBERS
from triasa.formats.structure.text_scanning import is_letter

# Indexed by the low five bits of each letter, which are the same in both cases.
_ATOMIC_NUMBER_TABLE = np.zeros((32, 32), np.uint8)
for _symbol, _number in ATOMIC_NUMBERS.items():
    _ATOMIC_NUMBER_TABLE[ord(_symbol[0]) & 31, ord(_symbol.ljust(2)[1]) & 31] = _number


@kernel_helper
def get_atomic_number(packed_symbol: int) -> int:
    """Return the atomic number of a packed symbol in any letter case, or 0."""
    first, second = packed_symbol & 0xFF, packed_symbol >> 8
    is_valid = is_letter(first) & ((second == 0) | is_letter(second))
    return int(_ATOMIC_NUMBER_TABLE[first & 31, second & 31] * is_valid)
