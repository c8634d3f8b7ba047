"""Singh & Ahmad 2009: a network trained on HOA-normalised areas against one trained on ESA-normalised areas.

Threefold cross-validation by cluster. Each fold's HOA is built without the entries that contain a test chain
or a homologue of one. Writes their Table 4 and Figure 6 for each set of chains and each rule.
"""

import shutil
import tempfile
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from scipy import stats

import triasa
from training_data import (
    build_corpus_dataset,
    create_argument_parser,
    format_markdown_table,
    load_pssm_domains,
)
from triasa.core.contexts import AMINO_ACIDS
from triasa.datasets.selection import SplitOptions
from triasa.evaluation.metrics import compute_area_scores, compute_mean_score
from triasa.formats.tables.writer import write_table
from triasa.homology.clustering import assign_clusters_to_splits
from triasa.prediction.network import WindowInputs
from triasa.reference import Reference
from triasa.training.examples import Examples
from triasa.training.network import fit_network
from triasa.training.window import DEFAULT_EPOCH_COUNT, DEFAULT_HIDDEN_SIZE

FOLD_COUNT = 3
SETTINGS_BY_RULE = {
    "paper": {"floor": 0, "fallback": "esa"},
    "floor": {"floor": 0.75, "fallback": "terminus"},
}
LOSSES = ("squared", "absolute")  # the paper's, and that of the shipped models


def build_fold_references(database_path, test_chains, cluster_by_id):
    """Return the HOA reference under each rule, from a copy of the database without the test clusters."""
    test_clusters = {cluster_by_id.get(chain.id.partition(":")[0]) for chain in test_chains}
    entry_ids = {chain.entry_id for chain in test_chains}
    entry_ids |= {
        chain_id.rpartition("_")[0] for chain_id, cluster in cluster_by_id.items() if cluster in test_clusters
    }
    references = {}
    with tempfile.TemporaryDirectory() as directory:
        database = triasa.connect(shutil.copy(database_path, Path(directory, "fold.duckdb")))
        database.remove(entry_ids)
        for rule, settings in SETTINGS_BY_RULE.items():
            database.settings(**settings)
            table_path = Path(directory, f"{rule}.tsv")
            write_table(database.arrow("SELECT context, max_asa FROM reference"), table_path)
            references[rule] = Reference(table_path).values
    return references


def cross_validate(database_path, examples, cluster_by_id):
    """Return each residue's maximum area by rule, and its predicted area by rule and loss."""
    inputs, contexts = WindowInputs(examples.batch), examples.batch.contexts
    clusters = [chain.cluster for chain in examples.chains]
    folds = assign_clusters_to_splits(clusters, [1 / FOLD_COUNT] * FOLD_COUNT, seed=0)
    max_asa = {rule: np.zeros(len(contexts)) for rule in ("esa", *SETTINGS_BY_RULE)}
    predicted = {(rule, loss): np.zeros(len(contexts)) for rule in max_asa for loss in LOSSES}
    for fold in range(FOLD_COUNT):
        is_test = examples.repeat_per_residue(folds == fold)
        test_chains = [examples.chains[index] for index in np.flatnonzero(folds == fold)]
        references = build_fold_references(database_path, test_chains, cluster_by_id)
        references["esa"] = Reference("ahmad").values
        for rule, loss in predicted:
            targets = np.where(is_test, np.nan, examples.compute_rsa(references[rule]))[:, None]
            network = fit_network(
                inputs,
                targets,
                loss=loss,
                hidden_size=DEFAULT_HIDDEN_SIZE,
                epoch_count=DEFAULT_EPOCH_COUNT,
                seed=fold,
            )
            max_asa[rule][is_test] = references[rule][contexts[is_test]]
            predicted[rule, loss][is_test] = network.predict(inputs)[is_test, 0] * max_asa[rule][is_test]
    return max_asa, predicted


def compute_table_4(aa, observed, esa_result, hoa_result):
    """Each result is a pair of per-residue arrays: the maximum area and the predicted area."""
    masks = {letter: aa == code for code, letter in enumerate(AMINO_ACIDS)} | {"all": aa >= 0}
    rows = []
    for name, mask in masks.items():
        row = {"residue": name, "n": int(mask.sum())}
        for label, (max_asa, predicted) in (("ESA", esa_result), ("HOA", hoa_result)):
            for unit, divisor in (("RSA %", max_asa[mask] / 100), ("Å²", 1)):
                x, y = observed[mask] / divisor, predicted[mask] / divisor
                row[f"MAE {unit} {label}"] = np.abs(x - y).mean()
                row[f"r {unit.removesuffix(' %')} {label}"] = np.corrcoef(x, y)[0, 1]
        errors = [np.abs(predicted - observed)[mask] for _, predicted in (esa_result, hoa_result)]
        row |= {"p t-test": stats.ttest_ind(*errors).pvalue, "p u-test": stats.mannwhitneyu(*errors).pvalue}
        rows.append(row)
    return rows


