"""`triasa.measure_ensemble`: accessibility over the models of a file or the frames of a trajectory."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import batched
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from triasa.api.measuring import MeasurementRun, build_entry_rows
from triasa.api.pictures import Pictures
from triasa.api.rsa_columns import RsaColumns
from triasa.batch.executors import map_in_parallel
from triasa.batch.measurement import RowGroup, attach_entry_ids
from triasa.core.arguments import PathLike, ProgressCallback, ignore_progress
from triasa.core.contexts import compute_context_codes
from triasa.core.defaults import EXPOSURE_THRESHOLD, PROBE_RADIUS
from triasa.core.errors import InputError, UsageError
from triasa.core.records import Residues
from triasa.core.residue_rows import build_residue_rows, concatenate_residues, wrap_floats
from triasa.core.structure import Details, Structure
from triasa.files.compression import prefix_errors
from triasa.formats.trajectory.files import open_trajectory
from triasa.formats.trajectory.frames import ArrayFrames, FrameSource, UniverseFrames
from triasa.measurement.ensembles import EnsembleMeasurer, EnsembleStatistics, IndexedFrame
from triasa.measurement.omissions import Omissions
from triasa.measurement.options import MeasurementOptions, split_list_option
from triasa.measurement.pipeline import get_required_details
from triasa.reference import Reference

if TYPE_CHECKING:
    import pandas as pd

_KEY_COLUMNS = ["entry_id", "chain", "resnum", "icode", "aa"]


@dataclass(frozen=True)
class FrameSlice:
    """Frames are numbered from 0 through all trajectories. `stop` is excluded."""

    start: int = 0
    stop: int | None = None
    step: int = 1

    def select_indices(self, frame_count: int) -> range:
        for name, value, minimum in (
            ("start", self.start, 0),
            ("stop", self.stop or 0, 0),
            ("step", self.step, 1),
        ):
            if value < minimum:
                raise UsageError(f"{name} must be at least {minimum}, got {value}")
        if not (indices := range(frame_count)[self.start : self.stop : self.step]):
            raise UsageError(
                f"start {self.start} and stop {self.stop} select none of the {frame_count:,} frames"
            )
        return indices


class Ensemble:
    """One structure with its frames. Trajectory files stay open until `exit_stack` closes."""

    def __init__(
        self,
        run: MeasurementRun,
        trajectories: Any,
        columns: RsaColumns,
        chains: str | Iterable[str] | None,
        exit_stack: ExitStack,
    ) -> None:
        self._run, self._columns = run, columns
        self._sources = _open_trajectories(trajectories, exit_stack)
        if len(run.items) != 1 or any(file.is_archive for file in run.files):
            raise UsageError("an ensemble takes exactly one structure, not a directory or an archive")
        item = run.items[0]
        name = run.files[0].path if run.files else type(item).__name__
        is_universe = hasattr(item, "universe")
        if is_universe and not self._sources:
            self._sources = [UniverseFrames(item)]
        if self._sources and run.options.assembly is not None:
            raise UsageError("assembly does not apply to a trajectory, which has every chain already")
        details = get_required_details(columns.include) | (
            Details.NONE if is_universe else Details.ALL_MODELS
        )
        if not (structures := list(run.map_structures(_return_structure, details))):
            raise InputError(f"{name}: it cannot be read")
        [(self._entry_id, structure)] = structures
        # The cell of an experimental structure is a crystal lattice, not a simulation box.
        boxes = None if structure.header.method or run.options.assembly else structure.boxes
        self._sources = self._sources or [ArrayFrames(name, structure.coordinates, boxes)]
        for source in self._sources:
            if source.atom_count != (atom_count := structure.coordinates.shape[1]):
                raise InputError(
                    f"{source.name}: it has {source.atom_count:,} atoms, but {name} has {atom_count:,}"
                )
        [first_frame] = self._sources[0].read_frames(range(1))
        box = first_frame.box if boxes is None else boxes[0].astype(np.float64)
        with prefix_errors(name):
            self._measurer = EnsembleMeasurer(
                structure, box, run.options, split_list_option(chains) or None, columns.include
            )
        selection = self._measurer.selection
        run.omissions += selection.omissions
        self._max_asa = columns.max_asa[compute_context_codes(selection.aa, selection.bonded)]
        self._statistics = EnsembleStatistics(self._max_asa, columns.threshold)

    @property
    def input_paths(self) -> list[str]:
        return self._run.input_paths + self._columns.input_paths + [source.name for source in self._sources]

    @property
    def warnings(self) -> list[str]:
        return [
            f"{source.name}: its last frame is cut off; the {source.frame_count:,} complete frames are kept."
            for source in self._sources
            if source.is_truncated
        ]

    def generate_batches(
        self, frame_slice: FrameSlice, per_frame: bool, jobs: int | None, progress: ProgressCallback
    ) -> Iterator[pa.RecordBatch]:
        """Measure the frames, and yield their rows or else the one batch of statistics."""
        indices = frame_slice.select_indices(sum(source.frame_count for source in self._sources))
        tasks = batched(self._read_frames(indices), self._measurer.frames_per_task, strict=False)
        for frames in map_in_parallel(self._measurer.measure_frames, tasks, jobs):
            for index, residues in frames:
                self._statistics.add_frame(index, residues)
            progress(self._statistics.frame_count, len(indices))
            if per_frame:
                yield self._format_frames(frames)
        if not per_frame:
            yield self._format_statistics()

    def write_pictures(self, pictures: Pictures) -> None:
        """Call it after `generate_batches` is exhausted."""
        inputs, statistics = list(map(Path, self.input_paths)), pa.table(self._format_statistics())
        pictures.paint_structure(statistics, "rsa_mean", inputs)
        if pictures.plot_path:
            from triasa.plotting.ensemble_plot import plot_ensemble

            frame_indices, areas = zip(*self._statistics.sampled_areas, strict=True)
            plot_ensemble(
                statistics, frame_indices, np.array(areas) / self._max_asa, pictures.plot_path, inputs
            )

    def _read_frames(self, indices: range) -> Iterator[IndexedFrame]:
        offset = 0
        for source in self._sources:
            start = max(indices.start - offset, (indices.start - offset) % indices.step)
            local_indices = range(start, min(indices.stop - offset, source.frame_count), indices.step)
            for index, frame in zip(local_indices, source.read_frames(local_indices), strict=True):
                yield offset + index, frame
            offset += source.frame_count

    def _format_frames(self, frames: list[tuple[int, Residues]]) -> pa.RecordBatch:
        indices, residues = zip(*frames, strict=True)
        rows = build_residue_rows(concatenate_residues(residues), [len(self._max_asa)] * len(frames))
        batch = self._columns.format_rows(
            attach_entry_ids(RowGroup([], rows), [self._entry_id] * len(frames))
        )
        return batch.add_column(len(_KEY_COLUMNS), "frame", pa.array(np.repeat(indices, len(self._max_asa))))

    def _format_statistics(self) -> pa.RecordBatch:
        statistics = self._statistics
        means = self._columns.format_rows(build_entry_rows(self._entry_id, statistics.get_mean_residues()))
        asa_sd = statistics.get_asa_sd().round(4)
        columns = {name: means[name] for name in _KEY_COLUMNS} | {
            "frame_count": pa.repeat(statistics.frame_count, len(means)),
            "asa_mean": means["asa"],
            "asa_sd": wrap_floats(asa_sd),
            "rsa_mean": means["rsa"],
            "rsa_sd": wrap_floats(asa_sd / self._max_asa),
        }
        columns |= {
            f"{name}_fraction": wrap_floats(statistics.get_mean(name))
            for name in ("exposed", "helix", "strand")
        }
        return pa.record_batch(columns | {name: means[name] for name in self._columns.included_names})


def _return_structure(structure: Structure) -> tuple[Structure, Omissions]:
    return structure, Omissions()


def _open_trajectories(trajectories: Any, exit_stack: ExitStack) -> list[FrameSource]:
    if trajectories is None:
        return []
    if isinstance(trajectories, np.ndarray):
        if trajectories.ndim != 3 or trajectories.shape[2] != 3 or not len(trajectories):
            raise UsageError(f"trajectories must have shape (frames, atoms, 3), got {trajectories.shape}")
        return [ArrayFrames("the coordinate array", trajectories)]
    if isinstance(trajectories, str | os.PathLike):
        return [open_trajectory(Path(trajectories), exit_stack)]
    if not isinstance(trajectories, list | tuple):
        raise UsageError(f"trajectories must be paths or a NumPy array, got {type(trajectories).__name__}")
    return [source for item in trajectories for source in _open_trajectories(item, exit_stack)]


def measure_ensemble(
    structure: Any,
    trajectories: Any = None,
    *,
    start: int = 0,
    stop: int | None = None,
    step: int = 1,
    per_frame: bool = False,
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
    progress: ProgressCallback = ignore_progress,
) -> pd.DataFrame:
    """Measure area and secondary structure in every model of a file, or every frame of a trajectory.

    Molecules that a periodic box has split or separated are put back together first.

    Parameters
    ----------
    structure
        A file with several models; or the topology of `trajectories`, with the same atoms in the same
        order; or an MDAnalysis universe or atom group, whose own trajectory is then measured.
    trajectories
        One or several XTC, TRR, DCD or AMBER NetCDF files, or an array of shape (frames, atoms, 3) in Å.
    start, stop, step
        The frames to measure, numbered from 0 through all trajectories. `stop` is excluded.
    per_frame
        Return a row for each residue of each frame instead of statistics.
    reference, override, chains, assembly, shield, radii, probe_radius, include, threshold
        As for `rsa`. In the statistics, the columns of `include` describe the mean over the frames.
    plot
        A .png, .svg or .pdf file for the mean RSA with its spread, and a map of RSA by residue and frame.
    paint
        A .pdb or .cif file for a copy of the structure with the mean RSA as its B-factors.
    jobs
        The number of workers; by default, one per core.
    progress
        Called with the number of frames done and the total.

    Returns
    -------
    pandas.DataFrame
        One row per residue: `entry_id`, `chain`, `resnum`, `icode`, `aa`, `frame_count`, `asa_mean` and
        `asa_sd` (Å²), `rsa_mean`, `rsa_sd`, `exposed_fraction`, `helix_fraction`, `strand_fraction`. With
        `per_frame`, the columns of `rsa` and `frame`. `attrs` is as for `rsa`, and `attrs["warnings"]`
        names each trajectory whose last frame is cut off.

    Raises
    ------
    TriasaError
        If an argument is invalid, a file cannot be read, or the atom counts differ.
    """
    options = MeasurementOptions.parse_arguments(assembly, shield, radii, probe_radius)
    columns = RsaColumns(options, reference, override, include, threshold)
    run = MeasurementRun(structure, options, jobs=jobs)
    pictures = Pictures(run, plot, paint, columns)
    with ExitStack() as exit_stack:
        ensemble = Ensemble(run, trajectories, columns, chains, exit_stack)
        batches = list(ensemble.generate_batches(FrameSlice(start, stop, step), per_frame, jobs, progress))
    ensemble.write_pictures(pictures)
    frame = run.create_dataframe(pa.Table.from_batches(batches), columns.label)
    frame.attrs["warnings"] = ensemble.warnings
    return frame
