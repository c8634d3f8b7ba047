"""The inputs that every measuring function takes, and its summary of omissions."""

import gzip
import io

import gemmi
import pandas as pd
import pytest

import triasa
from support.structures import Atom, build_peptide, format_mmcif, format_pdb, format_pdb_records

DIMER = build_peptide("AWA") + build_peptide("AKA", "B", shift=(0, 0, 5))


@pytest.mark.parametrize(
    "open_file",
    [
        lambda: open("dimer.pdb"),  # noqa: SIM115
        lambda: open("dimer.pdb.gz", "rb"),  # noqa: SIM115
        lambda: gzip.open("dimer.pdb.gz"),  # noqa: SIM115
        lambda: gzip.open("dimer.pdb.gz", "rt"),  # noqa: SIM115
        lambda: io.StringIO(format_pdb(DIMER)),
        lambda: io.BytesIO(format_mmcif(DIMER).encode()),
    ],
)
def test_open_files_give_the_rows_of_their_path(write_file, open_file):
    expected = triasa.rsa(write_file("dimer.pdb", format_pdb(DIMER)))
    write_file("dimer.pdb.gz", gzip.compress(format_pdb(DIMER).encode()))
    with open_file() as stream:
        actual = triasa.rsa(stream)
        assert set(actual.entry_id) == {"dimer" if hasattr(stream, "name") else "structure"}
    pd.testing.assert_frame_equal(actual.iloc[:, 1:], expected.iloc[:, 1:])


@pytest.mark.parametrize("measure", ["rsa", "measure_atoms"])
def test_mixed_inputs_keep_their_order(write_file, measure):
    paths = [write_file(f"{name}.pdb", format_pdb(DIMER)) for name in "cba"]
    rows = getattr(triasa, measure)([paths[0], gemmi.read_structure(str(paths[1])), paths[2]])
    assert rows.entry_id.unique().tolist() == list("cba")
    assert rows.groupby("entry_id").asa.sum().nunique() == 1


@pytest.mark.parametrize(("value", "type_name"), [(None, "NoneType"), (3, "int"), ([b"ATOM"], "bytes")])
def test_an_unsupported_type_is_named(value, type_name):
    with pytest.raises(triasa.TriasaError, match=f"got {type_name}"):
        triasa.rsa(value)


@pytest.mark.parametrize(
    ("name", "message"), [("run.xtc", r"\.xtc trajectory"), ("map.mrc", "unsupported binary")]
)
def test_an_unsupported_format_is_named(write_file, name, message):
    with pytest.raises(triasa.TriasaError, match=f"{name}: .*{message}"):
        triasa.rsa(write_file(name, b"\0\0\x07\xcb" * 20))


def test_one_line_says_what_was_omitted(write_file, run_cli):
    trace = [atom for atom in build_peptide("AAA", "C", shift=(0, 20, 0)) if atom.name == "CA"]
    others = [
        Atom("P", "DA", "D", 1, (30, 0, 0)),
        Atom("ZN", "ZN", "A", 90, (0, 30, 0), hetero=True, element="ZN"),
    ]
    model = f"MODEL\n{format_pdb_records(DIMER + trace + others)}ENDMDL\n"
    path = write_file("a.pdb", model * 3)
    expected = (
        "Omitted: 2 further models, 1 nucleotide, 1 ligand, "
        "3 residues without a full backbone (CA-only: chain 'C')."
    )

    assert run_cli("rsa", path).stderr.splitlines()[1:] == [expected]
    assert run_cli("atoms", path).stderr.splitlines() == [expected]
    attrs = triasa.rsa(path).attrs
    assert (attrs["summary"], attrs["omitted"]["incomplete_chains"]) == (expected, ["C"])
    assert triasa.rsa(write_file("b.pdb", format_pdb(DIMER))).attrs["summary"] == ""
    assert "holds no protein in chain 'D'" in run_cli("rsa", path, "--chain", "A,D", status=1).stderr


def test_atoms_needs_coordinates(write_file, run_cli):
    write_file("in/a.pdb", format_pdb(DIMER))
    write_file("in/areas.csv", "entry_id,aa,asa\nx,A,1\n")
    assert len(run_cli("atoms", "in").rows) == len(DIMER)
    assert "needs coordinates" in run_cli("atoms", "in/areas.csv", status=1).stderr


def test_python_writes_pictures(write_file, tmp_path):
    rows = triasa.rsa(write_file("a.pdb", format_pdb(DIMER)), plot="rsa.svg", paint="painted.cif")
    assert "<svg" in (tmp_path / "rsa.svg").read_text()
    painted = [residue[0].b_iso for chain in gemmi.read_structure("painted.cif")[0] for residue in chain]
    assert painted == pytest.approx(rows.rsa.tolist(), abs=0.0051)
