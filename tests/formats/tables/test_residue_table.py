"""Residue tables, and the rule for neighbours that `ingest`, `convert` and `evaluate` share."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import triasa
from support.structures import build_peptide, format_pdb
from triasa.core.contexts import SYMBOLS, compute_context_codes, encode_sequence, get_context_names
from triasa.core.errors import InputError
from triasa.core.records import SS_STATES
from triasa.formats.tables.labels import read_labels
from triasa.formats.tables.residue_table import read_residue_table

HOA = triasa.Reference()


def read_rows(text):
    return read_residue_table(text.encode(), "t.csv")[1].to_pydict()


def read_checksum(text):
    return read_residue_table(text.encode(), "t.csv")[0][0].checksum


def read_ingest_contexts(path):
    rows = read_rows(path.read_text())
    symbols = zip(rows["prev_aa"], rows["aa"], rows["next_aa"], strict=True)
    return dict(
        zip(rows["asa"], ("".join(SYMBOLS[code] for code in codes) for codes in symbols), strict=True)
    )


def read_convert_contexts(path):
    rows = triasa.convert(path, "rsa", reference=HOA).dropna(subset="asa")
    return dict(zip(rows.asa, rows.context, strict=True))


def read_label_contexts(path):
    labels = read_labels(path)
    codes = compute_context_codes(encode_sequence("".join(labels.sequences)), labels.bonded)
    return dict(zip(labels.asa, (get_context_names()[code] for code in codes), strict=True))


# Each maps a row's area, which is unique in these tests, to its context.
each_reader = pytest.mark.parametrize(
    "read_contexts", [read_ingest_contexts, read_convert_contexts, read_label_contexts]
)


def format_table(header, rows):
    """Append an `asa` column that numbers the residue rows."""
    areas = iter(range(len(rows.split())))
    return f"{header},asa\n" + "".join(f"{row},{'' if '!' in row else next(areas)}\n" for row in rows.split())


@each_reader
@pytest.mark.parametrize(
    ("header", "rows", "expected"),
    [
        ("id,position,aa", "x,1,Q x,2,S x,,! x,3,G x,4,A", ".QS QS. .GA GA."),
        ("id,resnum,aa", "x,1,Q x,2,S ,,!* x,3,G x,4,A", ".QS QS. .GA GA."),
        ("id,position,aa", "x,4,A x,3,G x,,! x,2,S x,1,Q", "GA. .GA QS. .QS"),
        ("id,position,aa", "x,1,M x,2,a x,3,! x,4,a", ".MC MC. .C."),
        ("id,position,aa", "1abc,1,Q 1ABC,2,S pdb_00001abc,3,G", ".QS QSG SG."),
        ("id,position,aa", "p53,1,Q P53,1,S", ".Q. .S."),
        ("id,chain,position,aa", "x,A,1,Q x,A,2,S x,a,3,G x,a,4,A x,,5,W", ".QS QS. .GA GA. .W."),
        ("id,resnum,aa", "x,52,A x,52A,C x,52B,D x,53,E", ".AC ACD CDE DE."),
        ("id,position,aa", "x,52,A x,52A,C x,53,E", ".AC ACE CE."),
        ("id,resnum,aa", "x,53,E x,52B,D x,52A,C x,52,A", "DE. CDE ACD .AC"),
        ("id,resnum,icode,aa", "x,52,B,A x,52,A,C x,52,,D x,53,,E x,9,,F", ".AC ACD CDE DE. .F."),
        ("id,resnum,aa,context", "x,1,Q,.QS x,7,S,QSG x,8,G,SG. x,9,A,.A.", ".QS QSG SG. .A."),
        ("id,position,aa", "x,1,m x,2,k x,3,c", ".MK MKC KC."),
        ("id,position,aa", "x,1,Met x,2,LYS x,3,mse x,4,HYP", ".MK MKM KMX MX."),
        ("id,position,aa", "x,1,M x,2,k x,3,A", ".MK MKA KA."),
    ],
)
def test_neighbours(write_file, read_contexts, header, rows, expected):
    assert read_contexts(write_file("t.csv", format_table(header, rows))) == dict(enumerate(expected.split()))


@each_reader
@pytest.mark.parametrize(
    ("header", "rows", "cause"),
    [
        ("id,position,aa", "x,1,Q ,2,S ,3,G y,1,A", "row 3: entry_id is missing; .* merged cells"),
        ("id,chain,position,aa", "x,A,1,Q x,,2,S x,,3,G", "row 3: chain is missing; .* merged cells"),
        ("id,position,aa", "p53,1,Q P53,2,S", "'p53' and 'P53' differ only in letter case"),
        ("id,resnum,aa", "x,1,Q x,2,S x,1,G", "row 4: resnum 1 is repeated"),
        ("id,position,aa", "1,1,Q 2,2,S 3,3,G", "the id column differs on every row"),
        ("id,aa,context", "x,Q,.QS x,W,QSG", "row 3: context 'QSG' does not have the row's aa"),
    ],
)
def test_ambiguous_chains_are_errors(write_file, read_contexts, header, rows, cause):
    with pytest.raises(InputError, match=cause):
        read_contexts(write_file("t.csv", format_table(header, rows)))


@each_reader
@settings(max_examples=25)
@given(
    residues=st.dictionaries(
        st.tuples(st.sampled_from("pq"), st.sampled_from("AB"), st.integers(-2, 6)),
        st.sampled_from("AGWX"),
        min_size=1,
    ),
    numbering=st.sampled_from(["position", "resnum"]),
)
def test_consecutive_numbers_are_neighbours_in_any_row_order(
    tmp_path_factory, read_contexts, residues, numbering
):
    path = tmp_path_factory.getbasetemp() / "shuffled.csv"
    rows = " ".join(f"{entry},{chain},{number},{aa}" for (entry, chain, number), aa in residues.items())
    path.write_text(format_table(f"id,chain,{numbering},aa", rows))
    expected = [
        "".join(residues.get((entry, chain, number + step), ".") for step in (-1, 0, 1))
        for entry, chain, number in residues
    ]
    assert read_contexts(path) == dict(enumerate(expected))


def test_insertion_codes_are_split_from_residue_numbers():
    rows = read_rows("id,resnum,aa,asa\nx,52,A,1\nx,52A,C,1\nx,-3,D,1\n")
    assert (rows["resnum"], rows["icode"], rows["position"]) == ([52, 52, -3], ["", "A", ""], [1, 2, 3])


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("x,1,A,1\n\nx,2,G,\n", "row 4: asa is missing"),
        ("x,1,A,-1\n", "row 2: asa '-1' is negative"),
        ("x,1,A,big\n", "row 2: asa 'big' is not a number"),
        ("x,1,A,inf\n", "row 2: asa 'inf' is not a number"),
        ("x,1,A,1\nx,1,G,1\n", "row 3: position 1 is repeated"),
        ("x,1.5,A,1\n", "row 2: position '1.5' is not a residue number"),
        ("x,1,A,1,5\n", "row 2 has 5 cells"),
        ("x,1,Alanine?,1\n", "is not an amino acid"),
        ("x,1,a,1\nx,2,G,1\nx,3,a,1\n", "could be DSSP's bridged Cys"),
        ("x,1,M,1\nx,2,G,1\nx,3,d,1\nx,4,K,1\n", "row 4: aa 'd' could be DSSP's bridged Cys"),
        ("1.00E+10,1,A,1\n", "a spreadsheet turned into a number"),
        (",1,A,1\n", "row 2: entry_id is missing"),
    ],
)
def test_errors_name_the_row(rows, cause):
    with pytest.raises(InputError) as error:
        read_rows("entry_id,position,aa,asa\n" + rows)
    assert cause in str(error.value)


@each_reader
@pytest.mark.parametrize(
    "header", ["ASA (nm^2)", "asa [nm²]", "asa_nm2", "ASA / nm2", "ASA (square nanometres)"]
)
def test_square_nanometres_are_converted(write_file, read_contexts, header):
    path = write_file("t.csv", f"id,position,aa,{header}\nx,1,A,0.57\n")
    if read_contexts is read_convert_contexts:
        row = triasa.convert(path, "rsa", reference="tien").iloc[0]
        assert (row[header], row.rsa) == (0.57, 57 / 129)
    else:
        assert list(read_contexts(path)) == [57]


@each_reader
@pytest.mark.parametrize(
    ("header", "cause"),
    [
        ("ASA (%)", "a percentage"),
        ("%SASA", "a percentage"),
        ("ASA (rel.)", "a fraction"),
        ("ASA (pm^2)", "unit"),
    ],
)
def test_other_units_are_not_areas(write_file, read_contexts, header, cause):
    with pytest.raises(InputError, match=cause):
        read_contexts(write_file("t.csv", f"id,position,aa,{header}\nx,1,A,57\n"))


def test_units_of_other_columns(write_file):
    rows = read_rows(f"id,aa,ASA (%),SASA (Å²),phi (rad)\nx,A,44,57,{-math.pi / 3}\n")
    assert (rows["asa"], rows["phi"]) == ([57], [pytest.approx(-60)])
    assert triasa.Reference("tien", write_file("o.csv", "aa,max_asa (nm2)\nA,1.1\n"))["GAG"] == 110
    labels = read_labels(write_file("t.csv", "id,aa,RSA (%)\nx,A,2\nx,G,-1\n"))
    np.testing.assert_array_equal(labels.rsa, [0.02, np.nan])


def test_label_secondary_structure(write_file):
    labels = read_labels(write_file("t.csv", "id,aa,rsa,ss8\nx,A,0,H\nx,G,0,\nx,G,0,-\n"))
    assert [SS_STATES[index] for index in labels.ss] == ["H", "C", "C"]
    assert read_labels(write_file("t.csv", "id,aa,rsa,ss\nx,A,0,\n")).ss is None


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "entry_id,chain,position,aa,asa,ss\n1abc,A,2,F,3,H\n1abc,A,1,T,12.5,\n1abc,B,4,T,0,E\n",
            "4d7ccebbcf9b7cae",
        ),
        ("id,resnum,icode,aa,asa\nx,52,B,A,1\nx,52,A,C,1\nx,53,,E,1\nx,9,,F,1\n", "e3bcfcce511895f7"),
        ("pdb,aa,acc\n1abc,M,1\n1abc,a,2\n1abc,!,0\n1abc,a,3\n", "69dbb5e5284598a0"),
        ("id,context,asa,complete\nx,.MK,1,1\nx,MKA,2,0\nx,KA.,2,1\n", "a74c6b2d41a939a0"),
    ],
)
def test_checksums_equal_those_of_release_0_1_0(text, expected):
    assert read_checksum(text).startswith(expected)


def test_asa_alone_and_symmetry_copy_are_read_and_checksummed():
    header = "id,aa,asa,asa_alone,symmetry_copy\n"
    rows = read_rows(header + "x,A,1,9,true\nx,G,2,,\n")
    assert (rows["asa_alone"], rows["symmetry_copy"]) == ([9, None], [True, False])
    checksums = [read_checksum(header + row) for row in ("x,A,1,,false", "x,A,1,9,false", "x,A,1,,true")]
    assert len(set(checksums)) == 3
    assert checksums[0] == read_checksum("id,aa,asa\nx,A,1\n")


def test_an_export_loads_back_to_the_same_views(db, write_file, run_cli):
    atoms = build_peptide("MQSGAW") + build_peptide("MKVLAW", "B", shift=(0, 0, 5))
    text = format_pdb(atoms, method="X-RAY DIFFRACTION", resolution=1.5)
    db.ingest(write_file("1abc.pdb", text))
    db.ingest(write_file("2abc.pdb", text), probe_radius=1.0)
    for table in ("residues", "entries"):
        run_cli("export", table, "-o", f"{table}.csv")
    run_cli("ingest", "residues.csv", "--metadata", "entries.csv", "--db", "copy.duckdb")
    assert set(db.table("observations").entry_id) == {"1abc"}
    for view in ("residues", "observations", "entry_quality", "hoa"):
        query = f"FROM {view} ORDER BY ALL"
        assert triasa.connect("copy.duckdb").arrow(query).to_pylist() == db.arrow(query).to_pylist()
