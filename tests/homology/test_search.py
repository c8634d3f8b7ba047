import os
from unittest.mock import Mock

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from pyhmmer import plan7

from support.synthetic import make_sequence, mutate_sequence
from triasa.homology.clustering import assign_clusters_to_splits
from triasa.homology.search import build_target_block, search_sequences


def test_alignment_positions_account_for_insertions_and_segments():
    target = make_sequence(0, 120)
    query = make_sequence(1, 2300) + target[:60] + "GGGGG" + target[60:]
    [[match]] = search_sequences(
        [query], build_target_block([(7, target)]), max_evalue=1e-5, database_size=1000
    )
    pairs = dict(zip(match.query_positions.tolist(), match.target_positions.tolist(), strict=True))
    assert (match.target, pairs[2310], pairs[2400]) == (7, 10, 95)
    assert (
        match.identical_count == sum(query[first] == target[second] for first, second in pairs.items()) >= 118
    )


def test_pipelines_are_reused_without_changing_results(monkeypatch):
    """pyhmmer leaks about a megabyte for each pipeline."""
    constructor = Mock(wraps=plan7.Pipeline)
    monkeypatch.setattr(plan7, "Pipeline", constructor)
    targets = build_target_block([(0, mutate_sequence(make_sequence(0), 0.5))])
    queries = [make_sequence(0, 80), make_sequence(1, 280)] * 50
    matches_by_query = search_sequences(queries, targets, max_evalue=0.1, database_size=77)
    assert 0 < constructor.call_count <= os.process_cpu_count()
    assert len({matches[0].evalue for matches in matches_by_query[::2]}) == 1


@settings(max_examples=50)
@given(st.lists(st.integers(0, 30), min_size=1, max_size=200), st.integers(0, 5))
def test_splits_are_balanced_and_keep_clusters_together(clusters, seed):
    splits = assign_clusters_to_splits(clusters, [0.5, 0, 0.5], seed)
    assert len(set(zip(clusters, splits, strict=True))) == len(set(clusters))
    sizes = np.bincount(splits, minlength=3)
    assert sizes[1] == 0
    assert abs(sizes[0] - sizes[2]) <= np.bincount(clusters).max()
