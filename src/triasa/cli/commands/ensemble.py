"""`triasa ensemble`."""

from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

from triasa.cli.measuring import print_reference, write_batches
from triasa.cli.messages import print_compile_notice, print_message, show_progress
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


def run_ensemble_command(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A file of several models, or a topology.")],
    trajectories: Annotated[
        list[Path] | None, typer.Argument(metavar="TRAJECTORY", help="XTC, TRR, DCD or AMBER NetCDF files.")
    ] = None,
    start: Annotated[int, typer.Option(metavar="N", help="The first frame, counted from 0.")] = 0,
    stop: Annotated[int | None, typer.Option(metavar="N", help="Stop before this frame.")] = None,
    step: Annotated[int, typer.Option(metavar="N", help="Measure every Nth frame.")] = 1,
    per_frame: Annotated[
        bool, typer.Option("--per-frame", help="Write each frame's rows, not statistics.")
    ] = False,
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
        Path | None,
        typer.Option(metavar="FILE", help="Plot mean RSA and a map by frame, as .png, .svg or .pdf."),
    ] = None,
    paint: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Copy the structure with mean RSA as its B-factors.")
    ] = None,
    jobs: JobsOption = None,
    format: FormatOption = None,
    output: OutputOption = None,
) -> None:
    """Measure every model of a file, or every frame of a trajectory.

    Example: triasa ensemble system.gro run.xtc --step 10 --plot ensemble.png -o ensemble.csv
    """
    from triasa.api.ensemble import Ensemble, FrameSlice
    from triasa.api.measuring import MeasurementRun
    from triasa.api.pictures import Pictures
    from triasa.api.rsa_columns import RsaColumns
    from triasa.measurement.options import MeasurementOptions

    options = MeasurementOptions.parse_arguments(assembly, shield, radii, probe_radius)
    columns = RsaColumns(options, reference, override, include, threshold)
    run = MeasurementRun(file, options, jobs=jobs, on_compile=print_compile_notice)
    pictures = Pictures(run, plot, paint, columns, output)
    with ExitStack() as exit_stack, show_progress("Measuring frames") as progress:
        ensemble = Ensemble(run, trajectories, columns, chain, exit_stack)
        batches = ensemble.generate_batches(FrameSlice(start, stop, step), per_frame, jobs, progress)
        write_batches(batches, output, format, ensemble.input_paths)
    ensemble.write_pictures(pictures)
    print_reference(columns.label)
    for message in filter(None, [str(run.omissions), *ensemble.warnings]):
        print_message(message)
