"""The reader of classic DSSP files, of every program version.

`scan_file` slices one file into fixed-width fields, and `decode_files` converts a whole batch of files to
numbers at once: NumPy's overhead per call would otherwise exceed the work.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from triasa.core.contexts import SYMBOLS, encode_sequence
from triasa.core.dates import parse_header_date
from triasa.core.errors import InputError, NoProteinError
from triasa.core.records import NO_SS, SS_STATES, Header, Residues

_COLUMN_TITLES = b"  #  RESIDUE"
_RESIDUE_COUNT_LABEL = b" TOTAL NUMBER OF RESIDUES"
_MIN_LINE_LENGTH = 115  # psi is the last field that is read
_VERSION_PATTERN = re.compile(rb"DSSP, *(.*?) *=")

# The columns of a line that are extracted, and each field's position in their concatenation.
_EXTRACTED_COLUMNS = (slice(5, 17), slice(34, 38), slice(103, 115))
_RESNUM, _ICODE, _CHAIN, _AA, _SS = slice(0, 5), 5, 6, 8, 11
_ACC, _PHI, _PSI = slice(12, 16), slice(16, 22), slice(22, 28)

_AA_CODES = encode_sequence("".join(map(chr, range(256))))
_AA_CODES[ord("a") : ord("z") + 1] = SYMBOLS.index("C")  # cysteines in disulfides
_SS_CODES = np.full(256, NO_SS, np.uint8)
_SS_CODES[list(SS_STATES.encode())] = range(len(SS_STATES))
_SS_CODES[ord(" ")] = SS_STATES.index("C")


@dataclass(slots=True)
class ScannedFile:
    header: Header
    declared_residue_count: int
    fields: NDArray[np.uint8]  # (lines, 28), break lines included
    extended_ids: NDArray[np.bytes_] | None  # (lines, 2): mkdssp 3's AUTHCHAIN and RESNUM columns


def scan_file(data: bytes) -> ScannedFile:
    """Parse the header of a classic DSSP file, and slice its residue lines into fields."""
    titles_offset = data.find(_COLUMN_TITLES)
    label_offset = data.find(_RESIDUE_COUNT_LABEL, 0, max(titles_offset, 0))
    if label_offset < 0:
        raise InputError("not a DSSP file, or cut off in its header" if data.strip() else "the file is empty")
    body_offset = data.find(b"\n", titles_offset) + 1 or len(data)
    # Four counts of three columns each follow the residue count, possibly without a separator.
    count_tokens = data[data.rfind(b"\n", 0, label_offset) + 1 : label_offset - 12].split()
    if not count_tokens or not count_tokens[0].isdigit():
        raise InputError("the header line TOTAL NUMBER OF RESIDUES does not start with an integer")
    declared_residue_count = int(count_tokens[0])
    if declared_residue_count == 0:
        raise NoProteinError("the DSSP file lists no residues")
    lines = _split_lines(data, body_offset)
    return ScannedFile(
        _parse_header(data[:label_offset]),
        declared_residue_count,
        np.concatenate([lines[:, columns] for columns in _EXTRACTED_COLUMNS], axis=1),
        _extract_extended_ids(data[titles_offset:body_offset], lines),
    )


def _split_lines(data: bytes, offset: int) -> NDArray[np.uint8]:
    """The lines from `offset` on, as a character matrix. Lines of equal length are not copied."""
    line_length = data.find(b"\n", offset) + 1 - offset
    if line_length > _MIN_LINE_LENGTH and (len(data) - offset) % line_length == 0:
        lines = np.frombuffer(data, np.uint8, offset=offset).reshape(-1, line_length)
        if not data[offset + line_length - 1 :: line_length].strip(b"\n"):
            return lines
    ragged_lines = [_realign_columns(line) for line in data[offset:].splitlines() if line.strip()]
    if (min_length := min(map(len, ragged_lines), default=0)) < _MIN_LINE_LENGTH:
        raise InputError(
            f"cut off: a residue line has {min_length} characters, expected at least {_MIN_LINE_LENGTH}"
        )
    return np.array(ragged_lines, "S256").view(np.uint8).reshape(len(ragged_lines), -1)


def _realign_columns(line: bytes) -> bytes:
    """Undo the column shift that a bridge partner above 9,999 causes in older programs."""
    shift = line.find(b",", 38, 48) - 45
    return line[:25] + line[25 + shift :] if shift > 0 else line


def _extract_extended_ids(titles: bytes, lines: NDArray[np.uint8]) -> NDArray[np.bytes_] | None:
    if b"AUTHCHAIN" not in titles:
        return None
    fields = np.zeros((len(lines), 2, 9), np.uint8)
    for field_index, title in enumerate((b"AUTHCHAIN", b" RESNUM")):
        if title in titles:
            end = titles.index(title) + len(title)
            if end > lines.shape[1]:
                raise InputError(
                    f"cut off: the residue lines end before {title.decode().strip()} at column {end}"
                )
            fields[:, field_index] = lines[:, end - 9 : end]
    return np.strings.strip(fields.view("S9")[:, :, 0])


def _parse_header(text: bytes) -> Header:
    match = _VERSION_PATTERN.search(text, 0, 130)
    return Header(deposited=parse_header_date(text), program=_format_program(match[1] if match else b""))


@lru_cache(64)
def _format_program(version: bytes) -> str:
    return f"DSSP {version.decode('ascii', 'replace')}".strip()


def _parse_integers(columns: NDArray[np.uint8]) -> tuple[NDArray[np.int32], NDArray[np.bool_]]:
    """Right-aligned integers from characters of shape (width, n), and whether each is valid."""
    digits = columns - np.uint8(ord("0"))
    is_digit = digits < 10
    is_minus = columns == ord("-")
    is_valid = (is_digit | is_minus | (columns == ord(" "))).all(axis=0) & is_digit[-1]
    is_valid &= (is_digit[1:] >= is_digit[:-1]).all(axis=0)
    digits *= is_digit
    values = digits[0].astype(np.int32)
    for digit in digits[1:]:
        values *= 10
        values += digit
    values *= 1 - 2 * is_minus.any(axis=0).view(np.int8)
    return values, is_valid


def _parse_angles(columns: NDArray[np.uint8]) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    """Degrees from characters of shape (6, n), with NaN for 360.0, and whether each is valid."""
    tenths, is_valid = _parse_integers(columns[[0, 1, 2, 3, 5]])
    degrees = tenths / 10
    degrees[tenths == 3600] = np.nan
    return degrees, is_valid & (columns[4] == ord("."))


def _decode_characters(column: NDArray[np.uint8]) -> NDArray[np.str_]:
    """One-character strings, with "" for a blank."""
    return (column * (column != ord(" "))).astype(np.uint32).view("U1")


def decode_files(files: Sequence[ScannedFile]) -> tuple[Residues, NDArray[np.intp], dict[int, str]]:
    """The concatenated residues of `files`, each file's residue count, and error messages by file index."""
    line_offsets = np.cumsum([0] + [len(file.fields) for file in files])
    fields = np.concatenate([file.fields for file in files])
    is_residue = fields[:, _AA] != ord("!")
    bonded = np.roll(is_residue, 1)
    bonded[line_offsets[:-1]] = False
    residue_counts = np.add.reduceat(is_residue, line_offsets[:-1], dtype=np.intp)
    residue_offsets = np.cumsum(residue_counts) - residue_counts

    columns = np.ascontiguousarray(fields.compress(is_residue, axis=0).T)
    resnum, is_valid_resnum = _parse_integers(columns[_RESNUM])
    areas, is_valid_area = _parse_integers(columns[_ACC])
    phi, is_valid_phi = _parse_angles(columns[_PHI])
    psi, is_valid_psi = _parse_angles(columns[_PSI])
    unknown_flags = np.full(len(areas), -1, np.int8)
    residues = Residues(
        chain=_decode_characters(columns[_CHAIN]),
        resnum=resnum,
        icode=_decode_characters(columns[_ICODE]),
        aa=_AA_CODES.take(columns[_AA]),
        bonded=bonded[is_residue],
        asa=areas.astype(np.float64),
        ss=_SS_CODES.take(columns[_SS]),
        phi=phi,
        psi=psi,
        complete=unknown_flags,
        binds_dna=unknown_flags,
    )

    errors = {}
    for index, file in enumerate(files):
        if file.extended_ids is not None:
            rows = slice(residue_offsets[index], residue_offsets[index] + residue_counts[index])
            ids = file.extended_ids[is_residue[line_offsets[index] : line_offsets[index + 1]]]
            residues = replace(residues, chain=residues.chain.astype("U9", copy=False))
            residues.chain[rows] = np.strings.decode(ids[:, 0], "latin-1")
            is_overflow = ~is_valid_resnum[rows] & np.strings.isdigit(ids[:, 1])
            resnum[rows][is_overflow] = ids[is_overflow, 1].astype(np.int32)
            is_valid_resnum[rows] |= is_overflow
        if residue_counts[index] < file.declared_residue_count:
            errors[index] = (
                f"cut off: {residue_counts[index]} residues, "
                f"but the header states {file.declared_residue_count}"
            )
    total_areas = np.add.reduceat(np.append(areas, 0), residue_offsets)
    for index in np.flatnonzero((total_areas == 0) & (residue_counts > 0)).tolist():
        errors.setdefault(
            index, "every area is 0, so mkdssp did not compute ACC; use the structure file as the input"
        )
    invalid_rows = np.flatnonzero(
        ~(is_valid_resnum & is_valid_area & (areas >= 0) & is_valid_phi & is_valid_psi)
    )
    file_indices, first_indices = np.unique(
        np.searchsorted(residue_offsets, invalid_rows, "right") - 1, return_index=True
    )
    for index, row in zip(file_indices.tolist(), invalid_rows[first_indices], strict=True):
        line_number = row - residue_offsets[index] + 1
        errors.setdefault(index, f"residue line {line_number} has an invalid residue number, ACC, PHI or PSI")
    return residues, residue_counts, errors
