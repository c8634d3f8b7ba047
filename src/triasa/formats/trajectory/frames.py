"""The interface of every source of frames, and the sources that are in memory."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray


class Frame(NamedTuple):
    coordinates: NDArray[np.float32]  # (atoms, 3) in Å; a copy that the caller may modify
    box: NDArray[np.float64] | None  # (3, 3) cell vectors in Å


class FrameSource(Protocol):
    name: str  # for messages
    atom_count: int
    frame_count: int  # complete frames
    is_truncated: bool  # an incomplete frame follows them

    def read_frames(self, indices: range) -> Iterator[Frame]: ...


@dataclass
class ArrayFrames:
    """The models of a structure, or a user's array of shape (frames, atoms, 3)."""

    name: str
    coordinates: NDArray[Any]
    boxes: NDArray[Any] | None = None
    is_truncated: bool = False

    def __post_init__(self) -> None:
        self.frame_count, self.atom_count, _ = self.coordinates.shape

    def read_frames(self, indices: range) -> Iterator[Frame]:
        for index in indices:
            box = None if self.boxes is None else self.boxes[index].astype(np.float64)
            yield Frame(np.array(self.coordinates[index], np.float32, order="C"), box)


class UniverseFrames:
    """The trajectory of an MDAnalysis universe or atom group. Its current frame is restored after reading."""

    def __init__(self, atoms: Any) -> None:
        self._atoms, self._trajectory = atoms.atoms, atoms.universe.trajectory
        self.name, self.is_truncated = type(atoms).__name__, False
        self.frame_count, self.atom_count = len(self._trajectory), len(self._atoms)

    def read_frames(self, indices: range) -> Iterator[Frame]:
        current_index = self._trajectory.frame
        try:
            for index in indices:
                box = self._trajectory[index].triclinic_dimensions
                yield Frame(self._atoms.positions, None if box is None else box.astype(np.float64))
        finally:
            self._trajectory[current_index]


def convert_cell_to_box(lengths: ArrayLike, angles: ArrayLike) -> NDArray[np.float64]:
    """Cell vectors, with a along x and b in the xy plane, from lengths and from angles in degrees."""
    cos_alpha, cos_beta, cos_gamma = np.cos(np.radians(np.asarray(angles, np.float64)))
    with np.errstate(invalid="ignore", divide="ignore"):  # a placeholder cell gives NaN
        sin_gamma = np.sqrt(1 - cos_gamma**2)
        y = (cos_alpha - cos_beta * cos_gamma) / sin_gamma
        directions = [[1, 0, 0], [cos_gamma, sin_gamma, 0], [cos_beta, y, np.sqrt(1 - cos_beta**2 - y**2)]]
        return np.array(directions) * np.asarray(lengths)[:, None]
