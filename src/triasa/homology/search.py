"""Sequence searches with HMMER's phmmer and jackhmmer algorithms."""

import gc
import os
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from math import ceil
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pyhmmer import easel, plan7

from triasa.core import limits
from triasa.core.errors import InputError, summarise_error

DUPLICATE_IDENTITY = 0.99  # sequences at least this identical are duplicates
_ALPHABET: Any = easel.Alphabet.amino()
_CALIBRATION_SAMPLE_COUNT = 50  # random sequences per query; HMMER's 200 cost as much as the search
_MAX_SEGMENT_LENGTH = 2_000  # residues; the memory of an alignment grows with the product of two lengths
_IDLE_PIPELINES: dict[tuple[Any, ...], list[plan7.Pipeline]] = {}


@dataclass(frozen=True, slots=True)
class Match:
    """A hit of a query to a target, with the zero-based positions of their aligned residues."""

    target: int
    evalue: float
    query_positions: NDArray[np.int64]
    target_positions: NDArray[np.int64]
    identical_count: int

    @property
    def identity(self) -> float:
        return self.identical_count / len(self.query_positions)


def build_target_block(sequences: Iterable[tuple[int, str]]) -> easel.DigitalSequenceBlock:
    """Build a searchable block from (index, sequence) pairs. The index is reported as `Match.target`."""
    return easel.DigitalSequenceBlock(
        _ALPHABET, [_digitize_sequence(text, index) for index, text in sequences]
    )


def read_target_block(database: Path) -> easel.DigitalSequenceBlock:
    """Read a FASTA file into memory as a searchable block."""
    try:
        with easel.SequenceFile(database, "fasta", digital=True, alphabet=_ALPHABET) as file:
            targets = file.read_block(residues=limits.MAX_FILE_BYTES)
            if file.read() is not None:
                raise ValueError(f"over {limits.MAX_FILE_BYTES:,} residues; use --search-with psiblast")
    except (OSError, EOFError, ValueError) as error:
        raise InputError(f"{database}: cannot be searched: {summarise_error(error)}") from error
    return targets


def search_sequences(
    queries: Sequence[str], targets: easel.DigitalSequenceBlock[Any], *, max_evalue: float, database_size: int
) -> list[list[Match]]:
    """Return each query's matches, best first, with E-values for `database_size` sequences.

    A very long query is searched in segments, so it can match a target more than once.
    """

    def search_query(query: str) -> list[Match]:
        sample_count = _CALIBRATION_SAMPLE_COUNT
        builder = plan7.Builder(_ALPHABET, EmN=sample_count, EvN=sample_count, EfN=sample_count)
        matches = []
        for positions in np.array_split(np.arange(len(query)), ceil(len(query) / _MAX_SEGMENT_LENGTH)):
            start = int(positions[0])
            segment = _digitize_sequence(query[start : start + len(positions)])
            with _acquire_pipeline(Z=database_size, E=max_evalue, incE=max_evalue) as pipeline:
                hits = pipeline.search_seq(segment, targets, builder)
            matches += [_convert_hit(hit, start) for hit in hits.included if len(hit.domains)]
        return sorted(matches, key=lambda match: (match.evalue, match.target))

    with ThreadPoolExecutor(os.process_cpu_count()) as executor:
        matches_by_query = list(executor.map(search_query, queries))
    gc.collect(1)  # pyhmmer's hits form reference cycles, and own memory that the collector does not count
    return matches_by_query


def run_jackhmmer(query: str, targets: easel.DigitalSequenceBlock[Any], max_iterations: int) -> list[str]:
    """Return the rows of the last iteration's alignment, the query first, with insertions in lower case."""
    builder = plan7.Builder(_ALPHABET, architecture="hand")
    with _acquire_pipeline(incE=0.001, incdomE=0.001) as pipeline:
        for result in islice(
            pipeline.iterate_seq(_digitize_sequence(query), targets, builder), max_iterations
        ):
            if result.converged:
                break
    return list(result.msa.textize().alignment)


def _digitize_sequence(sequence: str, index: int = 0) -> easel.DigitalSequence:
    return easel.TextSequence(name=str(index), sequence=sequence).digitize(_ALPHABET)


@contextmanager
def _acquire_pipeline(**options: Any) -> Iterator[plan7.Pipeline]:
    """Take a pipeline with `options` from a pool. pyhmmer leaks memory for each pipeline that it creates."""
    idle_pipelines = _IDLE_PIPELINES.setdefault(tuple(options.items()), [])
    try:
        pipeline = idle_pipelines.pop()
    except IndexError:
        pipeline = plan7.Pipeline(_ALPHABET, **options)
    yield pipeline
    pipeline.clear()
    idle_pipelines.append(pipeline)


def _convert_hit(hit: plan7.Hit, query_offset: int) -> Match:
    """Merge a hit's significant domains. Where two cover a query residue, the higher score is kept."""
    domains = sorted(hit.domains.included, key=lambda domain: -domain.score) or [hit.best_domain]
    domain_columns = []
    for domain in domains:
        alignment = domain.alignment
        query = np.frombuffer(alignment.hmm_sequence.upper().encode(), np.uint8)
        target = np.frombuffer(alignment.target_sequence.upper().encode(), np.uint8)
        in_query, in_target = query != ord("."), target != ord("-")
        query_positions = np.cumsum(in_query) + alignment.hmm_from - 2 + query_offset
        target_positions = np.cumsum(in_target) + alignment.target_from - 2
        domain_columns.append(
            np.array([query_positions, target_positions, query == target])[:, in_query & in_target]
        )
    columns = np.hstack(domain_columns)
    if len(domains) > 1:
        columns = columns[:, np.unique(columns[0], return_index=True)[1]]
    query_positions, target_positions, is_identical = columns
    return Match(int(hit.name), hit.evalue, query_positions, target_positions, int(is_identical.sum()))
