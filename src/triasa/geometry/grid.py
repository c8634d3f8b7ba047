"""Neighbour search among spheres in linear time, with a cell list."""

from math import isfinite, prod
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from triasa.core.compilation import kernel, kernel_helper
from triasa.core.errors import InputError
from triasa.geometry.simd import LANE_COUNT, append_lane_indices, load_vector, mask_first_lanes

# A cell may hold the greater of these two limits. A protein has 0.06 heavy atoms per Å³: about 30 at
# most in a cell at the default probe radius, and 900 at a probe radius of 10 Å.
MAX_IN_CELL = 2000
_MAX_DENSITY = 0.5  # atoms per Å³

_CELL_MARGIN = 0.02  # Å; covers float32 rounding far from the origin

Floats = NDArray[np.float32]
Indices = NDArray[np.uint32]

# The columns of Grid.blocks. A block is up to LANE_COUNT consecutive sorted spheres.
BLOCK_START, BLOCK_LANES, _BLOCK_OVERLAPS = range(3)


class Grid(NamedTuple):
    """Spheres sorted by cell. Arrays over spheres are in sorted order, with LANE_COUNT items of padding."""

    order: Indices  # (n + LANE_COUNT,) the input index of each sorted sphere
    spheres: Floats  # (n + LANE_COUNT, 4) x, y, z and radius
    sphere_columns: Floats  # (4, n + LANE_COUNT) the transpose of `spheres`
    cell_starts: Indices  # (cells + 1,) the first sorted index of each cell
    shape: tuple[int, int, int]
    blocks: Indices  # (m, 3) the output buffer of `find_neighbor_blocks`
    neighbors: Indices  # the output buffer of `find_neighbors`


