"""XTC, TRR and DCD files through biotraj, and AMBER NetCDF files through SciPy."""

import ctypes
import os
import shutil
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import batched
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from triasa.core.errors import InputError, UsageError, summarise_error
from triasa.formats.trajectory.frames import Frame, FrameSource, convert_cell_to_box

_BIOTRAJ_CLASSES = {".xtc": "XTCTrajectoryFile", ".trr": "TRRTrajectoryFile", ".dcd": "DCDTrajectoryFile"}
_NETCDF_SUFFIXES = (".nc", ".ncdf", ".netcdf")
_LIBRARY_ERRORS = (OSError, RuntimeError, ValueError, TypeError, LookupError)
_ANGSTROMS_PER_NANOMETRE = np.float32(10)
_NETCDF_MAPPED_BYTES = 1 << 23


def open_trajectory(path: Path, exit_stack: ExitStack) -> FrameSource:
    """Count the frames of a file, which stays open until `exit_stack` closes."""
    suffix = path.suffix.lower()
    if suffix not in (suffixes := (*_BIOTRAJ_CLASSES, *_NETCDF_SUFFIXES)):
        raise UsageError(f"{path}: a trajectory's suffix must be one of {', '.join(suffixes)}")
    if not path.is_file():
        raise InputError(f"{path}: No such file")
    with _translate_errors(path):
        source = (_NetCdfFrames if suffix in _NETCDF_SUFFIXES else _BiotrajFrames)(path, exit_stack)
    if not source.frame_count:
        raise InputError(f"{path}: it has no complete frame")
    return source


@contextmanager
def _translate_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except _LIBRARY_ERRORS as error:
        raise InputError(
            f"{path}: not a readable {path.suffix} trajectory ({summarise_error(error)})"
        ) from None


@contextmanager
def _discard_c_output() -> Iterator[None]:
    """biotraj's C code prints warnings to stdout, where they would corrupt a table, and to stderr."""
    flush_c_streams = ctypes.CDLL(None).fflush
    flush_c_streams(None)
    saved_descriptors = {descriptor: os.dup(descriptor) for descriptor in (1, 2)}
    with open(os.devnull, "wb") as null:
        for descriptor in saved_descriptors:
            os.dup2(null.fileno(), descriptor)
    try:
        yield
    finally:
        flush_c_streams(None)
        for descriptor, saved_descriptor in saved_descriptors.items():
            os.dup2(saved_descriptor, descriptor)
            os.close(saved_descriptor)


class _BiotrajFrames:
    def __init__(self, path: Path, exit_stack: ExitStack) -> None:
        import biotraj

        self.name, self._path, self._exit_stack = str(path), path, exit_stack
        self._file_class = getattr(biotraj, _BIOTRAJ_CLASSES[path.suffix.lower()])
        self._is_dcd = path.suffix.lower() == ".dcd"
        self._can_seek = False
        with _discard_c_output():
            self._open_file()
            self.atom_count = self._file.read(n_frames=1)[0].shape[1]
            self._next_index = 1
            with suppress(*_LIBRARY_ERRORS):  # a truncated TRR file has no index, and is read to its end
                self._next_index, self._can_seek = max(len(self._file) - 1, 0), True
                self._file.seek(self._next_index)
            self.is_truncated = self._is_dcd and not _ends_with_fortran_record(path)
            try:
                while self._read_next_frame() is not None:
                    pass
            except RuntimeError:
                self.is_truncated = True
            self.frame_count = self._next_index
            self._open_file()

    def _open_file(self) -> None:
        self._file = self._exit_stack.enter_context(self._file_class(self.name))
        self._next_index = 0

    def _read_next_frame(self) -> Frame | None:
        coordinates, *values = self._file.read(n_frames=1)
        if not len(coordinates):
            return None
        self._next_index += 1
        if self._is_dcd:
            lengths, angles = values
            return Frame(
                coordinates[0], None if lengths is None else convert_cell_to_box(lengths[0], angles[0])
            )
        box = None if values[2] is None else values[2][0].astype(np.float64) * _ANGSTROMS_PER_NANOMETRE
        return Frame(coordinates[0] * _ANGSTROMS_PER_NANOMETRE, box)

    def read_frames(self, indices: range) -> Iterator[Frame]:
        for index in indices:
            with _translate_errors(self._path):
                if index < self._next_index:
                    with _discard_c_output():
                        self._open_file()
                if self._can_seek and index != self._next_index:
                    self._file.seek(index)
                    self._next_index = index
                while (frame := self._read_next_frame()) is not None and self._next_index <= index:
                    pass
                if frame is None:
                    raise ValueError(f"frame {index} is missing")
            yield frame


def _ends_with_fortran_record(path: Path) -> bool:
    """A DCD file is a sequence of records that each start and end with their length."""
    with path.open("rb") as file:
        size = file.seek(-4, os.SEEK_END) + 4
        marker = file.read()
        record_start = size - 8 - min(int.from_bytes(marker, "little"), int.from_bytes(marker, "big"))
        file.seek(max(record_start, 0))
        return any(marker) and file.read(4) == marker


class _NetCdfFrames:
    def __init__(self, path: Path, exit_stack: ExitStack) -> None:
        self.name, self._path = str(path), path
        with path.open("rb") as file:
            signature, declared_count = file.read(4), int.from_bytes(file.read(4))
        if not signature.startswith(b"CDF"):
            raise ValueError("expected NetCDF 3, which AMBER writes by default")
        self.is_truncated = not self._is_readable()
        if self.is_truncated:
            # SciPy maps every declared frame, so a copy declares only as many as are complete.
            self._path = Path(
                shutil.copyfile(path, Path(exit_stack.enter_context(TemporaryDirectory()), "copy.nc"))
            )
            first_unreadable = bisect_left(
                range(declared_count), True, key=lambda n: not self._declare_frames(n)
            )
            self._declare_frames(max(first_unreadable - 1, 0))
        with self._open_file() as file:
            self.frame_count, self.atom_count, _ = file.variables["coordinates"].shape

    def _open_file(self) -> Any:
        from scipy.io import netcdf_file

        return netcdf_file(self._path, mmap=True)

    def _is_readable(self) -> bool:
        with suppress(ValueError), self._open_file():
            return True
        return False

    def _declare_frames(self, frame_count: int) -> bool:
        """Write `frame_count` to the header, and return whether the file then opens."""
        with self._path.open("r+b") as file:
            file.seek(4)
            file.write(frame_count.to_bytes(4))
        return self._is_readable()

    def read_frames(self, indices: range) -> Iterator[Frame]:
        # Mapped pages count as resident memory until the file is closed.
        for batch in batched(indices, max(_NETCDF_MAPPED_BYTES // (12 * self.atom_count), 1), strict=False):
            with _translate_errors(self._path), self._open_file() as file:
                names = [
                    name for name in ("coordinates", "cell_lengths", "cell_angles") if name in file.variables
                ]
                coordinates, *cell = (file.variables[name][list(batch)] for name in names)
            for row, values in enumerate(coordinates):
                box = convert_cell_to_box(cell[0][row], cell[1][row]) if len(cell) == 2 else None
                yield Frame(values.astype(np.float32), box)
