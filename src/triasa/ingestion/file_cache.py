"""The `files` table: the entries that each file contained when it was last read."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from triasa.core.records import Entry
from triasa.files.discovery import InputFile, escape_path
from triasa.ingestion.session import DatabaseSession
from triasa.measurement.options import MEASUREMENT_VERSION, MeasurementOptions

type FileRow = dict[str, str | None]


@dataclass(slots=True)
class CachedFileRecord:
    """The entries or skip reason of a file, or of an archive member."""

    entries: list[Entry] = field(default_factory=list)
    skip_reason: str | None = None


class FileCache:
    def __init__(self, session: DatabaseSession, options: MeasurementOptions) -> None:
        self._session = session
        # Another version or other options can find protein in a structure that was skipped.
        self._measurement_suffix = f" v{MEASUREMENT_VERSION} {options}".rstrip()
        self._previous_checksums: dict[str, str] = {}

    def _get_cache_key(self, file: InputFile) -> str:
        is_precomputed = file.format in ("dssp", "table") and not file.member
        return file.fingerprint if is_precomputed else file.fingerprint + self._measurement_suffix

    def read_records(self, files: Sequence[InputFile]) -> dict[str, dict[str, CachedFileRecord]]:
        """Return the records of the unmodified `files`, by InputFile.file and then by member."""
        if self._session.is_new_database:
            return {}
        files_by_path = {escape_path(file.file): file for file in files}
        query = """
            SELECT file, member, stamp, name, format, checksum, skipped
            FROM files SEMI JOIN lookup_keys USING (file)
        """
        records: dict[str, dict[str, CachedFileRecord]] = defaultdict(lambda: defaultdict(CachedFileRecord))
        for row in self._session.select_rows(query, file=list(files_by_path)):
            path, member, cache_key, name, format, checksum, skip_reason = row
            file = files_by_path[path]
            if cache_key == self._get_cache_key(file):
                record = records[file.file][member]
                record.skip_reason = skip_reason
                if name is not None:
                    record.entries.append(Entry(name, format, checksum))
            elif name is not None and format != "table":
                self._previous_checksums[InputFile(file.file, member).path] = checksum
        return dict(records)

    def get_previous_checksum(self, path: str) -> str | None:
        """Return the checksum that the file or member at `path` had before it was modified."""
        return self._previous_checksums.get(path)

    def build_rows(
        self, file: InputFile, entries: Sequence[Entry] = (), skip_reason: str | None = None
    ) -> list[FileRow]:
        row = {
            "file": escape_path(file.file),
            "member": file.member,
            "stamp": self._get_cache_key(file),
            "skipped": skip_reason,
        }
        entry_rows = [
            row | {"name": entry.name, "format": entry.format, "checksum": entry.checksum}
            for entry in entries
        ]
        return entry_rows or [row]
