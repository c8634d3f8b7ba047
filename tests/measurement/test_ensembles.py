"""Ensembles, against `rsa` on each frame, against pandas, and against MDAnalysis."""

import subprocess
import sys

import gemmi
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import corpus
import triasa
from support.structures import HELIX, Atom, build_peptide, format_pdb, format_pdb_records
from support.trajectories import write_trajectory
from triasa.geometry.periodic import MoleculeLayout

SUFFIXES = [".xtc", ".trr", ".dcd", ".nc"]
INCLUDE = "side_chain,polarity,torsions,burial"
DODECAHEDRON = np.array([[60, 0, 0], [0, 60, 0], [30, 30, 42.4264]])
ONE_POINT = 0.35  # Å²; rounding a coordinate can move a surface point


def build_frame(index):
    """A helix that unwinds, a second chain, a ligand and a water."""
    angles = np.add(HELIX, (-8 * index, 30 * index))
    atoms = build_peptide("AKWGDAAEA", angles=angles) + build_peptide("SG", "B", shift=(-1, -5, 1))
    atoms += [Atom(f"C{k}", "LIG", "C", 1, (-4, 1.5 * k, 0), hetero=True) for k in range(3)]
    atoms.append(Atom("O", "HOH", "W", 1, (9, -9, 9), hetero=True))
    return [atom._replace(xyz=np.round(atom.xyz, 2)) for atom in atoms]  # XTC stores 0.01 Å


FRAMES = [build_frame(index) for index in range(5)]
COORDINATES = np.array([[atom.xyz for atom in atoms] for atoms in FRAMES])
MODELS = "".join(f"MODEL\n{format_pdb_records(atoms)}ENDMDL\n" for atoms in FRAMES)


@pytest.fixture
def topology(write_file):
    return write_file("system.pdb", format_pdb(FRAMES[0]))


def wrap_into_box(coordinates, box):
    return coordinates - np.floor(coordinates @ np.linalg.inv(box)) @ box


def test_each_model_equals_rsa_on_that_model(write_file):
    options = {"include": INCLUDE + ",ids", "shield": "ligands", "reference": "tien"}
    actual = triasa.measure_ensemble(write_file("system.pdb", MODELS), per_frame=True, **options)
    assert list(actual.columns[4:7]) == ["aa", "frame", "context"]
    for index, atoms in enumerate(FRAMES):
        expected = triasa.rsa(write_file("frame/system.pdb", format_pdb(atoms)), **options)
        rows = actual[actual.frame == index].drop(columns="frame").reset_index(drop=True)
        pd.testing.assert_frame_equal(rows, expected)
    assert actual.ss.nunique() > 2


def test_statistics_equal_those_of_the_frames(write_file):
    path = write_file("system.pdb", MODELS)
    actual = triasa.measure_ensemble(path, include=INCLUDE, threshold=0.8)
    rows = triasa.measure_ensemble(path, per_frame=True, include=INCLUDE, threshold=0.8)
    rows = rows.assign(helix=rows.ss.isin(list("GHI")), strand=rows.ss.isin(list("BE")))
    groups = rows.groupby(["chain", "resnum"])
    expected = {
        "frame_count": groups.size(),
        **{f"{name}_mean": groups[name].mean() for name in ("asa", "rsa")},
        **{f"{name}_sd": groups[name].std() for name in ("asa", "rsa")},
        **{f"{name}_fraction": groups[name].mean() for name in ("exposed", "helix", "strand")},
        **{name: groups[name].mean() for name in ("side_chain_asa", "polar_asa", "rsa_window")},
    }
    for name, values in expected.items():
        assert actual[name].to_numpy() == pytest.approx(values.to_numpy(), abs=1e-4), name
    assert actual.psi[3] == pytest.approx(HELIX[1] + 60, abs=1)
    assert 0 < actual.helix_fraction.max() < 1


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_wrapped_trajectory_gives_the_areas_of_the_intact_frames(topology, tmp_path, suffix):
    wrapped = wrap_into_box(COORDINATES, DODECAHEDRON)
    path = write_trajectory(tmp_path / f"run{suffix}", wrapped, DODECAHEDRON)
    expected = triasa.measure_ensemble(topology, COORDINATES, per_frame=True, shield="ligands")

    actual = triasa.measure_ensemble(topology, path, per_frame=True, shield="ligands")

    assert actual.asa.to_numpy() == pytest.approx(expected.asa, abs=3 * ONE_POINT)
    assert actual.ss.equals(expected.ss)
    unwrapped = triasa.measure_ensemble(topology, wrapped, per_frame=True, shield="ligands")
    assert (unwrapped.asa - expected.asa).max() > 20


