"""Beta bridges and the ladders that they form (Kabsch & Sander 1983).

A bridge pairs residues i < j. A run is a series of consecutive bridges of one direction. A ladder is one run,
or several that bulges join. The run table has one row per run, in order of I_FIRST; the row of a ladder's
first run holds the ladder's I_LAST and J_LAST.
"""

from triasa.core.compilation import kernel_helper
from triasa.geometry.backbone import CA, compute_dot_product, get_displacement
from triasa.geometry.grid import Floats
from triasa.geometry.hydrogen_bonds import MAX_CA_DISTANCE, Integers, has_bond

# Columns of the run table. DIRECTION is 1 for parallel, -1 for antiparallel, and 0 for a run that continues a
# ladder. NEXT_RUN is the row of the ladder's next run, or 0.
DIRECTION, I_FIRST, I_LAST, J_FIRST, J_LAST, BRIDGE_COUNT, NEXT_RUN = range(7)
RUN_COLUMN_COUNT = 7
MAX_BRIDGES_PER_RESIDUE = 8  # the candidates of _find_next_partner


@kernel_helper
def _get_bridge_direction(backbone: Floats, acceptors: Integers, segments: Integers, i: int, j: int) -> int:
    """The direction of the bridge between residues i < j, or 0 if there is none."""
    if j + 1 >= len(segments) or segments[i - 1] != segments[i + 1] or segments[j - 1] != segments[j + 1]:
        return 0
    displacement = get_displacement(backbone, i, CA, j, CA)
    if compute_dot_product(displacement, displacement) > MAX_CA_DISTANCE * MAX_CA_DISTANCE:
        return 0
    if (has_bond(acceptors, i + 1, j) & has_bond(acceptors, j, i - 1)) | (
        has_bond(acceptors, j + 1, i) & has_bond(acceptors, i, j - 1)
    ):
        return 1
    if (has_bond(acceptors, i + 1, j - 1) & has_bond(acceptors, j + 1, i - 1)) | (
        has_bond(acceptors, i, j) & has_bond(acceptors, j, i)
    ):
        return -1
    return 0


@kernel_helper
def _find_next_partner(acceptors: Integers, i: int, previous_partner: int) -> int:
    """The first residue after `previous_partner` that could form a bridge with i, or `len(acceptors)`.

    Every bridge pattern has a bond from residue i or i + 1 to residue j or j - 1.
    """
    partner = len(acceptors)
    for k in range(MAX_BRIDGES_PER_RESIDUE):
        j = acceptors[i + (k >> 2), k & 1] + (k >> 1 & 1)
        partner = j if (previous_partner < j) & (j < partner) else partner
    return partner


@kernel_helper
def find_runs(backbone: Floats, acceptors: Integers, segments: Integers, runs: Integers) -> int:
    """Fill the run table, and return its row count."""
    run_count = first_open_row = 0
    for i in range(1, len(segments) - 1):
        j = _find_next_partner(acceptors, i, i)
        while j < len(segments):
            direction = _get_bridge_direction(backbone, acceptors, segments, i, j)
            if direction:
                while first_open_row < run_count and runs[first_open_row, I_LAST] < i - 1:
                    first_open_row += 1
                row = first_open_row
                while row < run_count and not (
                    runs[row, DIRECTION] == direction
                    and runs[row, I_LAST] == i - 1
                    and runs[row, J_LAST] == j - direction
                ):
                    row += 1
                run = runs[row]
                if row == run_count:
                    run[DIRECTION], run[I_FIRST], run[J_FIRST], run[NEXT_RUN] = direction, i, j, 0
                    run_count += 1
                run[I_LAST], run[J_LAST], run[BRIDGE_COUNT] = i, j, i - run[I_FIRST] + 1
            j = _find_next_partner(acceptors, i, j)
    return run_count


@kernel_helper
def extend_ladder(segments: Integers, runs: Integers, run_count: int, first_row: int) -> None:
    """Append to the ladder that starts in `first_row` each later run that a bulge joins to it."""
    ladder = last_run = runs[first_row]
    for row in range(first_row + 1, run_count):
        run = runs[row]
        i_gap = run[I_FIRST] - ladder[I_LAST]
        j_gap = (run[J_FIRST] - ladder[J_LAST]) * ladder[DIRECTION]
        if i_gap > 5:
            break
        if (
            run[DIRECTION] == ladder[DIRECTION]
            and i_gap >= 1
            and 0 <= j_gap <= (5 if i_gap <= 2 else 2)
            and segments[ladder[I_FIRST]] == segments[run[I_LAST]]
            and segments[ladder[J_FIRST]] == segments[run[J_LAST]]
        ):
            ladder[I_LAST], ladder[J_LAST], run[DIRECTION] = run[I_LAST], run[J_LAST], 0
            last_run[NEXT_RUN] = row
            last_run = run


@kernel_helper
def get_strand_range(ladder: Integers, first_column: int) -> range:
    """The residues of one side of a ladder, bulges included. `first_column` is I_FIRST or J_FIRST."""
    first, last = ladder[first_column], ladder[first_column + 1]
    return range(first if first < last else last, (last if first < last else first) + 1)
