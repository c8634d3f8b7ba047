"""Rebuild the synthetic complex of `triasa demo`: two ideal helices, packed for the most leucine contacts.

Usage: python scripts/build_demo_complex.py
"""

import itertools
import sys

import numpy as np

import corpus
from triasa.core.resources import DATA

sys.path.append(str(corpus.ROOT / "tests"))
from support.structures import HELIX, build_peptide, format_pdb_records

SEQUENCE = "SEELKKLAEELKKLAEELKKG"
MIN_DISTANCE, CONTACT_DISTANCE = 3.3, 5.0  # Å between atoms of the two chains
HEADER = (
    "TITLE     SYNTHETIC HELIX DIMER WITH IDEAL GEOMETRY, NOT A REAL PROTEIN\nEXPDTA    THEORETICAL MODEL\n"
)


def rotate_about_axis(coordinates, axis, degrees):
    first, second = (axis + 1) % 3, (axis + 2) % 3
    rotated = coordinates.copy()
    in_plane = (coordinates[:, first] + 1j * coordinates[:, second]) * np.exp(1j * np.radians(degrees))
    rotated[:, first], rotated[:, second] = in_plane.real, in_plane.imag
    return rotated


def align_helix_with_z(atoms):
    coordinates = np.array([atom.xyz for atom in atoms])
    trace = coordinates[[atom.name == "CA" for atom in atoms]]
    principal_axes = np.linalg.svd(trace - trace.mean(axis=0))[2][::-1]
    principal_axes[0] = np.cross(principal_axes[1], principal_axes[2])  # a rotation, never a reflection
    return (coordinates - trace.mean(axis=0)) @ principal_axes.T


def generate_dimers(helix):
    """Pairs of coordinates with a twofold axis along z, on a grid of spin, tilt and separation."""
    for spin, tilt, radius in itertools.product(range(0, 360, 10), range(-20, 21, 5), np.arange(4, 7, 0.2)):
        first = rotate_about_axis(rotate_about_axis(helix, 2, spin), 0, tilt) + np.array([radius, 0, 0])
        yield first, rotate_about_axis(first, 2, 180)


def main():
    atoms = build_peptide(SEQUENCE, angles=HELIX)
    is_leucine = np.array([atom.residue == "LEU" for atom in atoms])

    def count_leucine_contacts(dimer):
        distances = np.linalg.norm(dimer[0][:, None] - dimer[1], axis=2)
        has_clash = distances.min() < MIN_DISTANCE
        return 0 if has_clash else (distances[is_leucine][:, is_leucine] < CONTACT_DISTANCE).sum()

    dimer = max(generate_dimers(align_helix_with_z(atoms)), key=count_leucine_contacts)
    dimer_atoms = [
        atom._replace(chain=chain, xyz=xyz)
        for chain, coordinates in zip("AB", dimer, strict=True)
        for atom, xyz in zip(atoms, coordinates, strict=True)
    ]
    (DATA / "demo" / "synthetic-dimer.pdb").write_text(f"{HEADER}{format_pdb_records(dimer_atoms)}END\n")


if __name__ == "__main__":
    main()
