"""`triasa hoa`."""

from pathlib import Path
from typing import Annotated

import typer

from triasa.cli.database import get_database, get_database_or_bundled_data
from triasa.cli.options import DatabaseOption, FormatOption, OutputOption


def run_hoa_command(
    contexts: Annotated[
        list[str], typer.Argument(metavar="CONTEXT", help="QSG or Gln-Ser-Gly; . is absent.")
    ],
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw the distribution of areas, as .svg or .png.")
    ] = None,
    db: DatabaseOption = None,
    format: FormatOption = None,
    output: OutputOption = None,
) -> None:
    """Show a tripeptide's highest observed area, count, reference and witness.

    Example: triasa hoa QSG Ala-Asp-Ala .MK
    """
    from triasa.core.symbols import normalise_context
    from triasa.database import queries
    from triasa.formats.tables.writer import write_table

    normalised_contexts = [normalise_context(text) for text in contexts]
    database = get_database(db) if plot else get_database_or_bundled_data(db)
    with database.reading() as connection:
        write_table(database.arrow(queries.build_context_query(normalised_contexts)), output, format)
        if plot:
            from triasa.report.distribution import write_context_plot

            write_context_plot(connection, database.path, normalised_contexts, plot)
