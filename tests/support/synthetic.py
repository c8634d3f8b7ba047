"""Synthetic proteins whose areas follow a known rule, as exported tables, chains and files."""

from datetime import date

import numpy as np
import pyarrow as pa

from triasa.core.contexts import AMINO_ACIDS
from triasa.core.records import SS_STATES
from triasa.datasets.chains import Chain

HYDROPHOBIC_RESIDUES = "ACFILMVW"
HELIX_RESIDUES = "AELKQR"
PSSM_COLUMN_ORDER = "ARNDCQEGHILKMFPSTWYV"


def make_sequence(seed, length=80):
    return "".join(np.random.default_rng(seed).choice(list(AMINO_ACIDS), length))


def mutate_sequence(sequence, identity, seed=0):
    rng = np.random.default_rng(seed)
    letters = list(sequence)
    for index in rng.choice(len(letters), round(len(letters) * (1 - identity)), replace=False):
        letters[index] = rng.choice([letter for letter in AMINO_ACIDS if letter != letters[index]])
    return "".join(letters)


def make_areas(sequence, seed=0):
    """Residue i is exposed if residues i and i + 2 are both polar."""
    is_polar = np.array([letter not in HYDROPHOBIC_RESIDUES for letter in sequence])
    is_exposed = is_polar & np.append(is_polar[2:], [True, True])
    return np.where(is_exposed, 80, 8) + np.random.default_rng(seed).uniform(-8, 8, len(sequence))


def make_chain(entry_id, sequence, asa=None, **fields):
    is_helix = np.array([letter in HELIX_RESIDUES for letter in sequence])
    return Chain(
        entry_id,
        "A",
        sequence,
        asa=np.asarray(make_areas(sequence) if asa is None else asa, np.float32),
        ss=np.where(is_helix, SS_STATES.index("H"), SS_STATES.index("E")).astype(np.uint8),
        phi=np.where(is_helix, -60, -120).astype(np.float32),
        psi=np.where(is_helix, -45, 135).astype(np.float32),
        bonded=np.arange(len(sequence)) > 0,
        **fields,
    )


def make_exports(sequences, **entry_values):
    """Return exports of `residues` and `entries`. A keyword sets a column: resolution={"a": 3.0}."""
    residues = [
        {
            "entry_id": chain_id.partition("_")[0],
            "chain": chain_id.partition("_")[2] or "A",
            "position": index + 1,
            "aa": letter,
            "prev_aa": f".{sequence}"[index],
            "next_aa": f"{sequence}."[index + 1],
            "asa": area,
            "ss": "H" if letter in HELIX_RESIDUES else "E",
            "phi": -60.0,
            "psi": -45.0,
            "beside_break": False,
            "complete": True,
            "neighbours_complete": True,
        }
        for chain_id, sequence in sequences.items()
        for index, (letter, area) in enumerate(zip(sequence, make_areas(sequence), strict=True))
    ]
    defaults = {
        "method": "X-RAY DIFFRACTION",
        "resolution": 2.0,
        "r_factor": 0.2,
        "deposited": date(2000, 1, 1),
    }
    entries = [
        {"entry_id": entry_id}
        | {
            column: entry_values.get(column, {}).get(entry_id, defaults.get(column))
            for column in defaults | entry_values
        }
        for entry_id in dict.fromkeys(row["entry_id"] for row in residues)
    ]
    return pa.Table.from_pylist(residues), pa.Table.from_pylist(entries)


def format_pssm(sequence, scores, width=4):
    """Format `scores`, whose columns are in the order of AMINO_ACIDS, as PSI-BLAST does."""
    lines = [
        "",
        "Last position-specific scoring matrix computed",
        " " * 9 + "   ".join(PSSM_COLUMN_ORDER * 2),
    ]
    for position, (letter, row) in enumerate(zip(sequence, scores, strict=True), 1):
        cells = "".join(f"{int(row[AMINO_ACIDS.index(column)]):{width}d}" for column in PSSM_COLUMN_ORDER)
        lines.append(f"{position:5d} {letter}  {cells} " + "   5" * 20 + "  0.52 0.11")
    return "\n".join([*lines, "", "                      K         Lambda", "PSI Gapped  0.0490  0.2670", ""])


def write_fasta(path, sequences):
    path.write_text("".join(f">{record_id}\n{sequence}\n" for record_id, sequence in sequences.items()))
    return path
