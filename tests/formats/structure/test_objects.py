"""Other libraries' objects give the structure of the file that they were read from."""

import io
from datetime import date

import gemmi
import numpy as np
import pytest
from Bio.PDB import MMCIFParser, PDBParser
from biotite.structure.io.pdb import PDBFile

from support.structure_atoms import list_atoms, list_expected_atoms, read_text
from support.structures import HELIX, Atom, build_peptide, format_mmcif, format_pdb, format_pdb_records
from triasa.core.errors import InputError, UsageError
from triasa.core.records import PREDICTED, X_RAY, Header
from triasa.core.structure import HETERO, Details
from triasa.formats.structure.objects import convert_structure_object, is_structure_object

CHAIN_B = [
    *build_peptide("WP", "B", shift=(0, 0, 9)),
    Atom("O", "HOH", "B", 100, (0, 3, 3), "A", hetero=True),
]
ATOMS = build_peptide("MHCDIK", angles=HELIX) + CHAIN_B
TWO_MODELS = "".join(
    f"MODEL     {number:4}\n"
    + format_pdb_records([atom._replace(xyz=np.add(atom.xyz, number - 1)) for atom in ATOMS])
    + "ENDMDL\n"
    for number in (1, 2)
)


def parse_with_biopython(text):
    return PDBParser(QUIET=True).get_structure("test", io.StringIO(text))


def parse_with_biotite(text):
    return PDBFile.read(io.StringIO(text)).get_structure(extra_fields=["b_factor"])


def parse_with_mdanalysis(text):
    import MDAnalysis

    return MDAnalysis.Universe(io.StringIO(text), format="PDB")


PARSERS = [
    pytest.param(gemmi.read_pdb_string, lambda structure: structure[0]["B"], id="gemmi"),
    pytest.param(parse_with_biopython, lambda structure: structure[0]["B"], id="biopython"),
    pytest.param(parse_with_biotite, lambda stack: stack[0, stack.chain_id == "B"], id="biotite"),
    pytest.param(
        parse_with_mdanalysis,
        lambda universe: universe.select_atoms("chainID B"),
        id="mdanalysis",
        marks=pytest.mark.external,
    ),
]


@pytest.mark.parametrize(("parse", "select_chain_b"), PARSERS)
def test_object_equals_its_file(parse, select_chain_b):
    value = parse(TWO_MODELS)
    assert is_structure_object(value)
    for details in Details.B_FACTORS, Details.B_FACTORS | Details.ALL_MODELS:
        actual, expected = convert_structure_object(value, details)[1], read_text(TWO_MODELS, "pdb", details)
        assert list_atoms(actual) == list_expected_atoms(ATOMS)
        assert actual.model_count == 2
        np.testing.assert_array_equal(actual.coordinates, expected.coordinates)
        np.testing.assert_array_equal(actual.topology.b_factors, expected.topology.b_factors)
        np.testing.assert_array_equal(actual.topology.atoms.element, expected.topology.atoms.element)
        np.testing.assert_array_equal(actual.topology.atoms.flags & HETERO, expected.topology.atoms.flags)
    assert list_atoms(convert_structure_object(select_chain_b(value))[1]) == list_expected_atoms(CHAIN_B)


@pytest.mark.parametrize("parse", [gemmi.read_pdb_string, parse_with_biopython])
def test_header(parse):
    def convert_header(text):
        return convert_structure_object(parse(text))[1].header

    header = convert_header(format_pdb(ATOMS, method=X_RAY, resolution=1.5, deposited=date(1999, 1, 2)))
    assert header == Header(X_RAY, 1.5, None, date(1999, 1, 2))
    assert convert_header(format_pdb(ATOMS)) == Header()
    assert convert_header("TITLE     ALPHAFOLD MONOMER V2.0\n" + format_pdb(ATOMS)).method == PREDICTED


def test_gemmi_structure_is_not_modified():
    structure = gemmi.read_pdb_string(TWO_MODELS)
    original = structure.make_mmcif_document().as_string()
    convert_structure_object(structure)
    assert structure.make_mmcif_document().as_string() == original


def test_gemmi_chains_named_by_segment_id():
    lines = format_pdb_records(ATOMS).splitlines()
    text = "".join(f"{line[:21]} {line[22:72]}PRO{line[21]}{line[76:]}\n" for line in lines)
    assert convert_structure_object(gemmi.read_pdb_string(text))[1].topology.chain_ids == ["PROA", "PROB"]


def test_biopython_structure_from_mmcif():
    name, structure = convert_structure_object(
        MMCIFParser(QUIET=True).get_structure("1abc", io.StringIO(format_mmcif(ATOMS)))
    )
    assert (name, list_atoms(structure)) == ("1abc", list_expected_atoms(ATOMS))


@pytest.mark.parametrize("second_residue_name", ["SER", "TRP"])
def test_biopython_first_conformer_is_used_whatever_its_occupancy(second_residue_name):
    atoms = build_peptide("AS")
    first = [atom._replace(altloc="A") for atom in atoms[5:]]
    second = [
        atom._replace(altloc="B", residue=second_residue_name, xyz=np.add(atom.xyz, 1)) for atom in first
    ]
    lines = format_pdb(atoms[:5] + first + second).splitlines(keepends=True)
    text = "".join(line.replace("1.00 20", "0.30 20") if line[16:17] == "A" else line for line in lines)
    assert list_atoms(convert_structure_object(parse_with_biopython(text))[1]) == list_expected_atoms(atoms)


def test_unsupported_objects():
    for value in None, "protein.pdb", parse_with_biopython(TWO_MODELS)[0]["A"][1]:
        assert not is_structure_object(value)
        with pytest.raises(UsageError, match=f"not {type(value).__name__}$"):
            convert_structure_object(value)


def test_objects_without_atoms():
    for value in gemmi.Structure(), gemmi.Chain("A"), parse_with_biotite(TWO_MODELS)[0, :0]:
        with pytest.raises(InputError, match="holds no atoms"):
            convert_structure_object(value)
