"""The pure function behind `ingest` and `rsa`: a batch of files in, entries and Arrow rows out."""

import hashlib
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

import pyarrow as pa

from triasa.batch.structures import (
    STRUCTURE_FORMATS,
    FileResult,
    capture_failure,
    detect_input_format,
    load_structure,
)
from triasa.core.errors import InputError
from triasa.core.records import Entry, Residues
from triasa.core.residue_rows import build_residue_rows, concatenate_residues, encode_labels
from triasa.core.version import __version__
from triasa.files.discovery import InputFile, expand_archive
from triasa.formats.dssp import reader as dssp
from triasa.measurement.options import DEFAULT_OPTIONS, MEASUREMENT_VERSION, MeasurementOptions

_BATCH_BYTES = 1 << 24
_BATCH_FILES = 500
_STRUCTURE_COST_FACTOR = 4  # a byte of coordinates takes several times as long as a byte of DSSP output
_COMPRESSION_COST_FACTOR = 4

# A glycine in contact with a nucleotide: name, residue name, chain, x, y and z. It runs every kernel.
_SAMPLE_ATOMS = [
    ("N", "GLY", "A", 0.0, 0.0, 0.0),
    ("CA", "GLY", "A", 1.458, 0.0, 0.0),
    ("C", "GLY", "A", 2.009, 1.422, 0.0),
    ("O", "GLY", "A", 1.251, 2.39, 0.0),
    ("P", "DA", "B", 0.0, 0.0, 3.4),
]
_SAMPLE_TAGS = "auth_atom_id auth_comp_id auth_asym_id Cartn_x Cartn_y Cartn_z auth_seq_id"


class RowGroup(NamedTuple):
    """Rows whose `entry` column indexes `entries`. An entry that no FileResult lists must be dropped."""

    entries: list[Entry]
    rows: pa.Table


class BatchResult(NamedTuple):
    outcomes: list[FileResult]
    parts: list[RowGroup]


class RowRequest(NamedTuple):
    """What `rsa` asks of a batch. It needs neither checksums nor the columns that only the database has."""

    chains: Collection[str] | None = None
    include: Collection[str] = ()


class _BatchReader:
    def __init__(self, options: MeasurementOptions, request: RowRequest | None) -> None:
        self._options = options
        self._request = request
        self._row_groups: list[RowGroup] = []
        self._dssp_files: list[tuple[FileResult, dssp.ScannedFile]] = []
        self._structures: list[tuple[Entry, Residues]] = []

    def add_file(self, result: FileResult) -> None:
        file = result.source
        data = file.read()
        format = detect_input_format(file, data)
        if self._request and format not in STRUCTURE_FORMATS:
            options = f"{self._options} {'' if self._request.chains is None else 'chain'}".strip()
            if options:
                raise InputError(f"its areas are precomputed, and the option {options} needs coordinates")
        if format == "table":
            from triasa.formats.tables.residue_table import read_residue_table

            result.entries, rows = read_residue_table(data, file.path, file.is_explicit)
            self._row_groups.append(RowGroup(result.entries, rows))
            return
        entry = Entry(file.name, format, "" if self._request else hashlib.sha256(data).hexdigest())
        if format in STRUCTURE_FORMATS:
            entry.options, entry.standard_options = str(self._options), self._options.gives_observations
            entry.measurement_version = MEASUREMENT_VERSION
        if entry.checksum == file.known_checksum:
            pass
        elif format == "dssp":
            scanned_file = dssp.scan_file(data)
            entry.header = scanned_file.header
            self._dssp_files.append((result, scanned_file))
        else:
            self._add_structure(result, entry, data)
        result.entries = [entry]

    def _add_structure(self, result: FileResult, entry: Entry, data: bytes) -> None:
        from triasa.measurement.pipeline import get_required_details, measure_structure

        chains, include = self._request or RowRequest()
        structure = load_structure(
            result.source, data, entry.format, self._options, get_required_details(include)
        )
        residues, result.omissions = measure_structure(
            structure, self._options, chains, include, for_database=self._request is None
        )
        entry.header = structure.header
        entry.header.program = f"triasa {__version__}"
        entry.n_residues, entry.omitted_residue_count = len(residues.aa), result.omissions.incomplete_residues
        self._structures.append((entry, residues))

    def build_row_groups(self) -> list[RowGroup]:
        if self._dssp_files:
            results, files = zip(*self._dssp_files, strict=True)
            residues, lengths, errors = dssp.decode_files(files)
            entries = [result.entries[0] for result in results]
            for entry, length in zip(entries, lengths.tolist(), strict=True):
                entry.n_residues = length
            for index, error in errors.items():
                results[index].entries, results[index].error = [], error
            self._row_groups.append(RowGroup(entries, build_residue_rows(residues, lengths)))
        if self._structures:
            entries = [entry for entry, _ in self._structures]
            residues = concatenate_residues([residues for _, residues in self._structures])
            rows = build_residue_rows(residues, [entry.n_residues for entry in entries])
            self._row_groups.append(RowGroup(entries, rows))
        return self._row_groups


