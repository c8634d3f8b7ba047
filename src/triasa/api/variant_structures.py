"""Matches the ids in a mutation table to input structures, and measures the matched structures."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from triasa.api.measuring import MeasurementRun
from triasa.batch.structures import STRUCTURE_FORMATS
from triasa.core.entry_ids import parse_file_name, parse_pdb_id
from triasa.core.errors import UsageError
from triasa.core.records import Residues
from triasa.core.structure import Details, Structure
from triasa.core.text import format_list
from triasa.files.discovery import InputFile, expand_archive
from triasa.formats.tables.mutation_table import MutationTable
from triasa.measurement.interfaces import tabulate_interface_residues
from triasa.measurement.numbering import NumberedChain
from triasa.measurement.omissions import Omissions
from triasa.measurement.options import MeasurementOptions
from triasa.measurement.pipeline import get_required_details

_MAX_PRINTED_IDS = 5
_ALPHAFOLD_NAME = re.compile(r"(af-([a-z0-9]+(?:-\d+)?)-f1)(?:-model_v\d+)?")
# 1ABC_A, 1abc:A or 1abcA; or SKEMPI's 1CSE_E_I, whose two chain groups do not locate the mutation.
_PDB_ID_WITH_CHAINS = re.compile(
    r"([1-9][A-Za-z0-9]{3})(?:[_:. -]([A-Za-z0-9]{1,4})|([A-Za-z0-9])|(?:_\w+){2})"
)


class MeasuredEntry(NamedTuple):
    residues: Residues
    chains: list[NumberedChain]


class StructureMatch(NamedTuple):
    entry_ids: list[str]  # several if the id is ambiguous
    chain: str | None = None  # if the id ends in one


class MatchedIds(NamedTuple):
    """The id column of a table."""

    texts: list[str]  # distinct
    matches: list[StructureMatch]  # for each text
    indices: NDArray[np.integer]  # into `texts`, for each row
    warnings: list[str]


class StructureIndex:
    """The structures of a run, by every name that a table may give them."""

    def __init__(self, run: MeasurementRun, include: Collection[str]) -> None:
        self._run = run
        self._include = include
        self._entry_ids_by_name: dict[str, list[str]] = defaultdict(list)
        self._files: dict[str, InputFile] = {}  # by entry id; archive members have no content
        self._unreadable_files = []
        for file in _list_structure_files(run.files):
            if file.error:
                self._unreadable_files.append(file)
            else:
                self._files[run.get_entry_id(file)] = file
        for entry_id, file in self._files.items():
            self._add_names(entry_id, file.name)
        # An object's name is known only once it is converted.
        self._entries = self._measure_items([item for item in run.items if not isinstance(item, InputFile)])
        for entry_id in self._entries:
            self._add_names(entry_id, entry_id)
        self.entry_ids = [*self._files, *self._entries]

    def _add_names(self, entry_id: str, name: str) -> None:
        names = {entry_id.lower(), name.lower(), re.sub(r"-assembly\d+$", "", name.lower())}
        if alphafold_name := _ALPHAFOLD_NAME.fullmatch(name.lower()):
            names |= set(alphafold_name.groups())
        for lower_case_name in names:
            self._entry_ids_by_name[unicodedata.normalize("NFC", lower_case_name)].append(entry_id)

    def match_table(self, mutations: MutationTable) -> MatchedIds:
        """Use the first id column that names a structure. With one structure, no column is needed."""
        unmatched_columns = []
        for column, (texts, indices) in mutations.id_columns.items():
            matches = list(map(self._match_id, texts))
            ids = MatchedIds(texts, matches, indices, self._describe_unmatched_ids(column, texts, matches))
            if any(match.entry_ids for match in matches):
                return ids
            if any(texts) and not (len(self.entry_ids) == 1 and mutations.is_generic_id_column(column)):
                unmatched_columns.append(ids)
        if unmatched_columns:
            return unmatched_columns[0]
        if len(self.entry_ids) > 1:
            raise UsageError(
                f"there are {len(self.entry_ids):,} structures, but the table has no column of ids such as "
                "pdb_id; name it with --id-column, or give one structure"
            )
        return MatchedIds(
            [""], [StructureMatch(self.entry_ids)], np.zeros(len(mutations.table), np.int32), []
        )

    def _describe_unmatched_ids(
        self, column: str, texts: list[str], matches: list[StructureMatch]
    ) -> list[str]:
        entry_ids = {text: match.entry_ids for text, match in zip(texts, matches, strict=True)}
        messages = []
        if unknown_ids := [text for text in entry_ids if not entry_ids[text]]:
            messages.append(
                f"No structure matches {column} {format_list(unknown_ids, _MAX_PRINTED_IDS)}; "
                f"the structures are {format_list(self.entry_ids, _MAX_PRINTED_IDS) or 'none'}."
            )
        if ambiguous_ids := [text for text in entry_ids if len(entry_ids[text]) > 1]:
            messages.append(
                f"Several structures match {column} {format_list(ambiguous_ids, _MAX_PRINTED_IDS)}, such as "
                f"{format_list(entry_ids[ambiguous_ids[0]], _MAX_PRINTED_IDS)}; give one of them."
            )
        return messages

    def _match_id(self, text: str) -> StructureMatch:
        """Match an entry id, a file name, an AlphaFold model's accession, or a PDB id with chains."""
        file_name = parse_file_name(text)[0]
        for name in (parse_pdb_id(text) or text, file_name):
            if entry_ids := self._find_entry_ids(name):
                return StructureMatch(entry_ids)
        if match := _PDB_ID_WITH_CHAINS.fullmatch(text):
            return StructureMatch(self._find_entry_ids(match[1].lower()), match[2] or match[3])
        return StructureMatch([])

    def _find_entry_ids(self, name: str) -> list[str]:
        entry_ids = self._entry_ids_by_name.get(unicodedata.normalize("NFC", name.lower()), [])
        if name in entry_ids:
            return [name]
        files = [self._files[entry_id] for entry_id in entry_ids if entry_id in self._files]
        locations = {(file.path.rpartition("/")[0], file.name) for file in files}
        if len(files) == len(entry_ids) > 1 and len(locations) == 1:  # one entry in several formats
            ranks = {format: rank for rank, format in enumerate(STRUCTURE_FORMATS)}
            return [
                min(entry_ids, key=lambda entry_id: ranks.get(self._files[entry_id].format or "", len(ranks)))
            ]
        return entry_ids

    def measure_entries(self, entry_ids: Iterable[str]) -> dict[str, MeasuredEntry]:
        """Measure each of `entry_ids` once. One that cannot be measured is reported, and is absent."""
        files = [self._files[entry_id] for entry_id in dict.fromkeys(entry_ids) if entry_id in self._files]
        member_paths = {file.path for file in files if file.member}
        archive_paths = {file.file for file in files if file.member}
        archives = [file for file in self._run.files if file.file in archive_paths]
        members = [
            member
            for archive in archives
            for member in expand_archive(archive)
            if member.path in member_paths
        ]
        items = [*self._unreadable_files, *(file for file in files if not file.member), *members]
        return self._entries | self._measure_items(items)

    def _measure_items(self, items: list[Any]) -> dict[str, MeasuredEntry]:
        all_items, self._run.items = self._run.items, items
        measure = partial(_measure_entry, options=self._run.options, include=self._include)
        entries = dict(
            self._run.map_structures(measure, get_required_details(self._include) | Details.SEQUENCES)
        )
        self._run.items = all_items
        return entries


def _list_structure_files(files: Iterable[InputFile]) -> Iterator[InputFile]:
    for file in files:
        for member in expand_archive(file, with_content=False):
            if member.is_explicit or member.error or member.format in STRUCTURE_FORMATS:
                yield member


def _measure_entry(
    structure: Structure, options: MeasurementOptions, include: Collection[str]
) -> tuple[MeasuredEntry, Omissions]:
    residues, omissions = tabulate_interface_residues(structure, options, None, None, [*include, "ids"])
    chains = NumberedChain.split_entry(structure, residues, residues.included_columns["label_seq_id"])
    return MeasuredEntry(residues, chains), omissions
