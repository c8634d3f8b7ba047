"""Atomic writes: a file or directory appears complete or not at all."""

import os
import shutil
import signal
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from triasa.core.arguments import PathLike
from triasa.core.errors import TriasaError, UsageError, summarise_error
from triasa.files.outputs import check_output_path

_temporary_paths: set[Path] = set()


def _remove_temporary_path(path: Path) -> None:
    shutil.rmtree(path, ignore_errors=True)
    for file in (path, Path(f"{path}.wal")):  # DuckDB keeps a write-ahead log beside a database
        with suppress(OSError):
            file.unlink()


@contextmanager
def reserve_temporary_path(target: Path) -> Iterator[Path]:
    """Yield a hidden path beside `target`, with the same suffix, and remove what is there on exit."""
    path = target.with_name(f".partial-{os.getpid()}-{target.name}")
    _temporary_paths.add(path)
    try:
        yield path
    finally:
        _remove_temporary_path(path)
        _temporary_paths.discard(path)


def install_termination_handler() -> None:
    """Make SIGTERM remove this process's temporary paths before it terminates the process."""
    owner_pid = os.getpid()

    def handle_signal(signal_number: int, _frame: object) -> None:
        if os.getpid() == owner_pid:  # forked workers inherit the handler
            for path in list(_temporary_paths):
                _remove_temporary_path(path)
        signal.signal(signal_number, signal.SIG_DFL)
        signal.raise_signal(signal_number)

    signal.signal(signal.SIGTERM, handle_signal)


@contextmanager
def _replace_on_success(path: Path) -> Iterator[Path]:
    target = path.resolve()
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with reserve_temporary_path(target) as temporary_path:
            yield temporary_path
            temporary_path.replace(target)
    except OSError as error:
        raise TriasaError(f"{path}: cannot write: {summarise_error(error)}") from None


@contextmanager
def write_file_atomically(path: Path, inputs: Iterable[PathLike] = ()) -> Iterator[Path]:
    """Yield a temporary path that is renamed to `path` on success. `path` must not be among `inputs`."""
    check_output_path(path, inputs)
    if path.is_dir():
        raise UsageError(f"{path}: it is a directory; the output must be a file")
    if path.exists() and not path.is_file():  # a device or a pipe
        yield path
        return
    with _replace_on_success(path) as temporary_path:
        yield temporary_path


@contextmanager
def write_directory_atomically(path: Path) -> Iterator[Path]:
    """Yield a temporary directory that is renamed to `path` on success. `path` must be absent or empty."""
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise TriasaError(f"{path}: it exists and is not an empty directory; choose another output directory")
    if path.resolve() == Path.cwd():  # the user's shell would be left in a deleted directory
        raise UsageError(f"{path}: it is the current directory; choose another output directory")
    with _replace_on_success(path) as temporary_path:
        temporary_path.mkdir()
        yield temporary_path
