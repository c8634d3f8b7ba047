"""Synthetic structures that cover every DSSP state, and mkdssp 4's stored output for them.

To regenerate folds.json, run this file with tests/ and scripts/ on PYTHONPATH and MKDSSP naming mkdssp 4.
"""

import json
from pathlib import Path

import numpy as np

import mkdssp_oracle
from support.structures import HELIX, Atom, build_peptide, format_pdb

STORED_OUTPUT_PATH = Path(__file__).with_suffix(".json")
# mkdssp refuses a PDB file without these records.
PDB_HEADER = "HEADER    PEPTIDE\nCRYST1    1.000    1.000    1.000  90.00  90.00  90.00 P 1           1\n"
TITLE_LINE_COUNT = 6  # the banner, the reference and the four PDB records

_PARALLEL_TORSIONS = (-119, 113)
_STRAND_SHIFT = (-0.627, 2.855, -3.807)  # Å; along the first C=O
_HAIRPIN_TORSIONS = [(-139, 135)] * 5 + [(60, -120), (-80, 0)] + [(-139, 135)] * 5
_COMMON_TORSIONS = np.array([HELIX, (-49, -26), (-57, -70), (-75, 145), (-130, 140), (-90, 0), (57, 40)])


def _build_parallel_sheet(sequence, strand_count=2):
    return [
        atom
        for index, chain in enumerate("ABC"[:strand_count])
        for atom in build_peptide(
            sequence, chain, angles=_PARALLEL_TORSIONS, shift=np.multiply(_STRAND_SHIFT, index)
        )
    ]


def _insert_bulge(atoms, resnum):
    """Insert a residue after `resnum` of chain A, outside the plane of the sheet."""
    xyz = {atom.name: np.array(atom.xyz) for atom in atoms if (atom.chain, atom.resnum) == ("A", resnum)}
    normal = np.cross(xyz["O"] - xyz["C"], xyz["CA"] - xyz["C"])
    normal /= np.linalg.norm(normal)
    positions = {
        "N": xyz["C"] + 2 * normal,
        "CA": xyz["CA"] + 3 * normal,
        "C": xyz["C"] + normal,
        "O": xyz["O"] + normal,
    }
    inserted = [Atom(name, "GLY", "A", resnum, tuple(position), "A") for name, position in positions.items()]
    return sorted(atoms + inserted, key=lambda atom: (atom.chain, atom.resnum, atom.icode))


def _build_random_chain(seed):
    """Runs of common torsions, with noise. The chain may intersect itself."""
    random = np.random.RandomState(seed)  # its stream is the same in every NumPy version
    indices = np.repeat(random.randint(len(_COMMON_TORSIONS), size=40), random.randint(1, 6, size=40))[:40]
    sequence = "".join(random.choice(list("ACDEFGHIKLMNPQRSTVWY"), 40))
    return build_peptide(sequence, angles=_COMMON_TORSIONS[indices] + random.normal(0, 7, (40, 2)))


def build_folds():
    """PDB text by name."""
    helix = build_peptide("ACDEFGHIKLMNPQRSTVWY", angles=HELIX)
    hairpin = build_peptide("KVTVTGNKTVTV", angles=_HAIRPIN_TORSIONS)
    bridge_torsions = [*_HAIRPIN_TORSIONS[:5], (55, 38), (78, 0), *_HAIRPIN_TORSIONS[7:]]
    atoms_by_name = {
        "alpha helix": helix,
        "helix with a break": [atom for atom in helix if atom.resnum != 10],
        "3-10 helix": build_peptide("A" * 10, angles=(-49, -26)),
        "pi helix": build_peptide("A" * 10, angles=(-57, -70)),
        "polyproline": build_peptide("APPAPPAPPA", angles=(-75, 145)),
        "hairpin": hairpin,
        "isolated bridge": build_peptide("KVTVTNGKTVTV", angles=bridge_torsions),
        "parallel sheet": _build_parallel_sheet("AVAVAVAVAV"),
        "three strands": _build_parallel_sheet("AVAVAV", 3),
        "parallel bulge": _insert_bulge(_build_parallel_sheet("AVAVAVAVAV"), 5),
        "hairpin bulge": _insert_bulge(hairpin, 3),
        "gap too wide for a bulge": _build_parallel_sheet("AVAVAPAVAV"),
        **{f"random chain {seed}": _build_random_chain(seed) for seed in range(5)},
    }
    return {name: PDB_HEADER + format_pdb(atoms) for name, atoms in atoms_by_name.items()}


def compute_mkdssp_outputs():
    """The lines of mkdssp's classic output from the totals on, by name."""
    return {
        name: mkdssp_oracle.run_mkdssp(pdb).splitlines()[TITLE_LINE_COUNT:]
        for name, pdb in build_folds().items()
    }


def load_stored_outputs():
    return json.loads(STORED_OUTPUT_PATH.read_text())


if __name__ == "__main__":
    STORED_OUTPUT_PATH.write_text(json.dumps(compute_mkdssp_outputs(), indent=0) + "\n")
