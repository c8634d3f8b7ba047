"""The state of one load: which files must be read, and what is done with their entries.

A decision that depends on another file's entry (a duplicate, or a less preferred format) is deferred until
all files have been staged, because that entry may still be replaced. The few deferred entries that must then
be loaded are read in a second pass.
"""

import dataclasses
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import batched

from triasa.batch.measurement import BatchResult, FileResult, group_into_batches
from triasa.core.arguments import ProgressCallback
from triasa.core.records import PREDICTED, Entry
from triasa.database.writer import Writer
from triasa.files.discovery import (
    InputFile,
    count_inputs,
    create_entry_id_resolver,
    expand_archive,
    split_into_tasks,
)
from triasa.ingestion.decisions import Action, Decision, EntryDecider, is_preferred_format
from triasa.ingestion.entry_index import EntryIndex, StoredEntry, get_base_name
from triasa.ingestion.file_cache import CachedFileRecord, FileCache
from triasa.ingestion.pending import PendingCommit
from triasa.ingestion.protein_identity import ProteinVersion, can_supersede, read_stored_contexts
from triasa.ingestion.session import DatabaseSession
from triasa.ingestion.summary import IngestSummary, Replacement
from triasa.measurement.options import MeasurementOptions

_FILES_PER_LOOKUP = 10_000


def _is_predicted(entry: Entry) -> bool:
    return entry.header is not None and entry.header.method == PREDICTED


def _join_reasons(decisions: Sequence[Decision], action: Action) -> str | None:
    """Return the reason of the first decision with `action`, and the number of further ones."""
    reasons = [decision.reason for decision in decisions if decision.action is action]
    if len(reasons) > 1:
        return f"{reasons[0]} (and {len(reasons) - 1:,} more entries)"
    return reasons[0] if reasons else None


