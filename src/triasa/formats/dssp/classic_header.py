"""The 28 header lines of classic DSSP output."""

from datetime import UTC, datetime

import numpy as np

from triasa.core.dssp_options import MKDSSP_VERSION
from triasa.core.dssp_records import MAX_BOND_ENERGY, Annotation, DsspResidues, Integers
from triasa.core.records import SS_STATES
from triasa.core.version import __version__

_LINE_WIDTH = 127  # followed by a full stop
_HISTOGRAM_SIZE = 30
_MAX_BOND_OFFSET = 5
BANNER_PREFIX = "==== Secondary Structure Definition by the program DSSP, triasa"
_BANNER = f"{BANNER_PREFIX} {__version__} as mkdssp {MKDSSP_VERSION}"
_BOND_TYPES = [
    "OF TYPE O(I)-->H-N(J)  ",
    "IN     PARALLEL BRIDGES",
    "IN ANTIPARALLEL BRIDGES",
    *(f"OF TYPE O(I)-->H-N(I{offset:+})" for offset in range(-_MAX_BOND_OFFSET, _MAX_BOND_OFFSET + 1)),
]
_HISTOGRAM_TITLES = [
    "RESIDUES PER ALPHA HELIX",
    "PARALLEL BRIDGES PER LADDER",
    "ANTIPARALLEL BRIDGES PER LADDER",
    "LADDERS PER SHEET",
]
_COLUMN_TITLES = (
    "  #  RESIDUE AA STRUCTURE BP1 BP2  ACC     N-H-->O    O-->H-N    N-H-->O    O-->H-N"
    "    TCO  KAPPA ALPHA  PHI   PSI    X-CA   Y-CA   Z-CA\n"
)


def _pad_line(number_format: str, label: str) -> str:
    """A printf template for numbers followed by `label`, padded to the line width."""
    number_width = len(number_format % ((0,) * number_format.count("%")))
    return f"{number_format}{label:{_LINE_WIDTH - number_width}}.\n"


_STATISTICS_TEMPLATE = "".join(
    [
        _pad_line(
            "%5d%3d%3d%3d%3d",
            " TOTAL NUMBER OF RESIDUES, NUMBER OF CHAINS, NUMBER OF SS-BRIDGES(TOTAL,INTRACHAIN,INTERCHAIN)",
        ),
        _pad_line("%8.1f", "   ACCESSIBLE SURFACE OF PROTEIN (ANGSTROM**2)"),
        *(
            _pad_line("%5d%5.1f", f"   TOTAL NUMBER OF HYDROGEN BONDS {name}, SAME NUMBER PER 100 RESIDUES")
            for name in _BOND_TYPES
        ),
        _pad_line("".join(f"{size + 1:3}" for size in range(_HISTOGRAM_SIZE)), "     *** HISTOGRAMS OF ***"),
        *(_pad_line("%3d" * _HISTOGRAM_SIZE, f"    {title}") for title in _HISTOGRAM_TITLES),
    ]
)


def format_header(residues: DsspResidues, line_numbers: Integers, title_records: list[str]) -> bytes:
    """`line_numbers` are the residues' sequential numbers; `title_records` is from `read_title_records`."""
    assert residues.asa is not None
    title_lines = [
        f"{_BANNER:98} ==== DATE={datetime.now(UTC).date()}",
        "REFERENCE W. KABSCH AND C.SANDER, BIOPOLYMERS 22 (1983) 2577-2637",
        *(text if len(text) <= _LINE_WIDTH else text[: _LINE_WIDTH - 4] + "..." for text in title_records),
    ]
    residue_count, disulfide_count = len(line_numbers), len(residues.disulfides)
    # As in mkdssp, every segment counts as a chain, and an intrachain pair must be listed in sequence order.
    chain_count = int(line_numbers[-1]) - residue_count + 1
    intrachain_count = sum(line_numbers[j] - line_numbers[i] == j - i > 0 for i, j in residues.disulfides)
    values: list[float] = [
        residue_count,
        chain_count,
        disulfide_count,
        intrachain_count,
        disulfide_count - intrachain_count,
    ]
    values.append(residues.asa.sum())
    for count in _count_bonds(residues.annotation, line_numbers):
        values += count, count * 100 / residue_count
    for sizes in _list_element_sizes(residues.annotation):
        values += np.bincount(np.minimum(sizes, _HISTOGRAM_SIZE), minlength=_HISTOGRAM_SIZE + 1).tolist()[1:]
    text = "".join([line.ljust(_LINE_WIDTH) + ".\n" for line in title_lines])
    return (text + _STATISTICS_TEMPLATE % tuple(values) + _COLUMN_TITLES).encode("ascii", "replace")


def _count_bonds(annotation: Annotation, line_numbers: Integers) -> list[int]:
    """The number of hydrogen bonds of each of _BOND_TYPES. As in mkdssp, each C=O counts its two donors."""
    ladders = annotation.ladders
    positions = (annotation.bond_energies.ravel()[1::2] < MAX_BOND_ENERGY).nonzero()[0]
    donors = annotation.bond_partners.ravel()[1::2][positions]
    offsets = line_numbers[donors] - line_numbers[positions >> 1]
    bins = offsets[abs(offsets) <= _MAX_BOND_OFFSET] + _MAX_BOND_OFFSET
    return [
        len(offsets),
        sum(ladders.bond_count[ladders.direction > 0].tolist()),
        sum(ladders.bond_count[ladders.direction < 0].tolist()),
        *np.bincount(bins, minlength=2 * _MAX_BOND_OFFSET + 1).tolist(),
    ]


def _list_element_sizes(annotation: Annotation) -> list[Integers]:
    """The values behind each of _HISTOGRAM_TITLES."""
    ladders = annotation.ladders
    is_helix = annotation.states == SS_STATES.index("H")  # never true of the first or the last residue
    helix_bounds = (is_helix[1:] != is_helix[:-1]).nonzero()[0]
    has_several_bridges = np.bincount(ladders.sheet, ladders.bridge_count) > 1
    return [
        helix_bounds[1::2] - helix_bounds[::2],
        ladders.bridge_count[ladders.direction > 0],
        ladders.bridge_count[ladders.direction < 0],
        np.bincount(ladders.sheet)[has_several_bridges],
    ]
