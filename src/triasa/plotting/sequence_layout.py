"""The layout that plots along sequences share: wrapped lines of residues, with chain breaks marked."""

import math
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from numpy.typing import ArrayLike, NDArray

from triasa.core.contexts import ABSENT, SYMBOLS
from triasa.core.errors import InputError
from triasa.plotting.style import DARK_GREY, GREEN, PINK

MAX_SEQUENCES = 20  # in one figure
SEQUENCE_PLOT_DPI = 130

_LINE_LENGTH = 100  # columns in a line that shows residue letters
_MAX_WRAPPED_LINES = 24  # above this count, each sequence is one line without letters
_MAX_TITLE_LENGTH = 100
_SS_COLUMNS = ("ss", "ss8", "ss3")
_SS_CLASSES = {"helix": (["G", "H", "I"], PINK), "strand": (["E"], GREEN)}
_BREAK_STYLE: dict[str, Any] = {
    "color": DARK_GREY,
    "linestyle": ":",
    "linewidth": 1.2,
    "label": "chain break",
}


class SequenceLine(NamedTuple):
    """One axes. Row i of `rows` is drawn at x = i; a chain break is a row of nulls."""

    axes: Axes
    rows: pa.Table


def split_sequences(table: pa.Table) -> list[tuple[str, pa.Table]]:
    """The title and rows of each sequence: by `id` and `position`, or by `entry_id` and `chain`."""
    if not len(table):
        raise InputError("the table has no residue to plot")
    is_prediction = "id" in table.column_names
    keys = np.array([get_strings(table, key) for key in (["id"] if is_prediction else ["entry_id", "chain"])])
    is_start = (keys[:, 1:] != keys[:, :-1]).any(axis=0)
    if is_prediction:  # ids can repeat, so a sequence also starts where the position does not increase
        is_start |= np.diff(get_floats(table, "position")) <= 0
    bounds = pairwise([0, *(np.flatnonzero(is_start) + 1), len(table)])
    return [(" ".join(keys[:, start]).strip(), table[start:end]) for start, end in bounds]


def create_sequence_lines(sequences: list[tuple[str, pa.Table]]) -> tuple[Figure, list[SequenceLine]]:
    """A figure with titled axes that show residue numbers, letters and chain breaks."""
    sequences = [(title, _insert_breaks(rows)) for title, rows in sequences]
    is_wrapped = sum(math.ceil(len(rows) / _LINE_LENGTH) for _, rows in sequences) <= _MAX_WRAPPED_LINES
    segments = []
    for title, rows in sequences:
        width = _LINE_LENGTH if is_wrapped else max(_LINE_LENGTH, len(rows))
        segments += [("" if i else title, rows.slice(i, width), width) for i in range(0, len(rows), width)]
    height = 1.55 * len(segments) + 0.5
    figure = Figure(figsize=(12, height))
    margins = {"left": 0.055, "right": 0.99, "top": 1 - 0.6 / height, "bottom": 0.45 / height}
    all_axes = figure.subplots(len(segments), squeeze=False, gridspec_kw={**margins, "hspace": 0.6})[:, 0]
    lines = []
    for axes, (title, rows, width) in zip(all_axes, segments, strict=True):
        axes.set_title(title[:_MAX_TITLE_LENGTH], parse_math=False)
        _label_residues(axes, rows, width)
        lines.append(SequenceLine(axes, rows))
    return figure, lines


def draw_bars(axes: Axes, bottom: ArrayLike, top: NDArray[np.float64], colour: str, label: str) -> None:
    """One bar of full width for each item of `top` that is not NaN, as a single artist."""
    edges = (np.arange(len(top) + 1) - 0.5).repeat(2)[1:-1]
    bottoms = np.broadcast_to(bottom, len(top)).repeat(2)
    axes.fill_between(edges, bottoms, top.repeat(2), color=colour, linewidth=0, label=label)


def finish_sequence_figure(
    figure: Figure, lines: list[SequenceLine], y_label: str, y_max: float, legend_handles: list[Artist]
) -> None:
    """Set the y axes, draw secondary structure below zero, and add the legend."""
    ss_column = next((name for name in _SS_COLUMNS if any(_has_values(r, name) for _, r in lines)), None)
    handles = list(legend_handles)
    for axes, _ in lines:
        axes.set(ylim=(-0.12 * y_max, 1.05 * y_max), ylabel=y_label)
    for name, (states, colour) in _SS_CLASSES.items() if ss_column else ():
        handles.append(Patch(color=colour, label=name))
        for axes, rows in lines:
            top = np.where(np.isin(get_strings(rows, ss_column), states), -0.05 * y_max, np.nan)
            draw_bars(axes, -0.11 * y_max, top, colour, name)
    if any(rows["aa"].null_count for _, rows in lines):
        handles.append(Line2D([], [], **_BREAK_STYLE))
    figure.legend(handles=handles, loc="upper right", ncols=len(handles))


def get_floats(rows: pa.Table, column: str) -> NDArray[np.float64]:
    """NaN for null."""
    return rows[column].cast(pa.float64()).to_numpy()


def get_strings(rows: pa.Table, column: str | None) -> NDArray[np.object_]:
    """An empty string for null."""
    return rows[column].cast(pa.string()).fill_null("").to_numpy()


def _has_values(rows: pa.Table, column: str) -> bool:
    return column in rows.column_names and rows[column].null_count < len(rows)


def _insert_breaks(rows: pa.Table) -> pa.Table:
    """Insert a row of nulls before each residue, except the first, whose context has no previous residue."""
    if "context" not in rows.column_names:
        return rows
    is_unbonded = pc.starts_with(rows["context"].cast(pa.string()), SYMBOLS[ABSENT]).fill_null(False)
    indices = np.insert(np.arange(len(rows)), np.flatnonzero(is_unbonded.to_numpy()[1:]) + 1, -1)
    return rows.take(pa.array(indices, mask=indices < 0))


def _label_residues(axes: Axes, rows: pa.Table, width: int) -> None:
    letters = get_strings(rows, "aa")
    has_letters = width == _LINE_LENGTH
    breaks = np.flatnonzero(letters == "").tolist()
    for x in breaks:
        axes.axvline(x, **_BREAK_STYLE)
    # The residue after a break is numbered too, unless its label would overlap the previous one.
    spacing, segment_starts = width // 10, {x + 1 for x in breaks}
    ticks: list[int] = []
    for x in np.flatnonzero(letters != "").tolist():
        if not ticks or x - ticks[-1] >= (spacing * 0.3 if x in segment_starts else spacing):
            ticks.append(x)
    labels = [
        row["position"] if "id" in row else f"{row['resnum']}{row.get('icode') or ''}"
        for row in rows.take(pa.array(ticks, pa.int64())).to_pylist()
    ]
    axes.set_xlim(-0.5, width - 0.5)
    axes.set_xticks(ticks, labels, fontsize=8, parse_math=False)
    axes.tick_params("x", length=0, pad=14 if has_letters else 4)
    axes.spines["bottom"].set_visible(False)
    if has_letters:
        transform = axes.get_xaxis_transform()
        for x, letter in enumerate(letters):
            axes.text(x, -0.11, letter, transform=transform, ha="center", family="monospace", fontsize=8)
