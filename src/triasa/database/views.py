"""Creating the views, macros and types of schema/, and the comments on all tables, views and columns.

A file's first paragraph becomes the comment of the object that it creates, and an end-of-line comment that of
the column on that line. A column without one inherits the comment of the first earlier column of its name.
"""

import re

import sqlalchemy as sa

from triasa.core import resources
from triasa.database import tables

_CREATE_PATTERN = re.compile(r"^CREATE OR REPLACE (VIEW|MACRO|TYPE) (\w+)", re.MULTILINE)
_COLUMN_COMMENT_PATTERN = re.compile(r"^[^-\n].*?(\w+),?  -- (.+)$", re.MULTILINE)


def _build_comment_statement(kind: str, name: str, text: str | None) -> str:
    escaped_text = (text or "").replace("'", "''")
    return f"COMMENT ON {kind} {name} IS '{escaped_text}';"


def create_views(connection: sa.Connection) -> None:
    statements = []
    for table in tables.table_metadata.tables.values():
        statements.append(_build_comment_statement("TABLE", table.name, table.comment))
        for column in table.columns:
            statements.append(
                _build_comment_statement("COLUMN", f'{table.name}."{column.name}"', column.comment)
            )
    inherited_comments = {
        column.name: column.comment
        for table in (tables.entries, tables.maxima, tables.residues)
        for column in table.columns
        if column.name != "source"  # in the views it is the source of a reference, not a file
    }

    scripts = [path.read_text(encoding="utf-8") for path in sorted(resources.SCHEMA.glob("*.sql"))]
    connection.exec_driver_sql("\n".join(scripts))
    query = (
        "SELECT table_name, list(column_name) AS names FROM duckdb_columns() WHERE NOT internal GROUP BY 1"
    )
    column_names = {row.table_name: row.names for row in connection.exec_driver_sql(query)}
    for script in scripts:
        [(kind, name)] = _CREATE_PATTERN.findall(script)
        summary = re.split(r"\n--\n|\n(?!--)", script)[0].replace("-- ", "").replace("\n", " ")
        statements.append(_build_comment_statement("MACRO TABLE" if kind == "MACRO" else kind, name, summary))
        declared_comments = dict(_COLUMN_COMMENT_PATTERN.findall(script))
        inherited_comments = declared_comments | inherited_comments
        for column_name in column_names.get(name, []):
            comment = declared_comments.get(column_name) or inherited_comments.get(column_name)
            statements.append(_build_comment_statement("COLUMN", f'{name}."{column_name}"', comment))
    connection.exec_driver_sql("\n".join(statements))
