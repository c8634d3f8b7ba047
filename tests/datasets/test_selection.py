from dataclasses import fields
from datetime import date

import numpy as np
import pytest

from support.synthetic import make_exports, make_sequence, mutate_sequence
from triasa.core.errors import InputError
from triasa.datasets.chains import SPLITS, Chain
from triasa.datasets.dataset import read_dataset, write_dataset
from triasa.datasets.filters import Filters, filter_chains
from triasa.datasets.selection import SplitOptions, build_dataset
from triasa.homology import clustering


def build_from_tables(tables, excluded_sequences=(), cache_directory=None, **split_options):
    return build_dataset(
        filter_chains(*tables, Filters()),
        split_options=SplitOptions(**{"validation": 0, "test": 0} | split_options),
        excluded_sequences=excluded_sequences,
        cache_directory=cache_directory,
    )


def get_entry_ids(chains):
    return {chain.entry_id for chain in chains}


def test_duplicates_are_dropped_and_homologues_are_only_templates():
    base = make_sequence(0, 200)
    family = {
        "base": base,
        "same": base,
        "copy": mutate_sequence(base, 0.995),
        "homologue": mutate_sequence(base, 0.6),
    }
    tables = make_exports(family | {"other": make_sequence(1)}, resolution={"base": 1.0})
    dataset = build_from_tables(tables)
    assert get_entry_ids(dataset.chains) == {"base", "other"}
    assert get_entry_ids(dataset.templates) == {"base", "homologue", "other"}
    members = {
        chain_id for chain_id, cluster in dataset.clusters.items() if cluster == dataset.clusters["base_A"]
    }
    assert members == {f"{entry_id}_A" for entry_id in family}
    assert get_entry_ids(build_from_tables(tables, identity=0.7).chains) == {"base", "homologue", "other"}


def test_culling_by_length_class_keeps_a_short_homologue():
    sequence = make_sequence(0, 320)
    tables = make_exports(
        {"long": sequence, "short": mutate_sequence(sequence[:100], 0.8)}, resolution={"long": 1.0}
    )
    assert get_entry_ids(build_from_tables(tables).chains) == {"long"}
    assert get_entry_ids(build_from_tables(tables, cull="length-class").chains) == {"long", "short"}


def test_excluded_homologues_are_neither_chains_nor_templates():
    excluded = make_sequence(0, 150)
    sequences = {"near": mutate_sequence(excluded, 0.5), "fusion": make_sequence(2) + excluded[:60]}
    dataset = build_from_tables(make_exports(sequences | {"far": make_sequence(1)}), [excluded])
    assert get_entry_ids(dataset.chains) == get_entry_ids(dataset.templates) == {"far"}
    for sequence in (excluded, "MKV"):
        with pytest.raises(InputError, match="no chain is left"):
            build_from_tables(make_exports({"a": sequence}), [excluded])


def test_families_stay_in_one_split_through_cache_and_disk(tmp_path, monkeypatch):
    tables = make_exports(
        {
            f"f{family}m{seed}": mutate_sequence(make_sequence(family), 0.85, seed)
            for family in range(20)
            for seed in range(2)
        }
    )
    options = {"validation": 0.2, "test": 0.2, "cache_directory": tmp_path / "cache"}
    dataset = build_from_tables(tables, **options)
    assert [len(dataset.get_split(split)) for split in SPLITS] == [12, 4, 4]
    assert len({(chain.entry_id[:-2], chain.split) for chain in dataset.templates}) == 20

    monkeypatch.delattr(clustering, "search_sequences")  # the second run must read the cache
    write_dataset(build_from_tables(tables, **options), tmp_path)
    for expected, actual in zip(dataset.chains, read_dataset(tmp_path).chains, strict=True):
        for field in fields(Chain):
            np.testing.assert_array_equal(getattr(actual, field.name), getattr(expected, field.name))
    assert (tmp_path / "test.txt").read_text().split() == [chain.id for chain in dataset.get_split("test")]


def test_split_by_date():
    sequence = make_sequence(0, 320)
    dates = dict.fromkeys(("new", "fragment"), date(2010, 1, 1)) | {"undated": None}
    sequences = {"old": sequence, "fragment": mutate_sequence(sequence[:100], 0.8)}
    tables = make_exports(sequences | {"new": make_sequence(1), "undated": make_sequence(2)}, deposited=dates)
    dataset = build_from_tables(tables, test_from=date(2010, 1, 1), cull="length-class")
    assert get_entry_ids(dataset.get_split("train")) == {"old", "undated"}
    assert get_entry_ids(dataset.get_split("test")) == {"new"}
    assert get_entry_ids(chain for chain in dataset.templates if chain.split != "test") == {"old", "undated"}
