"""`triasa interface`."""

from pathlib import Path
from typing import Annotated

import typer

from triasa.cli import options as shared
from triasa.cli.measuring import print_reference, start_measurement, write_batches
from triasa.cli.messages import print_message
from triasa.core.defaults import EXPOSURE_THRESHOLD, PROBE_RADIUS


def run_interface_command(
    files: Annotated[list[Path], typer.Argument(metavar="FILE", help="Structures, directories or archives.")],
    between: Annotated[
        tuple[str, str] | None,
        typer.Option(
            metavar="A,B C",
            help="Two groups of chain ids or ligand names.  [default: each chain against the rest]",
        ),
    ] = None,
    summary: Annotated[
        bool, typer.Option("--summary", help="One row for each pair, with its buried area.")
    ] = False,
    reference: shared.MeasuredReferenceOption = None,
    override: shared.OverrideOption = None,
    chain: shared.ChainOption = None,
    assembly: shared.AssemblyOption = None,
    shield: shared.ShieldOption = None,
    radii: shared.RadiiOption = "dssp",
    probe_radius: shared.ProbeRadiusOption = PROBE_RADIUS,
    include: shared.IncludeOption = None,
    threshold: shared.ThresholdOption = EXPOSURE_THRESHOLD,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Plot the buried area, as .png, .svg or .pdf.")
    ] = None,
    paint: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Copy the structure with delta_asa as its B-factors.")
    ] = None,
    jobs: shared.JobsOption = None,
    format: shared.FormatOption = None,
    output: shared.OutputOption = None,
) -> None:
    """Measure the area that each residue buries in a complex.

    Example: triasa interface 3hfm.cif --between H,L Y -o interface.csv
    """
    from triasa.api.interface import InterfaceRun
    from triasa.api.rsa_columns import RsaColumns
    from triasa.measurement.options import MeasurementOptions

    options = MeasurementOptions.parse_arguments(assembly, shield, radii, probe_radius)
    columns = RsaColumns(options, reference, override, include, threshold)
    with start_measurement(files, options, jobs) as run:
        interface = InterfaceRun(run, columns, chain, between, summary, plot, paint, output)
        has_output = write_batches(
            interface.generate_batches(), output, format, run.input_paths + columns.input_paths
        )
        if has_output and not summary:
            print_reference(columns.label)
        if notes := interface.format_notes():
            print_message(notes)
