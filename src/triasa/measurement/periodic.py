"""Putting together the molecules that the periodic box of a simulation has split or separated."""

from dataclasses import replace

import numpy as np

from triasa.core.structure import HETERO, Structure
from triasa.geometry.periodic import Matrix, MoleculeLayout, invert_box, unwrap_sequence
from triasa.measurement.options import MeasurementOptions
from triasa.measurement.residue_kinds import ResidueKind
from triasa.measurement.selection import Selection, select_atoms

_MAX_BONDED_DISTANCE = 2.5  # Å; includes the distance from a residue's O to the next N


def find_molecules(selection: Selection) -> MoleculeLayout:
    """Each unbroken protein segment, each nucleotide and each ligand is moved as a unit."""
    is_start = np.ones(len(selection.kinds), np.bool_)
    is_start[: len(selection.bonded)] = ~selection.bonded
    atom_ends = np.cumsum(selection.atom_counts)
    bounds = np.append((atom_ends - selection.atom_counts)[is_start], atom_ends[-1])
    return MoleculeLayout(bounds, int(np.count_nonzero(selection.kinds[is_start] != ResidueKind.LIGAND)))


def join_split_molecules(structure: Structure, box: Matrix, options: MeasurementOptions) -> Structure:
    """Repair a structure of one model, if `box` is a simulation box and not a crystal lattice."""
    if structure.header.method or not (structure.has_simulation_box or _has_split_bond(structure, box)):
        return structure
    joined = replace(structure, coordinates=structure.coordinates.copy())
    unwrap_sequence(joined.coordinates[0], box)  # only to find the peptide bonds
    selection = select_atoms(joined, options)
    selected = selection.take_coordinates(structure.coordinates[0])
    find_molecules(selection).join_molecules(selected, box)
    joined.coordinates[0, selection.atom_indices] = selected
    return joined


def _has_split_bond(structure: Structure, box: Matrix) -> bool:
    """Whether two consecutive atoms of a polymer are bonded only through the boundary of `box`."""
    if (inverse := invert_box(box)) is None:
        return False
    atoms = structure.topology.atoms
    steps = np.diff(structure.coordinates[0], axis=0) @ inverse
    crossings = np.flatnonzero((np.abs(steps) > 0.5).any(axis=1))
    image_steps = (steps[crossings] - steps[crossings].round()) @ box
    first = crossings[np.linalg.norm(image_steps, axis=1) < _MAX_BONDED_DISTANCE]
    return bool(
        np.any(
            (atoms.chain_index[first] == atoms.chain_index[first + 1])
            & ((atoms.flags[first] | atoms.flags[first + 1]) & HETERO == 0)
        )
    )
