"""Small loads with many commits, and the invariants of a database after an interrupted load."""

import random
import subprocess
import sys

from support.dssp_text import make_dssp_text

RESIDUES_PER_ENTRY = 200

# The executable with small batches and commits. mock.patch raises if a patched name does not exist.
# The SIGINT handler is set because the children of a shell's background job inherit SIG_IGN.
_INGEST_SCRIPT = """
import signal
from unittest import mock
from triasa.cli import app, process

process.configure_process()
signal.signal(signal.SIGINT, signal.default_int_handler)
mock.patch("triasa.ingestion.pending._COMMIT_ROWS", 2000).start()
mock.patch("triasa.batch.measurement._BATCH_FILES", 5).start()

def extend_method(owner, name, callback):
    method = getattr(owner, name)
    setattr(owner, name, lambda *arguments: (method(*arguments), callback(*arguments))[0])

from triasa.ingestion.pending import PendingCommit
{setup}
app.main()
"""


def write_entries(directory, entry_count):
    generator = random.Random(0)
    directory.mkdir()
    for index in range(entry_count):
        sequence = generator.choices("ADGKW", k=RESIDUES_PER_ENTRY)
        areas = [generator.randrange(100) for _ in sequence]
        (directory / f"e{index:04}.dssp").write_text(make_dssp_text((sequence, areas)))
    return directory


def start_ingest(*arguments, setup="", **popen_options):
    """Start `triasa ingest` in a new session, after the Python statements `setup`."""
    command = [sys.executable, "-c", _INGEST_SCRIPT.format(setup=setup), "ingest", *map(str, arguments)]
    return subprocess.Popen(
        command, stderr=subprocess.PIPE, text=True, start_new_session=True, **popen_options
    )


def count_complete_entries(db):
    """Assert that the maxima are consistent and that no entry is partial."""
    assert db.check() == []
    residue_counts = db.sql("SELECT count(*) AS n FROM residues GROUP BY entry_id").n
    assert set(residue_counts) <= {RESIDUES_PER_ENTRY}
    return len(residue_counts)


def create_release_files(db, directory):
    """Create a release, and return its files' content by name."""
    db.release("1", directory, allow_unknown=True)
    return {path.name: path.read_bytes() for path in directory.iterdir()}
