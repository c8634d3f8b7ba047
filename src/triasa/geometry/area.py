"""Accessible surface area by DSSP's rule: the fraction of 401 points on each atom that no other atom covers.

Each neighbour covers a spherical cap of the atom. A lookup table, indexed by the cap's quantised direction
and size, eliminates the points that every such cap covers. The few remaining candidate points are tested
exactly against each neighbour, so the table affects speed but never the result.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from triasa.core.compilation import kernel, kernel_helper
from triasa.core.defaults import PROBE_RADIUS
from triasa.geometry.grid import (
    BLOCK_LANES,
    BLOCK_START,
    Floats,
    Grid,
    Indices,
    build_grid,
    find_neighbor_blocks,
    find_neighbors,
)
from triasa.geometry.simd import (
    LANE_COUNT,
    count_set_bits,
    floor,
    gather_columns,
    list_set_bits,
    load_vector,
    mask_first_lanes,
    maximum,
    minimum,
    sqrt,
    store_vector,
    where,
)

POINT_COUNT = 401
COMMON_GROUP = -1  # the group of atoms that belong to every group
_COINCIDENT_DISTANCE_SQUARED = 1e-4  # Å²; atoms closer than this do not shield each other

_DIRECTION_BINS = 20  # the table has _DIRECTION_BINS² directions per hemisphere; must be even
_SIZE_BINS = 16  # the table has caps whose angular radius has a cosine of 0, 1 / _SIZE_BINS, ..., 1
_COSINE_TOLERANCE = 1e-3  # far above float32 rounding
_MASK_BITS = 32 * LANE_COUNT
_CACHE_LINE_BYTES = 64

Areas = NDArray[np.float64]
Groups = NDArray[np.int32]
Runs = NDArray[np.int64]


class BuriedAreas(NamedTuple):
    """One item for each pair of a measured atom and a partner, in another group, that covers part of it."""

    atom_indices: NDArray[np.int32]
    partners: Groups
    areas: Areas  # Å² that the atom loses if only this partner is added to the atom's own group


def compute_atom_areas(
    coordinates: Floats, radii: Floats, probe_radius: float = PROBE_RADIUS, measured_count: int | None = None
) -> Areas:
    """The accessible area in Å² of atoms with `coordinates` of shape (n, 3) and `radii` of shape (n,).

    Only the first `measured_count` atoms (by default all) are measured and returned. The others shield.
    """
    return _compute_areas(coordinates, radii, probe_radius, measured_count)[0]


def compute_areas_by_group(
    coordinates: Floats,
    radii: Floats,
    groups: Groups,
    probe_radius: float = PROBE_RADIUS,
    measured_count: int | None = None,
) -> tuple[Areas, Areas]:
    """The result of `compute_atom_areas`, and each atom's area among the atoms of its own group only.

    Atoms whose group is COMMON_GROUP shield in both results.
    """
    return _compute_areas(coordinates, radii, probe_radius, measured_count, groups)[:2]


def compute_buried_areas(
    coordinates: Floats,
    radii: Floats,
    groups: Groups,
    partners: Groups,
    probe_radius: float = PROBE_RADIUS,
    measured_count: int | None = None,
) -> tuple[Areas, Areas, BuriedAreas]:
    """The results of `compute_areas_by_group`, and the area that each partner buries on each atom.

    `partners` labels each atom. It equals `groups`, or subdivides them, for example into chains.
    """
    capacity = len(coordinates)
    while True:
        areas, areas_alone, buried, buried_count = _compute_areas(
            coordinates, radii, probe_radius, measured_count, groups, partners, capacity
        )
        if buried_count <= capacity:
            return areas, areas_alone, BuriedAreas._make(column[:buried_count] for column in buried)
        capacity = buried_count


def _compute_areas(
    coordinates: Floats,
    radii: Floats,
    probe_radius: float,
    measured_count: int | None,
    groups: Groups | None = None,
    partners: Groups | None = None,
    buried_capacity: int = 0,
) -> tuple[Areas, Areas, BuriedAreas, int]:
    """Run the kernel. The last result is the number of buried areas, which may exceed `buried_capacity`."""
    areas = np.zeros(len(coordinates) if measured_count is None else measured_count)
    areas_alone = np.zeros(len(areas))
    buried = BuriedAreas._make(np.empty(buried_capacity, dtype) for dtype in (np.int32, np.int32, np.float64))
    if len(areas) == 0:
        return areas, areas_alone, buried, 0
    spheres = np.empty((len(coordinates), 4), np.float32)
    spheres[:, :3] = coordinates
    spheres[:, 3] = radii + np.float32(probe_radius)
    grid = build_grid(spheres)
    sorted_groups = np.empty(0, np.int32) if groups is None else np.asarray(groups, np.int32).take(grid.order)
    max_neighbor_count = len(grid.neighbors)
    buried_count = _measure_atoms(
        grid,
        sorted_groups,
        sorted_groups if partners is None else np.asarray(partners, np.int32).take(grid.order),
        _generate_sphere_points(),
        _build_cap_table(),
        np.empty((4, max_neighbor_count), np.float32),
        np.empty(max_neighbor_count, np.uint32),
        np.zeros(_MASK_BITS, np.uint32),
        np.empty((max_neighbor_count, 2), np.int64),
        areas,
        areas_alone,
        *buried,
    )
    return areas, areas_alone, buried, buried_count


@cache
def _generate_sphere_points() -> Floats:
    """DSSP's golden spiral on the unit sphere, as rows of x, y, z and 0, with LANE_COUNT rows of padding."""
    k = np.arange(POINT_COUNT) - POINT_COUNT // 2
    latitude = np.arcsin(2 * k / POINT_COUNT)
    # DSSP rounds the golden ratio to float32, which rotates the outer points by 1e-5.
    golden_ratio = float(np.float32((1 + np.sqrt(5)) / 2))
    longitude = 2 * np.pi * k / golden_ratio
    axis_distance = np.cos(latitude)
    columns = [np.sin(longitude) * axis_distance, np.cos(longitude) * axis_distance, np.sin(latitude)]
    points = np.zeros((POINT_COUNT + LANE_COUNT, 4), np.float32)
    points[:POINT_COUNT, :3] = np.stack(columns, axis=1)
    return points


