"""Rebuild src/triasa/data/tripeptide_areas.csv from the coordinate files of the corpus.

Usage: python scripts/tripeptide_areas.py

An isolated tripeptide area is the area of a residue measured with only its two neighbours, in the
conformation that the three have in a crystal structure. Real chain ends are too few, so the contexts with an
absent neighbour are measured on the same tripeptides without that neighbour. An absent next residue is
replaced by an OXT at the position of its N.
"""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

import corpus
from triasa.api.measuring import MeasurementRun
from triasa.core.contexts import ABSENT, AMINO_ACIDS, SYMBOLS, UNKNOWN
from triasa.core.quality_rules import find_entry_rejections
from triasa.core.residue_names import N_SLOT, OTHER_SLOT
from triasa.core.resources import DATA
from triasa.core.structure import Details
from triasa.geometry.area import compute_atom_areas
from triasa.measurement.radii import assign_radii
from triasa.measurement.selection import select_atoms

CACHE_PATH = corpus.CACHE / "tripeptide-samples.parquet"
MAX_RESOLUTION = 2.5  # Å
SPACING = 40  # Å between isolated tripeptides, which are measured in one call
TERMINAL_STRIDE = 3  # every third tripeptide is also measured in each of the three terminal forms
COLUMNS = {
    "q25": ("asa", 0.25),
    "median": ("asa", 0.5),
    "q99": ("asa", 0.99),
    "side_chain_q99": ("side_chain_asa", 0.99),
}
# Candidate strengths of the shrinkage of an effect that depends on the central residue, in observations.
# Infinity leaves one effect per neighbour, shared by all central residues.
SHRINKAGES = (np.inf, 3000, 1000, 300, 100, 30)
VALIDATION_FRACTION = 0.2


def expand_ranges(starts, counts):
    return np.arange(counts.sum()) + np.repeat(starts - np.cumsum(counts) + counts, counts)


def measure_isolated(selection, coordinates, centres, has_previous, has_next):
    """The areas of the residues at `centres`, each alone with the given neighbours."""
    starts, counts = selection.residue_starts, selection.atom_counts
    units = [(centres, counts[centres])]
    units += [(centres - 1, counts[centres - 1])] if has_previous else []
    units += [(centres + 1, counts[centres + 1])] if has_next else []
    atoms = [expand_ranges(starts[residues], sizes) for residues, sizes in units]
    owners = [np.arange(len(centres)).repeat(sizes) for _, sizes in units]
    radii, is_side_chain = [selection.radii[part] for part in atoms], selection.is_side_chain[atoms[0]]
    if not has_next:
        oxygens = np.flatnonzero(selection.atom_slots == N_SLOT)[centres + 1]
        atoms.insert(1, oxygens)
        owners.insert(1, np.arange(len(centres)))
        glycine, slots = np.full(len(oxygens), SYMBOLS.index("G")), np.full(len(oxygens), OTHER_SLOT)
        radii.insert(1, assign_radii("dssp", selection.topology.atoms, oxygens, glycine, slots))
    measured_count = len(atoms[0]) + (0 if has_next else len(centres))
    side = int(np.ceil(len(centres) ** (1 / 3)))
    offsets = SPACING * np.column_stack(np.unravel_index(np.arange(len(centres)), (side,) * 3))
    offsets = offsets - coordinates[starts[centres]]
    owner = np.concatenate(owners)
    isolated = (coordinates[np.concatenate(atoms)] + offsets[owner]).astype(np.float32)
    areas = compute_atom_areas(isolated, np.concatenate(radii), measured_count=measured_count)
    absent = np.full(len(centres), ABSENT, np.uint8)
    return pd.DataFrame(
        {
            "prev_aa": selection.aa[centres - 1] if has_previous else absent,
            "aa": selection.aa[centres],
            "next_aa": selection.aa[centres + 1] if has_next else absent,
            "asa": np.bincount(owner[:measured_count], areas),
            "side_chain_asa": np.bincount(owners[0], areas[: len(is_side_chain)] * is_side_chain),
        }
    )


def measure_tripeptides(structure):
    """Every tripeptide of three complete standard residues, with the structure's header."""
    selection = select_atoms(structure)
    coordinates = selection.take_coordinates(structure.coordinates[0])
    is_valid = selection.complete == 1
    is_bonded = selection.bonded[1:-1] & selection.bonded[2:]
    centres = np.flatnonzero(is_valid[:-2] & is_valid[1:-1] & is_valid[2:] & is_bonded) + 1
    forms = [(centres, True, True)]
    forms += [
        (centres[k::TERMINAL_STRIDE], *ends)
        for k, ends in enumerate([(False, True), (True, False), (False, False)])
    ]
    samples = [measure_isolated(selection, coordinates, *form) for form in forms if len(form[0])]
    return (structure.header, samples), selection.omissions


