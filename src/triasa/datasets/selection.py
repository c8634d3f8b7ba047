"""From filtered chains to a data set: deduplicate, exclude homologues, cull and split."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from datetime import date
from pathlib import Path
from typing import Literal

from triasa.core.arguments import ProgressCallback, ignore_progress
from triasa.core.errors import InputError, UsageError
from triasa.core.length_classes import get_length_class
from triasa.datasets.chains import SPLITS, Chain
from triasa.datasets.dataset import Dataset
from triasa.datasets.filters import FilteredChains
from triasa.homology.clustering import (
    assign_clusters_to_splits,
    build_homology_graph,
    cull_similar,
    find_homologues,
)


@dataclass(frozen=True)
class SplitOptions:
    """The fields are named after the options of `triasa dataset`, and are stored in dataset.json."""

    identity: float = 0.25  # chains above this sequence identity are culled
    cull: Literal["overall", "length-class"] = "overall"
    validation: float = 0.1  # a fraction of the culled chains
    test: float = 0.1  # a fraction of the culled chains; ignored with test_from
    test_from: date | None = None  # the first deposition date of the test split
    seed: int = 0

    def __post_init__(self) -> None:
        if not 0 <= self.identity <= 1:
            raise UsageError(f"identity must be in [0, 1], got {self.identity:g}")
        if not (self.validation >= 0 and self.test >= 0 and self.validation + self.test < 1):
            raise UsageError(
                f"validation and test must be at least 0 and sum to less than 1, "
                f"got {self.validation:g} and {self.test:g}"
            )

    def is_in_test_period(self, chain: Chain) -> bool:
        return bool(self.test_from and chain.deposited and chain.deposited >= self.test_from)


def build_dataset(
    filtered: FilteredChains,
    *,
    split_options: SplitOptions,
    excluded_sequences: Sequence[str] = (),
    cache_directory: Path | None = None,
    progress: ProgressCallback = ignore_progress,
) -> Dataset:
    """No homologue of `excluded_sequences` is among the chains or the templates of the result."""
    counts = dict(filtered.counts)
    if split_options.test_from:
        counts["passed with unknown date"] = sum(chain.deposited is None for chain in filtered.chains)
    first_by_sequence: dict[str, Chain] = {}
    for chain in filtered.chains:
        first_by_sequence.setdefault(chain.sequence, chain)
    graph = build_homology_graph(list(first_by_sequence), progress, cache_directory)
    clusters = graph.compute_clusters().tolist() if first_by_sequence else []
    templates = {
        index: replace(chain, cluster=clusters[index])
        for index, chain in enumerate(first_by_sequence.values())
        if graph.representative[index] == index
    }
    counts["distinct at 99%"] = len(templates)
    if excluded_sequences and templates:
        sequences = [chain.sequence for chain in templates.values()]
        homologues = find_homologues(sequences, excluded_sequences, cache_directory)
        counts["homologous to an excluded sequence"] = len(homologues)
        templates = dict(item for rank, item in enumerate(templates.items()) if rank not in homologues)
    if not templates:
        raise InputError(
            f"no chain is left: {', '.join(f'{count} {step}' for step, count in counts.items())}"
        )

    templates, culled_indices = _cull_and_split(
        templates, graph.find_neighbours(split_options.identity), split_options
    )
    chains = [templates[index] for index in culled_indices]
    counts["templates"] = len(templates)
    counts |= {split: sum(chain.split == split for chain in chains) for split in SPLITS}
    options = asdict(filtered.filters) | asdict(split_options)
    options |= {
        "leave_out": sorted(filtered.filters.leave_out),
        "test_from": split_options.test_from and str(split_options.test_from),
        "excluded_sequences": len(excluded_sequences),
    }
    cluster_by_sequence = dict(zip(first_by_sequence, clusters, strict=True))
    cluster_by_id = {chain.id: cluster_by_sequence[chain.sequence] for chain in filtered.chains}
    return Dataset(chains, list(templates.values()), {"options": options, "counts": counts}, cluster_by_id)


def _cull_and_split(
    chains: dict[int, Chain], neighbours: list[list[int]], options: SplitOptions
) -> tuple[dict[int, Chain], list[int]]:
    """Return `chains` with their splits set, and the indices that survive culling."""
    by_length = options.cull == "length-class"
    groups = {
        index: get_length_class(len(chain.sequence)) if by_length else 0 for index, chain in chains.items()
    }
    culled_indices = cull_similar(groups, neighbours)
    early_indices = [index for index in culled_indices if not options.is_in_test_period(chains[index])]
    if not early_indices:
        raise InputError(f"no chain was deposited before test_from, {options.test_from}")
    test_fraction = 0 if options.test_from else options.test
    fractions = [1 - options.validation - test_fraction, options.validation, test_fraction]
    clusters = [chains[index].cluster for index in early_indices]
    split_indices = assign_clusters_to_splits(clusters, fractions, options.seed)
    split_by_cluster = {
        cluster: SPLITS[index] for cluster, index in zip(clusters, split_indices, strict=True)
    }

    def get_split(chain: Chain) -> str:
        return "test" if options.is_in_test_period(chain) else split_by_cluster.get(chain.cluster, "train")

    # After culling within length classes, a test chain can still resemble an earlier chain of another class.
    early_set = set(early_indices)
    culled_indices = [
        index for index in culled_indices if index in early_set or early_set.isdisjoint(neighbours[index])
    ]
    return {index: replace(chain, split=get_split(chain)) for index, chain in chains.items()}, culled_indices
