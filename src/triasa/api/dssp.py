"""`triasa.write_dssp`: DSSP output for one structure or many."""

import os
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import IO, Any

from triasa.api.measuring import ErrorCallback, MeasurementRun, raise_input_error
from triasa.core.arguments import PathLike, ProgressCallback, ignore_progress
from triasa.core.dssp_options import DEFAULT_MIN_PP_STRETCH, OUTPUT_SUFFIXES, DsspOptions, infer_output_format
from triasa.core.errors import UsageError
from triasa.files.atomic import write_file_atomically
from triasa.files.output_compression import compress_for_path
from triasa.formats.dssp.classic_header import BANNER_PREFIX
from triasa.measurement.dssp import REQUIRED_DETAILS, render_dssp
from triasa.measurement.options import split_list_option


def write_dssp(
    inputs: Any,
    output: PathLike | IO[str] | IO[bytes],
    *,
    format: str | None = None,
    chains: str | Iterable[str] | None = None,
    min_pp_stretch: int = DEFAULT_MIN_PP_STRETCH,
    jobs: int | None = None,
    on_error: ErrorCallback = raise_input_error,
    progress: ProgressCallback = ignore_progress,
) -> list[Path]:
    """Write what mkdssp 4 writes: secondary structure, areas, hydrogen bonds and backbone angles.

    Parameters
    ----------
    inputs
        Structures, as for `rsa`: files, directories, archives, open files or structure objects.
    output
        A file name or an open file, for one structure; a name that ends in .gz, .bz2, .xz or .zst is
        compressed. Otherwise a directory, which gets one file per entry id.
    format
        "dssp" for the classic format, or "mmcif" for an annotated copy of the input file. The default is
        "mmcif" if `output` ends in .cif, and otherwise "dssp".
    chains
        Measure these chains alone, as if the others were absent.
    min_pp_stretch
        The number of residues in the shortest polyproline helix: 2 or 3.
    jobs, on_error, progress
        As for `rsa`.

    Returns
    -------
    list of pathlib.Path
        The files that were written; empty if `output` is an open file.

    Raises
    ------
    TriasaError
        If an argument is invalid or the output cannot be written. Without `on_error`, also if an input cannot
        be measured or does not fit the classic format.
    """
    run = MeasurementRun(inputs, jobs=jobs, on_error=on_error, progress=progress)
    return write_dssp_outputs(run, output, format, chains, min_pp_stretch)


def write_dssp_outputs(
    run: MeasurementRun,
    output: PathLike | IO[str] | IO[bytes],
    format: str | None,
    chains: str | Iterable[str] | None,
    min_pp_stretch: int,
) -> list[Path]:
    """`write_dssp` for the inputs of `run`."""
    output_name = os.fspath(output) if isinstance(output, str | os.PathLike) else None
    if output_name == "" or (output_name is None and not hasattr(output, "write")):
        raise UsageError(f"output must be a file name, a directory or an open file, got {output!r}")
    suffix_format = infer_output_format(output_name)
    options = DsspOptions(str(format or suffix_format or "dssp").lower(), min_pp_stretch).check_values()
    render = partial(render_dssp, options=options, chains=split_list_option(chains) or None)
    results = run.map_structures(render, REQUIRED_DETAILS)

    # A file that cannot be read counts as one input, so that its own error is reported.
    has_one_input = len(run.items) == 1 and all(
        file.error or (file.is_explicit and not file.is_archive) for file in run.files
    )
    if output_name and (
        os.path.isdir(output_name) or output_name.endswith(os.sep) or not (has_one_input or suffix_format)
    ):
        return _write_directory(run, results, Path(output_name), OUTPUT_SUFFIXES[options.output_format])
    if not has_one_input:
        raise UsageError("a DSSP file holds one structure; for several, the output (-o) must be a directory")
    if output_name:
        return [_write_file(data, Path(output_name), run.input_paths) for _, data in results]
    stream: Any = output
    for _, data in results:
        stream.write(data.decode() if hasattr(stream, "encoding") else data)
    return []


def _write_file(data: bytes, path: Path, input_paths: Iterable[str]) -> Path:
    with write_file_atomically(path, input_paths) as temporary_path:
        temporary_path.write_bytes(compress_for_path(data, path))
    return path


def _write_directory(
    run: MeasurementRun, results: Iterable[tuple[str, bytes]], directory: Path, suffix: str
) -> list[Path]:
    if directory.exists() and not directory.is_dir():
        raise UsageError(f"{directory}: it is a file; for several structures, the output must be a directory")
    real_input_paths = {os.path.realpath(file.file) for file in run.files} if directory.exists() else set()
    # Entry ids are resolved among `run.files`, where an earlier 1abc.dssp would turn 1abc into 1abc.pdb.
    run.files[:] = [file for file in run.files if file.format not in ("dssp", "table")]
    paths = []
    for entry_id, data in results:
        # An entry id can include directories from an archive, which must not lead outside `directory`.
        parts = [part for part in f"{entry_id}{suffix}".split("/") if part != ".."]
        path = directory.joinpath(*parts)
        is_input = (
            path.exists() and os.path.realpath(path) in real_input_paths and not _is_earlier_output(path)
        )
        paths.append(_write_file(data, path, [str(path)] if is_input else []))
    return paths


def _is_earlier_output(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(BANNER_PREFIX)) == BANNER_PREFIX.encode()
