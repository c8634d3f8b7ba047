"""Reading one input file on a worker, and mapping a function over the structures of a batch."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

from triasa.core.entry_ids import is_assembly_file, strip_compression_suffix
from triasa.core.errors import InputError, NoProteinError, TriasaError, summarise_error
from triasa.core.records import Entry
from triasa.core.structure import Details, Structure
from triasa.files.compression import READ_ERRORS
from triasa.files.discovery import InputFile, expand_archive
from triasa.measurement.omissions import Omissions
from triasa.measurement.options import MeasurementOptions

STRUCTURE_FORMATS = ("mmcif", "bcif", "pdb", "pqr", "gro")

_TRAJECTORY_SUFFIXES = ("xtc", "trr", "dcd", "nc", "ncdf")
_DSSP_SIGNATURE = re.compile(rb"^(==== Secondary Structure|  #  RESIDUE)", re.MULTILINE)
_SIGNATURE_BYTES = 4096

type StructureFunction = Callable[[Structure], tuple[Any, Omissions]]


@dataclass(slots=True)
class FileResult:
    """The entries or value, the skip reason, or the error for one input file."""

    source: InputFile
    entries: list[Entry] = field(default_factory=list)
    skipped: str | None = None
    error: str | None = None
    omissions: Omissions | None = None
    value: Any = None  # from a StructureFunction


@contextmanager
def capture_failure(result: FileResult) -> Iterator[None]:
    """Record any exception in `result`, so that one file never ends a run."""
    try:
        yield
    except NoProteinError as error:
        result.skipped = str(error)
    except MemoryError:
        result.error = "out of memory"
    except (TriasaError, *READ_ERRORS) as error:
        result.error = summarise_error(error)
    except Exception as error:  # parsing libraries raise almost any type on corrupt data
        result.error = f"cannot be read ({type(error).__name__}: {summarise_error(error)})"
    result.source.data = None  # not sent back to the parent process


def detect_input_format(file: InputFile, data: bytes) -> str:
    """The suffix decides, except that mkdssp 4 writes mmCIF under any file name."""
    if file.format and (file.format != "dssp" or data.startswith(b"====")):
        return file.format
    if _DSSP_SIGNATURE.search(data, 0, _SIGNATURE_BYTES):
        return "dssp"
    suffix = strip_compression_suffix(file.path).rpartition(".")[2].lower()
    if suffix in _TRAJECTORY_SUFFIXES:
        raise InputError(
            f"a .{suffix} trajectory has no atom names; use `triasa ensemble TOPOLOGY TRAJECTORY`"
        )
    from triasa.formats.structure.reader import detect_format

    with suppress(InputError):
        return detect_format(data)
    if file.format:
        return file.format
    if b"\0" in data[:_SIGNATURE_BYTES]:
        raise InputError("unsupported binary format; expected a structure, a DSSP file or a residue table")
    return "table"


def load_structure(
    file: InputFile, data: bytes, format: str, options: MeasurementOptions, details: Details
) -> Structure:
    """Parse `data`, the content of `file`, and build the assembly that `options` names."""
    from triasa.formats.structure.reader import read_structure
    from triasa.measurement.pipeline import prepare_structure

    structure = read_structure(data, format, details, is_assembly_file(file.path))  # type: ignore[arg-type]
    return prepare_structure(structure, options, details)


def process_structures(
    files: Sequence[InputFile], function: StructureFunction, options: MeasurementOptions, details: Details
) -> list[FileResult]:
    """Apply `function` to each structure. Tables and DSSP files in directories and archives are ignored."""
    results = []
    for file in chain.from_iterable(map(expand_archive, files)):
        if file.format in ("table", "dssp") and not file.is_explicit:
            continue
        results.append(result := FileResult(file))
        with capture_failure(result):
            data = file.read()
            if (format := detect_input_format(file, data)) not in STRUCTURE_FORMATS:
                raise InputError(
                    "not a PDB, mmCIF, BinaryCIF, PQR or GRO file; this command needs coordinates"
                )
            result.value, result.omissions = function(load_structure(file, data, format, options, details))
    return results
