"""Read-only queries."""

import glob
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import Any

import duckdb
import pyarrow as pa

from triasa.core.errors import DatabaseError, InputError, UsageError, summarise_error
from triasa.database.connection import Connection, begin_transaction, translate_database_errors

_BATCH_ROW_COUNT = 1 << 17
_TOKEN_PATTERN = re.compile(rb"\w+|[;()]")
_READ_VERBS = {
    "SELECT",
    "FROM",
    "WITH",
    "VALUES",
    "TABLE",
    "PIVOT",
    "UNPIVOT",
    "DESCRIBE",
    "DESC",
    "SUMMARIZE",
    "SHOW",
}
_WRITE_VERBS = {"INSERT", "UPDATE", "DELETE", "MERGE", "COPY"}  # those that a WITH clause can hold or precede

_STATUS_QUERY = """
    SELECT
        (SELECT count(*) FROM entries) AS entries,
        (SELECT count(*) FROM entry_quality WHERE reason IS NULL) AS entries_counted,
        (SELECT count(*) FROM entry_quality WHERE reason IS NULL AND unknown)
            AS entries_counted_of_unknown_quality,
        (SELECT coalesce(sum(n_residues), 0) FROM entries) AS residues,
        sum(n)::BIGINT AS observations,
        count(*) FILTER (n > 0) AS contexts_observed,
        count(*) FILTER (n > (SELECT min_count FROM settings)) AS contexts_above_min_count,
        (SELECT count(*) FROM files WHERE skipped IS NOT NULL) AS files_skipped,
        (SELECT count(*) FROM loads) AS loads,
        count(*) FILTER (source = 'observed') AS reference_observed,
        count(*) FILTER (source IS DISTINCT FROM 'observed') AS reference_not_observed
    FROM reference
"""


class UnknownTableError(UsageError):
    """No table or view has the requested name."""


@contextmanager
def stream_query(
    connection: Connection, query: str, parameters: Sequence[Any] = ()
) -> Iterator[pa.RecordBatchReader]:
    """The result of one query as a stream. The query cannot write, even on a writable connection."""

    def call_interruptibly[T](function: Callable[[], T]) -> T:
        """DuckDB can run a long task on the calling thread, where it would delay Python's signal handlers."""
        future = executor.submit(function)
        try:
            return future.result()
        finally:
            if not future.done():
                connection.interrupt()
                wait([future])

    def iterate_batches() -> Iterator[pa.RecordBatch]:
        try:
            while (batch := call_interruptibly(lambda: next(reader, None))) is not None:
                yield batch
        except (OSError, pa.ArrowException, duckdb.Error) as error:
            raise DatabaseError(f"query: {summarise_error(error)}") from None

    with translate_database_errors("query"):
        _check_read_only(connection, query)
        with begin_transaction(connection, read_only=True), ThreadPoolExecutor(1) as executor:
            reader = call_interruptibly(
                lambda: connection.sql(query, params=parameters).to_arrow_reader(_BATCH_ROW_COUNT)
            )
            yield pa.RecordBatchReader.from_batches(reader.schema, iterate_batches())


def _check_read_only(connection: Connection, query: str) -> None:
    """Refuse all but one query: a read-only transaction lets COPY, EXPORT and ATTACH write other files."""
    try:
        text = query.encode()
    except UnicodeEncodeError:
        raise InputError("query: not UTF-8 text; save it as UTF-8") from None
    connection.extract_statements(query)  # raises for a syntax error
    tokens = [
        (match[0].decode().upper(), start)
        for start, kind in duckdb.tokenize(query)
        if kind != duckdb.token_type.comment and (match := _TOKEN_PATTERN.match(text, start))
    ]
    words = [word for word, _ in tokens]
    while words[-1:] == [";"]:
        words.pop()
    if not words or ";" in words:
        raise UsageError("query must be exactly one SQL statement")
    verb, start = next(
        token for token in tokens if token[0] not in ("EXPLAIN", "ANALYZE", "ANALYSE", "(", ")")
    )
    if verb == "WITH" and words[: words.index("WITH")][-1:] != ["("]:
        statement_type = connection.extract_statements(text[start:].decode())[-1].type.name.partition("_")[0]
        verb = statement_type if statement_type in _WRITE_VERBS else verb
    for before, bracket, word in zip(words, words[1:], words[2:], strict=False):
        if before in ("AS", "MATERIALIZED") and bracket == "(" and word in _WRITE_VERBS:
            verb = word
    if verb not in _READ_VERBS:
        raise DatabaseError(f"query: triasa's SQL is read-only, and does not run {verb}")


def build_table_query(connection: Connection, name: str) -> str:
    """The query for a whole table or view."""
    query = "SELECT table_name FROM information_schema.tables WHERE table_schema = 'main' ORDER BY 1"
    names = {table.lower(): table for (table,) in connection.sql(query).fetchall()}
    if name.lower() not in names:
        raise UnknownTableError(f"no table or view is named {name!r}; there are {', '.join(names.values())}")
    return 'SELECT * FROM "{}"'.format(names[name.lower()].replace('"', '""'))


def build_context_query(contexts: Sequence[str]) -> str:
    """The query for the maximum, reference and witness of each of `contexts`, which must be normalised."""
    # DuckDB imports pandas to convert a parameter, so the contexts are literals.
    return f"""
        SELECT context, reference.n, hoa, max_asa, source, entry_id, chain, resnum, icode, ss
        FROM unnest({list(contexts)}::VARCHAR[]) WITH ORDINALITY AS requested (context, row_index)
        JOIN reference USING (context) LEFT JOIN hoa USING (context) ORDER BY row_index
    """


def fetch_one_row(connection: Connection, query: str) -> dict[str, Any]:
    result = connection.sql(query)
    return dict(zip(result.columns, result.fetchall()[0], strict=True))


def get_status(connection: Connection) -> dict[str, int]:
    return fetch_one_row(connection, _STATUS_QUERY)


def count_reference_sources(connection: Connection) -> dict[str, int]:
    """The number of contexts that take their reference from each source, largest first."""
    query = "SELECT coalesce(source, 'none'), count(*) FROM reference GROUP BY 1 ORDER BY 2 DESC, 1"
    return dict(connection.sql(query).fetchall())


def describe_reference_coverage(source_counts: Mapping[str, int]) -> str:
    """One line for users on the result of `count_reference_sources`."""
    observed_count, context_count = source_counts.get("observed", 0), sum(source_counts.values())
    others = ", ".join(
        f"{count:,} {source}" for source, count in source_counts.items() if source != "observed"
    )
    message = f"Reference: {observed_count:,} of {context_count:,} contexts take an observed maximum"
    message += f" (others: {others})." if others else "."
    if 2 * observed_count < context_count:
        message += " The view bundled_rsa uses the bundled release instead."
    return message


def count_unknown_quality(connection: Connection) -> tuple[int, int]:
    """How many entries of unknown method or resolution count, and how many do not."""
    query = """
        SELECT count(*) - count(reason), count(reason) FROM entry_quality
        WHERE unknown AND reason IS DISTINCT FROM 'non-standard options'
    """
    [(counted, not_counted)] = connection.sql(query).fetchall()
    return counted, not_counted


def find_referenced_files(query: str) -> list[str]:
    """The files that a query may read: those that match one of its strings or bare file names."""
    names = re.findall(r"""'((?:[^']|'')*)'|"([^"]*)"|([\w-]+\.\w+)""", query)
    patterns = ("".join(groups).replace("''", "'") for groups in names)
    return [path for pattern in patterns if "." in pattern for path in (pattern, *glob.glob(pattern))]
