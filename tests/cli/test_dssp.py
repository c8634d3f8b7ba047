import gzip
import io
import tarfile
from pathlib import Path

import gemmi
import pytest

import triasa
from compare_with_mkdssp import split_output
from geometry import folds
from support.dssp_text import make_dssp_text
from support.structures import HELIX, build_peptide, build_peptide_mmcif, build_peptide_pdb, format_pdb

FOLDS = folds.build_folds()
HELIX_PDB = build_peptide_pdb("ACDEFGHIKL", angles=HELIX)


def get_states(text):
    return "".join(line[16] for line in split_output(text)[1])


def test_one_structure_goes_to_stdout_or_a_file(run_cli, write_file):
    write_file("helix.pdb", HELIX_PDB)
    output = run_cli("dssp", "helix.pdb").stdout
    assert get_states(output) == " HHHHHHHH "
    for name in "helix.dssp", "helix.txt", "helix.dssp.gz", "helix.cif", "new/":
        run_cli("dssp", "helix.pdb", "-o", name)
    assert Path("helix.dssp").read_text() == Path("helix.txt").read_text() == output
    assert Path("new/helix.dssp").read_text() == output
    assert gzip.decompress(Path("helix.dssp.gz").read_bytes()).decode() == output
    assert "HELX_RH_AL_P1" in Path("helix.cif").read_text()


def test_directory_gives_one_file_per_entry_and_reports_failures(run_cli, write_file):
    write_file("in/1abc.pdb", HELIX_PDB)
    write_file("in/a/model.pdb", FOLDS["hairpin"])
    write_file("in/b/model.pdb", FOLDS["pi helix"])
    write_file("in/wide.cif", build_peptide_mmcif("AG", "AB"))
    result = run_cli("dssp", "in", "-o", "out", status=1)
    assert "wide.cif: chain id 'AB'" in result.stderr
    assert {str(path): get_states(path.read_text()) for path in Path("out").rglob("*.*")} == {
        "out/1abc.dssp": " HHHHHHHH ",
        "out/a/model.dssp": " EEEETTEEEE ",
        "out/b/model.dssp": " IIIIIIII ",
    }
    run_cli("dssp", "in", "-o", "annotated", "--format", "mmcif")
    assert len(list(Path("annotated").rglob("*.cif"))) == 4


def test_archive_member_names_stay_inside_the_output_directory(write_file):
    with tarfile.open("models.tar", "w") as archive:
        for name in "../model.pdb", "other/model.pdb":
            archive.add(write_file("helix.pdb", HELIX_PDB), name)
    paths = triasa.write_dssp("models.tar", "out")
    assert len(set(paths)) == 2
    assert all(path.resolve().is_relative_to(Path("out").resolve()) for path in paths)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["a.cif", "b.cif"], "must be a directory"),
        (["a.cif", "b.cif", "-o", "all.dssp"], "must be a directory"),
        (["a.cif", "-o", "a.cif"], "input"),
        ([".", "-o", ".", "--format", "mmcif"], "input"),
        (["a.cif", "--min-pp-stretch", "4"], "min_pp_stretch must be 2 or 3, got 4"),
    ],
)
def test_usage_error_changes_no_file(run_cli, write_file, arguments, cause):
    text = build_peptide_mmcif("AG")
    write_file("a.cif", text)
    write_file("b.cif", text)
    assert cause in run_cli("dssp", *arguments, status=2).stderr
    assert {path.name: path.read_text() for path in Path().iterdir()} == {"a.cif": text, "b.cif": text}


def test_output_beside_the_structures_replaces_only_earlier_output(run_cli, write_file):
    write_file("in/1abc.pdb", HELIX_PDB)
    run_cli("dssp", "in", "-o", "in")
    write_file("in/1abc.pdb", FOLDS["pi helix"])
    run_cli("dssp", "in", "-o", "in")
    assert get_states(Path("in/1abc.dssp").read_text()) == " IIIIIIII "
    databank_text = make_dssp_text(("AG", [1, 2]))
    write_file("in/1abc.dssp", databank_text)
    assert "it is an input" in run_cli("dssp", "in", "-o", "in", status=2).stderr
    assert Path("in/1abc.dssp").read_text() == databank_text


