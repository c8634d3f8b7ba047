"""`triasa remove`."""

from typing import Annotated

import typer

from triasa.cli.database import get_database
from triasa.cli.messages import print_message
from triasa.cli.options import DatabaseOption
from triasa.core.text import format_count


def run_remove_command(
    entries: Annotated[list[str], typer.Argument(metavar="ENTRY", help="Entry ids.")],
    db: DatabaseOption = None,
) -> None:
    """Remove entries, and lower the maxima that they held.

    Example: triasa remove 1abc pdb_00002xyz
    """
    change_counts = get_database(db).remove(entries)
    entry_count = format_count(len(set(entries)), "entry")
    print_message(f"Removed {entry_count}; {format_count(change_counts.lowered, 'maximum')} lowered.")
