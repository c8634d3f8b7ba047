"""An mmCIF or BinaryCIF data block as a Structure."""

from itertools import pairwise

import numpy as np

from triasa.core.errors import InputError
from triasa.core.structure import MALFORMED, NON_POLYMER, UNRESOLVED, Details, LabelIds, Structure
from triasa.formats.structure import cif_header
from triasa.formats.structure.chains import ALPHA_CARBON_NAME, ChainRun, build_topology, index_runs
from triasa.formats.structure.cif_assemblies import read_assemblies
from triasa.formats.structure.cif_model import AtomSite, AtomSiteRun, CifSource, read_rows
from triasa.formats.structure.columns import check_atom_count, stack_models

_NON_POLYMER_TYPES = ("non-polymer", "water", "macrolide")


def read_cif(source: CifSource, details: Details) -> Structure:
    if Details.ASSEMBLIES in details or Details.B_FACTORS in details:
        details |= Details.LABEL_IDS  # which operators and local pLDDT refer to
    atom_site = source.read_atom_site(details)
    check_atom_count(min(len(atom_site.columns.name), 1))
    if atom_site.columns.flags.max() >= UNRESOLVED:
        atom_site.columns.coordinates[atom_site.columns.flags & (MALFORMED | UNRESOLVED) != 0] = np.nan
    entity_types = {
        entity_id: entity_type.lower() for entity_id, entity_type in read_rows(source, "entity", "id", "type")
    }
    # wwPDB lists ligands and water last, so a file that ends in them has all of its polymers.
    ends_in_polymer = entity_types.get(atom_site.runs[-1].entity_id) not in _NON_POLYMER_TYPES
    if ends_in_polymer and source.is_unterminated_archive_file():
        raise InputError("cut off inside the list of atoms")

    first, *further_models = _split_models(atom_site)
    columns, atom_count = first.columns, len(first.columns.name)
    _flag_non_polymers(first, entity_types)
    runs = [ChainRun(run.start, run.chain_id, follows_terminator=run.start > 0) for run in first.runs]
    topology = build_topology(columns, runs, Details.B_FACTORS in details)
    if Details.LABEL_IDS in details and first.has_label_ids:
        label_ids, starts = [run.label_chain_id for run in first.runs], [run.start for run in first.runs]
        topology.label_ids = LabelIds(*index_runs(label_ids, starts, atom_count), first.label_numbers)
    if Details.ASSEMBLIES in details:
        topology.assemblies = read_assemblies(source, first.has_label_ids)
    cif_header.read_details(source, details, topology, first.runs)

    structure = Structure(
        topology, columns.coordinates[np.newaxis], cif_header.read_header(source), 1 + len(further_models)
    )
    if Details.ALL_MODELS in details:
        structure.coordinates = stack_models(columns, (model.columns for model in further_models))
    needs_box = Details.ALL_MODELS in details or not structure.header.method
    if needs_box and (box := cif_header.read_box(source)) is not None:
        structure.boxes = np.tile(box, (len(structure.coordinates), 1, 1))
    return structure


def _split_models(atom_site: AtomSite) -> list[AtomSite]:
    """Group the runs by model. The rows of a model need not be consecutive."""
    runs_by_model: dict[str, list[tuple[AtomSiteRun, int]]] = {}
    ends = [*(run.start for run in atom_site.runs[1:]), len(atom_site.columns.name)]
    for run, end in zip(atom_site.runs, ends, strict=True):
        runs_by_model.setdefault(run.model_id, []).append((run, end))
    if len(runs_by_model) == 1:
        return [atom_site]
    models = []
    for bounded_runs in runs_by_model.values():
        runs, atom_count = [], 0
        for run, end in bounded_runs:
            runs.append(run._replace(start=atom_count))
            atom_count += end - run.start
        rows = np.concatenate([np.arange(run.start, end) for run, end in bounded_runs])
        label_numbers = atom_site.label_numbers[rows if len(atom_site.label_numbers) else slice(0)]
        models.append(
            AtomSite(atom_site.columns.select_rows(rows), label_numbers, runs, atom_site.has_label_ids)
        )
    return models


def _flag_non_polymers(model: AtomSite, entity_types: dict[str, str]) -> None:
    columns = model.columns
    bounds = pairwise([*(run.start for run in model.runs), len(columns.name)])
    for run, (start, end) in zip(model.runs, bounds, strict=True):
        entity_type = entity_types.get(run.entity_id)
        # AlphaFold 3 writes a peptide that was given as a list of components as a branched entity.
        is_glycan = entity_type == "branched" and ALPHA_CARBON_NAME not in columns.name[start:end]
        if is_glycan or entity_type in _NON_POLYMER_TYPES:
            columns.flags[start:end] |= NON_POLYMER
