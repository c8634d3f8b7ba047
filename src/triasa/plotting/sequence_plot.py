"""Relative accessibility along each sequence, from the table of `predict` or `rsa`."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pyarrow as pa
from matplotlib.artist import Artist
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from triasa.core.defaults import EXPOSURE_THRESHOLD
from triasa.plotting.saving import check_plot_path, save_figure
from triasa.plotting.sequence_layout import (
    MAX_SEQUENCES,
    SEQUENCE_PLOT_DPI,
    create_sequence_lines,
    draw_bars,
    finish_sequence_figure,
    get_floats,
    split_sequences,
)
from triasa.plotting.style import BLUE, ORANGE, TEXT_COLOUR, TRANSLUCENT_GREY, apply_style

__all__ = ["MAX_SEQUENCES", "check_plot_path", "draw_sequences", "plot_sequences"]


def plot_sequences(
    table: pa.Table, output: Path, threshold: float = EXPOSURE_THRESHOLD, inputs: Iterable[Path] = ()
) -> int:
    """Write the figure of `draw_sequences`. Returns the number of sequences after the first MAX_SEQUENCES."""
    check_plot_path(output)
    with apply_style():
        figure, omitted_count = draw_sequences(table, threshold)
        save_figure(figure, output, inputs, SEQUENCE_PLOT_DPI)
    return omitted_count


def draw_sequences(table: pa.Table, threshold: float = EXPOSURE_THRESHOLD) -> tuple[Figure, int]:
    """`table` has `aa`, `rsa`, and either `id` and `position` or `entry_id`, `chain` and `resnum`.

    `rsa_low` and `rsa_high` add a band, `observed` (RSA) adds dots, `ss`, `ss8` or `ss3` adds a strip, and
    `context` marks chain breaks. If `rsa` is null in every row, `p_exposed` or else `asa` is drawn instead.
    """
    sequences = split_sequences(table)
    figure, lines = create_sequence_lines(sequences[:MAX_SEQUENCES])
    column, label = "rsa", "RSA"
    if table["rsa"].null_count == len(table):
        if "p_exposed" in table.column_names:
            column, label, threshold = "p_exposed", "P(exposed)", 0.5
        elif "asa" in table.column_names:
            column, label, threshold = "asa", "ASA (Å²)", 0
    has_interval, has_observed = "rsa_low" in table.column_names, "observed" in table.column_names
    for axes, rows in lines:
        values = get_floats(rows, column)
        # Bars start at the threshold, so that buried residues are as visible as exposed ones.
        draw_bars(axes, threshold, np.maximum(values, threshold), ORANGE, "exposed")
        draw_bars(axes, threshold, np.minimum(values, threshold), BLUE, "buried")
        axes.hlines(threshold, -0.5, len(rows) - 0.5, color=TEXT_COLOUR, linewidth=0.5)
        if has_interval:
            lower, upper = get_floats(rows, "rsa_low"), get_floats(rows, "rsa_high")
            draw_bars(axes, lower, upper, TRANSLUCENT_GREY, "interval")
        if has_observed:
            axes.plot(get_floats(rows, "observed"), ".", color=TEXT_COLOUR, markersize=3, label="observed")
        if column != "asa":
            axes.set_yticks([0, 0.5, 1])

    handles: list[Artist] = [Patch(color=ORANGE, label="accessible area")]
    if column != "asa":
        handles = [
            Patch(color=ORANGE, label=f"exposed: {label} ≥ {threshold:g}"),
            Patch(color=BLUE, label="buried"),
        ]
    if has_interval:
        handles.append(Patch(color=TRANSLUCENT_GREY, label="80% interval"))
    if has_observed:
        handles.append(Line2D([], [], color=TEXT_COLOUR, marker=".", linestyle="", label="observed"))
    y_max = max(np.nanmax(get_floats(rows, column), initial=1) for _, rows in lines)
    finish_sequence_figure(figure, lines, label, y_max, handles)
    return figure, max(len(sequences) - MAX_SEQUENCES, 0)