@cache
def _build_cap_table() -> Indices:
    """For each direction bin and size bin of a cap, a mask of the points that it may leave uncovered.

    Direction bins are squares on an unfolded octahedron. Caps of up to a hemisphere are convex, so a
    point that is covered from the four corners of a square is covered from every direction inside it.
    """
    u, v = np.meshgrid(*[np.linspace(-1, 1, _DIRECTION_BINS + 1)] * 2, indexing="ij")
    x, y = (u + v) / 2, (u - v) / 2
    z = 1 - abs(x) - abs(y)
    corners = np.stack([np.stack([x, y, z], axis=-1), np.stack([x, y, -z], axis=-1)])
    corners /= np.linalg.norm(corners, axis=-1, keepdims=True)
    points = _generate_sphere_points()[:POINT_COUNT, :3].T.copy()
    cosines = np.einsum("huvk,kp->huvp", corners.astype(np.float32), points)
    corner_bins = np.floor((cosines - _COSINE_TOLERANCE) * _SIZE_BINS).astype(np.int8)
    edge_bins = np.minimum(corner_bins[:, 1:], corner_bins[:, :-1])
    size_bins = np.full((2 * _DIRECTION_BINS**2, _MASK_BITS), _SIZE_BINS, np.int8)
    size_bins[:, :POINT_COUNT] = np.minimum(edge_bins[:, :, 1:], edge_bins[:, :, :-1]).reshape(
        -1, POINT_COUNT
    )

    # Each mask is aligned to one cache line.
    byte_count = len(size_bins) * (_SIZE_BINS + 1) * _MASK_BITS // 8
    buffer = np.empty(byte_count + _CACHE_LINE_BYTES, np.uint8)
    aligned = buffer[-buffer.ctypes.data % _CACHE_LINE_BYTES :][:byte_count]
    table = aligned.reshape(len(size_bins), _SIZE_BINS + 1, -1)
    for size_bin in range(_SIZE_BINS + 1):
        table[:, size_bin] = np.packbits(size_bins < size_bin, axis=1, bitorder="little")
    return table.view(np.uint32).ravel()


