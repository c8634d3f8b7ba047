"""Backbone hydrogen bonds by the electrostatic model of Kabsch & Sander (1983). Energies are in cal/mol."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from triasa.core.compilation import kernel, kernel_helper
from triasa.core.dssp_records import MAX_BOND_ENERGY
from triasa.geometry.backbone import CA, C, Mask, N, O, compute_dot_product, get_displacement
from triasa.geometry.grid import Floats, Grid, build_grid, find_neighbor_blocks, find_neighbors
from triasa.geometry.simd import (
    LANE_COUNT,
    append_lane_indices,
    gather_columns,
    mask_first_lanes,
    minimum,
    sqrt,
    store_vector,
    where,
)

MAX_CA_DISTANCE = 9.0  # Å between residues that can share a hydrogen bond
_MIN_ATOM_DISTANCE = 0.5  # Å; closer atoms get _MIN_ENERGY
_COUPLING_CONSTANT = 27_888.0  # cal Å / mol
_MIN_ENERGY = -9900
_NO_ACCEPTOR = -9  # further from index 0 than any offset that is tested
_INDEX_BITS = 32
_INDEX_MASK = (1 << _INDEX_BITS) - 1
_MAX_BOND_SORT_KEY = MAX_BOND_ENERGY << _INDEX_BITS

Integers = NDArray[np.int64]


class HydrogenBonds(NamedTuple):
    """A sort key is an energy in the high bits and a residue index in the low bits, or 0 for no partner."""

    acceptors: Integers  # (n, 2): the residues whose C=O each N-H bonds to; negative for none
    sort_keys: Integers  # (n, 4): the best acceptor, the best donor, the second acceptor, the second donor

    def unpack_sort_keys(self) -> tuple[Integers, Integers]:
        """The residue indices (-1 for no partner) and the energies in `sort_keys`."""
        return np.where(self.sort_keys, self.sort_keys & _INDEX_MASK, -1), self.sort_keys >> _INDEX_BITS


def find_hydrogen_bonds(
    backbone: Floats, is_proline: Mask, max_energy: int = MAX_BOND_ENERGY
) -> HydrogenBonds:
    """The two lowest-energy partners of each N-H and C=O, among those with an energy below `max_energy`."""
    residue_count = len(backbone)
    spheres = np.full((3, residue_count, 4), MAX_CA_DISTANCE / 2, np.float32)  # for CA, C and O
    for axis in range(3):  # NumPy copies three long strided rows faster than many rows of three
        spheres[:, :, axis] = backbone[:, CA:, axis].T
    grid = build_grid(spheres[0])
    carbons, oxygens = spheres[1:].take(grid.order, axis=1)
    bonds = HydrogenBonds(np.empty((residue_count, 2), np.int64), np.zeros((residue_count, 4), np.int64))
    buffers = np.empty(LANE_COUNT, np.float32), np.empty(2 * LANE_COUNT, np.uint32)
    _fill_hydrogen_bonds(grid, backbone, carbons, oxygens, is_proline, max_energy, *buffers, *bonds)
    return bonds


@kernel_helper
def has_bond(acceptors: Integers, donor: int, acceptor: int) -> bool:
    """Whether N-H of residue `donor` bonds to C=O of residue `acceptor`."""
    return (acceptors[donor, 0] == acceptor) | (acceptors[donor, 1] == acceptor)


@kernel_helper
def _compute_distances(atoms: tuple[Floats, ...], x: float, y: float, z: float) -> Floats:
    dx, dy, dz = atoms[0] - x, atoms[1] - y, atoms[2] - z
    return sqrt(dx * dx + dy * dy + dz * dz)


@kernel_helper
def _insert_sort_key(sort_keys: Integers, residue: int, column: Any, sort_key: int) -> None:
    """Keep the two lowest keys in `column` and `column + 2`. Of equal energies, the lower index wins."""
    best, second = sort_keys[residue, column], sort_keys[residue, column + 2]
    displaced = best if sort_key < best else sort_key
    sort_keys[residue, column] = sort_key if sort_key < best else best
    sort_keys[residue, column + 2] = displaced if displaced < second else second


@kernel
def _fill_hydrogen_bonds(
    grid: Grid,
    backbone: Floats,
    carbons: Floats,
    oxygens: Floats,
    is_proline: Mask,
    max_energy: int,
    energy_buffer: Floats,
    lane_buffer: NDArray[np.uint32],
    acceptors: Integers,
    sort_keys: Integers,
) -> None:
    """`carbons` and `oxygens` are the carbonyl atoms in the grid's order."""
    for cell in range(len(grid.cell_starts) - 1):
        block_count = 0
        for sorted_index in range(grid.cell_starts[cell], grid.cell_starts[cell + 1]):
            donor: Any = np.int64(grid.order[sorted_index])
            if donor == 0 or is_proline[donor]:
                continue
            # As in DSSP, N-H is parallel to the previous residue's O=C, even across a chain break.
            carbonyl = get_displacement(backbone, donor - 1, O, donor - 1, C)
            length = math.sqrt(compute_dot_product(carbonyl, carbonyl))
            x, y, z = backbone[donor, N, 0], backbone[donor, N, 1], backbone[donor, N, 2]
            hx, hy, hz = x + carbonyl[0] / length, y + carbonyl[1] / length, z + carbonyl[2] / length
            block_count = block_count or find_neighbor_blocks(grid, cell)
            neighbor_count = find_neighbors(grid, block_count, sorted_index)
            for start in range(0, neighbor_count, LANE_COUNT):
                c = gather_columns(carbons, grid.neighbors, start)
                o = gather_columns(oxygens, grid.neighbors, start)
                r_on, r_cn = _compute_distances(o, x, y, z), _compute_distances(c, x, y, z)
                r_oh, r_ch = _compute_distances(o, hx, hy, hz), _compute_distances(c, hx, hy, hz)
                energies = (
                    (r_cn - r_on) / (r_cn * r_on) + (r_oh - r_ch) / (r_oh * r_ch)
                ) * _COUPLING_CONSTANT
                clash_mask = minimum(minimum(r_on, r_cn), minimum(r_oh, r_ch)) < _MIN_ATOM_DISTANCE
                energies = where(~clash_mask, energies, _MIN_ENERGY)
                store_vector(energy_buffer, 0, energies)
                candidate_mask = (energies < max_energy) & mask_first_lanes(neighbor_count - start)
                for k in range(append_lane_indices(lane_buffer, 0, 0, candidate_mask)):
                    acceptor: Any = np.int64(grid.order[grid.neighbors[start + lane_buffer[k]]])
                    if acceptor != donor and acceptor != donor - 1:
                        energy = int(energy_buffer[lane_buffer[k]] - 0.5)
                        high_bits = (energy if energy > _MIN_ENERGY else _MIN_ENERGY) << _INDEX_BITS
                        # Literal columns would compile the helper once for each value.
                        _insert_sort_key(sort_keys, donor, np.int64(0), high_bits + acceptor)
                        _insert_sort_key(sort_keys, acceptor, np.int64(1), high_bits + donor)
    for i in range(len(acceptors)):
        for rank in range(2):
            sort_key = sort_keys[i, 2 * rank]
            acceptors[i, rank] = sort_key & _INDEX_MASK if sort_key < _MAX_BOND_SORT_KEY else _NO_ACCEPTOR
