import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.brute_force import compute_brute_force_areas
from support.structures import HELIX, build_peptide
from triasa.geometry.area import (
    COMMON_GROUP,
    compute_areas_by_group,
    compute_atom_areas,
    compute_buried_areas,
)

RADII = [1.40, 1.65, 1.76, 1.80, 1.87]


def compute_areas(coordinates, radii, *arguments):
    return compute_atom_areas(np.array(coordinates, np.float32), np.array(radii, np.float32), *arguments)


def compute_sphere_area(radius):
    return 4 * np.pi * (radius + 1.4) ** 2


def assert_matches_brute_force(coordinates, radii, probe_radius=1.4):
    """A point within float32 rounding of a sphere's surface may be counted as either exposed or covered."""
    actual = compute_areas(coordinates, radii, probe_radius)
    margin = 2e-5 * (max(radii) + probe_radius) ** 2
    assert (actual >= compute_brute_force_areas(coordinates, radii, probe_radius, margin) - 1e-3).all()
    assert (actual <= compute_brute_force_areas(coordinates, radii, probe_radius, -margin) + 1e-3).all()


@pytest.mark.parametrize("radius", RADII)
def test_isolated_atom_has_full_sphere_area(radius):
    assert compute_areas([[1, 2, 3]], [radius]) == pytest.approx(compute_sphere_area(radius))


@pytest.mark.parametrize("distance", [0.5, 1.5, 3.0, 6.0])
def test_two_atoms_lose_a_spherical_cap(distance):
    # Points are evenly spaced in z, so along z the count is accurate to one point.
    expected = compute_sphere_area(1.8) - 2 * np.pi * 3.2 * (3.2 - distance / 2)
    actual = compute_areas([[0, 0, 0], [0, 0, distance]], [1.8, 1.8])
    assert actual == pytest.approx(expected, abs=compute_sphere_area(1.8) / 401)


def test_atom_inside_another_has_no_area():
    actual = compute_areas([[0, 0, 0], [0.2, 0, 0]], [1.4, 1.87])
    assert actual == pytest.approx([0, compute_sphere_area(1.87)])


def test_coincident_atoms_do_not_shield_each_other():
    actual = compute_areas([[5, 5, 5], [5, 5, 5.005]], [1.4, 1.8])
    assert actual == pytest.approx([compute_sphere_area(1.4), compute_sphere_area(1.8)])


def test_no_atoms_give_no_areas():
    assert compute_areas(np.empty((0, 3)), []).shape == (0,)


@settings(derandomize=True, deadline=None, max_examples=40)
@given(
    st.integers(0, 2**32),
    st.integers(2, 60),
    st.sampled_from([0.5, 3, 8, 14, 25]),
    st.sampled_from([0, 9000]),
    st.sampled_from([0, 0.3, 1.4, 1.4, 10]),
    st.sampled_from([RADII, [0, 0.5, 1.2, 2.0, 3.4]]),
)
def test_random_atoms_match_brute_force(seed, atom_count, width, offset, probe_radius, radii):
    random = np.random.default_rng(seed)
    coordinates = random.uniform(0, width, (atom_count, 3)) - offset
    assert_matches_brute_force(coordinates, random.choice(radii, atom_count), probe_radius)


def test_neighbors_on_table_bin_boundaries_match_brute_force():
    lattice = np.indices((4, 4, 4)).reshape(3, -1).T
    for spacing in 1.5, 3.0, 4.4:
        assert_matches_brute_force(lattice * spacing, np.resize(RADII, len(lattice)))


def test_helix_matches_brute_force():
    coordinates = [atom.xyz for atom in build_peptide("ACDEFGHIKLMNPQRSTVWY", angles=HELIX)]
    assert_matches_brute_force(coordinates, np.resize(RADII, len(coordinates)))


def test_long_diagonal_structure_matches_brute_force():
    # Its bounding box has far more cells than the grid, which therefore wraps on every axis.
    random = np.random.default_rng(0)
    coordinates = np.arange(400)[:, None] * 1.2 + random.uniform(0, 3, (400, 3))
    assert_matches_brute_force(coordinates, random.choice(RADII, 400))


def test_distant_atoms_do_not_affect_areas():
    coordinates = [atom.xyz for atom in build_peptide("WKY")]
    actual = compute_areas([*coordinates, [99_999] * 3, [-99_999, 0, 99_999]], [1.8] * (len(coordinates) + 2))
    assert actual[:-2].tolist() == compute_areas(coordinates, [1.8] * len(coordinates)).tolist()
    assert actual[-2:] == pytest.approx(compute_sphere_area(1.8))


def test_largest_probe_is_accepted_at_twice_the_density_of_protein():
    lattice = np.indices((15, 15, 15)).reshape(3, -1).T * 2.0
    areas = compute_areas(lattice, np.full(len(lattice), 2.8), 10).reshape(15, 15, 15)
    assert areas[0, 0, 0] > 0
    assert areas[1:-1, 1:-1, 1:-1].max() == 0


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.integers(0, 2**32), st.sampled_from([1, 2, 7]), st.sampled_from([4, 15, 40]), st.booleans())
def test_group_areas_equal_separate_measurements(seed, partner_count, width, is_spatially_sorted):
    random = np.random.default_rng(seed)
    coordinates = random.uniform(0, width, (150, 3)).astype(np.float32)
    radii = random.choice(RADII, 150).astype(np.float32)
    fractions = coordinates[:, 0] / width if is_spatially_sorted else random.random(150)
    partners = (fractions * partner_count).astype(np.int32)
    groups = (partners + 1) // 2
    groups[140:] = COMMON_GROUP

    def measure_subset(mask):
        areas = np.zeros(150)
        areas[mask] = compute_atom_areas(coordinates[mask], radii[mask])
        return areas[:120]

    areas, areas_alone, buried = compute_buried_areas(coordinates, radii, groups, partners, 1.4, 120)
    assert np.array_equal(compute_areas_by_group(coordinates, radii, groups, 1.4, 120), (areas, areas_alone))
    assert areas.tolist() == compute_atom_areas(coordinates, radii)[:120].tolist()
    assert areas.tolist() == compute_atom_areas(coordinates, radii, measured_count=120).tolist()
    actual_buried = np.zeros((120, partner_count))
    np.add.at(actual_buried, (buried.atom_indices, buried.partners), buried.areas)
    for group in set(groups[:120].tolist()):
        is_member, is_present = groups[:120] == group, np.isin(groups, [group, COMMON_GROUP])
        assert areas_alone[is_member].tolist() == measure_subset(is_present)[is_member].tolist()
        for partner in range(partner_count):
            expected = areas_alone - measure_subset(is_present | (partners == partner))
            assert actual_buried[is_member, partner] == pytest.approx(expected[is_member], abs=1e-9)
