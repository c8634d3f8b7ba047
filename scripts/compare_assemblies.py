"""Areas in triasa's assemblies against areas in gemmi's, for every assembly of the corpus's mmCIF entries.

Usage: python scripts/compare_assemblies.py
"""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import gemmi
import numpy as np

import corpus
from triasa.core.errors import NoProteinError
from triasa.formats.structure.objects import convert_structure_object
from triasa.formats.structure.reader import read_structure
from triasa.measurement.assemblies import build_assembly
from triasa.measurement.options import DEFAULT_OPTIONS
from triasa.measurement.pipeline import get_required_details, measure_structure
from triasa.measurement.selection import select_atoms


def measure_in_spatial_order(structure) -> np.ndarray:
    """Residue areas, sorted by the position of CA: the two programs order and name the copies differently."""
    positions = structure.coordinates[0, select_atoms(structure).backbone_atoms[:, 1]]
    return measure_structure(structure, DEFAULT_OPTIONS)[0].asa[np.argsort(positions @ [1, np.e, np.pi])]


def compare_assemblies(path: Path) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield triasa's and gemmi's areas for each assembly that has protein."""
    structure = read_structure(path.read_bytes(), "mmcif", get_required_details())
    original = gemmi.read_structure(str(path))
    for assembly in original.assemblies:
        expected = original.clone()
        expected.transform_to_assembly(assembly.name, gemmi.HowToNameCopiedChain.AddNumber, merge_dist=0)
        try:
            actual = measure_in_spatial_order(build_assembly(structure, assembly.name))
        except NoProteinError:
            continue
        yield actual, measure_in_spatial_order(convert_structure_object(expected)[1])


def main() -> None:
    counts, largest_difference = Counter(), 0.0
    for path in sorted(corpus.get_structure_directory().glob("*.cif")):
        for actual, expected in compare_assemblies(path):
            counts["assemblies"] += 1
            if len(actual) != len(expected):
                print(f"{path.name}: {len(actual)} residues, but gemmi gives {len(expected)}")
                continue
            # Two residues with almost the same sort key can be swapped, so each is also compared by rank.
            differences = abs(np.sort(actual) - np.sort(expected))
            counts.update(residues=len(actual), identical=int((actual == expected).sum()))
            largest_difference = max(largest_difference, differences.max())
    print(dict(counts), f"largest difference between sorted areas: {largest_difference:.2f} Å²")


if __name__ == "__main__":
    main()
