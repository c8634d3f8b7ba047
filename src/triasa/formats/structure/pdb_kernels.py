"""Kernels for PDB and PQR text: one finds the atom records, and one per format parses them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from triasa.core.compilation import kernel, kernel_helper
from triasa.core.structure import ALTERNATE, HETERO, MALFORMED
from triasa.formats.structure.columns import parse_coordinate
from triasa.formats.structure.elements import get_atomic_number
from triasa.formats.structure.text_scanning import (
    LOWER_CASE_BIT,
    MINUS,
    NINE,
    POINT,
    SPACE,
    ZERO,
    Text,
    find_line_end,
    is_digit,
    is_letter,
    load_byte,
    load_field,
    load_name,
    load_word,
    pack_word,
    parse_number,
)

# Columns of the record index.
LINE_START, LINE_END, TER_COUNT = range(3)
PQR_FIELD_CAPACITY = 14

_ATOM, _HETATM, _TER, _END, _ENDMDL, _MODEL = map(
    pack_word, [b"ATOM", b"HETATM", b"TER", b"END", b"ENDMDL", b"MODEL"]
)
_UPPER_H, _LOWER_A = b"Ha"
_COORDINATES_START, _COORDINATE_WIDTH, _COORDINATES_END = 30, 8, 54
_B_FACTOR_START, _B_FACTOR_END = 60, 66

# How a file writes residue numbers above 9,999.
_DECIMAL, _HEXADECIMAL, _HEXADECIMAL_FROM_A000 = range(3)
_FIRST_OVERFLOW = 10_000
_INVALID_NUMBER = -(2**31)

type RecordIndex = NDArray[np.int32]


@kernel
def index_block(text: Text, offset: int, records: RecordIndex) -> tuple[int, int, bool]:
    """Index the atom records from `offset` to the next MODEL, ENDMDL or END record that follows one.

    Returns their count, the offset at which the scan stopped, and whether END precedes them.
    """
    atom_count = ter_count = 0
    follows_end = False
    while offset < len(text) and atom_count < len(records):
        word = load_word(text, offset)
        line_end = find_line_end(text, offset)
        is_atom = (word & 0xFFFFFFFF == _ATOM) & (word >> 32 & 0xFF <= NINE)
        if is_atom | (word & 0xFFFFFFFFFFFF == _HETATM):
            records[atom_count, LINE_START] = offset
            records[atom_count, LINE_END] = line_end
            records[atom_count, TER_COUNT] = ter_count
            atom_count += 1
        else:
            is_end = (word & 0xFFFFFF == _END) & (word >> 24 & 0xFF <= SPACE)
            is_model = (word & 0xFFFFFFFFFF == _MODEL) & (word >> 40 & 0xFF <= NINE)
            if atom_count and is_end | is_model | (word & 0xFFFFFFFFFFFF == _ENDMDL):
                break
            follows_end |= is_end
            ter_count += (word & 0xFFFFFF == _TER) & (word >> 24 & 0xFF <= NINE)
        offset = line_end + 1
    return atom_count, offset, follows_end


@kernel_helper
def _decode_residue_number(field: int, previous: int, notation: int) -> tuple[int, int]:
    """Decode a packed number in decimal, hexadecimal (VMD's or OpenMM's) or hybrid-36 notation.

    `previous` and `notation` are the results for the previous residue, which tell the notations apart.
    """
    is_negative = field & 0xFF == MINUS
    field >>= 8 * is_negative
    first_byte = field & 0xFF
    decimal = hexadecimal = base36 = max_digit = digit_count = 0
    while field > 0:
        byte = field & 0xFF
        digit = byte - ZERO if is_digit(byte) else (byte | LOWER_CASE_BIT) - _LOWER_A + 10
        if not is_digit(byte) | is_letter(byte):
            return _INVALID_NUMBER, notation
        decimal, hexadecimal, base36 = decimal * 10 + digit, hexadecimal * 16 + digit, base36 * 36 + digit
        max_digit = digit if digit > max_digit else max_digit
        digit_count += 1
        field >>= 8
    if digit_count == 4 and max_digit < 16 and hexadecimal >= _FIRST_OVERFLOW:
        if notation == _HEXADECIMAL or (hexadecimal == previous + 1 and decimal != previous + 1):
            return hexadecimal, _HEXADECIMAL
        if is_digit(first_byte) & (max_digit > 9):
            return hexadecimal, _HEXADECIMAL
        shifted = hexadecimal - 0xA000 + _FIRST_OVERFLOW
        if max_digit > 9 and (notation == _HEXADECIMAL_FROM_A000 or shifted == previous + 1 == 10_016):
            return shifted, _HEXADECIMAL_FROM_A000
    if digit_count == 4 and is_letter(first_byte):
        return base36 - 10 * 36**3 + _FIRST_OVERFLOW + 26 * 36**3 * (first_byte >= _LOWER_A), _DECIMAL
    if max_digit > 9 or not digit_count:
        return _INVALID_NUMBER, notation
    # GROMACS writes the number modulo 10,000.
    if previous >= _FIRST_OVERFLOW - 1 and decimal == (previous + 1) % _FIRST_OVERFLOW:
        return previous + 1, _DECIMAL
    return -decimal if is_negative else decimal, _DECIMAL


@kernel
def parse_pdb_records(
    text: Text,
    records: RecordIndex,
    columns: Any,
    chain_keys: NDArray[np.int64],
    line_width: int,
    reads_b_factors: bool,
) -> None:
    """Parse fixed-column records, ignoring the columns after `line_width`.

    A chain key holds columns 21-22 in its low two bytes, and the segment id above them. A residue name
    holds columns 17-21 verbatim if column 17 or 21 is used, since the meaning of those depends on the name.
    """
    names, residue_names, numbers, insertion_codes, elements, flags, coordinates, b_factors = columns
    previous_name_field = previous_number_field = -1
    residue_name = number = previous_number = insertion_code = residue_flags = 0
    notation = _DECIMAL
    for atom in range(len(records)):
        start = records[atom, LINE_START]
        length = records[atom, LINE_END] - start
        length = length if length < line_width else line_width
        name_field = load_field(text, start + 16, start + 21)
        if name_field != previous_name_field:
            previous_name_field = name_field
            is_verbatim = (name_field & 0xFF > SPACE) | (name_field >> 32 > SPACE)
            residue_name = name_field if is_verbatim else load_name(text, start + 17, start + 20)
        number_field = load_field(text, start + 22, start + 27)
        if number_field != previous_number_field:
            previous_number_field = number_field
            insertion_code = number_field >> 32
            has_five_digits = is_digit(insertion_code) & is_digit(number_field & 0xFF)
            insertion_code *= (insertion_code > SPACE) & (not has_five_digits)
            digits = load_name(text, start + 22, start + 26 + has_five_digits)
            is_new_chain = (
                atom > 0 and load_field(text, start + 20, start + 22) != chain_keys[atom - 1] & 0xFFFF
            )
            previous_number *= not is_new_chain or notation != _DECIMAL
            number, notation = _decode_residue_number(digits, previous_number, notation)
            residue_flags = MALFORMED * (number == _INVALID_NUMBER)
            number = previous_number = previous_number + 1 if residue_flags else number

        has_altloc = name_field & 0xFF > SPACE
        atom_flags = residue_flags | ALTERNATE * has_altloc | HETERO * (load_byte(text, start) == _UPPER_H)
        # After a shift to the left the coordinates still parse, but the other fields do not.
        is_shifted = (
            has_altloc & (number_field >> 24 & 0xFF == SPACE) & (load_byte(text, start + 34) != POINT)
        )
        atom_flags |= MALFORMED * (is_shifted | (length < _COORDINATES_END))
        for axis in range(3 + reads_b_factors):  # one inlined number parser compiles faster than two
            field_start = _COORDINATES_START + _COORDINATE_WIDTH * axis if axis < 3 else _B_FACTOR_START
            field_end = field_start + _COORDINATE_WIDTH if axis < 3 else _B_FACTOR_END
            field_end = field_end if field_end < length else length
            value, coordinate_flags = parse_coordinate(text, start + field_start, start + field_end)
            if axis < 3:
                coordinates[atom, axis] = value
                atom_flags |= coordinate_flags
            else:
                b_factors[atom] = value
        segment_id = (
            load_field(text, start + 72, start + (length if length < 76 else 76)) if length > 72 else 0
        )
        chain_keys[atom] = load_field(text, start + 20, start + 22) | segment_id << 16
        symbol = load_name(text, start + 76, start + 78) if length >= 78 else 0
        elements[atom] = get_atomic_number(symbol)
        names[atom] = load_name(text, start + 12, start + 16)
        residue_names[atom] = residue_name
        numbers[atom] = number
        insertion_codes[atom] = insertion_code
        flags[atom] = atom_flags


@kernel
def parse_pqr_records(
    text: Text, records: RecordIndex, columns: Any, chain_keys: NDArray[np.int64], fields: NDArray[np.int64]
) -> None:
    """Parse records of: serial, name, residue name, optional chain, number, x, y, z, charge and radius.

    Fields are separated by whitespace, or touch where fixed columns are full. `fields` is scratch space of
    shape (PQR_FIELD_CAPACITY, 2).
    """
    names, residue_names, numbers, insertion_codes, _, flags, coordinates, b_factors = columns
    for atom in range(len(records)):
        offset, line_end = records[atom, LINE_START], records[atom, LINE_END]
        is_hetero = load_byte(text, offset) == _UPPER_H
        offset += 6 if is_hetero else 4
        field_count = 0
        first_decimal = -1  # the field of x
        while offset < line_end and field_count < len(fields):
            start, point = offset, -1
            while offset < line_end and load_byte(text, offset) > SPACE:
                byte = load_byte(text, offset)
                is_full_name = (
                    (field_count == 1)
                    & (offset - start == 4)
                    & (load_byte(text, offset + 1) > SPACE)
                    & (load_byte(text, offset + 2) > SPACE)
                )
                is_next_number = (field_count > 2) & (byte == MINUS) & is_digit(load_byte(text, offset - 1))
                if is_full_name | (is_next_number & (offset > start)):
                    break
                if byte == POINT and point >= 0:  # two numbers, of which the first has three decimals
                    offset = point + 4 if point + 4 < offset else offset
                    break
                point = offset if byte == POINT else point
                offset += 1
            if offset == start:
                offset += 1
                continue
            if first_decimal < 0 and point >= 0 and field_count > 3:
                first_decimal = field_count
            fields[field_count, 0], fields[field_count, 1] = start, offset
            field_count += 1

        atom_flags = HETERO * is_hetero
        x_field = first_decimal if 0 <= first_decimal <= field_count - 5 else field_count - 5
        names[atom] = load_field(text, fields[1, 0], fields[1, 1]) if field_count > 2 else 0
        residue_names[atom] = load_field(text, fields[2, 0], fields[2, 1]) if field_count > 2 else 0
        b_factors[atom] = np.nan
        if not 4 <= x_field <= 5:
            flags[atom], numbers[atom], chain_keys[atom] = atom_flags | MALFORMED, 0, 0
            continue
        start, end = fields[x_field - 1, 0], fields[x_field - 1, 1]
        chain_key = load_field(text, fields[3, 0], fields[3, 1]) if x_field == 5 else 0
        if x_field == 4 and is_letter(load_byte(text, start)):  # as in A1000
            chain_key = load_byte(text, start)
            start += 1
        if is_letter(load_byte(text, end - 1)):
            insertion_codes[atom] = load_byte(text, end - 1)
            end -= 1
        number = parse_number(text, start, end)
        is_valid_number = abs(number) < 2**31
        numbers[atom] = number if is_valid_number else 0
        chain_keys[atom] = chain_key
        for axis in range(3):
            value, coordinate_flags = parse_coordinate(
                text, fields[x_field + axis, 0], fields[x_field + axis, 1]
            )
            coordinates[atom, axis] = value
            atom_flags |= coordinate_flags
        flags[atom] = atom_flags | MALFORMED * (not is_valid_number)