def test_failed_input_preserves_the_previous_output(run_cli, write_file):
    write_file("out.dssp", "previous")
    assert "absent.pdb" in run_cli("dssp", "absent.pdb", "-o", "out.dssp", status=1).stderr
    assert Path("out.dssp").read_text() == "previous"


def test_chain_is_measured_alone(run_cli, write_file):
    write_file("sheet.pdb", FOLDS["parallel sheet"])
    assert get_states(run_cli("dssp", "sheet.pdb", "--chain", "B").stdout) == " " * 10


def test_summary_does_not_suggest_an_option_that_the_command_lacks(run_cli, write_file):
    remarks = """\
REMARK 350 BIOMOLECULE: 1
REMARK 350 APPLY THE FOLLOWING TO CHAINS: A
REMARK 350   BIOMT1   1  1.000000  0.000000  0.000000        0.00000
REMARK 350   BIOMT2   1  0.000000  1.000000  0.000000        0.00000
REMARK 350   BIOMT3   1  0.000000  0.000000  1.000000        0.00000
"""
    write_file("sheet.pdb", remarks + FOLDS["parallel sheet"])
    assert "--assembly" in run_cli("rsa", "sheet.pdb").stderr
    assert run_cli("dssp", "sheet.pdb").stderr == ""


def test_min_pp_stretch_admits_a_helix_of_two_residues(run_cli, write_file):
    angles = [(-139, 135)] * 2 + [(-75, 145)] * 2 + [(-139, 135)] * 3
    write_file("short.pdb", format_pdb(build_peptide("AAPPAAA", angles=angles)))
    assert "P" not in get_states(run_cli("dssp", "short.pdb").stdout)
    _, lines = split_output(run_cli("dssp", "short.pdb", "--min-pp-stretch", 2).stdout)
    assert [line[16:18] for line in lines[1:5]] == ["  ", "P>", "P<", "  "]


def test_python_api_takes_structure_objects_and_open_files(write_file):
    text_stream, binary_stream = io.StringIO(), io.BytesIO()
    assert triasa.write_dssp(gemmi.read_pdb_string(HELIX_PDB), text_stream) == []
    triasa.write_dssp(io.StringIO(HELIX_PDB), binary_stream)
    assert get_states(text_stream.getvalue()) == " HHHHHHHH "
    assert split_output(binary_stream.getvalue().decode())[1] == split_output(text_stream.getvalue())[1]
    triasa.write_dssp(gemmi.read_pdb_string(HELIX_PDB), "object.cif")
    assert "HELX_RH_AL_P1" in Path("object.cif").read_text()
    assert triasa.write_dssp(write_file("helix.pdb", HELIX_PDB), "x.dssp") == [Path("x.dssp")]
    with pytest.raises(triasa.TriasaError, match="must be dssp or mmcif, got 'pdb'"):
        triasa.write_dssp("helix.pdb", "x.dssp", format="pdb")


@pytest.mark.parametrize("output_format", ["dssp", "mmcif"])
def test_ingesting_the_output_gives_the_rows_of_the_structure(db, run_cli, write_file, output_format):
    for index, name in enumerate(["helix with a break", "parallel bulge", "random chain 0"], 1):
        write_file(f"in/{index}abc.pdb", FOLDS[name])
    run_cli("dssp", "in", "-o", "out", "--format", output_format)
    run_cli("ingest", "out")
    actual = db.sql("SELECT * FROM residues ORDER BY entry_id, chain, position")
    expected = triasa.rsa("in", include="torsions")
    columns = ["entry_id", "chain", "resnum", "icode", "context", "ss"]
    assert actual[columns].values.tolist() == expected[columns].values.tolist()
    assert actual["asa"].tolist() == pytest.approx(expected["asa"].tolist(), abs=0.51)
    assert actual["phi"].tolist() == pytest.approx(expected["phi"].tolist(), abs=0.01, nan_ok=True)
