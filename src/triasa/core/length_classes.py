"""BMRSA's three classes of chain length."""

from triasa.core.defaults import MEDIUM_LENGTH_RANGE

LENGTH_CLASS_COUNT = 3


def get_length_class(length: int) -> int:
    """Return 0 below MEDIUM_LENGTH_RANGE, 1 within it (both ends included) and 2 above it."""
    min_length, max_length = MEDIUM_LENGTH_RANGE
    return (length >= min_length) + (length > max_length)
