"""The `--include` columns that are computed from atoms."""

from collections.abc import Collection
from typing import Any

import numpy as np
from numpy.typing import NDArray

from triasa.core.records import PREDICTED
from triasa.core.residue_names import CA_SLOT, unpack_names
from triasa.core.structure import NO_LABEL_SEQ_ID, Structure
from triasa.measurement.radii import NITROGEN, OXYGEN, get_elements
from triasa.measurement.residues import AREA_DECIMALS, Measurement
from triasa.measurement.selection import Selection

type Columns = dict[str, NDArray[Any]]  # NaN, or "" for label_chain, stands for an empty cell


def compute_included_columns(
    structure: Structure, measurement: Measurement, include: Collection[str]
) -> Columns:
    """One value per measured residue. `structure` must have the details of `get_required_details`."""
    selection = measurement.selection
    columns: Columns = {}
    if "side_chain" in include:
        columns |= _split_area(measurement, selection.is_side_chain, "side_chain_asa", "backbone_asa")
    if "polarity" in include:
        elements = get_elements(selection.topology.atoms, selection.atom_indices[: selection.measured_count])
        columns |= _split_area(
            measurement, (elements == NITROGEN) | (elements == OXYGEN), "polar_asa", "apolar_asa"
        )
    if "confidence" in include:
        columns |= _compute_confidence(structure, selection)
    if "ids" in include:
        columns |= _get_ids(selection)
    return columns


def _split_area(measurement: Measurement, mask: NDArray[np.bool_], name: str, remainder_name: str) -> Columns:
    """The two columns add up to `asa` exactly."""
    area = measurement.selection.sum_per_residue(measurement.atom_areas * mask).round(AREA_DECIMALS)
    return {name: area, remainder_name: (measurement.residues.asa - area).round(AREA_DECIMALS)}


def _compute_confidence(structure: Structure, selection: Selection) -> Columns:
    topology, residue_count = selection.topology, len(selection.aa)
    b_factor, plddt = np.full((2, residue_count), np.nan)
    if topology.b_factors is not None:
        atom_values = topology.b_factors.take(selection.atom_indices[: selection.measured_count]).astype(
            np.float64
        )
        b_factor = selection.sum_per_residue(atom_values) / selection.atom_counts[:residue_count]
        if structure.header.method == PREDICTED:
            plddt = _scale_plddt(
                topology.b_factors.take(selection.backbone_atoms[:, CA_SLOT]).astype(np.float64)
            )
    if topology.local_plddt and topology.label_ids:
        ids = _get_ids(selection)
        keys = zip(ids["label_chain"].tolist(), ids["label_seq_id"].tolist(), strict=True)
        local_values = _scale_plddt(np.array([topology.local_plddt.get(key, np.nan) for key in keys]))
        plddt = plddt if np.isnan(local_values).all() else local_values
    return {"b_factor": b_factor.round(2), "plddt": plddt.round(2)}


def _scale_plddt(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """From 0 to 100. One value for every residue is a placeholder, and a value out of range is no pLDDT."""
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    if not 0 <= low < high <= 100:
        return np.full(len(values), np.nan)
    return values * 100 if high <= 1 else values


def _get_ids(selection: Selection) -> Columns:
    topology, first_atoms = selection.topology, selection.first_atoms[: len(selection.aa)]
    label_chain, label_seq_id = np.zeros(len(first_atoms), "U1"), np.full(len(first_atoms), np.nan)
    if labels := topology.label_ids:
        label_chain = np.array(labels.chain_ids).take(labels.chain_index.take(first_atoms))
        numbers = labels.seq_id.take(first_atoms)
        label_seq_id = np.where(numbers == NO_LABEL_SEQ_ID, np.nan, numbers)
    resname = unpack_names(topology.atoms.residue_name.take(first_atoms))
    return {"resname": resname, "label_chain": label_chain, "label_seq_id": label_seq_id}
