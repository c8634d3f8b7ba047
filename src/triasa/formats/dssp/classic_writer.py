"""Classic DSSP output: fixed-width text, as mkdssp 4 writes it."""

import math

import numpy as np
from numpy.typing import NDArray

from triasa.core.compilation import kernel
from triasa.core.dssp_records import DsspResidues, Integers
from triasa.core.errors import InputError
from triasa.core.records import SS_STATES
from triasa.core.residue_names import PackedNames, get_residue_letter, pack_names
from triasa.formats.dssp.classic_header import format_header

Characters = NDArray[np.uint8]

# Every line starts as this one, so a field without a value keeps the default that it shows.
_TEMPLATE_LINE = (
    b"             !              0   0    0      0, 0.0     0, 0.0     0, 0.0     0, 0.0"
    b"   0.000 360.0 360.0 360.0 360.0    0.0    0.0    0.0\n"
)
# The text fields, in the order of `_build_text_fields`: insertion code, chain, amino acid, state, six flags,
# two ladders and the sheet. Columns count from 0.
_TEXT_COLUMNS = np.array([10, 11, 13, *range(16, 25), 33])
_CHAIN_CHANGE_COLUMN = 14
# The number fields, in the order of `_build_number_fields`: name, first column, width and decimal count.
_NUMBER_FIELDS = [
    ("sequential number", 0, 5, 0),
    ("residue number", 5, 5, 0),
    *(("bridge partner", column, 4, 0) for column in (25, 29)),
    ("area", 34, 4, 0),
    *(("hydrogen-bond offset", column, 6, 0) for column in (39, 50, 61, 72)),
    *(("hydrogen-bond energy", column, 4, 1) for column in (46, 57, 68, 79)),
    ("TCO", 85, 6, 3),
    *(("angle", column, 6, 1) for column in (91, 97, 103, 109)),
    *(("CA coordinate", column, 7, 1) for column in (115, 122, 129)),
]
_NUMBER_LAYOUT = np.array([field[1:] for field in _NUMBER_FIELDS])
_BRIDGE_PARTNER_MODULUS = 10_000
_NO_PARTNER = np.array([np.nan])  # appended to an array, for the index -1
_BLANK, _ZERO, _MINUS, _ASTERISK, _UPPER_A, _LOWER_A, _CYSTEINE, _UNKNOWN = b" 0-*AaCX"
_STATE_LETTERS = np.frombuffer(SS_STATES.replace("C", " ").encode(), np.uint8)
_MMCIF_ADVICE = "write mmCIF instead (an output name that ends in .cif, or the format mmcif)"

# mkdssp writes X for any other name, and Biopython's DSSP class rejects another letter, such as M for MSE.
_STANDARD_NAMES = "ALA ARG ASN ASP CYS GLN GLU GLY HIS ILE LEU LYS MET PHE PRO SER THR TRP TYR VAL"
_SORTED_NAMES = np.sort(pack_names(_STANDARD_NAMES.split()))
_SORTED_LETTERS = np.array(
    [ord(get_residue_letter(name.decode())) for name in _SORTED_NAMES.view("S8")], np.uint8
)

# kcal/mol to one decimal, by negated cal/mol. Only Python's round() resolves ties as printf does.
_ROUNDED_ENERGIES = -(np.arange(10_000) / 1000).round(1)
_ROUNDED_ENERGIES[50::100] = [round(-energy / 1000, 1) for energy in range(50, 10_000, 100)]
_ROUNDED_ENERGIES[0] = 0.0


def format_classic(residues: DsspResidues, title_records: list[str]) -> bytes:
    """The whole file. Raises InputError if a chain id or a number does not fit its columns."""
    is_after_break = ~residues.bonded
    is_after_break[0] = False
    line_numbers = (is_after_break + 1).cumsum()
    body = bytearray(_TEMPLATE_LINE) * int(line_numbers[-1])
    lines = np.frombuffer(body, np.uint8).reshape(-1, len(_TEMPLATE_LINE))
    rows = line_numbers - 1
    _write_fields(lines, rows, _build_text_fields(residues), _build_number_fields(residues, line_numbers))

    segment_starts = is_after_break.nonzero()[0]
    if len(segment_starts):
        break_rows = rows[segment_starts] - 1
        no_text = np.empty((0, len(break_rows)), np.uint8)
        _write_fields(lines, break_rows, no_text, (break_rows[:, None] + 1).astype(np.float64))
        is_chain_change = residues.chain[segment_starts] != residues.chain[segment_starts - 1]
        lines[break_rows[is_chain_change], _CHAIN_CHANGE_COLUMN] = _ASTERISK
    return format_header(residues, line_numbers, title_records) + body


