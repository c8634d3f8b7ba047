"""Residues as Arrow rows. Position, context and quality flags are derived here for every format."""

from collections.abc import Sequence
from dataclasses import fields
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike, NDArray

from triasa.core.contexts import find_neighbours
from triasa.core.records import NO_SS, Residues

LABEL_TYPE = pa.dictionary(pa.int32(), pa.string())


def concatenate_residues(parts: Sequence[Residues]) -> Residues:
    """An optional field or included column must be in all `parts` or in none."""
    names = [f.name for f in fields(Residues) if isinstance(getattr(parts[0], f.name), np.ndarray)]
    columns: dict[str, Any] = {
        name: np.concatenate([getattr(part, name) for part in parts]) for name in names
    }
    included_columns = {
        name: np.concatenate([part.included_columns[name] for part in parts])
        for name in parts[0].included_columns
    }
    return Residues(**columns, included_columns=included_columns)


def build_residue_rows(residues: Residues, lengths: ArrayLike) -> pa.Table:
    """Rows for consecutive entries of `lengths` residues each.

    `entry` is the index of the row's entry. `aa`, `prev_aa`, `next_aa` and `ss` are still codes.
    """
    counts = np.asarray(lengths)
    entry = np.repeat(np.arange(len(counts), dtype=np.int32), counts)
    chain, chain_ids = factorise_runs(residues.chain)

    continues_chain = np.zeros(len(entry), np.bool_)
    continues_chain[1:] = (entry[1:] == entry[:-1]) & (chain[1:] == chain[:-1])
    run_starts = np.flatnonzero(~continues_chain)
    run_keys = entry[run_starts].astype(np.int64) * len(chain_ids) + chain[run_starts]
    position, is_last = _compute_positions(run_starts, run_keys, len(entry))

    bonded = residues.bonded & continues_chain
    bonded_to_next = np.roll(bonded, -1)
    prev_aa, next_aa = find_neighbours(residues.aa, bonded)
    is_incomplete, is_checked = residues.complete == 0, residues.complete >= 0
    beside_incomplete = (np.roll(is_incomplete, 1) & bonded) | (np.roll(is_incomplete, -1) & bonded_to_next)
    is_copy = np.zeros(len(entry), np.bool_) if residues.symmetry_copy is None else residues.symmetry_copy
    return pa.table(
        {
            "entry": entry,
            "chain": encode_labels(chain, chain_ids),
            "position": position,
            "resnum": residues.resnum,
            "icode": encode_labels(*factorise_runs(residues.icode)),
            "aa": residues.aa,
            "prev_aa": prev_aa,
            "next_aa": next_aa,
            "asa": residues.asa,
            "ss": _wrap_nullable(residues.ss, residues.ss != NO_SS),
            "phi": wrap_floats(residues.phi),
            "psi": wrap_floats(residues.psi),
            "beside_break": _pack_booleans((~bonded & (position > 1)) | ~(bonded_to_next | is_last)),
            "complete": _pack_booleans(~is_incomplete, is_checked),
            "neighbours_complete": _pack_booleans(~beside_incomplete, is_checked),
            "binds_dna": _pack_booleans(residues.binds_dna > 0, residues.binds_dna >= 0),
            "asa_alone": (
                pa.nulls(len(entry), pa.float64())
                if residues.asa_alone is None
                else wrap_floats(residues.asa_alone)
            ),
            "symmetry_copy": _pack_booleans(is_copy),
        }
        | {name: _convert_included_column(values) for name, values in residues.included_columns.items()}
    )


def encode_labels(codes: Any, labels: pa.Array | Sequence[str]) -> pa.DictionaryArray:
    """An array of LABEL_TYPE. `codes` is a NumPy or Arrow array of valid indices into `labels`."""
    return pa.DictionaryArray.from_arrays(
        pa.array(codes).cast(pa.int32()), pa.array(labels, pa.string()), safe=False
    )


def factorise_runs(values: NDArray[np.str_]) -> tuple[NDArray[np.int32], pa.Array]:
    """The codes and the distinct values of strings that come in long runs."""
    comparable = values.view(np.uint32) if values.itemsize == 4 else values
    starts = np.flatnonzero(np.concatenate([[True], comparable[1:] != comparable[:-1]]))[: len(values)]
    labels, codes = np.unique(values[starts], return_inverse=True)
    return codes.astype(np.int32).repeat(np.diff(starts, append=len(values))), pa.array(labels, pa.string())


def wrap_floats(values: NDArray[np.float64]) -> pa.Array:
    """NaN becomes null."""
    return _wrap_nullable(values, ~np.isnan(values))


def _convert_included_column(values: NDArray[Any]) -> pa.Array:
    return (
        pa.array(values, pa.string(), mask=values == "") if values.dtype.kind == "U" else wrap_floats(values)
    )


def _compute_positions(
    run_starts: NDArray[np.intp], run_keys: NDArray[np.int64], row_count: int
) -> tuple[NDArray[np.int32], NDArray[np.bool_]]:
    """Each row's position in its chain, and whether it is the last. Runs with one key are one chain."""
    run_lengths = np.diff(run_starts, append=row_count)
    order = np.argsort(run_keys, kind="stable")
    is_first_run = np.diff(run_keys[order], prepend=-1) != 0
    preceding_rows = np.cumsum(run_lengths[order]) - run_lengths[order]
    offsets = np.empty(len(run_starts), np.int32)
    offsets[order] = preceding_rows - np.maximum.accumulate(preceding_rows * is_first_run) - run_starts[order]
    is_last = np.zeros(row_count, np.bool_)
    is_last[(run_starts + run_lengths - 1)[order[np.roll(is_first_run, -1)]]] = True
    return np.arange(1, row_count + 1, dtype=np.int32) + np.repeat(offsets, run_lengths), is_last


# pa.array(values, mask=...) visits each value; the functions below only pack bits.
def _pack_bits(values: NDArray[np.bool_]) -> pa.Buffer:
    return pa.py_buffer(np.packbits(values, bitorder="little"))


def _wrap_nullable(values: NDArray[np.generic], is_valid: NDArray[np.bool_]) -> pa.Array:
    data = pa.py_buffer(np.ascontiguousarray(values))
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [_pack_bits(is_valid), data])


def _pack_booleans(values: NDArray[np.bool_], is_valid: NDArray[np.bool_] | None = None) -> pa.Array:
    validity = None if is_valid is None else _pack_bits(is_valid)
    return pa.Array.from_buffers(pa.bool_(), len(values), [validity, _pack_bits(values)])
