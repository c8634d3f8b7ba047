"""`triasa atoms` against zsasa's per-atom output, on every third PDB file of the corpus.

Usage: python benchmarks/atoms_speed.py. It needs zsasa on the PATH.
"""

import os
from pathlib import Path
from tempfile import TemporaryDirectory

import corpus
from timing import TRIASA, time_best, time_command

ZSASA_OPTIONS = "--n-points=401", "--precision=f32", "--bitmask=filter"


def main() -> None:
    with TemporaryDirectory() as name:
        directory = Path(name)
        (inputs := directory / "inputs").mkdir()
        for path in sorted(corpus.get_structure_directory().glob("*.pdb"))[1::3]:
            if b" CA  ALA" in (content := path.read_bytes()) and b" O   ALA" in content:
                (inputs / path.name).write_bytes(content)
        print(f"{len(os.listdir(inputs))} files\n| cores | triasa atoms | zsasa | ratio |")
        cores = sorted(os.sched_getaffinity(0))
        for core_count in sorted({1, len(cores)}):
            os.sched_setaffinity(0, cores[:core_count])
            actual = time_best(TRIASA, "atoms", inputs, "-o", directory / "atoms.csv", repeats=2)
            output = directory / f"zsasa-{core_count}"
            peer = time_command(
                "zsasa", "batch", inputs, output, "--format=csv", f"--threads={core_count}", *ZSASA_OPTIONS
            )
            print(f"| {core_count} | {actual} | {peer} | {peer.seconds / actual.seconds:.1f} |")


if __name__ == "__main__":
    main()
