"""Creating, upgrading and refusing database files."""

import hashlib
import json
import os
import shutil
import subprocess
import sys

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import sqlalchemy as sa

import triasa
from support.dssp_text import make_dssp_text
from support.structures import build_peptide_pdb
from triasa.core import resources
from triasa.database import bundled_tables, tables
from triasa.database.creation import create_database
from triasa.database.revisions import list_revisions

READ_EVERY_RELATION_SCRIPT = """
import duckdb, json, sys
with duckdb.connect(sys.argv[1], read_only=True) as connection:
    names = connection.sql("SELECT table_name FROM information_schema.tables").fetchall()
    rows = {name: connection.sql(f"FROM {name} ORDER BY ALL").fetchall() for (name,) in names}
print(json.dumps([duckdb.__version__, rows], default=str))
"""


def describe_tables(path):
    condition = "table_name IN (SELECT table_name FROM duckdb_tables() WHERE table_name != 'triasa_version')"
    queries = (
        "SELECT table_name, column_index, column_name, data_type, is_nullable, column_default "
        "FROM duckdb_columns()",
        "SELECT table_name, constraint_text FROM duckdb_constraints()",
    )
    with duckdb.connect(path, read_only=True) as connection:
        return [connection.sql(f"{query} WHERE {condition} ORDER BY ALL").fetchall() for query in queries]


def test_migrations_create_declared_tables(empty_database, tmp_path):
    engine = sa.create_engine(f"duckdb:///{tmp_path / 'declared.duckdb'}")
    tables.table_metadata.create_all(engine)
    engine.dispose()
    assert describe_tables(empty_database) == describe_tables(tmp_path / "declared.duckdb")


def test_views_run_without_triasa_and_every_column_has_comment(empty_database):
    with duckdb.connect(empty_database, read_only=True) as connection:
        for (view,) in connection.sql("SELECT view_name FROM duckdb_views() WHERE NOT internal").fetchall():
            connection.sql(f"FROM {view}").fetchall()
        uncommented = connection.sql("""
            FROM (
                SELECT table_name, column_name, comment FROM duckdb_columns() WHERE NOT internal
                UNION ALL SELECT table_name, NULL, comment FROM duckdb_tables()
                UNION ALL SELECT view_name, NULL, comment FROM duckdb_views() WHERE NOT internal
            ) WHERE coalesce(comment, '') = '' AND table_name != 'triasa_version'
        """).fetchall()
    assert uncommented == []


def test_reading_command_upgrades_released_database(released_database_path, empty_database, run_cli):
    def list_macros_and_views(path):
        with duckdb.connect(path, read_only=True) as connection:
            return connection.sql("""
                SELECT function_name FROM duckdb_functions() WHERE NOT internal
                UNION SELECT view_name FROM duckdb_views() WHERE NOT internal ORDER BY 1
            """).fetchall()

    rows = run_cli(
        "sql", "SELECT DISTINCT format, options, measurement_version, standard_options FROM entries"
    ).rows

    assert {tuple(row.values())[:3] for row in rows} >= {("dssp", "", "0"), ("pdb", "", "1")}
    assert len({row["standard_options"] for row in rows}) == 1
    assert describe_tables(released_database_path) == describe_tables(empty_database)
    assert list_macros_and_views(released_database_path) == list_macros_and_views(empty_database)
    database = triasa.connect()
    assert database.settings()["fallback"] == "terminus"
    assert len(database.table("tripeptide_areas")) == len(database.table("bundled_reference")) == 8820


def test_read_only_connection_reads_released_database_without_changing_it(released_database_path, tmp_path):
    original_bytes = released_database_path.read_bytes()
    database = triasa.connect(read_only=True)

    assert database.status()["residues"] == len(database.table("residue_rsa")) == 118
    assert database.check() == []
    assert database.release("1", tmp_path / "release", allow_unknown=True)["observations"] == 101
    assert released_database_path.read_bytes() == original_bytes


def test_failed_upgrade_changes_nothing(released_database_path, run_cli, tmp_path, monkeypatch):
    original_tables = describe_tables(released_database_path)
    latest_revision = list_revisions()[-1]
    monkeypatch.setattr(
        resources, "MIGRATIONS", shutil.copytree(resources.MIGRATIONS, tmp_path / "migrations")
    )
    (resources.MIGRATIONS / "versions" / "9000_later.py").write_text(
        f"from alembic import op\nrevision, down_revision = '9000', '{latest_revision}'\n"
        "def upgrade():\n    op.execute(\"SELECT error('simulated failure')\")\n"
    )

    assert "simulated failure" in run_cli("status", status=1).stderr
    assert describe_tables(released_database_path) == original_tables


