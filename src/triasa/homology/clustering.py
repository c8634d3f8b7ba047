"""Duplicates and homologues among sequences, greedy culling, and splits by cluster."""

import hashlib
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from itertools import batched
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from triasa.core.arguments import ProgressCallback
from triasa.files.arrays import read_arrays
from triasa.files.atomic import write_file_atomically
from triasa.homology.search import DUPLICATE_IDENTITY, Match, build_target_block, search_sequences

_MAX_EVALUE = 1e-3
_CLUSTERING_DATABASE_SIZE = 10_000  # fixed, so that a pair's E-value does not depend on the rest of the set
_EXCLUSION_DATABASE_SIZE = 100  # small, so that a borderline homologue is excluded
_QUERY_BATCH_SIZE = 64
# Each field of HomologyGraph, and its key in a cache file.
_STORED_KEYS = {"representative": "original", "pairs": "pairs", "identity": "identity"}


@dataclass(frozen=True)
class HomologyGraph:
    """Homology among sequences, which are identified by index."""

    representative: NDArray[np.int64]  # (n,) the earlier sequence that each one duplicates, or itself
    pairs: NDArray[np.int64]  # (m, 2) homologous representatives, the later one first
    identity: NDArray[np.float64]  # (m,) of each pair, over its aligned residues

    def compute_clusters(self) -> NDArray[np.int64]:
        """Return each sequence's single-linkage cluster: no pair of homologues spans two clusters."""
        from scipy.sparse import coo_array
        from scipy.sparse.csgraph import connected_components

        sequence_count = len(self.representative)
        adjacency = coo_array(
            (np.ones(len(self.pairs)), self.pairs.T), shape=(sequence_count, sequence_count)
        )
        return connected_components(adjacency, directed=False)[1][self.representative]

    def find_neighbours(self, identity: float) -> list[list[int]]:
        """Return, for each sequence, the sequences that are more than `identity` identical to it."""
        neighbours: list[list[int]] = [[] for _ in self.representative]
        for first, second in self.pairs[self.identity > identity].tolist():
            neighbours[first].append(second)
            neighbours[second].append(first)
        return neighbours


def build_homology_graph(
    sequences: Sequence[str], progress: ProgressCallback, cache_directory: Path | None = None
) -> HomologyGraph:
    """Search each sequence against the earlier ones that are not duplicates."""

    def compute_arrays() -> dict[str, Any]:
        graph = _search_all_pairs(sequences, progress)
        return {key: getattr(graph, field) for field, key in _STORED_KEYS.items()}

    arrays = _load_or_compute(cache_directory, "relations", [sequences], compute_arrays)
    return HomologyGraph(**{field: arrays[key] for field, key in _STORED_KEYS.items()})


def _search_all_pairs(sequences: Sequence[str], progress: ProgressCallback) -> HomologyGraph:
    representative = np.arange(len(sequences))
    representative_records: list[tuple[int, str]] = []
    pairs, identities = [], []
    for records in batched(enumerate(sequences), _QUERY_BATCH_SIZE, strict=False):
        matches_by_query = search_sequences(
            [sequence for _, sequence in records],
            build_target_block([*representative_records, *records]),
            max_evalue=_MAX_EVALUE,
            database_size=_CLUSTERING_DATABASE_SIZE,
        )
        for (index, sequence), matches in zip(records, matches_by_query, strict=True):
            earlier_matches = [
                match
                for match in matches
                if match.target < index and representative[match.target] == match.target
            ]
            for match in earlier_matches:
                if match.identical_count >= DUPLICATE_IDENTITY * max(
                    len(sequence), len(sequences[match.target])
                ):
                    representative[index] = match.target
                    break
            else:
                representative_records.append((index, sequence))
                pairs += [(index, match.target) for match in earlier_matches]
                identities += [match.identity for match in earlier_matches]
        progress(records[-1][0] + 1, len(sequences))
    return HomologyGraph(representative, np.array(pairs, np.int64).reshape(-1, 2), np.array(identities))


def find_homologues(
    sequences: Sequence[str], queries: Sequence[str], cache_directory: Path | None = None
) -> set[int]:
    """Return the indices of the `sequences` that equal one of `queries`, or match one in either direction."""

    def search_against(sources: Sequence[str], targets: Sequence[str]) -> list[list[Match]]:
        block = build_target_block(enumerate(targets))
        return search_sequences(
            sources, block, max_evalue=_MAX_EVALUE, database_size=_EXCLUSION_DATABASE_SIZE
        )

    def compute_arrays() -> dict[str, Any]:
        query_set = set(queries)
        indices = [match.target for matches in search_against(queries, sequences) for match in matches]
        reverse_matches = search_against(sequences, queries)
        indices += [
            index for index, matches in enumerate(reverse_matches) if matches or sequences[index] in query_set
        ]
        return {"found": np.unique(np.array(indices, np.int64))}

    arrays = _load_or_compute(cache_directory, "homologues", [sequences, queries], compute_arrays)
    return set(arrays["found"].tolist())


def _load_or_compute(
    cache_directory: Path | None,
    file_prefix: str,
    inputs: list[Sequence[str]],
    compute_arrays: Callable[[], dict[str, Any]],
) -> dict[str, Any]:
    if cache_directory is None:
        return compute_arrays()
    digest = hashlib.sha256(repr((_MAX_EVALUE, DUPLICATE_IDENTITY, *map(list, inputs))).encode()).hexdigest()
    path = cache_directory / f"{file_prefix}-{digest[:20]}.npz"
    if not path.exists():
        arrays = compute_arrays()
        with write_file_atomically(path) as temporary_path:
            np.savez_compressed(temporary_path, **arrays)
    return read_arrays(path)


def cull_similar(group_by_index: Mapping[int, Hashable], neighbours: list[list[int]]) -> list[int]:
    """Select each index in order, unless a neighbour in the same group is already selected."""
    selected: dict[int, Hashable] = {}
    for index, group in group_by_index.items():
        if not any(other in selected and selected[other] == group for other in neighbours[index]):
            selected[index] = group
    return list(selected)


def assign_clusters_to_splits(
    clusters: Sequence[int], fractions: Sequence[float], seed: int
) -> NDArray[np.int64]:
    """Return each member's split index, assigning whole clusters so that splits approach `fractions`.

    Large clusters go first, then the others in random order, each to the split with the lowest fill ratio.
    """
    _, cluster_index, cluster_sizes = np.unique(clusters, return_inverse=True, return_counts=True)
    order = np.random.default_rng(seed).permutation(len(cluster_sizes))
    target_sizes = np.array(fractions) * len(clusters)
    is_large = cluster_sizes > target_sizes[target_sizes > 0].min() / 10
    order = order[np.argsort(-(cluster_sizes * is_large)[order], kind="stable")]
    split_sizes = np.where(target_sizes > 0, 0.0, np.inf)
    split_by_cluster = np.empty(len(cluster_sizes), np.int64)
    for cluster in order:
        # Counting half of the cluster keeps a large cluster out of a small split.
        split = np.argmin((split_sizes + cluster_sizes[cluster] / 2) / np.maximum(target_sizes, 1e-9))
        split_by_cluster[cluster] = split
        split_sizes[split] += cluster_sizes[cluster]
    return split_by_cluster[cluster_index]
