"""Training, saving and loading, on chains whose areas follow a known rule."""

import json
from dataclasses import replace

import numpy as np
import pytest

import triasa
from support.synthetic import format_pssm, make_chain, make_sequence, mutate_sequence
from triasa.core.errors import UsageError
from triasa.datasets.dataset import Dataset
from triasa.evaluation.comparison import build_score_table, compare_predictions
from triasa.formats.tables.labels import Labels
from triasa.homology.profiles import ProfileDirectory
from triasa.prediction.features import FEATURE_NAMES
from triasa.prediction.predictor import Predictor
from triasa.prediction.registry import MODEL_KINDS, SHIPPED_MODELS_DIRECTORY
from triasa.reference import Reference
from triasa.training.registry import TRAINERS, train_model


def train_into(directory, name, dataset, **options):
    directory.mkdir(exist_ok=True)
    train_model(name, dataset, directory, **options)
    return directory


def get_test_split(dataset):
    chains = dataset.get_split("test")
    return {chain.id: chain.sequence for chain in chains}, np.concatenate([chain.asa for chain in chains])


def test_every_kind_has_a_trainer():
    assert TRAINERS.keys() == MODEL_KINDS.keys()


@pytest.mark.parametrize("reference", ["hoa", "tien"])
def test_window_learns_a_neighbour_effect(synthetic_dataset, tmp_path, reference):
    model = train_into(
        tmp_path, "window", synthetic_dataset, reference=Reference(reference), hidden=8, epochs=60
    )
    sequences, asa = get_test_split(synthetic_dataset)
    assert np.abs(triasa.predict(sequences, model)["asa"] - asa).mean() < 14  # 35 for a constant
    assert set((model / "training.txt").read_text().split()).isdisjoint(sequences)


def test_lookup_predicts_the_mean_of_each_context(tmp_path):
    chains = [make_chain(f"p{index}", "GAWAG", [50, 10 + index, 30, 100, 70]) for index in range(11)]
    dataset = Dataset([*chains, replace(chains[0], split="validation")], [], {})
    predicted = triasa.predict(["GAWAG", "KAK"], train_into(tmp_path, "lookup", dataset))["asa"]
    assert predicted[[0, 1, 2, 3, 4, 6]].tolist() == pytest.approx([50, 15, 30, 100, 70, 57.5])


def test_manifest_stores_no_reference_path(synthetic_dataset, tmp_path):
    reference_path = tmp_path / "maxima.csv"
    Reference("tien").table()[["context", "max_asa"]].to_csv(reference_path, index=False)
    model = train_into(tmp_path / "model", "lookup", synthetic_dataset, reference=Reference(reference_path))
    assert json.loads((model / "model.json").read_text())["reference"] == "maxima.csv"


def test_balanced_equalises_sensitivity_and_specificity(synthetic_dataset, tmp_path):
    predictor = Predictor(train_into(tmp_path, "balanced", synthetic_dataset, features=FEATURE_NAMES))
    sequences, asa = get_test_split(synthetic_dataset)
    labels = Labels(list(sequences), list(sequences.values()), np.ones(len(asa), bool), asa)
    rows = build_score_table(compare_predictions(predictor, labels)).to_pylist()
    scores = {(row["subset"], row["metric"]): row["value"] for row in rows}
    assert scores["no template", "accuracy"] > 0.93
    assert scores["all", "gap"] < 0.05
    assert predictor.model.read_training_chain_ids().isdisjoint(sequences)


def test_balanced_transfers_random_labels_from_templates(tmp_path):
    families = [
        (make_sequence(seed), np.random.default_rng(100 + seed).choice([0, 100], 80)) for seed in range(12)
    ]
    chains = [
        make_chain(
            f"f{index}m{seed}",
            mutate_sequence(sequence, 0.8, seed),
            asa,
            split="train" if index else "validation",
        )
        for index, (sequence, asa) in enumerate(families)
        for seed in range(2)
    ]
    model = train_into(tmp_path, "balanced", Dataset(chains, chains, {}), features=["profile", "templates"])
    sequence, asa = families[0]
    assert (triasa.predict(mutate_sequence(sequence, 0.8, 9), model)["exposed"] == (asa > 0)).mean() > 0.95


@pytest.mark.parametrize(("kind", "options"), [("window", {}), ("balanced", {"features": ["profile"]})])
def test_pssm_model_uses_and_requires_profiles(synthetic_dataset, tmp_path, kind, options):
    """The labels are reversed, so only the profiles predict them."""
    chains = [replace(chain, asa=chain.asa[::-1]) for chain in synthetic_dataset.chains]
    for chain in chains:
        scores = np.zeros((80, 20))
        scores[:, 0] = np.where(chain.asa > 40, 6, -6)
        (tmp_path / f"{chain.id}.pssm").write_text(format_pssm(chain.sequence, scores))
    dataset = Dataset(chains, [], {})
    model = train_into(tmp_path / "model", kind, dataset, profiles=ProfileDirectory(tmp_path), **options)
    sequences, asa = get_test_split(dataset)
    assert (triasa.predict(sequences, model, profiles=tmp_path)["exposed"] == (asa > 40)).mean() > 0.95
    with pytest.raises(UsageError, match="trained on PSSMs"):
        triasa.predict(sequences, model)
    with pytest.raises(UsageError, match="trained on sequences alone"):
        triasa.predict(sequences, SHIPPED_MODELS_DIRECTORY / kind, profiles=tmp_path)
    assert not triasa.predict(sequences, kind, profiles=tmp_path).equals(triasa.predict(sequences, kind))
