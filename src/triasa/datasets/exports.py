"""Chains from the `residues` and `entries` tables of a database or of `triasa export`."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from numpy.typing import NDArray

from triasa.core.contexts import AMINO_ACIDS, UNKNOWN, decode_sequence
from triasa.core.errors import InputError, summarise_error
from triasa.core.quality_rules import find_residue_rejections
from triasa.core.records import NO_SS, SS_STATES
from triasa.datasets.chains import Chain

RESIDUE_SCHEMA = pa.schema(
    {
        "entry_id": pa.string(),
        "chain": pa.string(),
        "position": pa.int32(),
        "aa": pa.string(),
        "prev_aa": pa.string(),
        "next_aa": pa.string(),
        "asa": pa.float32(),
        "asa_alone": pa.float32(),
        "ss": pa.string(),
        "phi": pa.float32(),
        "psi": pa.float32(),
        "beside_break": pa.bool_(),
        "complete": pa.bool_(),
        "neighbours_complete": pa.bool_(),
        "symmetry_copy": pa.bool_(),
    }
)
ENTRY_SCHEMA = pa.schema(
    {
        "entry_id": pa.string(),
        "method": pa.string(),
        "resolution": pa.float64(),
        "r_factor": pa.float64(),
        "deposited": pa.date32(),
        "standard_options": pa.bool_(),
    }
)
_OPTIONAL_COLUMNS = {"asa_alone", "neighbours_complete", "symmetry_copy", "standard_options"}


class ExportedChain(NamedTuple):
    chain: Chain
    intact_fraction: float  # of residues that are standard, have all their atoms and are not beside a break
    has_checked_atoms: bool  # False if its file could not show whether atoms are missing


def read_exports(directory: Path) -> tuple[pa.Table, pa.Table]:
    """Read residues.parquet and entries.parquet from `directory`."""

    def read_columns(path: Path, schema: pa.Schema) -> pa.Table:
        try:
            return pq.ParquetFile(path).read(schema.names)
        except (OSError, pa.ArrowException) as error:
            raise InputError(f"{path}: {summarise_error(error)}") from error

    residues = read_columns(directory / "residues.parquet", RESIDUE_SCHEMA)
    return residues, read_columns(directory / "entries.parquet", ENTRY_SCHEMA)


def cast_export(table: pa.Table, schema: pa.Schema, table_name: str) -> pa.Table:
    """Select and cast the columns of `schema`. An optional column that `table` lacks is filled with nulls."""
    for name in _OPTIONAL_COLUMNS.intersection(schema.names).difference(table.column_names):
        table = table.append_column(name, pa.nulls(len(table)))
    try:
        return table.select(schema.names).cast(schema)
    except (KeyError, pa.ArrowException) as error:
        raise InputError(f"not an export of {table_name}: {summarise_error(error)}") from error


def iterate_chains(residues: pa.Table) -> Iterator[ExportedChain]:
    """Yield every chain, ordered by id. Labels are `asa_alone` if the whole chain has it, else `asa`."""
    residues = cast_export(residues, RESIDUE_SCHEMA, "residues")
    residues = residues.set_column(
        RESIDUE_SCHEMA.get_field_index("chain"), "chain", residues["chain"].fill_null("")
    )
    residues = residues.sort_by([(name, "ascending") for name in ("entry_id", "chain", "position")])
    groups = residues.group_by(["entry_id", "chain"], use_threads=False).aggregate(
        [([], "count_all"), ("asa_alone", "count")]
    )
    groups = groups.sort_by([("entry_id", "ascending"), ("chain", "ascending")])
    lengths = groups["count_all"].to_numpy()
    uses_asa_alone = groups["asa_alone_count"].to_numpy() == lengths
    areas = pc.if_else(np.repeat(uses_asa_alone, lengths), residues["asa_alone"], residues["asa"])
    residues = residues.set_column(RESIDUE_SCHEMA.get_field_index("asa"), "asa", areas)

    is_labelled = find_residue_rejections(residues).is_null().to_numpy()
    asa = np.where(is_labelled, areas.to_numpy(), np.float32("nan"))
    aa, ss = (
        _encode_letters(residues["aa"], AMINO_ACIDS, UNKNOWN),
        _encode_letters(residues["ss"], SS_STATES, NO_SS),
    )
    letters, phi, psi = decode_sequence(aa), residues["phi"].to_numpy(), residues["psi"].to_numpy()
    bonded = pc.not_equal(residues["prev_aa"], ".").fill_null(False).to_numpy()
    is_checked = residues["complete"].is_valid().to_numpy()
    is_intact = pc.and_not(residues["complete"].fill_null(True), residues["beside_break"].fill_null(False))
    is_intact = is_intact.to_numpy() & (aa != UNKNOWN)
    chain_counts = Counter(groups["entry_id"].to_pylist())
    for group, end, is_lone in zip(
        groups.to_pylist(), np.cumsum(lengths).tolist(), uses_asa_alone, strict=True
    ):
        rows = slice(end - group["count_all"], end)
        chain = Chain(
            group["entry_id"],
            group["chain"],
            letters[rows],
            asa=asa[rows],
            ss=ss[rows],
            phi=phi[rows],
            psi=psi[rows],
            bonded=bonded[rows],
            chain_count=1 if is_lone else chain_counts[group["entry_id"]],
        )
        yield ExportedChain(chain, float(is_intact[rows].mean()), bool(is_checked[rows].all()))


def _encode_letters(column: pa.ChunkedArray, alphabet: str, default_code: int) -> NDArray[np.uint8]:
    return pc.index_in(column, pa.array(alphabet)).fill_null(default_code).to_numpy().astype(np.uint8)
