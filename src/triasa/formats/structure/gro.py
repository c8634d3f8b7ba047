"""GROMACS .gro files: frames of a title, an atom count, fixed-column atom lines in nm, and a box."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from triasa.core.compilation import kernel
from triasa.core.errors import InputError
from triasa.core.structure import MALFORMED, UNRESOLVED, Details, Structure
from triasa.formats.structure.chains import ChainRun, build_topology
from triasa.formats.structure.columns import (
    AtomColumns,
    check_atom_count,
    parse_coordinate,
    stack_boxes,
    stack_models,
)
from triasa.formats.structure.text_scanning import (
    Text,
    find_line_end,
    get_line_number,
    load_name,
    parse_number,
    view_text,
)

FRAME_START = re.compile(rb"[^\n]*\n *(\d{1,12})[ \t\r]*\n(?=([^\n]*))")
_REMAINING_TEXT = re.compile(rb"\s*\S")
_BOX_LINE = re.compile(rb"([^\n]*)\n?")
_COORDINATES_START = 20
_NUMBER_MODULUS = 100_000
_ANGSTROMS_PER_NANOMETRE = 10.0
_BOX_VALUE_INDICES = [0, 4, 8, 1, 2, 3, 5, 6, 7]  # in the flattened matrix of row vectors


def read_gro(data: bytes, details: Details) -> Structure:
    frames = _read_frames(data)
    columns, box = next(frames)
    boxes, further_frames = [box], []
    for frame, box in frames:
        boxes.append(box)
        if Details.ALL_MODELS in details:
            further_frames.append(frame)
    # The format has no chain ids, so a chain ends where the numbering restarts.
    restarts = (columns.residue_number[1:] < columns.residue_number[:-1]).nonzero()[0] + 1
    runs = [ChainRun(start, "", follows_terminator=start > 0) for start in [0, *restarts.tolist()]]
    return Structure(
        build_topology(columns, runs, Details.B_FACTORS in details),
        stack_models(columns, further_frames),
        model_count=len(boxes),
        boxes=stack_boxes(boxes[: 1 + len(further_frames)]),
        has_simulation_box=True,
    )


def _read_frames(data: bytes) -> Iterator[tuple[AtomColumns, NDArray[np.float32] | None]]:
    text = view_text(data)
    offset = 0
    while _REMAINING_TEXT.match(data, offset):
        match = FRAME_START.match(data, offset)
        if not match:
            line_number = get_line_number(data, offset) + 1
            raise InputError(f"line {line_number} is not the atom count of a GRO frame, or is cut off")
        atom_count, first_line = int(match[1]), match[2]
        check_atom_count(atom_count)
        # The precision is variable: the width of a field is the distance between decimal points.
        first_point = first_line.find(b".", _COORDINATES_START)
        field_width = max(first_line.find(b".", first_point + 1) - first_point, 0) or 8
        columns = AtomColumns.allocate_rows(atom_count)
        line_count, offset = _parse_atom_lines(text, match.end(), field_width, tuple(columns))
        if line_count < atom_count or offset >= len(data):
            raise InputError(f"cut off: the frame declares {atom_count:,} atoms and a box, but ends before")
        columns.coordinates[columns.flags & (MALFORMED | UNRESOLVED) != 0] = np.nan
        box_line = _BOX_LINE.match(data, offset)
        assert box_line
        try:
            box = _parse_box(box_line[1])
        except ValueError:
            raise InputError(
                f"line {get_line_number(data, offset)} is not a box of 3 or 9 numbers; the declared atom "
                f"count of {atom_count:,} may be wrong"
            ) from None
        yield columns, box
        offset = box_line.end()


def _parse_box(line: bytes) -> NDArray[np.float32] | None:
    values = [float(field) * _ANGSTROMS_PER_NANOMETRE for field in line.split()]
    box = np.zeros(9)
    box[_BOX_VALUE_INDICES[: 3 if len(values) == 3 else 9]] = values
    is_periodic = min(values[:3]) > 0 and abs(box).max() < 1e6
    return box.reshape(3, 3).astype(np.float32) if is_periodic else None


@kernel
def _parse_atom_lines(text: Text, offset: int, field_width: int, columns: Any) -> tuple[int, int]:
    """Parse one line per row of `columns`. Returns the number of lines read, and the offset after them."""
    names, residue_names, numbers, _, _, flags, coordinates, b_factors = columns
    number = atom = 0
    while atom < len(names) and offset < len(text):
        line_end = find_line_end(text, offset)
        written_number = parse_number(text, offset, offset + 5)
        atom_flags = MALFORMED
        if (
            abs(written_number) < _NUMBER_MODULUS
            and line_end - offset >= _COORDINATES_START + 3 * field_width
        ):
            atom_flags = 0
            increment = (int(written_number) - number) % _NUMBER_MODULUS
            has_wrapped = (number >= _NUMBER_MODULUS - 1) & (increment <= 1)
            number = number + increment if has_wrapped else int(written_number)
            for axis in range(3):
                start = offset + _COORDINATES_START + field_width * axis
                value, coordinate_flags = parse_coordinate(text, start, start + field_width)
                coordinates[atom, axis] = value * _ANGSTROMS_PER_NANOMETRE
                atom_flags |= coordinate_flags
        residue_names[atom] = load_name(text, offset + 5, offset + 10)
        names[atom] = load_name(text, offset + 10, offset + 15)
        numbers[atom] = number
        flags[atom] = atom_flags
        b_factors[atom] = np.nan
        atom += 1
        offset = line_end + 1
    return atom, offset
