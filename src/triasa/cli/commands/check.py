"""`triasa check`."""

from typing import Annotated

import typer

from triasa.cli.database import get_database
from triasa.cli.messages import print_message
from triasa.cli.options import DatabaseOption


def run_check_command(
    repair: Annotated[bool, typer.Option("--repair", help="Rebuild the maxima from the residues.")] = False,
    db: DatabaseOption = None,
) -> None:
    """Compare the stored maxima with a fresh computation from every residue.

    Example: triasa check --repair
    """
    database = get_database(db)
    problems = database.check(repair=repair)
    for problem in problems:
        print_message(
            f"repaired: {problem}"
            if repair
            else f"error: {database.path}: {problem}; run `triasa check --repair`"
        )
    if problems and not repair:
        raise typer.Exit(1)
    print_message("OK: the stored maxima agree with the residues.")
