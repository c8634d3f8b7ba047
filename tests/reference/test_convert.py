"""`triasa convert` and `triasa.convert`."""

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import triasa
from support.dssp_text import make_dssp_text
from triasa.formats.tables import delimited

HOA = triasa.Reference()
residue_keys = st.tuples(st.sampled_from(["p", "q"]), st.sampled_from("AB"), st.integers(-2, 6))


@settings(max_examples=12)
@given(residues=st.dictionaries(residue_keys, st.sampled_from("AGWX"), min_size=1))
def test_neighbours_are_found_across_chunks(tmp_path_factory, residues):
    path = tmp_path_factory.getbasetemp() / "shuffled.csv"
    path.write_text(
        "id,chain,position,aa,asa\n"
        + "".join(f"{entry},{chain},{number},{aa},5\n" for (entry, chain, number), aa in residues.items())
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited, "_HEAD_BYTES", 30)
        patch.setattr(delimited, "_BLOCK_BYTES", 40)
        rows = triasa.convert(path, "rsa")
    expected = [
        "".join(residues.get((entry, chain, number + step), ".") for step in (-1, 0, 1))
        for entry, chain, number in residues
    ]
    assert list(rows.context) == expected
    assert list(rows.rsa) == pytest.approx([5 / HOA[context] for context in expected], nan_ok=True)


def test_other_columns_are_preserved(write_file, run_cli):
    write_file("t.csv", 'Gene,AA,ASA,source,note\n007,A,64.5,E. coli,"a, ""b"""\n1e10,G,26,-1.50,=SUM(A1)\n')
    result = run_cli("convert", "t.csv", "--to", "rsa", "--reference", "tien", "--format", "csv")
    assert result.stdout.splitlines() == [
        "Gene,AA,ASA,source,note,max_asa,rsa",
        '007,A,64.5,E. coli,"a, ""b""",129,0.5',
        "1e10,G,26,-1.50,'=SUM(A1),104,0.25",
    ]
    assert "Reference: tien" in result.stderr


@pytest.mark.parametrize("percent", [(), ("--percent",)])
def test_convert_round_trip(write_file, run_cli, percent):
    run_cli("rsa", write_file("1abc.dssp", make_dssp_text(("MKXGAW", [143, 7, 5, 0, 33, 99]))), "-o", "a.csv")
    run_cli("convert", "a.csv", "--to", "rsa", "--reference", "rose", "-o", "b.csv", *percent)
    pd.read_csv("b.csv").drop(columns="asa").to_csv("c.csv", index=False)
    rows = run_cli("convert", "c.csv", "--to", "asa", "--reference", "rose", *percent).rows
    assert [row["asa"] for row in rows] == ["143", "7", "", "0", "33", "99"]
    assert {row["source"] for row in rows} == {"rose", ""}


def test_convert_between_references(write_file, run_cli):
    write_file("t.csv", "context,rsa\nQSG,50\nAGA,100%\n")
    rows = run_cli("convert", "t.csv", "--from", "ahmad", "--to", "rsa", "--percent").rows
    assert [float(row["rsa"]) for row in rows] == pytest.approx(
        [50 * 117.2 / HOA["QSG"], 100 * 78.7 / HOA["AGA"]]
    )
    rows = run_cli("convert", "t.csv", "--from", "ahmad", "--to", "asa", "--percent").rows
    assert [row["asa"] for row in rows] == ["58.6", "78.7"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("context,rsa\nQSG,45\nAGA,0.5\n", "look like percentages"),
        ("context,rsa\nQSG,1%\n", "give --percent"),
        ("context,rsa\nQSG,0.1\nAGA,\n", "row 3: rsa is missing"),
        ("context,rsa\nQSG,-0.1\n", "row 2: rsa '-0.1' is negative"),
        ("position,aa,rsa\n1,A,0\n2,A,0\n1,G,0\n", "row 4: position 1 is repeated"),
        ("id,position,aa,rsa\n1,1,A,0\n2,2,A,0\n3,3,G,0\n", "the id column differs on every row"),
        ("aa,rsa\nA,0\n", "add a position or a context column"),
        ("aa,asa\nA,0\n", "no column named rsa"),
        ("context,rsa\n", "no rows"),
        ("context,rsa,max_asa\nQSG,0.5,\n", "row 2: max_asa is missing"),
        ("context,rsa,max_asa\nQSG,0.5,0\n", "row 2: max_asa '0' must be above zero"),
        ("context,rsa,asa\nAWA,0.5,3\n", "name its reference with --reference"),
    ],
)
def test_errors_precede_any_output(write_file, run_cli, text, cause):
    result = run_cli("convert", write_file("t.csv", text), "--to", "asa", status=1)
    [message] = result.stderr.splitlines()
    assert "t.csv: " in message
    assert cause in message
    assert not result.stdout


