"""What all measuring functions share: their inputs, entry ids, workers, errors and progress."""

import io
import os
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import partial
from itertools import groupby
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from triasa.batch.measurement import (
    RowGroup,
    RowRequest,
    attach_entry_ids,
    compile_kernels_before_use,
    group_into_batches,
    measure_batch,
)
from triasa.batch.structures import FileResult, process_structures
from triasa.batch.workers import WorkerPool
from triasa.core.arguments import ProgressCallback, ignore_progress
from triasa.core.entry_ids import is_unique_name, strip_compression_suffix
from triasa.core.errors import InputError, UsageError
from triasa.core.records import Residues
from triasa.core.residue_rows import build_residue_rows
from triasa.core.structure import Details, Structure
from triasa.files.compression import read_within_limit
from triasa.files.discovery import (
    InputFile,
    count_inputs,
    create_entry_id_resolver,
    find_files,
    split_into_tasks,
)
from triasa.formats.tables.writer import convert_to_dataframe
from triasa.measurement.omissions import Omissions
from triasa.measurement.options import DEFAULT_OPTIONS, MeasurementOptions

if TYPE_CHECKING:
    import pandas as pd

type ErrorCallback = Callable[[str], None]


def raise_input_error(message: str) -> None:
    raise InputError(message)


class MeasurementRun:
    """The inputs of one call, in order. `omissions` grows as they are measured.

    `inputs` is one or several of: a path to a file, directory or archive; an open file; a gemmi, biotite,
    Biopython or MDAnalysis object. `on_error` receives one message per input that cannot be measured.
    """

    def __init__(
        self,
        inputs: Any,
        options: MeasurementOptions = DEFAULT_OPTIONS,
        *,
        jobs: int | None = None,
        on_error: ErrorCallback = raise_input_error,
        progress: ProgressCallback = ignore_progress,
        on_compile: Callable[[], None] | None = None,
    ) -> None:
        self.options = options
        self.omissions = Omissions()
        self._arguments = _list_arguments(inputs)
        self.items = _resolve_inputs(self._arguments)
        self.files = [item for item in self.items if isinstance(item, InputFile)]
        self._entry_id_resolver = create_entry_id_resolver(self.files)
        self._jobs, self._on_error, self._progress, self._on_compile = jobs, on_error, progress, on_compile

    @property
    def input_paths(self) -> list[str]:
        """The files and directories whose content an output must not overwrite."""
        return [os.fspath(value) for value in self._arguments if _is_path(value)]

    def map_structures[T](
        self, function: Callable[[Structure], tuple[T, Omissions]], details: Details
    ) -> Iterator[tuple[str, T]]:
        """Yield each entry id with the value of the picklable `function` on the built assembly."""
        process = partial(process_structures, function=function, options=self.options, details=details)
        for files, objects in self._split_items():
            yield from self._map_objects(objects, function, details)
            for results in self._run_batches(process, files, lambda results: results):
                for result in results:
                    if result.omissions is not None:
                        yield self.get_entry_id(result.source), result.value

    def measure_residues(
        self, chains: Collection[str] | None, include: Collection[str]
    ) -> Iterator[pa.Table]:
        """Yield the rows of `build_residue_rows`, with `entry_id`, for DSSP files and residue tables too."""
        measure = partial(measure_batch, options=self.options, request=RowRequest(chains, include))
        for files, objects in self._split_items():
            if objects:
                from triasa.measurement.pipeline import get_required_details, measure_structure

                function = partial(measure_structure, options=self.options, chains=chains, include=include)
                for entry_id, residues in self._map_objects(objects, function, get_required_details(include)):
                    yield build_entry_rows(entry_id, residues)
            for results, row_groups in self._run_batches(measure, files, lambda batch: batch.outcomes):
                entry_ids = {
                    id(entry): entry.name if entry.format == "table" else self.get_entry_id(result.source)
                    for result in results
                    for entry in result.entries
                }
                yield from _merge_in_file_order(row_groups, entry_ids)

    def create_dataframe(self, table: pa.Table, reference_label: str | None = None) -> pd.DataFrame:
        """`table` with the attrs `omitted` (counts), `summary` (one line) and `reference`."""
        frame = convert_to_dataframe(table)
        frame.attrs = self.omissions.to_attrs() | {"reference": reference_label}
        return frame

    def _split_items(self) -> Iterator[tuple[list[InputFile], list[Any]]]:
        """Consecutive files, or consecutive objects."""
        for is_file, items in groupby(self.items, lambda item: isinstance(item, InputFile)):
            group = list(items)
            yield (group, []) if is_file else ([], group)

    def get_entry_id(self, file: InputFile) -> str:
        # Listing an archive to compare names would decompress it.
        if file.member and is_unique_name(file.name):
            return file.name
        return next(self._entry_id_resolver.generate_ids(file.name, file.path), file.name)

    def _map_objects[T](
        self, objects: list[Any], function: Callable[[Structure], tuple[T, Omissions]], details: Details
    ) -> Iterator[tuple[str, T]]:
        for item in objects:
            from triasa.formats.structure.objects import convert_structure_object
            from triasa.measurement.pipeline import prepare_structure

            name = type(item).__name__
            try:
                name, structure = convert_structure_object(item, details)
                value, omissions = function(prepare_structure(structure, self.options, details))
            except InputError as error:
                self._on_error(f"{name}: {error}")
            else:
                self.omissions += omissions
                yield name, value

    def _run_batches[R](
        self,
        function: Callable[[list[InputFile]], R],
        files: list[InputFile],
        get_results: Callable[[R], list[FileResult]],
    ) -> Iterator[R]:
        """Run `function` on workers, and report each file's error, omissions and progress."""
        if not files:
            return
        batches = group_into_batches(task for file in files for task in split_into_tasks(file))
        done_count, total_count = 0, count_inputs(files)
        with WorkerPool(
            function, compile_kernels_before_use(batches, self._on_compile, function), self._jobs
        ) as pool:
            for batch_result in pool:
                for result in get_results(batch_result):
                    done_count += 1
                    if cause := result.error or result.skipped:
                        self._on_error(f"{result.source.path}: {cause}")
                    elif result.omissions:
                        self.omissions += result.omissions
                yield batch_result
                self._progress(done_count, total_count)
        if not done_count:
            self._on_error(f"{files[0].path}: no structure was found")


