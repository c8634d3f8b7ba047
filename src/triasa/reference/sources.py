"""Maximum areas by context code, from a scale, a bundled table, a release or a database."""

import csv
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from triasa.core.contexts import CONTEXT_CODE_COUNT, SYMBOLS, UNKNOWN, get_context_names, split_contexts
from triasa.core.errors import InputError, summarise_error
from triasa.core.resources import DATA
from triasa.core.scales import ESA, NACCESS_SIDE_CHAIN_SCALE, SCALES
from triasa.files.compression import read_text

type Areas = NDArray[np.float64]  # Å² by context code; NaN where there is none

PREVIOUS_CODES, CENTRAL_CODES, NEXT_CODES = split_contexts(np.arange(CONTEXT_CODE_COUNT, dtype=np.int16))


class ContextMaxima(NamedTuple):
    values: Areas
    sources: NDArray[np.object_]  # by context code: the value of the column `source`, or None


def expand_to_contexts(areas_by_residue: ArrayLike) -> Areas:
    return np.append(areas_by_residue, [np.nan, np.nan])[CENTRAL_CODES]  # X and the absent residue have none


def label_areas(values: Areas, source: str) -> ContextMaxima:
    return ContextMaxima(values, np.array([source, None])[np.isnan(values).astype(np.intp)])


def create_esa_maxima() -> ContextMaxima:
    """What a context has when its source does not list it, such as one with a non-standard neighbour."""
    return label_areas(expand_to_contexts(SCALES[ESA]), "esa")


def split_columns(text: str, delimiter: str) -> dict[str, Sequence[str]]:
    """The cells of a table that triasa wrote, by column name."""
    rows = csv.reader(text.splitlines(keepends=True), delimiter=delimiter)
    return {name: cells for name, *cells in zip(*rows, strict=True)}


def convert_columns(columns: Mapping[str, Sequence[Any]], name: str = "max_asa") -> ContextMaxima:
    """`columns` has `context`, `name` and optionally `source`."""
    maxima = create_esa_maxima()
    code_by_context = {context: code for code, context in enumerate(get_context_names())}
    codes = np.array([code_by_context[context] for context in columns["context"]])
    maxima.values[codes] = [float(value or 0) or np.nan for value in columns[name]]
    maxima.sources[codes] = [source or None for source in columns.get("source", [None])]
    return maxima


def read_bundled_table(file_name: str, column: str = "max_asa") -> ContextMaxima:
    return convert_columns(split_columns(read_text(DATA / file_name), ","), column)


def read_highest_possible_areas(column: str = "q99") -> Areas:
    """A 99th percentile of the isolated tripeptide area. A neighbour X gives the highest of the 20."""
    areas = read_bundled_table("tripeptide_areas.csv", column).values.reshape((len(SYMBOLS),) * 3)
    areas[UNKNOWN] = areas[:UNKNOWN].max(axis=0)
    areas[:, :, UNKNOWN] = areas[:, :, :UNKNOWN].max(axis=2)
    return areas.ravel()


def get_side_chain_maxima(radii: str) -> Areas | None:
    """The areas that `side_chain_rsa` is a fraction of, or None if none were measured with `radii`."""
    if radii == "naccess":
        return expand_to_contexts(NACCESS_SIDE_CHAIN_SCALE)
    return read_highest_possible_areas("side_chain_q99") if radii == "dssp" else None


def read_database_reference(path: Path) -> ContextMaxima:
    """The view `reference`, which every database format has. The file is neither migrated nor written."""
    import duckdb

    query = "SELECT context, max_asa, source FROM reference"
    try:
        try:
            connection = duckdb.connect(path, read_only=True)
        except duckdb.ConnectionException:  # this process has it open for writing
            connection = duckdb.connect(path)
        with connection:
            return convert_columns(connection.sql(query).to_arrow_table().to_pydict())
    except duckdb.Error as error:
        raise InputError(
            f"{path}: cannot read the reference of this database: {summarise_error(error)}"
        ) from None
