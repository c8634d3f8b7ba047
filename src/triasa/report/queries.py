"""The report's queries of the analysis views."""

from collections.abc import Sequence
from typing import Any

from triasa.database.connection import Connection
from triasa.database.queries import get_status
from triasa.plotting.style import AREA_BIN
from triasa.report.stability import compare_rules_between_halves

type Row = dict[str, Any]
type Rows = Sequence[Row]

_VIEW_NAMES = (
    "settings",
    "hoa_histogram",
    "esa_comparison",
    "hpa_comparison",
    "witness_structure",
    "dna_enrichment",
    "dna_separation",
    "burial_by_length",
    "burial_by_class",
    "coverage",
    "rejection_counts",
    "hoa_growth",
)

# A context's histogram is one string of counts, which takes a third of the bytes of its rows in the page.
_CONTEXTS_QUERY = f"""
    WITH histograms AS (
        SELECT context, map(list(area_from), list(n)) AS bins, max(area_from) AS last_bin
        FROM context_histogram GROUP BY context
    )
    SELECT
        m.*, max_asa, source,
        array_to_string([coalesce(bins[a], 0) FOR a IN range(0, last_bin + 1, {AREA_BIN})], ' ') AS histogram
    FROM hoa_margins AS m JOIN reference USING (context) JOIN histograms USING (context)
    ORDER BY margin DESC NULLS LAST, context
"""


def fetch_rows(connection: Connection, query: str) -> Rows:
    return connection.sql(query).to_arrow_table().to_pylist()


def read_report_data(connection: Connection) -> dict[str, Rows]:
    """The rows of each view by name, plus `status`, `reference_stability` and `contexts` (by margin)."""
    return {
        **{name: fetch_rows(connection, f"FROM {name}") for name in _VIEW_NAMES},
        "contexts": fetch_rows(connection, _CONTEXTS_QUERY),
        "reference_stability": compare_rules_between_halves(connection),
        "status": [get_status(connection)],
    }


def get_column(rows: Rows, name: str) -> list[float]:
    """The values of one numeric column, with NaN for NULL, as Matplotlib requires."""
    return [float("nan") if row[name] is None else row[name] for row in rows]
