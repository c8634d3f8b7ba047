"""The commands that need no existing database, through the installed executable."""

import subprocess
import sys
from pathlib import Path

import pytest

from support.structures import HELIX, build_peptide, format_pdb
from triasa.core import resources

EXECUTABLE = Path(sys.executable).with_name("triasa")
DIMER = build_peptide("AQSGW", angles=HELIX) + build_peptide("KVL", "B", angles=HELIX, shift=(6, -6, 0))


@pytest.mark.parametrize(
    ("arguments", "expected_status", "expected_text"),
    [
        ("rsa 1abc.pdb", 0, "\tQSG\t"),
        ("atoms 1abc.pdb", 0, "\tCA\t"),
        ("interface 1abc.pdb --summary", 0, "1abc\tA\tB\t"),
        ("ensemble 1abc.pdb", 0, "1abc\tA\t3\t\tS\t1\t"),
        ("variants mutations.csv --structures 1abc.pdb", 0, "\tok\t"),
        ("dssp 1abc.pdb", 0, "  #  RESIDUE AA STRUCTURE"),
        ("convert areas.csv --to rsa --reference tien", 0, "\t0.5"),
        ("predict a.fasta --model window", 0, "a\t3\tS\t"),
        ("evaluate labels.csv --model window", 0, "accuracy"),
        ("hoa QSG", 0, "QSG\t"),
        ("release verify {release}", 0, "OK: release"),
        ("release diff hoa {release}", 0, "context"),
        ("fetch 1abc -o downloads --mirror {mirror}", 1, "1abc"),
        ("rsa missing.pdb", 1, "missing.pdb: No such file"),
        ("rsa 1abc.pdb --radii bondi", 2, "'--radii'"),
    ],
)
def test_exit_status_and_output(write_file, tmp_path, arguments, expected_status, expected_text):
    write_file("1abc.pdb", format_pdb(DIMER))
    write_file("mutations.csv", "chain,mutation\nA,S3A\n")
    write_file("areas.csv", "aa,asa\nG,52\n")
    write_file("labels.csv", "id,position,aa,asa\na,1,Q,150\na,2,S,0\na,3,G,60\n")
    write_file("a.fasta", ">a\nAQSGW\n")
    words = [
        word.format(release=resources.DATA / "release", mirror=tmp_path.as_uri())
        for word in arguments.split()
    ]

    result = subprocess.run([EXECUTABLE, *words], capture_output=True, text=True, timeout=300)

    assert result.returncode == expected_status, result.stderr
    assert expected_text in result.stdout + result.stderr
    assert not list(tmp_path.glob("*.duckdb"))
