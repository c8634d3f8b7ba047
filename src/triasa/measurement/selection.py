"""The atoms that are measured and the atoms that only shield, computed once per topology."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from triasa.core.contexts import SYMBOLS, UNKNOWN
from triasa.core.errors import InputError, NoProteinError
from triasa.core.limits import MAX_COORDINATE
from triasa.core.residue_names import CA_SLOT, DEOXYNUCLEOTIDE, O_SLOT, OXT_SLOT, REQUIRED_BITS
from triasa.core.structure import MALFORMED, Structure, Topology
from triasa.core.text import format_list
from triasa.measurement.assemblies import differs_from_first_assembly
from triasa.measurement.omissions import Omissions
from triasa.measurement.options import DEFAULT_OPTIONS, MeasurementOptions
from triasa.measurement.radii import assign_radii
from triasa.measurement.residue_groups import ResidueGroups, group_residues, pack_residue_keys
from triasa.measurement.residue_kinds import ResidueKind, classify_residues

_SHIELDING_KINDS = {"nucleic": ResidueKind.NUCLEIC, "ligands": ResidueKind.LIGAND}

type Indices = NDArray[np.int32]
type Mask = NDArray[np.bool_]


@dataclass(slots=True)
class Selection:
    """The measured residues, then shielding nucleotides, then ligands. Indices refer to `topology`."""

    topology: Topology
    options: MeasurementOptions
    omissions: Omissions

    # One value per selected atom. The first `measured_count` are measured.
    atom_indices: Indices
    atom_slots: NDArray[np.uint8]
    radii: NDArray[np.float32]
    measured_count: int

    # One value per selected residue. The first `len(aa)` are measured.
    first_atoms: Indices
    atom_counts: Indices
    kinds: NDArray[np.uint8]

    # One value per measured residue.
    aa: NDArray[np.uint8]
    bonded: Mask
    complete: NDArray[np.int8]  # 1, 0, or -1 for a non-standard residue
    backbone_atoms: Indices  # (n, 4): N, CA, C and O
    residue_starts: NDArray[np.int64]  # each residue's first index in `atom_indices`

    dna_atoms: Indices  # the heavy atoms of all DNA in the topology

    @property
    def chain_index(self) -> Indices:
        """For every selected residue, its index into `topology.chain_ids`."""
        return self.topology.atoms.chain_index.take(self.first_atoms)

    @property
    def is_side_chain(self) -> Mask:
        """For each measured atom: every atom but N, CA, C, O and OXT; for Gly, CA."""
        slots = self.atom_slots[: self.measured_count]
        is_glycine = self.repeat_per_atom(self.aa == SYMBOLS.index("G"))
        return ((slots > O_SLOT) & (slots != OXT_SLOT)) | (is_glycine & (slots == CA_SLOT))

    def repeat_per_atom[T: np.generic](self, values: NDArray[T]) -> NDArray[T]:
        """Values of the measured residues, or of all selected ones, repeated for their atoms."""
        return values.repeat(self.atom_counts[: len(values)])

    def sum_per_residue(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        """Values of the measured atoms, summed over each residue."""
        return np.add.reduceat(values, self.residue_starts)

    def get_residue_keys(self) -> tuple[NDArray[np.str_], Indices, NDArray[np.str_]]:
        """The chain id, residue number and insertion code of each measured residue."""
        atoms, first_atoms = self.topology.atoms, self.first_atoms[: len(self.aa)]
        return (
            np.array(self.topology.chain_ids).take(atoms.chain_index.take(first_atoms)),
            atoms.residue_number.take(first_atoms),
            atoms.insertion_code.take(first_atoms).astype(np.uint32).view("U1"),
        )

    def take_coordinates(
        self, frame: NDArray[np.float32], indices: Indices | None = None
    ) -> NDArray[np.float32]:
        """The validated coordinates of the selected atoms, or of `indices`, in an (atoms, 3) frame."""
        indices = self.atom_indices if indices is None else indices
        coordinates = frame.take(indices, axis=0)
        if not -MAX_COORDINATE <= coordinates.min() <= coordinates.max() <= MAX_COORDINATE:
            invalid = int(np.argmin((abs(coordinates) <= MAX_COORDINATE).all(axis=1)))
            cause = f"lies more than {MAX_COORDINATE:,.0f} Å from the origin"
            if np.isnan(coordinates[invalid]).any():
                cause = "has a coordinate that is not a number"
            raise InputError(
                f"an atom of residue {_describe_residue(self.topology, indices[invalid])} {cause}"
            )
        return coordinates


def select_atoms(
    structure: Structure, options: MeasurementOptions = DEFAULT_OPTIONS, chains: Collection[str] | None = None
) -> Selection:
    """Select the protein of `chains`, or of all chains. Nucleic acids and ligands shield from any chain.

    `options.assembly` is not applied here: pass the structure that `build_assembly` returns.
    Raises NoProteinError if a chain in `chains`, or the whole structure, has no measurable residue.
    """
    topology, atoms = structure.topology, structure.topology.atoms
    groups = group_residues(atoms, structure.coordinates[0])
    kinds, bonded, is_dna = classify_residues(atoms, structure.coordinates[0], groups)
    chain_index = atoms.chain_index.take(groups.first_atoms)
    is_requested = _get_chain_mask(topology.chain_ids, chains).take(chain_index)
    is_protein = kinds == ResidueKind.PROTEIN
    is_measured = is_protein & is_requested
    is_shielding = np.zeros_like(is_measured)
    for name in options.shield:
        is_shielding |= kinds == _SHIELDING_KINDS[name]

    is_incomplete = (kinds == ResidueKind.INCOMPLETE) & is_requested
    measured_chains = set(chain_index[is_measured].tolist())
    incomplete_chains = sorted(set(chain_index[is_incomplete].tolist()) - measured_chains)
    omitted_counts = np.bincount(kinds[~is_shielding], minlength=len(ResidueKind)).tolist()
    omissions = Omissions(
        structure.model_count - len(structure.coordinates),
        omitted_counts[ResidueKind.NUCLEIC],
        omitted_counts[ResidueKind.LIGAND],
        int(np.count_nonzero(is_incomplete)),
        [topology.chain_ids[index] for index in incomplete_chains],
    )
    _require_protein({topology.chain_ids[index] for index in measured_chains}, chains, omissions, kinds)
    omissions.differing_assemblies = int(
        differs_from_first_assembly(topology, groups.first_atoms[is_protein])
    )

    measured = np.flatnonzero(is_measured)
    shielding = np.flatnonzero(is_shielding)
    residues = np.concatenate([measured, shielding[np.argsort(kinds[shielding], kind="stable")]])
    atom_positions = _get_atom_positions(groups, residues)
    indices, slots = groups.atom_indices.take(atom_positions), groups.atom_slots.take(atom_positions)
    atom_counts, types = groups.atom_counts.take(residues), groups.types.take(residues)
    first_atoms = groups.first_atoms.take(residues)
    _check_records(topology, indices, first_atoms[: len(measured)])

    aa = types[: len(measured)].astype(np.uint8)
    required_bits = REQUIRED_BITS.take(aa)
    is_complete = groups.slot_bits.take(measured) & required_bits == required_bits
    residue_ends = np.cumsum(atom_counts[: len(aa)])
    # This type has no named atoms, so a ligand's N or CA does not get the radius of a backbone atom.
    types[len(measured) :] = DEOXYNUCLEOTIDE
    return Selection(
        topology=topology,
        options=options,
        omissions=omissions,
        atom_indices=indices,
        atom_slots=slots,
        radii=assign_radii(options.radii, atoms, indices, types.repeat(atom_counts), slots),
        measured_count=int(residue_ends[-1]),
        first_atoms=first_atoms,
        atom_counts=atom_counts,
        kinds=kinds.take(residues),
        aa=aa,
        bonded=bonded.take(measured),
        complete=np.where(aa == UNKNOWN, np.int8(-1), is_complete),
        backbone_atoms=groups.backbone_atoms.take(measured, axis=0),
        residue_starts=residue_ends - atom_counts[: len(aa)],
        dna_atoms=groups.atom_indices.take(_get_atom_positions(groups, np.flatnonzero(is_dna))),
    )


def _get_atom_positions(groups: ResidueGroups, residues: NDArray[np.intp]) -> NDArray[np.intp]:
    """The positions in `groups.atom_indices` of the atoms of `residues`."""
    if not len(residues):
        return residues
    counts = groups.atom_counts.take(residues)
    ends = np.cumsum(counts)
    return np.arange(ends[-1]) + (np.cumsum(groups.atom_counts).take(residues) - ends).repeat(counts)


def _get_chain_mask(chain_ids: list[str], chains: Collection[str] | None) -> Mask:
    for chain in chains or ():
        if chain not in chain_ids:
            raise InputError(f"has no chain {chain!r}; its chains are {format_list(chain_ids)}")
    return np.array([chains is None or chain in chains for chain in chain_ids])


def _require_protein(
    measured_chains: set[str], chains: Collection[str] | None, omissions: Omissions, kinds: NDArray[np.uint8]
) -> None:
    empty_chains = [chain for chain in chains or () if chain not in measured_chains]
    if measured_chains and not empty_chains:
        return
    scope = f" in chain {empty_chains[0]!r}" if empty_chains else ""
    if omissions.incomplete_chains and (not empty_chains or empty_chains[0] in omissions.incomplete_chains):
        raise NoProteinError(f"no residue{scope} has all of N, CA, C and O (a CA-only model?)")
    is_nucleic_only = not empty_chains and ResidueKind.NUCLEIC in kinds
    raise NoProteinError(f"holds no protein{scope}{', only nucleic acid' if is_nucleic_only else ''}")


def _check_records(topology: Topology, selected_atoms: Indices, measured_first_atoms: Indices) -> None:
    flags = topology.atoms.flags.take(selected_atoms) & MALFORMED
    if flags.any():
        residue = _describe_residue(topology, selected_atoms[flags.argmax()])
        raise InputError(
            f"an atom record of residue {residue} has shifted columns or a coordinate that is not a number"
        )
    keys = pack_residue_keys(topology.atoms, measured_first_atoms)
    order = np.argsort(keys, kind="stable")
    if len(repeats := np.flatnonzero(np.diff(keys[order]) == 0)):
        residue = _describe_residue(topology, measured_first_atoms[order[repeats[0]]])
        raise InputError(f"residue {residue} occurs twice in one chain; give each chain its own id")


def _describe_residue(topology: Topology, atom_index: int) -> str:
    atoms = topology.atoms
    insertion_code = chr(atoms.insertion_code[atom_index]).strip("\0")
    chain_id = topology.chain_ids[atoms.chain_index[atom_index]]
    return f"{chain_id}{atoms.residue_number[atom_index]}{insertion_code}"
