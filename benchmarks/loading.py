"""Times loading DSSP files against Biopython only parsing them, a repeated load, and adding one file.

python benchmarks/loading.py [--copies N ...] [--repeats N]
"""

import argparse
import os
import shutil
import tempfile
from pathlib import Path

import corpus
from timing import TRIASA, build_python_command, time_best, time_command

BIOPYTHON_SCRIPT = """
import pathlib, sys
from Bio.PDB.DSSP import make_dssp_dict
for path in pathlib.Path(sys.argv[1]).iterdir():
    make_dssp_dict(path)
"""


def link_corpus_copies(copy_count):
    """Return a directory with `copy_count` copies of the DSSP corpus under distinct ids, and its metadata."""
    directory = corpus.CACHE / f"dssp-{copy_count}"
    metadata_path = directory.with_suffix(".csv")
    if not metadata_path.exists():
        shutil.rmtree(directory, ignore_errors=True)
        directory.mkdir()
        header, *rows = (corpus.DATA / "dssp" / "entries.csv").read_text().splitlines()
        for index in range(copy_count):
            for path in corpus.get_dssp_directory().iterdir():
                os.link(path, directory / f"c{index}-{path.name}")
        copied_rows = (f"c{index}-{row}" for index in range(copy_count) for row in rows)
        metadata_path.write_text("\n".join([header, *copied_rows]))
    return directory, metadata_path


def time_load(directory, metadata_path, database, repeats=3):
    command = TRIASA, "ingest", directory, "--metadata", metadata_path, "--db", database
    return time_best(*command, repeats=repeats, before=lambda: database.unlink(missing_ok=True))


def time_adding_file(path, database, repeats):
    copy = database.with_name("copy.duckdb")

    def copy_database():
        shutil.copy(database, copy)
        os.sync()  # otherwise the command's own fsync would include the copy

    return time_best(TRIASA, "ingest", path, "--db", copy, repeats=repeats, before=copy_database)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--copies", type=int, nargs="+", default=[1, 3])
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    repeats = arguments.repeats
    extra_file = corpus.get_format_directory() / "1GBT.mkdssp3.dssp"
    with tempfile.TemporaryDirectory() as temporary_directory:
        database = Path(temporary_directory, "corpus.duckdb")
        for copy_count in arguments.copies:
            directory, metadata_path = link_corpus_copies(copy_count)
            load = time_load(directory, metadata_path, database, repeats)
            parse = time_command(*build_python_command(BIOPYTHON_SCRIPT, directory))
            ratio = parse.seconds / load.seconds
            print(f"corpus × {copy_count}: ingest {load}; Biopython {parse}; ratio {ratio:.1f}")
            print("  unchanged:", time_best(TRIASA, "ingest", directory, "--db", database, repeats=repeats))
            print("  add one file:", time_adding_file(extra_file, database, repeats))


if __name__ == "__main__":
    main()
