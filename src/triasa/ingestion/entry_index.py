"""An in-memory index of the stored entries that a load has looked up or added."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import NamedTuple

from triasa.ingestion.session import DatabaseSession


class StoredEntry(NamedTuple):
    entry_id: str
    name: str
    format: str
    source: str
    checksum: str
    options: str
    measurement_version: int
    is_predicted: bool


_SELECT_ENTRIES = """
    SELECT entry_id, name, format, source, checksum, options, measurement_version,
           method IS NOT DISTINCT FROM 'PREDICTED'
    FROM entries SEMI JOIN lookup_keys USING (name)
"""


def get_base_name(entry_id: str) -> str:
    """Return `entry_id` without parent directories, as in the column entries.name."""
    return entry_id.rpartition("/")[2]


class EntryIndex:
    """Entries from tables are indexed by id alone, because their file contains many."""

    def __init__(self, session: DatabaseSession) -> None:
        self._session = session
        self._fetched_names: set[str] = set()
        self._by_id: dict[str, StoredEntry] = {}
        self._by_source: dict[tuple[str, str], StoredEntry] = {}
        self._by_checksum: dict[tuple[str, str], dict[str, StoredEntry]] = defaultdict(dict)

    def fetch_entries(self, names: Iterable[str]) -> None:
        """Index the stored entries that have the base name of one of `names`."""
        if self._session.is_new_database:
            return
        missing_names = set(map(get_base_name, names)) - self._fetched_names
        self._fetched_names |= missing_names
        for row in self._session.select_rows(_SELECT_ENTRIES, name=list(missing_names)):
            self.add_entry(StoredEntry(*row))

    def add_entry(self, entry: StoredEntry) -> None:
        self.remove_entry(entry.entry_id)
        self._by_id[entry.entry_id] = entry
        if entry.format != "table":
            self._by_source[entry.name, entry.source] = entry
            self._by_checksum[entry.name, entry.checksum][entry.entry_id] = entry

    def remove_entry(self, entry_id: str) -> None:
        if (entry := self._by_id.pop(entry_id, None)) and entry.format != "table":
            self._by_source.pop((entry.name, entry.source), None)
            del self._by_checksum[entry.name, entry.checksum][entry_id]

    def get_by_id(self, entry_id: str) -> StoredEntry | None:
        return self._by_id.get(entry_id)

    def get_by_source(self, name: str, source: str) -> StoredEntry | None:
        return self._by_source.get((name, source))

    def get_by_checksum(self, name: str, checksum: str) -> Collection[StoredEntry]:
        return self._by_checksum.get((name, checksum), {}).values()
