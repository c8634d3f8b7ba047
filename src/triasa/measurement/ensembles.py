"""Many frames of one topology: each frame's residues, and their statistics in constant memory."""

from collections.abc import Collection, Iterable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from triasa.core.errors import InputError
from triasa.core.records import SS_STATES, Residues
from triasa.core.structure import Structure
from triasa.formats.trajectory.frames import Frame
from triasa.geometry.periodic import unwrap_sequence
from triasa.measurement.columns import compute_included_columns
from triasa.measurement.options import MeasurementOptions
from triasa.measurement.periodic import find_molecules
from triasa.measurement.residues import measure_frame
from triasa.measurement.selection import select_atoms

_MAX_TASK_FRAMES = 16
_MAX_TASK_ATOMS = 1 << 18  # summed over a task's frames
_MAX_MAP_FRAMES = 1024
_IS_HELIX = np.array([state in "GHI" for state in SS_STATES])
_IS_STRAND = np.array([state in "BE" for state in SS_STATES])

type IndexedFrame = tuple[int, Frame]
type Values = NDArray[np.float64]


class EnsembleMeasurer:
    """Selects atoms once, so peptide bonds and contexts are the topology's in every frame."""

    def __init__(
        self,
        structure: Structure,
        box: Values | None,
        options: MeasurementOptions,
        chains: Collection[str] | None,
        include: Collection[str],
    ) -> None:
        """`box` is that of the structure's first model, whose molecules may be split too."""
        coordinates = structure.coordinates[:1].copy()
        if box is not None:
            unwrap_sequence(coordinates[0], box)
        self._structure, self._include = replace(structure, coordinates=coordinates, model_count=1), include
        self.selection = select_atoms(self._structure, options, chains)
        self._layout = find_molecules(self.selection)
        self.frames_per_task = min(_MAX_TASK_ATOMS // coordinates.shape[1] + 1, _MAX_TASK_FRAMES)

    def measure_frames(self, frames: Iterable[IndexedFrame]) -> list[tuple[int, Residues]]:
        return list(map(self._measure_frame, frames))

    def _measure_frame(self, indexed_frame: IndexedFrame) -> tuple[int, Residues]:
        index, (coordinates, box) = indexed_frame
        try:
            if box is not None:
                selected = self.selection.take_coordinates(coordinates)
                self._layout.join_molecules(selected, box)
                coordinates[self.selection.atom_indices] = selected
            measurement = measure_frame(self.selection, coordinates)
        except InputError as error:
            raise InputError(f"frame {index}: {error}") from None
        measurement.residues.included_columns = compute_included_columns(
            self._structure, measurement, self._include
        )
        return index, measurement.residues


class EnsembleStatistics:
    """Running sums per residue, and at most _MAX_MAP_FRAMES evenly spaced frames for a plot."""

    def __init__(self, max_asa: Values, threshold: float) -> None:
        self.frame_count = 0
        self.sampled_areas: list[tuple[int, Values]] = []
        self._sample_stride = 1
        self._max_asa, self._threshold = max_asa, threshold
        self._sums: dict[str, NDArray[np.float64 | np.complex128]] = {}

    def add_frame(self, index: int, residues: Residues) -> None:
        if not self.frame_count:
            self._first = residues
        deviation = residues.asa - self._first.asa  # keeps the sum of squares accurate
        terms = {
            "deviation": deviation,
            "squared_deviation": deviation**2,
            "exposed": np.where(
                np.isnan(self._max_asa), np.nan, residues.asa / self._max_asa >= self._threshold
            ),
            "helix": _IS_HELIX[residues.ss],
            "strand": _IS_STRAND[residues.ss],
            "phi": np.exp(1j * np.radians(residues.phi)),
            "psi": np.exp(1j * np.radians(residues.psi)),
        } | {name: values for name, values in residues.included_columns.items() if name.endswith("_asa")}
        self._sums = {name: self._sums.get(name, 0.0) + values for name, values in terms.items()}
        if self.frame_count % self._sample_stride == 0:
            self.sampled_areas.append((index, residues.asa))
            if len(self.sampled_areas) > _MAX_MAP_FRAMES:
                self.sampled_areas, self._sample_stride = self.sampled_areas[::2], 2 * self._sample_stride
        self.frame_count += 1

    def get_mean(self, name: str) -> Values:
        """The mean of a term of `add_frame`, such as "helix"."""
        return self._sums[name].real / self.frame_count

    def get_asa_sd(self) -> Values:
        """The sample standard deviation; NaN for a single frame."""
        variance = np.maximum(self.get_mean("squared_deviation") - self.get_mean("deviation") ** 2, 0)
        return np.sqrt(variance * self.frame_count / (self.frame_count - 1 or np.nan))

    def get_mean_residues(self) -> Residues:
        """Residues with mean areas and circular mean torsions."""
        first = self._first
        means = {name: self.get_mean(name).round(4) for name in first.included_columns if name in self._sums}
        phi, psi = (np.angle(self._sums[name], deg=True).round(1).astype(float) for name in ("phi", "psi"))
        asa = (first.asa + self.get_mean("deviation")).round(4)
        return replace(first, asa=asa, phi=phi, psi=psi, included_columns=first.included_columns | means)
