"""How much a reference depends on the sample of entries, under each rule for building it."""

from typing import Any, NamedTuple

from triasa.database.connection import Connection
from triasa.database.queries import fetch_one_row
from triasa.database.shared_scan import read_view_queries

TOLERANCE = 0.1  # two values differ if their difference exceeds this fraction of their mean


class ReferenceRule(NamedTuple):
    label: str
    fallback: str
    floor: float


RULES = (
    ReferenceRule("HOA, else ESA (Singh & Ahmad)", "esa", 0),
    ReferenceRule("HOA with a floor, else ESA", "terminus", 0.75),
    ReferenceRule("HOA or isolated tripeptide", "tripeptide", 0.75),
)


def build_reference_query(connection: Connection, rule: ReferenceRule, **table_queries: str) -> str:
    """The query of the view `reference` under `rule`, with `table_queries` shadowing its tables by name."""
    table_queries["settings"] = (
        f"SELECT * REPLACE ('{rule.fallback}' AS fallback, {rule.floor} AS floor) FROM main.settings"
    )
    ctes = ", ".join(f"{name} AS ({query})" for name, query in table_queries.items())
    return f"WITH {ctes} FROM ({read_view_queries(connection)['reference']})"


def compare_references(connection: Connection, first_query: str, second_query: str) -> dict[str, Any]:
    """The percentages of the inner contexts that differ, and that are 'observed' in both references."""
    query = f"""
        SELECT
            100 * avg((abs(a.max_asa - b.max_asa) > {TOLERANCE} * (a.max_asa + b.max_asa) / 2)::INT)
                AS percent_different,
            100 * avg((a.source = 'observed' AND b.source = 'observed')::INT) AS percent_observed
        FROM ({first_query}) AS a JOIN ({second_query}) AS b USING (context)
        WHERE NOT contains(context, '.')
    """
    return fetch_one_row(connection, query)


def compare_rules_between_halves(connection: Connection) -> list[dict[str, Any]]:
    """A row for each of RULES, which compares the references of the two halves in the view `hoa_halves`."""
    rows = []
    for rule in RULES:
        queries = [
            build_reference_query(connection, rule, hoa=f"FROM hoa_halves WHERE half = {half}")
            for half in (0, 1)
        ]
        rows.append(rule._asdict() | compare_references(connection, *queries))
    return rows
