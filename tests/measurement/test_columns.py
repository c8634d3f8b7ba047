"""The `--include` groups, against the same values derived from the table of atoms."""

import numpy as np
import pandas as pd
import pytest

import corpus
import triasa
from support.dssp_text import make_dssp_text
from support.structures import HELIX, build_peptide, format_mmcif, format_pdb, format_pdb_records

ALL_GROUPS = "side_chain,polarity,torsions,confidence,burial,ids"
SEQUENCE = "MGKWDSNRAG"
ATOMS = build_peptide(SEQUENCE, angles=HELIX)
ATOMS.append(ATOMS[-1]._replace(name="OXT", xyz=np.add(ATOMS[-1].xyz, (0, 2.2, 0))))
PREDICTED_TITLE = "TITLE     ESMFOLD V1 PREDICTION FOR INPUT\n"


def format_with_b_factors(values):
    lines = format_pdb_records(ATOMS).splitlines(keepends=True)
    return "".join(
        f"{line[:60]}{values[a.resnum - 1]:6.2f}{line[66:]}" for line, a in zip(lines, ATOMS, strict=True)
    )


def test_columns_come_in_the_documented_order(write_file, run_cli):
    rows = run_cli(
        "rsa", write_file("a.pdb", format_pdb(ATOMS)), "--include", "IDS", "--include", ALL_GROUPS
    ).rows
    assert " ".join(list(rows[0])[10:]) == (
        "rsa complete side_chain_asa backbone_asa side_chain_rsa polar_asa apolar_asa phi psi b_factor plddt "
        "exposed rsa_window resname label_chain label_seq_id"
    )


@pytest.mark.parametrize("element", [None, ""])
def test_partial_areas_are_sums_of_atoms(write_file, element):
    path = write_file("a.pdb", format_pdb([atom._replace(element=element) for atom in ATOMS]))
    rows, atoms = triasa.rsa(path, include=ALL_GROUPS), triasa.measure_atoms(path)
    is_side_chain = ~atoms.atom.isin(["N", "CA", "C", "O", "OXT"]) | (
        (atoms.aa == "G") & (atoms.atom == "CA")
    )
    is_polar = atoms.atom.str[0].isin(["N", "O"])
    masks = {"side_chain": is_side_chain, "backbone": ~is_side_chain, "polar": is_polar, "apolar": ~is_polar}
    for name, mask in masks.items():
        expected = (atoms.asa * mask).groupby(atoms.resnum).sum()
        assert rows[f"{name}_asa"].to_numpy() == pytest.approx(expected, abs=0.016), name
    assert atoms.element.tolist() == [atom.name[0] for atom in ATOMS]
    assert rows.phi[1:].to_numpy() == pytest.approx(HELIX[0], abs=0.2)
    assert rows.psi[:-1].to_numpy() == pytest.approx(HELIX[1], abs=0.2)


def test_a_residue_without_its_side_chain_is_flagged(write_file):
    rows = triasa.rsa(write_file("a.pdb", format_pdb([atom for atom in ATOMS if atom.name != "NZ"])))
    assert rows.complete.tolist() == [letter != "K" for letter in SEQUENCE]


def test_burial_windows_end_at_chain_ends(write_file):
    atoms = build_peptide("AKXGD" * 8, angles=HELIX) + build_peptide("WS" * 3, "B", shift=(0, 0, 60))
    paths = [
        write_file("a.pdb", format_pdb(atoms)),
        write_file("b.pdb", format_pdb(build_peptide("KAW", "B"))),
    ]
    rows = triasa.rsa(paths, include="burial", threshold=0.6)
    windows = rows.groupby(["entry_id", "chain"]).rsa.rolling(25, center=True, min_periods=1).mean()
    assert rows.rsa_window.to_numpy() == pytest.approx(windows.to_numpy(), abs=1e-6)
    assert rows.exposed.equals((rows.rsa >= 0.6).astype(float).where(rows.rsa.notna()))
    assert set(rows.exposed.dropna()) == {0, 1}


def test_ids(write_file):
    atoms = [
        atom._replace(resnum=atom.resnum + 40, residue=atom.residue.replace("MET", "MSE")) for atom in ATOMS
    ]
    rows = triasa.rsa(
        [write_file("a.cif", format_mmcif(atoms)), write_file("b.pdb", format_pdb(atoms))], include="ids"
    )
    assert rows.resname[:2].tolist() == ["MSE", "GLY"]
    assert rows.label_seq_id[:10].tolist() == list(range(1, 11))
    assert set(rows.label_chain[:10]) == {"L0"}
    assert rows[["label_chain", "label_seq_id"]][10:].isna().all(axis=None)


@pytest.mark.parametrize(
    ("header", "b_factors", "expected_plddt"),
    [
        (PREDICTED_TITLE, np.linspace(50, 95, 10), np.linspace(50, 95, 10)),
        (PREDICTED_TITLE, np.linspace(0.5, 0.95, 10), np.linspace(50, 95, 10)),
        (PREDICTED_TITLE, np.ones(10), np.full(10, np.nan)),
        (PREDICTED_TITLE, np.linspace(50, 140, 10), np.full(10, np.nan)),
        ("EXPDTA    X-RAY DIFFRACTION\n", np.linspace(50, 95, 10), np.full(10, np.nan)),
        ("", np.linspace(50, 95, 10), np.full(10, np.nan)),
    ],
)
def test_plddt_comes_only_from_predicted_models(write_file, header, b_factors, expected_plddt):
    rows = triasa.rsa(write_file("a.pdb", header + format_with_b_factors(b_factors)), include="confidence")
    assert rows.b_factor.to_numpy() == pytest.approx(b_factors)
    assert rows.plddt.to_numpy() == pytest.approx(expected_plddt, nan_ok=True)


def test_plddt_prefers_the_local_metric(write_file):
    tags = ["label_asym_id", "label_seq_id", "metric_id", "metric_value"]
    text = (
        format_mmcif(ATOMS)
        + "_ma_qa_metric.id 2\n_ma_qa_metric.mode local\n_ma_qa_metric.type pLDDT\nloop_\n"
    )
    text += "".join(f"_ma_qa_metric_local.{tag}\n" for tag in tags)
    text += "".join(f"L0 {number} 2 {60 + number}\n" for number in range(1, 11))
    assert triasa.rsa(write_file("a.cif", text), include="confidence").plddt.tolist() == list(range(61, 71))


def test_dssp_files_leave_the_atom_columns_empty(write_file):
    paths = [write_file("a.dssp", make_dssp_text(("GA", [52, 10]))), write_file("b.pdb", format_pdb(ATOMS))]
    rows = triasa.rsa(paths, include=ALL_GROUPS)
    assert rows.polar_asa.isna().tolist() == [True] * 2 + [False] * 10
    assert rows.exposed[:2].tolist() == [1, 0]
    pd.testing.assert_series_equal(rows.asa[2:], triasa.rsa(paths[1]).asa, check_index=False)
    with pytest.raises(triasa.TriasaError, match="radii=protor needs coordinates"):
        triasa.rsa(paths[0], radii="protor")


@pytest.mark.shared
def test_plddt_of_real_predictions():
    for path in sorted((corpus.get_context_directory() / "predicted").iterdir()):
        plddt = triasa.rsa(path, include="confidence").plddt
        assert 10 < plddt.min() < plddt.max() <= 100, path.name
