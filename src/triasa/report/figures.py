"""The report's figures. Each function draws the rows of one query."""

from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator, NullLocator, StrMethodFormatter

from triasa.core.scales import ESA, SCALES, THREE_LETTER
from triasa.plotting.style import (
    AREA_BIN,
    BLUE,
    GREEN,
    GREY,
    MID_BLUE,
    ORANGE,
    PALE_BLUE,
    PALE_GREY,
    TEXT_COLOUR,
    add_top_legend,
    create_panel_grid,
    create_single_axes,
)
from triasa.report.queries import Rows, get_column

ESA_BY_RESIDUE = dict(zip(THREE_LETTER, SCALES[ESA], strict=True))
ESA_LINE_STYLE: dict[str, Any] = {"color": TEXT_COLOUR, "linewidth": 1, "dashes": (3, 2)}
PANEL_COLUMN_COUNT, PANEL_INCHES = 5, (2.3, 1.8)

CONTEXT_KINDS = {
    "inner": ("Both neighbours", MID_BLUE),
    "terminal": ("At a chain’s end", ORANGE),
    "rare": ("Too few observations", "#c6cbd2"),
}
STRUCTURE_NAMES = {
    "C": "Loop",
    "T": "Turn",
    "S": "Bend",
    "H": "α-helix",
    "G": "3-10 helix",
    "I": "π-helix",
    "P": "PPII helix",
    "E": "Strand",
    "B": "Bridge",
}
DNA_SCALES = {"hoa": ("HOA", BLUE), "esa": ("ESA", ORANGE), "absolute": ("Absolute area", GREEN)}
_SOURCE_COLOURS = {
    "observed": BLUE,
    "tripeptide": GREEN,
    "floor": PALE_BLUE,
    "terminus": ORANGE,
    "esa": GREY,
    "none": PALE_GREY,
}


def draw_hoa_histogram(rows: Rows) -> Figure:
    figure, panels = create_panel_grid(len(ESA_BY_RESIDUE), PANEL_COLUMN_COUNT, PANEL_INCHES, footer=0.35)
    for axes, (aa, esa) in zip(panels, ESA_BY_RESIDUE.items(), strict=True):
        residue_rows = [row for row in rows if row["aa"] == aa]
        edges = np.arange(0, max([esa, *get_column(residue_rows, "area_from")]) + 3 * AREA_BIN, AREA_BIN)
        baseline = np.zeros(len(edges) - 1)
        for kind, (_, colour) in CONTEXT_KINDS.items():
            top = baseline.copy()
            for row in residue_rows:
                top[row["area_from"] // AREA_BIN] += row["contexts"] * (row["kind"] == kind)
            axes.stairs(top, edges, baseline=baseline, fill=True, color=colour, linewidth=0)
            baseline = top
        axes.axvline(esa, **ESA_LINE_STYLE)
        axes.set(xlim=(0, edges[-1]), ylim=(0, 1.05 * max(baseline.max(), 1)), title=THREE_LETTER[aa])
        axes.set_xlabel("HOA (Å²)", fontsize=9)
        axes.set_ylabel("Contexts", fontsize=9)
        axes.xaxis.set_label_coords(0.5, -0.26)
        axes.yaxis.set_label_coords(-0.22, 0.5)
        axes.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 5, 10]))
        axes.yaxis.set_major_locator(MaxNLocator(3, integer=True, steps=[1, 2, 5, 10]))
    handles = [Patch(color=colour, label=label) for label, colour in CONTEXT_KINDS.values()]
    line = Line2D([], [], label="Extended-state area (ESA)", **ESA_LINE_STYLE)
    figure.legend(handles=[*handles, line], loc="lower center", ncols=4, fontsize=10)
    return figure


def draw_esa_comparison(rows: Rows) -> Figure:
    figure, axes = create_single_axes("", "Observations above ESA (%)")
    rows = sorted(rows, key=lambda row: -row["percent_above"])
    positions = np.arange(len(rows))
    axes.bar(positions - 0.2, get_column(rows, "percent_above"), 0.4, color=BLUE, label="All")
    axes.bar(
        positions + 0.2,
        get_column(rows, "inner_percent_above"),
        0.4,
        color=PALE_BLUE,
        label="With both neighbours",
    )
    axes.set_xticks(positions, [THREE_LETTER[row["aa"]] for row in rows], rotation=90)
    axes.set(xlim=(-0.7, len(rows) - 0.3), ylim=(0, None))
    axes.grid(axis="y")
    add_top_legend(axes)
    return figure


