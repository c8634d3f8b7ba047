"""The changes that a load has accepted but not yet committed."""

import time
from collections import Counter
from collections.abc import Iterable
from typing import Any

from triasa.batch.measurement import STRUCTURE_FORMATS, RowGroup, attach_entry_ids
from triasa.core.records import Entry
from triasa.database.writer import Writer
from triasa.ingestion.entry_index import get_base_name
from triasa.ingestion.file_cache import FileRow
from triasa.ingestion.protein_identity import list_contexts
from triasa.ingestion.summary import IngestSummary

_COMMIT_ROWS = 3_000_000
_COMMIT_SECONDS = 10


def _build_entry_row(entry_id: str, entry: Entry, source: str, load_id: int) -> dict[str, Any]:
    header = entry.header
    assert header
    return {
        "entry_id": entry_id,
        "method": header.method,
        "resolution": header.resolution,
        "r_factor": header.r_factor,
        "deposited": header.deposited,
        "program": header.program,
        "precomputed": entry.format not in STRUCTURE_FORMATS,
        "n_residues": entry.n_residues,
        "name": get_base_name(entry.name),
        "format": entry.format,
        "source": source,
        "checksum": entry.checksum,
        "load_id": load_id,
        "options": entry.options,
        "measurement_version": entry.measurement_version,
        "standard_options": entry.standard_options,
    }


class PendingCommit:
    def __init__(self) -> None:
        self._row_groups: list[RowGroup] = []
        self._row_count = 0
        self._row_locations: dict[int, tuple[RowGroup, int]] = {}  # by id(entry)
        self._entries: dict[str, tuple[Entry, str]] = {}  # with its source, by entry_id
        self._removed_ids: list[str] = []
        self._new_sources: dict[str, str] = {}
        self._file_rows: dict[tuple[str | None, str | None], list[FileRow]] = {}
        self._start_time = time.monotonic()

    def add_row_groups(self, row_groups: Iterable[RowGroup]) -> None:
        """Add rows. Only those of entries passed to `add_entry` are committed."""
        for row_group in row_groups:
            self._row_groups.append(row_group)
            self._row_count += len(row_group.rows)
            for index, entry in enumerate(row_group.entries):
                self._row_locations[id(entry)] = row_group, index

    def add_entry(self, entry_id: str, entry: Entry, source: str) -> None:
        self._entries[entry_id] = entry, source

    def get_entry(self, entry_id: str) -> Entry | None:
        return self._entries[entry_id][0] if entry_id in self._entries else None

    def list_contexts(self, entry: Entry) -> list[str]:
        row_group, index = self._row_locations[id(entry)]
        return list_contexts(row_group, entry, index)

    def remove_entry(self, entry_id: str) -> None:
        self._new_sources.pop(entry_id, None)
        if self._entries.pop(entry_id, None) is None:
            self._removed_ids.append(entry_id)

    def set_source(self, entry_id: str, source: str) -> None:
        self._new_sources[entry_id] = source

    def add_file_rows(self, rows: list[FileRow]) -> None:
        """Add the cache rows of one file or member."""
        self._file_rows[rows[0]["file"], rows[0]["member"]] = rows

    def is_due(self) -> bool:
        return self._row_count >= _COMMIT_ROWS or time.monotonic() - self._start_time > _COMMIT_SECONDS

    def commit_changes(self, writer: Writer, summary: IngestSummary) -> None:
        if self._entries or self._removed_ids or self._file_rows:
            summary.not_counted += self._write_entries(writer)
        if self._new_sources:
            writer.update_sources(self._new_sources)
        summary.loaded += len(self._entries)
        summary.replaced += len(self._entries.keys() & self._removed_ids)
        for entry, _ in self._entries.values():
            summary.residues += entry.n_residues
            summary.left_out += entry.omitted_residue_count

    def _write_entries(self, writer: Writer) -> Counter[str]:
        entry_ids = {id(entry): entry_id for entry_id, (entry, _) in self._entries.items()}
        return writer.commit_entries(
            self._removed_ids,
            [
                _build_entry_row(entry_id, entry, source, writer.load_id)
                for entry_id, (entry, source) in self._entries.items()
            ],
            [
                attach_entry_ids(row_group, [entry_ids.get(id(entry)) for entry in row_group.entries])
                for row_group in self._row_groups
            ],
            [row for rows in self._file_rows.values() for row in rows],
        )
