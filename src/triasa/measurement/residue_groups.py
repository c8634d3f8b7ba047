"""Atom records grouped into residues. A residue keeps the heavy atoms of its first conformer."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from triasa.core.compilation import kernel, kernel_helper
from triasa.core.contexts import UNKNOWN
from triasa.core.residue_names import (
    BACKBONE_BITS,
    C_SLOT,
    N_SLOT,
    NAME_TABLES,
    O_SLOT,
    OTHER_SLOT,
    WATER,
    NameTables,
    pack_names,
)
from triasa.core.structure import ALTERNATE, UNRESOLVED, Atoms

_CONFORMER_DISTANCE = 2.0  # Å; two N atoms with one residue key that are further apart are not conformers
_CARBONYL_DISTANCE = 1.5  # Å from C to its O, at most
_DUPLICATE_SEARCH_LENGTH = 200  # atoms; more than any amino acid has
_HYDROGEN, _MANGANESE = 1, 25
_NINE, _D, _H, _Q = b"9DHQ"
_O1, _CEN, _NV, _CAV, _MC, _MN, _LP, _EP = pack_names(
    ["O1", "CEN", "NV", "CAV", "MC", "MN", "LP", "EP"]
).tolist()

_FIRST_ATOM, _TYPE, _SLOT_BITS, _ATOM_COUNT, _BACKBONE = range(5)  # the columns that the kernel writes

type Indices = NDArray[np.int32]


class ResidueGroups(NamedTuple):
    """Every residue but water, in file order. Atom indices refer to the topology."""

    first_atoms: Indices  # (residues,)
    types: Indices  # (residues,) see core.residue_names
    slot_bits: Indices  # (residues,) the slots that are present
    atom_counts: Indices  # (residues,)
    backbone_atoms: Indices  # (residues, 4) N, CA, C and O; valid where `slot_bits` has them
    atom_indices: Indices  # (atoms,) residue by residue
    atom_slots: NDArray[np.uint8]  # (atoms,)


def group_residues(atoms: Atoms, coordinates: NDArray[np.float32]) -> ResidueGroups:
    groups = _group_consecutive_atoms(atoms, coordinates)
    if (order := _find_residue_order(atoms, groups)) is None:
        return groups
    groups = _group_consecutive_atoms(Atoms._make(column[order] for column in atoms), coordinates[order])
    return groups._replace(
        first_atoms=order[groups.first_atoms],
        backbone_atoms=order.take(groups.backbone_atoms, mode="clip"),
        atom_indices=order[groups.atom_indices],
    )


def pack_residue_keys(atoms: Atoms, indices: Indices | slice) -> NDArray[np.int64]:
    """Chain, residue number and insertion code as one number that sorts in that order."""
    numbers = atoms.residue_number[indices].astype(np.int64) + 2**31
    return atoms.chain_index[indices].astype(np.int64) << 40 | numbers << 8 | atoms.insertion_code[indices]


def _group_consecutive_atoms(atoms: Atoms, coordinates: NDArray[np.float32]) -> ResidueGroups:
    table = np.empty((len(coordinates), _BACKBONE + 4), np.int32)
    indices, slots = np.empty(len(coordinates), np.int32), np.empty(len(coordinates), np.uint8)
    residue_count, atom_count = _fill_groups(atoms, coordinates, NAME_TABLES, table, indices, slots)
    columns = table[:residue_count, :_BACKBONE].T.copy()
    backbone_atoms = table[:residue_count, _BACKBONE:].copy()
    return ResidueGroups._make([*columns, backbone_atoms, indices[:atom_count], slots[:atom_count]])


def _find_residue_order(atoms: Atoms, groups: ResidueGroups) -> Indices | None:
    """The order that reunites residues whose side chains are listed after all backbones, if there are any."""
    is_side_chain = (groups.types < UNKNOWN) & (groups.slot_bits & BACKBONE_BITS == 0)
    if not is_side_chain.any():
        return None
    _, first_indices, inverse = np.unique(
        pack_residue_keys(atoms, slice(None)), return_index=True, return_inverse=True
    )
    residue_starts = first_indices[inverse]
    is_amino_acid = np.isin(
        atoms.residue_name, NAME_TABLES.residue_names[NAME_TABLES.residue_types < UNKNOWN]
    )
    targets = np.where(is_amino_acid, residue_starts, np.arange(len(inverse)))
    return np.argsort(targets, kind="stable").astype(np.int32)


@kernel_helper
def exceeds_distance(coordinates: NDArray[np.float32], i: int, j: int, distance: float) -> bool:
    squared = 0.0
    for axis in range(3):
        squared += (coordinates[i, axis] - coordinates[j, axis]) ** 2
    return squared > distance * distance


@kernel_helper
def _get_residue_type(tables: NameTables, name: np.uint64) -> int:
    low, size = 0, len(tables.residue_names)
    while size > 1:
        low += size // 2 * (tables.residue_names[low + size // 2] <= name)
        size -= size // 2
    return tables.residue_types[low] if tables.residue_names[low] == name else UNKNOWN


@kernel_helper
def _is_heavy_atom(atoms: Atoms, i: int, is_standard: bool) -> bool:
    """For a name that the residue's type does not list: false for hydrogens, virtual sites and centroids."""
    name, element = np.int64(atoms.name[i]), atoms.element[i]
    letter = name >> 8 & 255 if name & 255 <= _NINE else name & 255  # after the digit of 1HB
    prefix = name & 0xFFFF
    is_ion = atoms.name[i] == atoms.residue_name[i]  # HG, MN
    is_hydrogen = ((letter == _H) | (letter == _D)) & (is_standard | (element == 0))
    is_virtual = (name == _CEN) | (prefix == _MC) | (prefix == _LP) | (prefix == _EP)
    is_virtual |= (prefix == _MN) & (element != _MANGANESE) & (name != _MN)
    is_virtual |= is_standard & ((letter == _Q) | (name == _NV) | (name == _CAV))
    return bool(is_ion | (not (is_hydrogen | is_virtual)))


