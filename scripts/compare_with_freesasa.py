"""Residue areas with `--radii protor` against FreeSASA's defaults, on every tenth PDB file of the corpus.

Usage: python scripts/compare_with_freesasa.py. It needs the freesasa package.
"""

import io

import freesasa
import numpy as np

import corpus
import triasa
from triasa.core.scales import THREE_LETTER


def main() -> None:
    freesasa.setVerbosity(freesasa.silent)
    residue_names = {name.upper() for name in THREE_LETTER.values()}
    actual, expected, file_count = [], [], 0
    for path in sorted(corpus.get_structure_directory().glob("*.pdb"))[::10]:
        text = path.read_text()
        lines = [line for line in text.splitlines(keepends=True) if line.startswith("ATOM")]
        # The programs select the same atoms only without nucleotides, alternates and further models.
        if "\nMODEL" in text or any(line[17:20] not in residue_names or line[16] != " " for line in lines):
            continue
        rows = triasa.rsa(io.StringIO("".join(lines)), radii="protor", on_error=lambda message: None)
        areas = freesasa.calc(freesasa.Structure(str(path))).residueAreas()
        if len(rows) == sum(map(len, areas.values())):
            file_count += 1
            actual += list(rows.asa)
            expected += [areas[row.chain][f"{row.resnum}{row.icode}"].total for row in rows.itertuples()]
    differences = np.abs(np.subtract(actual, expected))
    print(f"{file_count} files, {len(actual):,} residues; ratio of totals {sum(actual) / sum(expected):.4f}")
    print(f"absolute difference: mean {differences.mean():.2f}, 99% {np.quantile(differences, 0.99):.1f} Å²")


if __name__ == "__main__":
    main()
