"""Rebuild the release and the demo rows that ship in the package, from the corpus.

Usage: python scripts/build_bundled_data.py
"""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow as pa
import pyarrow.parquet

import corpus
import triasa
from triasa.core import resources
from triasa.formats.tables.writer import decode_columns

VERSION = "2027.2"
DATABASE_PATH = corpus.CACHE / "corpus.duckdb"
DEMO_SPLIT_DATE = "2010-01-01"  # between older.parquet and newer.parquet

# Every protein-DNA complex and a quarter of the other measured entries, to stay under 3 MB.
DEMO_ENTRIES_QUERY = """
    SELECT entry_id FROM entries WHERE NOT precomputed
    AND (checksum < '4' OR entry_id IN (SELECT entry_id FROM residues WHERE binds_dna))
"""


def load_corpus(path: Path = DATABASE_PATH) -> triasa.Database:
    """Load the structures and DSSP files that `path` lacks. Entries of unknown quality do not count."""
    input_paths = [corpus.get_structure_directory(), corpus.get_dssp_directory()]
    database = triasa.connect(path)
    database.settings(count_unknown="none")
    summary = database.ingest(input_paths, metadata=corpus.DATA / "dssp" / "entries.csv")
    assert not summary.failed, summary.failed
    return database


def write_parquet(table: pa.Table, path: Path) -> None:
    delta_encodings = dict.fromkeys({"position", "resnum"} & set(table.column_names), "DELTA_BINARY_PACKED")
    pyarrow.parquet.write_table(
        decode_columns(table),
        path,
        compression="zstd",
        compression_level=19,
        column_encoding=delta_encodings,
        use_dictionary=[column for column in table.column_names if column not in delta_encodings],
    )


def write_demo_rows(database: triasa.Database, output_directory: Path) -> None:
    queries = {
        "entries": f"""
            SELECT entry_id, method, resolution, r_factor, deposited, program, precomputed
            FROM entries WHERE entry_id IN ({DEMO_ENTRIES_QUERY}) ORDER BY entry_id
        """
    }
    for name, operator in (("older", "<"), ("newer", ">=")):
        queries[name] = f"""
            SELECT * EXCLUDE (context, symmetry_copy) FROM residues
            WHERE entry_id IN ({DEMO_ENTRIES_QUERY} AND deposited {operator} '{DEMO_SPLIT_DATE}')
            ORDER BY entry_id, chain, position
        """
    for name, query in queries.items():
        write_parquet(database.arrow(query), output_directory / f"{name}.parquet")


def main() -> None:
    database = load_corpus()
    write_demo_rows(database, resources.DATA / "demo")
    # Opening a database reads the bundled release, so that is replaced last.
    with TemporaryDirectory() as temporary_directory:
        print(database.release(VERSION, release_directory := Path(temporary_directory, "release")))
        shutil.copytree(release_directory, resources.BUNDLED_RELEASE, dirs_exist_ok=True)


if __name__ == "__main__":
    main()
