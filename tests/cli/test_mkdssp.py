"""The `triasa-dssp` executable, and the libraries that run mkdssp."""

import gzip
import os
import subprocess
import sys
from pathlib import Path

import pytest
from Bio.PDB import DSSP, MMCIFParser, PDBParser
from biotite.application.dssp import DsspApp, DsspElement
from biotite.structure.io import load_structure

import triasa
from compare_with_mkdssp import parse_residue_values
from geometry import folds
from support.structures import HELIX, build_peptide, build_peptide_pdb, format_mmcif, format_pdb
from triasa.cli.mkdssp import run_command_line

EXECUTABLE = Path(sys.executable).with_name("triasa-dssp")
CLASSIC_START, MMCIF_START = "==== Secondary Structure Definition by the program DSSP, triasa", "data_"
HELIX_PDB = build_peptide_pdb("ACDEFGHIKL", angles=HELIX)


@pytest.fixture
def run_mkdssp(write_file, capsys):
    write_file("in.pdb", HELIX_PDB)

    def run(command_line, status=0):
        assert run_command_line(command_line.split()) == status
        return capsys.readouterr()

    return run


@pytest.fixture
def link_directory(write_file, tmp_path, monkeypatch):
    """A directory, first on PATH, in which mkdssp and dssp are links to triasa-dssp."""
    directory = tmp_path / "bin"
    directory.mkdir()
    for name in "mkdssp", "dssp":
        (directory / name).symlink_to(EXECUTABLE)
    monkeypatch.setenv("PATH", str(directory), prepend=os.pathsep)
    return directory


@pytest.mark.parametrize(
    ("command_line", "output_name", "expected_start"),
    [
        ("in.pdb", None, MMCIF_START),
        ("--output-format=dssp in.pdb", None, CLASSIC_START),
        ("in.pdb --output-format dssp /dev/stdout", None, CLASSIC_START),
        ("in.pdb out.dssp", "out.dssp", CLASSIC_START),
        ("in.pdb out.txt", "out.txt", MMCIF_START),
        ("--output-format=mmcif in.pdb out.dssp", "out.dssp", MMCIF_START),
        ("-i in.pdb", None, CLASSIC_START),
        ("-i in.pdb -o stdout", None, CLASSIC_START),
        ("-i in.pdb -o out.txt", "out.txt", CLASSIC_START),
        ("--input in.pdb --output out.cif", "out.cif", MMCIF_START),
    ],
)
def test_command_line_selects_output_and_format(run_mkdssp, command_line, output_name, expected_start):
    stdout, stderr = run_mkdssp(command_line)
    assert (Path(output_name).read_text() if output_name else stdout).startswith(expected_start)
    assert (stderr, bool(stdout)) == ("", output_name is None)


def test_compressed_input_and_output(run_mkdssp, write_file):
    write_file("in.tmp.gz", gzip.compress(HELIX_PDB.encode()))
    run_mkdssp("in.tmp.gz out.dssp.gz")
    assert gzip.decompress(Path("out.dssp.gz").read_bytes()).decode() == run_mkdssp("-i in.pdb").out


def test_mmcif_options(run_mkdssp):
    def get_first_area(text):
        return text.partition("_dssp_struct_summary.z_ca\n")[2].split()[16]

    assert get_first_area(run_mkdssp("in.pdb").out) == "."
    area = float(get_first_area(run_mkdssp("--calculate-accessibility in.pdb").out))
    assert area == pytest.approx(triasa.rsa("in.pdb")["asa"][0], abs=0.06)
    output = run_mkdssp("--write-other --no-dssp-categories --min-pp-stretch 2 in.pdb").out
    assert "OTHER1" in output
    assert "_dssp_" not in output


def test_omissions_are_reported_only_with_verbose(run_mkdssp, write_file):
    write_file("in.pdb", format_pdb(build_peptide("AAAG")[:-1]))
    assert run_mkdssp("-i in.pdb").err == ""
    assert "1 residue" in run_mkdssp("-v -i in.pdb").err


