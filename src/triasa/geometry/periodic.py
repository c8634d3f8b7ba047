"""Molecules that a periodic box has split or separated, moved back together by whole box vectors."""

import math

import numpy as np
from numpy.typing import NDArray

from triasa.core.compilation import kernel, kernel_helper

_MIN_BOX_HEIGHT = 10.0  # Å; a smaller cell is a placeholder, such as the 1 Å cube of an NMR entry
# Å between sampled atoms. Molecules this close are in contact, and stay where they are even if an image
# is closer: the box of a trajectory that was rotated onto a reference no longer describes its images.
_CONTACT_DISTANCE = 10.0

type Coordinates = NDArray[np.float32]
type Matrix = NDArray[np.float64]
type Indices = NDArray[np.int64]


def invert_box(box: Matrix | None) -> Matrix | None:
    """The matrix from Cartesian to fractional coordinates, or None if `box` is not a real box."""
    if box is None or not np.isfinite(box).all() or abs(np.linalg.det(box)) < _MIN_BOX_HEIGHT**3:
        return None
    inverse = np.linalg.inv(box)
    return inverse if np.linalg.norm(inverse, axis=0).max() * _MIN_BOX_HEIGHT <= 1 else None


def unwrap_sequence(coordinates: Coordinates, box: Matrix) -> None:
    """Move each atom, in place, to its image nearest the previous atom."""
    if (inverse := invert_box(box)) is not None:
        _unwrap_molecules(coordinates, np.array([0, len(coordinates)]), box, inverse)


class MoleculeLayout:
    """Molecules of consecutive atoms. The first `polymer_count` form a complex; the rest gather around it."""

    def __init__(self, bounds: Indices, polymer_count: int) -> None:
        """Molecule m has the atoms from bounds[m] to bounds[m + 1]."""
        self._bounds, self._polymer_count = bounds, polymer_count
        # Comparing all pairs of sampled atoms then takes time proportional to the number of atoms.
        stride = math.isqrt(int(bounds[polymer_count])) // 7 + 1
        sizes = np.diff(bounds)
        sample_counts = np.maximum(sizes // stride, np.minimum(sizes, 2))
        self._sample_bounds = np.concatenate([[0], np.cumsum(sample_counts)])
        ranks = np.arange(self._sample_bounds[-1]) - self._sample_bounds[:-1].repeat(sample_counts)
        offsets = ((ranks + 0.5) * (sizes / sample_counts).repeat(sample_counts)).astype(np.int64)
        self._samples = bounds[:-1].repeat(sample_counts) + offsets

    def join_molecules(self, coordinates: Coordinates, box: Matrix | None) -> None:
        """Make each molecule contiguous, and move it next to the complex, in place."""
        if box is None or (inverse := invert_box(box)) is None:
            return
        _unwrap_molecules(coordinates, self._bounds, box, inverse)
        if (molecule_count := len(self._bounds) - 1) > 1:
            shifts = np.zeros((molecule_count, 3))
            points, distances = coordinates[self._samples].astype(np.float64), np.full(molecule_count, np.inf)
            _find_shifts(points, self._sample_bounds, self._polymer_count, box, inverse, distances, shifts)
            coordinates += shifts.repeat(np.diff(self._bounds), axis=0)


@kernel_helper
def _round_to_lattice(
    x: float, y: float, z: float, box: Matrix, inverse: Matrix
) -> tuple[float, float, float]:
    """The lattice vector nearest to (x, y, z); exact when they are closer than half the box's height."""
    a = math.floor(x * inverse[0, 0] + y * inverse[1, 0] + z * inverse[2, 0] + 0.5)
    b = math.floor(x * inverse[0, 1] + y * inverse[1, 1] + z * inverse[2, 1] + 0.5)
    c = math.floor(x * inverse[0, 2] + y * inverse[1, 2] + z * inverse[2, 2] + 0.5)
    return (
        a * box[0, 0] + b * box[1, 0] + c * box[2, 0],
        a * box[0, 1] + b * box[1, 1] + c * box[2, 1],
        a * box[0, 2] + b * box[1, 2] + c * box[2, 2],
    )


@kernel
def _unwrap_molecules(coordinates: Coordinates, bounds: Indices, box: Matrix, inverse: Matrix) -> None:
    for molecule in range(len(bounds) - 1):
        previous = coordinates[bounds[molecule]]
        for i in range(bounds[molecule] + 1, bounds[molecule + 1]):
            atom = coordinates[i]
            shift = _round_to_lattice(
                previous[0] - atom[0], previous[1] - atom[1], previous[2] - atom[2], box, inverse
            )
            if not math.isnan(atom[0]):
                for axis in range(3):
                    atom[axis] += shift[axis]
                previous = atom


@kernel
def _find_shifts(
    points: Matrix,
    bounds: Indices,
    polymer_count: int,
    box: Matrix,
    inverse: Matrix,
    distances: NDArray[np.float64],
    shifts: Matrix,
) -> None:
    """Prim's algorithm: the polymer with the closest image joins the complex next.

    `distances` holds each molecule's least squared distance to the complex so far, and -1 once it has joined.
    """
    joined = 0
    for _ in range(polymer_count):
        distances[joined] = -1
        nearest = joined
        for molecule in range(len(distances)):
            if distances[molecule] > 0:
                _update_shift(points, bounds, joined, molecule, box, inverse, distances, shifts)
            is_candidate = molecule < polymer_count and distances[molecule] >= 0
            if is_candidate and (nearest == joined or distances[molecule] < distances[nearest]):
                nearest = molecule
        joined = nearest


@kernel_helper
def _update_shift(
    points: Matrix,
    bounds: Indices,
    joined: int,
    molecule: int,
    box: Matrix,
    inverse: Matrix,
    distances: NDArray[np.float64],
    shifts: Matrix,
) -> None:
    for i in range(bounds[joined], bounds[joined + 1]):
        for j in range(bounds[molecule], bounds[molecule + 1]):
            x, y, z = points[i, 0] - points[j, 0], points[i, 1] - points[j, 1], points[i, 2] - points[j, 2]
            shift, distance = (0.0, 0.0, 0.0), 0.0
            if x * x + y * y + z * z > _CONTACT_DISTANCE**2:
                shift = _round_to_lattice(x, y, z, box, inverse)
                distance = (x - shift[0]) ** 2 + (y - shift[1]) ** 2 + (z - shift[2]) ** 2 + 1
            if distance < distances[molecule]:
                distances[molecule] = distance
                for axis in range(3):
                    shifts[molecule, axis] = shifts[joined, axis] + shift[axis]
                if distance == 0:
                    return
