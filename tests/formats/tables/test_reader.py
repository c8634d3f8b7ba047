"""Tables as spreadsheets save them give the clean file's result, or a message that names the cause."""

import csv
import io
from datetime import date

import openpyxl
import pyarrow as pa
import pyarrow.parquet
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import triasa
from triasa.core.errors import InputError
from triasa.formats.tables import delimited
from triasa.formats.tables.id_lists import read_structure_ids
from triasa.formats.tables.metadata import read_metadata_file
from triasa.formats.tables.reader import read_table


def use_decimal_comma(text):
    return text.replace(",", ";").replace(".5", ",5")


TEXT_VARIANTS = {
    "clean": lambda text: text,
    "tabs": lambda text: text.replace(",", "\t"),
    "spaces": lambda text: text.replace(",", "   "),
    "decimal comma": use_decimal_comma,
    "byte-order mark": lambda text: "\ufeff" + text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "upper-case header": lambda text: text.split("\n")[0].upper() + text[text.index("\n") :],
    "padding": lambda text: text.replace(",", " , "),
    "quotes": lambda text: "".join('"' + line.replace(",", '", "') + '"\n' for line in text.splitlines()),
    "padded quotes": lambda text: "".join(
        '"' + line.replace(",", '" , "') + '"\n' for line in text.splitlines()
    ),
    "quoted tabs": lambda text: "".join(
        '"' + line.replace(",", '"\t"') + '"\n' for line in text.splitlines()
    ),
    "empty rows": lambda text: "\n" + text.replace("\n", "\n\n,,\n  \n"),
    "title": lambda text: "Areas, by aa; from 2004\n\n" + text,
    "trailing separators": lambda text: text.replace("\n", ",,\n"),
    "no last newline": str.rstrip,
}
each_variant = pytest.mark.parametrize("transform", TEXT_VARIANTS.values(), ids=TEXT_VARIANTS)


@each_variant
def test_residue_table(db, write_file, transform):
    text = "entry_id,chain,position,aa,asa\n1e10,1,2,F,3\n1e10,1,1,T,12.5\n1e10,1,4,T,0\nNAN,T,1,F,7\n"
    assert not db.ingest(write_file("t.csv", transform(text))).failed
    assert db.sql(
        "SELECT entry_id, chain, position, context, asa, beside_break FROM residues"
    ).values.tolist() == [
        ["1e10", "1", 1, ".TF", 12.5, False],
        ["1e10", "1", 2, "TF.", 3, True],
        ["1e10", "1", 4, ".T.", 0, True],
        ["NAN", "T", 1, ".F.", 7, False],
    ]


@each_variant
def test_metadata(write_file, transform):
    rows = read_metadata_file(
        write_file("m.csv", transform("entry_id,method,resolution\n1E10,x-ray,1.5\nINF,NMR,NA\n"))
    ).rows
    assert [(row["entry_id"], row["method"], row["resolution"]) for row in rows.to_pylist()] == [
        ("1e10", "X-RAY DIFFRACTION", 1.5),
        ("INF", "NMR", None),
    ]


@each_variant
def test_reference_table(write_file, transform):
    reference = triasa.Reference(
        write_file("r.csv", transform("context,max_asa\nNAN,100.5\ninf,90\n.MK,250\n"))
    )
    assert [reference[context] for context in ("NAN", "INF", ".MK", "AGA")] == [100.5, 90, 250, 78.7]


@each_variant
def test_table_to_convert(write_file, transform):
    rows = triasa.convert(
        write_file("t.csv", transform("id,position,aa,asa\nx,1,A,64.5\nx,2,G,26\n")), "rsa", reference="tien"
    )
    assert rows.values.tolist() == [["x", "1", "A", 64.5, 129, 0.5], ["x", "2", "G", 26, 104, 0.25]]


