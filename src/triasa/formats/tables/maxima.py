"""A user's own maximum areas, by context or by residue."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from triasa.core.contexts import AMINO_ACIDS, CONTEXT_CODE_COUNT, UNKNOWN, split_contexts
from triasa.core.errors import InputError
from triasa.core.symbols import parse_residue_code
from triasa.files.compression import prefix_errors
from triasa.formats.tables.cells import Table
from triasa.formats.tables.reader import read_table
from triasa.formats.tables.residue_columns import parse_explicit_contexts

_MAX_AREA = 1000  # Å²; a free tryptophan has about 370
_AREA_COLUMNS = ("max_asa", "max", "hoa", "value", "asa")  # in order of preference


class Maxima(NamedTuple):
    """Areas in Å²; NaN where none is stated."""

    by_residue: NDArray[np.float64]  # (20,)
    by_context: NDArray[np.float64]  # by context code


def read_maxima(path: Path, every_residue: bool) -> Maxima:
    """With `every_residue`, a table by `aa` must list all 20 amino acids."""
    table = read_table(path, (("context", "aa"), _AREA_COLUMNS))
    with prefix_errors(path):
        if not len(table):
            raise InputError("the table has no rows")
        maxima = _parse_maxima(table)
        missing = [aa for aa, area in zip(AMINO_ACIDS, maxima.by_residue, strict=True) if np.isnan(area)]
        if every_residue and "context" not in table and missing:
            raise InputError(f"the table has no row for {', '.join(missing)}")
    return maxima


def convert_mapping_to_maxima(areas: Mapping[str, float]) -> Maxima:
    """The keys are contexts or one-letter residues."""

    def parse_keys(column: str, keys: list[str]) -> Maxima:
        cells = {column: keys, "max_asa": [str(areas[key]) for key in keys]}
        return _parse_maxima(Table(pa.table({name: pa.array(cells[name], pa.string()) for name in cells})))

    with prefix_errors("override"):
        return Maxima(
            parse_keys("aa", [key for key in areas if len(key) == 1]).by_residue,
            parse_keys("context", [key for key in areas if len(key) != 1]).by_context,
        )


def parse_max_areas(table: Table, column: str) -> NDArray[np.float64]:
    """Return a column of maxima in Å², with NaN for an empty cell."""
    areas = table.parse_areas(column)
    table.reject_rows(areas <= 0, column, "must be above zero")
    table.reject_rows(areas > _MAX_AREA, column, f"is too large for a residue; the limit is {_MAX_AREA} Å²")
    return areas


def _parse_maxima(table: Table) -> Maxima:
    maxima = Maxima(np.full(len(AMINO_ACIDS), np.nan), np.full(CONTEXT_CODE_COUNT, np.nan))
    if "context" in table:
        key_column, destination, codes = "context", maxima.by_context, parse_explicit_contexts(table)
        is_unknown = split_contexts(codes)[1] == UNKNOWN
    else:
        key_column, destination = "aa", maxima.by_residue
        codes = table.parse_column("aa", parse_residue_code, np.int16)
        is_unknown = codes == UNKNOWN
    table.reject_rows(is_unknown, key_column, "is not for one of the 20 amino acids")
    is_repeated = np.ones(len(table), np.bool_)
    is_repeated[np.unique(codes, return_index=True)[1]] = False
    table.reject_rows(is_repeated, key_column, "is repeated")

    area_column = next(column for column in _AREA_COLUMNS if column in table)
    areas = parse_max_areas(table, area_column)
    table.reject_rows(np.isnan(areas), area_column, "is missing")
    destination[codes] = areas
    return maxima
