"""Biological assemblies, built from a file's operators."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from triasa.core.errors import InputError
from triasa.core.limits import MAX_ASSEMBLY_ATOMS
from triasa.core.structure import AssemblyGenerator, Atoms, Structure, Topology
from triasa.core.text import format_list

_IDENTITY = np.eye(3, 4)
_COPY_SUFFIX = re.compile(r"(-\d+)+$")


def build_assembly(structure: Structure, assembly_id: str) -> Structure:
    """Every copy of every chain of the assembly. The copies of chain A are A, A-2, A-3 and so on."""
    topology = structure.topology
    generators = topology.assemblies.get(assembly_id, topology.assemblies.get(assembly_id.upper()))
    if generators == []:
        raise InputError(f"assembly {assembly_id!r} has undefined operators, or too many")
    if generators is None:
        available = f"its assemblies are {format_list([*topology.assemblies])}"
        raise InputError(
            f"has no assembly {assembly_id!r}; {available if topology.assemblies else 'it defines none'}"
        )
    members = [
        np.flatnonzero(_get_member_mask(topology, g, slice(None))).astype(np.int32) for g in generators
    ]
    atom_count = sum(len(m) * len(g.operators) for m, g in zip(members, generators, strict=True))
    if not atom_count:
        raise InputError(f"assembly {assembly_id!r} names no chain that has atoms")
    if atom_count > MAX_ASSEMBLY_ATOMS:
        raise InputError(
            f"assembly {assembly_id!r} has {atom_count:,} atoms; the limit is {MAX_ASSEMBLY_ATOMS:,}"
        )

    coordinates = np.empty((len(structure.coordinates), atom_count, 3), np.float32)
    chain_index = np.empty(atom_count, np.int32)
    namer = _CopyNamer(topology)
    start = 0
    for indices, generator in zip(members, generators, strict=True):
        original = structure.coordinates[:, indices].astype(np.float64)
        units, unit_index = _find_units(topology, generator, indices)
        for operator in generator.operators:
            copy = slice(start, start := start + len(indices))
            coordinates[:, copy] = original @ operator[:, :3].T + operator[:, 3]
            chain_index[copy] = np.array([namer.add_copy(unit) for unit in units], np.int32)[unit_index]

    source = np.concatenate([np.tile(m, len(g.operators)) for m, g in zip(members, generators, strict=True)])
    labels = topology.label_ids
    assembled = replace(
        topology,
        atoms=Atoms._make(column[source] for column in topology.atoms)._replace(chain_index=chain_index),
        chain_ids=namer.chain_ids,
        b_factors=None if topology.b_factors is None else topology.b_factors[source],
        label_ids=labels
        and labels._replace(chain_index=labels.chain_index[source], seq_id=labels.seq_id[source]),
        assemblies={},
    )
    return replace(structure, topology=assembled, coordinates=coordinates)


def differs_from_first_assembly(topology: Topology, protein_atoms: NDArray[np.int32]) -> bool:
    """Whether assembly 1 is anything but one unmoved copy of the chains that `protein_atoms` are in."""
    copy_counts = np.zeros(len(protein_atoms), np.int32)
    for generator in (generators := topology.assemblies.get("1", [])):
        is_member = _get_member_mask(topology, generator, protein_atoms)
        if is_member.any() and abs(generator.operators - _IDENTITY).max(initial=0) > 1e-3:
            return True
        copy_counts += is_member * len(generator.operators)
    return bool(generators) and bool((copy_counts != 1).any())


def get_original_chain_id(chain_id: str) -> str:
    """The chain that `chain_id` is a copy of: A for A-2."""
    return _COPY_SUFFIX.sub("", chain_id)


def find_symmetry_copies(chain_ids: list[str]) -> NDArray[np.bool_]:
    """For each chain, whether an earlier chain is a copy of the same original."""
    first_ids: dict[str, str] = {}
    return np.array([first_ids.setdefault(get_original_chain_id(id), id) != id for id in chain_ids])


def _get_chain_columns(
    topology: Topology, generator: AssemblyGenerator
) -> tuple[list[str], NDArray[np.int32]]:
    """The chain ids of the kind that `generator` names, and each atom's index among them."""
    if generator.uses_label_ids and topology.label_ids:
        return topology.label_ids.chain_ids, topology.label_ids.chain_index
    return topology.chain_ids, topology.atoms.chain_index


def _get_member_mask(
    topology: Topology, generator: AssemblyGenerator, indices: NDArray[np.int32] | slice
) -> NDArray[np.bool_]:
    chain_ids, chain_index = _get_chain_columns(topology, generator)
    members = set(generator.chain_ids)
    return np.array([chain_id in members for chain_id in chain_ids]).take(chain_index[indices])


def _find_units(
    topology: Topology, generator: AssemblyGenerator, indices: NDArray[np.int32]
) -> tuple[list[tuple[int, int]], NDArray[np.intp]]:
    """The distinct (author chain, generator's chain) pairs among `indices`, and each atom's pair."""
    chain_ids, chain_index = _get_chain_columns(topology, generator)
    keys = topology.atoms.chain_index[indices].astype(np.int64) * len(chain_ids) + chain_index[indices]
    distinct_keys, inverse = np.unique(keys, return_inverse=True)
    return [divmod(key, len(chain_ids)) for key in distinct_keys.tolist()], inverse


class _CopyNamer:
    """Counts copies per label chain, since an author chain's ligands can have operators of their own."""

    def __init__(self, topology: Topology) -> None:
        self._original_ids = topology.chain_ids
        self._used_ids = set(topology.chain_ids)
        self._copy_counts = Counter[tuple[int, int]]()
        self._indices: dict[tuple[int, int], int] = {}  # by original chain and copy number
        self.chain_ids: list[str] = []

    def add_copy(self, unit: tuple[int, int]) -> int:
        """Returns the index in `chain_ids` of the next copy of `unit`."""
        self._copy_counts[unit] += 1
        key = original, number = unit[0], self._copy_counts[unit]
        if key not in self._indices:
            chain_id = self._original_ids[original]
            while number > 1 and chain_id in self._used_ids:
                chain_id += f"-{number}"
            self._used_ids.add(chain_id)
            self._indices[key] = len(self.chain_ids)
            self.chain_ids.append(chain_id)
        return self._indices[key]
