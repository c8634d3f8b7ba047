"""`triasa convert`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from triasa.cli.messages import print_message, show_progress
from triasa.cli.options import FormatOption, OutputOption, OverrideOption


def run_convert_command(
    table: Annotated[Path, typer.Argument(help="A table with asa or rsa, and context or aa and position.")],
    to: Annotated[Literal["rsa", "asa"], typer.Option(case_sensitive=False, help="What to convert to.")],
    reference: Annotated[
        str | None,
        typer.Option(
            "--reference",
            metavar="NAME|PATH",
            help="A reference, as in rsa.  [default: the table's own max_asa if it has one, else hoa]",
        ),
    ] = None,
    from_reference: Annotated[
        str | None, typer.Option("--from", metavar="NAME|PATH", help="The reference of the table's RSA.")
    ] = None,
    percent: Annotated[bool, typer.Option("--percent", help="RSA is read and written in percent.")] = False,
    override: OverrideOption = None,
    format: FormatOption = None,
    output: OutputOption = None,
) -> None:
    """Convert a table's areas to RSA, back, or from one reference to another.

    Example: triasa convert old.csv --from ahmad --percent --to rsa -o new.csv
    """
    from triasa.formats.tables.writer import resolve_output_format, write_table
    from triasa.reference.conversion import Conversion

    resolve_output_format(output, format)
    conversion = Conversion(to, reference, from_reference, override, percent)
    with show_progress("Converting") as progress:
        batches = conversion.convert_file(table, progress)
        write_table(batches, output, format, [table, *conversion.reference_files])
    source_label = conversion.source_reference_label
    print_message(
        f"Reference: {conversion.reference_label}{f', from {source_label}' if source_label else ''}"
    )
