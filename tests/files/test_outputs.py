import gzip
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support.structures import build_peptide, format_pdb
from triasa.core import resources
from triasa.core.errors import TriasaError, UsageError
from triasa.files.atomic import write_directory_atomically, write_file_atomically
from triasa.files.outputs import check_output_paths

RESIDUE_TABLE = "entry_id,chain,resnum,icode,aa,asa\n1abc,A,1,,A,5\n"
RESULT_COLUMNS = ["entry_id", "chain", "resnum", "icode", "aa", "asa", "max_asa", "source", "rsa"]

INTERRUPTED_WRITE_SCRIPT = """
import time
from pathlib import Path
from triasa.files import atomic

atomic.install_termination_handler()
with (
    atomic.write_file_atomically(Path("out.csv")) as file,
    atomic.write_directory_atomically(Path("release")) as directory,
    atomic.reserve_temporary_path(Path("new.duckdb")) as database,
):
    for path in file, directory / "table.tsv", database, Path(f"{database}.wal"):
        path.write_text("new")
    print(flush=True)
    for _ in range(1000):
        time.sleep(0.01)
"""


@pytest.mark.parametrize("name", ["in/areas.csv", "in/sub/areas.tsv.gz", "in/areas.xlsx", "in/model.pdb"])
def test_data_in_input_directory_is_protected(write_file, name):
    write_file(name, RESIDUE_TABLE)
    Path("link").symlink_to("in")
    for output, directory in ((name, "in"), (name, "link"), (name.replace("in/", "link/"), ".")):
        with pytest.raises(UsageError, match="data in the input directory"):
            check_output_paths([output], [directory])


def test_earlier_result_in_input_directory_may_be_overwritten(write_file):
    write_file("in/rsa.csv", ",".join(f'"{name}"' for name in RESULT_COLUMNS) + "\n")
    write_file("in/rsa.tsv.gz", gzip.compress("\t".join(RESULT_COLUMNS).encode()))
    pq.write_table(pa.table({name: [1] for name in RESULT_COLUMNS}), "in/rsa.parquet")
    for path in list(Path("in").iterdir()):
        with pytest.raises(UsageError, match="an input of this command"):
            check_output_paths([path], [path])
        with write_file_atomically(path, ["in"]) as temporary_path:
            temporary_path.write_text("new")
        assert path.read_text() == "new"


def test_release_files_are_protected(write_file):
    release = Path(shutil.copytree(resources.BUNDLED_RELEASE, "release"))
    Path("link.tsv").symlink_to(release / "reference.tsv")
    for path in (*release.iterdir(), Path("link.tsv")):
        with pytest.raises(UsageError, match="a file of a release"), write_file_atomically(path):
            pass
    check_output_paths([write_file("release/notes.csv", "a\n")])


def test_two_outputs_must_differ(write_file):
    Path("link.csv").symlink_to("out.csv")
    for duplicate in ("out.csv", "sub/../out.csv", "link.csv"):
        with pytest.raises(UsageError, match="two outputs"):
            check_output_paths(["out.csv", None, duplicate])
    check_output_paths([os.devnull, os.devnull, None, None])


def test_failed_write_keeps_previous_content(write_file, tmp_path):
    path = write_file("out.csv", "old")
    with pytest.raises(TriasaError, match="cannot write"), write_file_atomically(path) as temporary_path:
        temporary_path.write_text("new")
        raise OSError("disk full")
    with pytest.raises(ZeroDivisionError), write_directory_atomically(Path("out")) as temporary_path:
        (temporary_path / "file").write_text("new")
        raise ZeroDivisionError
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")


def test_sigterm_removes_temporary_paths(write_file, tmp_path):
    path = write_file("out.csv", "old")
    command = [sys.executable, "-c", INTERRUPTED_WRITE_SCRIPT]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        assert len(list(tmp_path.glob(".partial-*"))) == 4
        process.terminate()
        assert process.wait(timeout=5) == -signal.SIGTERM
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")


@pytest.mark.parametrize("command", ["rsa", "atoms", "interface", "interface --summary", "ensemble"])
def test_command_overwrites_earlier_result_but_no_residue_table(write_file, run_cli, command):
    atoms = build_peptide("AGA") + build_peptide("AGA", "B", shift=(0, 0, 5))
    path = write_file("in/model.pdb", format_pdb(atoms))
    run_cli(*command.split(), path, "-o", "in/result.csv")
    table = write_file("in/areas.csv", RESIDUE_TABLE)
    run_cli("rsa", "in", "-o", "in/result.csv")
    assert "data in the input directory" in run_cli("rsa", "in", "-o", table, status=2).stderr
    assert table.read_text() == RESIDUE_TABLE
