"""Figures as files or as inline SVG. Text in an SVG remains text, so that it can be searched and edited."""

import io
import re
from collections.abc import Iterable
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

from triasa.core.errors import UsageError
from triasa.files.atomic import write_file_atomically

_PLOT_SUFFIXES = (".png", ".svg", ".pdf")
# With a fixed hash salt and without these metadata fields, equal data gives byte-identical files.
_SUPPRESSED_METADATA = {
    "svg": dict.fromkeys(["Date", "Creator", "Format", "Type"]),
    "pdf": {"CreationDate": None},
}


def check_plot_path(output: Path) -> None:
    """Raise UsageError for an unsupported suffix. Call it before the computation that is plotted."""
    if output.suffix.lower() not in _PLOT_SUFFIXES:
        raise UsageError(f"the name of a plot must end in {', '.join(_PLOT_SUFFIXES)}, got {output}")


def save_figure(figure: Figure, output: Path, inputs: Iterable[Path] = (), dpi: int = 200) -> None:
    """Write `figure` in the format that the suffix of `output` names. `output` may not be among `inputs`."""
    check_plot_path(output)
    with write_file_atomically(output, inputs) as temporary_path:
        _write_figure(figure, temporary_path, output.suffix[1:].lower(), dpi)


def render_inline_svg(figure: Figure) -> str:
    """An <svg> element, without the numbered ids that would be duplicated among the figures of a page."""
    buffer = io.StringIO()
    _write_figure(figure, buffer, "svg", 72)
    document = buffer.getvalue()
    return re.sub(r' id="[\w.]+_\d+"|<style.*?</style>|(?<=\n) +', "", document[document.index("<svg") :])


def _write_figure(figure: Figure, destination: Path | io.StringIO, format: str, dpi: int) -> None:
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": figure.get_gid() or "triasa"}):
        figure.savefig(destination, format=format, dpi=dpi, metadata=_SUPPRESSED_METADATA.get(format))
