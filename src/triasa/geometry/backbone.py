"""Vectors and torsion angles of a backbone array: float32 of shape (n, 4, 3), for N, CA, C and O."""

import math

import numpy as np
from numpy.typing import NDArray

from triasa.core.compilation import kernel, kernel_helper
from triasa.geometry.grid import Floats

N, CA, C, O = range(4)  # noqa: E741

Angles = NDArray[np.float64]
Mask = NDArray[np.bool_]
Vector = tuple[float, float, float]


@kernel_helper
def get_displacement(backbone: Floats, i: int, start_atom: int, j: int, end_atom: int) -> Vector:
    """The vector from `start_atom` of residue i to `end_atom` of residue j."""
    start, end = backbone[i, start_atom], backbone[j, end_atom]
    return end[0] - start[0], end[1] - start[1], end[2] - start[2]


@kernel_helper
def compute_dot_product(u: Vector, v: Vector) -> float:
    return u[0] * v[0] + u[1] * v[1] + u[2] * v[2]


@kernel_helper
def _compute_cross_product(u: Vector, v: Vector) -> Vector:
    return u[1] * v[2] - u[2] * v[1], u[2] * v[0] - u[0] * v[2], u[0] * v[1] - u[1] * v[0]


@kernel_helper
def compute_cosine(u: Vector, v: Vector) -> float:
    """The cosine of the angle between two vectors; NaN if one has length 0."""
    return compute_dot_product(u, v) / math.sqrt(compute_dot_product(u, u) * compute_dot_product(v, v))


@kernel_helper
def compute_torsion_components(u: Vector, v: Vector, w: Vector) -> tuple[float, float]:
    """The sine and cosine, times one positive factor, of the torsion of three consecutive bond vectors.

    Both are NaN if the torsion is undefined.
    """
    normal = _compute_cross_product(v, w)
    sine = math.sqrt(compute_dot_product(v, v)) * compute_dot_product(u, normal)
    cosine = compute_dot_product(_compute_cross_product(u, v), normal)
    if sine == 0 and cosine == 0:
        return math.nan, math.nan
    return sine, cosine


def compute_phi_psi(backbone: Floats, bonded: Mask) -> Angles:
    """Phi and psi in degrees, of shape (2, n); NaN at the ends of a segment."""
    components = np.full((2, 2, len(backbone)), np.nan)
    _fill_phi_psi_components(backbone, bonded, components)
    return np.degrees(np.arctan2(*components))


@kernel
def _fill_phi_psi_components(backbone: Floats, bonded: Mask, components: Angles) -> None:
    """`components` is indexed by sine or cosine, phi or psi, and residue."""
    for i in range(1, len(backbone)):
        if bonded[i]:
            peptide_bond = get_displacement(backbone, i - 1, C, i, N)
            for is_psi in range(2):
                j = i - is_psi
                n_ca, ca_c = get_displacement(backbone, j, N, j, CA), get_displacement(backbone, j, CA, j, C)
                u, v, w = (n_ca, ca_c, peptide_bond) if is_psi else (peptide_bond, n_ca, ca_c)
                components[0, is_psi, j], components[1, is_psi, j] = compute_torsion_components(u, v, w)
