"""`triasa dataset`: from a database or exported tables to a data set directory."""

from pathlib import Path

import pyarrow as pa

from triasa.api.database import Database
from triasa.core.arguments import ProgressCallback
from triasa.datasets.dataset import write_dataset
from triasa.datasets.exports import ENTRY_SCHEMA, RESIDUE_SCHEMA, read_exports
from triasa.datasets.filters import Filters, filter_chains
from triasa.datasets.selection import SplitOptions, build_dataset
from triasa.files.atomic import write_directory_atomically
from triasa.formats.sequence.fasta import read_fasta


def query_exports(database: Database) -> tuple[pa.Table, pa.Table]:
    """Return the columns of `residues` and `entries` that a data set needs."""
    residues = database.arrow(f"SELECT {', '.join(RESIDUE_SCHEMA.names)} FROM residues")
    return residues, database.arrow(f"SELECT {', '.join(ENTRY_SCHEMA.names)} FROM entries")


def create_dataset(
    source: Database | Path,
    output_directory: Path,
    *,
    filters: Filters,
    split_options: SplitOptions,
    exclusion_path: Path | None,
    cache_directory: Path | None,
    progress: ProgressCallback,
) -> dict[str, int]:
    """Write a data set from a database or a directory of exports, and return the chain count of each step.

    Homologues of the sequences in the FASTA file `exclusion_path` are omitted.
    """
    excluded_sequences = [sequence for _, sequence in read_fasta(exclusion_path)] if exclusion_path else []
    with write_directory_atomically(output_directory) as temporary_directory:
        residues, entries = read_exports(source) if isinstance(source, Path) else query_exports(source)
        dataset = build_dataset(
            filter_chains(residues, entries, filters),
            split_options=split_options,
            excluded_sequences=excluded_sequences,
            cache_directory=cache_directory,
            progress=progress,
        )
        write_dataset(dataset, temporary_directory)
    return dataset.summary["counts"]
