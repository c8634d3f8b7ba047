"""A mutation score against the RSA of the mutated site."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from triasa.plotting.saving import save_figure
from triasa.plotting.style import BLUE, GREY, ORANGE, add_top_legend, apply_style, create_single_axes

_MAX_BIN_COUNT = 10
_MIN_POINTS_PER_BIN = 20
_MAX_VECTOR_POINTS = 5000  # more are rasterised in SVG and PDF files


def plot_scores(
    rsa: NDArray[np.float64],
    scores: NDArray[np.float64],
    score_name: str,
    threshold: float,
    output: Path,
    inputs: Iterable[Path] = (),
) -> None:
    """Draw one point per mutation, and the median score in bins of equal size. All values must be finite."""
    with apply_style():
        figure, axes = create_single_axes("RSA of the wild-type residue", "")
        axes.set_ylabel(score_name, parse_math=False)
        label = f"{len(rsa):,} mutation{'s' * (len(rsa) != 1)}"
        if len(rsa) > 2 and np.ptp(rsa) and np.ptp(scores):
            label += f", Pearson r = {np.corrcoef(rsa, scores)[0, 1]:.2f}".replace("-", "−")
        axes.axvline(threshold, color=GREY, linewidth=0.8, linestyle="--")
        axes.scatter(
            rsa,
            scores,
            s=float(np.clip(8000 / len(rsa), 2, 24)),
            color=BLUE,
            alpha=float(np.clip(15 / np.sqrt(len(rsa)), 0.1, 0.9)),
            linewidths=0,
            rasterized=len(rsa) > _MAX_VECTOR_POINTS,
            label=label,
        )
        if (bin_count := min(len(rsa) // _MIN_POINTS_PER_BIN, _MAX_BIN_COUNT)) > 1:
            bins = np.array_split(np.argsort(rsa, kind="stable"), bin_count)
            medians = ([np.median(values[indices]) for indices in bins] for values in (rsa, scores))
            axes.plot(*medians, color=ORANGE, linewidth=2, label="median")
        axes.set_xlim(-0.03, max(1, rsa.max()) + 0.03)
        add_top_legend(axes)
        save_figure(figure, output, inputs)
