"""Conversion of a user's table from ASA to RSA, from RSA to ASA, or from one reference to another.

A file is read twice. The first pass finds each row's context and validates it, so that an error precedes any
output. The second pass adds the new columns.
"""

from collections.abc import Callable, Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from triasa.core.arguments import PathLike, ProgressCallback, ignore_progress
from triasa.core.contexts import UNKNOWN, compute_context_codes, get_context_names
from triasa.core.errors import InputError, UsageError
from triasa.files.compression import prefix_errors
from triasa.formats.tables.cells import MAX_PLAUSIBLE_RSA, Table
from triasa.formats.tables.chains import ResidueLinker, find_numbering_column
from triasa.formats.tables.columns import RequiredColumns
from triasa.formats.tables.maxima import parse_max_areas
from triasa.formats.tables.reader import read_file_chunks
from triasa.formats.tables.residue_columns import (
    find_residue_rows,
    has_explicit_contexts,
    parse_amino_acids,
    parse_explicit_contexts,
)
from triasa.reference.maxima import Reference

type ChunkSource = Callable[[], Iterator[Table]]

_DEFAULT_REFERENCE = "hoa"
_MAX_IMPLAUSIBLE_FRACTION = 0.05  # of RSA values above MAX_PLAUSIBLE_RSA
_AREA_TOLERANCE = 2.0  # Å²; allows for RSA rounded to two decimals
_UNKNOWN_CONTEXT = int(compute_context_codes(np.array([UNKNOWN], np.uint8))[0])


class _ReferenceMaxima:
    """Maxima that a reference gives for each context."""

    def __init__(self, reference: Reference) -> None:
        self._reference = reference
        self.label = reference.label
        self.files = reference.files
        self.needs_residue = True
        self.needs_context = reference.needs_context

    def get_areas(self, chunk: Table, codes: NDArray[np.int16]) -> NDArray[np.float64]:
        return self._reference.values[codes]

    def get_sources(self, chunk: Table, codes: NDArray[np.int16]) -> pa.Array:
        return pa.array(self._reference.sources[codes], pa.string())


class _TableMaxima:
    """Maxima in the table's own `max_asa` column, except where an override has one."""

    def __init__(self, override: PathLike | Mapping[str, float] | None) -> None:
        self._overrides = Reference("tien", override)  # any scale will do: only its overrides are used
        self._is_overridden = self._overrides.sources == "override"
        self.label = "the table's max_asa" + ("" if override is None else " with overrides")
        self.files = self._overrides.files
        self.needs_residue = override is not None
        self.needs_context = self._overrides.needs_context

    def get_areas(self, chunk: Table, codes: NDArray[np.int16]) -> NDArray[np.float64]:
        return np.where(
            self._is_overridden[codes], self._overrides.values[codes], parse_max_areas(chunk, "max_asa")
        )

    def get_sources(self, chunk: Table, codes: NDArray[np.int16]) -> pa.Array:
        table_sources = chunk.parse_column("source", lambda text: text or None)
        return pa.array(np.where(self._is_overridden[codes], "override", table_sources), pa.string())


type _Maxima = _ReferenceMaxima | _TableMaxima


class _Plan(NamedTuple):
    """What a conversion reads and which maxima it uses, given the table's columns."""

    input_column: Literal["asa", "rsa"]
    maxima: _Maxima  # those of the output's max_asa column
    source_maxima: _Maxima | None = None  # those of the input RSA, when RSA is converted to RSA

    @property
    def all_maxima(self) -> list[_Maxima]:
        return [self.maxima] if self.source_maxima is None else [self.source_maxima, self.maxima]

    @property
    def needs_context(self) -> bool:
        return any(maxima.needs_context for maxima in self.all_maxima)


