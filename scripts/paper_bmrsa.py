"""Wu et al. 2017 (BMRSA): the feature ablation of their Table 1, and CASP11.

The test chains were deposited from TEST_FROM; the training chains and all templates are older.
"""

from dataclasses import replace
from datetime import date

import numpy as np

import corpus
from training_data import (
    build_corpus_dataset,
    create_argument_parser,
    format_markdown_table,
    load_pssm_domains,
)
from triasa.core.arguments import ignore_progress
from triasa.core.defaults import EXPOSURE_THRESHOLD
from triasa.datasets.selection import SplitOptions
from triasa.evaluation.comparison import compare_predictions
from triasa.evaluation.metrics import compute_state_scores
from triasa.formats.tables.labels import read_labels
from triasa.prediction.features import NETWORK_FEATURES
from triasa.prediction.predictor import Predictor
from triasa.reference import Reference
from triasa.training.balanced import (
    build_template_library,
    compute_template_profiles,
    encode_state_labels,
    fit_classifier,
)
from triasa.training.examples import Examples
from triasa.training.local_structure import fit_out_of_fold

TEST_FROM = date(2008, 1, 1)
FULL_FEATURE_SET = "profile templates ss length"
FEATURE_SETS = [
    "profile",
    "profile atchley",
    "profile ss",
    "profile shape",
    "profile templates",
    "profile templates ss",
    "profile templates shape",
    FULL_FEATURE_SET,
]


def format_score_row(first_cell, protein_index, observed_exposed, predicted_exposed):
    scores = compute_state_scores(protein_index, observed_exposed, predicted_exposed)
    row = first_cell | {"chains": len(np.unique(protein_index))}
    row |= {name: f"{scores[name].value:.3f}" for name in ("sensitivity", "specificity", "gap", "mcc")}
    return row | {"accuracy (95%)": "{:.3f} ({:.3f} to {:.3f})".format(*scores["accuracy"])}


def run_ablation(chains, profile_source, templates, feature_sets):
    max_asa = Reference("chothia").values
    examples = Examples.from_chains(chains, profile_source)
    batch, is_test = examples.batch, examples.repeat_per_residue([chain.split == "test" for chain in chains])
    labels = encode_state_labels(examples.compute_rsa(max_asa), EXPOSURE_THRESHOLD)
    library = build_template_library(
        [chain for chain in templates if chain.split != "test"], EXPOSURE_THRESHOLD * max_asa
    )
    training_count = sum(chain.split != "test" for chain in chains)
    print(f"{training_count:,} training chains, {len(library.ids):,} templates\n")
    precomputed = {"templates": compute_template_profiles(library, chains, ignore_progress)}
    for name in NETWORK_FEATURES:
        if any(name in feature_set for feature_set in feature_sets):
            precomputed[name] = fit_out_of_fold(name, examples, ~is_test, seed=0)[1]
    observed = np.where(labels < 0, np.nan, labels)
    for feature_set in feature_sets:
        feature_names = feature_set.split()
        classifier = fit_classifier(
            batch, np.where(is_test, -1, labels), ~is_test, feature_names, precomputed
        )
        predicted = classifier.predict_probabilities(batch, precomputed) >= 0.5
        masks = {" + ".join(feature_names): is_test}
        if feature_set == FULL_FEATURE_SET:
            has_template = classifier.compute_template_mask(batch, precomputed)
            masks["… chains with a template"] = is_test & has_template
            masks["… residues that a template covers"] = is_test & precomputed["templates"].any(axis=1)
            masks["… chains without"] = is_test & ~has_template
        for name, mask in masks.items():
            yield format_score_row(
                {"features": name}, batch.sequence_index[mask], observed[mask], predicted[mask]
            )


def split_by_date(domains):
    """Later domains are the test set, except for homologues of earlier ones, which are dropped."""
    early_domains = [domain for domain in domains if domain.deposited < TEST_FROM]
    early_clusters = {domain.cluster for domain in early_domains}
    return early_domains + [
        replace(domain, split="test") for domain in domains if domain.cluster not in early_clusters
    ]


def score_casp11():
    labels = read_labels(corpus.DATA / "predict" / "casp11.csv.gz")
    for model in ("balanced", "window", "lookup"):
        result = compare_predictions(Predictor(model, reference="chothia"), labels)
        yield format_score_row(
            {"shipped model": model}, result.protein_index, result.observed_exposed, result.exposed
        )


def main():
    database_path = create_argument_parser(__doc__).parse_args().db
    dataset = build_corpus_dataset(
        database_path, SplitOptions(cull="length-class", validation=0, test_from=TEST_FROM)
    )
    domains, profile_source = load_pssm_domains(database_path)
    print("PSI-BLAST PSSMs:", end=" ")
    rows = run_ablation(split_by_date(domains), profile_source, dataset.templates, FEATURE_SETS)
    print(format_markdown_table(list(rows)), flush=True)
    print("The whole corpus, from sequence:", end=" ")
    rows = run_ablation(dataset.chains, None, dataset.templates, ["profile", FULL_FEATURE_SET])
    print(format_markdown_table(list(rows)), flush=True)
    print("CASP11, from sequence\n")
    print(format_markdown_table(list(score_casp11())))


if __name__ == "__main__":
    main()
