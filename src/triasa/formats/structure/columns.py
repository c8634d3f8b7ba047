"""The arrays that each format's parser fills, before chains are assigned."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from triasa.core.compilation import kernel_helper
from triasa.core.elements import ATOMIC_NUMBERS
from triasa.core.errors import InputError
from triasa.core.limits import MAX_ATOMS
from triasa.core.residue_names import PackedNames
from triasa.core.structure import MALFORMED, UNRESOLVED
from triasa.formats.structure.text_scanning import (
    SPACE,
    Text,
    load_byte,
    load_field,
    pack_word,
    parse_number,
    unpack_word,
)

_NAN = pack_word(b"nan")
_LOWER_CASE_MASK = pack_word(b"   ")


class AtomColumns(NamedTuple):
    """Atom records in file order. Kernels take it as a plain tuple, which Numba dispatches faster."""

    name: PackedNames
    residue_name: PackedNames
    residue_number: NDArray[np.int32]
    insertion_code: NDArray[np.uint8]
    element: NDArray[np.uint8]
    flags: NDArray[np.uint8]
    coordinates: NDArray[np.float32]  # (atoms, 3)
    b_factor: NDArray[np.float32]  # uninitialised unless B-factors were requested

    @classmethod
    def allocate_rows(cls, atom_count: int) -> Self:
        return cls(
            np.empty(atom_count, np.uint64),
            np.empty(atom_count, np.uint64),
            np.empty(atom_count, np.int32),
            np.zeros(atom_count, np.uint8),
            np.zeros(atom_count, np.uint8),
            np.zeros(atom_count, np.uint8),
            np.empty((atom_count, 3), np.float32),
            np.empty(atom_count, np.float32),
        )

    @classmethod
    def concatenate_rows(cls, parts: Sequence[Self]) -> Self:
        return parts[0] if len(parts) == 1 else cls._make(map(np.concatenate, zip(*parts, strict=True)))

    def select_rows(self, rows: slice | NDArray[np.integer] | NDArray[np.bool_]) -> Self:
        return type(self)(*[column[rows] for column in self])  # type: ignore[arg-type]


def build_columns(
    names: ArrayLike,
    residue_names: ArrayLike,
    residue_numbers: ArrayLike,
    insertion_codes: ArrayLike,
    element_symbols: ArrayLike,
    flags: ArrayLike,
    coordinates: ArrayLike,
    b_factors: ArrayLike,
) -> AtomColumns:
    """Copy another library's arrays of strings and numbers, and flag NaN coordinates as UNRESOLVED."""
    symbols, symbol_indices = np.unique(_pack_strings(element_symbols), return_inverse=True)
    atomic_numbers = [ATOMIC_NUMBERS.get(unpack_word(symbol).upper(), 0) for symbol in symbols]
    columns = AtomColumns(
        _pack_strings(names),
        _pack_strings(residue_names),
        np.array(residue_numbers, np.int32),
        _pack_strings(insertion_codes).astype(np.uint8),
        np.array(atomic_numbers, np.uint8)[symbol_indices],
        np.array(flags, np.uint8),
        np.array(coordinates, np.float32, order="C").reshape(-1, 3),
        np.array(b_factors, np.float32),
    )
    columns.flags[np.isnan(columns.coordinates).any(axis=1)] |= UNRESOLVED
    return columns


def _pack_strings(strings: ArrayLike) -> PackedNames:
    code_points = np.strings.strip(np.asarray(strings, np.str_)).astype("U8").view(np.uint32)
    return code_points.astype(np.uint8).view(np.uint64)


def check_atom_count(atom_count: int) -> None:
    if not atom_count:
        raise InputError("holds no atoms")
    if atom_count > MAX_ATOMS:
        raise InputError(f"has more than {MAX_ATOMS:,} atoms, which is the limit")


def find_run_starts(*arrays: NDArray[np.generic]) -> NDArray[np.intp]:
    """Return 0 and each index at which any of `arrays` differs from its previous item."""
    is_start = np.zeros(len(arrays[0]), np.bool_)
    is_start[:1] = True
    for array in arrays:
        is_start[1:] |= array[1:] != array[:-1]
    return is_start.nonzero()[0]


def stack_models(first: AtomColumns, further_models: Iterable[AtomColumns]) -> NDArray[np.float32]:
    """Return coordinates of shape (models, atoms, 3). Every model must list the atoms of the first."""
    frames = [first.coordinates]
    for model_number, model in enumerate(further_models, 2):
        requirement = "all models must have the same atoms in the same order"
        if len(model.name) != len(first.name):
            raise InputError(
                f"model {model_number} has {len(model.name):,} atoms and model 1 has "
                f"{len(first.name):,}; {requirement}"
            )
        differs = (model.name != first.name) | (model.residue_name != first.residue_name)
        if differs.any():
            raise InputError(
                f"atom {differs.argmax() + 1} of model {model_number} differs from that of model 1; "
                f"{requirement}"
            )
        frames.append(model.coordinates)
    return np.stack(frames) if len(frames) > 1 else frames[0][np.newaxis]


def compute_box_vectors(cell: Sequence[float]) -> NDArray[np.float32] | None:
    """Convert (a, b, c, alpha, beta, gamma) to row vectors. None for a placeholder or impossible cell."""
    if not all(1 < length < 1e6 for length in cell[:3]) or not all(0 < angle < 180 for angle in cell[3:]):
        return None
    cos_alpha, cos_beta, cos_gamma = np.cos(np.radians(cell[3:])).round(12)
    sin_gamma = np.sin(np.radians(cell[5]))
    c_y = (cos_alpha - cos_beta * cos_gamma) / sin_gamma
    c_z_squared = 1 - cos_beta**2 - c_y**2
    if c_z_squared <= 0:
        return None
    directions = [[1, 0, 0], [cos_gamma, sin_gamma, 0], [cos_beta, c_y, np.sqrt(c_z_squared)]]
    return np.array(np.array(directions) * np.array(cell[:3])[:, np.newaxis], np.float32)


def stack_boxes(boxes: Sequence[NDArray[np.float32] | None]) -> NDArray[np.float32] | None:
    """Return boxes of shape (models, 3, 3), or None unless every model has one."""
    present = [box for box in boxes if box is not None]
    return np.stack(present) if len(present) == len(boxes) else None


@kernel_helper
def parse_coordinate(text: Text, start: int, end: int) -> tuple[float, int]:
    """Return the value of text[start:end] and 0, or NaN and the flag UNRESOLVED or MALFORMED."""
    value = parse_number(text, start, end)
    if value == value:
        return value, 0
    while end > start and load_byte(text, end - 1) <= SPACE:
        end -= 1
    is_nan = end - start >= 3 and load_field(text, end - 3, end) | _LOWER_CASE_MASK == _NAN
    return value, UNRESOLVED if is_nan else MALFORMED
