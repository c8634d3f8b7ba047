"""Structure objects of gemmi, biotite, Biopython and MDAnalysis, recognised without importing a library."""

from collections.abc import Callable
from contextlib import suppress
from datetime import date
from itertools import groupby
from operator import attrgetter
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from triasa.core.errors import UsageError
from triasa.core.records import Header
from triasa.core.structure import ALTERNATE, HETERO, Details, Structure
from triasa.formats.structure.chains import ChainRun, build_topology
from triasa.formats.structure.columns import (
    AtomColumns,
    build_columns,
    check_atom_count,
    compute_box_vectors,
    find_run_starts,
    stack_boxes,
    stack_models,
)
from triasa.formats.structure.pdb_header import infer_method
from triasa.formats.structure.reader import read_structure

_DEFAULT_NAME = "structure"
_FIRST_DEPOSITION_YEAR = 1970  # Biopython's placeholder date is in 1909

type Converter = Callable[[Any, Details], tuple[str, Structure]]


def is_structure_object(value: object) -> bool:
    """Return whether `convert_structure_object` accepts `value`."""
    return _find_converter(value) is not None


def convert_structure_object(value: object, details: Details = Details.NONE) -> tuple[str, Structure]:
    """Return the object's name, and a copy of its atoms with those `details` that it holds."""
    convert = _find_converter(value)
    if convert is None:
        raise UsageError(
            "expected a gemmi or Biopython Structure, Model or Chain, a biotite AtomArray or AtomArrayStack, "
            f"or an MDAnalysis Universe or AtomGroup, not {type(value).__name__}"
        )
    name, structure = convert(value, details)
    return name.strip() or _DEFAULT_NAME, structure


def _find_converter(value: object) -> Converter | None:
    for base in type(value).__mro__:
        convert, class_names = _CONVERTERS.get(base.__module__.partition(".")[0], (None, ()))
        if base.__name__ in class_names:
            return convert
    return None


def _build_structure(
    columns: AtomColumns, chain_ids: ArrayLike, segment_ids: ArrayLike, details: Details
) -> Structure:
    check_atom_count(len(columns.name))
    chains, segments = (np.strings.strip(np.asarray(ids, np.str_)) for ids in (chain_ids, segment_ids))
    starts = find_run_starts(chains, segments).tolist()
    runs = [ChainRun(start, str(chains[start]), str(segments[start])) for start in starts]
    return Structure(build_topology(columns, runs, Details.B_FACTORS in details), stack_models(columns, []))


def _convert_gemmi(value: Any, details: Details) -> tuple[str, Structure]:
    """Serialise to mmCIF, which keeps the header, entities, assemblies and connections."""
    import gemmi

    if isinstance(value, gemmi.Structure):
        structure = value.clone()
    else:
        model = value
        if isinstance(value, gemmi.Chain):
            model = gemmi.Model(1)
            model.add_chain(value)
        structure = gemmi.Structure()
        structure.add_model(model)
    model_count = len(structure)
    if Details.ALL_MODELS not in details:
        del structure[1:]
    check_atom_count(structure[0].count_atom_sites() if model_count else 0)
    structure.renumber_models()
    has_label_ids = structure.input_format in (gemmi.CoorFormat.Mmcif, gemmi.CoorFormat.Mmjson)
    if len({residue.segment for chain in structure[0] if not chain.name for residue in chain}) > 1:
        for model in structure:
            _name_chains_by_segment(model)
    structure.setup_entities()
    groups = gemmi.MmcifOutputGroups(True, group_pdb=True, auth_all=True)
    converted = read_structure(structure.make_mmcif_document(groups).as_string().encode(), "mmcif", details)
    converted.model_count = model_count
    header = converted.header
    header.resolution = header.resolution or structure.resolution or None
    description = "\n".join([*(text for _, text in structure.info.items()), *structure.raw_remarks])
    header.method = infer_method(header.method or "", header.resolution, description.encode())
    if not has_label_ids and not converted.topology.assemblies:
        converted.topology.label_ids = None
    return structure.name, converted


def _name_chains_by_segment(model: Any) -> None:
    """mmCIF has no segment ids, so they must replace the blank chain ids of a gemmi model."""
    import gemmi

    chains = []
    for chain in model:
        for segment_id, residues in groupby(chain, attrgetter("segment")):
            chains.append(gemmi.Chain(chain.name or segment_id))
            chains[-1].append_residues(list(residues))
    del model[:]
    for chain in chains:
        model.add_chain(chain)


def _convert_biotite(value: Any, details: Details) -> tuple[str, Structure]:
    atom_count = value.array_length()
    check_atom_count(atom_count)
    frames = value.coord.reshape(-1, atom_count, 3)
    annotations = value.get_annotation_categories()
    flags = HETERO * value.hetero
    if "altloc_id" in annotations:
        flags |= ALTERNATE * ~np.isin(value.altloc_id, ["", " ", ".", "?"])
    b_factors = value.b_factor if "b_factor" in annotations else np.full(atom_count, np.nan)
    columns = build_columns(
        value.atom_name,
        value.res_name,
        value.res_id,
        value.ins_code,
        value.element,
        flags,
        frames[0],
        b_factors,
    )
    structure = _build_structure(columns, value.chain_id, np.full(atom_count, ""), details)
    structure.model_count = len(frames)
    if Details.ALL_MODELS in details:
        structure.coordinates = np.array(frames, np.float32, order="C")
    if value.box is not None:
        structure.boxes = np.array(value.box, np.float32).reshape(-1, 3, 3)[: len(structure.coordinates)]
    return _DEFAULT_NAME, structure