@pytest.mark.parametrize(
    ("command_line", "status", "cause"),
    [
        ("--mmcif-dictionary=x.dic in.pdb", 2, "unsupported option --mmcif-dictionary;"),
        ("--mmcif-dictionary x.dic in.pdb", 2, "unsupported option --mmcif-dictionary;"),
        ("-na in.pdb", 2, "unsupported option -na;"),
        ("--output-format=pdb in.pdb", 2, "must be dssp or mmcif, got 'pdb'"),
        ("--min-pp-stretch=4 in.pdb", 2, "must be 2 or 3, got 4"),
        ("--min-pp-stretch=x in.pdb", 2, "--min-pp-stretch"),
        ("", 2, "no input file"),
        ("in.pdb a.dssp b.dssp", 2, "unexpected argument b.dssp"),
        ("other.pdb in.pdb", 2, "in.pdb: the output would overwrite this structure"),
        ("absent.pdb out.dssp", 1, "absent.pdb: No such file"),
        ("in.pdb absent/out.dssp", 1, "absent/out.dssp: No such file"),
    ],
)
def test_error_is_one_line_and_writes_nothing(run_mkdssp, command_line, status, cause):
    stdout, stderr = run_mkdssp(command_line, status)
    assert cause in stderr
    assert (stdout, stderr.count("\n")) == ("", 1)
    assert {path.name: path.read_text() for path in Path().iterdir()} == {"in.pdb": HELIX_PDB}


def test_input_is_never_overwritten(run_mkdssp, write_file):
    text = format_mmcif(build_peptide("AG"))
    write_file("in.cif", text)
    assert "it is an input" in run_mkdssp("in.cif in.cif", status=2).err
    assert Path("in.cif").read_text() == text


def test_version_starts_with_mkdssp_and_names_triasa():
    output = subprocess.check_output([EXECUTABLE, "--version"], text=True)
    assert output == f"mkdssp version 4.6.1 (triasa {triasa.__version__})\n"


@pytest.mark.parametrize(
    ("arguments", "excluded_modules"),
    [(["--version"], {"numpy", "typer"}), (["-i", "-"], {"typer", "pyarrow", "pandas", "gemmi"})],
)
def test_start_up_avoids_heavy_imports(arguments, excluded_modules):
    command = [sys.executable, "-X", "importtime", EXECUTABLE, *arguments]
    process = subprocess.run(command, input=HELIX_PDB, capture_output=True, text=True, check=True)
    modules = {line.rpartition("|")[2].strip() for line in process.stderr.splitlines()}
    assert "triasa.cli.mkdssp" in modules
    assert not modules & excluded_modules


@pytest.mark.filterwarnings("error::UserWarning")  # Biopython's reaction to text on stderr
@pytest.mark.parametrize(
    ("file_name", "parser", "options"),
    [
        ("in.pdb", PDBParser, {"dssp": str(EXECUTABLE)}),
        ("in.pdb", PDBParser, {}),  # it runs `dssp`
        ("in.cif", MMCIFParser, {"dssp": "mkdssp"}),
    ],
)
def test_biopython_dssp(link_directory, write_file, file_name, parser, options):
    atoms = build_peptide("ACDEMGHIKL", "X", first=5, angles=HELIX) + build_peptide(
        "GW", "Y", shift=(30, 0, 0)
    )
    atoms = [atom._replace(residue="MSE", hetero=True) if atom.residue == "MET" else atom for atom in atoms]
    write_file(file_name, (format_pdb if parser is PDBParser else format_mmcif)(atoms))
    model = parser(QUIET=True).get_structure("in", file_name)[0]
    result = DSSP(model, file_name, **options)
    assert result["X", 6][1:3] == ("C", "H")
    assert "".join(values[1] for values in result) == "ACDEXGHIKLGW"
    assert "".join(values[2] for values in result) == "-HHHHHHHH---"
    areas = [residue.xtra["EXP_DSSP_ASA"] for residue in model.get_residues()]
    assert areas == pytest.approx(triasa.rsa(file_name)["asa"].tolist(), abs=0.51)


def test_biotite_dssp_app(link_directory, write_file):
    name = "random chain 0"
    atoms = load_structure(write_file("in.pdb", folds.build_folds()[name]))
    expected = parse_residue_values("\n".join(folds.load_stored_outputs()[name]))
    states = DsspElement.to_symbols(DsspApp().run(atoms).result())
    assert states.tolist() == [state for _, state, _, _ in expected.values()]
