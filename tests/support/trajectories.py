"""Trajectory files of each format, written by biotraj."""

import warnings

import biotraj
import numpy as np


def write_trajectory(path, frames, box=None):
    """`frames` has shape (frames, atoms, 3) and `box` (3, 3), both in Å."""
    frames = np.asarray(frames, np.float32)
    if path.suffix in (".xtc", ".trr"):
        boxes = np.tile(np.zeros((3, 3)) if box is None else box, (len(frames), 1, 1)).astype(np.float32)
        with {".xtc": biotraj.XTCTrajectoryFile, ".trr": biotraj.TRRTrajectoryFile}[path.suffix](
            str(path), "w"
        ) as file:
            file.write(frames / 10, box=boxes / 10)
        return path
    cell = {}
    if box is not None:
        lengths = np.linalg.norm(box, axis=1)
        cosines = [box[i] @ box[j] / lengths[i] / lengths[j] for i, j in ((1, 2), (0, 2), (0, 1))]
        cell = {"cell_lengths": lengths, "cell_angles": np.degrees(np.arccos(cosines))}
    with warnings.catch_warnings(action="ignore"):  # biotraj recommends the netCDF4 package
        file = {".dcd": biotraj.DCDTrajectoryFile, ".nc": biotraj.NetCDFTrajectoryFile}[path.suffix](
            str(path), "w"
        )
    with file:
        file.write(
            frames,
            **{name: np.tile(values, (len(frames), 1)).astype(np.float32) for name, values in cell.items()},
        )
    return path
