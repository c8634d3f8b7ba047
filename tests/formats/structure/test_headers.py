from datetime import date

import pytest

from support.structure_atoms import read_text
from support.structures import build_peptide, build_peptide_mmcif, build_peptide_pdb, format_pdb_records
from triasa.core.records import PREDICTED, X_RAY, Header


def read_header(lines, format):
    if format == "pdb":
        return read_text(lines + "\n" + build_peptide_pdb("AG")).header
    return read_text(build_peptide_mmcif("AG") + lines + "\n", format).header


@pytest.mark.parametrize(("format", "build"), [("pdb", build_peptide_pdb), ("mmcif", build_peptide_mmcif)])
@pytest.mark.parametrize("deposited", [date(1972, 8, 11), date(2000, 2, 29), date(2069, 12, 31)])
def test_crystal_structure(format, build, deposited):
    text = build("AG", method=X_RAY, resolution=1.85, r_factor=0.193, deposited=deposited)
    assert read_text(text, format).header == Header(X_RAY, 1.85, 0.193, deposited)


@pytest.mark.parametrize(
    ("first_line", "b_factors", "method"),
    [
        ("MODEL     1", [91] * 4 + [72] * 4, PREDICTED),
        ("MODEL     1", [91] * 3 + [72] * 5, None),
        ("MODEL     1", [20] * 8, None),
        ("MODEL        1", [91] * 4 + [72] * 4, None),
    ],
)
def test_colabfold_output_is_recognised_by_its_layout(first_line, b_factors, method):
    records = format_pdb_records(build_peptide("GG")).splitlines()
    lines = [line.replace("20.00", f"{value}.00") for line, value in zip(records, b_factors, strict=True)]
    assert read_text("\n".join([first_line, *lines, "END"])).header.method == method


@pytest.mark.parametrize(
    ("format", "lines", "method"),
    [
        (
            "pdb",
            "EXPDTA    X-RAY DIFFRACTION; NEUTRON\nEXPDTA   2 DIFFRACTION",
            f"{X_RAY}; NEUTRON DIFFRACTION",
        ),
        ("mmcif", f"loop_\n_exptl.method\n'{X_RAY}'\n'solution nmr'", f"{X_RAY}; SOLUTION NMR"),
        ("pdb", "EXPDTA    NMR, 20 STRUCTURES", "NMR"),
        ("pdb", "TITLE     ALPHAFOLD MONOMER V2.0 PREDICTION FOR A PEPTIDE", PREDICTED),
        ("pdb", "REMARK   1 made with ESMFold", PREDICTED),
        ("pdb", "EXPDTA    THEORETICAL MODEL (SWISS-MODEL SERVER)", PREDICTED),
        ("pdb", f"TITLE     PHASED WITH AN ALPHAFOLD MODEL\nEXPDTA    {X_RAY}", X_RAY),
        ("pdb", "PARENT N/A", PREDICTED),
        ("pdb", "TITLE     PHASED WITH ALPHAFOLD\nREMARK   2 RESOLUTION.    2.00 ANGSTROMS.", None),
        ("mmcif", "_ma_model_list.ordinal_id 1", PREDICTED),
        ("mmcif", "_exptl.method 'THEORETICAL MODEL'", PREDICTED),
        ("mmcif", "_exptl.method ?", None),
    ],
)
def test_method(format, lines, method):
    assert read_header(lines, format).method == method


@pytest.mark.parametrize(
    ("format", "lines", "resolution", "r_factor"),
    [
        ("pdb", "REMARK   2 RESOLUTION. NOT APPLICABLE.", None, None),
        ("pdb", "REMARK   3   RESOLUTION RANGE HIGH (ANGSTROMS) : 2.10", 2.1, None),
        ("pdb", "REMARK   3   R VALUE          (WORKING SET, NO CUTOFF) : 0.1340", None, 0.134),
        (
            "pdb",
            "REMARK   3   R VALUE (WORKING + TEST SET) : 0.165\nREMARK   3   R VALUE (WORKING SET) : NULL",
            None,
            0.165,
        ),
        ("mmcif", "_refine.ls_d_res_high .\n_em_3d_reconstruction.resolution 3.4", 3.4, None),
        ("mmcif", "_refine.ls_R_factor_R_work ?\n_refine.ls_R_factor_obs 0.162", None, 0.162),
    ],
)
def test_resolution_and_r_factor(format, lines, resolution, r_factor):
    header = read_header(lines, format)
    assert (header.resolution, header.r_factor) == (resolution, r_factor)


def test_impossible_date_is_unknown():
    assert read_header("HEADER".ljust(50) + "31-FEB-99", "pdb").deposited is None
    assert (
        read_header("_pdbx_database_status.recvd_initial_deposition_date 1999-02-31", "mmcif").deposited
        is None
    )
