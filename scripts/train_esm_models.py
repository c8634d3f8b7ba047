"""Retrain a shipped ESM model in place, on the data set of build_esm_dataset.py."""

import argparse
import shutil
from pathlib import Path

import corpus
from triasa.cli.messages import show_progress
from triasa.core.arguments import ignore_progress
from triasa.datasets.dataset import read_dataset
from triasa.files.atomic import write_directory_atomically
from triasa.prediction.registry import SHIPPED_MODELS_DIRECTORY
from triasa.reference import Reference
from triasa.training.esm.config import TRAINING_CONFIGS

DATASET_DIRECTORY = corpus.CACHE / "esm-dataset"
EMBEDDING_DIRECTORY = corpus.CACHE / "esm"


def train_config(dataset, config, output_directory):
    from triasa.training.esm.pipeline import run_training

    with write_directory_atomically(output_directory) as directory, show_progress("Training") as progress:
        reference = Reference("ahmad")
        run_training(dataset, config, reference, directory, EMBEDDING_DIRECTORY, progress, ignore_progress)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", choices=TRAINING_CONFIGS)
    parser.add_argument("--dataset", type=Path, default=DATASET_DIRECTORY)
    arguments = parser.parse_args()
    model_directory = SHIPPED_MODELS_DIRECTORY / arguments.model
    new_directory = model_directory.with_suffix(".new")
    train_config(read_dataset(arguments.dataset), TRAINING_CONFIGS[arguments.model], new_directory)
    shutil.rmtree(model_directory)
    new_directory.rename(model_directory)


if __name__ == "__main__":
    main()
