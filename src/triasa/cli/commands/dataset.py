"""`triasa dataset`."""

from datetime import datetime
from pathlib import Path
from typing import Annotated, Literal

import typer

from triasa.cli.database import get_database
from triasa.cli.messages import print_message, show_progress
from triasa.cli.options import DatabaseOption, OutputDirectoryOption
from triasa.core.errors import UsageError


def run_dataset_command(
    output: OutputDirectoryOption,
    db: DatabaseOption = None,
    tables: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Read residues.parquet and entries.parquet here, not a database."),
    ] = None,
    max_resolution: Annotated[float, typer.Option(help="In Å.")] = 2.5,
    max_r_factor: Annotated[float, typer.Option(help="As a fraction.")] = 0.25,
    min_length: Annotated[int, typer.Option(min=1, help="In residues.")] = 30,
    max_length: Annotated[int, typer.Option(min=1, help="In residues.")] = 5_000,
    min_complete: Annotated[
        float,
        typer.Option(
            help="The minimum fraction of residues that are standard, complete and not beside a break."
        ),
    ] = 0.9,
    identity: Annotated[float, typer.Option(help="Cull chains that are more identical than this.")] = 0.25,
    cull: Annotated[
        Literal["overall", "length-class"],
        typer.Option(help="Among all chains (Singh & Ahmad), or within three length classes (BMRSA)."),
    ] = "overall",
    validation: Annotated[float, typer.Option(help="The fraction of chains for validation.")] = 0.1,
    test: Annotated[
        float | None, typer.Option(help="The fraction of chains for testing.  [default: 0.1]")
    ] = None,
    test_from: Annotated[
        datetime | None,
        typer.Option(
            formats=["%Y-%m-%d"], metavar="YYYY-MM-DD", help="Test on the entries deposited from this date."
        ),
    ] = None,
    exclude: Annotated[
        Path | None, typer.Option(metavar="FASTA", help="Omit the homologues of these sequences.")
    ] = None,
    leave_out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Omit the entries or chains (1abc_A) listed here.")
    ] = None,
    seed: Annotated[int, typer.Option(min=0, help="For the split.")] = 0,
    cache: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Cache the all-against-all search here.")
    ] = None,
) -> None:
    """Export non-redundant training chains and a template library.

    Example: triasa dataset -o chains --exclude benchmark.fasta
    """
    from triasa.api.dataset import create_dataset
    from triasa.datasets.filters import Filters
    from triasa.datasets.selection import SplitOptions
    from triasa.formats.tables.id_lists import read_entry_and_chain_ids

    if test is not None and test_from:
        raise UsageError("give --test or --test-from, not both")
    omitted_ids = read_entry_and_chain_ids(leave_out) if leave_out else frozenset()
    test_fraction = SplitOptions.test if test is None else test
    test_date = test_from.date() if test_from else None
    with show_progress("Comparing sequences") as progress:
        counts = create_dataset(
            tables or get_database(db),
            output,
            filters=Filters(max_resolution, max_r_factor, min_length, max_length, min_complete, omitted_ids),
            split_options=SplitOptions(identity, cull, validation, test_fraction, test_date, seed),
            exclusion_path=exclude,
            cache_directory=cache,
            progress=progress,
        )
    for step, count in counts.items():
        print_message(f"{count:>9,}  {step}")
