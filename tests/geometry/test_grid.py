import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from triasa.core.errors import InputError
from triasa.geometry.grid import MAX_IN_CELL, build_grid, find_contacts


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.integers(0, 2**32), st.tuples(*[st.sampled_from([1, 10, 60, 3000])] * 3))
def test_find_contacts_matches_all_pair_distances(seed, box):
    random = np.random.default_rng(seed)
    coordinates = random.uniform(0, box, (200, 3)).astype(np.float32)
    other_coordinates = (coordinates[:60] + random.normal(0, 2.2, (60, 3))).astype(np.float32)
    nearest = np.linalg.norm(coordinates[:, None] - other_coordinates, axis=2).min(axis=1)
    assert find_contacts(coordinates, other_coordinates, 3.5).tolist() == (nearest <= 3.5).tolist()


def test_cell_count_is_bounded_for_distant_atoms():
    grid = build_grid(np.array([[-1e5, -1e5, -1e5, 3], [1e5, 1e5, 1e5, 3]], np.float32))
    assert len(grid.cell_starts) < 2000


def test_cell_occupancy_above_limit_is_rejected():
    assert build_grid(np.ones((MAX_IN_CELL, 4), np.float32)).cell_starts[-1] == MAX_IN_CELL
    with pytest.raises(InputError, match="on top of each other"):
        build_grid(np.ones((MAX_IN_CELL + 1, 4), np.float32))


@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
def test_non_finite_coordinate_is_rejected(value):
    with pytest.raises(InputError, match="must be finite"):
        build_grid(np.array([[0, 0, 0, 3], [1, value, 1, 3], [2, 2, 2, 3]], np.float32))
