"""`triasa sql`."""

import os
import re
import sys
from pathlib import Path
from typing import Annotated

import typer

from triasa.cli.database import get_database_or_bundled_data
from triasa.cli.options import DatabaseOption, FormatOption, OutputOption
from triasa.core.errors import InputError


def run_sql_command(
    query: Annotated[str, typer.Argument(help="A query, a file of one, or - for standard input.")],
    db: DatabaseOption = None,
    format: FormatOption = None,
    output: OutputOption = None,
) -> None:
    """Run one read-only SQL query.

    Example: triasa sql "SELECT context, hoa FROM hoa WHERE aa = 'W' ORDER BY hoa DESC LIMIT 5"
    """
    from triasa.database import queries
    from triasa.files.compression import read_text
    from triasa.formats.tables.writer import write_table

    input_paths = [query]
    if query == "-":
        query = sys.stdin.buffer.read().decode("utf-8-sig", "surrogateescape")  # checked with the query
    elif os.path.isfile(query):
        query = read_text(Path(query))
    elif re.fullmatch(r"\S+\.sql", query, re.IGNORECASE):
        raise InputError(f"{query}: No such file or directory")
    with get_database_or_bundled_data(db).stream(query) as reader:
        write_table(reader, output, format, [*input_paths, *queries.find_referenced_files(query)])