@pytest.mark.parametrize(
    "text",
    ["1ABC\n\n2def # why\n", "1abc, pdb_00002def", "Set of 2024\n1abc;2def", "name,PDB ID\nx,1abc\ny,2DEF\n"],
)
def test_read_structure_ids(write_file, text):
    assert read_structure_ids(write_file("ids.txt", text)) == ["1abc", "2def"]


def read_rows(path, required=("aa",)):
    return [list(row.values()) for row in read_table(path, required).data.to_pylist()]


def test_other_encodings_are_rejected(write_file):
    with pytest.raises(InputError, match=r"t\.csv: not UTF-8"):
        read_rows(write_file("t.csv", "aa,asa\nA,2\n".encode("utf-16")))
    with pytest.raises(InputError, match=r"t\.csv: not UTF-8"):
        read_rows(write_file("t.csv", "aa,note\nA,protéine\n".encode("cp1252")))


@settings(max_examples=60)
@given(
    notes=st.lists(st.text('ab,"\n ', max_size=6).map(lambda text: f"n{text}n"), min_size=1, max_size=30),
    separator=st.sampled_from(",;\t"),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
)
def test_small_blocks_match_the_csv_module(tmp_path_factory, notes, separator, line_end):
    expected = [["A", note] for note in notes]
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator=line_end, quoting=csv.QUOTE_ALL).writerows(expected)
    path = tmp_path_factory.getbasetemp() / "quoted.csv"
    path.write_bytes(f"aa{separator}note{line_end}{text.getvalue()}".encode())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited, "_HEAD_BYTES", 10)
        patch.setattr(delimited, "_BLOCK_BYTES", 25)
        assert read_rows(path) == expected
        assert read_table(path, ["aa"]).row_numbers.tolist() == list(range(2, len(notes) + 2))


def test_a_million_rows_with_cr_line_ends(write_file):
    path = write_file("t.csv", "position,aa,asa\r" + "".join(f"{i},A,12.5\r" for i in range(1_000_000)))
    assert read_table(path, ["aa"]).parse_numbers("position").tolist() == list(range(1_000_000))


UNBALANCED_QUOTES = {
    "open to the end": ['"left open', "x", "x"],
    "open in the last row": ['"left open'],
    "opened twice": ['"one', "x", '"two'],
    "ditto marks": ['"', '"', "x"],
    "closed by an inch sign": ['"one', "x", 'disk 5"'],
    "open beyond the first block": ['"left open', *["x" * 40] * 120_000],
}


@pytest.mark.parametrize("notes", UNBALANCED_QUOTES.values(), ids=UNBALANCED_QUOTES)
def test_an_open_quote_is_an_error_in_csv_and_text_in_tsv(write_file, notes):
    rows = [["aa", "asa", "note"], *(["A", "1", note] for note in ["first", *notes])]
    with pytest.raises(InputError, match=r"t\.csv: row 3: a quote"):
        read_rows(write_file("t.csv", "".join(",".join(row) + "\n" for row in rows)))
    assert read_rows(write_file("t.tsv", "".join("\t".join(row) + "\n" for row in rows))) == rows[1:]


def test_a_quote_inside_a_cell_is_text(write_file):
    path = write_file("t.csv", 'aa,note\nA,5" disk\nG,"big" effect\nW,"two\nlines"\n')
    assert read_rows(path) == [["A", '5" disk'], ["G", '"big" effect'], ["W", "two\nlines"]]


@pytest.mark.parametrize("row", ["2    G        7", "2 G  7", '2 "G" 7'])
def test_a_blank_cell_between_spaces_is_an_error(write_file, row):
    with pytest.raises(InputError, match=r"row 3 has 3 cells, but the header has 4; spaces"):
        read_rows(write_file("t.txt", f"pos  aa  asa  bfactor\n1    A   12   30\n{row}\n"))


