"""Joins the mutations of a table to measured residues, for `annotate_variants` and `triasa variants`."""

import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from triasa.api.measuring import MeasurementRun
from triasa.api.rsa_columns import RsaColumns
from triasa.api.variant_structures import MatchedIds, MeasuredEntry, StructureIndex
from triasa.batch.measurement import RowGroup, attach_entry_ids
from triasa.core.arguments import PathLike
from triasa.core.errors import InputError, UsageError
from triasa.core.residue_rows import build_residue_rows, concatenate_residues, encode_labels
from triasa.core.text import format_count
from triasa.files.compression import prefix_errors
from triasa.formats.tables.columns import MissingColumnsError
from triasa.formats.tables.mutation_notation import Site
from triasa.formats.tables.mutation_table import (
    COLUMN_OPTIONS_HINT,
    MutationColumns,
    MutationTable,
    find_distinct_rows,
)
from triasa.formats.tables.reader import read_table
from triasa.measurement.interfaces import classify_regions
from triasa.measurement.numbering import NUMBERINGS, Numbering
from triasa.measurement.sites import NO_RESIDUE, Location, SiteLocator, Status

_KEY_COLUMNS = ("entry_id", "chain", "resnum", "icode", "aa")  # filled for a mismatch too
_NAME_CONFLICT_PREFIX = "triasa_"
_UNSPECIFIED_CHAINS = ("", "_", "-", "?", ".")
_MAX_PRINTED_ITEMS = 5
_MAX_DIAGNOSES = 10


def read_mutation_table(path: Path, columns: MutationColumns) -> MutationTable:
    try:
        table = read_table(path, columns.required_columns)
    except MissingColumnsError as error:
        if columns.mutation or columns.position or " or " not in str(error):
            raise
        raise InputError(f"{path}: no column named mutation or position; {COLUMN_OPTIONS_HINT}") from None
    with prefix_errors(path):
        return MutationTable(table, columns)


