"""The plot of `triasa ensemble`: mean RSA with its spread, above a map of RSA by residue and frame."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator
from numpy.typing import NDArray

from triasa.plotting.saving import save_figure
from triasa.plotting.style import BLUE, GREY, ORANGE, PALE_BLUE, TEXT_COLOUR, add_top_legend, apply_style

_COLOUR_MAP = LinearSegmentedColormap.from_list("rsa", [BLUE, "white", ORANGE]).with_extremes(bad=GREY)


def plot_ensemble(
    statistics: pa.Table,
    frame_indices: Sequence[int],
    rsa: NDArray[np.float64],
    output: Path,
    inputs: Iterable[Path],
) -> None:
    """`rsa` has shape (frames, residues), for the evenly spaced `frame_indices`."""
    with apply_style():
        save_figure(draw_ensemble(statistics, frame_indices, rsa), output, inputs, dpi=130)


def draw_ensemble(statistics: pa.Table, frame_indices: Sequence[int], rsa: NDArray[np.float64]) -> Figure:
    figure = Figure(figsize=(10, 5.6), layout="constrained")
    mean_axes, map_axes = figure.subplots(2, sharex=True, height_ratios=[2, 3])
    mean, sd = (statistics[name].to_numpy() for name in ("rsa_mean", "rsa_sd"))
    positions = np.arange(len(mean))
    mean_axes.plot(positions, mean, color=BLUE, linewidth=1, label="Mean")
    mean_axes.fill_between(positions, mean - sd, mean + sd, color=PALE_BLUE, linewidth=0, label="± 1 SD")
    mean_axes.set(ylabel="RSA", ylim=(0, None))
    add_top_legend(mean_axes)

    half_step = (frame_indices[1] - frame_indices[0]) / 2 if len(frame_indices) > 1 else 0.5
    extent = (-0.5, len(mean) - 0.5, frame_indices[-1] + half_step, frame_indices[0] - half_step)
    image = map_axes.imshow(
        rsa, _COLOUR_MAP, vmin=0, vmax=1, extent=extent, aspect="auto", interpolation="nearest"
    )
    figure.colorbar(image, ax=map_axes, label="RSA", extend="max", pad=0.01)
    map_axes.set(xlabel="Residue", ylabel="Frame")
    map_axes.yaxis.set_major_locator(MaxNLocator(6, integer=True))

    chains, numbers, codes = (statistics[name].to_pylist() for name in ("chain", "resnum", "icode"))
    chain_starts = [index for index in positions[1:] if chains[index] != chains[index - 1]]
    for axes in (mean_axes, map_axes):
        axes.vlines(
            np.subtract(chain_starts, 0.5), 0, 1, TEXT_COLOUR, transform=axes.get_xaxis_transform(), lw=0.6
        )

    def format_residue(position: float, _: int) -> str:
        if not 0 <= (index := round(position)) < len(mean):
            return ""
        label = (
            f"{chains[index]} {numbers[index]}{codes[index]}"
            if chain_starts
            else f"{numbers[index]}{codes[index]}"
        )
        return label.replace("$", r"\$")  # a chain id must not start Matplotlib's math mode

    map_axes.xaxis.set_major_locator(MaxNLocator(12, integer=True))
    map_axes.xaxis.set_major_formatter(FuncFormatter(format_residue))
    return figure