@kernel
def _fill_groups(
    atoms: Atoms,
    coordinates: NDArray[np.float32],
    tables: NameTables,
    table: Indices,
    indices: Indices,
    slots: NDArray[np.uint8],
) -> tuple[int, int]:
    """Write a row of `table` per residue, and its atoms to `indices` and `slots`. Returns both counts."""
    residue_count = atom_count = i = 0
    while i < len(coordinates):
        first, start, slot_bits, expected_column = i, atom_count, 0, 0
        residue_type = _get_residue_type(tables, atoms.residue_name[first])
        while (
            i < len(coordinates)
            and atoms.residue_number[i] == atoms.residue_number[first]
            and atoms.insertion_code[i] == atoms.insertion_code[first]
            and atoms.chain_index[i] == atoms.chain_index[first]
        ):
            name, flags = atoms.name[i], atoms.flags[i]
            is_included = (
                (atoms.element[i] != _HYDROGEN) & (flags & UNRESOLVED == 0) & (residue_type != WATER)
            )
            if atoms.residue_name[i] != atoms.residue_name[first]:
                if flags & ALTERNATE:
                    is_included = False  # a second residue type at this position
                elif (
                    residue_type >= UNKNOWN
                    or _get_residue_type(tables, atoms.residue_name[i]) != residue_type
                ):
                    break  # CHARMM renames only some atoms of a residue, as DISU does in CYS
            if is_included:
                column = expected_column
                if tables.atom_names[residue_type, column] != name:
                    column = 0
                    while (
                        tables.atom_names[residue_type, column] != name
                        and tables.atom_names[residue_type, column]
                    ):
                        column += 1
                slot = tables.atom_slots[residue_type, column]
                if slot != OTHER_SLOT and slot_bits >> slot & 1 == 0:
                    slot_bits |= 1 << slot
                    expected_column = column + 1
                    if slot <= O_SLOT:
                        table[residue_count, _BACKBONE + slot] = i
                elif (
                    slot == N_SLOT
                    and flags & ALTERNATE == 0
                    and exceeds_distance(coordinates, i, table[residue_count, _BACKBONE], _CONFORMER_DISTANCE)
                ):
                    break  # the next residue has the same key
                else:
                    slot = OTHER_SLOT
                    is_included = _is_heavy_atom(atoms, i, residue_type < UNKNOWN)
                    search_start = atom_count - _DUPLICATE_SEARCH_LENGTH
                    for earlier in range(search_start if search_start > start else start, atom_count):
                        is_included &= atoms.name[indices[earlier]] != name
                if is_included:
                    indices[atom_count], slots[atom_count] = i, slot
                    atom_count += 1
            i += 1
        # In a non-standard residue, O1 is the carbonyl oxygen only if there is no O and it is bonded to C.
        if slot_bits & BACKBONE_BITS == BACKBONE_BITS >> 1:
            carbon = table[residue_count, _BACKBONE + C_SLOT]
            for k in range(start, atom_count):
                if np.int64(atoms.name[indices[k]]) == _O1 and not exceeds_distance(
                    coordinates, indices[k], carbon, _CARBONYL_DISTANCE
                ):
                    slot_bits |= 1 << O_SLOT
                    slots[k], table[residue_count, _BACKBONE + O_SLOT] = O_SLOT, indices[k]
        if atom_count > start:
            row = table[residue_count]
            row[_FIRST_ATOM], row[_TYPE] = first, residue_type
            row[_SLOT_BITS], row[_ATOM_COUNT] = slot_bits, atom_count - start
            residue_count += 1
    return residue_count, atom_count
