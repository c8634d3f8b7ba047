"""Whether two files of different formats describe the same protein, judged by their tripeptides."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from triasa.batch.measurement import STRUCTURE_FORMATS, RowGroup
from triasa.core.contexts import AMINO_ACIDS, combine_symbols, get_context_names
from triasa.core.records import Entry
from triasa.ingestion.session import DatabaseSession

# Revisions of one wwPDB entry differ in a few residues; homologues and fragments share far fewer tripeptides.
_MIN_COVERAGE = 0.8

_SELECT_CONTEXTS = """
    SELECT entry_id, list(DISTINCT concat(prev_aa, aa, next_aa))
    FROM residues SEMI JOIN lookup_keys USING (entry_id) GROUP BY entry_id
"""


class ProteinVersion(NamedTuple):
    format: str
    is_predicted: bool
    contexts: Iterable[str]


def _extract_kmers(contexts: Iterable[str]) -> set[str]:
    """Return the tripeptides and, for the sake of dipeptides, the single residues. Both must be standard."""
    return {kmer for context in contexts for kmer in (context, context[1]) if not kmer.strip(AMINO_ACIDS)}


def can_supersede(preferred: ProteinVersion, other: ProteinVersion) -> bool:
    """Whether `preferred` contains the protein of `other`. A prediction never supersedes an experiment."""
    if preferred.is_predicted and not other.is_predicted and other.format in STRUCTURE_FORMATS:
        return False
    kmers = _extract_kmers(other.contexts)
    return len(kmers & _extract_kmers(preferred.contexts)) >= _MIN_COVERAGE * len(kmers)


def read_stored_contexts(session: DatabaseSession, entry_ids: Sequence[str]) -> dict[str, list[str]]:
    return dict(session.select_rows(_SELECT_CONTEXTS, entry_id=entry_ids))


def list_contexts(row_group: RowGroup, entry: Entry, entry_index: int) -> list[str]:
    """Return the distinct contexts of `entry`, which is `row_group.entries[entry_index]`."""
    start = np.searchsorted(row_group.rows["entry"].to_numpy(), np.int32(entry_index))
    rows = row_group.rows.slice(start, entry.n_residues)
    codes = combine_symbols(*(rows[column].to_numpy() for column in ("prev_aa", "aa", "next_aa")))
    context_names = get_context_names()
    return [context_names[code] for code in np.unique(codes).tolist()]
