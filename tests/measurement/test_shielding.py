"""Shielding, radii and probe radius, against a brute-force sum and against NACCESS."""

import numpy as np
import pandas as pd
import pytest

import corpus
import triasa
from support.brute_force import compute_brute_force_areas
from support.residue_rows import WRITERS
from support.structures import HELIX, Atom, build_peptide, format_pdb

DSSP_RADII = {"N": 1.65, "CA": 1.87, "C": 1.76, "O": 1.40}
PROTEIN = build_peptide("AKWGD", angles=HELIX)
DNA = [
    Atom(name, "DA", "D", number, (3.0 * number, -3.5, 1.5 * index))
    for number in (1, 2)
    for index, name in enumerate(["P", "C3'", "C1'"])
]
# The ligand has backbone atom names, and the calcium ion is named like an alpha carbon.
LIGANDS = [
    Atom("N", "LIG", "A", 101, (-3.0, 0.5, 0.5), hetero=True),
    Atom("CA", "LIG", "A", 101, (-3.5, 2.0, 0.5), hetero=True),
    Atom("CA", "CA", "A", 102, (1.0, 1.0, 5.5), hetero=True, element="CA"),
]
IGNORED = [
    Atom("H1", "LIG", "A", 101, (-2.0, -1.0, 0.5), hetero=True),
    Atom("O", "HOH", "A", 201, (0.0, 3.0, 3.0), hetero=True),
    Atom("OW", "SOL", "A", 202, (0.0, -3.0, -2.0)),
]
COMPLEX = PROTEIN + DNA + LIGANDS[:2] + IGNORED[:1] + LIGANDS[2:] + IGNORED[1:]


def get_file_coordinates(atoms):
    return [[round(value, 3) for value in atom.xyz] for atom in atoms]


@pytest.mark.parametrize("suffix", ["pdb", "mmcif"])
@pytest.mark.parametrize("probe_radius", [1.4, 0.5, 3.0])
@pytest.mark.parametrize(
    ("shield", "shielding_atoms"),
    [(None, []), ("nucleic", DNA), ("ligands", LIGANDS), ("Ligands, nucleic", DNA + LIGANDS)],
)
def test_shielding_equals_brute_force(write_file, suffix, probe_radius, shield, shielding_atoms):
    path = write_file(f"complex.{suffix}", WRITERS[suffix](COMPLEX))
    radii = [DSSP_RADII.get(atom.name, 1.8) for atom in PROTEIN] + [1.8] * len(shielding_atoms)
    expected = compute_brute_force_areas(get_file_coordinates(PROTEIN + shielding_atoms), radii, probe_radius)

    atoms = triasa.measure_atoms(path, shield=shield, probe_radius=probe_radius)
    residues = triasa.rsa(path, shield=shield, probe_radius=probe_radius)

    assert atoms.atom.tolist() == [atom.name for atom in PROTEIN]
    assert atoms.asa.to_numpy() == pytest.approx(expected[: len(PROTEIN)], abs=0.001)
    assert residues.asa.to_numpy() == pytest.approx(atoms.groupby("resnum").asa.sum(), abs=0.015)
    omitted = residues.attrs["omitted"]
    assert (omitted["nucleotides"], omitted["ligands"]) == (
        2 * (DNA[0] not in shielding_atoms),
        2 * (LIGANDS[0] not in shielding_atoms),
    )


def test_nucleic_acid_shields_a_selected_chain(write_file):
    path = write_file("complex.pdb", format_pdb(COMPLEX))
    assert triasa.rsa(path, chains="A", shield="nucleic").asa.equals(triasa.rsa(path, shield="nucleic").asa)
    assert triasa.rsa(path, shield="nucleic").asa.sum() < triasa.rsa(path).asa.sum()


def test_a_lone_ribonucleotide_is_a_ligand(write_file):
    cofactor = [
        Atom(name, "ATP", "A", 90, (0, -4, index)) for index, name in enumerate(["C1'", "C3'", "O2'"])
    ]
    omitted = triasa.rsa(write_file("a.pdb", format_pdb(PROTEIN + cofactor))).attrs["omitted"]
    assert (omitted["nucleotides"], omitted["ligands"]) == (0, 1)


