"""`measure_interface` and `triasa interface`, against brute-force areas of each subset of a complex."""

from collections import Counter
from functools import cache
from itertools import combinations

import gemmi
import numpy as np
import pytest

import triasa
from compare_with_pisa import compare_corpus
from support.brute_force import compute_brute_force_areas
from support.structures import HELIX, Atom, build_peptide, format_pdb
from triasa.core.errors import InputError, UsageError
from triasa.measurement.interfaces import classify_regions

TOLERANCE = 0.45  # Å²: one point on the surface of a sphere may fall on either side
BACKBONE_RADII = {"N": 1.65, "CA": 1.87, "C": 1.76, "O": 1.40}


def build_rod(names, residue, chain, resnum, start, hetero):
    return [
        Atom(name, residue, chain, resnum, (start[0] + 1.4 * i, *start[1:]), hetero=hetero)
        for i, name in enumerate(names.split())
    ]


# A, B and C touch each other, and D is distant. N is DNA; chain A has a haem and chain B a zinc ion.
PARTS = {
    "A": build_peptide("AWKLFEG", "A", angles=HELIX),
    "B": build_peptide("YLDRMS", "B", angles=HELIX, shift=(6, -4, 0)),
    "C": build_peptide("GIFQV", "C", angles=HELIX, shift=(4, 1, -5)),
    "D": build_peptide("GAG", "D", angles=HELIX, shift=(60, 0, 0)),
    "N": build_rod("P O5' C5' C4' O4' C3' O3' C2' C1'", "DA", "N", 1, (-2, -4, 4), False),
    "HEM": build_rod("C1A C2A NA C3A C4A", "HEM", "A", 101, (2, 1, 6), True),
    "ZN": [Atom("ZN", "ZN", "B", 201, (5, -3, -2), hetero=True, element="ZN")],
}
COMPLEX = format_pdb([atom for atoms in PARTS.values() for atom in atoms])


@cache
def compute_expected_areas(part_names):
    """The area of each (part, residue number) when only the space-separated parts are present."""
    atoms = [(name, atom) for name in part_names.split() for atom in PARTS[name]]
    radii = [BACKBONE_RADII.get(atom.name, 1.8) if name in [*"ABCD"] else 1.8 for name, atom in atoms]
    areas = Counter()
    coordinates = np.round([atom.xyz for _, atom in atoms], 3)
    for (name, atom), area in zip(atoms, compute_brute_force_areas(coordinates, radii), strict=True):
        areas[name, atom.resnum] += area
    return areas


def compute_expected_losses(side, others):
    alone, together = compute_expected_areas(side), compute_expected_areas(f"{side} {others}")
    return {key: alone[key] - together[key] for key in alone}


@pytest.fixture
def path(write_file):
    return write_file("complex.pdb", COMPLEX)


@pytest.mark.parametrize(
    ("options", "complex_parts", "sides"),
    [
        ({}, "A B C D", {"A": "A", "B": "B", "C": "C", "D": "D"}),
        ({"chains": "A,C"}, "A C", {"A": "A", "C": "C"}),
        ({"chains": "A,B", "shield": "nucleic,ligands"}, "A B N HEM ZN", {"A": "A HEM", "B": "B ZN"}),
        ({"between": ("A,B", "C")}, "A B C", {"A": "A B", "B": "A B", "C": "C"}),
        ({"between": (["B"], ["A"])}, "A B", {"A": "A", "B": "B"}),
        ({"between": ("A", "N")}, "A N", {"A": "A"}),
        ({"between": ("hem", "A")}, "A HEM", {"A": "A"}),
        ({"between": ("A,B", "B:ZN")}, "A B ZN", {"A": "A B", "B": "A B"}),
        ({"between": ("A", "C"), "shield": "ligands"}, "A C HEM ZN", {"A": "A HEM ZN", "C": "C ZN"}),
        ({"between": ("A,B", "HEM"), "shield": "ligands"}, "A B HEM ZN", {"A": "A B ZN", "B": "A B ZN"}),
    ],
)
def test_areas_match_brute_force(path, options, complex_parts, sides):
    frame = triasa.measure_interface(path, **options)
    keys = list(zip(frame.chain, frame.resnum, strict=True))
    assert keys == [key for key in compute_expected_areas(complex_parts) if key[0] in sides]
    expected = np.array([compute_expected_areas(complex_parts)[key] for key in keys])
    expected_alone = np.array([compute_expected_areas(sides[key[0]])[key] for key in keys])
    assert (expected_alone - expected).sum() > 20
    assert frame.asa.tolist() == pytest.approx(expected, abs=TOLERANCE)
    assert frame.asa_alone.tolist() == pytest.approx(expected_alone, abs=TOLERANCE)
    assert frame.delta_asa.tolist() == pytest.approx(frame.asa_alone - frame.asa, abs=1e-9)
    assert frame.partners.notna().tolist() == (frame.delta_asa > 0).tolist()


