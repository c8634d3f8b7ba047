"""A gemmi structure for writing a coordinate file, with the residue keys that triasa reports."""

from contextlib import suppress

import gemmi
import numpy as np
from numpy.typing import NDArray

from triasa.core.residue_names import PackedNames
from triasa.core.structure import ALTERNATE, HETERO, Details, Structure
from triasa.formats.structure.columns import find_run_starts
from triasa.formats.structure.pdb_blocks import get_line_width
from triasa.formats.structure.reader import StructureFormat, read_cif_block, read_structure
from triasa.formats.structure.text_scanning import unpack_word

_ALTLOC_IDS = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"


def read_gemmi_structure(
    data: bytes, format: StructureFormat, copies_as_models: bool = False
) -> gemmi.Structure:
    """Return a gemmi structure whose first model has the atoms and residue keys that `read_structure` finds.

    It is gemmi's own reading, with the header, occupancies and further models, if that has those atoms and
    keys. For any other file, such as one whose chains `read_structure` renames, see `convert_to_gemmi`.
    """
    structure = read_structure(data, format, Details.B_FACTORS, copies_as_models)
    with suppress(RuntimeError, ValueError, IndexError):
        if format == "pdb":
            parsed = gemmi.read_pdb_string(data, max_line_length=get_line_width(data))
        elif format in ("mmcif", "bcif"):
            parsed = gemmi.make_structure_from_block(read_cif_block(data, format))
        else:
            return convert_to_gemmi(structure)
        if _has_same_atoms(parsed[0], structure):
            return parsed
    return convert_to_gemmi(structure)


def _has_same_atoms(model: gemmi.Model, structure: Structure) -> bool:
    atoms, chain_ids = structure.topology.atoms, structure.topology.chain_ids
    key_columns = atoms.chain_index, atoms.residue_number, atoms.insertion_code, atoms.residue_name
    starts = find_run_starts(*key_columns)
    expected_keys = {
        (chain_ids[chain], number, chr(code or ord(" ")), unpack_word(name))
        for chain, number, code, name in zip(
            *(column[starts].tolist() for column in key_columns), strict=True
        )
    }
    keys = {
        (chain.name, residue.seqid.num, residue.seqid.icode, residue.name)
        for chain in model
        for residue in chain
    }
    is_resolved = np.isfinite(structure.coordinates[0]).all()
    return bool(is_resolved) and model.count_atom_sites() == len(atoms.name) and keys == expected_keys


def convert_to_gemmi(structure: Structure) -> gemmi.Structure:
    """Return the first model, without the atoms that lack coordinates.

    A Structure has no occupancies or altloc ids. Conformers are lettered in file order and get equal shares.
    """
    topology, atoms = structure.topology, structure.topology.atoms
    rows = np.isfinite(structure.coordinates[0]).all(axis=1).nonzero()[0]
    b_factors = np.zeros(len(rows)) if topology.b_factors is None else np.nan_to_num(topology.b_factors[rows])
    columns = (
        atoms.chain_index[rows].tolist(),
        atoms.residue_number[rows].tolist(),
        atoms.insertion_code[rows].tolist(),
        _unpack_names(atoms.residue_name[rows]),
        _unpack_names(atoms.name[rows]),
        atoms.element[rows].tolist(),
        atoms.flags[rows].tolist(),
        structure.coordinates[0, rows].astype(np.float64).round(4).tolist(),
        b_factors.tolist(),
    )
    residues: dict[tuple[int, int, int, str], gemmi.Residue] = {}
    for chain, number, code, residue_name, name, element, flags, position, b_factor in zip(
        *columns, strict=True
    ):
        residue = residues.get(key := (chain, number, code, residue_name))
        if residue is None:
            residue = residues[key] = gemmi.Residue()
            residue.name, residue.het_flag = residue_name, "H" if flags & HETERO else "A"
            residue.seqid = gemmi.SeqId(number, chr(code) if 0 < code < 128 else " ")
        atom = gemmi.Atom()
        atom.name, atom.pos, atom.b_iso, atom.occ = name, gemmi.Position(*position), b_factor, 1.0
        atom.element = gemmi.Element(element or _guess_element(name, residue_name))
        if flags & ALTERNATE:
            conformers = [other for other in residue if other.name == name]
            atom.altloc = _ALTLOC_IDS[len(conformers) % len(_ALTLOC_IDS)]
            for conformer in [*conformers, atom]:
                conformer.occ = 1 / (len(conformers) + 1)
        residue.add_atom(atom)

    chains = [gemmi.Chain(chain_id) for chain_id in topology.chain_ids]
    for (chain, *_), residue in residues.items():
        chains[chain].add_residue(residue)
    model = gemmi.Model(1)
    for gemmi_chain in filter(len, chains):
        model.add_chain(gemmi_chain)
    converted = gemmi.Structure()
    converted.add_model(model)
    converted.setup_entities()
    return converted


def _unpack_names(names: PackedNames) -> list[str]:
    distinct_names, indices = np.unique(names, return_inverse=True)
    texts: NDArray[np.str_] = np.array([unpack_word(name) for name in distinct_names], np.str_)
    return list(texts[indices].tolist())


def _guess_element(atom_name: str, residue_name: str) -> str:
    """An ion's atom has the name of its residue. Any other atom name starts with its element."""
    is_ion = atom_name == residue_name.rstrip("+-") or atom_name == "SE"
    return atom_name[:2] if is_ion else atom_name.lstrip("0123456789")[:1]
