"""Which side of an interface each residue is on."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from triasa.core.errors import InputError, UsageError
from triasa.core.residue_names import unpack_names
from triasa.core.structure import Structure, Topology
from triasa.core.text import format_list
from triasa.geometry.area import COMMON_GROUP, Groups
from triasa.measurement.options import MeasurementOptions, split_list_option
from triasa.measurement.residue_groups import group_residues
from triasa.measurement.residue_kinds import ResidueKind, classify_residues
from triasa.measurement.selection import Selection, select_atoms

EXCLUDED = COMMON_GROUP - 1  # the side of a residue that is not part of the complex

type Between = tuple[tuple[str, ...], tuple[str, ...]]


class Sides(NamedTuple):
    """The arrays have one value for each residue of `selection`."""

    selection: Selection
    side_index: Groups  # into side_names, or COMMON_GROUP (it shields both sides) or EXCLUDED
    side_names: list[str]
    partner_index: Groups  # into partner_names
    partner_names: list[str]  # the chain ids, and the ligands that `between` names


def parse_between(between: Sequence[str | Iterable[str]] | None) -> Between | None:
    """Validate two groups as a user gave them, for example `("H,L", "A")` or `(["H", "L"], "A")`."""
    if between is None:
        return None
    if isinstance(between, str) or len(between) != 2:
        raise UsageError(f'between must be two groups, such as ("A,B", "C"), got {between!r}')
    first, second = (_parse_group(group) for group in between)
    if repeated := [item for item in first if item in second]:
        raise UsageError(f"between has {format_list(repeated)} in both groups")
    return first, second


def _parse_group(group: str | Iterable[str]) -> tuple[str, ...]:
    items = split_list_option(group if isinstance(group, Iterable) else str(group))
    if not items:
        raise UsageError(f"each group of between must name a chain or a ligand, got {group!r}")
    return tuple(item for item in items if item) or ("",)  # "" alone is the blank chain id


def select_chains_as_sides(
    structure: Structure, options: MeasurementOptions, chains: Collection[str] | None = None
) -> Sides:
    """Each chain is a side. A shielding residue is on the side of the chain whose id it has."""
    selection = select_atoms(structure, options, chains)
    chain_index, chain_ids = selection.chain_index, structure.topology.chain_ids
    return Sides(selection, chain_index, chain_ids, chain_index, chain_ids)


def select_two_sides(structure: Structure, options: MeasurementOptions, between: Between) -> Sides:
    """The two groups are the sides. Other protein is excluded; other residues shield if `options` say so."""
    topology = structure.topology
    residue_groups = group_residues(topology.atoms, structure.coordinates[0])
    kinds = classify_residues(topology.atoms, structure.coordinates[0], residue_groups).kinds
    first_atoms = residue_groups.first_atoms
    side_index, partner_index, partner_names = _assign_sides(topology, first_atoms, kinds, options, between)

    is_included = side_index != EXCLUDED
    protein_chains = np.unique(partner_index[is_included & (kinds == ResidueKind.PROTEIN)])
    if not len(protein_chains):
        raise InputError(
            f"has no protein in either group of between ({' and '.join(map(','.join, between))})"
        )
    is_nucleic, is_ligand = kinds == ResidueKind.NUCLEIC, kinds == ResidueKind.LIGAND
    shield = [
        name for name, mask in [("nucleic", is_nucleic), ("ligands", is_ligand)] if mask[is_included].any()
    ]
    selection = select_atoms(
        structure, replace(options, shield=tuple(shield)), [topology.chain_ids[i] for i in protein_chains]
    )
    selection.omissions.nucleotides = int(np.count_nonzero(is_nucleic & ~is_included))
    selection.omissions.ligands = int(np.count_nonzero(is_ligand & ~is_included))

    order = np.argsort(first_atoms)
    selected = order[np.searchsorted(first_atoms, selection.first_atoms, sorter=order)]
    side_names = [",".join(group) for group in between]
    return Sides(selection, side_index[selected], side_names, partner_index[selected], partner_names)


def _assign_sides(
    topology: Topology,
    first_atoms: NDArray[np.int32],
    kinds: NDArray[np.uint8],
    options: MeasurementOptions,
    between: Between,
) -> tuple[Groups, Groups, list[str]]:
    """The side and the partner index of each residue of the structure, and the partner names."""
    chain_index = topology.atoms.chain_index.take(first_atoms)
    chain_ids = np.array(topology.chain_ids).take(chain_index)
    names = np.strings.upper(unpack_names(topology.atoms.residue_name.take(first_atoms)))
    is_nucleic, is_ligand = kinds == ResidueKind.NUCLEIC, kinds == ResidueKind.LIGAND
    is_polymer = is_nucleic | (kinds == ResidueKind.PROTEIN)
    is_shielding = (is_nucleic & ("nucleic" in options.shield)) | (is_ligand & ("ligands" in options.shield))

    side_index = np.where(is_shielding, COMMON_GROUP, EXCLUDED).astype(np.int32)
    partner_index, partner_names = chain_index.copy(), list(topology.chain_ids)
    is_named_ligand = np.zeros(len(kinds), np.bool_)
    items = [(item, side) for side, group in enumerate(between) for item in group]
    # A named ligand is removed from the side of its chain, so chains are assigned first.
    for item, side in sorted(items, key=lambda pair: pair[0] not in topology.chain_ids):
        if item in topology.chain_ids:
            members = chain_ids == item
            # A chain without a polymer, such as a glycan, consists of its ligands.
            members &= (
                (is_polymer | is_shielding) if (members & (kinds != ResidueKind.LIGAND)).any() else True
            )
            if not members.any():
                raise InputError(f"chain {item!r} has only water or residues without a full backbone")
        else:
            chain_id, _, name = item.rpartition(":")
            members = is_ligand & (names == name.upper()) & ((chain_ids == chain_id) | (chain_id == ""))
            if not members.any():
                ligands = format_list(np.unique(names[is_ligand]).tolist())
                raise InputError(
                    f"has no chain or ligand {item!r}; its chains are {format_list(topology.chain_ids)}, "
                    + (f"and its ligands are {ligands}" if ligands else "and it has no ligand")
                )
            if (members & is_named_ligand & (side_index != side)).any():
                raise InputError(f"has residues of ligand {name!r} that are in both groups of between")
            is_named_ligand |= members
            partner_index[members] = len(partner_names)
            partner_names.append(f"{chain_id}:{name.upper()}" if chain_id else name.upper())
        side_index[members] = side
    return side_index, partner_index, partner_names
