"""`triasa report`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from triasa.cli.database import get_database
from triasa.cli.messages import print_message
from triasa.cli.options import DatabaseOption
from triasa.core.errors import UsageError


def run_report_command(
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE.html", help="The page to write.")
    ] = Path("report.html"),
    db: DatabaseOption = None,
    figures: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Also save each figure in this directory.")
    ] = None,
    figure_format: Annotated[
        Literal["svg", "png", "pdf"] | None,
        typer.Option(case_sensitive=False, help="The format for --figures; svg by default."),
    ] = None,
) -> None:
    """Write the database's statistics as one HTML page that opens offline.

    Example: triasa report -o report.html --figures figures --figure-format png
    """
    if figure_format and figures is None:
        raise UsageError("--figure-format needs --figures, the directory to save them in")
    database = get_database(db)
    database.report(output, figures=figures, figure_format=figure_format or "svg")
    if not database.status()["observations"]:
        print_message(f"Wrote {output}. The database has no observations, so there are no figures.")
    else:
        print_message(f"Wrote {output}" + (f", and its figures in {figures}." if figures else "."))
