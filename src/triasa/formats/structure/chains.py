"""Chain ids under which no two amino acid residues share a key, whatever the file calls its chains."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import count, pairwise, product
from string import ascii_uppercase
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from triasa.core.errors import InputError
from triasa.core.structure import ALTERNATE, MALFORMED, NON_POLYMER, UNRESOLVED, Atoms, Topology
from triasa.formats.structure.columns import AtomColumns, check_atom_count, find_run_starts
from triasa.formats.structure.text_scanning import pack_word

ALPHA_CARBON_NAME = pack_word(b"CA")
_CARBON_NAME, _NITROGEN_NAME = pack_word(b"C"), pack_word(b"N")
_MAX_PEPTIDE_BOND_LENGTH = 2.5  # Å
_MAX_RESIDUE_SIZE = 60  # atoms searched for the C and N of a peptide bond
_CLASH_DISTANCE = 3.0  # Å; the CA atoms of different chains are further apart
_CONFORMER_DISTANCE = 2.0  # Å; CA atoms with one key that are closer are the same atom
_MIN_CLASH_FRACTION = 0.25
_CLASH_SAMPLE_SIZE = 32

type Indices = NDArray[np.intp]


class ChainRun(NamedTuple):
    """Consecutive atoms with the same identifiers. It extends to the start of the next run."""

    start: int
    chain_id: str
    segment_id: str = ""
    follows_terminator: bool = False  # a TER or END record, or the format's equivalent


def build_topology(columns: AtomColumns, runs: Sequence[ChainRun], has_b_factors: bool) -> Topology:
    """Assign chain ids to `columns`, whose flags and insertion codes may be modified."""
    check_atom_count(len(columns.name))
    alpha_carbons = _find_alpha_carbons(columns)
    has_segments = len({run.segment_id for run in runs if not run.chain_id}) > 1
    run_ids = [run.chain_id or (run.segment_id if has_segments else "") for run in runs]
    chain_ids, chain_index = index_runs(run_ids, [run.start for run in runs], len(columns.name))
    repeated_ids = _find_chains_with_repeats(columns, alpha_carbons, chain_ids, chain_index)
    if repeated_ids:
        # CHARMM-GUI gives all proteins the chain id P, and tells them apart by segment id.
        segments = defaultdict(set)
        for run, run_id in zip(runs, run_ids, strict=True):
            segments[run_id].add(run.segment_id)
        run_ids = [
            run.segment_id or run_id if run_id in repeated_ids and len(segments[run_id]) > 1 else run_id
            for run, run_id in zip(runs, run_ids, strict=True)
        ]
        chain_ids, chain_index = index_runs(run_ids, [run.start for run in runs], len(columns.name))
    unnamed_starts = {
        run.start for run, run_id in zip(runs, run_ids, strict=True) if run.follows_terminator and not run_id
    }
    if repeated_ids or unnamed_starts:
        splits = _find_splits(columns, alpha_carbons, chain_index, runs, unnamed_starts)
        _apply_splits(splits, chain_ids, chain_index)
        _assign_insertion_codes(columns, chain_index)
    atoms = Atoms(
        columns.name,
        columns.residue_name,
        chain_index,
        columns.residue_number,
        columns.insertion_code,
        columns.element,
        columns.flags,
    )
    return Topology(atoms, chain_ids, columns.b_factor if has_b_factors else None)


def index_runs(
    run_ids: Sequence[str], starts: Sequence[int], atom_count: int
) -> tuple[list[str], NDArray[np.int32]]:
    """Return the distinct ids in order of appearance, and each atom's index into them."""
    index_by_id: dict[str, int] = {}
    indices = [index_by_id.setdefault(run_id, len(index_by_id)) for run_id in run_ids]
    sizes = [end - start for start, end in pairwise([*starts, atom_count])]
    return list(index_by_id), np.array(indices, np.int32).repeat(sizes)


def _find_alpha_carbons(columns: AtomColumns) -> Indices:
    """Return the CA atoms that stand for one polymer residue each."""
    indices = (columns.name == ALPHA_CARBON_NAME).nonzero()[0]
    is_polymer = columns.flags[indices] & (ALTERNATE | NON_POLYMER | UNRESOLVED | MALFORMED) == 0
    return indices[is_polymer & (columns.residue_name[indices] != ALPHA_CARBON_NAME)]  # not calcium


def _compute_keys(columns: AtomColumns, chain_index: NDArray[np.int32], atoms: Indices) -> NDArray[np.int64]:
    """Pack the residue keys of `atoms` so that they sort by chain, number and insertion code."""
    chain_and_number = (chain_index[atoms].astype(np.int64) << 32) + columns.residue_number[atoms]
    return chain_and_number << 8 | columns.insertion_code[atoms]


def _find_chains_with_repeats(
    columns: AtomColumns, alpha_carbons: Indices, chain_ids: list[str], chain_index: NDArray[np.int32]
) -> set[str]:
    keys = _compute_keys(columns, chain_index, alpha_carbons)
    if (keys[1:] > keys[:-1]).all():
        return set()
    order = keys.argsort()
    repeats = alpha_carbons[order[1:][np.diff(keys[order]) == 0]]
    return {chain_ids[index] for index in set(chain_index[repeats].tolist())}


