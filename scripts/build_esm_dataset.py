"""Build the data set of the shipped esm-fast model from the corpus."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree

import corpus
from train_esm_models import DATASET_DIRECTORY
from training_data import CACHE_DIRECTORY, create_argument_parser, load_exports, read_benchmark_sequences
from triasa.cli.messages import show_progress
from triasa.datasets.dataset import write_dataset
from triasa.datasets.filters import Filters, filter_chains
from triasa.datasets.selection import SplitOptions, build_dataset
from triasa.files.atomic import write_directory_atomically

FILTERS = Filters(max_resolution=3.0, max_r_factor=0.3, min_complete=0.8)
SPLIT_OPTIONS = SplitOptions(identity=0.9, validation=0, test=0)
# The homology clusters of these chains are held out. They are fixed so that releases can be compared.
VALIDATION_CHAINS_PATH = Path(__file__).with_name("esm_validation_chains.txt")
INTERFACE_DISTANCE = 9  # Å between alpha carbons


def mask_interface(chain, dssp_path):
    """Remove the labels near other chains, because a DSSP file gives the areas in the complex."""
    lines = dssp_path.read_text("latin-1").partition("  #  RES")[2].splitlines()[1:]
    rows = [line for line in lines if line.strip() and line[13] != "!"]
    coordinates = np.array([[float(row[start : start + 7]) for start in (115, 122, 129)] for row in rows])
    in_chain = np.array([row[11].strip() == chain.chain for row in rows])
    distances, _ = KDTree(coordinates[~in_chain]).query(coordinates[in_chain])
    return replace(chain, asa=np.where(distances < INTERFACE_DISTANCE, np.float32("nan"), chain.asa))


def main():
    arguments = create_argument_parser(__doc__).parse_args()
    with show_progress("Searching") as progress:
        dataset = build_dataset(
            filter_chains(*load_exports(arguments.db), FILTERS),
            split_options=SPLIT_OPTIONS,
            excluded_sequences=read_benchmark_sequences(),
            cache_directory=CACHE_DIRECTORY,
            progress=progress,
        )
    validation_clusters = {dataset.clusters[id] for id in VALIDATION_CHAINS_PATH.read_text().split()}
    dssp_paths = {path.stem: path for path in corpus.get_dssp_directory().rglob("*.dssp")}
    chains = {
        chain.id: replace(
            chain if chain.is_lone else mask_interface(chain, dssp_paths[chain.entry_id]),
            split="validation" if chain.cluster in validation_clusters else "train",
        )
        for chain in dataset.templates
    }
    dataset = replace(dataset, chains=[chains[c.id] for c in dataset.chains], templates=list(chains.values()))
    with write_directory_atomically(DATASET_DIRECTORY) as directory:
        write_dataset(dataset, directory)


if __name__ == "__main__":
    main()
