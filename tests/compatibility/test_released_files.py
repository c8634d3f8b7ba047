"""The database (format 0001) and release (format 1) that triasa 0.1.0 wrote remain usable."""

import json
import lzma
import subprocess
import sys
from pathlib import Path

import pytest

import triasa

DATA_DIRECTORY = Path(__file__).parent / "data"
RELEASE_DIRECTORY = DATA_DIRECTORY / "release"
EXPECTED = json.loads(lzma.decompress((DATA_DIRECTORY / "expected.json.xz").read_bytes()))


def run_command(*arguments):
    executable = Path(sys.executable).with_name("triasa")
    result = subprocess.run([executable, *arguments], capture_output=True, text=True, timeout=120)
    assert result.returncode == 0, result.stderr
    return result.stdout


def extract_database(directory):
    path = directory / "database.duckdb"
    path.write_bytes(lzma.decompress((DATA_DIRECTORY / "database.duckdb.xz").read_bytes()))
    return triasa.connect(path)


def assert_rows_equal(actual_rows, expected):
    """Compare the columns in `expected`, ignoring row order, added columns and floating-point noise."""

    def normalize_value(value):
        return round(value, 8) if isinstance(value, float) else value

    def sort_rows(rows):
        # The JSON round trip converts dates to the strings that `expected` holds.
        rows = [list(map(normalize_value, row)) for row in json.loads(json.dumps(rows, default=str))]
        return sorted(rows, key=lambda row: [(value is not None, value) for value in row])

    projected_rows = [[row[column] for column in expected["columns"]] for row in actual_rows]
    assert sort_rows(projected_rows) == sort_rows(expected["rows"])


def assert_relation_equal(database, name, expected):
    assert_rows_equal(database.arrow(f'SELECT * FROM "{name}"').to_pylist(), expected)


@pytest.fixture
def database(tmp_path):
    return extract_database(tmp_path)


@pytest.fixture(scope="module")
def unmodified_database(tmp_path_factory):
    return extract_database(tmp_path_factory.mktemp("database"))


@pytest.mark.parametrize("name", EXPECTED["relations"])
def test_table_or_view_has_released_rows(unmodified_database, name):
    assert_relation_equal(unmodified_database, name, EXPECTED["relations"][name])


def test_status_has_released_counts(unmodified_database):
    assert unmodified_database.status().items() >= EXPECTED["status"].items()


def test_settings_have_released_values(unmodified_database):
    assert unmodified_database.settings().items() >= EXPECTED["settings"].items()


def test_check_reports_no_problems(unmodified_database):
    assert unmodified_database.check() == []


def test_ingest_updates_maxima(database):
    summary = database.ingest(DATA_DIRECTORY / "9new.dssp", jobs=1)

    assert (summary.loaded, summary.failed) == (1, [])
    assert_relation_equal(database, "hoa", EXPECTED["hoa_after_ingest"])
    assert database.check() == []


def test_remove_updates_maxima(database):
    database.remove("1aaa")

    assert_relation_equal(database, "hoa", EXPECTED["hoa_after_remove"])
    assert database.check() == []


def test_release_verifies():
    run_command("release", "verify", RELEASE_DIRECTORY)


def test_reference_reads_release():
    reference = triasa.Reference(RELEASE_DIRECTORY)

    assert reference.label.endswith(" 1.0")
    assert_rows_equal(reference.table().to_dict("records"), EXPECTED["release_reference"])


def test_diff_compares_old_release_with_new_release(database, tmp_path):
    database.remove("1aaa")
    database.release("2.0", tmp_path / "release", allow_unknown=True)

    output = run_command("release", "diff", RELEASE_DIRECTORY, tmp_path / "release", "--format", "json")

    assert_rows_equal(json.loads(output), EXPECTED["diff_after_remove"])