def build_entry_rows(entry_id: str, residues: Residues) -> pa.Table:
    """The rows of `MeasurementRun.measure_residues` for one entry."""
    return attach_entry_ids(RowGroup([], build_residue_rows(residues, [len(residues.aa)])), [entry_id])


def _merge_in_file_order(row_groups: list[RowGroup], entry_ids: dict[int, str]) -> Iterator[pa.Table]:
    """A batch keeps each format in its own row group. `entry_ids` is keyed by id(entry), in file order."""
    ranks = {key: rank for rank, key in enumerate(entry_ids)}
    tables, row_ranks = [], []
    for group in row_groups:
        if len(rows := attach_entry_ids(group, [entry_ids.get(id(entry)) for entry in group.entries])):
            tables.append(rows)
            entry_ranks = np.array([ranks.get(id(entry), -1) for entry in group.entries])
            row_ranks.append(entry_ranks[rows["entry_id"].combine_chunks().indices.to_numpy()])
    if len(tables) > 1:
        order = np.argsort(np.concatenate(row_ranks), kind="stable")
        tables = [pa.concat_tables(tables, promote_options="default").take(order)]
    yield from tables


def _is_path(value: Any) -> bool:
    return isinstance(value, str | os.PathLike)


def _is_structure_object(value: Any) -> bool:
    from triasa.formats.structure.objects import is_structure_object

    return is_structure_object(value)


def _list_arguments(inputs: Any) -> list[Any]:
    is_single = _is_path(inputs) or hasattr(inputs, "read") or isinstance(inputs, bytes)
    if not isinstance(inputs, list | tuple) and (
        is_single or not isinstance(inputs, Iterable) or _is_structure_object(inputs)
    ):
        return [inputs]
    return list(inputs)


def _resolve_inputs(inputs: list[Any]) -> list[Any]:
    """InputFiles and structure objects."""
    items: list[Any] = []
    for is_path, values in groupby(inputs, _is_path):
        if is_path:
            items += find_files(values)
            continue
        for value in values:
            if _is_structure_object(value):
                items.append(value)
            elif hasattr(value, "read"):
                items.append(_read_open_file(value, f"structure{len(items) + 1 if items else ''}"))
            else:
                raise UsageError(
                    "inputs must be paths, open files, or gemmi, biotite, Biopython or MDAnalysis "
                    f"structures, got {type(value).__name__}"
                )
    return items


def _read_open_file(stream: Any, default_name: str) -> InputFile:
    name = os.fspath(stream.name) if _is_path(getattr(stream, "name", None)) and stream.name else default_name
    if not isinstance(stream, io.BufferedReader | io.FileIO):  # such as gzip.open, which decompresses
        name = strip_compression_suffix(name)
    data = stream.read().encode() if isinstance(stream, io.TextIOBase) else read_within_limit(stream)
    return InputFile(name, size=len(data), is_explicit=True, data=data)