class VariantAnnotation:
    """One annotation of one table. The arguments are validated on construction, before any measurement."""

    def __init__(
        self,
        mutations: MutationTable,
        columns: RsaColumns,
        numbering: Numbering,
        sequence: PathLike | None,
        plot: PathLike | None,
        score: str | None,
    ) -> None:
        if numbering not in NUMBERINGS:
            raise UsageError(f"numbering must be one of {', '.join(NUMBERINGS)}, got {numbering!r}")
        if (numbering == "sequence") != (sequence is not None):
            raise UsageError("give --numbering sequence and --sequence FASTA together, or neither")
        if score is not None and plot is None:
            raise UsageError("score names the column to plot; give plot too")
        self.warnings: list[str] = []  # about sites that are not ok
        self.notes: list[str] = []
        self._mutations, self._columns, self._numbering = mutations, columns, numbering
        self._plot_path = None if plot is None else Path(plot)
        self._records = []
        if sequence is not None:
            from triasa.formats.sequence.fasta import read_fasta

            self._records = list(read_fasta(Path(sequence)))
        if self._plot_path:
            from triasa.plotting.saving import check_plot_path

            check_plot_path(self._plot_path)
            self._score_name, self._scores = mutations.parse_scores(score)

    def annotate_table(self, run: MeasurementRun, parse_numbers: bool) -> pa.Table:
        """Return the user's columns and the annotation, and write the plot. See `get_input_columns`."""
        mutations = self._mutations
        structures = StructureIndex(run, self._columns.include)
        ids = structures.match_table(mutations)
        self.warnings += ids.warnings
        entries = structures.measure_entries(
            match.entry_ids[0] for match in ids.matches if len(match.entry_ids) == 1
        )
        statuses, residue_indices = self._locate_sites(entries, ids)
        self._summarise_statuses(statuses)

        residues = self._tabulate_residues(entries)
        key_indices = pa.array(residue_indices, mask=residue_indices == NO_RESIDUE)
        value_indices = pa.array(residue_indices, mask=statuses != Status.OK)
        added_columns = {"status": encode_labels(statuses, [status.name.lower() for status in Status])}
        for name, column in zip(residues.column_names, residues.columns, strict=True):
            added_columns[name] = column.take(key_indices if name in _KEY_COLUMNS else value_indices)
        added_columns["site"] = mutations.mutation_texts
        if self._plot_path:
            self._write_plot(self._plot_path, added_columns["rsa"].to_numpy())
        return self._append_columns(
            mutations.get_input_columns(parse_numbers).take(mutations.row_indices), added_columns
        )

    def _locate_sites(
        self,
        entries: dict[str, MeasuredEntry],
        ids: MatchedIds,
    ) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
        """Return each mutation's status, and its index into the concatenated residues of `entries`."""
        mutations = self._mutations
        residue_counts = [len(entry.residues.aa) for entry in entries.values()]
        offsets = dict(zip(entries, np.cumsum([0, *residue_counts]).tolist(), strict=False))
        locators: dict[str, SiteLocator] = {}
        sites_by_chain: dict[tuple[str, str | None], set[Site]] = defaultdict(set)
        failed_chains: dict[tuple[str, str | None], None] = {}

        def locate_site(id_index: int, chain_index: int, site_index: int) -> Location:
            match = ids.matches[id_index]
            site = _assign_chain(
                mutations.sites[site_index], mutations.chains.values[chain_index], match.chain
            )
            if site is None:
                return Location(Status.INVALID)
            if len(match.entry_ids) != 1 or (entry_id := match.entry_ids[0]) not in entries:
                return Location(Status.NO_STRUCTURE)
            if entry_id not in locators:
                sequences = self._select_sequences(ids.texts[id_index], entry_id)
                locators[entry_id] = SiteLocator(entries[entry_id].chains, self._numbering, sequences)
            status, index = locators[entry_id].locate_site(site)
            sites_by_chain[entry_id, site.chain].add(site)
            if status in (Status.WILD_TYPE_MISMATCH, Status.NOT_MODELLED):
                failed_chains[entry_id, site.chain] = None
            return Location(status, index if index == NO_RESIDUE else index + offsets[entry_id])

        keys = [
            ids.indices[mutations.row_indices],
            mutations.chains.indices[mutations.row_indices],
            mutations.site_indices,
        ]
        first_indices, distinct_indices = find_distinct_rows(keys)
        statuses, residue_indices = zip(
            *map(locate_site, *(codes[first_indices].tolist() for codes in keys), strict=True), strict=True
        )
        self._add_diagnoses(
            (cause, f"{entry_id} chain {chain_id}" if chain_id else entry_id)
            for entry_id, chain_id in failed_chains
            for cause in locators[entry_id].diagnose_sites(chain_id, sites_by_chain[entry_id, chain_id])
        )
        return np.array(statuses, np.int32)[distinct_indices], np.array(residue_indices)[distinct_indices]

    def _select_sequences(self, *structure_names: str) -> list[str]:
        """Return the FASTA records that are named after the structure, or all of them if none is."""
        names = {name.lower() for name in structure_names if name}
        named_sequences = [
            sequence
            for record_id, sequence in self._records
            if not names.isdisjoint([record_id.lower(), *re.split(r"[|_:.]", record_id.lower())])
        ]
        return named_sequences or [sequence for _, sequence in self._records]

    def _add_diagnoses(self, diagnoses: Iterable[tuple[str, str]]) -> None:
        chains_by_cause = defaultdict(list)
        for cause, chain_name in diagnoses:
            chains_by_cause[cause].append(chain_name)
        for cause, names in list(chains_by_cause.items())[:_MAX_DIAGNOSES]:
            remainder = f" and {len(names) - _MAX_PRINTED_ITEMS:,} more" * (len(names) > _MAX_PRINTED_ITEMS)
            self.warnings.append(f"{', '.join(names[:_MAX_PRINTED_ITEMS])}{remainder}: {cause}.")
        if (omitted_count := len(chains_by_cause) - _MAX_DIAGNOSES) > 0:
            self.warnings.append(f"{format_count(omitted_count, 'further cause')} not shown.")

    def _summarise_statuses(self, statuses: NDArray[np.int32]) -> None:
        mutations = self._mutations
        counts = np.bincount(statuses, minlength=len(Status))
        parts = [f"{counts[status]:,} {status.name.lower()}" for status in Status if counts[status]]
        self.notes.append(f"{format_count(len(statuses), 'site')}: {', '.join(parts)}.")
        advice = {
            Status.AMBIGUOUS_CHAIN: "matches several chains; add a chain column, or write it as A:L99A",
            Status.INVALID: "is no mutation such as L99A or p.Leu99Ala, or contradicts the row's chain",
        }
        for status, text in advice.items():
            if counts[status]:
                index = int(np.argmax(statuses == status))
                row_number = mutations.table.row_numbers[mutations.row_indices[index]]
                self.warnings.append(
                    f"Row {row_number}: {mutations.mutation_texts[index].as_py()[:40]!r} {text}."
                )

    def _tabulate_residues(self, entries: dict[str, MeasuredEntry]) -> pa.Table:
        """Return the output columns for every residue of `entries`."""
        columns = self._columns
        table, asa_alone, delta_asa = columns.schema.empty_table(), np.zeros(0), np.zeros(0)
        if parts := [entry.residues for entry in entries.values()]:
            rows = build_residue_rows(concatenate_residues(parts), [len(part.aa) for part in parts])
            table = pa.Table.from_batches(
                [columns.format_rows(attach_entry_ids(RowGroup([], rows), list(entries)))]
            )
            asa_alone, delta_asa = rows["asa_alone"].to_numpy(), rows["delta_asa"].to_numpy()
        rsa = table["rsa"].to_numpy()
        variant_columns = {
            "exposed": pa.array(rsa >= columns.threshold, mask=np.isnan(rsa)).cast(pa.int8()),
            "delta_asa": pa.array(delta_asa),
            "region": classify_regions(
                asa_alone / table["max_asa"].to_numpy(), rsa, delta_asa, columns.threshold
            ),
        }
        included_columns = {
            name: table[name] for name in columns.included_names if name not in variant_columns
        }
        base_columns = {
            name: table[name] for name in table.column_names if name not in columns.included_names
        }
        return pa.table(base_columns | variant_columns | included_columns)

    def _append_columns(self, table: pa.Table, columns: dict[str, pa.Array]) -> pa.Table:
        """The user's columns keep their names, so a new column with the same name gets a prefix."""
        prefixed_names = []
        for name, column in columns.items():
            unique_name = name
            while unique_name in table.column_names:
                unique_name = _NAME_CONFLICT_PREFIX + unique_name
            if unique_name != name:
                prefixed_names.append(unique_name)
            table = table.append_column(unique_name, column)
        if prefixed_names:
            self.notes.append(f"New columns whose names the table already has: {', '.join(prefixed_names)}.")
        return table

    def _write_plot(self, output: Path, rsa: NDArray[np.float64]) -> None:
        from triasa.plotting.variant_plot import plot_scores

        scores = self._scores[self._mutations.row_indices]
        # The score of a multiple mutation belongs to no single site.
        is_plotted = self._mutations.is_single & ~np.isnan(rsa + scores)
        if not is_plotted.any():
            self.warnings.append(f"{output} was not written: no single mutation has both an RSA and a score.")
            return
        plot_scores(rsa[is_plotted], scores[is_plotted], self._score_name, self._columns.threshold, output)
        if omitted_count := int(np.count_nonzero(~is_plotted)):
            self.notes.append(
                f"The plot omits {format_count(omitted_count, 'site')} without an RSA or its own score."
            )


def _assign_chain(site: Site | None, chain_cell: str, id_chain: str | None) -> Site | None:
    """Return `site` with the row's chain, or None if its own chain contradicts the chain column."""
    row_chain = None if chain_cell in _UNSPECIFIED_CHAINS else chain_cell
    if site is None:
        return None
    if site.chain is None:
        return Site(row_chain or id_chain, site.number, site.insertion_code, site.wild_type)
    return site if row_chain is None or site.chain.upper() in row_chain.upper() else None
