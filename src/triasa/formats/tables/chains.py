"""The one rule that groups the rows of a table into chains and decides which are neighbours.

1. Rows with the same `entry_id` and `chain` are one chain.
2. Contexts that the table states are used as they are.
3. Otherwise rows are neighbours if their `position` or `resnum` is consecutive, in any row order. Rows that
   differ only in insertion code are neighbours too. Without either column, adjacent rows are neighbours.
4. A "!" row is a break between the rows above and below it.
"""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from triasa.core.contexts import compute_context_codes, split_contexts
from triasa.core.entry_ids import normalise_entry_id
from triasa.core.errors import InputError
from triasa.formats.tables.cells import Table
from triasa.formats.tables.residue_columns import (
    BLANK_ID_REASON,
    find_residue_rows,
    has_explicit_contexts,
    parse_amino_acids,
    parse_explicit_contexts,
)

_MIN_ROW_COUNTER_FRACTION = 0.8  # of steps that are 1, for an id column that only numbers the rows


class LinkedResidues(NamedTuple):
    """The residues of a table, ordered by entry, then by chain, then along the chain."""

    row_indices: NDArray[np.intp]  # into the table, whose "!" rows are not residues
    chain_index: NDArray[np.int32]
    bonded: NDArray[np.bool_]  # to the previous residue
    context_codes: NDArray[np.int16]


class _Rows(NamedTuple):
    """The few bytes that are kept for each residue row, so that a large table can be streamed."""

    table_index: NDArray[np.intp]
    row_number: NDArray[np.uint32]
    symbols: NDArray[np.integer]  # context codes if the table states them, else amino acid codes
    entry: NDArray[np.int32]
    chain: NDArray[np.int32]
    number: NDArray[np.int32]
    insertion_code: NDArray[np.uint8]


def find_numbering_column(table: Table) -> str | None:
    return next((column for column in ("position", "resnum") if column in table), None)


def link_residues(table: Table) -> LinkedResidues:
    """Apply the rule to a whole table."""
    linker = ResidueLinker()
    linker.add_chunk(table)
    return linker.link_residues()


