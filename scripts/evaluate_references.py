"""Print the tables of docs/validation/references.md: each reference on entries that it was not built from.

Usage: python scripts/evaluate_references.py [--fold N]

Entries are split into ten folds by the MD5 of their id. One fold is held out of both the maxima and the fit
of the isolated tripeptide areas. Fold 0 is the test set; use another one to compare variants.
"""

import argparse

import numpy as np
import pandas as pd

import corpus
import triasa
import tripeptide_areas
from build_bundled_data import load_corpus
from training_data import format_markdown_table
from triasa.core.contexts import AMINO_ACIDS
from triasa.core.defaults import EXPOSURE_THRESHOLD
from triasa.core.scales import SCALES, THREE_LETTER
from triasa.report.stability import RULES, build_reference_query, compare_references

FOLD_COUNT = 10
LOW_CONFIDENCE_PLDDT = 50
PREVIOUS_RELEASE = "hoa@2027.1"


def build_reference_queries(connection, name, condition, samples, shrinkages):
    """By label, the query of each reference that is built from the entries that meet the SQL `condition`."""
    entry_ids = connection.sql(f"SELECT entry_id FROM entries WHERE {condition}").df().entry_id
    table = tripeptide_areas.fit_table(samples[samples.entry_id.isin(entry_ids)], shrinkages)
    connection.register(f"{name}_areas", table)
    connection.execute(f"""
        CREATE TEMP TABLE {name}_hoa AS SELECT context, count(*) AS n, max(asa) AS hoa FROM observations
        WHERE entry_id IN (SELECT entry_id FROM entries WHERE {condition}) GROUP BY context
    """)
    tables = {"hoa": f"FROM {name}_hoa", "tripeptide_areas": f"FROM {name}_areas"}
    queries = {
        f"`hoa`: fallback {rule.fallback}, floor {rule.floor}": build_reference_query(
            connection, rule, **tables
        )
        for rule in reversed(RULES)
    }
    return queries | {"`hpa`": f"SELECT context, q99 AS max_asa, 'hpa' AS source FROM {name}_areas"}


def summarise_rsa(areas, maxima):
    rsa = np.asarray(areas) / np.asarray(maxima)
    return {
        "Mean reference (Å²)": f"{np.mean(maxima):.1f}",
        "Residues above it": f"{np.mean(rsa > 1):.3%}",
        "Highest RSA": f"{rsa.max():.3f}",
    }


def print_table(title, rows):
    print(f"\n## {title}\n\n{format_markdown_table(rows)}", flush=True)


def evaluate_test_fold(connection, fold):
    is_test = f"md5_number_lower(entry_id) % {FOLD_COUNT} = {fold}"
    test_ids = connection.sql(f"SELECT entry_id FROM entries WHERE {is_test}").df().entry_id
    samples = tripeptide_areas.load_samples()
    training_samples = samples[~samples.entry_id.isin(test_ids)]
    shrinkages = tripeptide_areas.select_shrinkages(training_samples, ["q25", "q99"])
    training, *halves = (
        build_reference_queries(connection, name, condition, samples, shrinkages)
        for name, condition in {
            "training": f"NOT {is_test}",
            "first_half": "md5_number_lower(entry_id) % 2 = 0",
            "second_half": "md5_number_lower(entry_id) % 2 = 1",
        }.items()
    )
    rows = []
    for label in training:
        comparison = compare_references(connection, *(half[label] for half in halves))
        rows.append({"Reference": label, "Halves differ": f"{comparison['percent_different']:.2f}%"})
    print_table("Inner contexts that differ by over 10% between two halves of the corpus", rows)

    maxima = {
        label: connection.sql(query).df().set_index("context").max_asa for label, query in training.items()
    }
    maxima |= {f"`{name}`": triasa.Reference(name).table().set_index("context").max_asa for name in SCALES}
    test_residues = connection.sql(f"""
        SELECT entry_id, context, asa, precomputed FROM observations JOIN entries USING (entry_id)
        WHERE {is_test}
    """).df()
    is_terminal = test_residues.context.str.contains(".", regex=False)
    subsets = {
        "inner": test_residues[~is_terminal],
        "terminal": test_residues[is_terminal],
        "inner, measured from coordinates,": test_residues[~is_terminal & ~test_residues.precomputed],
    }
    for kind, residues in subsets.items():
        print_table(
            f"{len(residues):,} {kind} residues of {residues.entry_id.nunique():,} held-out entries",
            [
                {"Reference": label, **summarise_rsa(residues.asa, residues.context.map(values))}
                for label, values in maxima.items()
            ],
        )


def evaluate_low_confidence_regions():
    paths = sorted((corpus.get_context_directory() / "predicted").glob("AF-*"))
    residues = triasa.rsa(paths, include="confidence", jobs=1)
    residues = residues[residues.plddt < LOW_CONFIDENCE_PLDDT]
    print_table(
        f"{len(residues):,} residues with pLDDT below {LOW_CONFIDENCE_PLDDT}, "
        f"in {residues.entry_id.nunique()} of {len(paths)} AlphaFold models",
        [
            {
                "Reference": f"`{name}`",
                **summarise_rsa(residues.asa, triasa.Reference(name).max_asa(contexts=residues.context)),
            }
            for name in (PREVIOUS_RELEASE, "hoa", "hpa", "ahmad", "tien", "tien-empirical")
        ],
    )


def compare_with_previous_release(connection):
    """Print how the RSA of the corpus's observations moves, and how well it agrees with RSA by one scale."""
    areas = connection.sql("SELECT context, asa FROM observations").df()
    contexts = pd.Categorical(areas.context)
    old_rsa, new_rsa, tien_rsa = (
        areas.asa.to_numpy() / triasa.Reference(name).max_asa(contexts=contexts.categories)[contexts.codes]
        for name in (PREVIOUS_RELEASE, "hoa", "tien")
    )
    central_residues = np.array([context[1] for context in contexts.categories])[contexts.codes]
    masks = {"All": slice(None)} | {THREE_LETTER[aa]: central_residues == aa for aa in AMINO_ACIDS}
    rows = []
    for label, mask in masks.items():
        old, new = old_rsa[mask], new_rsa[mask]
        rows.append(
            {
                "Residue": label,
                "Unchanged": f"{np.mean(new == old):.1%}",
                "Mean change": f"{np.mean(new - old):+.4f}",
                "Moves by over 0.05": f"{np.mean(abs(new - old) > 0.05):.2%}",
                "Largest decrease": f"{np.max(old - new):.2f}",
                "Largest increase": f"{np.max(new - old):.2f}",
                "Crosses 0.25": f"{np.mean((old < EXPOSURE_THRESHOLD) != (new < EXPOSURE_THRESHOLD)):.2%}",
                "r with RSA by `tien`": f"{np.corrcoef(new, tien_rsa[mask])[0, 1]:.3f}",
            }
        )
    print_table(f"RSA of {len(areas):,} observations, from {PREVIOUS_RELEASE} to the bundled release", rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fold", type=int, choices=range(FOLD_COUNT), default=0)
    fold = parser.parse_args().fold
    with load_corpus().reading() as connection:
        evaluate_test_fold(connection, fold)
        compare_with_previous_release(connection)
    evaluate_low_confidence_regions()


if __name__ == "__main__":
    main()