@kernel_helper
def _compute_caps(grid: Grid, sorted_index: int, neighbor_count: int, caps: Floats, offsets: Indices) -> None:
    """Write each neighbour's cap and its offset in the table. It covers unit vectors p with p·d >= limit."""
    sphere = grid.spheres[sorted_index]
    x, y, z, radius = sphere[0], sphere[1], sphere[2], sphere[3]
    for start in range(0, neighbor_count, LANE_COUNT):
        xs, ys, zs, radii = gather_columns(grid.spheres, grid.neighbors, start)
        dx, dy, dz = xs - x, ys - y, zs - z
        distance_squared = dx * dx + dy * dy + dz * dz
        is_shielding = _COINCIDENT_DISTANCE_SQUARED < distance_squared  # noqa: SIM300
        limit = (distance_squared + (radius - radii) * (radius + radii)) * (0.5 / radius)
        limit = where(is_shielding, limit, np.inf)
        store_vector(caps, start, dx)
        store_vector(caps, start + caps.shape[1], dy)
        store_vector(caps, start + 2 * caps.shape[1], dz)
        store_vector(caps, start + 3 * caps.shape[1], limit)

        size_bin = floor(maximum(minimum(limit / sqrt(distance_squared) * _SIZE_BINS + 1, _SIZE_BINS), 0))
        scale = (_DIRECTION_BINS / 2) / (abs(dx) + abs(dy) + abs(dz))
        u = floor(minimum((dx + dy) * scale + _DIRECTION_BINS / 2, _DIRECTION_BINS - 1))
        v = floor(minimum((dx - dy) * scale + _DIRECTION_BINS / 2, _DIRECTION_BINS - 1))
        direction_bin = u * _DIRECTION_BINS + v + where(dz < 0, u * 0 + _DIRECTION_BINS * _DIRECTION_BINS, 0)
        store_vector(offsets, start, (direction_bin * (_SIZE_BINS + 1) + size_bin) * LANE_COUNT)


@kernel_helper
def _has_several_groups(grid: Grid, block_count: int, groups: Groups) -> bool:
    """Whether the spheres in `grid.blocks` belong to more than one group."""
    group = groups[grid.blocks[0, BLOCK_START]]
    differences = 0
    for block in range(block_count):
        block_groups = load_vector(groups, grid.blocks[block, BLOCK_START])
        differences |= (block_groups != group) & grid.blocks[block, BLOCK_LANES]
    return differences != 0


# A run is a range of `grid.neighbors`: first the atom's own group, then one for each partner.
# These are the columns of `runs`.
_RUN_END, _RUN_BURIED_POINTS = range(2)


@kernel_helper
def _partition_neighbors(
    neighbors: Indices, neighbor_count: int, groups: Groups, partners: Groups, group: int, runs: Runs
) -> int:
    """Reorder `neighbors` into runs, and return the number of runs."""
    labels, label = groups, group
    run_count = end = 0
    while end < neighbor_count:
        for k in range(end, neighbor_count):
            neighbor = neighbors[k]
            neighbors[k], neighbors[end] = neighbors[end], neighbor
            end += (labels[neighbor] == label) | (labels[neighbor] == COMMON_GROUP)
        runs[run_count, _RUN_END], runs[run_count, _RUN_BURIED_POINTS] = end, 0
        run_count += 1
        labels, label = partners, partners[neighbors[end]]
    return run_count


