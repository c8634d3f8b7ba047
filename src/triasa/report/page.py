"""The report: one self-contained HTML page."""

import base64
import hashlib
from pathlib import Path
from typing import Literal

import jinja2
from matplotlib.figure import Figure

from triasa.core.errors import UsageError
from triasa.core.scales import THREE_LETTER
from triasa.core.version import __version__
from triasa.database.connection import Connection
from triasa.files.atomic import write_file_atomically
from triasa.plotting.saving import check_plot_path, render_inline_svg, save_figure
from triasa.plotting.style import apply_style
from triasa.report import figures
from triasa.report.distribution import draw_context_histograms
from triasa.report.heat_map import build_explorer_data, draw_heat_maps, format_witness, get_witness_url
from triasa.report.queries import Rows, read_report_data

_TEMPLATE_DIRECTORY = Path(__file__).with_name("templates")
_SCRIPT_NAMES = ("download.js", "explorer.js")
_EXAMPLE_CONTEXT = "QSG"  # the one in Singh & Ahmad's Figure 3
_MIN_EXAMPLE_COUNT = 100  # observations


def write_report(
    connection: Connection,
    database_path: Path,
    output: Path,
    figure_directory: Path | None = None,
    figure_format: Literal["svg", "png", "pdf"] = "svg",
) -> None:
    """Write the page to `output`, and each of its figures to a file in `figure_directory`."""
    if output.suffix.lower() not in (".html", ".htm"):
        raise UsageError(f"the name of a report must end in .html, got {output}")
    if figure_directory is not None:
        check_plot_path(figure_directory / f"figure.{figure_format}")
        if figure_directory.is_file() or figure_directory.resolve() == output.resolve():
            raise UsageError(f"figures must be a directory, got the file {figure_directory}")
    with write_file_atomically(output, [database_path]) as temporary_path, apply_style():
        data = read_report_data(connection)
        figures_by_name = _draw_figures(data)
        html = _render_page(database_path.name, data, figures_by_name)
        temporary_path.write_text(html, encoding="utf-8", errors="replace")  # a file name may not be UTF-8
        if figure_directory is not None and figures_by_name:
            figures_by_name |= {
                "heat_maps": draw_heat_maps(data["contexts"], data["settings"][0]["min_count"]),
                "context_histogram": draw_context_histograms(connection, [_select_example(data["contexts"])]),
            }
            for name, figure in figures_by_name.items():
                save_figure(figure, figure_directory / f"{name}.{figure_format}", [database_path])


def _draw_figures(data: dict[str, Rows]) -> dict[str, Figure]:
    if not data["contexts"]:
        return {}
    figures_by_name = {name: draw(data[name]) for name, draw in figures.DRAW_FUNCTIONS.items() if data[name]}
    for name, figure in figures_by_name.items():
        figure.set_gid(f"figure-{name}")
    return figures_by_name


def _select_example(contexts: Rows) -> str:
    """The paper's example if it has enough observations for a histogram, else the most frequent context."""
    counts: dict[str, int] = {row["context"]: row["n"] for row in contexts}
    if counts.get(_EXAMPLE_CONTEXT, 0) >= _MIN_EXAMPLE_COUNT:
        return _EXAMPLE_CONTEXT
    return max(counts, key=counts.__getitem__)


def _format_number(value: float | None, format_spec: str = ",") -> str:
    return "–" if value is None else format(value, format_spec).replace("-", "−")


def _render_page(database_name: str, data: dict[str, Rows], figures_by_name: dict[str, Figure]) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_TEMPLATE_DIRECTORY),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        format_number=_format_number, format_witness=format_witness, get_witness_url=get_witness_url
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    [settings], [status], contexts = data["settings"], data["status"], data["contexts"]
    script = "".join((_TEMPLATE_DIRECTORY / name).read_text(encoding="utf-8") for name in _SCRIPT_NAMES)
    return environment.get_template("page.html").render(
        data,
        settings=settings,
        status=status,
        database_name=database_name,
        version=__version__,
        svg={name: render_inline_svg(figure) for name, figure in figures_by_name.items()},
        explorer_data=contexts
        and build_explorer_data(contexts, settings["min_count"], _select_example(contexts)),
        residue_names=THREE_LETTER,
        figures=figures,
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
