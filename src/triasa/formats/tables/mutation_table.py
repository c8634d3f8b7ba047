"""Mutation tables as they are published: which columns hold what, and the site of each mutation."""

from collections.abc import Iterable
from dataclasses import astuple, dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from triasa.core.errors import InputError, UsageError
from triasa.core.text import format_list
from triasa.formats.tables.cells import Table
from triasa.formats.tables.columns import RequiredColumns
from triasa.formats.tables.mutation_notation import Mutation, Site, parse_mutation_cells, parse_mutations

COLUMN_OPTIONS_HINT = "name the columns with --mutation-column, or --wild-type-column and --position-column"

# Normalised names, in order of preference.
_COLUMN_NAMES = {
    role: names.split()
    for role, names in {
        "mutation": "mutation_pdb mutations_pdb pdb_mutation pdb_mut mutation mutations variant variants "
        "mutation_code mutant mutants mut mut_type mut_info substitution protein_change aa_change "
        "amino_acid_change protein_variant hgvsp_short hgvsp hgvs_p hgvs_pro hgvs_protein hgvs "
        "mutation_cleaned",
        "wild_type": "wild_type wildtype wt wild wt_aa wtaa aa_wt wt_res wt_residue wild_type_aa "
        "wild_type_residue wild_aa ref_aa aa_ref native original from_aa aa1 from ref aa",
        "position": "pdb_position pdb_pos position resnum aa_pos aa_position protein_position site",
        "mutant": "mutant mutant_aa mutant_residue mutant_type mut_aa mutaa aa_mut mut_res mt_aa mt mut "
        "mutation alt_aa aa_alt to_aa aa2 to alt substitution variant",
        "structure_id": "entry_id pdb_id pdbid pdb pdb_code pdbcode pdb_wild pdb_file pdb_name structure_id",
        # These may hold something else, such as a row number or a protein's name.
        "generic_id": "structure uniprot uniprot_id uniprot_ac uniprot_accession accession entry protein "
        "protein_id model file name id",
    }.items()
}

_NUMBER_CELL = r"^-?((0|[1-9]\d{0,14})(\.\d+)?|\.\d+)([eE][-+]\d+)?$"  # not 007, nor the PDB id 1e10
_MISSING_CELLS = pa.array(["", "NA", "N/A", "#N/A", "nan", "NaN", "null", "-"])
_DECIMAL_COMMA_CELL = r"^-?\d+(,\d+)?([eE][-+]\d+)?$"
_THOUSANDS_CELL = r"^-?[1-9]\d{0,2},\d{3}$"


@dataclass(frozen=True)
class MutationColumns:
    """The names that the user gave. None is for a column that is to be recognised, and "" for none."""

    structure_id: str | None = None
    chain: str | None = None
    mutation: str | None = None
    wild_type: str | None = None
    position: str | None = None
    mutant: str | None = None

    def __post_init__(self) -> None:
        if self.mutation and self.has_separate_columns:
            raise UsageError(
                "give either mutation_column, or wild_type_column, position_column and mutant_column"
            )

    @property
    def has_separate_columns(self) -> bool:
        return bool(self.wild_type or self.position or self.mutant)

    @property
    def required_columns(self) -> RequiredColumns:
        """The columns that identify the header row."""
        names = [name for name in astuple(self) if name]
        return (
            names
            if self.mutation or self.position
            else [*names, (*_COLUMN_NAMES["mutation"], *_COLUMN_NAMES["position"])]
        )


class EncodedColumn(NamedTuple):
    values: list[str]  # distinct
    indices: NDArray[np.integer]  # into `values`, for each row


