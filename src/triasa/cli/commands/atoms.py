"""`triasa atoms`."""

from pathlib import Path
from typing import Annotated

import typer

from triasa.cli.measuring import start_measurement, write_batches
from triasa.cli.options import (
    AssemblyOption,
    ChainOption,
    FormatOption,
    JobsOption,
    OutputOption,
    ProbeRadiusOption,
    RadiiOption,
    ShieldOption,
)
from triasa.core.defaults import PROBE_RADIUS


def run_atoms_command(
    files: Annotated[list[Path], typer.Argument(metavar="FILE", help="Structures, directories or archives.")],
    chain: ChainOption = None,
    assembly: AssemblyOption = None,
    shield: ShieldOption = None,
    radii: RadiiOption = "dssp",
    probe_radius: ProbeRadiusOption = PROBE_RADIUS,
    jobs: JobsOption = None,
    format: FormatOption = None,
    output: OutputOption = None,
) -> None:
    """Measure the area of each heavy atom of the protein.

    Example: triasa atoms 1a8o.pdb --radii naccess -o atoms.csv
    """
    from triasa.api.atoms import generate_atom_batches
    from triasa.measurement.options import MeasurementOptions

    with start_measurement(
        files, MeasurementOptions.parse_arguments(assembly, shield, radii, probe_radius), jobs
    ) as run:
        write_batches(generate_atom_batches(run, chain), output, format, run.input_paths)
