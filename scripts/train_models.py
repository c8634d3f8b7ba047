"""Retrain the shipped lookup, window and balanced models from the corpus, in place."""

import shutil
from dataclasses import replace

from training_data import (
    build_corpus_dataset,
    create_argument_parser,
    load_pssm_domains,
    read_benchmark_sequences,
)
from triasa.datasets.dataset import Dataset
from triasa.datasets.selection import SplitOptions
from triasa.files.atomic import write_directory_atomically
from triasa.files.manifest import read_manifest, write_manifest
from triasa.homology.clustering import assign_clusters_to_splits, find_homologues
from triasa.prediction.balanced import SHARED_TEMPLATES_KEY
from triasa.prediction.model import MANIFEST_FILE
from triasa.prediction.registry import SHIPPED_MODELS_DIRECTORY
from triasa.prediction.templates import TEMPLATES_FILE
from triasa.reference import Reference
from triasa.training.registry import train_model

MODEL_NAMES = ("lookup", "window", "balanced", "window-pssm", "balanced-pssm")
# Not hoa, because some of its maxima come from homologues of the test proteins.
REFERENCE_BY_KIND = {"lookup": "ahmad", "window": "ahmad", "balanced": "chothia"}
HIDDEN_SIZE_BY_KIND = {"window": 16}  # more accurate on the validation chains than the paper's 3


def build_domain_dataset(database_path, templates):
    domains, profile_source = load_pssm_domains(database_path)
    excluded = find_homologues([domain.sequence for domain in domains], read_benchmark_sequences())
    domains = [domain for index, domain in enumerate(domains) if index not in excluded]
    splits = assign_clusters_to_splits([domain.cluster for domain in domains], [0.85, 0.15], seed=0)
    chains = [
        replace(domain, split="validation" if split else "train")
        for domain, split in zip(domains, splits, strict=True)
    ]
    return Dataset(chains, templates, {}), profile_source


def share_template_library(directory):
    """Replace the model's template library by a pointer to that of `balanced`, which has the same chains."""
    (directory / TEMPLATES_FILE).unlink()
    manifest = read_manifest(directory / MANIFEST_FILE) | {SHARED_TEMPLATES_KEY: "balanced"}
    write_manifest(directory / MANIFEST_FILE, manifest, manifest["format_version"])


def main():
    parser = create_argument_parser(__doc__)
    parser.add_argument("--models", nargs="+", choices=MODEL_NAMES, default=MODEL_NAMES)
    arguments = parser.parse_args()
    if ("balanced" in arguments.models) != ("balanced-pssm" in arguments.models):
        parser.error("--models must name both balanced and balanced-pssm, or neither: they share templates")
    corpus_dataset = build_corpus_dataset(arguments.db, SplitOptions(test=0))
    for name in arguments.models:
        kind, _, pssm_suffix = name.partition("-")
        dataset, profile_source = corpus_dataset, None
        if pssm_suffix:
            dataset, profile_source = build_domain_dataset(arguments.db, corpus_dataset.templates)
        elif kind == "balanced":
            dataset = build_corpus_dataset(arguments.db, SplitOptions(test=0, cull="length-class"))
        new_directory = SHIPPED_MODELS_DIRECTORY / f"{name}.new"
        with write_directory_atomically(new_directory) as directory:
            reference, hidden_size = Reference(REFERENCE_BY_KIND[kind]), HIDDEN_SIZE_BY_KIND.get(kind)
            train_model(
                kind, dataset, directory, reference=reference, profiles=profile_source, hidden=hidden_size
            )
            if name == "balanced-pssm":
                share_template_library(directory)
        shutil.rmtree(SHIPPED_MODELS_DIRECTORY / name, ignore_errors=True)
        new_directory.rename(SHIPPED_MODELS_DIRECTORY / name)
        lengths = [len(chain.sequence) for chain in dataset.get_split("train")]
        print(f"{name}: {len(lengths):,} training chains, {sum(lengths):,} residues")


if __name__ == "__main__":
    main()