@pytest.mark.parametrize(
    ("radii", "expected"),
    [
        ("naccess", {"K:NZ": 1.5, "K:CE": 1.87, "W:CH2": 1.76, "D:CG": 1.76, "D:OD2": 1.4, "G:N": 1.65}),
        ("protor", {"K:NZ": 1.64, "K:CE": 1.88, "W:CH2": 1.76, "D:CG": 1.61, "D:OD2": 1.46, "G:O": 1.42}),
    ],
)
def test_published_radii(write_file, radii, expected):
    atoms = triasa.measure_atoms(write_file("a.pdb", format_pdb(PROTEIN)), radii=radii)
    actual = dict(zip(atoms.aa + ":" + atoms.atom, atoms.radius, strict=True))
    assert {key: actual[key] for key in expected} == expected
    brute_force = compute_brute_force_areas(get_file_coordinates(PROTEIN), atoms.radius.to_numpy())
    assert atoms.asa.to_numpy() == pytest.approx(brute_force, abs=0.001)


@pytest.mark.parametrize(
    ("options", "expected_reference"),
    [
        ({}, "hoa"),
        ({"shield": "ligands"}, "hoa"),
        ({"radii": "naccess"}, "naccess"),
        ({"radii": "protor"}, None),
        ({"probe_radius": 1.5}, None),
        ({"radii": "naccess", "probe_radius": 1.5}, None),
        ({"radii": "protor", "reference": "tien"}, "tien"),
    ],
)
def test_a_reference_applies_only_to_matching_radii_unless_explicit(write_file, options, expected_reference):
    rows = triasa.rsa(write_file("a.pdb", format_pdb(PROTEIN)), **options)
    if expected_reference is None:
        assert rows.attrs["reference"] is None
        assert rows.rsa.isna().all()
    else:
        assert rows.rsa.tolist() == triasa.Reference(expected_reference).to_rsa(rows.asa, "AKWGD").tolist()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"shield": "water"}, "shield must be among nucleic, ligands, got 'water'"),
        ({"radii": "bondi"}, "radii must be one of dssp, naccess, protor, got 'bondi'"),
        ({"probe_radius": -1}, r"probe_radius must be in \[0, 10\] Å, got -1"),
        ({"probe_radius": float("nan")}, "got nan"),
        ({"include": "charge"}, "include must be among side_chain"),
        ({"radii": "protor", "override": {"A": 100}}, "override needs a reference"),
    ],
)
def test_invalid_options_are_named(write_file, options, message):
    with pytest.raises(triasa.TriasaError, match=message):
        triasa.rsa(write_file("a.pdb", format_pdb(PROTEIN)), **options)


@pytest.mark.shared
def test_naccess_radii_reproduce_naccess(write_file):
    directory = corpus.get_context_directory() / "naccess"
    # NACCESS ignores HETATM records, which include this entry's selenomethionines.
    lines = (directory / "1a8o.pdb").read_text().splitlines(keepends=True)
    path = write_file("1a8o.pdb", "".join(line for line in lines if line.startswith("ATOM")))
    lines = (directory / "1a8o.rsa").read_text().splitlines()
    expected = pd.DataFrame(
        [list(map(float, line.split()[4:8])) for line in lines if line.startswith("RES")],
        columns=["asa", "rsa", "side_chain_asa", "side_chain_rsa"],
    )

    actual = triasa.rsa(path, radii="naccess", include="side_chain")

    # NACCESS counts every CA as side chain; triasa does so only for Gly.
    atoms = triasa.measure_atoms(path, radii="naccess")
    alpha_carbon_asa = atoms.asa[atoms.atom == "CA"].to_numpy() * (actual.aa != "G")
    for actual_asa, name in (
        (actual.asa, "asa"),
        (actual.side_chain_asa + alpha_carbon_asa, "side_chain_asa"),
    ):
        assert np.abs(actual_asa - expected[name]).mean() < 1
        assert np.abs(actual_asa - expected[name]).max() < 3.5
    assert (100 * expected.asa / actual.max_asa).to_numpy() == pytest.approx(expected.rsa, abs=0.06)
    expected_radii = [float(line.split()[-1]) for line in (directory / "1a8o.asa").read_text().splitlines()]
    assert atoms.radius.tolist() == expected_radii
