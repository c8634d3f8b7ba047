"""`triasa interface` against `triasa rsa`, and against the buried areas of zsasa and FreeSASA, on one core.

python benchmarks/interface_speed.py [mmcif] [pdb] [--copies N]

The inputs are the corpus entries whose protein chains are exactly A and B. Needs `zsasa` on PATH and the
freesasa package. Linux only, since it pins processes to a core.
"""

import argparse
import json
import os
import tempfile
from pathlib import Path

import pandas as pd

import corpus
import triasa
from timing import TRIASA, build_python_command, time_command

SUFFIXES = {"mmcif": ".cif", "pdb": ".pdb"}
FREESASA_FILE_COUNT = 10

# zsasa's own buried-area analysis, with residue output, in its fastest exact mode.
ZSASA_WORKFLOW = """\
version = 1
kind = "workflow"
[calculation]
n_points = 401
precision = "f32"
bitmask = "filter"
threads = 1
auth_chain = true
[output]
format = "jsonl"
[analysis]
type = "bsa"
name = "interface"
partner_a = ["A"]
partner_b = ["B"]
level = "residue"
"""
# The complex and its two parts as separate runs that write no output.
ZSASA_BATCHES = """
for chains in A,B A B; do
    zsasa batch "$1" --chain=$chains --auth-chain --n-points=401 --precision=f32 --bitmask=filter --threads=1
done
"""
FREESASA_SCRIPT = """
import sys
import freesasa

freesasa.setVerbosity(freesasa.silent)
parameters = freesasa.Parameters({"algorithm": freesasa.ShrakeRupley, "n-points": 401, "n-threads": 1})
for path in sys.argv[1:]:
    for structure in freesasa.Structure(path), *freesasa.structureArray(path, {"separate-chains": True}):
        freesasa.calc(structure, parameters).residueAreas()
"""


def find_dimers(suffix):
    """The residue count of each such file."""
    cache_path = corpus.CACHE / f"dimers{suffix}.json"
    paths = {path.stem: path for path in sorted(corpus.get_structure_directory().glob(f"*{suffix}"))}
    if not cache_path.exists():
        entries = triasa.rsa([*paths.values()], on_error=lambda _: None).groupby("entry_id", observed=True)
        counts = {name: len(rows) for name, rows in entries if set(rows.chain) == {"A", "B"}}
        cache_path.write_text(json.dumps(counts))
    return {paths[name]: count for name, count in json.loads(cache_path.read_text()).items()}


def compare_programs(format, copy_count, repeat_count, directory):
    residue_counts = find_dimers(SUFFIXES[format])
    input_directory, workflow_path = directory / "inputs", directory / "workflow.toml"
    input_directory.mkdir()
    workflow_path.write_text(ZSASA_WORKFLOW)
    for copy in range(copy_count):
        for path in residue_counts:
            (input_directory / f"copy{copy}-{path.name}").symlink_to(path)

    def build_command(name, output_name, *options):
        return [TRIASA, name, input_directory, *options, "--jobs", 1, "-o", directory / output_name]

    commands = {
        "rsa": build_command("rsa", "rsa.csv"),
        "interface": build_command("interface", "interface.csv"),
        "interface --between A B": build_command("interface", "between.csv", "--between", "A", "B"),
        "interface --summary": build_command("interface", "summary.csv", "--summary"),
        "zsasa, workflow": [
            "zsasa",
            "batch",
            input_directory,
            directory / "zsasa",
            "--workflow",
            workflow_path,
        ],
        "zsasa, three batches": ["sh", "-ec", ZSASA_BATCHES, "sh", input_directory],
    }
    runs = [
        {name: time_command(*command).seconds for name, command in commands.items()}
        for _ in range(repeat_count)
    ]
    seconds = pd.DataFrame(runs).min()
    zsasa_seconds = seconds.filter(like="zsasa").min()

    (zsasa_output,) = (directory / "zsasa").iterdir()
    statuses = [json.loads(line)["status"] for line in zsasa_output.read_text().splitlines()]
    assert set(statuses) == {"ok"}, "zsasa failed on a file"
    residue_count = copy_count * sum(residue_counts.values())
    print(f"{format}: {len(statuses):,} files, {residue_count:,} residues")
    for name, time in seconds.items():
        print(
            f"  {name:24} {time:6.2f} s  {residue_count / time:9,.0f} residues/s  "
            f"{time / seconds['rsa']:.2f} times rsa's time  {zsasa_seconds / time:.2f} times zsasa's speed"
        )
    if format == "pdb":  # FreeSASA's Python package reads no mmCIF
        sample = [*residue_counts][:FREESASA_FILE_COUNT]
        time = time_command(*build_python_command(FREESASA_SCRIPT, *sample)).seconds
        rate = sum(map(residue_counts.get, sample)) / time
        print(f"  FreeSASA, first {len(sample)} files: {rate:,.0f} residues/s")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("formats", nargs="*", choices=SUFFIXES)
    parser.add_argument("--copies", type=int, default=1, help="measure each file this many times")
    parser.add_argument("--repeats", type=int, default=3, help="report the fastest of this many runs")
    arguments = parser.parse_args()
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    for format in arguments.formats or SUFFIXES:
        with tempfile.TemporaryDirectory() as directory:
            compare_programs(format, arguments.copies, arguments.repeats, Path(directory))


if __name__ == "__main__":
    main()
