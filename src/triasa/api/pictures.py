"""The `plot` and `paint` outputs of the measuring functions."""

from pathlib import Path
from typing import Any

import pyarrow as pa

from triasa.api.measuring import MeasurementRun
from triasa.api.rsa_columns import RsaColumns
from triasa.core.arguments import PathLike
from triasa.core.errors import UsageError
from triasa.files.discovery import InputFile
from triasa.files.outputs import check_output_paths


def _get_painting_source(run: MeasurementRun, output_path: Path) -> Any:
    """The path or object of the run's one structure. Raises UsageError if it cannot be painted."""
    from triasa.plotting.painting import check_painting_paths

    source = run.items[0] if len(run.items) == 1 else None
    if isinstance(source, InputFile):
        source = Path(source.file) if source.is_explicit and source.data is None else None
    if source is None:
        raise UsageError("paint takes exactly one structure, given as a path or an object")
    check_painting_paths(source, output_path)
    return source


class Pictures:
    """Validates the paths on construction, before any measurement."""

    def __init__(
        self,
        run: MeasurementRun,
        plot: PathLike | None,
        paint: PathLike | None,
        columns: RsaColumns | None = None,
        output: Path | None = None,
    ) -> None:
        """`output` is the table that the same run writes."""
        self._run = run
        self.plot_path, self._paint_path = (None if path is None else Path(path) for path in (plot, paint))
        inputs = run.input_paths + (columns.input_paths if columns else [])
        check_output_paths([output, self.plot_path, self._paint_path], inputs)
        if (plot or paint) and columns and columns.reference is None:
            raise UsageError(f"plot and paint show RSA, which needs a reference with {run.options}")
        if self.plot_path:
            from triasa.plotting.saving import check_plot_path

            check_plot_path(self.plot_path)
        self._source = _get_painting_source(run, self._paint_path) if self._paint_path else None

    def paint_structure(self, table: pa.Table, column: str, inputs: list[Path]) -> None:
        if self._paint_path:
            from triasa.plotting.painting import paint_residues

            paint_residues(
                self._source, table, column, self._paint_path, inputs, assembly=self._run.options.assembly
            )

    def write(self, table: pa.Table, columns: RsaColumns) -> int:
        """Paint and plot the column `rsa`. Returns the number of chains that did not fit in the plot."""
        if not (len(table) and (self.plot_path or self._paint_path)):
            return 0
        inputs = [Path(path) for path in self._run.input_paths + columns.input_paths]
        self.paint_structure(table, "rsa", inputs)
        if not self.plot_path:
            return 0
        from triasa.plotting.sequence_plot import plot_sequences

        return plot_sequences(table, self.plot_path, columns.threshold, inputs)
