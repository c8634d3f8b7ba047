"""Buried areas against PISA's ABSA, which wwPDB's mmCIF files state for each assembly.

python scripts/compare_with_pisa.py [--every N] [-o TABLE.csv]

PISA treats each ligand as a molecule of its own, so ABSA includes the area around ligands. The script
compares ABSA with the total of `triasa interface --summary`, which is protein only, and with the same
calculation when each chain and each ligand is a side.
"""

import argparse
from pathlib import Path

import gemmi
import numpy as np
import pandas as pd

import corpus
from triasa.core.errors import InputError
from triasa.formats.structure.reader import read_cif_block, read_structure
from triasa.geometry.area import compute_buried_areas
from triasa.measurement.assemblies import build_assembly
from triasa.measurement.interfaces import tabulate_interface_pairs
from triasa.measurement.options import SHIELDING_KINDS, MeasurementOptions
from triasa.measurement.pipeline import get_required_details
from triasa.measurement.residue_kinds import ResidueKind
from triasa.measurement.selection import select_atoms

OUTLIER_LIMIT = 0.15  # relative difference


def read_pisa_areas(data):
    """PISA's buried area (ABSA) and surface area (SSA) in Å², by assembly id."""
    block = read_cif_block(data, "mmcif", ["pdbx_struct_assembly_prop"])
    areas = {}
    for row in block.find("_pdbx_struct_assembly_prop.", ["biol_id", "type", "value"]):
        areas.setdefault(row.str(0), {})[row.str(1).split(" ")[0]] = gemmi.cif.as_number(row.str(2))
    return {
        id: (values["ABSA"], values.get("SSA")) for id, values in areas.items() if values.get("ABSA", 0) > 0
    }


def measure_with_ligands(assembly, radii):
    """The area buried between all pairs of chains and ligands, with and without single-atom ions."""
    selection = select_atoms(assembly, MeasurementOptions(shield=SHIELDING_KINDS, radii=radii))
    is_ligand = selection.kinds == ResidueKind.LIGAND
    sides = np.where(
        is_ligand, len(assembly.topology.chain_ids) + np.cumsum(is_ligand), selection.chain_index
    )
    groups = selection.repeat_per_atom(sides)
    is_ion = selection.repeat_per_atom(is_ligand & (selection.atom_counts == 1))
    coordinates = selection.take_coordinates(assembly.coordinates[0])
    areas, _, buried = compute_buried_areas(coordinates, selection.radii, groups, groups)
    arguments = (values[~is_ion] for values in (coordinates, selection.radii, groups, groups))
    return {
        "without_ions": compute_buried_areas(*arguments)[2].areas.sum(),
        "with_ligands": buried.areas.sum(),
        "surface_area": areas.sum(),
        "ligand_count": int(is_ligand.sum()),
        "ion_count": int(is_ion.sum()),
    }


def classify_difference(row):
    """The first description that fits, within OUTLIER_LIMIT."""

    def matches_absa(area):
        return abs(area / row.absa - 1) <= OUTLIER_LIMIT

    if matches_absa(row.with_ligands):
        return "agrees"
    if matches_absa(row.surface_area):
        return "ABSA is the surface area"
    if matches_absa(row.protein_only) and row.ligand_count > row.ion_count:
        return "ABSA matches the protein alone"
    if row.ion_count and (matches_absa(row.without_ions) or row.without_ions < row.absa < row.with_ligands):
        return "ABSA has less area for ions"
    if row.protein_only < row.absa < row.with_ligands:
        return "ABSA has less area for other ligands"
    return "unexplained"


def compare_entry(path, radii="dssp"):
    """One row for each assembly that has an ABSA."""
    data = path.read_bytes()
    structure = read_structure(data, "mmcif", get_required_details())
    for assembly_id, (absa, ssa) in read_pisa_areas(data).items():
        try:
            assembly = build_assembly(structure, assembly_id)
        except InputError as error:
            print(f"{path.stem}: {error}")
            continue
        pairs, omissions = tabulate_interface_pairs(assembly, MeasurementOptions(radii=radii))
        yield {
            "entry_id": path.stem,
            "assembly": assembly_id,
            "absa": absa,
            "ssa": ssa,
            "nucleotide_count": omissions.nucleotides,
            "protein_only": pairs["buried_area"].sum(),
        } | measure_with_ligands(assembly, radii)


def compare_corpus(step=1, radii="dssp"):
    paths = sorted(corpus.get_structure_directory().glob("*.cif"))[::step]
    return pd.DataFrame([row for path in paths for row in compare_entry(path, radii)])


def print_agreement(label, rows, column):
    ratios = rows[column] / rows.absa
    within = [
        f"{(abs(ratios - 1) <= limit).mean():.1%} within {limit:.0%}" for limit in (0.05, OUTLIER_LIMIT)
    ]
    print(
        f"{label}: {len(rows)} assemblies, median ratio {ratios.median():.3f}, "
        f"Spearman {rows[column].rank().corr(rows.absa.rank()):.3f}, {', '.join(within)}"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--every", type=int, default=1, help="use every Nth entry")
    parser.add_argument("--radii", default="dssp")
    parser.add_argument("-o", "--output", type=Path)
    arguments = parser.parse_args()
    table = compare_corpus(arguments.every, arguments.radii)
    if arguments.output:
        table.to_csv(arguments.output, index=False)
    print(f"{table.entry_id.nunique()} entries")
    is_protein_only = table.ligand_count + table.nucleotide_count == 0
    print_agreement("No ligand, interface --summary", table[is_protein_only], "protein_only")
    print_agreement("With ligands, interface --summary", table[~is_protein_only], "protein_only")
    print_agreement("With ligands, each ligand a side", table[~is_protein_only], "with_ligands")
    has_no_ion = ~is_protein_only & (table.ion_count == 0)
    print_agreement("With ligands but no ion, each ligand a side", table[has_no_ion], "with_ligands")
    differences = table.apply(classify_difference, axis=1)
    for description, rows in table.groupby(differences):
        print(f"{description}: {len(rows)}, such as {', '.join(rows.entry_id.unique()[:8])}")
    print(table[differences == "unexplained"].round().to_string(index=False))


if __name__ == "__main__":
    main()