def create_workbook(sheets, merged_ranges=()):
    workbook = openpyxl.Workbook()
    workbook.remove(workbook.active)
    for name, rows in sheets.items():
        sheet = workbook.create_sheet(name)
        for row in rows:
            sheet.append(row)
    for cell_range in merged_ranges:
        sheet.merge_cells(cell_range)
    workbook.save(content := io.BytesIO())
    return content.getvalue()


def test_a_workbook_gives_the_rows_of_its_csv(write_file):
    rows = [["Table S1"], [], ["id", "chain", "pos", "aa", "asa"], ["1abc", 1, 1, "Q", 0.1 + 0.2]]
    rows += [[None, None, 2, "S", 95.5], [], ["2abc", "A", 7, "G", 40]]
    content = create_workbook({"Legend": [["Areas"]], "Data": rows}, ["A4:A5", "B4:B5"])
    text = "id,chain,pos,aa,asa\n1abc,1,1,Q,0.3\n1abc,1,2,S,95.5\n2abc,A,7,G,40\n"
    assert read_rows(write_file("t.xlsx", content)) == read_rows(write_file("t.csv", text))
    assert read_table(write_file("t.xlsx", content), ["aa"]).row_numbers.tolist() == [4, 5, 7]


def test_workbook_dates_and_ids(write_file):
    header = ["pdb", "deposited"]
    path = write_file("m.xlsx", create_workbook({"Data": [header, ["1abc", date(2004, 3, 5)]]}))
    assert read_metadata_file(path).rows["deposited"].to_pylist() == [date(2004, 3, 5)]
    with pytest.raises(InputError, match="a spreadsheet turned into a number"):
        read_metadata_file(write_file("m.xlsx", create_workbook({"Data": [header, [2e35, None]]})))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (create_workbook({"A": [["aa", "rsa"]], "B": [["aa", "rsa"]]}), "sheets 'A' and 'B' both have"),
        (create_workbook({"A": [["aa", "other"]], "B": []}), "no column named rsa"),
        (create_workbook({"A": [["aa", "RSA (%)"], ["A", 0.45]]}), "fractions that are displayed in percent"),
        (create_workbook({"A": [["aa", "rsa"]]})[:900], "not a readable .xlsx workbook"),
        (b"aa,rsa\nA,1\n", "not a readable .xlsx workbook"),
    ],
    ids=["two sheets", "no sheet", "percent format", "truncated", "text"],
)
def test_workbook_errors(write_file, content, cause):
    with pytest.raises(InputError, match=rf"t\.xlsx: .*{cause}"):
        triasa.convert(write_file("t.xlsx", content), "asa", reference="tien", percent=True)


def test_a_distant_workbook_cell_is_refused(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active["A1"], workbook.active["XFD1000000"] = "aa", "x"
    workbook.save(tmp_path / "t.xlsx")
    with pytest.raises(InputError, match="extends to cell XFD1000000"):
        read_rows(tmp_path / "t.xlsx")


@pytest.mark.parametrize("target", [b"entryx", b"remark"])
def test_invalid_utf8_in_parquet_is_an_input_error(write_file, target):
    table = pa.table({"entry_id": ["entryx"], "aa": ["A"], "asa": [1.0], "remark": [""]})
    pyarrow.parquet.write_table(table, content := io.BytesIO(), compression="none", store_schema=False)
    with pytest.raises(InputError, match=r"t\.parquet: .*not UTF-8"):
        read_rows(write_file("t.parquet", content.getvalue().replace(target, b"\xff" + target[1:])))


@pytest.mark.parametrize(("cells", "cause"), [([b"\xff"], "is not UTF-8"), ([["A"]], "has type list")])
def test_unusable_parquet_types_are_input_errors(tmp_path, cells, cause):
    pyarrow.parquet.write_table(pa.table({"aa": cells, "asa": [1.0]}), path := tmp_path / "t.parquet")
    with pytest.raises(InputError, match=f"column aa {cause}"):
        triasa.convert(path, "rsa", reference="tien")