def _find_splits(
    columns: AtomColumns,
    alpha_carbons: Indices,
    chain_index: NDArray[np.int32],
    runs: Sequence[ChainRun],
    unnamed_starts: set[int],
) -> dict[int, list[int]]:
    """Return, by chain index, the atoms at which another molecule starts under the same chain id.

    The candidates are the starts of runs and the atoms at which the residue number decreases.
    """
    decreases = (columns.residue_number[1:] < columns.residue_number[:-1]).nonzero()[0] + 1
    starts = np.union1d(decreases, [*(run.start for run in runs), len(columns.name)])
    bounds = alpha_carbons.searchsorted(starts)
    keys = _compute_keys(columns, chain_index, alpha_carbons).tolist()
    splits: dict[int, list[int]] = defaultdict(list)
    molecules: dict[int, dict[int, int]] = defaultdict(dict)  # each chain's current one: CA atom by key
    for index in np.diff(bounds).nonzero()[0].tolist():
        start, rows = int(starts[index]), slice(bounds[index], bounds[index + 1])
        chain = int(chain_index[start])
        molecule = molecules[chain]
        residues = dict(zip(keys[rows], alpha_carbons[rows].tolist(), strict=True))
        has_repeats = not molecule.keys().isdisjoint(residues)
        if has_repeats and _has_overlap(columns, list(molecule.values()), alpha_carbons[rows]):
            if 2 * len(residues) > len(molecule):
                raise InputError(
                    f"residue {columns.residue_number[start]} and those after it are listed twice and "
                    "overlap in space; separate frames with MODEL or END records"
                )
            columns.flags[start : starts[index + 1]] |= ALTERNATE  # a conformer without a label
            continue
        if molecule and (has_repeats or start in unnamed_starts) and not _is_peptide_bonded(columns, start):
            splits[chain].append(start)
            molecule.clear()
        molecule.update(residues)
    return splits


def _has_overlap(columns: AtomColumns, first_atoms: list[int], second_atoms: Indices) -> bool:
    sample = columns.coordinates[second_atoms[:: len(second_atoms) // _CLASH_SAMPLE_SIZE + 1]]
    with np.errstate(over="ignore", invalid="ignore"):
        distances = np.linalg.norm(sample[:, np.newaxis] - columns.coordinates[first_atoms], axis=2)
    return bool((distances.min(axis=1) < _CLASH_DISTANCE).mean() >= _MIN_CLASH_FRACTION)


def _is_peptide_bonded(columns: AtomColumns, start: int) -> bool:
    """Return whether the residue that begins at atom `start` is bonded to the preceding one."""
    window_start = max(start - _MAX_RESIDUE_SIZE, 0)
    carbons = (columns.name[window_start:start] == _CARBON_NAME).nonzero()[0] + window_start
    nitrogens = (columns.name[start : start + _MAX_RESIDUE_SIZE] == _NITROGEN_NAME).nonzero()[0] + start
    if not len(carbons) or not len(nitrogens):
        return False
    return _compute_distance(columns, carbons[-1], nitrogens[0]) <= _MAX_PEPTIDE_BOND_LENGTH


def _compute_distance(columns: AtomColumns, first_atom: int, second_atom: int) -> float:
    return math.dist(columns.coordinates[first_atom].tolist(), columns.coordinates[second_atom].tolist())


def _generate_chain_ids(original_id: str, used_ids: set[str]) -> Iterator[str]:
    """Yield unused ids: A-2, A-3, ... for chain A, and A, B, ..., AA, ... for an unnamed chain."""
    if original_id:
        candidates = (f"{original_id}-{number}" for number in count(2))
    else:
        candidates = ("".join(word) for size in count(1) for word in product(ascii_uppercase, repeat=size))
    for candidate in candidates:
        if candidate not in used_ids:
            used_ids.add(candidate)
            yield candidate


def _apply_splits(splits: dict[int, list[int]], chain_ids: list[str], chain_index: NDArray[np.int32]) -> None:
    used_ids = set(chain_ids)
    for chain, starts in splits.items():
        new_ids = _generate_chain_ids(chain_ids[chain], used_ids)
        chain_ids[chain] = chain_ids[chain] or next(new_ids)
        indices = np.array([chain, *range(len(chain_ids), len(chain_ids) + len(starts))])
        chain_ids.extend(next(new_ids) for _ in starts)
        members = (chain_index == chain).nonzero()[0]
        chain_index[members] = indices[np.searchsorted(starts, members, side="right")]


def _assign_insertion_codes(columns: AtomColumns, chain_index: NDArray[np.int32]) -> None:
    """Give an unused insertion code to each residue that repeats a key within one molecule."""
    alpha_carbons = _find_alpha_carbons(columns)
    keys = _compute_keys(columns, chain_index, alpha_carbons).tolist()
    used_keys = set(keys)
    if len(used_keys) == len(keys):
        return
    starts = find_run_starts(
        chain_index, columns.residue_number, columns.insertion_code, columns.residue_name
    )
    ends = np.append(starts[1:], len(chain_index))
    previous_atoms: dict[int, int] = {}
    for atom, key, run in zip(
        alpha_carbons.tolist(), keys, starts.searchsorted(alpha_carbons, "right") - 1, strict=True
    ):
        previous = previous_atoms.get(key)
        previous_atoms[key] = atom
        if previous is None or _compute_distance(columns, previous, atom) < _CONFORMER_DISTANCE:
            continue
        start = starts[run]
        if previous >= start:  # adjacent residues of one type: the second begins as far before its CA
            start = atom - int(np.argmax(columns.name[start:atom] == ALPHA_CARBON_NAME))
        unused_codes = [code for code in ascii_uppercase.encode() if key >> 8 << 8 | code not in used_keys]
        if not unused_codes:
            raise InputError(
                f"more than {len(ascii_uppercase)} residues of one chain have the number "
                f"{columns.residue_number[atom]}; renumber the residues"
            )
        used_keys.add(key >> 8 << 8 | unused_codes[0])
        columns.insertion_code[start : ends[run]] = unused_codes[0]
