"""The palette and Matplotlib style of every figure. The colours suit red-green colour blindness."""

import math
from contextlib import AbstractContextManager

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

BLUE, MID_BLUE, PALE_BLUE, ORANGE, GREEN = "#2f5f98", "#5f93cf", "#9dbbdc", "#e69f00", "#009e73"
VERMILION, PINK = "#c4420a", "#cc79a7"
DARK_GREY, GREY, LIGHT_GREY, PALE_GREY = "#5b6571", "#a9b0b9", "#d3d8de", "#e8ebee"
TRANSLUCENT_GREY, TEXT_COLOUR = "#00000026", "#1f2933"

AREA_BIN = 5  # Å²; the bin width of the histogram views

_STYLE = {
    "font.size": 9.5,
    "text.color": TEXT_COLOUR,
    "axes.labelcolor": TEXT_COLOUR,
    "axes.edgecolor": GREY,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.titlelocation": "left",
    "axes.titlesize": 10.5,
    "axes.titleweight": "bold",
    "axes.titley": 1.0,  # automatic title placement is slow: it measures every label of the axes
    "grid.color": PALE_GREY,
    "legend.frameon": False,
    "legend.fontsize": 9,
    "legend.handlelength": 1.3,
    "legend.columnspacing": 1.3,
    "xtick.color": GREY,
    "ytick.color": GREY,
    "xtick.labelcolor": TEXT_COLOUR,
    "ytick.labelcolor": TEXT_COLOUR,
    "xtick.labelsize": 9,
    "ytick.labelsize": 9,
}


def apply_style() -> AbstractContextManager[None]:
    """Draw and save figures inside this context, which overrides the user's Matplotlib settings."""
    return matplotlib.style.context(["default", _STYLE])


def create_single_axes(xlabel: str, ylabel: str, left: float = 0.125) -> tuple[Figure, Axes]:
    """A figure that is legible at a phone's width, with a top margin for `add_top_legend`."""
    figure = Figure(figsize=(5.2, 3.7))
    figure.subplots_adjust(left=left, right=0.975, bottom=0.135, top=0.9)
    axes = figure.subplots()
    axes.set(xlabel=xlabel, ylabel=ylabel)
    return figure, axes


def add_top_legend(axes: Axes) -> None:
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1.02), ncols=5, borderaxespad=0, borderpad=0)


def create_panel_grid(
    count: int, columns: int, size: tuple[float, float], footer: float = 0
) -> tuple[Figure, list[Axes]]:
    """Axes in equal cells of `size` inches, labels included, above an empty `footer` in inches."""
    row_count = math.ceil(count / columns)
    width, height = columns * size[0], row_count * size[1] + footer
    figure = Figure(figsize=(width, height))
    left, right, bottom, top = 0.55, 0.15, 0.5, 0.3
    return figure, [
        figure.add_axes(
            (
                (i % columns * size[0] + left) / width,
                1 - ((i // columns + 1) * size[1] - bottom) / height,
                (size[0] - left - right) / width,
                (size[1] - bottom - top) / height,
            )
        )
        for i in range(count)
    ]
