from datetime import date

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import triasa
from support.dssp_text import (
    EXTENDED_COLUMN_TITLES,
    format_break_line,
    format_dssp_file,
    format_residue_line,
    make_dssp_text,
)
from triasa.batch.measurement import measure_batch
from triasa.files.discovery import InputFile

LINES = [
    format_residue_line(1, -3, "A", "M", 200, phi=360, ss="P"),
    format_residue_line(2, 1000, "A", "a", 0, icode="B", ss="H", phi=172.5, psi=-124.5),
    format_break_line(3),
    format_residue_line(4, 7, "A", "Z", 15),
    format_break_line(5, "!*"),
    format_residue_line(6, 1, "b", "G", 99),
    format_break_line(7, "!*"),
    format_residue_line(8, 9, "A", "W", 1),
]
TEXT = format_dssp_file(LINES)


def measure_file(text, name="x.dssp"):
    data = text.encode() if isinstance(text, str) else text
    [result], row_groups = measure_batch([InputFile(name, size=len(data), data=data, is_explicit=True)])
    return result, row_groups


@pytest.mark.parametrize(
    "text",
    [
        TEXT,
        TEXT.replace("\n", "\r\n"),
        TEXT.rstrip(),
        TEXT + "\n\n",
        "\ufeff" + TEXT,
        TEXT.replace("0.0\n    2", "0.0   \n    2"),
        TEXT.replace("H           0   0", "H        1000110002"),  # partners too wide for their columns
    ],
)
def test_fields_are_read_from_every_line_layout(db, write_file, text):
    db.ingest(write_file("x.dssp", text))
    rows = db.table("residues")
    assert rows[
        ["chain", "position", "resnum", "icode", "context", "asa", "ss", "beside_break"]
    ].values.tolist() == [
        ["A", 1, -3, "", ".MC", 200, "P", False],
        ["A", 2, 1000, "B", "MC.", 0, "H", True],
        ["A", 3, 7, "", ".X.", 15, "C", True],
        ["b", 1, 1, "", ".G.", 99, "C", False],
        ["A", 4, 9, "", ".W.", 1, "C", True],
    ]
    np.testing.assert_array_equal(rows[["phi", "psi"]][:2], [[np.nan, -145.5], [172.5, -124.5]])


def test_mkdssp_3_columns_override_chain_and_residue_number(write_file):
    lines = [
        format_residue_line(1, 5, ">", "A", 10) + f"{'AA':>17}{'long':>10}{1:11}{5:11}",
        format_residue_line(2, "--->", ">", "G", 20) + f"{'AA':>17}{'long':>10}{2:11}{123456:11}",
    ]
    rows = triasa.rsa(
        [
            write_file("a.dssp", format_dssp_file(lines, titles=EXTENDED_COLUMN_TITLES)),
            write_file("b.dssp", make_dssp_text(("K", [1]))),
        ]
    )
    assert rows[["chain", "resnum", "context"]].values.tolist() == [
        ["long", 5, ".AG"],
        ["long", 123456, "AG."],
        ["A", 1, ".K."],
    ]


@pytest.mark.parametrize(
    ("text", "expected_date"),
    [("01-JAN-70", date(1970, 1, 1)), ("31-DEC-69", date(2069, 12, 31)), ("         ", None)],
)
def test_header_gives_date_and_program(text, expected_date):
    [entry] = measure_file(format_dssp_file(LINES, date=text))[0].entries
    assert (entry.header.deposited, entry.header.program) == (expected_date, "DSSP NKI version 4.4.0")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (format_dssp_file(LINES, declared_count=6), "cut off: 5 residues, but the header states 6"),
        (make_dssp_text(("AGA", [0, 0, 0])), "every area is 0"),
        (TEXT[:-60], "cut off"),
        (TEXT[:150], "cut off"),
        (TEXT.replace(" 200 ", "**** "), "line 1 has an invalid residue number, ACC"),
        (TEXT.replace(" 200 ", " 2 0 "), "line 1 has an invalid residue number, ACC"),
    ],
)
def test_invalid_file_reports_its_cause(text, cause):
    assert cause in measure_file(text)[0].error


def test_invalid_file_does_not_affect_its_batch(db, write_file):
    for name, text in {
        "a": TEXT,
        "b": TEXT.replace("  99 ", " 9x9 "),
        "c": make_dssp_text(("AG", [3, 4])),
    }.items():
        write_file(f"in/{name}.dssp", text)
    assert len(db.ingest("in").failed) == 1
    assert db.sql("SELECT sum(asa) FROM residues GROUP BY entry_id ORDER BY entry_id").values.tolist() == [
        [315],
        [7],
    ]


TABLE = 'entry_id,chain,position,resnum,icode,aa,asa,ss,phi\n1abc,A,1,5,,M,"12.5",H,-60\n1abc,A,2,6,,K,3,C,\n'
EDITS = st.lists(
    st.tuples(st.floats(0, 1), st.integers(0, 200), st.binary(max_size=3)), min_size=1, max_size=4
)


@settings(max_examples=300)
@given(st.sampled_from([("x.dssp", TEXT), ("x.csv", TABLE), ("x", TEXT)]), EDITS, st.booleans())
def test_corrupted_input_gives_rows_or_a_one_line_error(file, edits, is_short_edit):
    name, text = file
    data = bytearray(text.encode())
    for fraction, length, replacement in edits:
        start = int(fraction * len(data))
        data[start : start + (length % 3 if is_short_edit else length)] = replacement
    result, row_groups = measure_file(bytes(data), name)
    if result.entries:
        [row_group] = row_groups
        row_group.rows.validate(full=True)
        assert len(row_group.rows) == sum(entry.n_residues for entry in result.entries) > 0
    else:
        assert "\n" not in (result.error or result.skipped)