@kernel_helper
def _count_exposed_points(
    points: Floats,
    candidates: Indices,
    candidate_count: int,
    caps: Floats,
    runs: Runs,
    run_count: int,
) -> tuple[int, int]:
    """The number of candidate points that no cap covers, and the number that no cap of the first run covers.

    Also counts in `runs` how many of the latter each other run covers.
    """
    exposed_count = alone_count = 0
    for start in range(0, candidate_count, LANE_COUNT):
        x, y, z, _ = gather_columns(points, candidates, start)
        exposed = exposed_alone = mask_first_lanes(candidate_count - start)
        run_start = 0
        for run in range(run_count):
            depth = x * 0 - 1
            for k in range(run_start, runs[run, _RUN_END]):
                cap = np.uint64(k)
                depth = maximum(x * caps[0, cap] + y * caps[1, cap] + z * caps[2, cap] - caps[3, cap], depth)
            run_start = runs[run, _RUN_END]
            uncovered = depth < 0
            exposed &= uncovered
            exposed_alone = exposed_alone if run else exposed
            runs[run, _RUN_BURIED_POINTS] += count_set_bits(exposed_alone & ~uncovered)
        exposed_count += count_set_bits(exposed)
        alone_count += count_set_bits(exposed_alone)
    return exposed_count, alone_count


@kernel
def _measure_atoms(
    grid: Grid,
    groups: Groups,
    partners: Groups,
    points: Floats,
    cap_table: Indices,
    caps: Floats,
    table_offsets: Indices,
    candidates: Indices,
    runs: Runs,
    areas: Areas,
    areas_alone: Areas,
    buried_atoms: NDArray[np.int32],
    buried_partners: Groups,
    buried_areas: Areas,
) -> int:
    """Fill the last five arrays and return the number of buried areas.

    `groups` and `partners` are in the order of the grid, or empty if there is only one group.
    """
    buried_count = 0
    for cell in range(len(grid.cell_starts) - 1):
        if grid.cell_starts[cell] == grid.cell_starts[cell + 1]:
            continue
        block_count = find_neighbor_blocks(grid, cell)
        has_several_groups = len(groups) > 0 and _has_several_groups(grid, block_count, groups)
        for sorted_index in range(grid.cell_starts[cell], grid.cell_starts[cell + 1]):
            atom = grid.order[sorted_index]
            if atom >= len(areas):
                continue
            neighbor_count = find_neighbors(grid, block_count, sorted_index)
            run_count, runs[0, _RUN_END] = 1, neighbor_count
            if has_several_groups:
                run_count = _partition_neighbors(
                    grid.neighbors, neighbor_count, groups, partners, groups[sorted_index], runs
                )
            _compute_caps(grid, sorted_index, neighbor_count, caps, table_offsets)
            candidate_mask = load_vector(cap_table, table_offsets[0])
            for k in range(runs[0, _RUN_END]):
                candidate_mask = candidate_mask & load_vector(cap_table, table_offsets[k])
            if not candidate_mask != 0:  # noqa: SIM202
                continue
            candidate_count = list_set_bits(candidates, candidate_mask, POINT_COUNT)
            exposed_count, alone_count = _count_exposed_points(
                points, candidates, candidate_count, caps, runs, run_count
            )
            radius = np.float64(grid.spheres[sorted_index, 3])
            point_area = 4 * np.pi / POINT_COUNT * radius * radius
            areas[atom], areas_alone[atom] = point_area * exposed_count, point_area * alone_count
            for run in range(1, run_count):
                if runs[run, _RUN_BURIED_POINTS]:
                    if buried_count < len(buried_areas):
                        buried_atoms[buried_count] = atom
                        buried_partners[buried_count] = partners[grid.neighbors[runs[run - 1, _RUN_END]]]
                        buried_areas[buried_count] = point_area * runs[run, _RUN_BURIED_POINTS]
                    buried_count += 1
    return buried_count
