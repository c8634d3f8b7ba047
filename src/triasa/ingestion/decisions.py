"""The rules that decide whether an entry is loaded, replaces a stored one, or is passed over."""

import os
from collections.abc import Callable
from enum import Enum, auto
from pathlib import PurePath
from typing import NamedTuple

from triasa.batch.measurement import STRUCTURE_FORMATS
from triasa.core.entry_ids import EntryIdResolver, is_unique_name
from triasa.core.records import Entry
from triasa.files.discovery import InputFile
from triasa.ingestion.entry_index import EntryIndex, StoredEntry
from triasa.ingestion.file_cache import FileCache
from triasa.measurement.options import MEASUREMENT_VERSION, MeasurementOptions

# In order of preference.
_FORMAT_NAMES = {
    "mmcif": "mmCIF",
    "bcif": "BinaryCIF",
    "pdb": "PDB",
    "pqr": "PQR",
    "gro": "GRO",
    "dssp": "DSSP",
    "table": "a table",
}
_FORMAT_RANKS = {format: rank for rank, format in enumerate(_FORMAT_NAMES)}


class Action(Enum):
    LOAD = auto()  # under `entry_id`, replacing any entry with that id
    UNCHANGED = auto()  # the entry of this very file is up to date
    DUPLICATE = auto()  # the entry `entry_id`, from another file, has the same content
    RELOCATE = auto()  # likewise, but the other file no longer exists: this one becomes the source
    SKIP = auto()
    FAIL = auto()


class Decision(NamedTuple):
    action: Action
    entry_id: str = ""
    reason: str = ""


def _is_source_missing(source: str) -> bool:
    """Whether `source` is neither a file on disk nor a path inside one, as an archive member is."""
    return not os.path.exists(source) and not any(map(os.path.isfile, PurePath(source).parents))


class EntryDecider:
    def __init__(
        self,
        index: EntryIndex,
        file_cache: FileCache,
        id_resolver: EntryIdResolver,
        options: MeasurementOptions,
        allow_replace: bool,
    ) -> None:
        self._index = index
        self._file_cache = file_cache
        self._id_resolver = id_resolver
        self._measurement = str(options), MEASUREMENT_VERSION
        self._allow_replace = allow_replace
        self.loaded_ids: set[str] = set()  # by this load

    def _is_up_to_date(self, stored: StoredEntry) -> bool:
        is_measured = stored.format in STRUCTURE_FORMATS
        return not is_measured or (stored.options, stored.measurement_version) == self._measurement

    def get_known_checksum(self, file: InputFile) -> str | None:
        """Return a checksum with which `file` need not be measured."""
        stored = self._index.get_by_source(file.name, file.path) or self._index.get_by_id(file.name)
        return (
            stored.checksum if stored and stored.format != "table" and self._is_up_to_date(stored) else None
        )

    def find_entry_of_file(self, file: InputFile) -> StoredEntry | None:
        """Return the entry loaded from `file`, or from a now missing file with its previous content."""
        if stored := self._index.get_by_source(file.name, file.path):
            return stored
        if previous_checksum := self._file_cache.get_previous_checksum(file.path):
            candidates = self._index.get_by_checksum(file.name, previous_checksum)
            return next((stored for stored in candidates if _is_source_missing(stored.source)), None)
        return None

    def decide_entry(
        self, entry: Entry, file: InputFile, is_same_protein: Callable[[StoredEntry], bool] | None = None
    ) -> Decision:
        """`is_same_protein` compares `entry` with a stored one; it is None if `file` has not been parsed."""
        if entry.format != "table":
            if stored := self.find_entry_of_file(file):
                return self._decide_same_entry(entry, file, stored)
            if duplicates := self._index.get_by_checksum(entry.name, entry.checksum):
                moved = (stored for stored in duplicates if _is_source_missing(stored.source))
                return self._decide_same_entry(entry, file, next(moved, next(iter(duplicates))))
            if not is_unique_name(entry.name):
                return self._allocate_id(file)
        if (stored := self._index.get_by_id(entry.name)) is None:
            return Decision(Action.LOAD, entry.name)
        if stored.checksum == entry.checksum or stored.source == file.path:
            return self._decide_same_entry(entry, file, stored)
        return self._decide_conflict(entry, stored, is_same_protein)

    def _decide_same_entry(self, entry: Entry, file: InputFile, stored: StoredEntry) -> Decision:
        if stored.checksum != entry.checksum or not self._is_up_to_date(stored):
            return Decision(Action.LOAD, stored.entry_id)
        if stored.source == file.path:
            return Decision(Action.UNCHANGED, stored.entry_id)
        return Decision(
            Action.RELOCATE if _is_source_missing(stored.source) else Action.DUPLICATE, stored.entry_id
        )

    def _allocate_id(self, file: InputFile) -> Decision:
        for entry_id in self._id_resolver.generate_ids(file.name, file.path):
            if self._index.get_by_id(entry_id) is None:
                return Decision(Action.LOAD, entry_id)
        return Decision(Action.FAIL, reason="every entry_id that its path allows exists; rename the file")

    def _decide_conflict(
        self, entry: Entry, stored: StoredEntry, is_same_protein: Callable[[StoredEntry], bool] | None
    ) -> Decision:
        """Decide between two files with different content for one entry id."""
        difference = "a different checksum"
        if entry.format != stored.format:
            if is_same_protein is None and self._allow_replace:
                return Decision(Action.LOAD, entry.name)  # the file is parsed, then decided again
            if is_same_protein is None or is_same_protein(stored):
                if is_preferred_format(entry.format, stored.format):
                    return Decision(Action.LOAD, entry.name)
                return Decision(Action.SKIP, reason=f"the entry is stored as {_FORMAT_NAMES[stored.format]}")
            difference = "a different protein"
        conflict = f"entry_id {entry.name} exists with {difference}, from {stored.source}"
        if entry.name in self.loaded_ids:
            return Decision(Action.FAIL, reason=f"{conflict}; load only one of the two, or rename one")
        if self._allow_replace:
            return Decision(Action.LOAD, entry.name)
        return Decision(Action.FAIL, reason=f"{conflict}; use --replace")


def is_preferred_format(format: str, other_format: str) -> bool:
    return _FORMAT_RANKS[format] < _FORMAT_RANKS[other_format]
