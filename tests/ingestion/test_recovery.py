"""Loads that are killed, run out of disk space or lose a worker."""

import gzip
import itertools
import os
import random
import resource
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import duckdb
import pytest

from support.interrupted_loads import count_complete_entries, create_release_files, start_ingest
from support.loads import make_tripeptide_dssp
from triasa.batch import workers
from triasa.core import limits
from triasa.core.errors import DatabaseError
from triasa.ingestion.session import DatabaseSession

PRINT_AFTER_COMMIT = "extend_method(PendingCommit, 'commit_changes', lambda *_: print(flush=True))"
FILL_DISK_AFTER_COMMIT = """
import resource
limit_file_size = lambda *_: resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))
extend_method(PendingCommit, 'commit_changes', limit_file_size)
"""
CRASH_ON_ONE_FILE = """
import os, sys
from triasa.batch.measurement import measure_batch
from triasa.files.discovery import expand_archive

def measure_or_crash(files, options):
    if any(member.name == "e0007" and not member.error for file in files for member in expand_archive(file)):
        signal.raise_signal(signal.SIGKILL)
    return measure_batch(files, options)

mock.patch("triasa.ingestion.run.measure_batch", measure_or_crash).start()
mock.patch("triasa.batch.workers._MIN_COST_TO_FORK", 0).start()
os.register_at_fork(before=lambda: print("forked", file=sys.stderr))
"""


def test_signals_lose_and_duplicate_nothing(db, entry_directory, expected_release, tmp_path):
    generator, entry_count = random.Random(1), 0
    for signal_number in (signal.SIGKILL, signal.SIGINT, signal.SIGTERM):
        with start_ingest(entry_directory, setup=PRINT_AFTER_COMMIT, stdout=subprocess.PIPE) as process:
            process.stdout.readline()
            time.sleep(generator.uniform(0, 0.1))
            # A terminal sends SIGINT to the process group. Otherwise the workers must detect the exit.
            (os.killpg if signal_number == signal.SIGINT else os.kill)(process.pid, signal_number)
            messages = process.stderr.read()  # returns once every worker has exited too
        assert process.returncode != 0
        assert "Traceback" not in messages
        assert entry_count < (entry_count := count_complete_entries(db)) < 300
    summary = db.ingest(entry_directory)
    assert (summary.loaded, summary.unchanged) == (300 - entry_count, entry_count)
    assert create_release_files(db, tmp_path / "release") == expected_release


def test_full_disk_gives_one_line_and_loses_nothing(db, entry_directory, expected_release, tmp_path):
    with start_ingest(entry_directory, setup=FILL_DISK_AFTER_COMMIT) as process:
        [message] = process.stderr.read().splitlines()
    assert process.returncode == 1
    assert message.startswith("error: triasa.duckdb: ")
    assert 0 < count_complete_entries(db) < 300
    db.ingest(entry_directory)
    assert create_release_files(db, tmp_path / "release") == expected_release


@pytest.mark.parametrize("is_archive", [False, True])
def test_file_that_crashes_worker_is_reported(db, entry_directory, is_archive):
    path = shutil.make_archive("entries", "gztar", entry_directory) if is_archive else entry_directory
    environment = os.environ | {"PYTHONWARNINGS": "always::DeprecationWarning"}
    with start_ingest(path, "--jobs", 1, setup=CRASH_ON_ONE_FILE, env=environment) as process:
        messages = process.stderr.read()
    errors = [line.rpartition("/")[2] for line in messages.splitlines() if line.startswith("error: ")]
    assert errors == [f"e0007.dssp: {workers.CRASH_MESSAGE}"]
    assert [line for line in messages.splitlines() if "fork" in line] == ["forked"]
    assert count_complete_entries(db) == 299


def test_workers_give_same_release(db, entry_directory, expected_release, tmp_path, monkeypatch):
    monkeypatch.setattr(workers, "_MIN_COST_TO_SPAWN", 0)
    monkeypatch.setattr("triasa.batch.executors.is_fork_safe", lambda: False)
    db.ingest(entry_directory, jobs=2)
    assert create_release_files(db, tmp_path / "release") == expected_release


def test_write_while_connection_is_suspended_is_detected(db, write_file):
    session = DatabaseSession(db.path)
    with pytest.raises(DatabaseError, match="another process wrote"), session.suspend_threads():
        db.ingest(write_file("1abc.dssp", make_tripeptide_dssp()))
    session.close()


def test_file_over_size_limit_is_refused_in_bounded_memory(db, write_file):
    gzip_member = gzip.compress(bytes(1 << 24))
    compressed_path = write_file("large.pdb.gz", gzip_member * (8 * limits.MAX_FILE_BYTES >> 24))
    sparse_path = write_file("large.dssp", "")
    os.truncate(sparse_path, 8 * limits.MAX_FILE_BYTES)
    setup = f"import resource; resource.setrlimit({resource.RLIMIT_DATA}, (2 << 30, 2 << 30))"
    with start_ingest(compressed_path, sparse_path, "--jobs", 1, setup=setup) as process:
        assert process.stderr.read().count("exceeds the limit of 1,024 MiB") == 2


@pytest.mark.external
def test_kill_at_each_fsync_leaves_entries_complete(db, empty_database):
    """A kill at a random time seldom hits a commit. This table is large enough for DuckDB's bulk write."""
    query = "SELECT 'e' || range // 200 AS entry_id, 'A' AS aa, range % 99 AS asa FROM range(700000)"
    with duckdb.connect() as connection:
        connection.sql(query).write_parquet("rows.parquet")
    entry_counts = set()
    for fsync_number in itertools.count(1):
        Path(f"{db.path}.wal").unlink(missing_ok=True)
        shutil.copy(empty_database, db.path)
        injection = f"inject=fdatasync:signal=KILL:when={fsync_number}"
        strace = ["strace", "-f", "-o", os.devnull, "-e", "fdatasync", "-e", injection]
        command = [*strace, sys.executable, "-m", "triasa", "ingest", "rows.parquet"]
        process = subprocess.run(command, capture_output=True)
        entry_counts.add(count_complete_entries(db))
        if process.returncode == 0:
            break
        assert process.returncode == -signal.SIGKILL, process.stderr
    assert entry_counts == {0, 3500}
