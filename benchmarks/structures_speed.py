"""Whole-process time of `rsa` and `ingest` against zsasa, and the memory that one large file needs.

python benchmarks/structures_speed.py [--repeats N] [--cores N ...] [PART ...]

The parts are mmcif.gz, mmcif, pdb, held-out, memory and compile.
Needs the zsasa executable on PATH. Linux only, because it pins processes to cores.
"""

import argparse
import gzip
import os
import tempfile
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from itertools import product
from pathlib import Path
from string import ascii_letters

import gemmi
import numpy as np

import corpus
from timing import TRIASA, build_python_command, time_command

# zsasa's fastest mode that gives exact results, with DSSP's number of points. It writes no output.
ZSASA = ["zsasa", "batch", "--n-points=401", "--precision=f32", "--bitmask=filter"]
FILE_SETS = ["mmcif.gz", "mmcif", "pdb", "held-out"]
HELD_OUT_COPY_COUNT = 10
LATTICE_COPY_COUNT = 800  # of T4 lysozyme, which has 1,290 atoms
READ_PROGRAM = """
import sys
from pathlib import Path
from triasa.formats.structure.reader import read_structure
read_structure(Path(sys.argv[1]).read_bytes(), sys.argv[2])
"""


@contextmanager
def pin_to_cores(core_count):
    available_cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(available_cores)[:core_count])
    yield
    os.sched_setaffinity(0, available_cores)


def list_corpus_files(suffix):
    """The entries that hold protein. For any other, `rsa` reports an error."""
    paths = sorted(corpus.get_structure_directory().glob(f"*{suffix}"))
    return [
        path
        for path in paths
        if suffix == ".cif" or b"  N   GLY" in (data := path.read_bytes()) or b"  N   LEU" in data
    ]


def write_file_set(name, directory):
    if name == "held-out":
        # Not profiled during development. Files of several models are omitted: zsasa measures them all.
        context = corpus.get_context_directory()
        paths = [*context.glob("s669/structures/*"), *context.glob("predicted/*")]
        for path, copy in product(paths, range(HELD_OUT_COPY_COUNT)):
            if path.read_bytes().count(b"\nENDMDL") <= 1:
                os.link(path, directory / f"copy{copy}-{path.name}")
        return
    for path in list_corpus_files(".pdb" if name == "pdb" else ".cif"):
        if name == "mmcif.gz":
            (directory / f"{path.name}.gz").write_bytes(gzip.compress(path.read_bytes(), 6))
        else:
            os.link(path, directory / path.name)


def get_file_set(name):
    directory = corpus.CACHE / "speed-inputs" / name
    if not directory.exists():
        directory.parent.mkdir(exist_ok=True)
        staging_directory = Path(tempfile.mkdtemp(dir=directory.parent))
        write_file_set(name, staging_directory)
        staging_directory.rename(directory)
    return directory


def compare_with_zsasa(name, scratch_directory, core_counts, repeat_count):
    directory, database = get_file_set(name), scratch_directory / "triasa.duckdb"
    paths = sorted(directory.iterdir())
    time_command(TRIASA, "rsa", paths[0])  # compiles the kernels
    time_command(TRIASA, "ingest", paths[0], "--db", database)
    for core_count in core_counts:
        commands = [
            [*ZSASA, f"--threads={core_count}", directory],
            [TRIASA, "rsa", directory, "--jobs", core_count, "--format", "csv"],
            [TRIASA, "ingest", directory, "--jobs", core_count, "--db", database],
        ]
        timings = []
        with pin_to_cores(core_count):
            for _ in range(repeat_count):
                database.unlink()
                timings.append([time_command(*command).seconds for command in commands])
        zsasa, rsa, ingest = np.min(timings, axis=0)
        print(
            f"{name}, {len(paths):,} files, {core_count} core(s): zsasa {zsasa:.2f} s; "
            f"rsa {rsa:.2f} s ({zsasa / rsa:.2f}x); ingest {ingest:.2f} s ({zsasa / ingest:.2f}x)",
            flush=True,
        )