def test_a_split_topology_has_the_contexts_of_the_intact_one(write_file, topology, tmp_path):
    wrapped = wrap_into_box(COORDINATES, DODECAHEDRON)
    split = write_file(
        "split.pdb", format_pdb([a._replace(xyz=xyz) for a, xyz in zip(FRAMES[0], wrapped[0], strict=True)])
    )
    path = write_trajectory(tmp_path / "run.xtc", wrapped, DODECAHEDRON)
    expected = triasa.rsa(topology).context
    assert triasa.measure_ensemble(split, path, stop=1, per_frame=True).context.equals(expected)
    assert not triasa.rsa(split).context.equals(expected)


@settings(max_examples=30)
@given(st.integers(0, 10_000))
def test_joining_restores_a_chain_of_molecules_longer_than_half_the_box(seed):
    random = np.random.default_rng(seed)
    direction = random.normal(size=3)
    intact = np.arange(40)[:, None] * direction / np.linalg.norm(direction) + random.uniform(0, 60, 3)
    order = np.concatenate([np.arange(10) + 10 * k for k in random.permutation(4)])
    actual = wrap_into_box(intact[order], DODECAHEDRON).astype(np.float32)
    MoleculeLayout(np.arange(0, 41, 10), 4).join_molecules(actual, DODECAHEDRON)
    assert actual - actual[0] == pytest.approx(intact[order] - intact[order][0], abs=1e-3)


def test_chains_in_contact_ignore_a_box_that_does_not_fit(topology, tmp_path):
    path = write_trajectory(tmp_path / "fitted.dcd", COORDINATES, np.eye(3) * 16)
    assert triasa.measure_ensemble(topology, path).equals(triasa.measure_ensemble(topology, COORDINATES))


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize(("start", "stop", "step"), [(0, None, 1), (1, 9, 3), (6, None, 2), (3, 4, 50)])
def test_frames_are_numbered_through_all_files(topology, tmp_path, suffix, start, stop, step):
    path = write_trajectory(tmp_path / f"run{suffix}", COORDINATES)
    rows = triasa.measure_ensemble(topology, [path, path], start=start, stop=stop, step=step, per_frame=True)
    totals = triasa.measure_ensemble(topology, COORDINATES, per_frame=True).groupby("frame").asa.sum()
    indices = list(range(10)[start:stop:step])
    assert rows.frame.unique().tolist() == indices
    assert rows.groupby("frame").asa.sum().tolist() == pytest.approx([totals[i % 5] for i in indices], abs=2)


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("cut_bytes", [0, 30, 200])
def test_a_truncated_last_frame_is_reported(topology, tmp_path, capfd, suffix, cut_bytes):
    path = write_trajectory(tmp_path / f"run{suffix}", COORDINATES)
    path.write_bytes(path.read_bytes()[: -cut_bytes or None])
    rows = triasa.measure_ensemble(topology, path, start=1)
    assert set(rows.frame_count) == {3 if cut_bytes else 4}
    expected = [f"{path}: its last frame is cut off; the 4 complete frames are kept."] if cut_bytes else []
    assert rows.attrs["warnings"] == expected
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("content", [b"", b"<html>Not found</html>" * 20])
def test_an_unreadable_trajectory_is_named(topology, write_file, run_cli, suffix, content):
    stderr = run_cli("ensemble", topology, write_file(f"run{suffix}", content), status=1).stderr
    assert f"run{suffix}: " in stderr
    assert len(stderr.splitlines()) == 1


