"""`triasa.annotate_variants`: the accessibility of each mutated site in a table."""

import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from triasa.api.measuring import ErrorCallback, MeasurementRun, raise_input_error
from triasa.api.rsa_columns import RsaColumns
from triasa.api.variant_annotation import VariantAnnotation, read_mutation_table
from triasa.core.arguments import PathLike, ProgressCallback, ignore_progress
from triasa.core.defaults import EXPOSURE_THRESHOLD, PROBE_RADIUS
from triasa.formats.tables.mutation_table import MutationColumns, MutationTable
from triasa.formats.tables.reader import convert_dataframe_to_table
from triasa.measurement.options import MeasurementOptions
from triasa.reference import Reference


def annotate_variants(
    table: PathLike | pd.DataFrame,
    structures: Any,
    *,
    numbering: Literal["author", "uniprot", "sequence"] = "author",
    sequence: PathLike | None = None,
    id_column: str | None = None,
    chain_column: str | None = None,
    mutation_column: str | None = None,
    wild_type_column: str | None = None,
    position_column: str | None = None,
    mutant_column: str | None = None,
    reference: PathLike | Reference | None = None,
    override: PathLike | Mapping[str, float] | None = None,
    assembly: str | int | None = None,
    shield: str | Iterable[str] | None = None,
    radii: str = "dssp",
    probe_radius: float = PROBE_RADIUS,
    include: str | Iterable[str] | None = None,
    threshold: float = EXPOSURE_THRESHOLD,
    plot: PathLike | None = None,
    score: str | None = None,
    jobs: int | None = None,
    on_error: ErrorCallback = raise_input_error,
    progress: ProgressCallback = ignore_progress,
) -> pd.DataFrame:
    """Annotate each mutation in a table with the accessibility of its site in the wild-type structure.

    Parameters
    ----------
    table : path or pandas.DataFrame
        Mutations in one column (L99A, A:L99A, LA99G, p.Leu99Ala), or in wild type, position and mutant
        columns. It needs a column of structure ids unless there is one structure.
    structures
        One or several structure files, directories, archives or structure objects, as for `rsa`. Only the
        files that `table` names are measured.
    numbering : {"author", "uniprot", "sequence"}, default "author"
        What positions refer to: the file's residue numbers, the UniProt sequence through the file's own
        ranges, or the record of `sequence` that aligns to the chain.
    sequence : path, optional
        A FASTA file, for ``numbering="sequence"``.
    id_column, chain_column, mutation_column, wild_type_column, position_column, mutant_column : str, optional
        The names of columns that are not recognised. An empty string means that there is no such column.
    reference, override, assembly, shield, radii, probe_radius, include
        As for `rsa`.
    threshold : float, default 0.25
        The RSA from which a residue is exposed, for `exposed` and `region`.
    plot : path, optional
        A .png, .svg or .pdf file for a plot of `score` against RSA.
    score : str, optional
        The column to plot. By default it is the only column of numbers.
    jobs, on_error, progress
        As for `rsa`. If `on_error` is given, the rows of a structure that fails have status "no_structure".

    Returns
    -------
    pandas.DataFrame
        One row per site, in the order of `table`, and with its index if it is a DataFrame. The columns are
        those of `table`, `status`, those of `rsa`, `exposed`, `delta_asa` (Å²), `region`, those of `include`,
        and `site`. A new column whose name `table` already has gets the prefix "triasa_". `status` is "ok",
        "wild_type_mismatch", "not_modelled", "ambiguous_chain", "no_structure" or "invalid"; only "ok" rows
        have areas. ``attrs["messages"]`` lists the counts and warnings; the other attrs are those of `rsa`.

    Warns
    -----
    UserWarning
        For each known cause of rows that are not "ok", such as an offset that would explain mismatches.

    Raises
    ------
    TriasaError
        If an argument is invalid, a column is missing, or a structure cannot be measured and `on_error` is
        not given.
    """
    options = MeasurementOptions.parse_arguments(assembly, shield, radii, probe_radius)
    rsa_columns = RsaColumns(options, reference, override, include, threshold)
    columns = MutationColumns(
        id_column, chain_column, mutation_column, wild_type_column, position_column, mutant_column
    )
    if isinstance(table, pd.DataFrame):
        mutations = MutationTable(convert_dataframe_to_table(table, []), columns)
    else:
        mutations = read_mutation_table(Path(table), columns)
    annotation = VariantAnnotation(mutations, rsa_columns, numbering, sequence, plot, score)
    run = MeasurementRun(structures, options, jobs=jobs, on_error=on_error, progress=progress)
    frame = run.create_dataframe(annotation.annotate_table(run, parse_numbers=True), rsa_columns.label)
    if isinstance(table, pd.DataFrame):
        input_rows = table.iloc[mutations.row_indices]
        frame.index = input_rows.index
        for index, (_, column) in enumerate(input_rows.items()):
            frame.isetitem(index, column.array)
    frame.attrs["messages"] = annotation.notes + annotation.warnings
    for message in annotation.warnings:
        warnings.warn(message, stacklevel=2)
    return frame