def build_lattice(copy_count):
    """Copies of T4 lysozyme that are close enough to touch."""
    structure = gemmi.read_structure(str(corpus.get_structure_directory() / "107l.pdb"))
    structure.setup_entities()
    structure.remove_ligands_and_waters()
    model = structure[0]
    chain = model[0].clone()
    del model[0]
    edge_count = int(np.ceil(copy_count ** (1 / 3)))
    cells = np.ndindex(edge_count, edge_count, edge_count)
    for _, cell, letters in zip(range(copy_count), cells, product(ascii_letters, repeat=2), strict=False):
        copy = model.add_chain(chain)
        copy.name = "".join(letters)
        translation = gemmi.Vec3(*np.multiply(cell, (34.0, 38.0, 46.0)))
        copy.whole().transform_pos_and_adp(gemmi.Transform(gemmi.Mat33(), translation))
    return structure


def generate_lines(structure, suffix):
    """PQR or GRO text, which gemmi does not write."""
    if suffix == "gro":
        yield f"lattice\n{structure[0].count_atom_sites()}\n"
    for site in structure[0].all():
        name, residue, position = site.atom.name, site.residue, site.atom.pos.tolist()
        if suffix == "gro":
            coordinates = "".join(f"{value / 10:8.3f}" for value in position)
            yield f"{residue.seqid.num:5}{residue.name:5}{name:>5}    1{coordinates}\n"
        else:
            coordinates = "".join(f"{value:9.3f}" for value in position)
            key = f"{site.chain.name} {residue.seqid.num:4}"
            yield f"ATOM      1 {name:4} {residue.name} {key}{coordinates}  0.0000 1.8000\n"
    if suffix == "gro":
        yield "50 50 50\n"


def write_lattice(path, copy_count, suffix):
    structure = build_lattice(copy_count)
    if suffix == "pdb":
        path.write_text(structure.make_pdb_string())
    elif suffix == "cif":
        path.write_text(structure.make_mmcif_document().as_string())
    else:
        path.write_text("".join(generate_lines(structure, suffix)))


def get_lattice_file(copy_count, suffix):
    path = corpus.CACHE / "speed-inputs" / f"lattice-{copy_count}.{suffix}"
    if not path.exists():
        path.parent.mkdir(exist_ok=True)
        with ProcessPoolExecutor(1) as executor:  # a child's peak memory includes that of its parent
            executor.submit(write_lattice, path, copy_count, suffix).result()
    return path


def measure_memory():
    """Start-up is the same command on one copy."""
    for suffix in "pdb", "cif", "pqr", "gro":
        small, large = (get_lattice_file(copy_count, suffix) for copy_count in (1, LATTICE_COPY_COUNT))
        _, baseline, cost = (
            time_command(TRIASA, "rsa", path, "--format", "csv") for path in (small, small, large)
        )
        print(f"{suffix}, 1,032,000 atoms: {cost}, which is {cost.mib - baseline.mib:.0f} MiB above start-up")


def measure_compile_time(scratch_directory):
    for suffix, format in ("pdb", "pdb"), ("cif", "mmcif"), ("pqr", "pqr"), ("gro", "gro"):
        command = build_python_command(READ_PROGRAM, get_lattice_file(1, suffix), format)
        environment = os.environ | {"NUMBA_CACHE_DIR": str(scratch_directory / suffix)}
        first, second = (time_command(*command, env=environment).seconds for _ in range(2))
        print(f"{format} reader: the first run takes {first - second:.1f} s longer than the second")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    all_parts = [*FILE_SETS, "memory", "compile"]
    parser.add_argument("parts", nargs="*", choices=all_parts)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--cores", type=int, nargs="+", default=[1, 2])
    arguments = parser.parse_args()
    for part in arguments.parts or all_parts:
        with tempfile.TemporaryDirectory() as scratch_directory:
            if part == "memory":
                measure_memory()
            elif part == "compile":
                measure_compile_time(Path(scratch_directory))
            else:
                compare_with_zsasa(part, Path(scratch_directory), arguments.cores, arguments.repeats)


if __name__ == "__main__":
    main()
