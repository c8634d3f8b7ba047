"""DSSP output as annotated mmCIF: the input's categories, plus those that describe secondary structure."""

from collections.abc import Mapping
from typing import Any, cast

import gemmi
import numpy as np
from gemmi import cif
from numpy.typing import NDArray

from triasa.core.dssp_records import ANGLE_NAMES, FLAG_NAMES, DsspResidues, Integers
from triasa.core.errors import InputError
from triasa.core.records import SS_STATES
from triasa.core.structure import Structure
from triasa.core.version import __version__
from triasa.formats.structure.gemmi_export import convert_to_gemmi, read_gemmi_structure
from triasa.formats.structure.reader import StructureFormat, read_cif_block

Strings = NDArray[np.str_]
Columns = dict[str, Strings]  # values in CIF syntax, by item name

_CONFORMATION_TYPES = {
    "B": "STRN",
    "C": "OTHER",
    "E": "STRN",
    "G": "HELX_RH_3T_P",
    "H": "HELX_RH_AL_P",
    "I": "HELX_RH_PI_P",
    "P": "HELX_LH_PP_P",
    "S": "BEND",
    "T": "TURN_TY1_P",
}
_SHEET_CATEGORY_PREFIXES = ("_struct_sheet", "_pdbx_struct_sheet_hbond")
_ID_ITEMS = ("comp_id", "asym_id", "seq_id")
_POSITION_TOLERANCE = 0.01  # Å
_PROJECTION_AXIS = np.array([0.48, 0.6, 0.64])  # a unit vector oblique to the coordinate planes


def format_mmcif(
    structure: Structure, residues: DsspResidues, *, write_other: bool, dssp_categories: bool
) -> bytes:
    """The file that `structure` was read from, as mmCIF with the annotation of `residues`.

    `write_other` lists loops in struct_conf. Without `dssp_categories`, only struct_conf is written.
    """
    block = _read_source_block(structure)
    ids = _read_residue_ids(block, residues.ca_coordinates)
    categories = _build_conformations(residues, ids, write_other)
    replaced_prefixes: tuple[str, ...] = ("_dssp_",)
    if dssp_categories:
        replaced_prefixes += _SHEET_CATEGORY_PREFIXES
        strands = _number_strands(residues)
        entry_id = block.find_value("_entry.id") or cif.quote(block.name)
        categories |= _build_sheets(residues, ids, strands)
        categories["dssp_struct_bridge_pairs"] = _build_hydrogen_bonds(residues, ids)
        categories["dssp_struct_summary"] = _build_summary(residues, ids, strands, entry_id)
    for name in block.get_mmcif_category_names():
        if name.startswith(replaced_prefixes) or name[1:-1] in categories:
            block.find_mmcif_category(name).erase()
    for name, columns in categories.items():
        block.set_mmcif_category(
            f"_{name}", {item: values.tolist() for item, values in columns.items()}, raw=True
        )
    _append_software_row(block)
    return block.as_string(cif.WriteOptions(cif.Style.Pdbx)).encode()


def _read_source_block(structure: Structure) -> cif.Block:
    converted = None
    if structure.source:
        data, format = structure.source[0], cast("StructureFormat", structure.source[1])
        if format in ("mmcif", "bcif"):
            return read_cif_block(data, format)
        converted = read_gemmi_structure(data, format)
    # The first model of an assembly file (.pdb1) is only one of the copies that were measured.
    if converted is None or converted[0].count_atom_sites() < len(structure.topology.atoms.name):
        converted = convert_to_gemmi(structure)
    converted.setup_entities()
    converted.assign_label_seq_id(force=True)
    block = converted.make_mmcif_block(gemmi.MmcifOutputGroups(True, auth_all=True))
    block.name = dict(converted.info).get("_entry.id", "structure")
    return block


def _read_residue_ids(block: cif.Block, ca_coordinates: NDArray[np.float32]) -> Columns:
    """Each residue's label and author ids, from the atom_site row of its CA atom.

    Rows are matched by position, because a structure reader may rename chains and renumber residues.
    """

    def find_column(*items: str) -> cif.Column | None:
        return next(filter(None, (block.find_values(f"_atom_site.{item}") for item in items)), None)

    def read_values(rows: list[int], *items: str) -> Strings:
        column = find_column(*items)
        return np.array([column[row] for row in rows] if column else ["?"] * len(rows), str)

    atom_names = np.array(list(find_column("label_atom_id", "auth_atom_id") or []), str)
    ca_rows = np.flatnonzero(np.strings.upper(np.strings.strip(atom_names, "'\" ")) == "CA")
    texts = np.stack([read_values(ca_rows.tolist(), f"Cartn_{axis}") for axis in "xyz"], axis=1)
    positions = np.array(list(map(cif.as_number, texts.ravel().tolist()))).reshape(-1, 3)
    rows = ca_rows[_match_positions(ca_coordinates, positions)].tolist()
    ids = {"PDB_ins_code": read_values(rows, "pdbx_PDB_ins_code")}
    for item in _ID_ITEMS:
        ids[f"label_{item}"] = read_values(rows, f"label_{item}", f"auth_{item}")
        ids[f"auth_{item}"] = read_values(rows, f"auth_{item}", f"label_{item}")
    return ids


