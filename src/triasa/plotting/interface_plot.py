"""Buried area along each chain, from the residue table of `interface`."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pyarrow as pa
from matplotlib.artist import Artist
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from triasa.plotting.saving import check_plot_path, save_figure
from triasa.plotting.sequence_layout import (
    MAX_SEQUENCES,
    SEQUENCE_PLOT_DPI,
    create_sequence_lines,
    draw_bars,
    finish_sequence_figure,
    get_floats,
    get_strings,
    split_sequences,
)
from triasa.plotting.style import BLUE, LIGHT_GREY, ORANGE, TEXT_COLOUR, VERMILION, apply_style

# The last key is for rows without a region, which have no reference area.
_REGION_COLOURS = {"core": VERMILION, "rim": ORANGE, "support": BLUE, "": TEXT_COLOUR}


def plot_interface(table: pa.Table, output: Path, inputs: Iterable[Path] = ()) -> int:
    """Write the figure of `draw_interface`. Returns the number of chains after the first MAX_SEQUENCES."""
    check_plot_path(output)
    with apply_style():
        figure, omitted_count = draw_interface(table)
        save_figure(figure, output, inputs, SEQUENCE_PLOT_DPI)
    return omitted_count


def draw_interface(table: pa.Table) -> tuple[Figure, int]:
    """Each residue's `delta_asa` in the colour of its `region`, below the `asa` that it keeps."""
    sequences = split_sequences(table)
    figure, lines = create_sequence_lines(sequences[:MAX_SEQUENCES])
    handles: dict[str, Artist] = {}
    for region, colour in _REGION_COLOURS.items():
        for axes, rows in lines:
            buried_areas = get_floats(rows, "delta_asa")
            is_in_region = (get_strings(rows, "region") == region) & (buried_areas > 0)
            if is_in_region.any():
                draw_bars(axes, 0, np.where(is_in_region, buried_areas, np.nan), colour, region or "buried")
                handles[region] = Patch(color=colour, label=f"buried: {region}" if region else "buried")
    for axes, rows in lines:
        draw_bars(
            axes, get_floats(rows, "delta_asa"), get_floats(rows, "asa_alone"), LIGHT_GREY, "accessible"
        )
    y_max = max(np.nanmax(get_floats(rows, "asa_alone"), initial=1) for _, rows in lines)
    accessible = Patch(color=LIGHT_GREY, label="accessible in the complex")
    finish_sequence_figure(figure, lines, "Area (Å²)", y_max, [*handles.values(), accessible])
    return figure, max(len(sequences) - MAX_SEQUENCES, 0)