def test_bundled_reference_follows_installed_release(db, tmp_path, monkeypatch):
    new_reference = {"context": ["QSG"], "n": [1], "max_asa": [99.0], "source": ["observed"]}
    pq.write_table(pa.table(new_reference), tmp_path / "reference.parquet")
    monkeypatch.setitem(bundled_tables.BUNDLED_FILES, "bundled_reference", tmp_path / "reference.parquet")

    assert len(triasa.connect(db.path, read_only=True).table("bundled_reference")) == 8820
    assert db.arrow("FROM bundled_reference").to_pydict() == new_reference


def test_creation_works_without_writable_cache(write_file, empty_database, tmp_path, monkeypatch):
    cache_path = write_file("file", "") / "cache"  # below a regular file, so not even root can create it
    monkeypatch.setattr("platformdirs.user_cache_path", lambda name: cache_path)

    create_database(tmp_path / "new.duckdb")

    assert describe_tables(tmp_path / "new.duckdb") == describe_tables(empty_database)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["file", "new.duckdb"]


@pytest.mark.parametrize("command", [("status",), ("ingest", "1abc.dssp"), ("settings", "floor", "0")])
@pytest.mark.parametrize(
    ("kind", "message"), [("newer", "newer triasa"), ("foreign", "not a triasa"), ("text", "not a triasa")]
)
def test_other_file_is_refused_unchanged(write_file, empty_database, run_cli, command, kind, message):
    write_file("1abc.dssp", make_dssp_text(("AG", [1, 1])))
    path = write_file("triasa.duckdb", empty_database.read_bytes() if kind == "newer" else "a,b\n1,2\n")
    if kind == "foreign":
        path.unlink()
        with duckdb.connect(path) as connection:
            connection.execute("CREATE TABLE t (x INT)")
    elif kind == "newer":
        with duckdb.connect(path) as connection:
            connection.execute("UPDATE triasa_version SET version_num = 'z'")
    original_bytes = path.read_bytes()

    assert message in run_cli(*command, status=1).stderr
    assert path.read_bytes() == original_bytes


@pytest.mark.parametrize(
    "command",
    [
        "status",
        "check",
        "hoa QSG",
        "sql SELECT(1)",
        "export hoa",
        "settings",
        "settings floor 0",
        "remove 1abc",
    ],
)
def test_command_on_missing_database_creates_nothing(run_cli, tmp_path, command):
    result = run_cli(*command.split(), "--db", "typo.duckdb", status=1)
    assert "typo.duckdb: no such database" in result.stderr
    assert not list(tmp_path.iterdir())


def test_ingest_of_missing_file_creates_nothing(run_cli, tmp_path):
    assert "typo.pdb: No such file" in run_cli("ingest", "typo.pdb", status=1).stderr
    assert not list(tmp_path.iterdir())


def test_locked_database_error_names_process(db, run_cli):
    script = "import duckdb; connection = duckdb.connect('triasa.duckdb'); print(flush=True); input()"
    db.table("hoa")  # an idle Database holds no lock, so the other process can open the file
    with subprocess.Popen(
        [sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as process:
        process.stdout.readline()
        message = run_cli("status", status=1).stderr
        process.communicate(b"\n")
    assert f"locked by another process (PID {process.pid}); wait" in message


@pytest.mark.parametrize("text", ["Service unavailable\n", "HEADER    TEST\nREMARK   1\n"])
def test_invalid_file_over_loaded_structure_keeps_entry(db, write_file, text):
    db.ingest(write_file("1abc.pdb", build_peptide_pdb("AGA")))
    assert db.ingest(write_file("1abc.pdb", text)).failed
    assert db.status()["entries"] == 1


def test_schema_change_requires_new_revision():
    """An existing database gets new views only by being upgraded."""
    scripts = "".join(path.read_text(encoding="utf-8") for path in sorted(resources.SCHEMA.glob("*.sql")))
    assert (list_revisions()[-1], hashlib.sha256(scripts.encode()).hexdigest()[:12]) == (
        "0002",
        "933e96718e3a",
    )


@pytest.mark.external
@pytest.mark.parametrize("origin", ["new", "upgraded"])
def test_duckdb_1_5_reads_every_table_and_view(released_database_path, write_file, origin):
    if origin == "new":
        released_database_path.unlink()
    rows = [f"x,{aa},{asa},{asa + 30},H,{asa % 2}" for asa, aa in enumerate("AGSAGSAGSW" * 5)]
    triasa.connect().ingest(write_file("x.csv", "\n".join(["entry_id,aa,asa,asa_alone,ss,binds_dna", *rows])))

    def read_relations(python):
        command = [python, "-c", READ_EVERY_RELATION_SCRIPT, released_database_path]
        return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)

    version, actual = read_relations(os.environ["DUCKDB_1_5_PYTHON"])
    _, expected = read_relations(sys.executable)

    assert version.startswith("1.5.")
    assert all(expected[name] for name in ("hoa", "interface_residues", "dna_enrichment", "chain_burial"))
    assert actual == expected