def _match_positions(queries: NDArray[np.float32], positions: NDArray[np.float64]) -> Integers:
    """For each query, the index of the nearest of `positions`, which must be within _POSITION_TOLERANCE."""
    projections, query_projections = positions @ _PROJECTION_AXIS, queries @ _PROJECTION_AXIS
    order = projections.argsort(kind="stable")
    starts = projections[order].searchsorted(query_projections - _POSITION_TOLERANCE)
    ends = projections[order].searchsorted(query_projections + _POSITION_TOLERANCE)
    indices, distances = np.full(len(queries), -1), np.full(len(queries), _POSITION_TOLERANCE)
    for step in range((ends - starts).max()):
        candidates = order.take(starts + step, mode="clip")
        candidate_distances = np.linalg.norm(positions[candidates] - queries, axis=1)
        is_nearer = candidate_distances < distances
        indices[is_nearer], distances[is_nearer] = candidates[is_nearer], candidate_distances[is_nearer]
    if missing_count := np.count_nonzero(indices < 0):
        raise InputError(
            f"{missing_count} CA atoms cannot be converted to mmCIF; write the classic DSSP format"
        )
    return indices


def _format_numbers(values: NDArray[Any], decimal_count: int = 1) -> Strings:
    return np.where(np.isnan(values), ".", np.strings.mod(f"%.{decimal_count}f", values))


def _format_labels(indices: Integers) -> Strings:
    """A, B, ..., Z, AA, AB, ... for indices from 0, and "." for -1."""
    labels = np.full(len(indices), "")
    remainders = indices
    while (remainders >= 0).any():
        letters = np.where(remainders >= 0, remainders % 26 + ord("A"), 0).astype(np.uint32).view("U1")
        labels, remainders = letters + labels, remainders // 26 - 1
    return np.where(indices < 0, ".", labels)


def _select_range_ids(ids: Columns, first_indices: Integers, last_indices: Integers) -> Columns:
    """The beg_ and end_ items of ranges of residues."""
    columns: Columns = {}
    for scheme in "label", "auth":
        for end, indices in ("beg", first_indices), ("end", last_indices):
            columns |= {f"{end}_{scheme}_{item}": ids[f"{scheme}_{item}"][indices] for item in _ID_ITEMS}
            columns[f"pdbx_{end}_PDB_ins_code"] = ids["PDB_ins_code"][indices]
    return columns


def _find_ranges(is_start: NDArray[np.bool_], is_included: NDArray[np.bool_]) -> tuple[Integers, Integers]:
    """The first and last index of each range whose first residue `is_included`."""
    first_indices = np.flatnonzero(is_start)
    last_indices = np.append(first_indices[1:], len(is_start)) - 1
    return first_indices[is_included[first_indices]], last_indices[is_included[first_indices]]


def _differs_from_previous(values: NDArray[Any]) -> NDArray[np.bool_]:
    return np.append(True, values[1:] != values[:-1])


def _build_conformations(residues: DsspResidues, ids: Columns, write_other: bool) -> dict[str, Columns]:
    states = residues.annotation.states
    first_indices, last_indices = _find_ranges(
        _differs_from_previous(states) | _differs_from_previous(residues.chain),
        write_other | (states != SS_STATES.index("C")),
    )
    types = np.array([_CONFORMATION_TYPES[state] for state in SS_STATES])[states[first_indices]]
    distinct_types = np.array(list(dict.fromkeys(types.tolist())), str)
    is_type = types[:, None] == distinct_types
    serial_numbers = is_type.cumsum(axis=0)[is_type]
    return {
        "struct_conf": {"conf_type_id": types, "id": types + serial_numbers.astype(str)}
        | _select_range_ids(ids, first_indices, last_indices),
        "struct_conf_type": {"id": distinct_types, "criteria": np.full(len(distinct_types), "DSSP")},
    }


