"""Observed accessibility to score a prediction against: a table with one row per residue."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from triasa.core import limits
from triasa.core.contexts import decode_sequence, split_contexts
from triasa.core.errors import InputError
from triasa.core.records import NO_SS
from triasa.files.compression import prefix_errors
from triasa.formats.tables.cells import MAX_PLAUSIBLE_RSA, Table
from triasa.formats.tables.chains import link_residues
from triasa.formats.tables.reader import read_table
from triasa.formats.tables.residue_columns import parse_entry_id, parse_secondary_structure

_REQUIRED_COLUMNS = ("entry_id", "aa", ("asa", "rsa", "exposed"))
_UNKNOWN_VALUE = -1  # the usual marker in benchmark sets


@dataclass(frozen=True)
class Labels:
    """The labels of concatenated chains. An unknown value is NaN."""

    ids: list[str]
    sequences: list[str]
    bonded: NDArray[np.bool_]  # to the previous residue
    asa: NDArray[np.floating] | None = None  # Å²
    rsa: NDArray[np.floating] | None = None  # a fraction; only without `asa`
    exposed: NDArray[np.floating] | None = None  # 0 or 1; only without `asa`
    rows: NDArray[np.intp] | None = None  # each residue's row index in the source table
    ss: NDArray[np.uint8] | None = None  # index into SS_STATES, or NO_SS


def read_labels(path: Path) -> Labels:
    table = read_table(path, _REQUIRED_COLUMNS)
    with prefix_errors(path):
        return extract_labels(table)


def extract_labels(table: Table) -> Labels:
    linked = link_residues(table)
    if not len(linked.row_indices):
        raise InputError("the table has no residues")
    table = table.take_rows(linked.row_indices)
    chain_starts = np.flatnonzero(np.diff(linked.chain_index, prepend=-1))
    ids = table.parse_column("entry_id", parse_entry_id)[chain_starts].tolist()
    if "chain" in table:
        chains = table.parse_labels("chain")[chain_starts]
        ids = [f"{entry_id}_{chain}" for entry_id, chain in zip(ids, chains, strict=True)]
    amino_acids = split_contexts(linked.context_codes)[1]
    sequences = [decode_sequence(codes) for codes in np.split(amino_acids, chain_starts[1:])]
    if (max_length := max(map(len, sequences))) > limits.MAX_SEQUENCE_LENGTH:
        raise InputError(
            f"a chain has {max_length:,} residues, over the limit of {limits.MAX_SEQUENCE_LENGTH:,}"
        )

    labels = Labels(ids, sequences, linked.bonded, rows=linked.row_indices, ss=_parse_states(table))
    if "asa" in table:
        is_unknown = table.parse_numbers("asa") == _UNKNOWN_VALUE
        return replace(labels, asa=_mask_unknown(table, "asa", table.parse_areas("asa"), is_unknown))
    if "rsa" in table:
        values, is_percent = table.parse_percentages("rsa")
        table.reject_rows(
            ~is_percent & (values > MAX_PLAUSIBLE_RSA),
            "rsa",
            "looks like a percentage; give fractions, or name the column 'rsa (%)'",
        )
        fractions = np.where(is_percent, values / 100, values)
        labels = replace(labels, rsa=_mask_unknown(table, "rsa", fractions, values == _UNKNOWN_VALUE))
    if "exposed" in table:
        flags = table.parse_flags("exposed")
        labels = replace(labels, exposed=np.where(flags < 0, np.nan, flags))
    return labels


def _mask_unknown(
    table: Table, column: str, values: NDArray[np.float64], is_unknown: NDArray[np.bool_]
) -> NDArray[np.float64]:
    table.reject_rows((values < 0) & ~is_unknown, column, "is negative")
    return np.where(is_unknown, np.nan, values)


def _parse_states(table: Table) -> NDArray[np.uint8] | None:
    """Return the secondary structure. A blank is a loop, as in DSSP files, unless every cell is blank."""

    def parse_state(text: str) -> int:
        with suppress(ValueError):
            return parse_secondary_structure(text or "C")
        return NO_SS  # the column is optional, so a foreign alphabet is not an error

    column = next((column for column in ("ss", "dssp") if column in table), None)
    if column is None or not any(table.encode_column(column)[0]):
        return None
    return table.parse_column(column, parse_state, np.uint8)
