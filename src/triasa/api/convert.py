"""`triasa.convert`: a table from ASA to RSA, from RSA to ASA, or between references."""

from collections.abc import Mapping
from pathlib import Path
from typing import Literal

import pandas as pd

from triasa.core.arguments import PathLike
from triasa.formats.tables.reader import convert_dataframe_to_table
from triasa.formats.tables.writer import convert_to_dataframe
from triasa.reference.conversion import Conversion
from triasa.reference.maxima import Reference


def convert(
    table: PathLike | pd.DataFrame,
    to: Literal["rsa", "asa"],
    *,
    reference: PathLike | Reference | None = None,
    from_reference: PathLike | Reference | None = None,
    percent: bool = False,
    override: PathLike | Mapping[str, float] | None = None,
) -> pd.DataFrame:
    """Convert a table's areas to RSA, its RSA to areas, or its RSA to another reference.

    Parameters
    ----------
    table : path or pandas.DataFrame
        One row per residue, with `asa` (Å², or nm² if the header says so) or `rsa`, and with `context`,
        or `aa` and `position`. A file is delimited text, Parquet or an .xlsx workbook.
    to : {"rsa", "asa"}
        The column to compute.
    reference : str, path or Reference, optional
        The maxima that RSA is a fraction of. By default these are the table's own `max_asa` column if it
        has one and `from_reference` is not given, and "hoa" otherwise.
    from_reference : str, path or Reference, optional
        The reference of the table's `rsa` column, which is then the input.
    percent : bool, default False
        Read and write RSA in percent instead of as a fraction.
    override : path or mapping, optional
        Maxima in Å² for single contexts or residues. They replace those of the result's `max_asa`.

    Returns
    -------
    pandas.DataFrame
        The rows and columns of `table`, with `context` (if the reference needs it), `max_asa` (Å²) and
        the `to` column added or replaced. ``attrs["reference"]`` names the reference.

    Raises
    ------
    TriasaError
        If a column is missing or a cell is invalid. The message names the row.
    """
    conversion = Conversion(to, reference, from_reference, override, percent)
    if isinstance(table, pd.DataFrame):
        source = convert_dataframe_to_table(table, conversion.required_columns)
        [converted] = conversion.convert_chunks(lambda: iter([source]))
        frame = convert_to_dataframe(converted).set_axis(table.index)
        for index, column in enumerate(source.data.columns):
            if converted.column(index).equals(column):  # restore the dtype, which Arrow may not hold
                frame.isetitem(index, table.iloc[:, index].array)
    else:
        frame = convert_to_dataframe(conversion.convert_file(Path(table)).read_all())
    frame.attrs["reference"] = conversion.reference_label
    return frame
