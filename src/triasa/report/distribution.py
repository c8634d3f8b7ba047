"""The distribution of area within a context, compared with that of its residue in all contexts."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from triasa.core.errors import InputError, UsageError
from triasa.core.scales import THREE_LETTER
from triasa.core.symbols import normalise_context
from triasa.database.connection import Connection
from triasa.plotting.saving import check_plot_path, save_figure
from triasa.plotting.style import AREA_BIN, BLUE, GREY, ORANGE, apply_style, create_panel_grid
from triasa.report.figures import ESA_BY_RESIDUE, ESA_LINE_STYLE
from triasa.report.queries import Row, Rows, fetch_rows, get_column

MAX_CONTEXT_COUNT = 24  # in one figure

# Each bin of each residue, with its count by context. normalise_context has validated the symbols.
_BINS_QUERY = """
    SELECT aa::VARCHAR AS aa, area_from, sum(n)::BIGINT AS n, map(list(context), list(n)) AS counts_by_context
    FROM context_histogram WHERE aa IN {residues} GROUP BY ALL
"""


def write_context_plot(
    connection: Connection, database_path: Path, contexts: Sequence[str], output: Path
) -> None:
    """Write one panel for each of `contexts`, such as "QSG" or "Gln-Ser-Gly", to a PNG, SVG or PDF file."""
    check_plot_path(output)
    with apply_style():
        save_figure(draw_context_histograms(connection, contexts), output, [database_path])


def draw_context_histograms(connection: Connection, contexts: Sequence[str]) -> Figure:
    contexts = list(dict.fromkeys(map(normalise_context, contexts)))
    if not 0 < len(contexts) <= MAX_CONTEXT_COUNT:
        raise UsageError(f"a plot must have from 1 to {MAX_CONTEXT_COUNT} contexts, got {len(contexts)}")
    maxima = {row["context"]: row for row in fetch_rows(connection, f"FROM hoa WHERE context IN {contexts}")}
    if not maxima:
        raise InputError(f"the database has no observation of {', '.join(contexts)} to plot")
    bins = fetch_rows(connection, _BINS_QUERY.format(residues=[context[1] for context in contexts]))
    column_count = min(len(contexts), 2 if len(contexts) == 4 else 3)
    figure, panels = create_panel_grid(len(contexts), column_count, (5.2, 3.6))
    for axes, context in zip(panels, contexts, strict=True):
        name = "-".join(THREE_LETTER.get(symbol, "end") for symbol in context)
        axes.set(
            title=f"{name} ({context})", xlabel="Accessible surface area (Å²)", ylabel="Observations (%)"
        )
        if context in maxima:
            _draw_panel(axes, maxima[context], [row for row in bins if row["aa"] == context[1]])
        else:
            axes.text(0.5, 0.5, "Never observed", ha="center", transform=axes.transAxes)
            axes.set(xticks=[], yticks=[])
    return figure


def _draw_panel(axes: Axes, maximum: Row, bins: Rows) -> None:
    context, aa, esa = maximum["context"], maximum["aa"], ESA_BY_RESIDUE[maximum["aa"]]
    edges = np.arange(0, max(esa, *get_column(bins, "area_from")) + 2 * AREA_BIN, AREA_BIN)
    context_counts, residue_counts = np.zeros((2, len(edges) - 1))
    for row in bins:
        index = row["area_from"] // AREA_BIN
        context_counts[index] = dict(row["counts_by_context"]).get(context, 0)
        residue_counts[index] = row["n"]
    for counts, name, color, is_filled in (
        (context_counts, context, BLUE, True),
        (residue_counts, f"Every {THREE_LETTER[aa]}", GREY, False),
    ):
        label, width = f"{name}, n = {counts.sum():,.0f}", 0 if is_filled else 1.5
        axes.stairs(100 * counts / counts.sum(), edges, label=label, color=color, fill=is_filled, lw=width)
    axes.axvline(esa, ymax=0.8, zorder=3, label=f"ESA, {esa:g} Å²", **ESA_LINE_STYLE)
    axes.axvline(maximum["hoa"], ymax=0.8, color=ORANGE, linewidth=1.8, label=f"HOA, {maximum['hoa']:g} Å²")
    axes.set_xlim(0, edges[-1])
    axes.margins(y=0.35)
    axes.legend(loc="upper center", ncols=2, borderaxespad=0)
