"""`triasa.rsa`: the area, secondary structure and RSA of each residue, with no database."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from triasa.api.measuring import ErrorCallback, MeasurementRun, raise_input_error
from triasa.api.pictures import Pictures
from triasa.api.rsa_columns import RsaColumns
from triasa.core.arguments import PathLike, ProgressCallback, ignore_progress
from triasa.core.defaults import EXPOSURE_THRESHOLD, PROBE_RADIUS
from triasa.measurement.options import MeasurementOptions, split_list_option
from triasa.reference import Reference

if TYPE_CHECKING:
    import pandas as pd


def generate_rsa_batches(
    run: MeasurementRun, columns: RsaColumns, chains: str | Iterable[str] | None = None
) -> Iterator[pa.RecordBatch]:
    return map(columns.format_rows, run.measure_residues(split_list_option(chains) or None, columns.include))


def rsa(
    inputs: Any,
    *,
    reference: PathLike | Reference | None = None,
    override: PathLike | Mapping[str, float] | None = None,
    chains: str | Iterable[str] | None = None,
    assembly: str | int | None = None,
    shield: str | Iterable[str] | None = None,
    radii: str = "dssp",
    probe_radius: float = PROBE_RADIUS,
    include: str | Iterable[str] | None = None,
    threshold: float = EXPOSURE_THRESHOLD,
    plot: PathLike | None = None,
    paint: PathLike | None = None,
    jobs: int | None = None,
    on_error: ErrorCallback = raise_input_error,
    progress: ProgressCallback = ignore_progress,
) -> pd.DataFrame:
    """Measure each residue's area, secondary structure and relative solvent accessibility.

    Parameters
    ----------
    inputs
        One or several of: a path to a structure, DSSP file, directory or archive; an open file; a gemmi,
        biotite or Biopython structure; an MDAnalysis universe or atom group.
    reference
        The maximum areas: a name such as "hoa", "hpa" or "tien", a path, or a `Reference`. The default is
        "hoa" with DSSP's radii and "naccess" with NACCESS's. With other radii or another probe radius
        there is no default, and `rsa` is NaN.
    override
        Maximum areas in Å² for single contexts or residues, as a table or a mapping.
    chains
        The chains to measure. Other protein chains neither appear nor shield.
    assembly
        The id of the biological assembly to build, such as 1. By default the file's coordinates are used.
    shield
        What shields besides protein: "nucleic", "ligands" or both.
    radii
        The atomic radii: "dssp", "naccess" or "protor".
    probe_radius
        The radius of the solvent probe, in Å.
    include
        Further groups of columns: "side_chain", "polarity", "torsions", "confidence", "burial", "ids".
    threshold
        The RSA from which a residue is exposed, for the column `exposed` and for `plot`.
    plot
        A .png, .svg or .pdf file for a plot of RSA along each chain.
    paint
        A .pdb or .cif file for a copy of the one input structure with RSA as its B-factors.
    jobs
        The number of worker processes; by default, one per core.
    on_error
        Called with the message for each input that cannot be measured. By default the first one raises.
    progress
        Called with the number of files done and the total, which is None for archives.

    Returns
    -------
    pandas.DataFrame
        One row per residue: `entry_id`, `chain`, `resnum`, `icode`, `aa`, `context`, `ss`, `asa` (Å²),
        `max_asa` (Å²), `source`, `rsa`, `complete`, then the columns of `include`. In `attrs`,
        "reference" names the reference, "omitted" counts what was not measured, and "summary" is its text.

    Raises
    ------
    TriasaError
        If an argument is invalid, or an input cannot be measured and `on_error` is not given.
    """
    options = MeasurementOptions.parse_arguments(assembly, shield, radii, probe_radius)
    columns = RsaColumns(options, reference, override, include, threshold)
    run = MeasurementRun(inputs, options, jobs=jobs, on_error=on_error, progress=progress)
    pictures = Pictures(run, plot, paint, columns)
    table = pa.Table.from_batches(generate_rsa_batches(run, columns, chains), columns.schema)
    pictures.write(table, columns)
    return run.create_dataframe(table, columns.label)
