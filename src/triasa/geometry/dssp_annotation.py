"""The columns of DSSP output beyond the state: flags, angles, bond partners, ladders and sheets.

Only DSSP output compiles these kernels. The states come from `secondary_structure`, as in every command.
"""

import math

import numpy as np
from numpy.typing import NDArray

from triasa.core.compilation import kernel, kernel_helper
from triasa.core.dssp_records import ANGLE_NAMES, FLAG_NAMES, Annotation, Ladders
from triasa.geometry.backbone import (
    CA,
    Angles,
    C,
    Mask,
    O,
    compute_cosine,
    compute_torsion_components,
    get_displacement,
)
from triasa.geometry.grid import Floats
from triasa.geometry.hydrogen_bonds import Integers, find_hydrogen_bonds
from triasa.geometry.ladders import (
    BRIDGE_COUNT,
    DIRECTION,
    I_FIRST,
    I_LAST,
    J_FIRST,
    NEXT_RUN,
    get_strand_range,
)
from triasa.geometry.secondary_structure import MAX_BEND_COSINE, assign_states, compute_kappa_cosine, has_turn

_TCO, _KAPPA, _ALPHA, _PHI, _PSI = range(len(ANGLE_NAMES))
_POLYPROLINE_FLAG, _TURN_3_FLAG, _, _, _BEND_FLAG, _CHIRALITY_FLAG = range(len(FLAG_NAMES))
_BLANK, _START, _END, _START_AND_END, _ZERO, _POLYPROLINE, _BEND, _PLUS, _MINUS = b" ><X0PS+-"

Flags = NDArray[np.uint8]


def annotate_backbone(backbone: Floats, bonded: Mask, is_proline: Mask, min_pp_stretch: int) -> Annotation:
    """The arguments are those of `assign_secondary_structure`; `min_pp_stretch` is 2 or 3 residues."""
    residue_count = len(backbone)
    bonds = find_hydrogen_bonds(backbone, is_proline, max_energy=0)
    states, phi, psi, segments, runs, polyproline_indices = assign_states(
        backbone, bonded, bonds.acceptors, min_pp_stretch
    )

    flags = np.full((residue_count, len(FLAG_NAMES)), _BLANK, np.uint8)
    flags[polyproline_indices, _POLYPROLINE_FLAG] = _POLYPROLINE
    _fill_helix_flags(bonds.acceptors, segments, flags)
    angles = np.full((residue_count, len(ANGLE_NAMES)), np.nan)
    angles[:, _PHI], angles[:, _PSI] = phi, psi
    _fill_trace_angles(backbone, segments, angles, flags)
    bond_partners, bond_energies = bonds.unpack_sort_keys()
    return Annotation(
        states, flags, angles, bond_partners, bond_energies, *_label_ladders(runs, residue_count)
    )


@kernel
def _fill_helix_flags(acceptors: Integers, segments: Integers, flags: Flags) -> None:
    """Set the 3-, 4- and 5-turn flags, and mark the ends of the polyproline stretches in `flags`."""
    for span in range(3, 6):
        column = _TURN_3_FLAG + span - 3
        for i in range(len(segments) - span):
            if has_turn(acceptors, segments, i, span):
                flags[i, column] = _START_AND_END if flags[i, column] == _END else _START
                flags[i + span, column] = _END
                for k in range(i + 1, i + span):
                    if flags[k, column] == _BLANK:
                        flags[k, column] = _ZERO + span
    for i in range(1, len(segments) - 1):
        if flags[i, _POLYPROLINE_FLAG] != _BLANK:
            if flags[i - 1, _POLYPROLINE_FLAG] == _BLANK:
                flags[i, _POLYPROLINE_FLAG] = _START
            elif flags[i + 1, _POLYPROLINE_FLAG] == _BLANK:
                flags[i, _POLYPROLINE_FLAG] = _END


@kernel
def _fill_trace_angles(backbone: Floats, segments: Integers, angles: Angles, flags: Flags) -> None:
    """Set TCO, kappa and alpha, and the bend and chirality flags that derive from them."""
    for i in range(1, len(segments)):
        if segments[i - 1] != segments[i]:
            continue
        angles[i, _TCO] = compute_cosine(
            get_displacement(backbone, i, C, i, O), get_displacement(backbone, i - 1, C, i - 1, O)
        )
        if i + 2 >= len(segments) or segments[i + 2] != segments[i]:
            continue
        sine, cosine = compute_torsion_components(
            get_displacement(backbone, i - 1, CA, i, CA),
            get_displacement(backbone, i, CA, i + 1, CA),
            get_displacement(backbone, i + 1, CA, i + 2, CA),
        )
        if not math.isnan(sine):
            angles[i, _ALPHA] = math.degrees(math.atan2(np.float64(sine), np.float64(cosine)))
            flags[i, _CHIRALITY_FLAG] = _MINUS if angles[i, _ALPHA] < 0 else _PLUS
        if i >= 2 and segments[i - 2] == segments[i]:
            kappa_cosine = compute_kappa_cosine(backbone, i)
            angles[i, _KAPPA] = math.degrees(math.acos(np.float64(kappa_cosine)))
            if kappa_cosine < MAX_BEND_COSINE:
                flags[i, _BEND_FLAG] = _BEND


