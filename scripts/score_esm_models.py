"""Scores of an ESM model on the validation chains, the DeepREx blind set or CASP11."""

import argparse
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

import corpus
from train_esm_models import DATASET_DIRECTORY
from training_data import format_markdown_table
from triasa.datasets.dataset import read_dataset
from triasa.evaluation.comparison import build_score_table, compare_predictions
from triasa.formats.tables.labels import Labels, read_labels
from triasa.prediction.esm.numpy_backend import NumpyBackend
from triasa.prediction.predictor import Predictor
from triasa.prediction.registry import load_model

EXPOSURE_CUTOFFS = {"validation": ("tien", 0.2), "deeprex": ("tien", 0.2), "casp11": ("chothia", 0.25)}


def read_validation_labels(dataset):
    """Return the validation chains whose areas were measured without other chains."""
    chains = [chain for chain in dataset.get_split("validation") if chain.is_lone]
    arrays = {name: np.concatenate([getattr(c, name) for c in chains]) for name in ("bonded", "asa", "ss")}
    return Labels([chain.id for chain in chains], [chain.sequence for chain in chains], **arrays)


def read_benchmark_labels(set_name):
    if set_name == "deeprex":
        return read_labels(corpus.DATA / "predict" / "deeprex-100.tsv")
    return read_labels(corpus.DATA / "predict" / "casp11.csv.gz")


def compare_model(model_name, set_name, labels, backend=None):
    reference, threshold = EXPOSURE_CUTOFFS[set_name]
    predictor = Predictor(model_name, reference=reference, threshold=threshold)
    predictor.model = load_model(model_name, backend=backend)
    return compare_predictions(predictor, labels)


def print_scores(title, comparison):
    print(title, format_markdown_table(build_score_table(comparison).to_pylist()), sep="\n", flush=True)


def print_scores_by_chain_count(comparison, chain_ids):
    entry_ids = [chain_id.partition("_")[0] for chain_id in chain_ids]
    chain_counts = Counter(entry_ids)
    is_single = np.array([chain_counts[entry_id] == 1 for entry_id in entry_ids])[comparison.protein_index]
    for title, mask in ("Single-chain entries", is_single), ("Complexes", ~is_single):
        observed_exposed = np.where(mask, comparison.observed_exposed, np.nan)
        print_scores(title, replace(comparison, observed_exposed=observed_exposed))


def create_backend(name):
    if name == "numpy":
        return NumpyBackend()
    from triasa.prediction.esm.torch_backend import TorchBackend

    return TorchBackend(name)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="esm, esm-fast or a model directory")
    parser.add_argument("--sets", nargs="+", choices=EXPOSURE_CUTOFFS, default=["deeprex", "casp11"])
    parser.add_argument("--dataset", type=Path, default=DATASET_DIRECTORY)
    parser.add_argument(
        "--backend",
        choices=["numpy", "float32", "bfloat16", "int8"],
        default="numpy",
        help="NumPy, or PyTorch in the given precision",
    )
    arguments = parser.parse_args()
    backend = create_backend(arguments.backend)
    for set_name in arguments.sets:
        if set_name == "validation":
            labels = read_validation_labels(read_dataset(arguments.dataset))
        else:
            labels = read_benchmark_labels(set_name)
        comparison = compare_model(arguments.model, set_name, labels, backend)
        reference, threshold = EXPOSURE_CUTOFFS[set_name]
        print_scores(f"{set_name} ({backend}), exposed from {threshold} on {reference}", comparison)
        if set_name == "casp11":
            print_scores_by_chain_count(comparison, labels.ids)


if __name__ == "__main__":
    main()