def measure_batch(
    files: Sequence[InputFile],
    options: MeasurementOptions = DEFAULT_OPTIONS,
    request: RowRequest | None = None,
) -> BatchResult:
    """Measure for the database, or for `request`. A request ignores tables in directories and archives."""
    reader = _BatchReader(options, request)
    results = []
    for file in chain.from_iterable(map(expand_archive, files)):
        if file.format == "table" and request and not file.is_explicit:
            continue
        results.append(result := FileResult(file))
        with capture_failure(result):
            reader.add_file(result)
    return BatchResult(results, reader.build_row_groups())


def attach_entry_ids(row_group: RowGroup, entry_ids: Sequence[str | None]) -> pa.Table:
    """The rows of the entries that have an id, with `entry_id` in place of `entry`."""
    rows = row_group.rows
    if None in entry_ids:
        rows = rows.filter(pa.array([entry_id is not None for entry_id in entry_ids]).take(rows["entry"]))
    column = encode_labels(rows["entry"].combine_chunks(), [entry_id or "" for entry_id in entry_ids])
    return rows.set_column(0, "entry_id", column)


def estimate_cost(file: InputFile) -> int:
    """The approximate time to process `file`, in bytes of DSSP output."""
    is_compressed = file.path.endswith(("z", "z2", "zst", "zip", "parquet", "xlsx"))
    factor = _STRUCTURE_COST_FACTOR if file.format in STRUCTURE_FORMATS else 1
    return file.size * factor * (_COMPRESSION_COST_FACTOR if is_compressed else 1)


def group_into_batches(files: Iterable[InputFile]) -> Iterator[list[InputFile]]:
    """Batches of about equal cost."""
    batch: list[InputFile] = []
    total_cost = 0
    for file in files:
        batch.append(file)
        total_cost += estimate_cost(file)
        if total_cost >= _BATCH_BYTES or len(batch) == _BATCH_FILES:
            yield batch
            batch, total_cost = [], 0
    if batch:
        yield batch


def compile_kernels_before_use(
    batches: Iterable[list[InputFile]],
    on_compile: Callable[[], None] | None,
    function: Callable[[list[InputFile]], object] = measure_batch,
) -> Iterator[list[InputFile]]:
    """Yield `batches`, first running `function` here on a sample of each new format.

    Forked workers then inherit the kernels, and only one process compiles them.
    """
    loaded_formats: set[str] = set()
    for batch in batches:
        first_members = (member for file in batch for member in islice(expand_archive(file, False), 1))
        formats = {file.format for file in first_members if not file.error}.intersection(STRUCTURE_FORMATS)
        for format in sorted(
            {"mmcif" if f in ("mmcif", "bcif") else "pdb" for f in formats} - loaded_formats
        ):
            from triasa.geometry.precompilation import compile_concurrently

            with compile_concurrently(None if loaded_formats else on_compile):
                function([_create_sample_file(format)])
            loaded_formats.add(format)
        yield batch


def _create_sample_file(format: str) -> InputFile:
    if format == "pdb":
        lines = [
            "ATOM      1  {:4}{:>3} {}   1    {:8.3f}{:8.3f}{:8.3f}".format(*atom) for atom in _SAMPLE_ATOMS
        ]
    else:
        lines = ["data_sample", "loop_", *(f"_atom_site.{tag}" for tag in _SAMPLE_TAGS.split())]
        lines += [" ".join(map(str, (*atom, 1))) for atom in _SAMPLE_ATOMS]
    return InputFile(f"sample.{format}", data="\n".join([*lines, ""]).encode())
