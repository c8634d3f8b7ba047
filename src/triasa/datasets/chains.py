"""Measured chains, and their Parquet form: one row per chain, with a list for each per-residue field."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from triasa.core.contexts import compute_context_codes, encode_sequence
from triasa.core.errors import InputError, summarise_error

SPLITS = ("train", "validation", "test")


@dataclass(frozen=True, slots=True, eq=False)
class Chain:
    """The modelled residues of one chain. Every array has shape (len(sequence),)."""

    entry_id: str
    chain: str
    sequence: str
    asa: NDArray[np.float32]  # Å²; NaN where the residue fails the counting rules
    ss: NDArray[np.uint8]  # index into records.SS_STATES, or records.NO_SS
    phi: NDArray[np.float32]  # degrees; NaN where undefined
    psi: NDArray[np.float32]
    bonded: NDArray[np.bool_]  # a peptide bond joins the residue to the previous one
    chain_count: int = 1  # the protein chains that were present when `asa` was measured
    deposited: date | None = None
    cluster: int = 0  # chains of one cluster are homologues
    split: str = "train"

    @property
    def id(self) -> str:
        return f"{self.entry_id}_{self.chain}"

    @property
    def is_lone(self) -> bool:
        """Whether `asa` was measured with no other chain present."""
        return self.chain_count == 1

    @property
    def contexts(self) -> NDArray[np.int16]:
        return compute_context_codes(encode_sequence(self.sequence), self.bonded)


# Each field of Chain, and its Parquet column. The columns are part of the file format.
_STORED_COLUMNS = {
    "entry_id": pa.field("entry_id", pa.string()),
    "chain": pa.field("chain", pa.string()),
    "sequence": pa.field("sequence", pa.string()),
    "chain_count": pa.field("n_chains", pa.int32()),
    "deposited": pa.field("deposited", pa.date32()),
    "cluster": pa.field("cluster", pa.int32()),
    "split": pa.field("split", pa.string()),
    "asa": pa.field("asa", pa.list_(pa.float32())),
    "ss": pa.field("ss", pa.list_(pa.uint8())),
    "phi": pa.field("phi", pa.list_(pa.float32())),
    "psi": pa.field("psi", pa.list_(pa.float32())),
    "bonded": pa.field("bonded", pa.list_(pa.bool_())),
}


def write_chains(chains: Sequence[Chain], path: Path) -> None:
    columns = {
        column.name: pa.array([getattr(chain, field) for chain in chains], column.type)
        for field, column in _STORED_COLUMNS.items()
    }
    pq.write_table(pa.table(columns), path, compression="zstd")


def read_chains(path: Path) -> list[Chain]:
    try:
        table = pq.ParquetFile(path).read()
        values = {field: _convert_column(table[column.name]) for field, column in _STORED_COLUMNS.items()}
    except (OSError, KeyError, pa.ArrowException) as error:
        raise InputError(f"{path}: not a table of chains: {summarise_error(error)}") from error
    return [Chain(**dict(zip(values, row, strict=True))) for row in zip(*values.values(), strict=True)]


def _convert_column(column: pa.ChunkedArray) -> list:
    """Return a Python value for each row, or a NumPy array if `column` holds lists."""
    if not pa.types.is_list(column.type):
        return column.to_pylist()
    lists = column.combine_chunks()
    values = lists.flatten().to_numpy(zero_copy_only=False, writable=True)
    return np.split(values, np.cumsum(lists.value_lengths().to_numpy()))[:-1]