def draw_witness_structure(rows: Rows) -> Figure:
    figure, axes = create_single_axes("Share (%)", "", left=0.17)
    positions = np.arange(len(rows))
    for offset, name, label, colour in (
        (-0.2, "witness_percent", "Witnesses", BLUE),
        (0.2, "percent", "All observations", GREY),
    ):
        bars = axes.barh(positions + offset, get_column(rows, name), 0.4, color=colour, label=label)
        axes.bar_label(bars, fmt="%.1f", padding=3, fontsize=8)
    axes.set_yticks(positions, [STRUCTURE_NAMES[row["ss"]] for row in rows])
    axes.set_ylim(len(rows) - 0.4, -0.6)
    axes.margins(x=0.1)
    add_top_legend(axes)
    return figure


def draw_dna_enrichment(rows: Rows) -> Figure:
    figure, axes = create_single_axes(
        "Exposure (% of the scale)", "Binding minus non-binding (% points)", left=0.14
    )
    for offset, (scale, (label, colour)) in enumerate(DNA_SCALES.items(), -1):
        scale_rows = [row for row in rows if row["scale"] == scale]
        x_values = np.array(get_column(scale_rows, "percent_from")) + 5 + 2.7 * offset
        axes.bar(x_values, get_column(scale_rows, "difference"), 2.7, color=colour, label=label)
        axes.vlines(
            x_values,
            get_column(scale_rows, "low"),
            get_column(scale_rows, "high"),
            color=TEXT_COLOUR,
            linewidth=0.8,
        )
    axes.axhline(0, color=GREY, linewidth=0.8)
    axes.set_xticks(range(0, 101, 10), [*map(str, range(0, 100, 10)), "100+"])
    axes.set_xlim(0, 102)
    axes.grid(axis="y")
    add_top_legend(axes)
    return figure


def draw_burial_by_length(rows: Rows) -> Figure:
    figure, axes = create_single_axes("Chain length (residues)", "Buried residues (%)")
    x_values = get_column(rows, "mean_length")
    quantile_range = get_column(rows, "q10"), get_column(rows, "q90")
    axes.plot(
        x_values,
        get_column(rows, "mean"),
        "o-",
        color=BLUE,
        markersize=3,
        linewidth=1.2,
        label="Mean of the chains",
    )
    axes.fill_between(x_values, *quantile_range, color=PALE_BLUE, alpha=0.5, linewidth=0, label="Middle 80%")
    for boundary in (150, 300):
        axes.axvline(boundary, color=GREY, linewidth=1, dashes=(3, 2), zorder=0.8)
    axes.set(xscale="log", xlim=(40, max(500, 1.1 * max(x_values))), ylim=(0, 100))
    axes.set_xticks(
        [length for length in (40, 80, 150, 300, 500, 1000, 2000, 5000) if length <= axes.get_xlim()[1]]
    )
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    axes.xaxis.set_minor_locator(NullLocator())
    axes.grid(axis="y")
    add_top_legend(axes)
    return figure


def draw_burial_by_class(rows: Rows) -> Figure:
    figure, axes = create_single_axes("", "Residues (%)")
    class_labels = {"short": "Short, 40–149", "medium": "Medium, 150–300", "long": "Long, over 300"}
    positions, buried = np.arange(len(rows)), np.array(get_column(rows, "percent_buried"))
    for offset, percentages, label, colour in (
        (-0.18, buried, "Buried", BLUE),
        (0.18, 100 - buried, "Exposed", ORANGE),
    ):
        axes.bar_label(
            axes.bar(positions + offset, percentages, 0.36, color=colour, label=label), fmt="%.1f", padding=2
        )
    axes.set_xticks(
        positions, [f"{class_labels[row['length_class']]}\nchains: {row['chains']:,}" for row in rows]
    )
    axes.set(xlim=(-0.6, len(rows) - 0.4), ylim=(0, 107))
    axes.grid(axis="y")
    add_top_legend(axes)
    return figure