def _number_strands(residues: DsspResidues) -> Integers:
    """Each residue's strand, or -1. Strands are runs of residues in one sheet, numbered sheet by sheet."""
    sheets = residues.annotation.sheets
    is_start = (sheets >= 0) & (_differs_from_previous(sheets) | ~residues.bonded)
    numbers = np.append(-1, sheets[is_start].argsort(kind="stable").argsort())
    return np.where(sheets >= 0, numbers[is_start.cumsum()], -1)


def _build_sheets(residues: DsspResidues, ids: Columns, strands: Integers) -> dict[str, Columns]:
    states, sheets = residues.annotation.states, residues.annotation.sheets
    # A helix can override the state of a residue in a strand.
    members = np.flatnonzero((states == SS_STATES.index("E")) | (states == SS_STATES.index("B")))
    strand_numbers, offsets, counts = np.unique(strands[members], return_index=True, return_counts=True)
    first_indices, last_indices = members[offsets], members[offsets + counts - 1]
    sheet_numbers, strand_counts = np.unique(sheets[first_indices], return_counts=True)
    return {
        "struct_sheet": {"id": _format_labels(sheet_numbers), "number_strands": strand_counts.astype(str)},
        "struct_sheet_range": {
            "sheet_id": _format_labels(sheets[first_indices]),
            "id": _format_labels(strand_numbers),
        }
        | _select_range_ids(ids, first_indices, last_indices),
    }


def _build_hydrogen_bonds(residues: DsspResidues, ids: Columns) -> Columns:
    items = ("label_comp_id", "label_seq_id", "label_asym_id", "auth_seq_id", "auth_asym_id")
    residue_ids = {item: ids[item] for item in items} | {"pdbx_PDB_ins_code": ids["PDB_ins_code"]}
    columns = {"id": np.arange(1, len(residues.resnum) + 1).astype(str)} | residue_ids
    for prefix, column in {"acceptor_1": 0, "acceptor_2": 2, "donor_1": 1, "donor_2": 3}.items():
        partners = residues.annotation.bond_partners[:, column]
        values = {item: values[partners] for item, values in residue_ids.items()}
        values["energy"] = _format_numbers(residues.annotation.bond_energies[:, column] / 1000)
        columns |= {f"{prefix}_{item}": np.where(partners < 0, "?", values[item]) for item in values}
    return columns


def _build_summary(residues: DsspResidues, ids: Columns, strands: Integers, entry_id: str) -> Columns:
    annotation = residues.annotation
    residue_count = len(residues.resnum)
    disulfides = residues.number_disulfides()
    flag_codes = np.where(annotation.flags == ord(" "), ord("."), annotation.flags).astype(np.uint32)
    flags: Mapping[str, Strings] = dict(zip(FLAG_NAMES, flag_codes.view("U1").T, strict=True))
    return {
        "entry_id": np.full(residue_count, entry_id),
        **{item: ids[item] for item in ("label_asym_id", "label_seq_id", "label_comp_id")},
        "secondary_structure": np.array(list(SS_STATES.replace("C", ".")))[annotation.states],
        "ss_bridge": np.where(disulfides, disulfides.astype(str), "."),
        **{
            name: flags[name]
            for name in ("helix_3_10", "helix_alpha", "helix_pi", "helix_pp", "bend", "chirality")
        },
        "sheet": _format_labels(annotation.sheets),
        "strand": _format_labels(strands),
        "ladder_1": _format_labels(annotation.bridge_ladders[:, 0]),
        "ladder_2": _format_labels(annotation.bridge_ladders[:, 1]),
        "accessibility": np.full(residue_count, ".")
        if residues.asa is None
        else _format_numbers(residues.asa),
        **{
            name: _format_numbers(values, 3 if name == "TCO" else 1)
            for name, values in zip(ANGLE_NAMES, annotation.angles.T, strict=True)
        },
        **{
            f"{axis}_ca": _format_numbers(values)
            for axis, values in zip("xyz", residues.ca_coordinates.T, strict=True)
        },
    }


def _append_software_row(block: cif.Block) -> None:
    columns = block.get_mmcif_category("_software", raw=True)
    row_count = max(map(len, columns.values()), default=0)
    ordinals = [int(value) for value in columns.get("pdbx_ordinal", []) if value.isdecimal()]
    row = {
        "name": "triasa",
        "classification": "'model annotation'",
        "version": __version__,
        "pdbx_ordinal": str(max(ordinals, default=row_count) + 1),
    }
    block.set_mmcif_category(
        "_software",
        {item: [*columns.get(item, ["?"] * row_count), row.get(item, "?")] for item in columns | row},
        raw=True,
    )
