"""Which residues are protein, nucleic acid or ligands, and which are joined by peptide bonds."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from triasa.core.contexts import UNKNOWN
from triasa.core.residue_names import (
    BACKBONE_BITS,
    C_SLOT,
    CA_SLOT,
    DEOXYNUCLEOTIDE,
    N_SLOT,
    RIBOSE_OXYGEN_BIT,
    SUGAR_BITS,
    pack_names,
)
from triasa.core.structure import ALTERNATE, HETERO, NON_POLYMER, Atoms
from triasa.measurement.residue_groups import ResidueGroups, pack_residue_keys

_PEPTIDE_BOND_LENGTH = 2.5  # Å from C to the next N, at most
(_SELENOMETHIONINE,) = pack_names(["MSE"])

type Mask = NDArray[np.bool_]


class ResidueKind(IntEnum):
    PROTEIN = 0
    NUCLEIC = 1
    LIGAND = 2
    INCOMPLETE = 3  # a polymer amino acid without all of N, CA, C and O
    LATER_CONFORMER = 4


class ResidueClasses(NamedTuple):
    """Arrays of shape (residues,), in the order of the `ResidueGroups`."""

    kinds: NDArray[np.uint8]
    bonded: Mask  # a peptide bond joins it to the previous protein residue
    is_dna: Mask


def classify_residues(
    atoms: Atoms, coordinates: NDArray[np.float32], groups: ResidueGroups
) -> ResidueClasses:
    chains, flags = atoms.chain_index.take(groups.first_atoms), atoms.flags.take(groups.first_atoms)
    is_later = _find_later_conformers(atoms, groups, flags)
    has_backbone = groups.slot_bits & BACKBONE_BITS == BACKBONE_BITS
    has_alpha_carbon = groups.slot_bits & 1 << CA_SLOT != 0
    is_amino_acid = (groups.types < UNKNOWN) | (has_alpha_carbon & (flags & HETERO == 0))
    is_nucleic, is_dna = _find_nucleotides(groups, chains, flags)

    kinds = np.full(len(chains), ResidueKind.LIGAND, np.uint8)
    kinds[is_nucleic] = ResidueKind.NUCLEIC
    kinds[is_amino_acid & ~has_backbone & (flags & NON_POLYMER == 0)] = ResidueKind.INCOMPLETE
    kinds[is_later] = ResidueKind.LATER_CONFORMER
    bonded = np.zeros(len(chains), np.bool_)
    if len(candidates := np.flatnonzero(has_backbone & ~is_later)):
        backbone, chains = groups.backbone_atoms.take(candidates, axis=0), chains.take(candidates)
        bonds = coordinates.take(backbone[1:, N_SLOT], axis=0) - coordinates.take(
            backbone[:-1, C_SLOT], axis=0
        )
        is_short = np.einsum("ij,ij->i", bonds, bonds) <= _PEPTIDE_BOND_LENGTH**2
        bonded[candidates[1:]] = is_short & (chains[1:] == chains[:-1])
        is_selenomethionine = atoms.residue_name.take(backbone[:, N_SLOT]) == _SELENOMETHIONINE
        is_polymer = _find_polymers(
            bonded.take(candidates), chains, flags.take(candidates), is_selenomethionine
        )
        kinds[candidates[is_polymer]] = ResidueKind.PROTEIN
    return ResidueClasses(kinds, bonded, is_dna & ~is_later)


def _find_later_conformers(atoms: Atoms, groups: ResidueGroups, flags: NDArray[np.uint8]) -> Mask:
    """Alternate residues that repeat a key: some files list a second conformer further on."""
    is_later = flags & ALTERNATE != 0
    if is_later.any():
        is_later[np.unique(pack_residue_keys(atoms, groups.first_atoms), return_index=True)[1]] = False
    return is_later


def _find_nucleotides(
    groups: ResidueGroups, chains: NDArray[np.int32], flags: NDArray[np.uint8]
) -> tuple[Mask, Mask]:
    """DNA or RNA, and DNA alone. A HETATM nucleotide counts only in a chain that has ATOM nucleotides."""
    has_sugar = (groups.types == DEOXYNUCLEOTIDE) | (groups.slot_bits & SUGAR_BITS == SUGAR_BITS)
    if not has_sugar.any():
        return has_sugar, has_sugar
    is_atom_record = has_sugar & (flags & HETERO == 0)
    in_polymer = is_atom_record | (
        has_sugar & (flags & NON_POLYMER == 0) & np.isin(chains, chains[is_atom_record])
    )
    is_dna = in_polymer & (groups.slot_bits & RIBOSE_OXYGEN_BIT == 0)
    # Simulation files write a cofactor such as ATP as ATOM records, so a lone ribonucleotide is a ligand.
    has_neighbour = np.convolve(in_polymer, [1, 0, 1])[1:-1] > 0
    return is_dna | (in_polymer & has_neighbour), is_dna


def _find_polymers(
    bonded: Mask, chains: NDArray[np.int32], flags: NDArray[np.uint8], is_selenomethionine: Mask
) -> Mask:
    """Among residues with a full backbone, those that are not ligands.

    Writers differ in their use of HETATM and TER, so a peptide is a ligand only when both say so. A lone
    HETATM residue is a ligand unless it is MSE or its chain continues after it.
    """
    starts = np.flatnonzero(~bonded)
    lengths = np.diff(starts, append=len(bonded))
    common_flags = np.bitwise_and.reduceat(flags, starts) & (HETERO | NON_POLYMER)
    is_polymer = common_flags != HETERO | NON_POLYMER
    for segment in np.flatnonzero((lengths == 1) & (common_flags != 0))[::-1].tolist():
        residue, following = starts[segment], segment + 1
        chain_continues = (
            following < len(starts) and is_polymer[following] and chains[residue + 1] == chains[residue]
        )
        is_polymer[segment] = chain_continues or (
            common_flags[segment] == HETERO and is_selenomethionine[residue]
        )
    return is_polymer.repeat(lengths)
