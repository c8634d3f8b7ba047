"""The result of `Database.ingest`."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple


class Replacement(NamedTuple):
    """An entry that was loaded from `old_source`, and is now loaded from `new_source`."""

    entry_id: str
    old_source: str
    new_source: str


@dataclass
class IngestSummary:
    """Counts and messages of one load.

    Attributes
    ----------
    loaded : int
        Entries written, including the replaced ones.
    replaced : int
        Loaded entries whose id was already in the database.
    remeasured : int
        Replaced entries whose file is unchanged, but whose measurement options or version differed.
    replacements : list of (entry_id, old_source, new_source)
        Entries that were replaced from another file.
    unchanged : int
        Entries that were already in the database with the same content.
    skipped, failed : list of (path, reason)
        Files with nothing to load, and files that could not be loaded.
    residues : int
        Residues of the loaded entries.
    left_out : int
        Residues omitted from the loaded entries because their backbone is incomplete.
    not_counted : Counter of str
        Loaded residues that are not observations, by reason.
    unknown_counted, unknown_not_counted : int
        Entries of unknown method or resolution in the whole database, by whether they give observations.
    metadata_rows : int
        Rows read from the metadata files.
    metadata_changed : int
        Entries already in the database that the metadata changed.
    metadata_warnings : list of str
        Messages that name unused columns and unrecognised methods in the metadata files.
    maxima_new, maxima_raised, maxima_lowered : int
        Contexts whose highest observed area is new, higher or lower.
    reference_sources : dict of str to int
        Contexts of the database's reference by the source of their value, such as "observed".
    """

    loaded: int = 0
    replaced: int = 0
    unchanged: int = 0
    skipped: list[tuple[str, str]] = field(default_factory=list)
    failed: list[tuple[str, str]] = field(default_factory=list)
    residues: int = 0
    left_out: int = 0
    not_counted: Counter[str] = field(default_factory=Counter)
    unknown_counted: int = 0
    unknown_not_counted: int = 0
    metadata_rows: int = 0
    metadata_changed: int = 0
    maxima_new: int = 0
    maxima_raised: int = 0
    maxima_lowered: int = 0
    remeasured: int = 0
    replacements: list[Replacement] = field(default_factory=list)
    metadata_warnings: list[str] = field(default_factory=list)
    reference_sources: dict[str, int] = field(default_factory=dict)
