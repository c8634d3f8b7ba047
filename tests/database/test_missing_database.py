"""What `connect` and the commands do before a database exists."""

import re
from pathlib import Path

import pytest

import triasa
from support.dssp_text import make_dssp_text

COOKBOOK = Path(__file__).parents[2] / "docs" / "cookbook.md"


def test_python_and_commands_answer_from_bundled_release(run_cli, tmp_path):
    expected = triasa.Reference()["QSG"]
    database = triasa.connect("triasa.duckdb")

    assert database.sql("SELECT max_asa FROM reference WHERE context = 'QSG'").max_asa[0] == expected
    assert database.hoa("QSG").max_asa[0] == expected
    result = run_cli("hoa", "QSG")
    assert float(result.rows[0]["max_asa"]) == expected
    assert "bundled release" in result.stderr
    assert not list(tmp_path.iterdir())


def test_query_on_residues_answers_from_labelled_sample(run_cli, tmp_path):
    result = run_cli("sql", "SELECT count(*) AS n FROM residues")
    with pytest.warns(UserWarning, match="bundled sample") as warnings:
        entry_count = len(triasa.connect().table("entry_quality"))

    assert int(result.rows[0]["n"]) > 100_000
    assert f"bundled sample of {entry_count} PDB entries" in result.stderr
    assert "release" not in result.stderr
    assert warnings[0].filename == __file__
    assert '"residues"' in run_cli("sql", "FROM residuez", status=1).stderr
    assert not list(tmp_path.iterdir())


def test_cookbook_queries_return_rows_without_database(run_cli):
    queries = re.findall(
        r"^```sql\n(.*?)^```", COOKBOOK.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL
    )
    assert len(queries) >= 10
    for query in queries:
        assert run_cli("sql", query).rows, query


def test_reading_other_missing_file_creates_nothing(write_file, tmp_path):
    database = triasa.connect("mine.duckdb")

    with pytest.raises(triasa.TriasaError, match="no such database"):
        database.hoa("QSG")
    assert database.status()["entries"] == 0
    assert database.settings()["fallback"] == "tripeptide"
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["mine.duckdb", "triasa.duckdb"])
def test_first_change_creates_database(write_file, name):
    database = triasa.connect(name)
    assert database.settings(min_count=0)["min_count"] == 0
    Path(name).unlink()

    database.ingest(write_file("1abc.dssp", make_dssp_text(("QSG", [1, 40, 1]))))

    assert database.hoa("QSG")[["n", "hoa"]].values.tolist() == [[1, 40]]
