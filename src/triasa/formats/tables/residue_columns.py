"""Parsers for the columns that describe a residue: entry id, amino acid, context, secondary structure."""

import re
from collections.abc import Iterable
from string import ascii_lowercase

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from triasa.core.contexts import combine_symbols, split_contexts
from triasa.core.entry_ids import normalise_entry_id
from triasa.core.records import NO_SS, SS_STATES
from triasa.core.symbols import parse_context_code, parse_neighbour_code, parse_residue_code
from triasa.formats.tables.cells import Table, is_missing, parse_label

BLANK_ID_REASON = "is missing; if the column has merged cells, repeat the value on every row"

_BREAK_MARKERS = ("!", "!*")
_SPREADSHEET_NUMBER = re.compile(r"\d([.,]\d+)?E\+\d+")
_MAX_BRIDGED_FRACTION = 0.25


def parse_entry_id(text: str) -> str:
    if not text:
        raise ValueError(BLANK_ID_REASON)
    if _SPREADSHEET_NUMBER.fullmatch(text):
        raise ValueError("is an id that a spreadsheet turned into a number; format the column as text")
    return normalise_entry_id(parse_label(text))


def parse_secondary_structure(text: str) -> int:
    """Return an index into SS_STATES, or NO_SS for a missing value."""
    if text in ("-", "~", ".", "L", "l"):
        text = "C"
    if is_missing(text):
        return NO_SS
    if len(text) != 1 or text.upper() not in SS_STATES:
        raise ValueError(f"is not one of DSSP's letters {SS_STATES}")
    return SS_STATES.index(text.upper())


def find_residue_rows(table: Table) -> NDArray[np.bool_]:
    """Return a mask that is False for DSSP's "!" rows, which mark chain breaks."""
    column = "aa" if "aa" in table else "context"
    return table.parse_column(column, lambda text: text not in _BREAK_MARKERS, np.bool_)


def parse_amino_acids(table: Table, has_break_rows: bool) -> NDArray[np.uint8]:
    """Return the `aa` column as symbol codes.

    `has_break_rows` shows that the table was made from DSSP files, where lower case is a bridged Cys.
    """
    texts, indices = table.encode_column("aa")
    lower_case = sorted({text for text in texts if len(text) == 1 and text.islower()})
    has_mixed_case = bool(lower_case) and any(text.isupper() for text in texts)
    if has_mixed_case and not has_break_rows:
        is_lower_case = np.isin(texts, lower_case)[indices]
        # DSSP gives lower case to few residues, and assigns its letters in alphabetical order.
        if is_lower_case.mean() <= _MAX_BRIDGED_FRACTION or ascii_lowercase.startswith("".join(lower_case)):
            table.reject_rows(
                is_lower_case, "aa", "could be DSSP's bridged Cys; write C, or use one letter case throughout"
            )
    cysteines = lower_case if has_mixed_case and has_break_rows else []
    return table.parse_column(
        "aa", lambda text: parse_residue_code("C" if text in cysteines else text), np.uint8
    )


def has_explicit_contexts(table: Table) -> bool:
    return "context" in table or ("prev_aa" in table and "next_aa" in table)


def parse_explicit_contexts(table: Table, has_break_rows: bool = False) -> NDArray[np.int16]:
    """Return context codes from `context`, or from `prev_aa`, `aa` and `next_aa`."""
    if "context" not in table:
        previous, following = (
            table.parse_column(column, parse_neighbour_code, np.uint8) for column in ("prev_aa", "next_aa")
        )
        return combine_symbols(previous, parse_amino_acids(table, has_break_rows), following)
    codes = table.parse_column("context", parse_context_code, np.int16)
    if "aa" in table:
        central = split_contexts(codes)[1]
        aa_codes, alternative = table.parse_column("aa", _parse_possible_codes, np.int16).reshape(-1, 2).T
        is_mismatch = (aa_codes >= 0) & (aa_codes != central) & (alternative != central)
        table.reject_rows(is_mismatch, "context", "does not have the row's aa as its central residue")
    return codes


def _parse_possible_codes(text: str) -> tuple[int, int]:
    """Return the two residues that a cell may mean, since lower case may be Cys; -1 if it is no residue."""
    try:
        code = parse_residue_code(text)
    except ValueError:
        return -1, -1
    return code, parse_residue_code("C") if len(text) == 1 and text.islower() else code


def parse_contexts(contexts: str | Iterable[str]) -> NDArray[np.int16]:
    """Return the context codes of one or several contexts in any spelling."""
    cells = pa.array([contexts] if isinstance(contexts, str) else contexts)
    return Table(pa.table({"context": cells})).parse_column("context", parse_context_code, np.int16)
