"""Metadata tables and wwPDB's index files."""

from datetime import date

import pytest

from triasa.core.errors import InputError
from triasa.formats.tables.metadata import read_metadata_file


@pytest.fixture
def read_column(write_file):
    return lambda text, column: read_metadata_file(write_file("m.csv", text)).rows[column].to_pylist()


@pytest.mark.parametrize(
    "cell",
    [
        "2004-03-05",
        "05-MAR-04",
        "5 March 2004",
        "2004/03/05",
        "05.03.2004",
        "2004-03-05 00:00:00",
        "20040305",
    ],
)
def test_date_formats(read_column, cell):
    assert read_column(f"id,deposited\n1abc,{cell}\n", "deposited") == [date(2004, 3, 5)]


def test_the_column_determines_the_order_of_day_and_month(read_column):
    def read_first_date(other_date):
        return read_column(f"id,deposited\n1abc,03/05/71\n2abc,{other_date}\n", "deposited")[0]

    assert read_first_date("25/03/04") == date(1971, 5, 3)
    assert read_first_date("03/25/04") == date(1971, 3, 5)
    with pytest.raises(InputError, match=r"row 2: .* day or the month first"):
        read_first_date("01/02/04")


def test_conflicting_metadata_creates_no_database(write_file, run_cli, tmp_path):
    metadata = write_file("m.csv", "entry_id,resolution\n1abc,2\n1ABC,2\n1abc,3\n")
    assert "m.csv: row 4" in run_cli("ingest", "--metadata", metadata, status=1).stderr
    assert not (tmp_path / "triasa.duckdb").exists()


@pytest.mark.parametrize(
    ("header", "cell"),
    [
        ("Refinement Resolution (Å)", "3.5"),
        ("rcsb_entry_info.resolution_combined", '"3.5, 3.9"'),
        ("_refine.ls_d_res_high", "3.5"),
        ("Resolution_A", "3.5 Å"),
        ("resolution (nm)", "0.35"),
        ("Data Collection Resolution,Refinement Resolution", "2.1,3.5"),
    ],
)
def test_resolution_headers(read_column, header, cell):
    assert read_column(f"PDB ID,Exp. Method,{header}\n1abc,X-ray,{cell}\n", "resolution") == [3.5]


def test_two_candidate_resolution_columns_are_an_error(read_column):
    with pytest.raises(InputError, match="'old resolution' and 'new resolution'"):
        read_column("id,old resolution,new resolution\n1abc,2,3\n", "resolution")


@pytest.mark.parametrize(
    ("expected", "cells"),
    [
        ("X-RAY DIFFRACTION", "X-ray structure|xray|X–ray crystal structure|Crystallography|XRD"),
        ("X-RAY DIFFRACTION; NEUTRON", "X-ray/neutron|x-ray and neutron"),
        ("ELECTRON MICROSCOPY", "cryo-EM|EM|Electron cryomicroscopy|cryoEM structure"),
        ("PREDICTED", "AlphaFold2|predicted model|homology model"),
        ("ELECTRON CRYSTALLOGRAPHY", "electron crystallography"),
        ("X-RAY SOLUTION SCATTERING", "X-ray solution scattering"),
        ("NOT X-RAY", "not X-ray"),
        ("THEORETICAL MODEL", "Theoretical model"),
        (None, "unknown|N/A"),
    ],
)
def test_method_spellings(read_column, expected, cells):
    rows = "".join(f"e{index},{cell}\n" for index, cell in enumerate(cells.split("|")))
    assert set(read_column("id,method\n" + rows, "method")) == {expected}


def test_unused_columns_and_unrecognised_methods_are_named(write_file):
    path = write_file("m.csv", "id,Method,Auflösung,Title\n1abc,Röntgen,3.5,x\n2abc,NMR,,y\n")
    assert read_metadata_file(path).warnings == [
        f"{path}: unused columns: 'Auflösung', 'Title'",
        f"{path}: unrecognised methods, which are treated as not X-ray: 'RÖNTGEN'",
    ]
    assert not read_metadata_file(write_file("m.csv", "id,method,\n1abc,X-ray,\n")).warnings


def test_an_rcsb_report_with_continuation_rows(read_column):
    text = "Identifier,StructureData,,\nEntry ID,Refinement Resolution (Å),Ligand ID,\n1ABC,2,ZN,\n,,HEM,\n"
    assert read_column(text, "resolution") == [2]


def test_standard_options(read_column):
    text = "entry_id,method,standard_options\n1abc,X-ray,false\n2abc,X-ray,true\n3abc,X-ray,\n"
    assert read_column(text, "standard_options") == [False, True, None]


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_wwpdb_indexes(read_column, line_end):
    resolutions = "IDCODE\t\tRESOLUTION\n------\t\t----------\n1ABC\t;\t2.1\n1ABC\t;\t2.5\n2ABC\t;\t-1.00\n"
    assert read_column(resolutions.replace("\n", line_end), "resolution") == [2.1]
    types = "1abc\tprot\tdiffraction\n2abc\tprot-nuc\tNMR\n"
    assert read_column(types.replace("\n", line_end), "method") == ["DIFFRACTION", "NMR"]
