"""The one structure type: every reader returns it, and every measurement takes it."""

from dataclasses import dataclass, field
from enum import Flag, auto
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from triasa.core.records import Header
from triasa.core.residue_names import PackedNames

# Bits of `Atoms.flags`.
HETERO = 1  # a HETATM record
NON_POLYMER = 2  # the file puts it outside every polymer
ALTERNATE = 4  # it has an alternate location
UNRESOLVED = 8  # its coordinates are nan: it is not an atom
MALFORMED = 16  # its coordinates cannot be parsed, which is an error only if the atom is used

NO_LABEL_SEQ_ID = -(2**31)


class Details(Flag):
    """The optional parts of a file. A reader parses only those that are requested."""

    NONE = 0
    ALL_MODELS = auto()
    B_FACTORS = auto()  # and ModelCIF's local pLDDT
    LABEL_IDS = auto()
    ASSEMBLIES = auto()
    SEQUENCES = auto()  # and UniProt ranges
    DISULFIDES = auto()
    SOURCE = auto()


class Atoms(NamedTuple):
    """The atom records of one model in file order, as contiguous arrays of shape (atoms,)."""

    name: PackedNames
    residue_name: PackedNames
    chain_index: NDArray[np.int32]  # into Topology.chain_ids
    residue_number: NDArray[np.int32]
    insertion_code: NDArray[np.uint8]  # ASCII; 0 when there is none
    element: NDArray[np.uint8]  # atomic number, 1 for deuterium; 0 when the file does not state it
    flags: NDArray[np.uint8]


class LabelIds(NamedTuple):
    """mmCIF's label_asym_id and label_seq_id of each atom."""

    chain_ids: list[str]
    chain_index: NDArray[np.int32]  # into chain_ids
    seq_id: NDArray[np.int32]  # NO_LABEL_SEQ_ID outside polymers


class ResidueKey(NamedTuple):
    """The author's identifiers of a residue."""

    chain: str
    number: int
    insertion_code: str


class AssemblyGenerator(NamedTuple):
    """Chains, and the operators that each produce one copy of them."""

    chain_ids: tuple[str, ...]
    uses_label_ids: bool  # mmCIF names label chains, REMARK 350 author chains
    operators: NDArray[np.float64]  # (copies, 3, 4): rotation, then translation in Å; products expanded


class UniProtRange(NamedTuple):
    """A stretch of a chain that corresponds to a UniProt sequence. Both ends are included."""

    accession: str
    uniprot_start: int
    uniprot_end: int
    first_residue: ResidueKey
    last_residue: ResidueKey
    label_start: int | None  # the label_seq_id of first_residue, in mmCIF


@dataclass(slots=True)
class Topology:
    """What all models of a structure share. An optional field is empty unless its `Details` was requested."""

    atoms: Atoms
    chain_ids: list[str]  # the author's, all distinct; "" when blank
    b_factors: NDArray[np.float32] | None = None  # (atoms,); NaN where the file has none
    local_plddt: dict[tuple[str, int], float] = field(default_factory=dict)  # by label ids, as written
    label_ids: LabelIds | None = None  # None too for a format without them
    # An assembly whose operators are undefined or too many has no generators.
    assemblies: dict[str, list[AssemblyGenerator]] = field(default_factory=dict)  # by assembly id
    sequences: dict[str, str] = field(default_factory=dict)  # by chain id, unmodelled residues included
    uniprot_ranges: list[UniProtRange] = field(default_factory=list)
    disulfides: list[tuple[ResidueKey, ResidueKey]] = field(default_factory=list)  # symmetry-related too


@dataclass(slots=True)
class Structure:
    topology: Topology
    coordinates: NDArray[np.float32]  # (models, atoms, 3) in Å; one model without Details.ALL_MODELS
    header: Header = field(default_factory=Header)
    model_count: int = 1  # in the file
    # (models, 3, 3) cell vectors in Å. Without Details.ALL_MODELS, a file that states a method has none.
    boxes: NDArray[np.float32] | None = None
    has_simulation_box: bool = False  # the file states that its cell is not a crystal lattice
    source: tuple[bytes, str] | None = None  # the file's content and format, with Details.SOURCE
