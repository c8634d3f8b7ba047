import csv
import gc
import io
import shutil

import pytest
from hypothesis import settings
from typer.testing import CliRunner

import triasa
from triasa.cli.app import app
from triasa.database.creation import create_database

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
gc.set_threshold(50_000, 20, 100)  # frequent collections of a large heap slow the tests


@pytest.fixture(scope="session")
def empty_database(tmp_path_factory):
    create_database(path := tmp_path_factory.mktemp("empty") / "empty.duckdb")
    return path


@pytest.fixture
def write_file(tmp_path, monkeypatch):
    """Change to an empty working directory, and return a function that writes a file into it."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("TRIASA_DB", raising=False)

    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def db(write_file, empty_database, tmp_path):
    """An empty database where the commands look for one."""
    return triasa.connect(shutil.copy(empty_database, tmp_path / "triasa.duckdb"))


@pytest.fixture
def run_cli(write_file):
    """Run a command and check its exit status. The result's `rows` are its TSV output."""

    def run_command(*arguments, status=0, input=None):
        result = CliRunner().invoke(app, list(map(str, arguments)), input=input, catch_exceptions=False)
        assert result.exit_code == status, result.output
        result.rows = list(csv.DictReader(io.StringIO(result.stdout), delimiter="\t"))
        return result

    return run_command