class Load:
    def __init__(
        self,
        files: list[InputFile],
        session: DatabaseSession,
        options: MeasurementOptions,
        allow_replace: bool,
        progress: ProgressCallback,
    ) -> None:
        self.summary = IngestSummary()
        self.pending = PendingCommit()
        self._files = files
        self._session = session
        self._index = EntryIndex(session)
        self._cache = FileCache(session, options)
        id_resolver = create_entry_id_resolver(files)
        self._decider = EntryDecider(self._index, self._cache, id_resolver, options, allow_replace)
        self._progress = progress
        self._processed_count = 0
        self._total_count = count_inputs(files)
        self._opened_archives: list[InputFile] = []
        self._failed_files: set[str] = set()  # by InputFile.file
        self._deferred: list[tuple[InputFile, list[Entry]]] = []
        self._second_pass_names: dict[str, set[str]] = {}  # of entries, by InputFile.path
        self._stored_contexts: dict[str, list[str]] = {}  # for the batch being staged, by entry_id

    def generate_batches(self) -> Iterator[list[InputFile]]:
        """Yield the files of the first pass: those that are modified, or whose entries must be loaded."""
        for batch in group_into_batches(self._generate_unread_files()):
            if not self._session.is_new_database:
                self._index.fetch_entries(file.name for file in batch)
                for file in batch:
                    file.known_checksum = self._decider.get_known_checksum(file)
            yield batch

    def _generate_unread_files(self) -> Iterator[InputFile]:
        for files in batched(self._files, _FILES_PER_LOOKUP, strict=False):
            records_by_file = self._cache.read_records(files)
            self._index.fetch_entries(
                entry.name
                for records in records_by_file.values()
                for record in records.values()
                for entry in record.entries
            )
            for file in files:
                yield from self._exclude_cached(file, records_by_file.get(file.file, {}))

    def _exclude_cached(self, file: InputFile, records: dict[str, CachedFileRecord]) -> Iterator[InputFile]:
        """Yield `file` or its members, except those that are resolved from `records`."""
        # An archive has a record of its own, for the member "", only once all its members have one.
        if "" in records and self._resolve_from_cache(file, records):
            return
        if file.is_archive:
            self._opened_archives.append(file)
        for member in expand_archive(file) if records else split_into_tasks(file):
            record = records.get(member.member) if member.member else None
            if not (record and self._resolve_from_cache(file, {member.member: record})):
                yield member

    def _resolve_from_cache(self, file: InputFile, records: dict[str, CachedFileRecord]) -> bool:
        """Account for `records` of `file` and return True, unless one of their entries must be loaded."""
        if (
            file.is_explicit and "" in records and records[""].skip_reason
        ):  # a table can load once it is explicit
            return False
        results = []
        for member, record in records.items():
            result = FileResult(InputFile(file.file, member) if member else file, record.entries)
            result.skipped = record.skip_reason
            decisions = [self._decider.decide_entry(entry, result.source) for entry in record.entries]
            if any(decision.action is Action.LOAD for decision in decisions):
                return False
            if record.entries or record.skip_reason:
                results.append((result, decisions))
        for result, decisions in results:
            deferred = [
                entry
                for entry, decision in zip(result.entries, decisions, strict=True)
                if decision.action is not Action.UNCHANGED
            ]
            if deferred:
                self._deferred.append((result.source, deferred))
            self._summarise_file(result, [d for d in decisions if d.action is Action.UNCHANGED])
            self._report_progress()
        return True

    def stage_batch(self, batch_result: BatchResult) -> None:
        """Decide on the entries of a measured batch, and add the accepted ones to the pending commit."""
        entries = [entry for result in batch_result.outcomes for entry in result.entries]
        self._index.fetch_entries(entry.name for entry in entries)
        self.pending.add_row_groups(batch_result.parts)
        contested_ids = [
            entry.name
            for entry in entries
            if (stored := self._index.get_by_id(entry.name))
            and stored.format != entry.format
            and not self.pending.get_entry(entry.name)
        ]
        self._stored_contexts = read_stored_contexts(self._session, contested_ids)
        for result in batch_result.outcomes:
            self._stage_file(result)

    def _stage_file(self, result: FileResult) -> None:
        file = result.source
        second_pass_names = self._second_pass_names.get(file.path)
        decisions, deferred = [], []
        for entry in result.entries:
            if second_pass_names is not None and entry.name not in second_pass_names:
                continue
            is_parsed = entry.header is not None
            is_same_protein = partial(self._is_same_protein, entry) if is_parsed else None
            decision = self._decider.decide_entry(entry, file, is_same_protein)
            if second_pass_names is None and (
                decision.action is Action.DUPLICATE or not (is_parsed or decision.action is Action.UNCHANGED)
            ):
                deferred.append(entry)
            else:
                self._apply_decision(decision, entry, file)
                decisions.append(decision)
        if deferred:
            self._deferred.append((file, deferred))
        if result.skipped and (obsolete_entry := self._decider.find_entry_of_file(file)):
            self._remove_entry(obsolete_entry.entry_id)
        if result.error or any(decision.action is Action.FAIL for decision in decisions):
            self._failed_files.add(file.file)
        else:
            self.pending.add_file_rows(self._cache.build_rows(file, result.entries, result.skipped))
        self._summarise_file(result, decisions)
        if second_pass_names is None:
            self._report_progress()

    def _is_same_protein(self, entry: Entry, stored: StoredEntry) -> bool:
        if pending_entry := self.pending.get_entry(stored.entry_id):
            stored_contexts = self.pending.list_contexts(pending_entry)
        else:
            stored_contexts = self._stored_contexts.get(stored.entry_id, [])
        new = ProteinVersion(entry.format, _is_predicted(entry), self.pending.list_contexts(entry))
        old = ProteinVersion(stored.format, stored.is_predicted, stored_contexts)
        return (
            can_supersede(new, old)
            if is_preferred_format(new.format, old.format)
            else can_supersede(old, new)
        )

    def _apply_decision(self, decision: Decision, entry: Entry, file: InputFile) -> None:
        if decision.action not in (Action.LOAD, Action.RELOCATE):
            return
        entry_id = decision.entry_id
        stored = self._index.get_by_id(entry_id)
        if stored and decision.action is Action.RELOCATE:
            self._index.add_entry(stored._replace(source=file.path))
            self.pending.set_source(entry_id, file.path)
            return
        if stored:
            self._remove_entry(entry_id)
            if stored.checksum == entry.checksum:
                self.summary.remeasured += 1
            elif stored.source != file.path:
                self.summary.replacements.append(Replacement(entry_id, stored.source, file.path))
        self.pending.add_entry(entry_id, entry, file.path)
        self._decider.loaded_ids.add(entry_id)
        self._index.add_entry(
            StoredEntry(
                entry_id,
                get_base_name(entry.name),
                entry.format,
                file.path,
                entry.checksum,
                entry.options,
                entry.measurement_version,
                _is_predicted(entry),
            )
        )

    def _remove_entry(self, entry_id: str) -> None:
        self._index.remove_entry(entry_id)
        self.pending.remove_entry(entry_id)

    def _summarise_file(self, result: FileResult, decisions: Sequence[Decision]) -> None:
        self.summary.unchanged += sum(
            decision.action in (Action.UNCHANGED, Action.DUPLICATE, Action.RELOCATE) for decision in decisions
        )
        if reason := result.skipped or _join_reasons(decisions, Action.SKIP):
            self.summary.skipped.append((result.source.path, reason))
        if reason := result.error or _join_reasons(decisions, Action.FAIL):
            self.summary.failed.append((result.source.path, reason))

    def _report_progress(self) -> None:
        self._processed_count += 1
        self._progress(self._processed_count, self._total_count)

    def resolve_deferred(self) -> Iterator[list[InputFile]]:
        """Decide the deferred entries. Return the batches of the second pass."""
        members_by_file = defaultdict(set)
        for file, entries in self._deferred:
            decisions = []
            for entry in entries:
                decision = self._decider.decide_entry(entry, file)
                if decision.action is Action.LOAD:
                    self._second_pass_names.setdefault(file.path, set()).add(entry.name)
                    members_by_file[file.file].add(file.member)
                else:
                    self._apply_decision(decision, entry, file)
                    decisions.append(decision)
            self._summarise_file(FileResult(file), decisions)
        return group_into_batches(
            dataclasses.replace(member, known_checksum=None)
            for file in self._files
            if file.file in members_by_file
            for member in expand_archive(file)
            if member.member in members_by_file[file.file] or not member.member
        )

    def cache_archives(self) -> None:
        """Record each archive of which every member was read without error."""
        for archive in self._opened_archives:
            if archive.file not in self._failed_files:
                self.pending.add_file_rows(self._cache.build_rows(archive))

    def commit_changes(self, writer: Writer) -> None:
        self.pending.commit_changes(writer, self.summary)
        self.pending = PendingCommit()