def build_grid(spheres: Floats) -> Grid:
    """Sort spheres of shape (n, 4), with n > 0, into cells as wide as the largest diameter."""
    sphere_count = len(spheres)
    columns = spheres.T.copy()
    origin = columns.min(axis=1)
    lower, upper = origin.tolist(), columns.max(axis=1).tolist()
    if not isfinite(sum(lower + upper)):
        raise InputError("every coordinate and radius must be finite, got NaN or infinity")
    cell_width = 2 * upper[3] + _CELL_MARGIN
    shape = [int((upper[axis] - lower[axis]) / cell_width) + 3 for axis in range(3)]
    # Cell indices are periodic, so an atom far from the others does not enlarge the grid.
    while prod(shape) > 2 * sphere_count + 1000:
        shape[shape.index(max(shape))] = max(shape) * 3 // 4
    nx, ny, nz = shape
    order = np.zeros(sphere_count + LANE_COUNT, np.uint32)
    sorted_spheres = np.zeros((len(order), 4), np.float32)
    sphere_columns = np.zeros((4, len(order)), np.float32)
    cell_starts = np.zeros(nx * ny * nz + 2, np.uint32)
    max_occupancy = _sort_by_cell(
        spheres,
        origin,
        1 / cell_width,
        (nx, ny, nz),
        np.empty_like(order),
        cell_starts,
        order,
        sorted_spheres,
        sphere_columns,
    )
    occupancy_limit = max(MAX_IN_CELL, int(_MAX_DENSITY * cell_width**3))
    if max_occupancy > occupancy_limit:
        raise InputError(
            f"{max_occupancy:,} atoms lie on top of each other in a cube of {cell_width:.1f} Å "
            f"(the limit is {occupancy_limit:,}); the coordinates are not a structure"
        )
    max_neighbor_count = 27 * max_occupancy + 2 * LANE_COUNT
    blocks = np.zeros((max_neighbor_count // LANE_COUNT + 21, 3), np.uint32)
    neighbors = np.zeros(max_neighbor_count, np.uint32)
    return Grid(order, sorted_spheres, sphere_columns, cell_starts[:-1], (nx, ny, nz), blocks, neighbors)


@kernel
def _sort_by_cell(
    spheres: Floats,
    origin: Floats,
    inverse_cell_width: float,
    shape: tuple[int, int, int],
    cells: Indices,
    cell_starts: Indices,
    order: Indices,
    sorted_spheres: Floats,
    sphere_columns: Floats,
) -> int:
    """A counting sort. Returns the largest number of spheres in one cell."""
    for i in range(len(spheres)):
        cell = 0
        for axis in range(2, -1, -1):
            index = int((spheres[i, axis] - origin[axis]) * inverse_cell_width) + 1
            cell = cell * shape[axis] + (index if index < shape[axis] else index % shape[axis])
        cells[i] = cell
        cell_starts[cell + 2] += 1
    max_occupancy = 0
    for cell in range(2, len(cell_starts)):
        max_occupancy = cell_starts[cell] if cell_starts[cell] > max_occupancy else max_occupancy
        cell_starts[cell] += cell_starts[cell - 1]
    for i in range(len(spheres)):
        sorted_index = cell_starts[cells[i] + 1]
        cell_starts[cells[i] + 1] += 1
        order[sorted_index] = i
        for column in range(4):
            sorted_spheres[sorted_index, column] = sphere_columns[column, sorted_index] = spheres[i, column]
    return max_occupancy


@kernel_helper
def _append_blocks(grid: Grid, block_count: int, start_cell: int, end_cell: int) -> int:
    start: Any = np.int64(grid.cell_starts[start_cell])
    end: Any = np.int64(grid.cell_starts[end_cell])
    while start < end:
        grid.blocks[block_count, BLOCK_START] = start
        grid.blocks[block_count, BLOCK_LANES] = mask_first_lanes(end - start)
        block_count += 1
        start += LANE_COUNT
    return block_count


@kernel_helper
def find_neighbor_blocks(grid: Grid, cell: int) -> int:
    """Write the spheres of `cell` and its 26 adjacent cells to `grid.blocks`; return the block count."""
    nx, ny, nz = grid.shape
    x, y, z = cell % nx, cell // nx % ny, cell // (nx * ny)
    block_count = 0
    for neighbor_z in z, (z if z else nz) - 1, z + 1 if z + 1 < nz else 0:
        for neighbor_y in y, (y if y else ny) - 1, y + 1 if y + 1 < ny else 0:
            row = (neighbor_z * ny + neighbor_y) * nx
            start_cell, end_cell = row + (x - 1 if x else 0), row + (x + 2 if x + 1 < nx else nx)
            block_count = _append_blocks(grid, block_count, start_cell, end_cell)
            if end_cell - start_cell < 3:
                wrapped_cell = row if x else row + nx - 1
                block_count = _append_blocks(grid, block_count, wrapped_cell, wrapped_cell + 1)
    return block_count


@kernel_helper
def find_neighbors(grid: Grid, block_count: int, sorted_index: int) -> int:
    """Write the spheres that overlap one sphere, itself included, to `grid.neighbors`; return their count."""
    columns, stride = grid.sphere_columns, grid.sphere_columns.shape[1]
    sphere = grid.spheres[sorted_index]
    x, y, z, radius = sphere[0], sphere[1], sphere[2], sphere[3]
    blocks = grid.blocks
    for block in range(block_count):
        start = blocks[block, BLOCK_START]
        dx = load_vector(columns, start) - x
        dy = load_vector(columns, start + stride) - y
        dz = load_vector(columns, start + 2 * stride) - z
        cutoff = load_vector(columns, start + 3 * stride) + radius
        overlaps = dx * dx + dy * dy + dz * dz <= cutoff * cutoff
        blocks[block, _BLOCK_OVERLAPS] = overlaps & blocks[block, BLOCK_LANES]
    # A load can stall on the unknown address of an earlier append, so four blocks are loaded at a time.
    count = 0
    for k in range(block_count, block_count + 3):
        blocks[k, _BLOCK_OVERLAPS] = 0
    for k in range(0, block_count, 4):
        starts = blocks[k, 0], blocks[k + 1, 0], blocks[k + 2, 0], blocks[k + 3, 0]
        masks = blocks[k, 2], blocks[k + 1, 2], blocks[k + 2, 2], blocks[k + 3, 2]
        count = append_lane_indices(grid.neighbors, count, starts[0], masks[0])
        count = append_lane_indices(grid.neighbors, count, starts[1], masks[1])
        count = append_lane_indices(grid.neighbors, count, starts[2], masks[2])
        count = append_lane_indices(grid.neighbors, count, starts[3], masks[3])
    return count


def find_contacts(coordinates: Floats, other_coordinates: Floats, distance: float) -> NDArray[np.bool_]:
    """Whether each point of shape (n, 3) is within `distance` of a point of `other_coordinates`."""
    spheres = np.full((len(coordinates) + len(other_coordinates), 4), distance / 2, np.float32)
    spheres[:, :3] = np.concatenate([coordinates, other_coordinates])
    has_contact = np.zeros(len(coordinates), np.bool_)
    _mark_contacts(build_grid(spheres), has_contact)
    return has_contact


@kernel
def _mark_contacts(grid: Grid, has_contact: NDArray[np.bool_]) -> None:
    for cell in range(len(grid.cell_starts) - 1):
        block_count = 0
        for sorted_index in range(grid.cell_starts[cell], grid.cell_starts[cell + 1]):
            if grid.order[sorted_index] >= len(has_contact):
                block_count = block_count or find_neighbor_blocks(grid, cell)
                for k in range(find_neighbors(grid, block_count, sorted_index)):
                    if grid.order[grid.neighbors[k]] < len(has_contact):
                        has_contact[grid.order[grid.neighbors[k]]] = True