def _encode_characters(values: NDArray[np.str_], field_name: str) -> NDArray[np.uint32]:
    """The ASCII code of each string of at most one character; a blank for an empty one."""
    codes = np.ascontiguousarray(values).view(np.uint32).reshape(len(values), -1)
    if codes[:, 1:].any() or codes.max() > 127:
        value = next(value for value in values.tolist() if len(value.encode()) > 1)
        raise InputError(
            f"{field_name} {value!r} exceeds the classic DSSP format's limit of 1 character; {_MMCIF_ADVICE}"
        )
    return np.maximum(codes[:, 0], _BLANK)


def _get_residue_letters(names: PackedNames) -> Characters:
    indices = _SORTED_NAMES[:-1].searchsorted(names)
    return np.where(_SORTED_NAMES[indices] == names, _SORTED_LETTERS[indices], _UNKNOWN)


def _build_text_fields(residues: DsspResidues) -> Characters:
    annotation, ladders = residues.annotation, residues.annotation.ladders
    letters = _get_residue_letters(residues.residue_name)
    if residues.disulfides:
        numbers = residues.number_disulfides()
        is_bridged = (numbers > 0) & (letters == _CYSTEINE)
        letters[is_bridged] = _LOWER_A + (numbers[is_bridged] - 1) % 26
    alphabet_offsets = np.arange(len(ladders.direction) + 1) % 26
    ladder_letters, sheet_letters = alphabet_offsets + _UPPER_A, alphabet_offsets + _UPPER_A
    ladder_letters[:-1][ladders.direction > 0] += _LOWER_A - _UPPER_A
    ladder_letters[-1] = sheet_letters[-1] = _BLANK  # for the index -1

    fields = np.empty((len(_TEXT_COLUMNS), len(letters)), np.uint8)
    fields[0] = _encode_characters(residues.icode, "insertion code")
    fields[1] = _encode_characters(residues.chain, "chain id")
    fields[2] = letters
    fields[3] = _STATE_LETTERS.take(annotation.states)
    fields[4:10] = annotation.flags.T
    fields[10:12] = ladder_letters.take(annotation.bridge_ladders).T
    fields[12] = sheet_letters.take(annotation.sheets)
    return fields


def _build_number_fields(residues: DsspResidues, line_numbers: Integers) -> NDArray[np.float64]:
    assert residues.asa is not None
    annotation = residues.annotation
    partner_numbers = np.concatenate([line_numbers, _NO_PARTNER])
    bridge_numbers = np.concatenate([line_numbers % _BRIDGE_PARTNER_MODULUS, _NO_PARTNER])
    return np.concatenate(
        [
            line_numbers[:, None],
            residues.resnum[:, None],
            bridge_numbers.take(annotation.bridge_partners),
            np.floor(residues.asa[:, None] + 0.5),
            partner_numbers.take(annotation.bond_partners) - line_numbers[:, None],
            _ROUNDED_ENERGIES.take(-annotation.bond_energies),
            annotation.angles,
            residues.ca_coordinates,
        ],
        axis=1,
    )


def _write_fields(lines: Characters, rows: Integers, text: Characters, values: NDArray[np.float64]) -> None:
    """Fill the lines `rows` from `text`, of shape (fields, n), and `values`, of shape (n, fields)."""
    overflow_index = _fill_lines(lines, rows, text, _TEXT_COLUMNS, values, _NUMBER_LAYOUT)
    if overflow_index >= 0:
        name, _, width, decimal_count = _NUMBER_FIELDS[overflow_index % values.shape[1]]
        raise InputError(
            f"{name} {values.flat[overflow_index]:.{decimal_count}f} exceeds the classic DSSP format's limit "
            f"of {width} characters; {_MMCIF_ADVICE}"
        )


@kernel
def _fill_lines(
    lines: Characters,
    rows: Integers,
    text: Characters,
    text_columns: Integers,
    values: NDArray[np.float64],
    layout: Integers,
) -> int:
    """Numbers are right-aligned and rounded as by printf. NaN leaves the template's default.

    Returns the flat index of a value that is too wide, or -1.
    """
    ten = np.uint64(10)
    for k in range(len(rows)):
        line = lines[rows[k]]
        for field in range(len(text)):
            line[text_columns[field]] = text[field, k]
        for field in range(values.shape[1]):
            value = values[k, field]
            if math.isnan(value):
                continue
            start, decimal_count = layout[field, 0], layout[field, 2]
            column = start + layout[field, 1]
            digits = np.uint64(np.rint(abs(value) * (1, 10, 100, 1000)[decimal_count]))
            for _ in range(decimal_count):
                column -= 1
                line[np.uint64(column)] = np.uint64(_ZERO) + digits % ten
                digits //= ten
            column -= decimal_count > 0  # the template has the decimal point
            while column > start:
                column -= 1
                line[np.uint64(column)] = np.uint64(_ZERO) + digits % ten
                digits //= ten
                if digits == 0:
                    break
            is_negative = math.copysign(1.0, value) < 0
            if digits or column - is_negative < start:
                return k * values.shape[1] + field
            if is_negative:
                column -= 1
                line[np.uint64(column)] = _MINUS
            for blank_column in range(start, column):
                line[np.uint64(blank_column)] = _BLANK
    return -1
