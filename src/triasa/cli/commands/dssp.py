"""`triasa dssp`."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from triasa.cli.measuring import start_measurement
from triasa.cli.messages import print_message
from triasa.cli.options import ChainOption, JobsOption
from triasa.core.dssp_options import DEFAULT_MIN_PP_STRETCH
from triasa.core.text import format_count


def run_dssp_command(
    files: Annotated[list[Path], typer.Argument(metavar="FILE", help="Structures, directories or archives.")],
    output: Annotated[
        str | None,
        typer.Option(
            "--output", "-o", metavar="PATH", help="A file or, for several structures, a directory."
        ),
    ] = None,
    format: Annotated[
        Literal["dssp", "mmcif"] | None,
        typer.Option(
            "--format",
            case_sensitive=False,
            help="Classic DSSP or annotated mmCIF.  [default: mmcif if PATH ends in .cif, otherwise dssp]",
        ),
    ] = None,
    chain: ChainOption = None,
    min_pp_stretch: Annotated[
        int, typer.Option(metavar="2|3", help="The residues in the shortest polyproline helix.")
    ] = DEFAULT_MIN_PP_STRETCH,
    jobs: JobsOption = None,
) -> None:
    """Write DSSP files, as mkdssp does.

    Example: triasa dssp structures/ -o dssp/
    """
    from triasa.api.dssp import write_dssp_outputs
    from triasa.measurement.options import DEFAULT_OPTIONS

    with start_measurement(files, DEFAULT_OPTIONS, jobs) as run:
        paths = write_dssp_outputs(
            run, sys.stdout if output is None else output, format, chain, min_pp_stretch
        )
    if len(paths) > 1:
        print_message(f"Wrote {format_count(len(paths), 'file')} to {output}")
