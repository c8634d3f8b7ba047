"""The area that each residue buries in a complex, its partners, and its region of the interface."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike, NDArray

from triasa.core.defaults import EXPOSURE_THRESHOLD
from triasa.core.records import Residues
from triasa.core.structure import Structure
from triasa.geometry.area import COMMON_GROUP, Areas, BuriedAreas, compute_buried_areas
from triasa.measurement.columns import Columns, compute_included_columns
from triasa.measurement.interface_sides import (
    EXCLUDED,
    Between,
    Sides,
    select_chains_as_sides,
    select_two_sides,
)
from triasa.measurement.omissions import Omissions
from triasa.measurement.options import DEFAULT_OPTIONS, MeasurementOptions
from triasa.measurement.residues import AREA_DECIMALS, Frame, Measurement, measure_frame

REGIONS = ("interior", "surface", "support", "rim", "core")


@dataclass(slots=True)
class InterfaceMeasurement:
    """`measurement.residues` has `asa` in the complex, and `asa_alone` on the residue's own side."""

    measurement: Measurement
    delta_asa: Areas  # Å², for each residue
    partners: NDArray[np.str_]  # for each residue, the comma-separated partners that bury it, or ""


def measure_interface_residues(
    structure: Structure,
    options: MeasurementOptions = DEFAULT_OPTIONS,
    chains: Collection[str] | None = None,
    between: Between | None = None,
) -> InterfaceMeasurement:
    """Measure each protein residue in the complex and on its own side: its chain, or its group of `between`.

    As for `select_atoms`, `options.assembly` must already be applied to `structure`.
    """
    sides = _select_sides(structure, options, chains, between)
    selection, frame = sides.selection, structure.coordinates[0]
    areas, areas_alone, buried, residue_indices = _measure_sides(sides, frame, selection.measured_count)
    measurement = measure_frame(selection, frame, areas)
    residues = measurement.residues
    residues.asa_alone = selection.sum_per_residue(areas_alone).round(AREA_DECIMALS)

    partner_count = len(sides.partner_names)
    partners = np.full(len(residues.asa), "", object)
    for key in np.unique(residue_indices[buried.atom_indices] * partner_count + buried.partners).tolist():
        residue, partner = divmod(key, partner_count)
        partners[residue] += f"{',' if partners[residue] else ''}{sides.partner_names[partner]}"
    return InterfaceMeasurement(
        measurement, (residues.asa_alone - residues.asa).round(AREA_DECIMALS), partners.astype(str)
    )


def tabulate_interface_pairs(
    structure: Structure,
    options: MeasurementOptions = DEFAULT_OPTIONS,
    chains: Collection[str] | None = None,
    between: Between | None = None,
) -> tuple[Columns, Omissions]:
    """The summary columns: one row for `between`, or else one for each pair of chains in contact.

    Each pair is measured as if the other chains were absent.
    """
    sides = _select_sides(structure, options, chains, between)
    if between:
        sides = sides._replace(partner_index=sides.side_index, partner_names=sides.side_names)
    _, _, buried, residue_indices = _measure_sides(sides, structure.coordinates[0], None)
    residues = residue_indices[buried.atom_indices]
    is_on_a_side = sides.side_index[residues] != COMMON_GROUP
    residues, partners, areas = (column[is_on_a_side] for column in (residues, buried.partners, buried.areas))

    side_count, residue_sides = len(sides.side_names), sides.side_index[residues].astype(np.int64)
    keys = np.minimum(residue_sides, partners) * side_count + np.maximum(residue_sides, partners)
    pair_keys = np.array([1]) if between else np.unique(keys)
    # Two bins for each pair: its first side and its second.
    bins, bin_count = 2 * np.searchsorted(pair_keys, keys) + (residue_sides > partners), 2 * len(pair_keys)
    side_areas = np.bincount(bins, areas, bin_count).astype(np.float64).round(AREA_DECIMALS)
    residue_bins = np.unique(bins * len(sides.side_index) + residues) // len(sides.side_index)
    residue_counts = np.bincount(residue_bins, minlength=bin_count).astype(np.int32)
    names = np.array(sides.side_names)
    columns: Columns = {
        "side_1": names[pair_keys // side_count],
        "side_2": names[pair_keys % side_count],
        "buried_area": (side_areas[::2] + side_areas[1::2]).round(AREA_DECIMALS),
        "buried_area_1": side_areas[::2],
        "buried_area_2": side_areas[1::2],
        "residue_count_1": residue_counts[::2],
        "residue_count_2": residue_counts[1::2],
    }
    return columns, sides.selection.omissions


def tabulate_interface_residues(
    structure: Structure,
    options: MeasurementOptions,
    chains: Collection[str] | None,
    between: Between | None,
    include: Collection[str],
) -> tuple[Residues, Omissions]:
    """`measure_interface_residues`, with `delta_asa`, `partners` and the `include` groups as columns."""
    interface = measure_interface_residues(structure, options, chains, between)
    residues = interface.measurement.residues
    residues.included_columns = compute_included_columns(structure, interface.measurement, include)
    residues.included_columns |= {"delta_asa": interface.delta_asa, "partners": interface.partners}
    return residues, interface.measurement.selection.omissions


def classify_regions(
    rsa_alone: ArrayLike, rsa: ArrayLike, delta_asa: ArrayLike, threshold: float = EXPOSURE_THRESHOLD
) -> pa.Array:
    """Each residue's region, as defined by Levy (2010, J. Mol. Biol. 403:660). Null where an input is NaN."""
    alone, in_complex, delta = (np.asarray(values, np.float64) for values in (rsa_alone, rsa, delta_asa))
    is_exposed = in_complex >= threshold
    conditions = {
        "interior": (delta <= 0) & ~is_exposed,
        "surface": delta <= 0,
        "support": alone < threshold,
        "rim": is_exposed,
    }
    codes = np.select([*conditions.values()], [*map(REGIONS.index, conditions)], REGIONS.index("core"))
    return pa.array(REGIONS).take(pa.array(codes, mask=np.isnan(alone + in_complex + delta)))


def _select_sides(
    structure: Structure, options: MeasurementOptions, chains: Collection[str] | None, between: Between | None
) -> Sides:
    if between:
        return select_two_sides(structure, options, between)
    return select_chains_as_sides(structure, options, chains)


def _measure_sides(
    sides: Sides, frame: Frame, measured_count: int | None
) -> tuple[Areas, Areas, BuriedAreas, NDArray[np.intp]]:
    """The results of `compute_buried_areas` without the excluded residues, and each atom's residue index."""
    selection = sides.selection
    residue_indices = selection.repeat_per_atom(np.arange(len(sides.side_index)))
    atom_indices, radii = selection.atom_indices, selection.radii
    if EXCLUDED in sides.side_index:  # only shielding residues, which follow the measured ones
        is_included = sides.side_index[residue_indices] != EXCLUDED
        residue_indices, atom_indices, radii = (
            a[is_included] for a in (residue_indices, atom_indices, radii)
        )
    return *compute_buried_areas(
        selection.take_coordinates(frame, atom_indices),
        radii,
        sides.side_index.take(residue_indices),
        sides.partner_index.take(residue_indices),
        selection.options.probe_radius,
        measured_count,
    ), residue_indices
