"""The metadata categories of an mmCIF or BinaryCIF file."""

import math
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from datetime import date

import numpy as np
from numpy.typing import NDArray

from triasa.core.records import PREDICTED, Header
from triasa.core.residue_names import get_residue_letter
from triasa.core.structure import Details, ResidueKey, Topology, UniProtRange
from triasa.formats.structure.cif_model import AtomSiteRun, CifSource, read_rows
from triasa.formats.structure.columns import compute_box_vectors

_R_FACTOR_ITEMS = ("ls_r_factor_r_work", "ls_r_factor_obs", "ls_r_factor_all")  # in order of preference
_MODELCIF_CATEGORIES = ("ma_model_list", "ma_qa_metric", "ma_qa_metric_local")


def read_header(source: CifSource) -> Header:
    method = "; ".join(_read_values(source, "exptl", "method")).upper()
    refinement = read_rows(source, "refine", "ls_d_res_high", *_R_FACTOR_ITEMS)
    resolution = _find_positive_number([row[0] for row in refinement]) or _find_positive_number(
        _read_values(source, "em_3d_reconstruction", "resolution")
    )
    r_factor = _find_positive_number([row[column] for column in (1, 2, 3) for row in refinement])
    if method.startswith("THEORETICAL") or (
        not method and any(name in source for name in _MODELCIF_CATEGORIES)
    ):
        method = PREDICTED
    dates = _read_values(source, "pdbx_database_status", "recvd_initial_deposition_date") or _read_values(
        source, "database_pdb_rev", "date_original"
    )
    deposited = None
    with suppress(ValueError, IndexError):
        deposited = date.fromisoformat(dates[0])
    return Header(method or None, resolution, r_factor, deposited)


def _read_values(source: CifSource, name: str, item: str) -> list[str]:
    return [value for (value,) in read_rows(source, name, item) if value]


def _parse_number(value: str) -> float:
    try:
        return float(value.partition("(")[0])
    except ValueError:
        return math.nan


def _find_positive_number(values: list[str]) -> float | None:
    return next((number for number in map(_parse_number, values) if 0 < number < math.inf), None)


def read_box(source: CifSource) -> NDArray[np.float32] | None:
    items = ("length_a", "length_b", "length_c", "angle_alpha", "angle_beta", "angle_gamma")
    cells = read_rows(source, "cell", *items)
    return compute_box_vectors([_parse_number(value) for value in cells[0]]) if cells else None


def read_details(source: CifSource, details: Details, topology: Topology, runs: list[AtomSiteRun]) -> None:
    """Fill the fields of `topology` that `details` requests. Rows that cannot be parsed are ignored."""
    if Details.B_FACTORS in details:
        topology.local_plddt = _read_local_plddt(source)
    if Details.SEQUENCES in details:
        sequences = _read_entity_sequences(source)
        topology.sequences = {
            run.chain_id: sequences[run.entity_id] for run in runs if run.entity_id in sequences
        }
        topology.uniprot_ranges = list(_read_uniprot_ranges(source)) or list(_read_model_ranges(source, runs))
    if Details.DISULFIDES in details:
        topology.disulfides = list(_read_disulfides(source))


def _read_local_plddt(source: CifSource) -> dict[tuple[str, int], float]:
    metric_ids = {
        metric_id
        for metric_id, *description in read_rows(source, "ma_qa_metric", "id", "type", "name")
        if "plddt" in "".join(description).lower()
    }
    items = ("model_id", "metric_id", "label_asym_id", "label_seq_id", "metric_value")
    rows = read_rows(source, "ma_qa_metric_local", *items)
    scores = {}
    for model_id, metric_id, chain_id, number, value in rows:
        if model_id == rows[0][0] and metric_id in metric_ids:
            with suppress(ValueError):
                scores[chain_id, int(number)] = float(value)
    return scores


def _read_entity_sequences(source: CifSource) -> dict[str, str]:
    """Return the sequence of each protein entity, with the first residue type at each position."""
    letters: dict[str, dict[str, str]] = defaultdict(dict)
    for entity_id, number, name in read_rows(source, "entity_poly_seq", "entity_id", "num", "mon_id"):
        letters[entity_id].setdefault(number, get_residue_letter(name))
    sequences = {entity_id: "".join(by_number.values()) for entity_id, by_number in letters.items()}
    return {entity_id: sequence for entity_id, sequence in sequences.items() if sequence.strip("X")}


def _read_uniprot_ranges(source: CifSource) -> Iterator[UniProtRange]:
    accessions = {
        reference_id: accession
        for reference_id, database, accession in read_rows(
            source, "struct_ref", "id", "db_name", "pdbx_db_accession"
        )
        if database.upper() == "UNP"
    }
    items = """ref_id pdbx_db_accession pdbx_strand_id db_align_beg db_align_end seq_align_beg
        pdbx_auth_seq_align_beg pdbx_seq_align_beg_ins_code
        pdbx_auth_seq_align_end pdbx_seq_align_end_ins_code"""
    for row in read_rows(source, "struct_ref_seq", *items.split()):
        reference_id, accession, chain_id, start, end, label_start, first, first_code, last, last_code = row
        if reference_id in accessions:
            with suppress(ValueError):
                yield UniProtRange(
                    accession or accessions[reference_id],
                    int(start),
                    int(end),
                    ResidueKey(chain_id, int(first), first_code),
                    ResidueKey(chain_id, int(last), last_code),
                    int(label_start) if label_start else None,
                )


def _read_model_ranges(source: CifSource, runs: list[AtomSiteRun]) -> Iterator[UniProtRange]:
    """Yield the ranges of a ModelCIF file, whose chains are numbered from 1."""
    items = ("target_entity_id", "db_name", "db_accession", "seq_db_align_begin", "seq_db_align_end")
    for entity_id, database, accession, start, end in read_rows(source, "ma_target_ref_db_details", *items):
        for chain_id in dict.fromkeys(run.chain_id for run in runs if run.entity_id == entity_id):
            if database.upper() == "UNP":
                with suppress(ValueError):
                    first, last = (
                        ResidueKey(chain_id, 1, ""),
                        ResidueKey(chain_id, int(end) - int(start) + 1, ""),
                    )
                    yield UniProtRange(accession, int(start), int(end), first, last, 1)


def _read_disulfides(source: CifSource) -> Iterator[tuple[ResidueKey, ResidueKey]]:
    partner_items = ("ptnr{}_auth_asym_id", "ptnr{}_auth_seq_id", "pdbx_ptnr{}_pdb_ins_code")
    items = [item.format(partner) for partner in (1, 2) for item in partner_items]
    for bond_type, *values in read_rows(source, "struct_conn", "conn_type_id", *items):
        if bond_type.lower() == "disulf":
            with suppress(ValueError):
                first, second = (
                    ResidueKey(chain, int(number), code) for chain, number, code in (values[:3], values[3:])
                )
                yield first, second