def load_samples() -> pd.DataFrame:
    """entry_id, the three symbol codes, asa and side_chain_asa, for the entries that count. It is cached."""
    if not CACHE_PATH.exists():
        run = MeasurementRun(corpus.get_structure_directory(), on_error=print)
        # An entry in both formats is taken once.
        entries = {
            entry_id.partition(".")[0]: value
            for entry_id, value in run.map_structures(measure_tripeptides, Details.NONE)
        }
        headers = [
            {"entry_id": entry_id, "method": header.method, "resolution": header.resolution}
            for entry_id, (header, _) in entries.items()
        ]
        rejections = find_entry_rejections(pa.Table.from_pylist(headers), MAX_RESOLUTION, "none")
        frames = [
            frame.assign(entry_id=entry_id)
            for entry_id, (_, samples) in entries.items()
            if entry_id not in rejections
            for frame in samples
        ]
        pd.concat(frames, ignore_index=True).astype({"entry_id": "category"}).to_parquet(CACHE_PATH)
    return pd.read_parquet(CACHE_PATH)


def get_term_keys(rows: pd.DataFrame) -> list[tuple[np.ndarray, bool]]:
    """For each term of the model, each row's group and whether the term is shrunk.

    The terms are the central residue, each neighbour, and each neighbour by central residue. All are fitted
    separately for inner contexts and for each of the three terminal forms.
    """
    previous, aa, following = (
        rows[name].to_numpy().astype(np.int64) for name in ("prev_aa", "aa", "next_aa")
    )
    form, size = 2 * (previous == ABSENT) + (following == ABSENT), len(SYMBOLS)
    shared = [(form * size + symbols, False) for symbols in (aa, previous, following)]
    return shared + [((form * size + aa) * size + symbols, True) for symbols in (previous, following)]


def fit_quantile(samples: pd.DataFrame, column: str, level: float, shrinkage: float, rows: pd.DataFrame):
    """Predict a quantile of `column` for `rows`. Each term in turn takes the quantile of the residuals."""
    residuals, predicted = samples[column].to_numpy().copy(), np.zeros(len(rows))
    terms = list(zip(get_term_keys(samples), get_term_keys(rows), strict=True))
    shared, specific = terms[:3], terms[3:] if np.isfinite(shrinkage) else []
    # The central residue comes last too, so that each one's quantile holds after the shrinkage.
    for (keys, is_shrunk), (row_keys, _) in [*shared, *shared, *specific, shared[0]]:
        groups = pd.Series(residuals).groupby(keys)
        effects = groups.quantile(level) * (groups.size() / (groups.size() + shrinkage) if is_shrunk else 1)
        effects = effects.reindex(range(4 * len(SYMBOLS) ** 2), fill_value=0).to_numpy()
        residuals -= effects[keys]
        predicted += effects[row_keys]
    return predicted


def select_shrinkage(samples: pd.DataFrame, column: str, level: float) -> float:
    """The candidate with the least pinball loss on held-out entries."""
    entry_ids = np.sort(np.asarray(samples.entry_id.unique()))
    validation_ids = np.random.default_rng(0).choice(
        entry_ids, int(VALIDATION_FRACTION * len(entry_ids)), replace=False
    )
    is_validation = samples.entry_id.isin(validation_ids)
    training, validation = samples[~is_validation], samples[is_validation]
    losses = {}
    for shrinkage in SHRINKAGES:
        errors = validation[column].to_numpy() - fit_quantile(training, column, level, shrinkage, validation)
        losses[shrinkage] = np.maximum(level * errors, (level - 1) * errors).mean()
    print(f"{column} at {level}: pinball loss by shrinkage:", *(f"{k:g}: {v:.4f}" for k, v in losses.items()))
    return min(losses, key=losses.get)


def select_shrinkages(samples: pd.DataFrame, names=tuple(COLUMNS)) -> dict[str, float]:
    return {name: select_shrinkage(samples, *COLUMNS[name]) for name in names}


def fit_table(samples: pd.DataFrame, shrinkages: dict[str, float]) -> pd.DataFrame:
    """The table of all 8,820 contexts, in Å², with the columns that `shrinkages` names."""
    neighbours = [code for code in range(len(SYMBOLS)) if code != UNKNOWN]
    index = pd.MultiIndex.from_product([neighbours, range(len(AMINO_ACIDS)), neighbours])
    contexts = index.to_frame(index=False, name=["prev_aa", "aa", "next_aa"])
    table = pd.DataFrame({"context": ["".join(SYMBOLS[code] for code in codes) for codes in index]})
    for name, shrinkage in shrinkages.items():
        table[name] = fit_quantile(samples, *COLUMNS[name], shrinkage, contexts).round(1)
    return table.sort_values("context", ignore_index=True)


def main(output_path: Path = DATA / "tripeptide_areas.csv") -> None:
    samples = load_samples()
    inner_count = ((samples.prev_aa != ABSENT) & (samples.next_aa != ABSENT)).sum()
    print(f"{inner_count:,} tripeptides of {samples.entry_id.nunique():,} entries")
    fit_table(samples, select_shrinkages(samples)).to_csv(output_path, index=False, lineterminator="\n")


if __name__ == "__main__":
    main()