@pytest.mark.parametrize(
    ("between", "chain", "side", "partners"),
    [
        (None, "A", "A", ["B", "C", "D"]),
        (("A,B", "C"), "C", "C", ["A", "B"]),
        (("A", "N,HEM"), "A", "A", ["N", "HEM"]),
    ],
)
def test_partners_are_those_that_bury_area(path, between, chain, side, partners):
    rows = triasa.measure_interface(path, between=between).query("chain == @chain")
    losses = {partner: compute_expected_losses(side, partner) for partner in partners}
    expected = [",".join(p for p in partners if losses[p][chain, resnum] > 1e-6) for resnum in rows.resnum]
    assert any("," in item for item in expected)
    assert rows.partners.astype(object).fillna("").tolist() == expected


def assert_pair_matches_brute_force(row, first, second):
    losses = [[*compute_expected_losses(*pair).values()] for pair in [(first, second), (second, first)]]
    assert [row.buried_area_1, row.buried_area_2] == pytest.approx([*map(sum, losses)], abs=TOLERANCE)
    assert row.buried_area == pytest.approx(row.buried_area_1 + row.buried_area_2)
    assert [row.residue_count_1, row.residue_count_2] == [(np.array(side) > 1e-6).sum() for side in losses]


def test_summary_measures_each_touching_pair_without_the_other_chains(path):
    rows = list(triasa.measure_interface(path, summary=True).itertuples())
    assert [(row.side_1, row.side_2) for row in rows] == list(combinations("ABC", 2))
    for row in rows:
        assert_pair_matches_brute_force(row, row.side_1, row.side_2)


@pytest.mark.parametrize("between", [("A,B", "C"), ("HEM", "A"), ("A,B", "N"), ("A", "D")])
def test_summary_of_two_groups_counts_both_sides(path, between):
    (row,) = triasa.measure_interface(path, between=between, summary=True).itertuples()
    assert (row.side_1, row.side_2) == between
    assert_pair_matches_brute_force(row, *(group.replace(",", " ") for group in between))


@pytest.mark.parametrize(
    "options",
    [{}, {"radii": "naccess", "include": "side_chain,polarity"}, {"reference": "tien", "probe_radius": 3}],
)
def test_columns_equal_rsa_of_the_complex_and_of_the_chain(path, options):
    frame, together = triasa.measure_interface(path, **options), triasa.rsa(path, **options)
    for name in set(frame) & set(together):
        assert frame[name].tolist() == pytest.approx(together[name].tolist(), nan_ok=True), name
    alone = triasa.rsa(path, chains="B", **options)
    assert frame[frame.chain == "B"].rsa_alone.tolist() == alone.rsa.tolist()


def test_region_is_empty_without_a_reference(path):
    frame = triasa.measure_interface(path, radii="protor")
    assert frame.region.isna().all()
    assert frame.delta_asa.sum() > 0


def test_regions_follow_levy():
    cases = {
        (0.24, 0.24, 0): "interior",
        (0.25, 0.25, 0): "surface",
        (0.24, 0.1, 20): "support",
        (0.6, 0.25, 50): "rim",
        (0.25, 0.24, 1): "core",
        (np.nan, np.nan, 5): None,
    }
    assert classify_regions(*zip(*cases, strict=True)).to_pylist() == list(cases.values())


def test_threshold_applies_to_regions(path):
    frame = triasa.measure_interface(path, threshold=0.5)
    expected = frame[(frame.rsa_alone >= 0.5) & (frame.rsa < 0.5)].index
    assert len(expected)
    assert frame[frame.region == "core"].index.tolist() == expected.tolist()


