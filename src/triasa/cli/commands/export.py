"""`triasa export`."""

from typing import Annotated

import typer

from triasa.cli.database import get_database_or_bundled_data
from triasa.cli.options import DatabaseOption, FormatOption, OutputOption


def run_export_command(
    view: Annotated[str, typer.Argument(help="A table or view, such as hoa, reference or residues.")],
    db: DatabaseOption = None,
    format: FormatOption = None,
    output: OutputOption = None,
) -> None:
    """Write out a whole table or view.

    Example: triasa export hoa -o hoa.csv
    """
    from triasa.formats.tables.writer import write_table

    database = get_database_or_bundled_data(db)
    with database.reading(), database.stream(database.build_table_query(view)) as reader:
        write_table(reader, output, format)