class MutationTable:
    """A table, and one element per mutation in `row_indices`, `site_indices` and `mutation_texts`."""

    def __init__(self, table: Table, columns: MutationColumns) -> None:
        if not len(table):
            raise InputError("the table has no rows")
        self.table = table = table.trim_cells()
        self._columns = columns
        self._key_indices: set[int] = set()  # the columns that identify a site, which stay text
        self._position_index: int | None = None
        self.chains = self._encode_column(self._find_column(columns.chain, ["chain"]))
        self.id_columns = self._find_id_columns()

        cell_mutations, cell_indices = self._parse_notation() or self._parse_separate_columns()
        texts, sites = zip(*chain.from_iterable(cell_mutations), strict=True)
        site_indices: dict[Site | None, int] = {}
        cell_site_indices = np.array([site_indices.setdefault(site, len(site_indices)) for site in sites])
        cell_lengths = np.array(list(map(len, cell_mutations)))
        row_lengths = cell_lengths[cell_indices]
        # The index of each mutation among the concatenated mutations of the distinct cells.
        row_offsets = np.cumsum(cell_lengths)[cell_indices] - np.cumsum(row_lengths)
        self.row_indices = np.repeat(np.arange(len(table)), row_lengths)
        flat_indices = np.arange(len(self.row_indices)) + row_offsets[self.row_indices]

        self.sites = list(site_indices)
        self.site_indices = cell_site_indices[flat_indices]
        self.mutation_texts = pa.array(texts, pa.string()).take(flat_indices)
        self.is_single = (row_lengths == 1)[self.row_indices]

    def is_generic_id_column(self, column: str) -> bool:
        return not self._columns.structure_id and column in _COLUMN_NAMES["generic_id"]

    def _find_column(self, given_name: str | None, names: Iterable[str]) -> str | None:
        if given_name is not None:
            return given_name or None
        return next((name for name in names if name in self.table), None)

    def _encode_column(self, column: str | None) -> EncodedColumn:
        if column is None:
            return EncodedColumn([""], np.zeros(len(self.table), np.int32))
        self._key_indices.add(self.table.get_column_index(column))
        return EncodedColumn(*self.table.encode_column(column))

    def _find_id_columns(self) -> dict[str, EncodedColumn]:
        """Return every column that may name structures, in order of preference."""
        if (given_name := self._columns.structure_id) is not None:
            names = [given_name] if given_name else []
        else:
            names = list(
                filter(
                    self.table.has_exact_column, _COLUMN_NAMES["structure_id"] + _COLUMN_NAMES["generic_id"]
                )
            )
        return {name: self._encode_column(name) for name in names}

    def _parse_notation(self) -> tuple[list[list[Mutation]], NDArray[np.integer]] | None:
        """Return the mutations of each distinct cell, and each row's cell; None without such a column."""
        if self._columns.has_separate_columns:
            return None
        given_name = self._columns.mutation
        results = []
        recognised_names = [name for name in _COLUMN_NAMES["mutation"] if name in self.table]
        for name in [given_name] if given_name else recognised_names:
            cells, indices = self._encode_column(name)
            results.append((list(map(parse_mutations, cells)), indices))
            # A column named `mutation` may hold only the new residue.
            if given_name or any(site for mutations in results[-1][0] for _, site in mutations):
                return results[-1]
        return None if not results or self._find_column(None, _COLUMN_NAMES["position"]) else results[0]

    def _parse_separate_columns(self) -> tuple[list[list[Mutation]], NDArray[np.integer]]:
        wild_type = self._find_column(self._columns.wild_type, _COLUMN_NAMES["wild_type"])
        position = self._find_column(self._columns.position, _COLUMN_NAMES["position"])
        if wild_type is None or position is None:
            missing = "wild_type" if wild_type is None else "position"
            raise InputError(f"no column named mutation or {missing}; {COLUMN_OPTIONS_HINT}")
        names = (
            wild_type,
            position,
            self._find_column(None, ["icode"]),
            self._find_column(self._columns.mutant, _COLUMN_NAMES["mutant"]),
        )
        columns = [self._encode_column(name) for name in names]
        self._position_index = self.table.get_column_index(position)
        self._key_indices.remove(self._position_index)
        first_rows, indices = find_distinct_rows([column.indices for column in columns])
        cells = [
            [column.values[index] for index in column.indices[first_rows].tolist()] for column in columns
        ]
        return [[mutation] for mutation in map(parse_mutation_cells, *cells, strict=True)], indices

    def get_input_columns(self, parse_numbers: bool) -> pa.Table:
        """Return the user's columns, one row per input row, with decimal commas as points.

        With `parse_numbers`, a text column that holds only numbers becomes numeric.
        """
        data = self.table.data
        if self.table.origin == "arrow":
            return data
        for index, cells in enumerate(data.columns):
            if index not in self._key_indices:
                cells = _normalise_numbers(cells, self.table.separator in (";", "\t"))
                data = data.set_column(
                    index, data.field(index).name, _infer_numbers(cells) if parse_numbers else cells
                )
        empty_columns = self.table.find_empty_columns()
        return data.select([index for index in range(data.num_columns) if index not in empty_columns])

    def parse_scores(self, column: str | None) -> tuple[str, NDArray[np.float64]]:
        """Return the name and each row's value of `column`, or else of the only column of numbers."""
        if column is None:
            names = self.table.data.column_names
            excluded = {
                names[index] for index in (*self._key_indices, self._position_index) if index is not None
            }
            numeric_names = [
                field.name
                for field in self.get_input_columns(parse_numbers=True).schema
                if (pa.types.is_floating(field.type) or pa.types.is_integer(field.type))
                and field.name not in excluded
            ]
            if len(numeric_names) != 1:
                choices = format_list(numeric_names or names)
                raise UsageError(f"plot needs a score: name one of the columns {choices} with --score")
            [column] = numeric_names
        return self.table.get_column_name(column), self.table.parse_numbers(column)


def find_distinct_rows(columns: list[NDArray[np.integer]]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Return the first row of each distinct combination of non-negative codes, and each row's combination."""
    indices = np.zeros(len(columns[0]), np.intp)
    first_rows = np.zeros(1, np.intp)
    for codes in columns:
        if code_count := int(codes.max()):
            keys = indices * (code_count + 1) + codes
            _, first_rows, indices = np.unique(keys, return_index=True, return_inverse=True)
    return first_rows, indices


def _replace_missing_cells(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.if_else(pc.is_in(cells, _MISSING_CELLS), None, cells)


def _matches_all(cells: pa.ChunkedArray, pattern: str) -> bool:
    """Whether there is a cell that is not null, and all such cells match."""
    return bool(pc.all(pc.match_substring_regex(cells, pattern)).as_py())


def _normalise_numbers(cells: pa.ChunkedArray, allows_decimal_commas: bool) -> pa.ChunkedArray:
    """Give a column of numbers ASCII minus signs and decimal points. Return any other column unchanged."""
    normalised = pc.replace_substring(cells, "−", "-")
    values = _replace_missing_cells(normalised)
    if _matches_all(values, _NUMBER_CELL):
        return normalised
    if allows_decimal_commas and _matches_all(values, _DECIMAL_COMMA_CELL):
        has_thousands_separators = _matches_all(
            values.filter(pc.match_substring(values, ",")), _THOUSANDS_CELL
        )
        return cells if has_thousands_separators else pc.replace_substring(normalised, ",", ".")
    return cells


def _infer_numbers(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    values = _replace_missing_cells(cells)
    if not _matches_all(values, _NUMBER_CELL):
        return cells
    return values.cast(pa.int64() if _matches_all(values, r"^-?\d+$") else pa.float64())
