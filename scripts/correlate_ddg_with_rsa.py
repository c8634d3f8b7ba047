"""Print the correlation of S669's ΔΔG with the RSA of the mutated residue, under each reference.

Confidence intervals resample whole proteins, because the mutations of one protein are not independent.
"""

import numpy as np
import pandas as pd

import corpus
import triasa
from triasa.reference.maxima import NAMES

BASELINE = "tien"
RESAMPLE_COUNT = 2000


def format_interval(values, sign=""):
    low, high = np.percentile(values, [2.5, 97.5])
    return f"{low:{sign}.3f} to {high:{sign}.3f}"


def main():
    directory = corpus.get_context_directory() / "s669"
    rows = triasa.annotate_variants(directory / "s669.csv", directory / "structures")
    rows = rows[rows.status == "ok"].reset_index(drop=True)
    # The areas of `naccess` are for other radii.
    names = [name for name in NAMES if name != "naccess"]
    predictors = pd.DataFrame(
        {name: triasa.Reference(name).to_rsa(rows.asa, contexts=rows.context) for name in names}
        | {"area in Å², not normalised": rows.asa}
    )

    def correlate_rows(indices):
        return np.corrcoef(rows.score.to_numpy()[indices], predictors.to_numpy()[indices].T)[0, 1:]

    generator = np.random.default_rng(0)
    proteins = list(rows.groupby("pdbid").indices.values())
    resamples = generator.integers(len(proteins), size=(RESAMPLE_COUNT, len(proteins)))
    correlations = pd.DataFrame(
        [correlate_rows(np.concatenate([proteins[index] for index in resample])) for resample in resamples],
        columns=predictors.columns,
    )
    print(f"{len(rows)} mutations in {len(proteins)} proteins\n")
    print(
        f"| Reference | Pearson r | 95% interval | Difference from `{BASELINE}`, 95% interval | Spearman ρ |"
    )
    print("| --- | --- | --- | --- | --- |")
    for name, values in predictors.items():
        difference = (
            "" if name == BASELINE else format_interval(correlations[name] - correlations[BASELINE], "+")
        )
        cells = [
            f"`{name}`" if name in names else name,
            f"{rows.score.corr(values):.3f}",
            format_interval(correlations[name]),
            difference,
            f"{rows.score.corr(values, method='spearman'):.3f}",
        ]
        print(f"| {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
