"""Behaviour common to all commands: formats, files, exit status and help."""

import io
import json
import subprocess
import sys

import pandas as pd
import pytest
import typer

from support.dssp_text import make_dssp_text
from triasa.cli.app import app

QUERY = "SELECT 'a,\"b\"' AS text, 1.5 AS number, NULL::DOUBLE AS nothing, sum(2) AS total, [1, 2] AS items"


def test_output_formats(db, run_cli):
    assert run_cli("sql", QUERY, "--format", "csv").stdout.splitlines()[1] == '"a,""b""",1.5,,2,"[1, 2]"'
    expected = {"text": 'a,"b"', "number": 1.5, "nothing": None, "total": 2, "items": [1, 2]}
    assert json.loads(run_cli("sql", QUERY, "--format", "json").stdout) == [expected]
    assert run_cli("sql", QUERY, "--format", "table").stdout.splitlines()[2].split()[:3] == [
        'a,"b"',
        "1.5",
        "2",
    ]
    run_cli("sql", QUERY, "-o", "out.parquet")
    assert pd.read_parquet("out.parquet").total[0] == 2


@pytest.mark.parametrize(("format", "expected"), [("csv", "x\n"), ("json", "[]\n"), ("table", "x\n-\n")])
def test_an_empty_result_is_well_formed(db, run_cli, format, expected):
    assert run_cli("sql", "SELECT 1 AS x WHERE false", "--format", format).stdout == expected


def test_a_result_of_several_batches_is_complete(db, run_cli):
    query = "SELECT range AS n, 'r' || range AS name FROM range(300000)"
    for format, read in (("csv", pd.read_csv), ("json", pd.read_json)):
        frame = read(io.StringIO(run_cli("sql", query, "--format", format).stdout))
        assert (len(frame), frame.name.iloc[-1]) == (300_000, "r299999")


def test_sql_reads_an_argument_a_file_or_stdin(db, write_file, run_cli):
    query = "-- settings\nPIVOT settings ON count_unknown USING max(max_resolution);"
    results = (
        run_cli("sql", query[12:]),
        run_cli("sql", write_file("q.sql", "\ufeff" + query)),
        run_cli("sql", "-", input=query),
    )
    assert [result.rows[0]["precomputed"] for result in results] == ["2.5"] * 3
    assert run_cli("sql", "EXPLAIN FROM settings").stdout


@pytest.mark.parametrize(
    "query",
    [
        "DELETE FROM settings",
        "COPY settings TO 'leak.csv'",
        "EXPLAIN ANALYZE COPY settings TO 'leak.csv'",
        "/* */ EXPLAIN (ANALYZE) COPY settings TO 'leak.csv'",
        "ATTACH 'leak.csv' AS other (TYPE duckdb)",
        "SELEKT 1",
        "SELECT error('late') FROM range(3)",
    ],
)
def test_sql_is_read_only_and_fails_in_one_line(db, run_cli, tmp_path, query):
    assert len(run_cli("sql", query, status=1).stderr.splitlines()) == 1
    assert not (tmp_path / "leak.csv").exists()


@pytest.mark.parametrize(
    "command",
    [
        ("convert", "t.csv", "--to", "rsa", "-o", "./t.csv"),
        ("rsa", "1abc.dssp", "--format", "csv", "-o", "1abc.dssp"),
        ("rsa", "1abc.dssp", "--override", "t.csv", "-o", "t.csv"),
        ("sql", "FROM 't.csv'", "-o", "t.csv"),
        ("sql", "q.sql", "--format", "csv", "-o", "q.sql"),
        ("export", "hoa", "--format", "csv", "-o", "triasa.duckdb"),
    ],
)
def test_no_command_overwrites_its_input(db, write_file, run_cli, tmp_path, command):
    write_file("t.csv", "context,asa\nQSG,50\n")
    write_file("1abc.dssp", make_dssp_text(("AG", [1, 1])))
    write_file("q.sql", "SELECT 1")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    run_cli(*command, status=2)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_failed_query_preserves_the_output_file(db, write_file, run_cli):
    path = write_file("out.csv", "old")
    run_cli("sql", "SELECT if(range < 500000, 1, error('late')) FROM range(600000)", "-o", path, status=1)
    assert path.read_text() == "old"


@pytest.mark.parametrize(
    "command",
    [
        "hoa QS",
        "hoa QXG",
        "export nothing",
        "export hoa -o x.doc",
        "settings floor 2",
        "settings flor 1",
        "ingest",
    ],
)
def test_invalid_usage_exits_2(db, run_cli, command):
    assert run_cli(*command.split(), status=2).stderr.startswith("error: ")


def test_triasa_db_selects_the_database(db, run_cli, monkeypatch):
    monkeypatch.setenv("TRIASA_DB", "elsewhere.duckdb")
    assert "elsewhere.duckdb" in run_cli("hoa", "QSG", status=1).stderr


def list_command_paths(command, path=()):
    yield path
    for name, child in getattr(command, "commands", {}).items():
        yield from list_command_paths(child, (*path, name))


@pytest.mark.parametrize("path", list(list_command_paths(typer.main.get_command(app))), ids=" ".join)
def test_every_help_has_an_example(run_cli, path):
    text = " ".join(run_cli(*path, "--help").stdout.split())
    assert " ".join(("triasa", *path)) in text.partition("Example")[2]


def test_output_pipes_into_head(write_file):
    command = [sys.executable, "-m", "triasa", "sql", "FROM range(5000000)"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        assert process.stdout.readline() == "range\n"
        process.stdout.close()
        assert len(process.stderr.read().splitlines()) == 1  # the note on the bundled release


def test_help_imports_no_heavy_library():
    code = "import sys, triasa.cli.app; print(*{'numpy', 'duckdb', 'pyarrow', 'rich'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "\n"