class Conversion:
    """One conversion of one table. The parameters are those of `triasa.convert`."""

    _plan: _Plan  # set when the table's columns are known

    def __init__(
        self,
        to: Literal["rsa", "asa"],
        reference: PathLike | Reference | None,
        from_reference: PathLike | Reference | None,
        override: PathLike | Mapping[str, float] | None,
        percent: bool,
    ) -> None:
        if to not in ("rsa", "asa"):
            raise UsageError(f"to must be 'rsa' or 'asa', got {to!r}")
        self._output_column = to
        self._override = override
        self._rsa_unit = 100 if percent else 1
        self._reference = None if reference is None else Reference(reference, override)
        self._from_reference = None
        if from_reference is not None and to == "asa":  # areas depend only on the reference of the RSA
            self._reference = Reference(from_reference, override)
        elif from_reference is not None:
            self._from_reference = Reference(from_reference)
        self.required_columns: RequiredColumns = (
            ("context", "aa", "max_asa"),
            ("asa", "rsa") if to == "rsa" and from_reference is None else "rsa",
        )

    @property
    def reference_label(self) -> str:
        return self._plan.maxima.label

    @property
    def source_reference_label(self) -> str | None:
        return self._plan.source_maxima.label if self._plan.source_maxima else None

    @property
    def reference_files(self) -> list[Path]:
        return [path for maxima in self._plan.all_maxima for path in maxima.files]

    def convert_file(self, path: Path, progress: ProgressCallback = ignore_progress) -> pa.RecordBatchReader:
        """Validate the whole file, and return a reader that converts it."""

        def convert_with_prefix() -> Iterator[pa.Table]:
            with prefix_errors(path):
                if path.exists() and not (path.is_file() or path.is_dir()):
                    raise InputError("a pipe cannot be read twice; save it to a file first")
                yield from self.convert_chunks(
                    lambda: read_file_chunks(path, self.required_columns), progress
                )

        tables = convert_with_prefix()
        first_table = next(tables)
        batches = (batch for table in chain([first_table], tables) for batch in table.to_batches())
        return pa.RecordBatchReader.from_batches(first_table.schema, batches)

    def convert_chunks(
        self, read_chunks: ChunkSource, progress: ProgressCallback = ignore_progress
    ) -> Iterator[pa.Table]:
        """Call `read_chunks` once per pass, and yield each chunk with its new columns."""
        chunks = read_chunks()
        first_chunk = next(chunks)
        self._plan = self._create_plan(first_chunk)
        codes, empty_columns = self._scan_chunks(chain([first_chunk], chunks))

        def read_chunks_with_codes() -> Iterator[tuple[Table, NDArray[np.int16]]]:
            row_count = 0
            for chunk in read_chunks():
                yield chunk, codes[row_count : row_count + len(chunk)]
                row_count += len(chunk)
                progress(row_count, len(codes))

        assumes_reference = self._reference is None and "max_asa" not in first_chunk
        if self._output_column == "asa" and assumes_reference and first_chunk.has_exact_column("asa"):
            for chunk, chunk_codes in read_chunks_with_codes():
                self._check_existing_areas(chunk, chunk_codes)
        context_names = pa.array(get_context_names())
        for chunk, chunk_codes in read_chunks_with_codes():
            data = self._add_columns(chunk, chunk_codes, context_names)
            yield data.select([index for index in range(data.num_columns) if index not in empty_columns])

    def _create_plan(self, chunk: Table) -> _Plan:
        has_table_maxima = "max_asa" in chunk

        def load_reference_maxima() -> _ReferenceMaxima:
            return _ReferenceMaxima(self._reference or Reference(_DEFAULT_REFERENCE, self._override))

        if self._from_reference is not None:
            return _Plan("rsa", load_reference_maxima(), _ReferenceMaxima(self._from_reference))
        if self._output_column == "rsa" and "asa" not in chunk:
            if not has_table_maxima or self._reference is None:
                raise InputError("the table has rsa but no asa; name the reference of its rsa with --from")
            return _Plan("rsa", load_reference_maxima(), _TableMaxima(None))
        uses_table_maxima = has_table_maxima and self._reference is None
        maxima = _TableMaxima(self._override) if uses_table_maxima else load_reference_maxima()
        return _Plan("asa" if self._output_column == "rsa" else "rsa", maxima)

    def _parse_input(self, chunk: Table) -> NDArray[np.float64]:
        """Return areas in Å², or RSA in the unit that `percent` selects."""
        if self._plan.input_column == "asa":
            return chunk.parse_areas("asa")
        values, is_percent = chunk.parse_percentages("rsa")
        if self._rsa_unit == 1:
            chunk.reject_rows(is_percent & ~np.isnan(values), "rsa", "is in percent; give --percent")
        return values

    def _scan_chunks(self, chunks: Iterator[Table]) -> tuple[NDArray[np.int16], set[int]]:
        """The first pass. Return each row's context code, and the indices of the empty columns."""
        column = self._plan.input_column
        linker = ResidueLinker()
        code_chunks = []
        empty_columns: list[set[int]] = []
        row_count = implausible_count = 0
        for chunk in chunks:
            empty_columns.append(chunk.find_empty_columns())
            values = self._parse_input(chunk)
            chunk.reject_rows(values < 0, column, "is negative")
            implausible_count += int(np.count_nonzero(values > MAX_PLAUSIBLE_RSA))
            row_count += len(chunk)
            code_chunks.append(self._parse_row_contexts(chunk))
            self._check_missing_values(chunk, values, code_chunks[-1])
            if self._plan.needs_context and not has_explicit_contexts(chunk):
                if find_numbering_column(chunk) is None:
                    raise InputError("this reference needs neighbours: add a position or a context column")
                linker.add_chunk(chunk)
        if not row_count:
            raise InputError("the table has no rows")
        if (
            column == "rsa"
            and self._rsa_unit == 1
            and implausible_count > _MAX_IMPLAUSIBLE_FRACTION * row_count
        ):
            raise InputError("the rsa values look like percentages; give --percent if they are")
        codes = np.concatenate(code_chunks)
        if linker.row_count:
            linked = linker.link_residues()
            codes[linked.row_indices] = linked.context_codes
        return codes, set.intersection(*empty_columns)

    def _parse_row_contexts(self, chunk: Table) -> NDArray[np.int16]:
        """Return the context that each row alone gives: its neighbours are absent unless it states them."""
        codes = np.full(len(chunk), _UNKNOWN_CONTEXT, np.int16)
        if "aa" not in chunk and "context" not in chunk:
            if any(maxima.needs_residue for maxima in self._plan.all_maxima):
                raise InputError("no column named context or aa")
            return codes
        is_residue = find_residue_rows(chunk)
        residues, has_break_rows = chunk.filter_rows(is_residue), not is_residue.all()
        if has_explicit_contexts(chunk):
            codes[is_residue] = parse_explicit_contexts(residues, has_break_rows)
        else:
            amino_acids = parse_amino_acids(residues, has_break_rows)
            codes[is_residue] = compute_context_codes(amino_acids, np.zeros(len(residues), np.bool_))
        return codes

    def _check_missing_values(
        self, chunk: Table, values: NDArray[np.float64], codes: NDArray[np.int16]
    ) -> None:
        """Only a residue without a maximum, such as X, may lack a value."""
        column, is_missing = self._plan.input_column, np.isnan(values)
        input_maxima = self._plan.all_maxima[0]
        has_maximum = ~np.isnan(input_maxima.get_areas(chunk, codes))
        if column == "rsa" and isinstance(input_maxima, _TableMaxima):
            chunk.reject_rows(~is_missing & ~has_maximum, "max_asa", "is missing")
        chunk.reject_rows(is_missing & has_maximum, column, "is missing")

    def _check_existing_areas(self, chunk: Table, codes: NDArray[np.int16]) -> None:
        """Refuse to overwrite `asa` on the assumption of a reference that the table contradicts."""
        areas = self._parse_input(chunk) / self._rsa_unit * self._plan.maxima.get_areas(chunk, codes)
        chunk.reject_rows(
            np.abs(areas - chunk.parse_areas("asa")) > _AREA_TOLERANCE,
            "asa",
            f"does not match the row's rsa on {_DEFAULT_REFERENCE}; name its reference with --reference",
        )

    def _add_columns(self, chunk: Table, codes: NDArray[np.int16], context_names: pa.Array) -> pa.Table:
        input_column, maxima, source_maxima = self._plan
        values = self._parse_input(chunk)
        max_areas = maxima.get_areas(chunk, codes)
        new_columns = {}
        if self._plan.needs_context and "context" not in chunk:
            new_columns["context"] = pa.DictionaryArray.from_arrays(codes, context_names, safe=False)
        new_columns["max_asa"] = _convert_floats(max_areas)
        if "max_asa" in chunk and "source" in chunk:  # the output of `triasa rsa`
            new_columns["source"] = maxima.get_sources(chunk, codes)
        if input_column == "asa":
            new_columns["rsa"] = _convert_floats(values / max_areas * self._rsa_unit)
            values = chunk.parse_numbers("asa")  # in the unit of its header
        elif source_maxima is not None:
            values = values * source_maxima.get_areas(chunk, codes) / max_areas
        else:
            areas = (values / self._rsa_unit * max_areas).round(10)  # so that 143 is restored as 143
            if chunk.has_exact_column("asa"):
                areas = np.where(np.isnan(areas), chunk.parse_areas("asa"), areas)
            new_columns["asa"] = _convert_floats(areas)

        data = chunk.trim_cells().data.set_column(
            chunk.get_column_index(input_column), chunk.get_column_name(input_column), _convert_floats(values)
        )
        for name, column in new_columns.items():
            # A synonym such as `area` is kept beside a new `asa`.
            if chunk.has_exact_column(name) or (name == "max_asa" and name in chunk):
                data = data.set_column(chunk.get_column_index(name), name, column)
            else:
                data = data.append_column(name, column)
        return data


def _convert_floats(values: NDArray[np.float64]) -> pa.Array:
    return pa.array(values, from_pandas=True)  # NaN becomes null