def _convert_mdanalysis(value: Any, details: Details) -> tuple[str, Structure]:
    """Convert the current frame, or with Details.ALL_MODELS every frame of the trajectory."""
    atoms, universe = value.atoms, value.universe
    check_atom_count(len(atoms))
    for attribute in "names", "resnames", "resids", "positions":
        if not hasattr(atoms, attribute):
            raise UsageError(f"the MDAnalysis {type(value).__name__} has no {attribute}")

    def get_strings(attribute: str) -> Any:
        return np.strings.strip(np.asarray(getattr(atoms, attribute, [""] * len(atoms)), np.str_))

    columns = build_columns(
        atoms.names,
        atoms.resnames,
        atoms.resids,
        get_strings("icodes"),
        get_strings("elements"),
        HETERO * (get_strings("record_types") == "HETATM") | ALTERNATE * (get_strings("altLocs") != ""),
        atoms.positions,
        getattr(atoms, "tempfactors", np.full(len(atoms), np.nan)),
    )
    structure = _build_structure(columns, get_strings("chainIDs"), get_strings("segids"), details)
    trajectory = universe.trajectory
    structure.model_count = len(trajectory)
    if Details.ALL_MODELS in details:
        current_frame = trajectory.frame
        structure.coordinates = np.empty((len(trajectory), len(atoms), 3), np.float32)
        boxes = []
        for index, frame in enumerate(trajectory):
            structure.coordinates[index] = frame.positions[atoms.ix]
            boxes.append(None if frame.dimensions is None else compute_box_vectors(frame.dimensions.tolist()))
        structure.boxes = stack_boxes(boxes)
        trajectory[current_frame]  # indexing moves the reader back
    elif universe.dimensions is not None:
        structure.boxes = stack_boxes([compute_box_vectors(universe.dimensions.tolist())])
    filename = universe.filename
    return Path(filename).name.partition(".")[0] if isinstance(filename, str | Path) else "", structure


def _convert_biopython(entity: Any, details: Details) -> tuple[str, Structure]:
    models = list(entity) if entity.level == "S" else [entity if entity.level == "M" else [entity]]
    columns, chain_ids, segment_ids = _read_biopython_model(models[0] if models else [])
    structure = _build_structure(columns, chain_ids, segment_ids, details)
    structure.model_count = len(models)
    if Details.ALL_MODELS in details:
        structure.coordinates = stack_models(
            columns, (_read_biopython_model(model)[0] for model in models[1:])
        )
    while entity.get_parent() is not None:
        entity = entity.get_parent()
    structure.header = _convert_biopython_header(getattr(entity, "header", None) or {})
    return str(entity.id) if entity.level == "S" else "", structure


def _read_biopython_model(chains: Any) -> tuple[AtomColumns, ArrayLike, ArrayLike]:
    rows = [
        (
            str(chain.id),
            residue.segid or "",
            atom.get_id(),
            residue.resname,
            *residue.id[1:],
            atom.element or "",
            HETERO * (residue.id[0] != " "),
            atom.coord,
            np.nan if atom.bfactor is None else atom.bfactor,
        )
        for chain in chains
        for residue in map(_select_first_conformer, chain)
        for atom in map(_select_first_conformer, residue)
    ]
    check_atom_count(len(rows))
    chain_ids, segment_ids, *values = zip(*rows, strict=True)
    return build_columns(*values), chain_ids, segment_ids


def _select_first_conformer(entity: Any) -> Any:
    """Biopython selects the conformer with the highest occupancy instead."""
    if not hasattr(entity, "selected_child"):
        return entity
    return min(entity.child_dict.values(), key=lambda child: getattr(child, "serial_number", None) or 0)


def _convert_biopython_header(values: dict[str, Any]) -> Header:
    method = (values.get("structure_method") or "").upper().removeprefix("UNKNOWN")
    resolution = values.get("resolution") or None
    header = Header(infer_method(method, resolution, (values.get("name") or "").encode()), resolution)
    with suppress(ValueError):
        deposited = date.fromisoformat(values.get("deposition_date") or "")
        header.deposited = deposited if deposited.year >= _FIRST_DEPOSITION_YEAR else None
    return header


_CONVERTERS: dict[str, tuple[Converter, tuple[str, ...]]] = {
    "gemmi": (_convert_gemmi, ("Structure", "Model", "Chain")),
    "biotite": (_convert_biotite, ("AtomArray", "AtomArrayStack")),
    "Bio": (_convert_biopython, ("Structure", "Model", "Chain")),
    "MDAnalysis": (_convert_mdanalysis, ("Universe", "AtomGroup")),
}
