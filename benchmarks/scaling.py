"""Times ten copies of the corpus and a database of 251 million residues, and kills loads at random.

python benchmarks/scaling.py [tenfold] [large] [kills] [--directory DIRECTORY]

`large` needs 5 GB of disk. With --directory, its databases are kept there and reused.
"""

import argparse
import random
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import corpus
from loading import link_corpus_copies, time_load
from timing import TRIASA, time_best, time_command
from triasa import connect

METADATA_PATH = corpus.DATA / "dssp" / "entries.csv"
LARGE_COPY_COUNT = 83
KILL_COUNT = 20


def run_triasa(*arguments):
    process = subprocess.run([TRIASA, *map(str, arguments)], capture_output=True, text=True)
    assert process.returncode == 0, process.stderr
    return process.stdout


def time_tenfold_load(directory):
    path = directory / "tenfold.duckdb"
    single_cost = time_load(corpus.get_dssp_directory(), METADATA_PATH, path, repeats=1)
    input_directory, metadata_path = link_corpus_copies(10)
    cost = time_load(input_directory, metadata_path, path, repeats=1)
    print(f"corpus {single_cost}; × 10 {cost}; {cost.seconds / single_cost.seconds:.1f} times the time")
    print("× 10 again, unchanged:", time_command(TRIASA, "ingest", input_directory, "--db", path))


def time_commands(path, directory):
    database = connect(path)
    print(f"{database.status()['residues']:,} residues, {path.stat().st_size / 1e6:,.0f} MB")

    def print_cost(label, *arguments):
        print(f"  {label}:", time_command(TRIASA, *arguments, "--db", path), flush=True)

    def get_witness_id(context):
        return database.hoa(context).entry_id[0]

    print("  hoa:", time_best(TRIASA, "hoa", "QSG", "--db", path))
    new_file = corpus.get_format_directory() / "1cbs.dssp"
    print_cost("add one entry", "ingest", shutil.copy(new_file, directory / f"new{time.time_ns()}.dssp"))
    for context in ("QSG", "ADA", "LKE"):
        replacement = shutil.copy(new_file, directory / f"{get_witness_id(context)}.dssp")
        print_cost("replace a witness's entry", "ingest", replacement, "--replace")
    for context in ("GSG", "EAL", "VDT"):
        print_cost("remove a witness's entry", "remove", get_witness_id(context))
    shutil.rmtree(directory / "release", ignore_errors=True)
    print_cost("release create", "release", "create", "1", "-o", directory / "release", "--allow-unknown")
    print_cost("report", "report", "-o", directory / "report.html")


def build_databases(directory):
    small_path, large_path = directory / "small.duckdb", directory / "large.duckdb"
    if not small_path.exists():
        print("corpus:", time_load(corpus.get_dssp_directory(), METADATA_PATH, small_path, repeats=1))
    if not large_path.exists():
        cost = time_load(*link_corpus_copies(LARGE_COPY_COUNT), large_path, repeats=1)
        print(f"corpus × {LARGE_COPY_COUNT}:", cost, flush=True)
    return small_path, large_path


def time_large_database(directory):
    for path in build_databases(directory):
        time_commands(path, directory)


def check_killed_loads(directory):
    """Each load is killed at a random time, checked, and then completed by the same command."""
    input_directory, metadata_path = link_corpus_copies(3)
    path, release_directory = directory / "killed.duckdb", directory / "release"
    command = [TRIASA, "ingest", input_directory, "--metadata", metadata_path, "--db", path]

    def compute_fingerprint():
        shutil.rmtree(release_directory, ignore_errors=True)
        run_triasa("release", "create", "1", "-o", release_directory, "--allow-unknown", "--db", path)
        checksum = run_triasa("sql", "SELECT count(*), sum(hash(residues)) FROM residues", "--db", path)
        return checksum, (release_directory / "datapackage.json").read_bytes()

    load_seconds, expected = time_command(*command).seconds, compute_fingerprint()
    generator, kill_count = random.Random(0), 0
    while kill_count < KILL_COUNT:
        path.unlink()
        for _ in range(2):  # the second kill interrupts a resumed load
            with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
                time.sleep(delay := generator.uniform(0, 0.7 * load_seconds))
                process.kill()
            kill_count += process.returncode < 0
            if path.exists():
                run_triasa("check", "--db", path)
            entry_count = connect(path).status()["entries"]
            print(f"{kill_count} kills; after {delay:.1f} s, {entry_count} entries", flush=True)
        time_command(*command)
        assert compute_fingerprint() == expected
    print("every load ended with the rows and release of an uninterrupted one")


def main():
    parts = {"tenfold": time_tenfold_load, "large": time_large_database, "kills": check_killed_loads}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", choices=parts)
    parser.add_argument("--directory", type=Path)
    arguments = parser.parse_args()
    corpus.get_dssp_directory()
    for name in arguments.parts or parts:
        with tempfile.TemporaryDirectory(dir=corpus.CACHE) as temporary_directory:
            parts[name](arguments.directory or Path(temporary_directory))


if __name__ == "__main__":
    main()
