"""`triasa settings`."""

from typing import Annotated

import typer

from triasa.cli.database import get_database
from triasa.cli.options import DatabaseOption, FormatOption, OutputOption


def run_settings_command(
    key: Annotated[
        str | None, typer.Argument(help="min_count, max_resolution, count_unknown, fallback or floor.")
    ] = None,
    value: Annotated[str | None, typer.Argument(help="Its new value.")] = None,
    db: DatabaseOption = None,
    format: FormatOption = None,
    output: OutputOption = None,
) -> None:
    """Show the settings, or change one. No reload is needed.

    Example: triasa settings max_resolution 2.0
    """
    import pyarrow as pa

    from triasa.database.settings import normalise_setting_name
    from triasa.formats.tables.writer import write_table

    name = key and normalise_setting_name(key)
    values = get_database(db).settings(**({name: value} if name and value is not None else {}))
    selected_values = {name: values[name]} if name else values
    write_table(
        pa.table({"key": list(selected_values), "value": list(map(str, selected_values.values()))}),
        output,
        format,
    )
