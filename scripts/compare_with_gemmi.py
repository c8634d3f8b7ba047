"""Compare the structure readers with gemmi, atom by atom and field by field.

python scripts/compare_with_gemmi.py [FILE...]

Without arguments it reads the PDB and mmCIF entries of the corpus.
"""

import sys
from pathlib import Path

import gemmi
import numpy as np

import corpus
from triasa.core.structure import ALTERNATE, HETERO, NO_LABEL_SEQ_ID, NON_POLYMER, Details
from triasa.formats.structure.reader import detect_format, read_structure

_ALL_BUT_MODELS = ~Details.ALL_MODELS
_NON_POLYMER_TYPES = (gemmi.EntityType.NonPolymer, gemmi.EntityType.Water, gemmi.EntityType.Branched)


def read_with_gemmi(data, format):
    if format == "pdb":
        return gemmi.read_pdb_string(data)
    return gemmi.make_structure_from_block(gemmi.cif.read_string(data)[0])


def list_actual_atoms(structure):
    topology, atoms = structure.topology, structure.topology.atoms
    columns = [
        np.array(topology.chain_ids)[atoms.chain_index],
        atoms.residue_number,
        atoms.insertion_code,
        atoms.residue_name.view("S8").astype(str),
        atoms.name.view("S8").astype(str),
        *structure.coordinates[0].T,
        topology.b_factors,
        atoms.element,
        atoms.flags,
    ]
    if labels := topology.label_ids:
        columns += [np.array(labels.chain_ids)[labels.chain_index], labels.seq_id]
    return sorted(zip(*(column.tolist() for column in columns), strict=True))


def list_expected_atoms(structure, has_label_ids):
    """Sorted, because gemmi groups the atoms of a residue even if the file lists them apart."""
    rows = []
    for chain in structure[0]:
        for residue in chain:
            key = chain.name, residue.seqid.num, ord(residue.seqid.icode.replace(" ", "\0")), residue.name
            flags = HETERO * (residue.het_flag == "H") | NON_POLYMER * (
                residue.entity_type in _NON_POLYMER_TYPES
            )
            label_number = NO_LABEL_SEQ_ID if residue.label_seq is None else residue.label_seq
            labels = (residue.subchain, label_number) if has_label_ids else ()
            for atom in residue:
                numbers = np.float32([*atom.pos.tolist(), atom.b_iso]).tolist()
                atom_flags = flags | ALTERNATE * atom.has_altloc()
                rows.append((*key, atom.name, *numbers, atom.element.atomic_number, atom_flags, *labels))
    return sorted(rows)


def list_expected_operators(assembly):
    return [
        (
            tuple(generator.subchains or generator.chains),
            [
                np.c_[op.transform.mat.tolist(), op.transform.vec.tolist()].tolist()
                for op in generator.operators
            ],
        )
        for generator in assembly.generators
    ]


def find_differences(data, format):
    """Return the number of atoms, and a description of each kind of difference."""
    actual, expected = read_structure(data, format, _ALL_BUT_MODELS), read_with_gemmi(data, format)
    topology = actual.topology
    actual_atoms = list_actual_atoms(actual)
    expected_atoms = list_expected_atoms(expected, topology.label_ids is not None)
    differences = []
    if actual_atoms != expected_atoms:
        pairs = [pair for pair in zip(actual_atoms, expected_atoms, strict=False) if pair[0] != pair[1]]
        differences.append(
            f"atoms ({len(actual_atoms)}, {len(expected_atoms)}): {len(pairs)}, as in {pairs[:1]}"
        )
    operators = {
        assembly_id: [(generator.chain_ids, generator.operators.tolist()) for generator in generators]
        for assembly_id, generators in topology.assemblies.items()
    }
    disulfides = [
        tuple(
            (partner.chain_name, partner.res_id.seqid.num, partner.res_id.seqid.icode.strip())
            for partner in pair
        )
        for bond in expected.connections
        if bond.type == gemmi.ConnectionType.Disulf
        for pair in [(bond.partner1, bond.partner2)]
    ]
    for name, actual_value, expected_value in [
        ("model count", actual.model_count, len(expected)),
        (
            "assemblies",
            operators,
            {assembly.name: list_expected_operators(assembly) for assembly in expected.assemblies},
        ),
        ("disulfides", topology.disulfides, disulfides),
    ]:
        if actual_value != expected_value:
            differences.append(f"{name}: {str(actual_value)[:150]}, expected {str(expected_value)[:150]}")
    return len(actual_atoms), differences


def main():
    paths = list(map(Path, sys.argv[1:])) or sorted(corpus.get_structure_directory().iterdir())
    total_atom_count = differing_file_count = 0
    for path in paths:
        data = path.read_bytes()
        atom_count, differences = find_differences(data, detect_format(data))
        total_atom_count += atom_count
        differing_file_count += bool(differences)
        for difference in differences:
            print(f"{path.name}: {difference}", flush=True)
    print(f"{len(paths):,} files, {total_atom_count:,} atoms; {differing_file_count:,} files differ")


if __name__ == "__main__":
    main()
