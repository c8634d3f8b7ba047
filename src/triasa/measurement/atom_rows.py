"""The table of `triasa atoms`: one row per measured atom."""

from collections.abc import Collection

import numpy as np
import pyarrow as pa

from triasa.core.contexts import SYMBOLS
from triasa.core.elements import ELEMENT_SYMBOLS
from triasa.core.residue_names import PackedNames, unpack_names
from triasa.core.residue_rows import LABEL_TYPE, encode_labels, factorise_runs
from triasa.core.structure import Structure
from triasa.measurement.omissions import Omissions
from triasa.measurement.options import MeasurementOptions
from triasa.measurement.radii import get_elements
from triasa.measurement.residues import measure_atom_areas
from triasa.measurement.selection import select_atoms

ATOM_SCHEMA = pa.schema(
    {"entry_id": LABEL_TYPE, "chain": LABEL_TYPE, "resnum": pa.int32()}
    | dict.fromkeys(["icode", "aa", "resname", "atom", "element"], LABEL_TYPE)
    | {"radius": pa.float64(), "asa": pa.float64()}
)


def tabulate_atoms(
    structure: Structure, options: MeasurementOptions, chains: Collection[str] | None
) -> tuple[pa.RecordBatch, Omissions]:
    """The columns of ATOM_SCHEMA without `entry_id`."""
    selection = select_atoms(structure, options, chains)
    atoms, indices = structure.topology.atoms, selection.atom_indices[: selection.measured_count]
    residue_index = selection.repeat_per_atom(np.arange(len(selection.aa), dtype=np.int32))
    chain, resnum, icode = selection.get_residue_keys()
    elements = pa.array(get_elements(atoms, indices)).dictionary_encode()
    symbols = [ELEMENT_SYMBOLS[number] for number in elements.dictionary.to_pylist()]
    residue_columns = {
        "chain": encode_labels(*factorise_runs(chain)),
        "resnum": pa.array(resnum),
        "icode": encode_labels(*factorise_runs(icode)),
        "aa": encode_labels(selection.aa, list(SYMBOLS)),
        "resname": _encode_names(atoms.residue_name.take(selection.first_atoms[: len(resnum)])),
    }
    columns = {name: column.take(residue_index) for name, column in residue_columns.items()} | {
        "atom": _encode_names(atoms.name.take(indices)),
        "element": encode_labels(elements.indices, symbols),
        "radius": selection.radii[: len(indices)].astype(np.float64).round(2),
        "asa": measure_atom_areas(selection, structure.coordinates[0]).round(3),
    }
    return pa.record_batch(columns), selection.omissions


def _encode_names(names: PackedNames) -> pa.DictionaryArray:
    encoded = pa.array(names).dictionary_encode()
    return encode_labels(encoded.indices, unpack_names(encoded.dictionary.to_numpy()).tolist())