def test_assembly_copies_are_partners(write_file):
    operators = "".join(
        f"REMARK 350   BIOMT{axis + 1}{copy + 1:4}{'{:10.6f}{:10.6f}{:10.6f}'.format(*np.eye(3)[axis])}"
        f"{copy * (6, -4, 0)[axis]:15.5f}\n"
        for copy in range(2)
        for axis in range(3)
    )
    remarks = f"REMARK 350 BIOMOLECULE: 1\nREMARK 350 APPLY THE FOLLOWING TO CHAINS: A\n{operators}"
    (actual,) = triasa.measure_interface(
        write_file("a.pdb", remarks + COMPLEX), assembly=1, between=("A", "A-2"), summary=True
    ).buried_area
    explicit = format_pdb(PARTS["A"] + build_peptide("AWKLFEG", "B", angles=HELIX, shift=(6, -4, 0)))
    expected = triasa.measure_interface(write_file("b.pdb", explicit)).delta_asa.sum()
    assert actual == pytest.approx(expected, abs=TOLERANCE)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"between": ("A", "Z")}, InputError, "'Z'; its chains are 'A', 'B', 'C', 'D', 'N', .* 'HEM', 'ZN'"),
        ({"between": ("A", "B:HEM")}, InputError, "no chain or ligand 'B:HEM'"),
        ({"between": ("N", "HEM")}, InputError, "no protein in either group"),
        ({"between": ("A,HEM", "A:HEM")}, InputError, "in both groups"),
        ({"between": ("A,B", "B")}, UsageError, "'B' in both groups"),
        ({"between": "AB"}, UsageError, "two groups"),
        ({"between": ("A", [])}, UsageError, "must name a chain"),
        ({"between": ("A", "B"), "chains": "A"}, UsageError, "not both"),
        ({"summary": True, "plot": "a.png"}, UsageError, "summary has no residue rows"),
        ({"assembly": 2}, InputError, "no assembly '2'"),
    ],
)
def test_invalid_arguments_are_rejected(path, options, error, message):
    with pytest.raises(error, match=message):
        triasa.measure_interface(path, **options)


def test_command_writes_rows_and_pictures(path, run_cli, tmp_path):
    result = run_cli("interface", path, "--between", "A,B", "C", "--plot", "a.svg", "--paint", "a.pdb")
    expected_names = "entry_id chain resnum icode aa asa_alone asa delta_asa rsa_alone rsa region partners"
    assert list(result.rows[0]) == expected_names.split()
    assert "1 nucleotide, 2 ligands" in result.stderr
    assert "buried: core" in (tmp_path / "a.svg").read_text()
    model = gemmi.read_structure("a.pdb")[0]
    actual = [model[row["chain"]][row["resnum"]][0][0].b_iso for row in result.rows]
    assert actual == pytest.approx([float(row["delta_asa"]) for row in result.rows], abs=0.006)


@pytest.mark.parametrize("arguments", [[], ["--summary"]])
def test_command_reports_entries_without_an_interface_and_continues_after_errors(
    write_file, run_cli, arguments
):
    names = [
        write_file(*item).name
        for item in [("one.pdb", format_pdb(PARTS["A"])), ("bad.pdb", ""), ("two.pdb", COMPLEX)]
    ]
    result = run_cli("interface", *names, *arguments, status=1)
    assert "No interface in 'one'." in result.stderr
    assert "bad.pdb" in result.stderr
    assert {row["entry_id"] for row in result.rows} == ({"two"} if arguments else {"one", "two"})


@pytest.mark.parametrize("option", ["-o", "--paint"])
def test_command_does_not_overwrite_its_input(path, run_cli, option):
    assert "input" in run_cli("interface", path, option, path, status=2).stderr
    assert path.read_text() == COMPLEX


@pytest.mark.shared
def test_buried_area_of_ligand_free_assemblies_is_close_to_pisa():
    # The ABSA field of 2r3v holds the assembly's surface area.
    table = compare_corpus(step=12, radii="protor").query("ligand_count == 0 and entry_id != '2r3v'")
    ratios = table.protein_only / table.absa
    assert len(ratios) >= 10
    assert ratios.median() == pytest.approx(1, abs=0.03)
    assert abs(ratios - 1).max() < 0.1
