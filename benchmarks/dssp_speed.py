"""DSSP output against mkdssp, as whole processes on one core. MKDSSP names mkdssp 4, and MKDSSP3 mkdssp 3.

mkdssp takes one file per process, and it is timed on every Nth file of those that triasa gets.
"""

import argparse
import os
import re
import shutil
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parent.parent / "scripts"))

import corpus
import mkdssp_oracle
from timing import TRIASA, time_best, time_command

MKDSSP3 = os.environ.get("MKDSSP3", "mkdssp")
REPEAT_COUNT = 2  # for a directory
SINGLE_ENTRY = "5igr.pdb"  # 300 residues
PROTEIN_PATTERN = re.compile(rb" CA +(\S+ +)?(ALA|GLY|LEU) ")  # an entry without protein is an error


def time_single_call(work_directory: Path) -> None:
    text = mkdssp_oracle.make_one_conformer_copy(corpus.get_structure_directory() / SINGLE_ENTRY)
    input_path, output_path = work_directory / SINGLE_ENTRY, work_directory / "output.dssp"
    input_path.write_text(text)
    programs = {"triasa-dssp": f"{TRIASA}-dssp", "mkdssp 4": mkdssp_oracle.MKDSSP, "mkdssp 3": MKDSSP3}
    print(f"One call on {SINGLE_ENTRY}")
    for name, program in programs.items():
        print(f"  {name}: {time_best(program, input_path, output_path, repeats=5).seconds:.2f} s")
    mkdssp_oracle.write_reduced_data_directory(text, work_directory)
    environment = os.environ | {"LIBCIFPP_DATA_DIR": str(work_directory)}
    cost = min(time_command(mkdssp_oracle.MKDSSP, input_path, output_path, env=environment) for _ in range(5))
    print(f"  mkdssp 4 with only this entry's chemical components: {cost.seconds:.2f} s")


def count_residues(path: Path) -> int:
    return int(path.read_text().splitlines()[6][:5])


def time_directory(suffix: str, sample_step: int, work_directory: Path) -> None:
    input_directory, output_directory = work_directory / f"input_{suffix[1:]}", work_directory / "output"
    input_directory.mkdir()
    paths = [
        path
        for path in mkdssp_oracle.list_corpus_files()
        if path.suffix == suffix and PROTEIN_PATTERN.search(path.read_bytes())
    ]
    for path in paths:
        (input_directory / path.name).symlink_to(path)
    command = TRIASA, "dssp", input_directory, "-o", output_directory, "--jobs", 1
    cost = time_best(
        *command, repeats=REPEAT_COUNT, before=lambda: shutil.rmtree(output_directory, ignore_errors=True)
    )
    residue_count = sum(map(count_residues, output_directory.iterdir()))
    rate = residue_count / cost.seconds

    peer_seconds, peer_residue_counts = 0.0, []
    for path in paths[::sample_step]:
        output_path = work_directory / "output.dssp"
        with suppress(RuntimeError):  # a file that mkdssp refuses does not count against it
            peer_seconds += time_best(MKDSSP3, "-i", path, "-o", output_path, repeats=REPEAT_COUNT).seconds
            peer_residue_counts.append(count_residues(output_path))
    peer_rate = sum(peer_residue_counts) / peer_seconds
    print(f"A directory of {suffix} files")
    print(f"  triasa dssp: {len(paths):,} files, {cost.seconds:.1f} s, {rate:,.0f} residues/s")
    print(f"  mkdssp 3: {len(peer_residue_counts)} files, {peer_seconds:.1f} s, {peer_rate:,.0f} residues/s")
    print(f"  ratio: {rate / peer_rate:.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--every", type=int, default=15, metavar="N", help="mkdssp 3 gets every Nth file")
    parser.add_argument("parts", nargs="*", choices=["single", "pdb", "cif"], help="by default, all")
    arguments = parser.parse_args()
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    with tempfile.TemporaryDirectory() as directory:
        for part in arguments.parts or ["single", "pdb", "cif"]:
            if part == "single":
                time_single_call(Path(directory))
            else:
                time_directory(f".{part}", arguments.every, Path(directory))


if __name__ == "__main__":
    main()
