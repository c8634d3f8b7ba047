import numpy as np
import pytest

from support.structure_atoms import (
    format_gro,
    format_pqr,
    list_atoms,
    list_expected_atoms,
    list_residue_keys,
    read_error_message,
    read_text,
)
from support.structures import Atom, build_peptide
from triasa.core.structure import HETERO, MALFORMED, Details

ATOMS = build_peptide("AGK", "")


@pytest.mark.parametrize("separator", [" ", "\t", "     "])
@pytest.mark.parametrize("chain", ["", "A", "1", "AB"])
def test_pqr_with_any_spacing(chain, separator):
    atoms = [atom._replace(icode="A" * (atom.resnum == 0)) for atom in build_peptide("AGK", chain, first=-1)]
    assert list_atoms(read_text(format_pqr(atoms, separator), "pqr")) == list_expected_atoms(atoms)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("ATOM      1 HD11ILE A1000    -100.500-200.250-300.125 -0.3000 1.8000", ("HD11", "ILE", "A", 1000)),
        ("HETATM10000  O   HOH     7    -100.500-200.250-300.125  0.3000 1.8000 O", ("O", "HOH", "", 7)),
    ],
)
def test_pqr_fields_that_touch(line, expected):
    assert list_atoms(read_text(line, "pqr")) == [(*expected, "", [-100.5, -200.25, -300.125])]


def test_pqr_positive_coordinates_that_touch():
    structure = read_text("ATOM 1 N ALA 1 1000.5002000.2503000.125 0.1 1.8", "pqr")
    assert structure.coordinates.tolist() == [[[1000.5, 2000.25, 3000.125]]]


def test_pqr_record_with_missing_fields():
    text = format_pqr(ATOMS)
    assert read_error_message("ATOM 1 N ALA 1 1.0 2.0 3.0\n" + text, "pqr").startswith("line 1 has")
    assert read_text(text + "HETATM 1 O HOH 1.0\n", "pqr").topology.atoms.flags[-1] == HETERO | MALFORMED


@pytest.mark.parametrize("decimal_count", [3, 4, 6])
def test_gro_coordinates_are_converted_from_nanometres(decimal_count):
    structure = read_text(format_gro(ATOMS, decimal_count=decimal_count), "gro")
    assert [atom[:5] for atom in list_atoms(structure)] == [atom[:5] for atom in list_expected_atoms(ATOMS)]
    np.testing.assert_allclose(structure.coordinates[0], [atom.xyz for atom in ATOMS], atol=0.0056)


def test_gro_numbers_wrap_at_100_000():
    structure = read_text(format_gro(build_peptide("AGK", first=99_999)), "gro")
    assert list_residue_keys(structure) == ["99999", "100000", "100001"]


def test_gro_chains_start_where_numbering_restarts():
    water = [Atom("OW", "SOL", "", 1, (20, 20, 20))]
    assert list_residue_keys(read_text(format_gro(ATOMS + water), "gro")) == ["1", "2", "3"]
    dimer = format_gro(ATOMS + build_peptide("AG", shift=(0, 0, 9)) + water)
    assert list_residue_keys(read_text(dimer, "gro")) == ["A1", "A2", "A3", "B1", "B2"]


def test_gro_frames_and_boxes():
    text = format_gro(ATOMS) + format_gro(build_peptide("AGK", shift=(0, 0, 5)), "1 2 3 0 0 0.4 0 0.5 0.6")
    first = read_text(text, "gro")
    assert (first.model_count, first.boxes.shape) == (2, (1, 3, 3))
    structure = read_text(text, "gro", Details.ALL_MODELS)
    assert structure.coordinates[:, 0, 2].tolist() == [0, 5]
    assert structure.boxes.tolist() == [np.diag([30, 40, 50]).tolist(), [[10, 0, 0], [4, 20, 0], [5, 6, 30]]]
    assert read_text(format_gro(ATOMS, "0 0 0"), "gro", Details.ALL_MODELS).boxes is None


def test_gro_file_cut_off_before_its_box():
    text = format_gro(ATOMS)
    for length in range(1, text.index("3.0 4.0"), 7):
        assert "cut off" in read_error_message(text[:length], "gro")


def test_gro_atom_count_that_is_too_low():
    assert "atom count of 17" in read_error_message(format_gro(ATOMS).replace("   18\n", "   17\n"), "gro")
