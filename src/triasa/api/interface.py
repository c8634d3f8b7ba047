"""`triasa.measure_interface`: the area that each residue, or each pair of chains, buries in a complex."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from triasa.api.measuring import ErrorCallback, MeasurementRun, raise_input_error
from triasa.api.pictures import Pictures
from triasa.api.rsa_columns import RsaColumns
from triasa.batch.measurement import RowGroup, attach_entry_ids
from triasa.core.arguments import PathLike, ProgressCallback, ignore_progress
from triasa.core.defaults import EXPOSURE_THRESHOLD, PROBE_RADIUS
from triasa.core.errors import UsageError
from triasa.core.records import Residues
from triasa.core.residue_rows import LABEL_TYPE, build_residue_rows, concatenate_residues, wrap_floats
from triasa.core.text import format_list
from triasa.measurement.interface_sides import parse_between
from triasa.measurement.interfaces import (
    classify_regions,
    tabulate_interface_pairs,
    tabulate_interface_residues,
)
from triasa.measurement.options import MeasurementOptions, split_list_option
from triasa.measurement.pipeline import get_required_details
from triasa.reference import Reference

if TYPE_CHECKING:
    import pandas as pd

_BATCH_ROW_COUNT = 10_000
_KEY_COLUMNS = ["entry_id", "chain", "resnum", "icode", "aa"]
_INTERFACE_COLUMNS = ["asa_alone", "asa", "delta_asa", "rsa_alone", "rsa", "region", "partners"]
_SUMMARY_SCHEMA = pa.schema(
    dict.fromkeys(["entry_id", "side_1", "side_2"], pa.string())
    | dict.fromkeys(["buried_area", "buried_area_1", "buried_area_2"], pa.float64())
    | dict.fromkeys(["residue_count_1", "residue_count_2"], pa.int32())
)


class InterfaceRun:
    """One call of `interface`. The arguments are validated on construction, before any measurement."""

    def __init__(
        self,
        run: MeasurementRun,
        columns: RsaColumns,
        chains: str | Iterable[str] | None,
        between: Sequence[str | Iterable[str]] | None,
        summary: bool,
        plot: PathLike | None,
        paint: PathLike | None,
        output: Path | None = None,
    ) -> None:
        self._run, self._columns, self._is_summary = run, columns, summary
        self._chains, self._between = split_list_option(chains) or None, parse_between(between)
        if self._chains and self._between:
            raise UsageError("give chains or between, not both: between already names the chains")
        if summary and (plot or paint or columns.include):
            raise UsageError("summary has no residue rows, so it cannot be used with include, plot or paint")
        self._pictures, self._has_pictures = Pictures(run, plot, paint, output=output), bool(plot or paint)
        self._entry_ids_without_contact: list[str] = []
        self._unplotted_chain_count = 0
        self._output_names = _KEY_COLUMNS + _INTERFACE_COLUMNS + columns.included_names
        added_types = dict.fromkeys(["asa_alone", "delta_asa", "rsa_alone"], pa.float64())
        added_types |= dict.fromkeys(["region", "partners"], LABEL_TYPE)
        self._wide_schema = pa.schema([*columns.schema, *added_types.items()])
        self.schema = (
            _SUMMARY_SCHEMA if summary else pa.schema(map(self._wide_schema.field, self._output_names))
        )

    def generate_batches(self) -> Iterator[pa.RecordBatch]:
        """Yield rows of `schema`, and write the pictures."""
        if self._is_summary:
            yield from self._generate_pair_batches()
            return
        batches: Iterable[pa.RecordBatch] = map(self._format_residues, self._group_entries())
        if self._has_pictures and (batches := list(batches)):
            self._write_pictures(pa.Table.from_batches(batches))
        for batch in batches:
            yield batch.select(self._output_names)

    def format_notes(self) -> str:
        """What the rows do not show, in one line; empty if there is nothing."""
        notes = []
        if entry_ids := self._entry_ids_without_contact:
            count = f" ({len(entry_ids):,} entries)" if len(entry_ids) > 1 else ""
            notes.append(f"No interface in {format_list(entry_ids, 5)}{count}.")
        if self._unplotted_chain_count:
            notes.append(f"The plot omits the last {self._unplotted_chain_count:,} of the chains.")
        return " ".join(notes)

    def _generate_pair_batches(self) -> Iterator[pa.RecordBatch]:
        tabulate = partial(
            tabulate_interface_pairs, options=self._run.options, chains=self._chains, between=self._between
        )
        for entry_id, columns in self._run.map_structures(tabulate, get_required_details()):
            if not columns["buried_area"].any():
                self._entry_ids_without_contact.append(entry_id)
            yield pa.record_batch(
                {"entry_id": [entry_id] * len(columns["side_1"]), **columns}, _SUMMARY_SCHEMA
            )

    def _group_entries(self) -> Iterator[list[tuple[str, Residues]]]:
        """Entries in groups of about _BATCH_ROW_COUNT residues, since a batch has a fixed cost."""
        include = self._columns.include
        tabulate = partial(
            tabulate_interface_residues,
            options=self._run.options,
            chains=self._chains,
            between=self._between,
            include=include,
        )
        entries, row_count = [], 0
        for entry_id, residues in self._run.map_structures(tabulate, get_required_details(include)):
            if not residues.included_columns["delta_asa"].any():
                self._entry_ids_without_contact.append(entry_id)
            entries.append((entry_id, residues))
            if (row_count := row_count + len(residues.aa)) >= _BATCH_ROW_COUNT:
                yield entries
                entries, row_count = [], 0
        if entries:
            yield entries

    def _format_residues(self, entries: list[tuple[str, Residues]]) -> pa.RecordBatch:
        """The columns of `rsa`, some of which only the plot uses, and those of the interface."""
        entry_ids, parts = zip(*entries, strict=True)
        rows = build_residue_rows(concatenate_residues(parts), [len(part.aa) for part in parts])
        batch = self._columns.format_rows(attach_entry_ids(RowGroup([], rows), list(entry_ids)))
        asa_alone, delta_asa = rows["asa_alone"].to_numpy(), rows["delta_asa"].to_numpy()
        rsa_alone = asa_alone / np.asarray(batch["max_asa"])
        regions = classify_regions(rsa_alone, batch["rsa"], delta_asa, self._columns.threshold)
        labels = [regions.dictionary_encode(), rows["partners"].combine_chunks().dictionary_encode()]
        return pa.record_batch(
            [*batch.columns, *map(wrap_floats, [asa_alone, delta_asa, rsa_alone]), *labels], self._wide_schema
        )

    def _write_pictures(self, table: pa.Table) -> None:
        inputs = [Path(path) for path in self._run.input_paths + self._columns.input_paths]
        self._pictures.paint_structure(table, "delta_asa", inputs)
        if self._pictures.plot_path:
            from triasa.plotting.interface_plot import plot_interface

            self._unplotted_chain_count = plot_interface(table, self._pictures.plot_path, inputs)


def measure_interface(
    inputs: Any,
    *,
    between: Sequence[str | Iterable[str]] | None = None,
    summary: bool = False,
    reference: PathLike | Reference | None = None,
    override: PathLike | Mapping[str, float] | None = None,
    chains: str | Iterable[str] | None = None,
    assembly: str | int | None = None,
    shield: str | Iterable[str] | None = None,
    radii: str = "dssp",
    probe_radius: float = PROBE_RADIUS,
    include: str | Iterable[str] | None = None,
    threshold: float = EXPOSURE_THRESHOLD,
    plot: PathLike | None = None,
    paint: PathLike | None = None,
    jobs: int | None = None,
    on_error: ErrorCallback = raise_input_error,
    progress: ProgressCallback = ignore_progress,
) -> pd.DataFrame:
    """Measure the area that each protein residue buries in a complex.

    Parameters
    ----------
    inputs
        Structures, as for `rsa`. DSSP files have no atoms.
    between
        The two sides, such as ``("H,L", "A")`` or ``(["A"], ["HEM"])``. An item is the id of a protein or
        nucleic chain, a ligand's residue name, or ``"CHAIN:NAME"`` for the ligand of one chain. Protein
        chains that are not named are removed. By default, each chain is measured against all the others.
    summary
        Return one row for each pair of sides instead of one for each residue.
    shield
        What is present besides protein: "nucleic", "ligands" or both. Such a residue is on the side of the
        chain whose id it has. If `between` does not name that chain, it shields in both states.
    threshold
        The RSA from which a residue is exposed, for the columns `region` and `exposed`.
    plot
        A .png, .svg or .pdf file for a plot of the buried area along each chain.
    paint
        A .pdb or .cif file for a copy of the one input structure with `delta_asa` as its B-factors.
    reference, override, chains, assembly, radii, probe_radius, include, jobs, on_error, progress
        As for `rsa`.

    Returns
    -------
    pandas.DataFrame
        One row per residue: `entry_id`, `chain`, `resnum`, `icode`, `aa`; `asa_alone`, `asa` and their
        difference `delta_asa` (Å²); `rsa_alone`, `rsa`; `region` (interior, surface, support, rim or core);
        `partners`; then the columns of `include`, for the complex.
        With `summary`: `entry_id`, `side_1`, `side_2`; `buried_area` and its two parts `buried_area_1` and
        `buried_area_2` (Å²); `residue_count_1`, `residue_count_2`. `attrs` is as for `rsa`.

    Raises
    ------
    TriasaError
        If an argument is invalid, or if an input cannot be measured or lacks a chain, ligand or assembly
        that is named and `on_error` is not given.
    """
    options = MeasurementOptions.parse_arguments(assembly, shield, radii, probe_radius)
    columns = RsaColumns(options, reference, override, include, threshold)
    run = MeasurementRun(inputs, options, jobs=jobs, on_error=on_error, progress=progress)
    interface = InterfaceRun(run, columns, chains, between, summary, plot, paint)
    table = pa.Table.from_batches(interface.generate_batches(), interface.schema)
    frame = run.create_dataframe(table, None if summary else columns.label)
    frame.attrs["summary"] = f"{interface.format_notes()} {frame.attrs['summary']}".strip()
    return frame