def _label_ladders(runs: Integers, residue_count: int) -> tuple[Integers, Integers, Integers, Ladders]:
    """The last four fields of `Annotation`. Sheets are numbered by first ladder, and ladders by sheet."""
    first_rows = runs[:, DIRECTION].nonzero()[0]
    bridges = np.empty((runs[:, BRIDGE_COUNT].sum(), 2), np.int64)
    bridge_offsets = np.zeros(len(first_rows) + 1, np.int64)
    _list_bridges(runs, first_rows, bridges, bridge_offsets)

    ladder_sheets = np.arange(len(first_rows))
    _group_into_sheets(bridges, bridge_offsets, np.full(residue_count, -1), ladder_sheets)
    order = ladder_sheets.argsort(kind="stable")

    ladder_rows = runs[first_rows]
    partners, partner_ladders = np.full((2, residue_count, 2), -1)
    sheets = np.full(residue_count, -1)
    _fill_bridge_partners(
        ladder_rows,
        bridges,
        bridge_offsets,
        order.argsort(),
        ladder_sheets,
        partners,
        partner_ladders,
        sheets,
    )
    sorted_rows = ladder_rows[order]
    ladders = Ladders(
        direction=sorted_rows[:, DIRECTION],
        bridge_count=(bridge_offsets[1:] - bridge_offsets[:-1])[order],
        bond_count=sorted_rows[:, I_LAST] - sorted_rows[:, I_FIRST] + 2,
        sheet=ladder_sheets[order],
    )
    return partners, partner_ladders, sheets, ladders


@kernel
def _list_bridges(runs: Integers, first_rows: Integers, bridges: Integers, bridge_offsets: Integers) -> None:
    """Fill `bridges` with residue pairs, those of ladder k from `bridge_offsets[k]` on."""
    bridge_count = 0
    for ladder in range(len(first_rows)):
        row = first_rows[ladder]
        direction = runs[row, DIRECTION]
        while True:
            for step in range(runs[row, BRIDGE_COUNT]):
                bridges[bridge_count, 0] = runs[row, I_FIRST] + step
                bridges[bridge_count, 1] = runs[row, J_FIRST] + step * direction
                bridge_count += 1
            row = runs[row, NEXT_RUN]
            if row == 0:
                break
        bridge_offsets[ladder + 1] = bridge_count


@kernel_helper
def _find_root(parents: Integers, ladder: int) -> int:
    while parents[ladder] != ladder:
        parents[ladder] = parents[parents[ladder]]
        ladder = parents[ladder]
    return ladder


@kernel
def _group_into_sheets(
    bridges: Integers, bridge_offsets: Integers, residue_ladders: Integers, parents: Integers
) -> None:
    """Union-find over the ladders that share a residue. `parents[k]` starts as k and ends as k's sheet."""
    for ladder in range(len(parents)):
        for bridge in range(bridge_offsets[ladder], bridge_offsets[ladder + 1]):
            for side in range(2):
                residue = bridges[bridge, side]
                if residue_ladders[residue] >= 0:
                    root, other_root = (
                        _find_root(parents, ladder),
                        _find_root(parents, residue_ladders[residue]),
                    )
                    parents[max(root, other_root)] = min(root, other_root)
                residue_ladders[residue] = ladder
    sheet_count = 0
    for ladder in range(len(parents)):  # a parent precedes its children, so it already holds their sheet
        if parents[ladder] == ladder:
            parents[ladder] = sheet_count
            sheet_count += 1
        else:
            parents[ladder] = parents[parents[ladder]]


@kernel
def _fill_bridge_partners(
    ladder_rows: Integers,
    bridges: Integers,
    bridge_offsets: Integers,
    ladder_labels: Integers,
    ladder_sheets: Integers,
    partners: Integers,
    partner_ladders: Integers,
    sheets: Integers,
) -> None:
    """Each side of a ladder uses column 0 of `partners`, or column 1 if an earlier ladder occupies it."""
    for ladder in range(len(ladder_rows)):
        i_column = j_column = 0
        for bridge in range(bridge_offsets[ladder], bridge_offsets[ladder + 1]):
            i_column |= partners[bridges[bridge, 0], 0] >= 0
            j_column |= partners[bridges[bridge, 1], 0] >= 0
        for side, column, first_column in (0, i_column, I_FIRST), (1, j_column, J_FIRST):
            for bridge in range(bridge_offsets[ladder], bridge_offsets[ladder + 1]):
                partners[bridges[bridge, side], column] = bridges[bridge, 1 - side]
                partner_ladders[bridges[bridge, side], column] = ladder_labels[ladder]
            for residue in get_strand_range(ladder_rows[ladder], first_column):
                sheets[residue] = ladder_sheets[ladder]