class ResidueLinker:
    """Applies the rule to a table that is added chunk by chunk."""

    def __init__(self) -> None:
        self._chunks: list[_Rows] = []
        self.row_count = 0
        self._entry_indices: dict[str, int] = {}
        self._chain_indices: dict[str, int] = {}
        self._numbering_column: str | None = None
        self._has_explicit_contexts = False
        self._has_break_rows = False

    def add_chunk(self, chunk: Table) -> None:
        is_residue = find_residue_rows(chunk)
        indices = np.flatnonzero(is_residue) + self.row_count
        self.row_count += len(chunk)
        self._has_break_rows |= not is_residue.all()
        self._has_explicit_contexts = has_explicit_contexts(chunk)
        self._numbering_column = find_numbering_column(chunk)
        chunk = chunk.filter_rows(is_residue)
        parse_symbols = parse_explicit_contexts if self._has_explicit_contexts else parse_amino_acids
        self._chunks.append(
            _Rows(
                indices,
                chunk.row_numbers.astype(np.uint32),
                parse_symbols(chunk, self._has_break_rows),
                _index_labels(chunk, "entry_id", self._entry_indices),
                _index_labels(chunk, "chain", self._chain_indices),
                *self._parse_numbers(chunk),
            )
        )

    def _parse_numbers(self, chunk: Table) -> tuple[NDArray[np.int32], NDArray[np.uint8]]:
        if self._numbering_column is None:
            return np.zeros(len(chunk), np.int32), np.zeros(len(chunk), np.uint8)
        numbers, insertion_codes = chunk.parse_residue_numbers(self._numbering_column)
        if "icode" in chunk and (self._numbering_column == "resnum" or "resnum" not in chunk):
            column_codes = chunk.parse_column("icode", lambda text: text.encode()[0] if text else 0, np.uint8)
            insertion_codes = np.where(insertion_codes, insertion_codes, column_codes)
        return numbers, insertion_codes.astype(np.uint8)

    def link_residues(self) -> LinkedResidues:
        rows = _Rows(*(np.concatenate(arrays) for arrays in zip(*self._chunks, strict=True)))
        self._chunks.clear()
        self._check_blank_ids(rows)
        chain_index = _index_chains(rows.entry, rows.chain)
        order = np.argsort(chain_index, kind="stable")
        # Author numbers need not increase along a chain, and explicit contexts make them redundant.
        uses_numbers = self._numbering_column == "position" or (
            self._numbering_column == "resnum" and not self._has_explicit_contexts
        )
        if uses_numbers:
            order = self._sort_by_number(rows, chain_index, order)
        chain_index, symbols, row_indices = chain_index[order], rows.symbols[order], rows.table_index[order]

        bonded = np.diff(chain_index, prepend=-1) == 0
        if uses_numbers:
            bonded &= _is_consecutive(rows.number[order])
        if self._has_break_rows:
            bonded[1:] &= (np.abs(np.diff(order)) != 1) | (np.abs(np.diff(row_indices)) == 1)
        if not self._has_explicit_contexts:
            codes = compute_context_codes(symbols.astype(np.uint8), bonded)
            return LinkedResidues(row_indices, chain_index, bonded, codes)
        codes = symbols.astype(np.int16)
        previous, central, following = split_contexts(codes)
        bonded[1:] &= (previous[1:] == central[:-1]) & (following[:-1] == central[1:])
        return LinkedResidues(row_indices, chain_index, bonded, codes)

    def _sort_by_number(
        self, rows: _Rows, chain_index: NDArray[np.int32], file_order: NDArray[np.intp]
    ) -> NDArray[np.intp]:
        """Order each chain by number, unless its rows are already in an order that links as many residues."""
        if not self._has_explicit_contexts:
            self._check_entry_ids(rows)
        keys = (chain_index.astype(np.int64) << 32) + rows.number
        if (np.diff(keys[file_order]) > 0).all():
            return file_order
        sorted_order = np.lexsort((rows.insertion_code, keys))
        is_repeated = (np.diff(keys[sorted_order]) == 0) & (np.diff(rows.insertion_code[sorted_order]) == 0)
        if is_repeated.any():
            index = sorted_order[1:][is_repeated].min()
            raise InputError(
                f"row {rows.row_number[index]}: {self._numbering_column} {rows.number[index]} is repeated "
                "in its chain; several chains need an entry_id or a chain column"
            )
        if self._numbering_column == "position" and not rows.insertion_code.any():
            return sorted_order
        # File order is kept where possible: insertion codes run backwards in some proteins.
        sorted_chain_index = chain_index[sorted_order]
        file_link_counts, sorted_link_counts = (
            np.bincount(sorted_chain_index, _is_consecutive(keys[order]))
            for order in (file_order, sorted_order)
        )
        return np.where((sorted_link_counts > file_link_counts)[sorted_chain_index], sorted_order, file_order)

    def _check_blank_ids(self, rows: _Rows) -> None:
        """Reject ids that stand only on the first row of a group, as merged cells are exported."""
        if "" in self._entry_indices and len(self._entry_indices) > 1:
            index = np.argmax(rows.entry == self._entry_indices[""])
            raise InputError(f"row {rows.row_number[index]}: entry_id {BLANK_ID_REASON}")
        if "" in self._chain_indices and len(self._chain_indices) > 1:
            # A blank chain id is valid, except directly below the only row of a named chain.
            chain_index = _index_chains(rows.entry, rows.chain)
            is_only_row = np.bincount(chain_index)[chain_index] == 1
            is_blank = rows.chain == self._chain_indices[""]
            is_merged = is_blank[1:] & is_only_row[:-1] & (np.diff(rows.entry) == 0)
            if is_merged.any():
                raise InputError(f"row {rows.row_number[is_merged.argmax() + 1]}: chain {BLANK_ID_REASON}")

    def _check_entry_ids(self, rows: _Rows) -> None:
        """Reject ids that would split one chain: row counters, and spellings that differ only in case."""
        if (
            len(self._entry_indices) == len(rows.entry) > 2
            and (np.diff(rows.number) == 1).mean() > _MIN_ROW_COUNTER_FRACTION
        ):
            raise InputError("the id column differs on every row, so no residue has neighbours; rename it")
        spellings = defaultdict(list)
        for entry_id in self._entry_indices:
            spellings[entry_id.casefold()].append(entry_id)
        for entry_ids in spellings.values():
            if len(entry_ids) > 1:
                is_member = np.isin(rows.entry, [self._entry_indices[entry_id] for entry_id in entry_ids])
                keys = np.stack([rows.chain, rows.number, rows.insertion_code], axis=1)[is_member]
                if len(np.unique(keys, axis=0)) == len(keys):  # distinct proteins would share a number
                    raise InputError(
                        f"entry_id {entry_ids[0]!r} and {entry_ids[1]!r} differ only in letter case; "
                        "use one spelling, or distinct ids"
                    )


def _is_consecutive(numbers: NDArray[np.integer]) -> NDArray[np.bool_]:
    """Whether each number is the previous one plus 1, or equal to it as with an insertion code."""
    steps = np.diff(numbers, prepend=numbers[:1] - 2)
    return (steps == 0) | (steps == 1)


def _index_labels(chunk: Table, column: str, indices: dict[str, int]) -> NDArray[np.int32]:
    """Return each row's index in `indices`, to which new labels are added."""
    if column not in chunk:
        return np.zeros(len(chunk), np.int32)
    normalise = normalise_entry_id if column == "entry_id" else str
    return chunk.parse_column(
        column, lambda text: indices.setdefault(normalise(text), len(indices)), np.int32
    )


def _index_chains(entry: NDArray[np.int32], chain: NDArray[np.int32]) -> NDArray[np.int32]:
    """Number the distinct (entry, chain) pairs by entry, then by first row."""
    keys = entry.astype(np.int64) << 32 | chain
    run_starts = np.flatnonzero(np.diff(keys, prepend=-1))
    pairs, first_runs, run_pairs = np.unique(keys[run_starts], return_index=True, return_inverse=True)
    ranks = np.argsort(np.lexsort((first_runs, pairs >> 32))).astype(np.int32)
    return np.repeat(ranks[run_pairs], np.diff(run_starts, append=len(keys)))
