"""`triasa ensemble` against zsasa and MDTraj on the same heavy atoms, and its memory at ten times the frames.

Usage: python benchmarks/ensemble_speed.py. It needs zsasa on the PATH, and MDTraj.
"""

import os
from pathlib import Path

import biotraj
import numpy as np

import corpus
from timing import TRIASA, build_python_command, time_best, time_command

FRAME_COUNT = 2_000
MDTRAJ_FRAME_COUNT = 40  # its time per frame is scaled to FRAME_COUNT
MDTRAJ_CODE = """
import sys, mdtraj
trajectory = next(mdtraj.iterload(sys.argv[2], top=sys.argv[1], chunk=int(sys.argv[3])))
mdtraj.shrake_rupley(trajectory, n_sphere_points=401, mode="residue")
mdtraj.compute_dssp(trajectory, simplified=False)
"""


def write_inputs(frame_count: int) -> tuple[Path, Path]:
    """The heavy atoms of adenylate kinase: the 98 frames of its transition, repeated with 0.05 Å of noise."""
    source = corpus.get_context_directory() / "trajectories"
    topology, trajectory = corpus.CACHE / "adk-heavy.pdb", corpus.CACHE / f"adk-heavy-{frame_count}.xtc"
    if not trajectory.exists():
        lines = [line for line in (source / "adk_closed.pdb").read_text().splitlines() if line[:4] == "ATOM"]
        is_heavy = np.array([line[12:16].strip()[0] != "H" for line in lines])
        heavy_lines = [f"{line[:72]:76} {line[12:16].strip()[0]}\n" for line in np.array(lines)[is_heavy]]
        topology.write_text("".join(heavy_lines) + "END\n")
        with biotraj.DCDTrajectoryFile(str(source / "adk_dims.dcd")) as file:
            frames = file.read()[0][:, is_heavy]
        random = np.random.default_rng(0)
        with biotraj.XTCTrajectoryFile(str(trajectory), "w") as file:
            for index in range(frame_count):
                frame = frames[index % len(frames)] + random.normal(0, 0.05, frames.shape[1:])
                file.write((frame / 10).astype(np.float32), box=np.eye(3, dtype=np.float32)[None] * 12)
    return topology, trajectory


def main() -> None:
    topology, trajectory = write_inputs(FRAME_COUNT)
    ensemble = TRIASA, "ensemble", topology
    zsasa = "zsasa", "traj", trajectory, topology, "--n-points=401", "--precision=f32", "--bitmask=filter"
    cores = sorted(os.sched_getaffinity(0))
    print("| cores | triasa | zsasa traj | ratio | MDTraj | ratio |")
    for core_count in sorted({1, len(cores)}):
        os.sched_setaffinity(0, cores[:core_count])
        actual = time_best(*ensemble, trajectory, repeats=2)
        peer = time_command(*zsasa, f"--threads={core_count}", f"--output={os.devnull}")
        short, long = (
            time_command(*build_python_command(MDTRAJ_CODE, topology, trajectory, count)).seconds
            for count in (core_count, core_count + MDTRAJ_FRAME_COUNT)
        )
        mdtraj_seconds = short + (long - short) * FRAME_COUNT / MDTRAJ_FRAME_COUNT
        print(
            f"| {core_count} | {actual} | {peer} | {peer.seconds / actual.seconds:.1f} "
            f"| {mdtraj_seconds:.0f} s | {mdtraj_seconds / actual.seconds:.0f} |"
        )
    for options in ([], ["--per-frame"]):
        for frame_count in (FRAME_COUNT, 10 * FRAME_COUNT):
            print(
                f"{frame_count:,} frames",
                *options,
                time_command(*ensemble, write_inputs(frame_count)[1], *options),
            )


if __name__ == "__main__":
    main()
