"""The one measurement path: a frame's areas, secondary structure and torsions, as DSSP defines them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from triasa.core.contexts import SYMBOLS
from triasa.core.records import Residues
from triasa.geometry.area import compute_areas_by_group, compute_atom_areas
from triasa.geometry.grid import find_contacts
from triasa.geometry.secondary_structure import assign_secondary_structure
from triasa.measurement.assemblies import find_symmetry_copies
from triasa.measurement.selection import Selection

DNA_CONTACT_DISTANCE = 3.5  # Å between heavy atoms
AREA_DECIMALS = 2

type Areas = NDArray[np.float64]
type Frame = NDArray[np.float32]  # (atoms, 3) in Å, for every atom of the topology


@dataclass(slots=True)
class Measurement:
    selection: Selection
    atom_areas: Areas  # Å², for each measured atom
    residues: Residues


def measure_atom_areas(selection: Selection, frame: Frame) -> Areas:
    coordinates = selection.take_coordinates(frame)
    return compute_atom_areas(
        coordinates, selection.radii, selection.options.probe_radius, selection.measured_count
    )


def measure_frame(selection: Selection, frame: Frame, atom_areas: Areas | None = None) -> Measurement:
    """Pass `atom_areas` if they are already computed."""
    if atom_areas is None:
        atom_areas = measure_atom_areas(selection, frame)
    backbone = frame.take(selection.backbone_atoms, axis=0)
    ss, phi, psi = assign_secondary_structure(backbone, selection.bonded, selection.aa == SYMBOLS.index("P"))
    chain, resnum, icode = selection.get_residue_keys()
    residues = Residues(
        chain=chain,
        resnum=resnum,
        icode=icode,
        aa=selection.aa,
        bonded=selection.bonded,
        asa=selection.sum_per_residue(atom_areas).round(AREA_DECIMALS),
        ss=ss,
        phi=phi.round(1),
        psi=psi.round(1),
        complete=selection.complete,
        binds_dna=np.full(len(ss), -1, np.int8),
    )
    return Measurement(selection, atom_areas, residues)


def measure_for_database(selection: Selection, frame: Frame) -> Measurement:
    """`measure_frame`, with the columns that only the database has: asa_alone, symmetry_copy, binds_dna."""
    coordinates = selection.take_coordinates(frame)
    groups = selection.chain_index
    chain_index = groups[: len(selection.aa)]
    groups[len(selection.aa) :] = len(selection.topology.chain_ids)  # shielding atoms are in no chain
    areas, areas_alone = compute_areas_by_group(
        coordinates,
        selection.radii,
        selection.repeat_per_atom(groups),
        selection.options.probe_radius,
        selection.measured_count,
    )
    measurement = measure_frame(selection, frame, areas)
    residues = measurement.residues
    residues.asa_alone = selection.sum_per_residue(areas_alone).round(AREA_DECIMALS)
    residues.symmetry_copy = find_symmetry_copies(selection.topology.chain_ids).take(chain_index)
    residues.binds_dna[:] = 0
    if len(selection.dna_atoms):
        dna = selection.take_coordinates(frame, selection.dna_atoms)
        is_in_contact = find_contacts(coordinates[: selection.measured_count], dna, DNA_CONTACT_DISTANCE)
        residues.binds_dna[:] = np.logical_or.reduceat(is_in_contact, selection.residue_starts)
    return measurement
