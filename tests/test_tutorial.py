"""The tutorial's commands print what it shows, on the real entries."""

import gzip
import os
import re
import subprocess
import sys
from pathlib import Path

import gemmi
import pytest

import corpus

TUTORIAL = Path(__file__).parent.parent / "docs" / "tutorial.md"
COMMAND = re.compile(r"^\$ (.*)\n((?:(?!\$ |```).*\n)*)", re.MULTILINE)


def write_fetched_entries(entry_ids, directory):
    """Stands in for `triasa fetch`, which needs the network."""
    directory.mkdir()
    for entry_id in entry_ids:
        structure = gemmi.read_structure(str(corpus.get_structure_directory() / f"{entry_id}.pdb"))
        structure.setup_entities()
        text = structure.make_mmcif_document().as_string()
        (directory / f"{entry_id}.cif.gz").write_bytes(gzip.compress(text.encode()))


def run_tutorial(directory):
    """Yield each command, the output that the tutorial shows, and the actual output."""
    (fetch_command, _), *commands = COMMAND.findall(TUTORIAL.read_text(encoding="utf-8"))
    write_fetched_entries(re.findall(r"\b\d\w{3}\b", fetch_command), directory / "structures")
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    environment.pop("TRIASA_DB", None)
    for command, expected in commands:
        process = subprocess.run(
            ["bash", "-o", "pipefail", "-c", command],
            cwd=directory,
            env=environment,
            capture_output=True,
            text=True,
        )
        assert process.returncode == 0, f"{command}\n{process.stderr}"
        yield command, expected, process.stdout


@pytest.mark.shared
def test_tutorial_output(tmp_path):
    results = list(run_tutorial(tmp_path))
    assert len(results) > 10
    for command, expected, actual in results:
        assert actual.split() == expected.split(), command