def plot_figure_6(rows, title, path):
    figure = Figure(figsize=(8, 3), layout="constrained")
    axes, x = figure.subplots(), np.arange(len(rows))
    for offset, metric, sign, colour in ((-0.2, "MAE", -1, "#0072B2"), (0.2, "r", 1, "#E69F00")):
        gains = [100 * sign * (row[f"{metric} Å² HOA"] / row[f"{metric} Å² ESA"] - 1) for row in rows]
        axes.bar(x + offset, gains, 0.4, label=f"{metric} in Å²", color=colour)
    axes.axhline(0, color="black", linewidth=0.8)
    axes.set(
        xticks=x, xticklabels=[row["residue"] for row in rows], ylabel="HOA better than ESA (%)", title=title
    )
    axes.legend(frameon=False)
    figure.savefig(path, dpi=110)


def compare_targets(set_name, examples, max_asa_by_rule, predictions, output_directory):
    """Yield a summary row for each rule and loss, and write Table 4 and Figure 6 for the squared loss."""
    asa, batch = examples.concatenate_field("asa"), examples.batch
    mask = np.isfinite(asa / max_asa_by_rule["esa"])
    observed, contexts, protein_index = (
        asa[mask].astype(float),
        batch.contexts[mask],
        batch.sequence_index[mask],
    )
    for rule, loss in predictions:
        predicted, baseline = predictions[rule, loss][mask], predictions["esa", loss][mask]
        max_asa = max_asa_by_rule[rule][mask]
        scores = compute_area_scores(protein_index, observed, predicted, "asa")
        scores |= compute_area_scores(protein_index, observed / max_asa, predicted / max_asa, "rsa")
        row = {
            "chains": set_name,
            "loss": loss,
            "target": rule,
            "MAE %": f"{100 * scores['mae_rsa'].value:.1f}",
        }
        row |= {"r RSA": f"{scores['r_rsa'].value:.3f}", "MAE Å²": f"{scores['mae_asa'].value:.2f}"}
        row |= {"r Å²": f"{scores['r_asa'].value:.3f}", "gain Å² (95%)": "", "contexts improved": ""}
        if rule != "esa":
            gains = np.abs(baseline - observed) - np.abs(predicted - observed)
            row["gain Å² (95%)"] = "{:.2f} ({:.2f} to {:.2f})".format(
                *compute_mean_score(protein_index, gains)
            )
            row["contexts improved"] = f"{(np.bincount(contexts, gains)[np.unique(contexts)] > 0).mean():.1%}"
        if rule != "esa" and loss == "squared":
            esa_result = max_asa_by_rule["esa"][mask], baseline
            table = compute_table_4(batch.aa[mask], observed, esa_result, (max_asa, predicted))
            plot_figure_6(
                table, f"{set_name}, {rule} rule", output_directory / f"figure-6-{set_name}-{rule}.png"
            )
            cells = [{column: format_cell(column, value) for column, value in line.items()} for line in table]
            (output_directory / f"table-4-{set_name}-{rule}.md").write_text(
                format_markdown_table(cells), "utf-8"
            )
        yield row


def format_cell(column, value):
    return format(value, ".2g" if column.startswith("p ") else ".2f") if isinstance(value, float) else value


def main():
    parser = create_argument_parser(__doc__)
    parser.add_argument(
        "-o", "--output", type=Path, required=True, help="a directory for the tables and figures"
    )
    arguments = parser.parse_args()
    arguments.output.mkdir(parents=True, exist_ok=True)
    dataset = build_corpus_dataset(arguments.db, SplitOptions(test=0))
    examples_by_set = {
        "pssm": Examples.from_chains(*load_pssm_domains(arguments.db)),
        "blosum62": Examples.from_chains(dataset.chains),
    }
    rows = []
    for set_name, examples in examples_by_set.items():
        print(f"{set_name}: {len(examples.chains):,} chains, {len(examples.batch.aa):,} residues")
        max_asa_by_rule, predictions = cross_validate(arguments.db, examples, dataset.clusters)
        rows += compare_targets(set_name, examples, max_asa_by_rule, predictions, arguments.output)
    print(format_markdown_table(sorted(rows, key=lambda row: LOSSES.index(row["loss"]))))


if __name__ == "__main__":
    main()