def test_dataframe_index_and_dtypes_are_preserved():
    frame = pd.DataFrame({"position": [2, 1], "aa": ["G", "A"], "asa": [26, 64.5]}, index=["x", "y"])
    result = triasa.convert(frame, "rsa", reference="tien")
    assert result.rsa.to_dict() == {"x": 0.25, "y": 0.5}
    assert result.position.dtype == frame.position.dtype


def test_spreadsheet_with_title_and_percentages(write_file, run_cli):
    write_file(
        "old.csv",
        "Table 2\n\nProtein;Residue No.;Residue;RSA (%)\np53;1;Gln;1,0\np53;2;Ser;2,5\np53;3;Gly;0\n",
    )
    assert "--from" in run_cli("convert", "old.csv", "--to", "rsa", status=1).stderr
    assert "--percent" in run_cli("convert", "old.csv", "--to", "rsa", "--from", "ahmad", status=1).stderr
    row = run_cli("convert", "old.csv", "--to", "rsa", "--from", "ahmad", "--percent").rows[1]
    assert (row["context"], float(row["RSA (%)"])) == ("QSG", pytest.approx(2.5 * 117.2 / HOA["QSG"]))


@pytest.fixture
def tien_table(write_file, run_cli):
    run_cli(
        "rsa",
        write_file("1abc.dssp", make_dssp_text(("QSGX", [50, 96, 7, 5]))),
        "--reference",
        "tien",
        "-o",
        "t.csv",
    )
    return pd.read_csv("t.csv")


def test_max_asa_column_is_the_default_reference(tien_table, run_cli):
    result = run_cli("convert", "t.csv", "--to", "asa")
    assert [row["asa"] for row in result.rows] == ["50", "96", "7", "5"]
    assert [row["source"] for row in result.rows] == ["tien", "tien", "tien", ""]
    assert "Reference: the table's max_asa" in result.stderr
    assert triasa.convert(tien_table[["rsa", "max_asa"]], "asa").asa[1] == 96
    assert triasa.convert(tien_table.drop(columns="rsa"), "rsa").rsa[1] == 96 / 155


def test_a_named_reference_replaces_the_tables_max_asa(tien_table):
    assert triasa.convert(tien_table, "asa", reference="ahmad").asa[1] == pytest.approx(96 / 155 * 117.2)
    assert triasa.convert(tien_table, "rsa", reference="hoa").rsa[1] == 96 / HOA["QSG"]
    converted = triasa.convert(tien_table.drop(columns="asa"), "rsa", reference="ahmad")
    assert (converted.rsa[1], converted.max_asa[1]) == (pytest.approx(96 / 117.2), 117.2)


@pytest.mark.parametrize("options", [{}, {"from_reference": "tien"}, {"reference": "tien"}])
def test_override_applies_when_converting_to_asa(tien_table, options):
    converted = triasa.convert(tien_table, "asa", override={"QSG": 310}, **options)
    assert list(converted.asa) == [50, 192, 7, 5]
    assert list(converted.source[:2]) == ["tien", "override"]


def test_dataframe_columns_of_mixed_types():
    columns = {
        "position": [52, "52A", 53.0],
        "aa": list("QSG"),
        "asa": [45, "15,5", 26.0],
        7: ["x", 1.5, None],
    }
    converted = triasa.convert(pd.DataFrame(columns), "rsa", reference="tien")
    assert list(converted.rsa) == [0.2, 0.1, 0.25]
    assert list(converted["7"]) == ["x", 1.5, None]
    assert list(triasa.convert(pd.DataFrame(columns), "rsa").context) == [".QS", "QSG", "SG."]
    with pytest.raises(triasa.TriasaError, match="row 2: asa 'big' is not a number"):
        triasa.convert(pd.DataFrame({"context": ["QSG"] * 2, "asa": [1, "big"]}), "rsa")
