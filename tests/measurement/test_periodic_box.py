"""A single simulation frame gives the areas of the intact molecules, and a crystal is left unchanged."""

import gemmi
import numpy as np
import pytest
from biotite.structure.io import load_structure

import triasa
from support.structure_atoms import format_gro
from support.structures import HELIX, build_peptide, format_pdb_records

DIMER = build_peptide("MHCDIKSAEG", angles=HELIX) + build_peptide("WPK", "B", shift=(0, 0, -7))
WRAPPED = [atom._replace(xyz=np.mod(atom.xyz, 60)) for atom in DIMER]
SEPARATED = [atom._replace(xyz=np.add(atom.xyz, (0, 60 * (atom.chain == "B"), 0))) for atom in DIMER]


def format_frame(atoms, remark=""):
    return f"{remark}CRYST1{'   60.000' * 3}{'  90.00' * 3} P 1\n{format_pdb_records(atoms)}"


def create_universe(path):
    import MDAnalysis

    return MDAnalysis.Universe(path)


def assert_same_rows(actual_input, expected_input):
    actual, expected = triasa.rsa(actual_input), triasa.rsa(expected_input)
    assert actual.context.tolist() == expected.context.tolist()
    np.testing.assert_allclose(actual.asa, expected.asa, atol=0.7)  # two surface points


@pytest.mark.parametrize("atoms", [WRAPPED, SEPARATED], ids=["wrapped", "separated"])
def test_gro_frame_is_repaired(write_file, atoms):
    intact_path = write_file("intact.gro", format_gro(DIMER, "0 0 0"))
    assert_same_rows(write_file("frame.gro", format_gro(atoms, "6 6 6")), intact_path)


def test_intact_chains_in_a_tight_box_are_not_moved(write_file):
    atoms = build_peptide("MHCDIKSAEG") + build_peptide("WPKLLIVAEG", "B", shift=(0, 0, -5))
    intact_path = write_file("intact.gro", format_gro(atoms, "0 0 0"))
    assert_same_rows(write_file("frame.gro", format_gro(atoms, "2 2 2")), intact_path)


@pytest.mark.parametrize(
    "convert",
    [
        pytest.param(lambda path: path, id="pdb"),
        pytest.param(lambda path: gemmi.read_structure(str(path)), id="gemmi"),
        pytest.param(load_structure, id="biotite"),
        pytest.param(create_universe, marks=pytest.mark.external, id="mda"),
    ],
)
def test_frame_with_split_bonds_is_repaired(write_file, convert):
    intact_path = write_file("intact.pdb", format_pdb_records(DIMER))
    assert_same_rows(convert(write_file("frame.pdb", format_frame(WRAPPED))), intact_path)


def test_separated_chains_are_joined_only_in_a_simulation_box(write_file):
    gromacs_path = write_file(
        "frame.pdb", format_frame(SEPARATED, remark="REMARK    THIS IS A SIMULATION BOX\n")
    )
    crystal_path = write_file("crystal.pdb", format_frame(SEPARATED))
    assert_same_rows(gromacs_path, write_file("intact.pdb", format_pdb_records(DIMER)))
    assert_same_rows(crystal_path, write_file("separated.pdb", format_pdb_records(SEPARATED)))
