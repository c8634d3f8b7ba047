"""Atomic radii and elements.

dssp: Kabsch and Sander 1983. naccess: Chothia 1976, as NACCESS assigns them. protor: Tsai et al. 1999.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from triasa.core.contexts import SYMBOLS, UNKNOWN
from triasa.core.elements import ELEMENT_SYMBOLS
from triasa.core.residue_names import HEAVY_ATOM_NAMES, OTHER_SLOT, OXT_SLOT, WATER, pack_names
from triasa.core.structure import Atoms

CARBON, NITROGEN, OXYGEN, PHOSPHORUS, SULFUR, SELENIUM = map(
    ELEMENT_SYMBOLS.index, ["C", "N", "O", "P", "S", "SE"]
)

_DEFAULT_RADIUS = 1.80  # Å


class _RadiusSet(NamedTuple):
    """Radii in Å. A key of `by_name` is "RESIDUE_LETTER:ATOM", or "ATOM" for every residue."""

    by_name: dict[float, str]
    by_initial: dict[str, float]  # for the other atoms of the 20 amino acids, by the first letter of the name
    by_element: dict[int, float]  # for all other atoms


_AROMATIC_CH = (
    "F:CD1 F:CD2 F:CE1 F:CE2 F:CZ H:CD2 H:CE1 W:CD1 W:CE3 W:CZ2 W:CZ3 W:CH2 Y:CD1 Y:CD2 Y:CE1 Y:CE2"
)
_TRIGONAL_C = "C D:CG E:CD F:CG H:CG N:CG Q:CD R:CZ W:CG W:CD2 W:CE2 Y:CG Y:CZ"
_RADIUS_SETS = {
    "dssp": _RadiusSet({1.65: "N", 1.87: "CA", 1.76: "C", 1.40: "O"}, {}, {}),
    "naccess": _RadiusSet(
        {1.76: f"{_TRIGONAL_C} {_AROMATIC_CH}", 1.50: "K:NZ"},
        {"C": 1.87, "N": 1.65, "O": 1.40, "S": 1.85},
        {NITROGEN: 1.60, OXYGEN: 1.40, PHOSPHORUS: 1.90, SULFUR: 1.85},
    ),
    "protor": _RadiusSet(
        {1.61: _TRIGONAL_C, 1.76: _AROMATIC_CH, 1.46: "OXT D:OD2 E:OE2 S:OG T:OG1 Y:OH"},
        {"C": 1.88, "N": 1.64, "O": 1.42, "S": 1.77},
        {CARBON: 1.88, NITROGEN: 1.64, OXYGEN: 1.46, SULFUR: 1.77, SELENIUM: 1.90},
    ),
}


@cache
def _build_radius_table(name: str) -> NDArray[np.float32]:
    """Radii by residue type and atom slot; NaN where the element decides."""
    radius_set = _RADIUS_SETS[name]
    by_name = {key: radius for radius, keys in radius_set.by_name.items() for key in keys.split()}
    table = np.full(
        (WATER + 1, OTHER_SLOT + 1), np.nan if radius_set.by_element else _DEFAULT_RADIUS, np.float32
    )
    for code, letter in enumerate(SYMBOLS[: UNKNOWN + 1]):
        atom_names = HEAVY_ATOM_NAMES.get(letter, HEAVY_ATOM_NAMES["G"])
        for slot, synonyms in [*enumerate(atom_names), (OXT_SLOT, "OXT")]:
            atom = synonyms.partition("/")[0]
            by_initial = radius_set.by_initial.get(atom[0], _DEFAULT_RADIUS)
            table[code, slot] = by_name.get(f"{letter}:{atom}") or by_name.get(atom, by_initial)
    return table


def assign_radii(
    name: str,
    atoms: Atoms,
    indices: NDArray[np.int32],
    residue_types: NDArray[np.int32],
    slots: NDArray[np.uint8],
) -> NDArray[np.float32]:
    """The radius in Å of the atoms at `indices`. `residue_types` and `slots` have one value per index."""
    radii = _build_radius_table(name).take(residue_types * (OTHER_SLOT + 1) + slots)
    if by_element := _RADIUS_SETS[name].by_element:
        elements = get_elements(atoms, indices)
        element_radii = np.array(
            [by_element.get(number, _DEFAULT_RADIUS) for number in range(256)], np.float32
        )
        radii = np.where(np.isnan(radii) | (elements == SELENIUM), element_radii[elements], radii)
    return radii


def get_elements(atoms: Atoms, indices: NDArray[np.int32]) -> NDArray[np.uint8]:
    """Atomic numbers from the file, or else from the atom name: an ion's whole name, or the initial."""
    elements = atoms.element.take(indices)
    if len(missing := np.flatnonzero(elements == 0)):
        names, residue_names = atoms.name.take(indices[missing]), atoms.residue_name.take(indices[missing])
        symbols = pack_names(ELEMENT_SYMBOLS)
        keys = np.where(
            (names == residue_names) | (names == symbols[SELENIUM]), names, names & np.uint64(0xFF)
        )
        order = np.argsort(symbols)
        numbers = order.take(np.searchsorted(symbols, keys, sorter=order), mode="clip")
        elements[missing] = np.where(symbols[numbers] == keys, numbers, 0)
    return elements
