"""Secondary structure by the rules of Kabsch & Sander (1983), with DSSP 4's polyproline helix."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from triasa.core.compilation import kernel, kernel_helper
from triasa.core.dssp_options import DEFAULT_MIN_PP_STRETCH
from triasa.core.records import SS_STATES
from triasa.geometry.backbone import CA, Angles, Mask, compute_cosine, compute_phi_psi, get_displacement
from triasa.geometry.grid import Floats
from triasa.geometry.hydrogen_bonds import Integers, find_hydrogen_bonds, has_bond
from triasa.geometry.ladders import (
    DIRECTION,
    I_FIRST,
    I_LAST,
    J_FIRST,
    MAX_BRIDGES_PER_RESIDUE,
    RUN_COLUMN_COUNT,
    extend_ladder,
    find_runs,
    get_strand_range,
)

_BRIDGE, _LOOP, _STRAND, _HELIX_3, _HELIX_4, _HELIX_5, _POLYPROLINE, _BEND, _TURN = map(
    SS_STATES.index, "BCEGHIPST"
)
MAX_BEND_COSINE = math.cos(math.radians(70))
_POLYPROLINE_PHI, _POLYPROLINE_PSI, _POLYPROLINE_TOLERANCE = -75, 145, 29  # degrees

States = NDArray[np.uint8]


class Assignment(NamedTuple):
    """The states of n residues, and the intermediate results that DSSP output also reports."""

    states: States  # indices into SS_STATES
    phi: Angles
    psi: Angles
    segments: Integers  # (n,): equal for two residues with no chain break between them
    runs: Integers  # the run table of `ladders`
    polyproline_indices: Integers  # residues in a polyproline stretch, whatever their state; with repeats


def assign_secondary_structure(
    backbone: Floats, bonded: Mask, is_proline: Mask
) -> tuple[States, Angles, Angles]:
    """Each residue's index into SS_STATES, and its phi and psi in degrees (NaN at the end of a segment).

    `backbone` has shape (n, 4, 3), for N, CA, C and O; `bonded[i]` joins residue i to residue i - 1.
    """
    return assign_states(backbone, bonded, find_hydrogen_bonds(backbone, is_proline).acceptors)[:3]


def assign_states(
    backbone: Floats, bonded: Mask, acceptors: Integers, min_pp_stretch: int = DEFAULT_MIN_PP_STRETCH
) -> Assignment:
    """Apply DSSP's rules to the hydrogen bonds in `acceptors`. `min_pp_stretch` is 2 or 3 residues."""
    segments = (~bonded).cumsum()
    states = np.full(len(backbone), _LOOP, np.uint8)
    runs = np.empty((MAX_BRIDGES_PER_RESIDUE * len(backbone), RUN_COLUMN_COUNT), np.int64)
    run_count = _mark_strands(backbone, acceptors, segments, runs, states)
    _mark_helices_and_turns(backbone, acceptors, segments, states)
    phi, psi = compute_phi_psi(backbone, bonded)
    polyproline_indices = _find_polyproline_stretches(phi, psi, min_pp_stretch)
    states[polyproline_indices[states[polyproline_indices] == _LOOP]] = _POLYPROLINE
    return Assignment(states, phi, psi, segments, runs[:run_count], polyproline_indices)


def _find_polyproline_stretches(phi: Angles, psi: Angles, min_length: int) -> Integers:
    is_in_range = (
        np.maximum(abs(phi - _POLYPROLINE_PHI), abs(psi - _POLYPROLINE_PSI)) <= _POLYPROLINE_TOLERANCE
    )
    is_start = is_in_range[:-2] & is_in_range[1:-1]
    if min_length == 3:
        is_start &= is_in_range[2:]
    return (is_start.nonzero()[0][:, None] + np.arange(min_length)).ravel()


@kernel
def _mark_strands(
    backbone: Floats, acceptors: Integers, segments: Integers, runs: Integers, states: States
) -> int:
    """Assign states E and B, fill the run table, and return its row count."""
    run_count = find_runs(backbone, acceptors, segments, runs)
    for row in range(run_count):
        ladder = runs[row]
        if ladder[DIRECTION]:
            extend_ladder(segments, runs, run_count, row)
            state = _STRAND if ladder[I_LAST] > ladder[I_FIRST] else _BRIDGE
            for first_column in I_FIRST, J_FIRST:
                for i in get_strand_range(ladder, first_column):
                    if states[i] != _STRAND:
                        states[i] = state
    return run_count


@kernel_helper
def has_turn(acceptors: Integers, segments: Integers, i: int, span: int) -> bool:
    """Whether an n-turn, with n = `span`, starts at residue i."""
    return has_bond(acceptors, i + span, i) & (segments[i] == segments[i + span])


@kernel_helper
def compute_kappa_cosine(backbone: Floats, i: int) -> float:
    """The cosine of the bend angle at residue i, which must have two residues on each side."""
    return compute_cosine(
        get_displacement(backbone, i - 2, CA, i, CA), get_displacement(backbone, i, CA, i + 2, CA)
    )


@kernel
def _mark_helices_and_turns(
    backbone: Floats, acceptors: Integers, segments: Integers, states: States
) -> None:
    """Assign states H, G and I, and then T and S to the residues that remain in a loop."""
    residue_count = len(states)
    for span, state, replaceable_mask in (
        (4, _HELIX_4, -1),
        (3, _HELIX_3, 1 << _LOOP | 1 << _HELIX_3),
        (5, _HELIX_5, 1 << _LOOP | 1 << _HELIX_5 | 1 << _HELIX_4),
    ):
        for i in range(1, residue_count - span):
            if has_turn(acceptors, segments, i - 1, span) & has_turn(acceptors, segments, i, span):
                state_mask = 0
                for k in range(i, i + span):
                    state_mask |= 1 << states[k]
                if state_mask & ~replaceable_mask == 0:
                    for k in range(i, i + span):
                        states[k] = state
    for span in range(3, 6):
        for i in range(residue_count - span):
            if has_turn(acceptors, segments, i, span):
                for k in range(i + 1, i + span):
                    states[k] = _TURN if states[k] == _LOOP else states[k]
    for i in range(2, residue_count - 2):
        is_candidate = (states[i] == _LOOP) & (segments[i - 2] == segments[i + 2])
        if is_candidate and compute_kappa_cosine(backbone, i) < MAX_BEND_COSINE:
            states[i] = _BEND
