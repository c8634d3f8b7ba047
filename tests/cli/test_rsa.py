import io

import pandas as pd
import pytest
from Bio.PDB import PDBParser

import triasa
from support.dssp_text import make_dssp_text
from support.structures import build_peptide, build_peptide_pdb, format_pdb

COLUMNS = [
    "entry_id",
    "chain",
    "resnum",
    "icode",
    "aa",
    "context",
    "ss",
    "asa",
    "max_asa",
    "source",
    "rsa",
    "complete",
]
DIMER = format_pdb(build_peptide("AWA") + build_peptide("AKA", "B", shift=(0, 0, 5)))


def test_rows_keep_the_order_of_the_files(write_file, run_cli, tmp_path):
    files = [
        write_file("b.pdb", build_peptide_pdb("AG")),
        write_file("a.dssp", make_dssp_text(("G", [52]))),
        write_file("c.pdb", build_peptide_pdb("GG")),
    ]
    rows = run_cli("rsa", *files, "--reference", "tien").rows
    assert list(rows[0]) == COLUMNS
    assert [row["entry_id"] for row in rows] == list("bbacc")
    assert rows[2]["rsa"] == "0.5"
    assert not (tmp_path / "triasa.duckdb").exists()


def test_a_selected_chain_is_measured_alone(write_file, run_cli):
    complex_rows = triasa.rsa(write_file("dimer.pdb", DIMER))
    alone = triasa.rsa("dimer.pdb", chains="A")
    assert list(alone.asa) == list(triasa.rsa(write_file("a.pdb", build_peptide_pdb("AWA"))).asa)
    assert alone.asa.sum() > complex_rows.asa[:3].sum()
    assert (
        "needs coordinates"
        in run_cli("rsa", write_file("x.dssp", make_dssp_text(("G", [1]))), "--chain", "A", status=1).stderr
    )


def test_biopython_structures(write_file):
    structure = PDBParser(QUIET=True).get_structure("dimer", io.StringIO(DIMER))
    pd.testing.assert_frame_equal(triasa.rsa(structure), triasa.rsa(write_file("dimer.pdb", DIMER)))


def test_an_invalid_file_is_always_reported(write_file, run_cli):
    write_file("in/good.pdb", DIMER)
    write_file(
        "in/ion.pdb", "HETATM    1 CA    CA A   1       0.000   0.000   0.000  1.00  0.00          CA\n"
    )
    result = run_cli("rsa", "in", status=1)
    assert len(result.rows) == 6
    assert "ion.pdb: " in result.stderr
    with pytest.raises(triasa.TriasaError, match=r"ion\.pdb"):
        triasa.rsa("in")


def test_earlier_output_in_the_input_directory_is_not_an_input(write_file, run_cli):
    write_file("in/a.pdb", DIMER)
    for _ in range(2):
        run_cli("rsa", "in", "-o", "in/rsa.csv")
    assert len(pd.read_csv("in/rsa.csv")) == 6


def test_pictures(write_file, run_cli, tmp_path):
    rows = run_cli("rsa", write_file("dimer.pdb", DIMER), "--plot", "rsa.svg", "--paint", "painted.pdb").rows
    assert "<svg" in (tmp_path / "rsa.svg").read_text()
    painted = [
        residue["CA"].bfactor
        for residue in PDBParser(QUIET=True).get_structure("", "painted.pdb").get_residues()
    ]
    assert painted == pytest.approx([float(row["rsa"]) for row in rows], abs=0.0051)
