"""Train variants of an ESM model, and score each on the validation chains.

A variant is a JSON object with the fields of `TrainingConfig` to change, such as '{"block_count": 3}'.
"""

import argparse
import json
import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from score_esm_models import compare_model, read_validation_labels
from train_esm_models import DATASET_DIRECTORY, train_config
from triasa.datasets.dataset import read_dataset
from triasa.evaluation.comparison import build_score_table
from triasa.training.esm.config import TRAINING_CONFIGS


def score_variant(variant, model_name, dataset_directory):
    dataset = read_dataset(dataset_directory)
    config = TRAINING_CONFIGS[model_name]._replace(**json.loads(variant))
    with TemporaryDirectory() as temporary_directory:
        model_directory = Path(temporary_directory, "model")
        train_config(dataset, config, model_directory)
        comparison = compare_model(model_directory, "validation", read_validation_labels(dataset))
    return {row["metric"]: row["value"] for row in build_score_table(comparison).to_pylist()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", choices=TRAINING_CONFIGS)
    parser.add_argument("variants", nargs="+")
    parser.add_argument("--dataset", type=Path, default=DATASET_DIRECTORY)
    parser.add_argument("--workers", type=int, default=1, help="variants that are trained at once")
    arguments = parser.parse_args()
    score = partial(score_variant, model_name=arguments.model, dataset_directory=arguments.dataset)
    with ProcessPoolExecutor(arguments.workers, multiprocessing.get_context("spawn")) as executor:
        for variant, scores in zip(arguments.variants, executor.map(score, arguments.variants), strict=True):
            print(variant, scores, flush=True)


if __name__ == "__main__":
    main()
