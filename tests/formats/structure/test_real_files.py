"""The coordinate files of the corpus."""

import io

import pytest
from Bio.PDB import MMCIFParser, PDBParser

import corpus
from compare_with_gemmi import find_differences
from support.residue_rows import format_columns
from triasa.core.errors import NoProteinError
from triasa.core.records import PREDICTED, X_RAY
from triasa.files.compression import read_bytes
from triasa.formats.structure.objects import convert_structure_object
from triasa.formats.structure.reader import detect_format, read_structure
from triasa.measurement.options import DEFAULT_OPTIONS
from triasa.measurement.pipeline import measure_structure

pytestmark = pytest.mark.shared

NMR = "SOLUTION NMR"
# Residue count, method and resolution.
EXPECTED_VALUES = {
    "1A7G.cif": (82, X_RAY, 2.4),
    "1A8O.cif": (70, X_RAY, 1.7),
    "1A8O.pdb": (70, X_RAY, 1.7),
    "1AS5.cif": (24, NMR, None),
    "1GBT.cif": (223, X_RAY, 2.0),
    "1LCD.cif": (51, NMR, None),
    "1LCD.pdb": (51, NMR, None),
    "1cbs.cif.gz": (137, X_RAY, 1.8),
    "1cbs.mkdssp4-no-accessibility.cif": (137, X_RAY, 1.8),
    "1cbs.mkdssp4.cif": (137, X_RAY, 1.8),
    "1gbt.bcif.gz": (223, X_RAY, 2.0),
    "2BEG.cif": (130, NMR, None),
    "2BEG.pdb": (130, NMR, None),
    "2XHE.cif": (786, X_RAY, 2.8),
    "2XHE.pdb": (786, X_RAY, 2.8),
    "2n0n_M1.pdb": (11, NMR, None),
    "3JQH.cif": (23, X_RAY, 2.201),
    "3jqh.bcif.gz": (23, X_RAY, 2.201),
    "4CUP.cif": (115, X_RAY, 1.88),
    "4ZHL.cif": (257, X_RAY, 2.06),
    "6WQA.cif": (391, None, None),
    "6wg6.bcif.gz": (2487, X_RAY, 3.54),
    "7CFN.cif": (1031, None, None),
    "7DDO.pdb": (791, "ELECTRON MICROSCOPY", 3.4),
    "AF-P04637-F1.pdb": (393, PREDICTED, None),
    "disordered.pdb": (6, None, None),
}


def read_file(path):
    data = read_bytes(corpus.get_format_directory() / path)
    return read_structure(data, detect_format(data), copies_as_models=str(path).endswith(".pdb1"))


def measure_columns(structure, without=()):
    return format_columns(measure_structure(structure, DEFAULT_OPTIONS, None)[0], without=without)


def test_every_file_has_expected_values():
    names = {path.name for path in corpus.get_format_directory().iterdir() if path.suffix != ".dssp"}
    assert names == {*EXPECTED_VALUES, "ions.pdb"}
    with pytest.raises(NoProteinError):
        measure_columns(read_file("ions.pdb"))


@pytest.mark.parametrize("name", EXPECTED_VALUES)
def test_residues_and_header(name):
    structure = read_file(name)
    actual = len(measure_columns(structure)["aa"]), structure.header.method, structure.header.resolution
    assert actual == EXPECTED_VALUES[name]


@pytest.mark.parametrize("name", [name for name in EXPECTED_VALUES if ".bcif" not in name])
def test_biopython_parsers_give_the_same_rows(name):
    parser = (MMCIFParser if ".cif" in name else PDBParser)(QUIET=True)
    entity = parser.get_structure(
        name, io.StringIO(read_bytes(corpus.get_format_directory() / name).decode())
    )
    assert measure_columns(convert_structure_object(entity)[1]) == measure_columns(read_file(name))


@pytest.mark.parametrize(
    ("name", "other_name"),
    [
        *((f"{entry}.cif", f"{entry}.pdb") for entry in ("1A8O", "1LCD", "2BEG", "2XHE")),
        ("1GBT.cif", "1gbt.bcif.gz"),
        ("3JQH.cif", "3jqh.bcif.gz"),
        ("1cbs.cif.gz", "1cbs.mkdssp4.cif"),
        ("1cbs.cif.gz", "1cbs.mkdssp4-no-accessibility.cif"),
    ],
)
def test_one_entry_gives_the_same_rows_in_every_format(name, other_name):
    assert measure_columns(read_file(name)) == measure_columns(read_file(other_name))


def test_nonstandard_inputs_give_the_rows_of_their_standard_files():
    paths = sorted((corpus.DATA / "odd-inputs").glob("*.*.*"))
    assert len(paths) == 24
    for path in paths:
        clean_path = path.with_name(path.name.partition(".")[0] + ".pdb")
        actual, expected = (measure_columns(read_file(p), ("chain", "resnum")) for p in (path, clean_path))
        assert actual == expected, path.name


def test_predicted_models_are_recognised():
    paths = list((corpus.get_context_directory() / "predicted").iterdir())
    assert [read_file(path).header.method for path in paths] == [PREDICTED] * 12


def test_corpus_sample_agrees_with_gemmi():
    paths = sorted(corpus.get_structure_directory().iterdir())[::60]
    for path in [*paths, corpus.get_context_directory() / "assemblies" / "3pqr.cif"]:
        data = path.read_bytes()
        assert find_differences(data, detect_format(data))[1] == [], path.name