def draw_coverage(rows: Rows) -> Figure:
    figure, axes = create_single_axes("", "Contexts")
    positions, baseline = np.arange(len(THREE_LETTER)), np.zeros(len(THREE_LETTER))
    for source, colour in _SOURCE_COLOURS.items():
        if counts := {row["aa"]: row["contexts"] for row in rows if row["source"] == source}:
            heights = [counts.get(aa, 0) for aa in THREE_LETTER]
            axes.bar(positions, heights, bottom=baseline, color=colour, label=source)
            baseline += heights
    axes.set_xticks(positions, THREE_LETTER.values(), rotation=90)
    axes.set(xlim=(-0.7, len(positions) - 0.3), ylim=(0, baseline.max()))
    add_top_legend(axes)
    return figure


def draw_hoa_growth(rows: Rows) -> Figure:
    figure, axes = create_single_axes("Entries, in random order", "HOA ÷ ESA")
    entry_counts, quantile_range = (
        get_column(rows, "entries"),
        (get_column(rows, "q10"), get_column(rows, "q90")),
    )
    axes.plot(
        entry_counts, get_column(rows, "median"), "o-", color=BLUE, markersize=3.5, label="Median context"
    )
    axes.fill_between(
        entry_counts, *quantile_range, color=PALE_BLUE, alpha=0.5, linewidth=0, label="Middle 80%"
    )
    axes.axhline(1, label="ESA", **ESA_LINE_STYLE)
    axes.set(xscale="log", xlim=(0.85, max(11, 1.2 * max(entry_counts))), ylim=(0, None))
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    axes.xaxis.set_minor_locator(NullLocator())
    axes.grid(axis="y")
    add_top_legend(axes)
    return figure


def draw_hpa_comparison(rows: Rows) -> Figure:
    figure, axes = create_single_axes("", "Mean of the inner contexts (Å²)")
    rows = sorted(rows, key=lambda row: row["hpa"])
    positions = np.arange(len(rows))
    isolated_range = get_column(rows, "q25"), get_column(rows, "hpa")
    axes.vlines(positions, *isolated_range, color=PALE_BLUE, linewidth=9, label="Isolated: quartile to HPA")
    axes.plot(positions, get_column(rows, "esa"), "_", color=TEXT_COLOUR, markersize=9, label="ESA")
    axes.plot(positions, get_column(rows, "hoa"), "o", color=ORANGE, markersize=4.5, label="HOA")
    axes.set_xticks(positions, [THREE_LETTER[row["aa"]] for row in rows], rotation=90)
    axes.set(xlim=(-0.7, len(rows) - 0.3), ylim=(0, None))
    axes.grid(axis="y")
    add_top_legend(axes)
    return figure


def draw_reference_stability(rows: Rows) -> Figure:
    figure, axes = create_single_axes("Inner contexts whose halves differ by over 10% (%)", "", left=0.04)
    percentages = get_column(rows, "percent_different")
    axes.bar_label(axes.barh(range(len(rows)), percentages, 0.4, color=BLUE), fmt="%.1f", padding=3)
    for position, row in enumerate(rows):
        axes.annotate(row["label"], (0, position - 0.2), (4, 4), textcoords="offset points")
    axes.set(yticks=[], xlim=(0, 1.15 * max(1, *percentages)), ylim=(len(rows) - 0.5, -0.6))
    return figure


# The keys are stored names: of the data that is drawn, of the file of --figures, and of the page's element.
DRAW_FUNCTIONS: dict[str, Callable[[Rows], Figure]] = {
    "hoa_histogram": draw_hoa_histogram,
    "esa_comparison": draw_esa_comparison,
    "witness_structure": draw_witness_structure,
    "dna_enrichment": draw_dna_enrichment,
    "burial_by_length": draw_burial_by_length,
    "burial_by_class": draw_burial_by_class,
    "coverage": draw_coverage,
    "hoa_growth": draw_hoa_growth,
    "hpa_comparison": draw_hpa_comparison,
    "reference_stability": draw_reference_stability,
}
