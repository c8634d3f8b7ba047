"""Checks that an output path destroys no input, database, release or other output."""

import json
import os
import re
from collections.abc import Iterable
from contextlib import suppress
from itertools import combinations
from pathlib import Path

from triasa.core.arguments import PathLike
from triasa.core.entry_ids import get_suffix_format
from triasa.core.errors import UsageError
from triasa.files.compression import READ_ERRORS, open_decompressed

RELEASE_MANIFEST = "datapackage.json"

# A table that has all the columns of one of these sets was written by a measuring command.
_RESULT_COLUMN_SETS = (
    {"max_asa", "source"},
    {"entry_id", "atom", "element", "radius"},
    {"entry_id", "asa_alone", "delta_asa"},
    {"entry_id", "asa_mean", "asa_sd"},
    {"side_1", "side_2", "buried_area"},
)
_MAX_HEADER_BYTES = 1 << 16


def is_duckdb_file(path: Path) -> bool:
    with suppress(OSError), path.open("rb") as file:
        return file.read(12)[8:] == b"DUCK"
    return False


def _is_release_file(path: Path) -> bool:
    with suppress(OSError, ValueError, KeyError, TypeError):
        manifest = json.loads(path.with_name(RELEASE_MANIFEST).read_bytes())
        file_names = {RELEASE_MANIFEST, *(resource["path"] for resource in manifest["resources"])}
        return "format_version" in manifest and path.name in file_names
    return False


def _read_column_names(path: Path) -> set[str]:
    if path.suffix.lower() == ".parquet":
        import pyarrow.parquet as pq

        return set(pq.read_schema(path).names)
    with path.open("rb") as stream:
        header = open_decompressed(stream, path.name).readline(_MAX_HEADER_BYTES)
    return set(re.findall(r'[^,\t"\r\n]+', header.decode()))


def _is_result_table(path: Path) -> bool:
    with suppress(ValueError, *READ_ERRORS):
        column_names = _read_column_names(path)
        return any(columns <= column_names for columns in _RESULT_COLUMN_SETS)
    return False


def _is_data_in_directory(path: Path, directory: PathLike) -> bool:
    """Whether `path` is a structure, DSSP file or table under `directory`, other than an earlier result."""
    # A symbolic link can lead either into or out of the directory.
    locations = path.resolve(), path.parent.resolve(), Path(os.path.abspath(path))
    roots = Path(directory).resolve(), Path(os.path.abspath(directory))
    if not any(location.is_relative_to(root) for location in locations for root in roots):
        return False
    format = get_suffix_format(path.name)
    return (
        format is not None and path.stat().st_size > 0 and not (format == "table" and _is_result_table(path))
    )


def check_output_path(path: Path, inputs: Iterable[PathLike] = ()) -> None:
    """Raise UsageError if writing `path` would overwrite a database, a release or one of `inputs`.

    `inputs` are files and directories. In a directory, only the result of an earlier run may be overwritten.
    """
    if not path.is_file():
        return
    advice = "choose another name for the output"
    for input_path in inputs:
        if os.path.isdir(input_path):
            if _is_data_in_directory(path, input_path):
                raise UsageError(f"{path}: it is data in the input directory {input_path}; {advice}")
        elif os.path.exists(input_path) and path.samefile(input_path):
            raise UsageError(f"{path}: it is an input of this command; {advice}")
    if is_duckdb_file(path):
        raise UsageError(f"{path}: it is a database; {advice}")
    if _is_release_file(path.resolve()):
        raise UsageError(f"{path}: it is a file of a release; {advice}")


def check_output_paths(outputs: Iterable[PathLike | None], inputs: Iterable[PathLike] = ()) -> None:
    """Apply `check_output_path` to all `outputs` of one run, and reject two that are the same file.

    Commands call this before any work. An output that is None was not requested, and is ignored.
    """
    paths = [Path(output) for output in outputs if output is not None]
    for first, second in combinations(paths, 2):
        is_stream = first.exists() and not (first.is_file() or first.is_dir())
        if first.resolve() == second.resolve() and not is_stream:
            raise UsageError(f"{second}: two outputs of this command have this path; give each its own")
    input_paths = list(inputs)
    for path in paths:
        check_output_path(path, input_paths)
