"""`triasa status`."""

from triasa.cli.database import get_database
from triasa.cli.messages import print_message
from triasa.cli.options import DatabaseOption, FormatOption, OutputOption


def run_status_command(
    db: DatabaseOption = None, format: FormatOption = None, output: OutputOption = None
) -> None:
    """Count the entries, residues and observed contexts.

    Example: triasa status --db hoa.duckdb
    """
    import pyarrow as pa

    from triasa.database import queries
    from triasa.formats.tables.writer import write_table

    database = get_database(db)
    with database.reading() as connection:
        counts = database.status()
        source_counts = queries.count_reference_sources(connection)
    write_table(pa.table({"item": list(counts), "count": list(counts.values())}), output, format)
    print_message(queries.describe_reference_coverage(source_counts))
