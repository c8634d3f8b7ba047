"""Residue tables: one row per residue, with its entry, amino acid and area."""

import hashlib
import io
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from triasa.core import limits
from triasa.core.contexts import ABSENT, split_contexts
from triasa.core.errors import InputError, NoProteinError
from triasa.core.records import NO_SS, Entry, Header, Residues
from triasa.core.residue_rows import build_residue_rows
from triasa.formats.tables.cells import Table
from triasa.formats.tables.chains import LinkedResidues, find_numbering_column, link_residues
from triasa.formats.tables.columns import MissingColumnsError
from triasa.formats.tables.reader import concatenate_chunks, read_chunks
from triasa.formats.tables.residue_columns import (
    has_explicit_contexts,
    parse_entry_id,
    parse_secondary_structure,
)

_REQUIRED_COLUMNS = ("entry_id", ("aa", "context"), "asa")
_UNDEFINED_ANGLE = 360  # as DSSP writes it

# Checksums are stored in databases, so these lists and their order must not change.
_CHECKSUM_COLUMNS = (
    *("position", "resnum", "aa", "prev_aa", "next_aa", "asa", "ss", "phi", "psi"),
    *("beside_break", "complete", "neighbours_complete", "binds_dna"),
)
# These enter an entry's checksum only if it has a value other than the default given here.
_NULL_CHECKSUM_VALUE = 255
_OPTIONAL_CHECKSUM_COLUMNS = {"asa_alone": _NULL_CHECKSUM_VALUE, "symmetry_copy": 0}


def read_residue_table(data: bytes, file_name: str, is_explicit: bool = True) -> tuple[list[Entry], pa.Table]:
    """Return the entries of a table, and their rows in the form of `build_residue_rows`.

    `is_explicit` is False for a file that was found in a directory or an archive. Such a file may be an
    unrelated table, which raises NoProteinError so that the caller skips it.
    """
    try:
        table = concatenate_chunks(
            _limit_row_count(read_chunks(io.BytesIO(data), file_name, _REQUIRED_COLUMNS))
        )
    except MissingColumnsError as error:
        error_type = InputError if is_explicit else NoProteinError
        raise error_type(f"not a structure, DSSP file or residue table: {error}") from None
    if not is_explicit and table.has_exact_column("max_asa") and table.has_exact_column("rsa"):
        raise NoProteinError("it holds triasa's own results; name the file to load it")
    linked = link_residues(table)
    if not len(linked.row_indices):
        raise NoProteinError("the table has no residues")
    table = table.take_rows(linked.row_indices)

    entry_indices: dict[str, int] = {}
    residue_counts = np.bincount(
        table.parse_column(
            "entry_id",
            lambda text: entry_indices.setdefault(parse_entry_id(text), len(entry_indices)),
            np.int64,
        )
    )
    residues = _parse_residues(table, linked)
    rows = build_residue_rows(residues, residue_counts)
    for column, values in _parse_explicit_columns(table, linked, rows).items():
        rows = rows.set_column(rows.schema.get_field_index(column), column, values)
    checksums = _compute_checksums(rows, residues, residue_counts)
    return [
        Entry(entry_id, "table", checksum, Header(), residue_count)
        for entry_id, checksum, residue_count in zip(
            entry_indices, checksums, residue_counts.tolist(), strict=True
        )
    ], rows


def _limit_row_count(chunks: Iterator[Table]) -> Iterator[Table]:
    row_count = 0
    for chunk in chunks:
        if (row_count := row_count + len(chunk)) > limits.MAX_TABLE_ROWS:
            raise InputError(
                f"more than the limit of {limits.MAX_TABLE_ROWS:,} rows; split it between entries"
            )
        yield chunk


