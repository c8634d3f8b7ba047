"""What all formats share: detection, limits, and files that hold no structure."""

import subprocess
import sys

import pytest

from support.residue_rows import convert_to_binary_cif, measure_text
from support.structure_atoms import format_gro, format_pqr, list_atoms, read_error_message, read_text
from support.structures import HELIX, build_peptide, format_mmcif, format_pdb
from triasa.core.errors import InputError, UsageError
from triasa.core.limits import MAX_COORDINATE
from triasa.formats.structure import columns
from triasa.formats.structure.reader import detect_format, read_structure

ATOMS = build_peptide("MHCDIKSAEG", angles=HELIX)
TEXT_WRITERS = {"pdb": format_pdb, "mmcif": format_mmcif, "pqr": format_pqr, "gro": format_gro}


@pytest.mark.parametrize("format", [*TEXT_WRITERS, "bcif"])
def test_files_that_hold_no_structure(format):
    assert read_error_message("", format) == read_error_message(" \n", format) == "the file is empty"
    assert "web page" in read_error_message("\n<!DOCTYPE html>\n<title>404 Not Found</title>", format)
    cause = {"gro": "not the atom count", "bcif": "not BinaryCIF"}.get(format, "holds no atoms")
    assert cause in read_error_message("Too many requests, try again later\n", format)


def test_one_format_under_the_name_of_another():
    assert "end its name in .cif" in read_error_message(format_mmcif(ATOMS), "pdb")
    assert "not mmCIF" in read_error_message(format_pdb(ATOMS), "mmcif")


def test_unknown_format():
    with pytest.raises(UsageError, match="got 'xtc'"):
        read_text("text", "xtc")


@pytest.mark.parametrize("format", TEXT_WRITERS)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_detect_format_and_read_any_encoding(format, encoding):
    text = TEXT_WRITERS[format](ATOMS)
    assert detect_format(text.encode(encoding)) == format
    assert list_atoms(read_structure(text.encode(encoding), format)) == list_atoms(read_text(text, format))


def test_detect_format_of_other_content():
    assert detect_format(convert_to_binary_cif(format_mmcif(ATOMS))) == "bcif"
    fixed_columns = b"ATOM      1  N   MET     1     -11.921  26.307  10.410"
    assert detect_format(fixed_columns) == detect_format(fixed_columns + b"  1.00 20.00") == "pdb"
    assert detect_format(fixed_columns + b" -0.3000 1.8500") == "pqr"
    with pytest.raises(InputError, match="not a PDB"):
        detect_format(b">protein\nMKV\n")


@pytest.mark.parametrize("format", TEXT_WRITERS)
def test_atom_limit(format, monkeypatch):
    monkeypatch.setattr(columns, "MAX_ATOMS", len(ATOMS))
    assert len(list_atoms(read_text(TEXT_WRITERS[format](ATOMS), format))) == len(ATOMS)
    assert "the limit" in read_error_message(
        TEXT_WRITERS[format]([*ATOMS, ATOMS[-1]._replace(name="OXT")]), format
    )


def test_coordinate_limit():
    def measure_with_last_atom_at(x):
        return measure_text(format_mmcif([*ATOMS[:-1], ATOMS[-1]._replace(xyz=(x, 0, 0))]), "mmcif")

    assert len(measure_with_last_atom_at(-MAX_COORDINATE).aa) == 10
    for x in MAX_COORDINATE + 1, -MAX_COORDINATE - 1, 1e60:
        with pytest.raises(InputError, match="more than 100,000 Å from the origin"):
            measure_with_last_atom_at(x)


def test_coordinates_that_are_all_zero():
    with pytest.raises(InputError, match="on top of each other"):
        measure_text(format_pdb([atom._replace(xyz=(0, 0, 0)) for atom in build_peptide("G" * 1000)]))


def test_reading_pdb_imports_no_structure_library():
    program = """
import sys
from triasa.formats.structure.objects import is_structure_object
from triasa.formats.structure.reader import Details, read_structure
read_structure(sys.stdin.buffer.read(), "pdb", ~Details.NONE)
print(is_structure_object([]), {"gemmi", "biotite", "Bio", "MDAnalysis"} & set(sys.modules))
"""
    output = subprocess.check_output([sys.executable, "-c", program], input=format_pdb(ATOMS), text=True)
    assert output == "False set()\n"
