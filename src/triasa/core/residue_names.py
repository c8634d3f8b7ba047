"""The residue and atom names that files use, and the lookup tables that kernels read them from."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from triasa.core.contexts import SYMBOLS, UNKNOWN

PackedNames = NDArray[np.uint64]  # up to eight bytes of text, without padding, compared as one number

# Letter, names (wwPDB's, then those of AMBER, CHARMM, GROMACS and FoldX) and side-chain atoms.
# "/" joins synonyms.
_AMINO_ACIDS = [
    ("A", "ALA", "CB"),
    ("C", "CYS CYX CYM CYN CYS1 CYS2 CYSH DISU", "CB SG"),
    ("D", "ASP ASH ASPH ASPP", "CB CG OD1 OD2"),
    ("E", "GLU GLH GLUH GLUP", "CB CG CD OE1 OE2"),
    ("F", "PHE", "CB CG CD1 CD2 CE1 CE2 CZ"),
    ("G", "GLY", ""),
    ("H", "HIS HID HIE HIP HSD HSE HSP HIS1 HISA HISB HISD HISE HISH H1S H2S H3S", "CB CG ND1 CD2 CE1 NE2"),
    ("I", "ILE", "CB CG1 CG2 CD1/CD"),
    ("K", "LYS LYN LYP LSN LYSH LYSN", "CB CG CD CE NZ"),
    ("L", "LEU", "CB CG CD1 CD2"),
    ("M", "MET MSE", "CB CG SD/SE CE"),
    ("N", "ASN", "CB CG OD1 ND2"),
    ("P", "PRO", "CB CG CD"),
    ("Q", "GLN", "CB CG CD OE1 NE2"),
    ("R", "ARG ARN ARGN", "CB CG CD NE CZ NH1 NH2"),
    ("S", "SER", "CB OG"),
    ("T", "THR", "CB OG1 CG2"),
    ("V", "VAL", "CB CG1 CG2"),
    ("W", "TRP", "CB CG CD1 CD2 NE1 CE2 CE3 CZ2 CZ3 CH2"),
    ("Y", "TYR TYM", "CB CG CD1 CD2 CE1 CE2 CZ OH"),
]
_LETTERS = {
    prefix + name: letter
    for letter, names, _ in _AMINO_ACIDS
    for name in names.split()
    for prefix in (["", "N", "C"] if len(name) == 3 else [""])  # AMBER's terminal residues: NALA, CALA
}
_DEOXYNUCLEOTIDE_NAMES = [f"D{base}{end}" for base in "ACGTUI" for end in ("", "3", "5")]
_WATER_NAMES = "HOH DOD WAT H2O SOL TIP TIP3 TIP4 TIP5 TP3 T3P T4P SPC SPCE SWM4"

# A residue's type is its symbol's code, or one of these.
DEOXYNUCLEOTIDE, WATER = UNKNOWN + 1, UNKNOWN + 2

# An atom's slot is its bit in its residue's set of atoms: N, CA, C and O, then the side chain, then these.
N_SLOT, CA_SLOT, C_SLOT, O_SLOT = range(4)
OXT_SLOT, _SUGAR_SLOT, OTHER_SLOT = 15, 16, 31
BACKBONE_BITS = 0b1111
SUGAR_BITS, RIBOSE_OXYGEN_BIT = 0b11 << _SUGAR_SLOT, 0b100 << _SUGAR_SLOT

# The heavy atoms of each amino acid in slot order, each with its synonyms.
HEAVY_ATOM_NAMES = {
    letter: ["N", "CA", "C", "O/OT1/OC1/O1", *side_chain.split()] for letter, _, side_chain in _AMINO_ACIDS
}
# By symbol code, the slots of a complete residue.
REQUIRED_BITS = np.array([(1 << len(HEAVY_ATOM_NAMES.get(symbol, ()))) - 1 for symbol in SYMBOLS], np.int32)


def pack_names(texts: Iterable[str]) -> PackedNames:
    return np.array([text.encode() for text in texts], "S8").view(np.uint64)


def unpack_names(names: PackedNames) -> NDArray[np.str_]:
    """Bytes outside ASCII are read as Latin-1."""
    return np.ascontiguousarray(names).view(np.uint8).astype(np.uint32).view("U8")


def get_residue_letter(name: str) -> str:
    """The one-letter code of a residue name such as Ala, MSE or HIE; X for any other."""
    return _LETTERS.get(name.upper(), "X")


class NameTables(NamedTuple):
    residue_names: PackedNames  # sorted
    residue_types: NDArray[np.uint8]  # of those names
    atom_names: PackedNames  # (types, m): the usual order first, then synonyms, then zeros
    atom_slots: NDArray[np.uint8]  # (types, m) of those names; OTHER_SLOT for the zeros


def _build_name_tables() -> NameTables:
    types = dict.fromkeys(_DEOXYNUCLEOTIDE_NAMES, DEOXYNUCLEOTIDE) | dict.fromkeys(
        _WATER_NAMES.split(), WATER
    )
    types |= {name: SYMBOLS.index(letter) for name, letter in _LETTERS.items()}
    synonyms_by_type = {
        SYMBOLS.index(letter): dict(enumerate(names)) | {OXT_SLOT: "OXT/OT2/OC2/O2"}
        for letter, names in HEAVY_ATOM_NAMES.items()
    }
    synonyms_by_type[UNKNOWN] = (
        dict(enumerate(["N", "CA", "C", "O/OT1/OC1"]))
        | {OXT_SLOT: "OXT/OT2/OC2"}
        | dict(enumerate(["C1'/C1*", "C3'/C3*", "O2'/O2*"], _SUGAR_SLOT))
    )
    atom_names = np.zeros((WATER + 1, 24), np.uint64)
    atom_slots = np.full(atom_names.shape, OTHER_SLOT, np.uint8)
    for residue_type, synonyms in synonyms_by_type.items():
        ranked = sorted(
            (rank, slot, name)
            for slot, names in synonyms.items()
            for rank, name in enumerate(names.split("/"))
        )
        atom_names[residue_type, : len(ranked)] = pack_names(name for _, _, name in ranked)
        atom_slots[residue_type, : len(ranked)] = [slot for _, slot, _ in ranked]
    residue_names = pack_names(types)
    order = np.argsort(residue_names)
    return NameTables(
        residue_names[order], np.array([*types.values()], np.uint8)[order], atom_names, atom_slots
    )


NAME_TABLES = _build_name_tables()
