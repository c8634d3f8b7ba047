"""`triasa rsa`."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

from triasa.cli.measuring import print_reference, start_measurement, write_batches
from triasa.cli.messages import print_message
from triasa.cli.options import (
    AssemblyOption,
    ChainOption,
    FormatOption,
    IncludeOption,
    JobsOption,
    MeasuredReferenceOption,
    OutputOption,
    OverrideOption,
    ProbeRadiusOption,
    RadiiOption,
    ShieldOption,
    ThresholdOption,
)
from triasa.core.defaults import EXPOSURE_THRESHOLD, PROBE_RADIUS
from triasa.core.text import format_count


def run_rsa_command(
    files: Annotated[
        list[Path], typer.Argument(metavar="FILE", help="Structures, DSSP files, directories or archives.")
    ],
    reference: MeasuredReferenceOption = None,
    override: OverrideOption = None,
    chain: ChainOption = None,
    assembly: AssemblyOption = None,
    shield: ShieldOption = None,
    radii: RadiiOption = "dssp",
    probe_radius: ProbeRadiusOption = PROBE_RADIUS,
    include: IncludeOption = None,
    threshold: ThresholdOption = EXPOSURE_THRESHOLD,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Plot RSA along the chains, as .png, .svg or .pdf.")
    ] = None,
    paint: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Copy the structure with RSA as its B-factors.")
    ] = None,
    jobs: JobsOption = None,
    format: FormatOption = None,
    output: OutputOption = None,
) -> None:
    """Measure each residue's area, secondary structure and RSA.

    Example: triasa rsa 1stp.cif --assembly 1 --include side_chain -o rsa.csv
    """
    import pyarrow as pa

    from triasa.api.pictures import Pictures
    from triasa.api.rsa import generate_rsa_batches
    from triasa.api.rsa_columns import RsaColumns
    from triasa.measurement.options import MeasurementOptions

    options = MeasurementOptions.parse_arguments(assembly, shield, radii, probe_radius)
    columns = RsaColumns(options, reference, override, include, threshold)
    with start_measurement(files, options, jobs) as run:
        pictures = Pictures(run, plot, paint, columns, output)
        batches: Iterable[pa.RecordBatch] = generate_rsa_batches(run, columns, chain)
        if plot or paint:
            batches = list(batches)
            if omitted_count := pictures.write(pa.Table.from_batches(batches, columns.schema), columns):
                print_message(f"The plot omits the last {format_count(omitted_count, 'chain')}.")
        if write_batches(batches, output, format, run.input_paths + columns.input_paths):
            print_reference(columns.label)