def _parse_residues(table: Table, linked: LinkedResidues) -> Residues:
    row_count = len(table)

    def parse_labels(column: str) -> NDArray[np.str_]:
        return table.parse_labels(column) if column in table else np.zeros(row_count, "U1")

    def parse_flags(column: str) -> NDArray[np.int8]:
        return table.parse_flags(column) if column in table else np.full(row_count, -1, np.int8)

    def parse_angles(column: str) -> NDArray[np.float64]:
        degrees = table.parse_angles(column) if column in table else np.full(row_count, np.nan)
        return np.where(degrees == _UNDEFINED_ANGLE, np.nan, degrees)

    def parse_areas(column: str) -> NDArray[np.float64]:
        areas = table.parse_areas(column)
        table.reject_rows(areas < 0, column, "is negative")
        return areas

    asa = parse_areas("asa")
    table.reject_rows(np.isnan(asa), "asa", "is missing")
    numbers, insertion_codes = np.zeros(row_count, np.int32), parse_labels("icode")
    if number_column := "resnum" if "resnum" in table else find_numbering_column(table):
        numbers, suffixes = table.parse_residue_numbers(number_column)
        if suffixes.any():
            insertion_codes = np.where(suffixes, suffixes.astype(np.uint32).view("U1"), insertion_codes)
    return Residues(
        chain=parse_labels("chain"),
        resnum=numbers,
        icode=insertion_codes,
        aa=split_contexts(linked.context_codes)[1],
        bonded=linked.bonded,
        asa=asa,
        ss=table.parse_column("ss", parse_secondary_structure, np.uint8)
        if "ss" in table
        else np.full(row_count, NO_SS, np.uint8),
        phi=parse_angles("phi"),
        psi=parse_angles("psi"),
        complete=parse_flags("complete"),
        binds_dna=parse_flags("binds_dna"),
        asa_alone=parse_areas("asa_alone") if "asa_alone" in table else None,
        symmetry_copy=parse_flags("symmetry_copy") > 0,
    )


def _parse_explicit_columns(table: Table, linked: LinkedResidues, rows: pa.Table) -> dict[str, pa.Array]:
    """Return the columns that replace derived ones in `rows`, since a table may be a subset of its chains."""
    columns = {}
    if "position" in table:
        positions, _ = table.parse_residue_numbers("position")
        # With insertion codes the column holds author numbers, which are not unique.
        if ((np.diff(positions) > 0) | (np.diff(linked.chain_index) > 0)).all():
            columns["position"] = pa.array(positions)
    elif "resnum" not in table:
        columns["resnum"] = rows["position"]
    if has_explicit_contexts(table):
        previous, _, following = split_contexts(linked.context_codes)
        is_same_chain = np.diff(linked.chain_index, prepend=-1, append=-1) == 0
        beside_break = ((previous == ABSENT) & is_same_chain[:-1]) | (
            (following == ABSENT) & is_same_chain[1:]
        )
        columns |= {
            "prev_aa": pa.array(previous),
            "next_aa": pa.array(following),
            "beside_break": pa.array(beside_break),
        }
    if "beside_break" in table:
        columns["beside_break"] = pa.array(table.parse_flags("beside_break") > 0)
    if "neighbours_complete" in table:
        flags = table.parse_flags("neighbours_complete")
        columns["neighbours_complete"] = pa.array(flags > 0, mask=flags < 0)
    return columns


def _compute_checksums(rows: pa.Table, residues: Residues, residue_counts: NDArray[np.intp]) -> list[str]:
    """Return a SHA-256 of each entry's values, which depends on neither the file format nor other entries."""

    def convert_to_numpy(name: str) -> NDArray[np.generic]:
        column = rows[name].cast(pa.uint8()) if pa.types.is_boolean(rows[name].type) else rows[name]
        return column.fill_null(_NULL_CHECKSUM_VALUE).to_numpy()

    columns = [convert_to_numpy(name) for name in _CHECKSUM_COLUMNS]
    optional_columns = [
        (convert_to_numpy(name), default) for name, default in _OPTIONAL_CHECKSUM_COLUMNS.items()
    ]
    checksums = []
    for end, residue_count in zip(np.cumsum(residue_counts).tolist(), residue_counts.tolist(), strict=True):
        entry = slice(end - residue_count, end)
        digest = hashlib.sha256(
            "\0".join(residues.chain[entry].tolist() + residues.icode[entry].tolist()).encode()
        )
        for values in columns:
            digest.update(values[entry])
        for values, default in optional_columns:
            if (values[entry] != default).any():
                digest.update(values[entry])
        checksums.append(digest.hexdigest())
    return checksums