def test_argument_errors(topology, tmp_path, run_cli):
    path = write_trajectory(tmp_path / "run.xtc", COORDINATES[:, :20])
    assert (
        f"it has 20 atoms, but {topology} has {len(FRAMES[0])}"
        in run_cli("ensemble", topology, path, status=1).stderr
    )
    assert "select none of the 1 frames" in run_cli("ensemble", topology, "--start", "1", status=2).stderr
    assert "step must be at least 1, got 0" in run_cli("ensemble", topology, "--step", "0", status=2).stderr
    assert "must be one of .xtc" in run_cli("ensemble", topology, topology, status=2).stderr
    with pytest.raises(
        triasa.TriasaError,
        match=r"shape \(frames, atoms, 3\), got \(76, 3\)".replace("76", str(len(FRAMES[0]))),
    ):
        triasa.measure_ensemble(topology, COORDINATES[0])


def test_pictures(write_file, run_cli, tmp_path):
    path = write_file("system.pdb", MODELS)
    rows = run_cli("ensemble", path, "--chain", "A", "--plot", "plot.svg", "--paint", "mean.pdb").rows
    assert "Frame" in (tmp_path / "plot.svg").read_text()
    painted = [residue[0].b_iso for residue in gemmi.read_structure("mean.pdb")[0]["A"]]
    assert painted == pytest.approx([float(row["rsa_mean"]) for row in rows], abs=0.0051)


@pytest.mark.shared
@pytest.mark.external
@pytest.mark.filterwarnings("ignore")
def test_a_solvated_trajectory_equals_mdanalysis_unwrapping(tmp_path):
    import MDAnalysis

    directory = corpus.get_context_directory() / "trajectories"
    files = directory / "adk_oplsaa.gro", tmp_path / "adk_oplsaa.xtc"
    files[1].write_bytes((directory / files[1].name).read_bytes())  # MDAnalysis writes an index beside it
    protein = MDAnalysis.Universe(*map(str, files)).select_atoms("protein")
    reference = MDAnalysis.Universe(str(directory / "adk_oplsaa.gro"))
    # Bonds join the atoms of a residue to its CA, and each C to the next N.
    bonds = [(atom.ix, r.atoms.select_atoms("name CA")[0].ix) for r in protein.residues for atom in r.atoms]
    bonds += zip(protein.select_atoms("name C").ix[:-1], protein.select_atoms("name N").ix[1:], strict=True)
    protein.universe.add_bonds([bond for bond in bonds if bond[0] != bond[1]])
    intact = np.array(
        [MDAnalysis.lib.mdamath.make_whole(protein, inplace=False) for _ in protein.universe.trajectory]
    )
    reference = reference.atoms[protein.ix]
    reference.positions = intact[0]
    expected = triasa.measure_ensemble(reference, intact, per_frame=True)

    for inputs in (files, [protein]):
        actual = triasa.measure_ensemble(*inputs, per_frame=True)
        assert actual[["resnum", "context", "ss"]].equals(expected[["resnum", "context", "ss"]])
        assert actual.asa.to_numpy() == pytest.approx(expected.asa, abs=2 * ONE_POINT)
        assert (actual.asa == expected.asa).mean() > 0.98
    assert len(expected) == 10 * 214
    assert expected.context.str.count(r"\.").sum() == 2 * 10


def test_forked_workers_and_threads_give_the_rows_of_one_worker(write_file, run_cli):
    path = write_file("system.pdb", MODELS * 20)
    code = """
import os, sys
from triasa.cli.app import main
os.register_at_fork(before=lambda: print("forked", file=sys.stderr))
main()
"""
    arguments = ["ensemble", str(path), "--per-frame", "--jobs"]
    expected = run_cli(*arguments, 1).stdout

    process = subprocess.run([sys.executable, "-c", code, *arguments, "3"], capture_output=True, text=True)

    assert process.stderr.count("forked") == 3
    assert process.stdout == run_cli(*arguments, 3).stdout == expected
