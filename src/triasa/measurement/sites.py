"""Locates mutated sites in a measured entry, and diagnoses sites that do not match it."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from triasa.core.text import format_list
from triasa.formats.tables.mutation_notation import Site
from triasa.measurement.assemblies import find_symmetry_copies
from triasa.measurement.numbering import NumberedChain, Numbering, PositionMap

NO_RESIDUE = -1

_MIN_MATCH_FRACTION = 0.9  # of the sites that fall on a residue, for a numbering to be suggested
_MIN_MATCH_COUNT = 4  # or all sites, if there are fewer
# One or two sites match at many offsets by chance, so only a small offset is suggested for them.
_MAX_OFFSET_BY_SITE_COUNT = {1: 1, 2: 30}


class Status(IntEnum):
    """The lower-case names are the values of the output's `status` column."""

    OK = 0
    WILD_TYPE_MISMATCH = 1
    NOT_MODELLED = 2
    AMBIGUOUS_CHAIN = 3
    NO_STRUCTURE = 4
    INVALID = 5


class Location(NamedTuple):
    status: Status
    residue_index: int = NO_RESIDUE  # set for OK, and for a mismatch with a single residue


type _ChainMaps = list[tuple[NumberedChain, PositionMap]]


class SiteLocator:
    """Locates sites in one entry. `sequences` are the candidates for the numbering "sequence"."""

    def __init__(self, chains: list[NumberedChain], numbering: Numbering, sequences: Sequence[str]) -> None:
        self._chains = {chain.chain_id: chain for chain in chains}
        is_copy = find_symmetry_copies(list(self._chains))
        self._original_chains = [
            chain for chain, is_excluded in zip(chains, is_copy, strict=True) if not is_excluded
        ]
        self._numbering = numbering
        self._sequences = sequences
        self._maps_by_chain_id: dict[str | None, _ChainMaps] = {}

    def locate_site(self, site: Site) -> Location:
        """Without a chain id, the site is in the only chain that has its wild type at its position."""
        if (chain_maps := self._maps_by_chain_id.get(site.chain)) is None:
            chain_maps = self._maps_by_chain_id[site.chain] = self._get_chain_maps(
                site.chain, self._numbering
            )
        return _locate_site(site, chain_maps)

    def _select_chains(self, chain_id: str | None) -> list[NumberedChain]:
        if chain_id is None or list(self._chains) == [""]:
            return self._original_chains
        if chain := self._chains.get(chain_id) or self._chains.get(chain_id.upper()):
            return [chain]
        # A cell such as "A,B" or "AB" lists several candidates.
        parts = re.split(r"[\s,;|/]+", chain_id) if re.search(r"[\s,;|/]", chain_id) else list(chain_id)
        return (
            [self._chains[part] for part in dict.fromkeys(parts)] if set(parts) <= self._chains.keys() else []
        )

    def _get_chain_maps(self, chain_id: str | None, numbering: Numbering) -> _ChainMaps:
        return [
            (chain, position_map)
            for chain in self._select_chains(chain_id)
            for position_map in chain.get_position_maps(numbering, self._sequences)
        ]

    def diagnose_sites(self, chain_id: str | None, sites: Collection[Site]) -> list[str]:
        """Return the probable causes for the sites of one chain id, of which some were not found."""
        chains = self._select_chains(chain_id)
        if not chains:
            return [f"No such protein chain was measured; the chains are {format_list([*self._chains], 10)}"]
        causes = []
        chain_maps = self._get_chain_maps(chain_id, self._numbering)
        if not chain_maps:
            causes.append(
                "No FASTA record matches the chain"
                if self._numbering == "sequence"
                else "The file has no UniProt range that is free of gaps; use --numbering sequence"
            )
        match_count = _count_matches(sites, chain_maps)[0]

        def is_explained_by(maps: _ChainMaps, candidate_sites: Iterable[Site] = sites) -> bool:
            new_match_count, mismatch_count = _count_matches(candidate_sites, maps)
            return new_match_count > match_count and new_match_count >= max(
                min(len(sites), _MIN_MATCH_COUNT), _MIN_MATCH_FRACTION * (new_match_count + mismatch_count)
            )

        other_numberings: list[Numbering] = ["author", "uniprot"]
        for numbering in other_numberings:
            if is_explained_by(self._get_chain_maps(chain_id, numbering)):
                return [*causes, f"The wild types would match with --numbering {numbering}"]
        offset = _find_best_offset(sites, chain_maps)
        if offset and is_explained_by(
            chain_maps, (site._replace(number=site.number + offset) for site in sites)
        ):
            causes.append(f"The wild types would match with an offset of {offset:+d} added to each position")
        elif is_explained_by([(chain, chain.full_sequence_map) for chain in chains]):
            causes.append("The wild types would match with --numbering sequence and the chain's own sequence")
        return causes


def _locate_site(site: Site, chain_maps: _ChainMaps) -> Location:
    key = site.number, site.insertion_code
    matches, mismatches = list[int](), list[int]()
    for chain, position_map in chain_maps:
        if (index := position_map.get(key)) is not None:
            (matches if chain.letters[index] == site.wild_type else mismatches).append(
                chain.residue_indices[index]
            )
    if matches:
        return Location(Status.OK, matches[0]) if len(set(matches)) == 1 else Location(Status.AMBIGUOUS_CHAIN)
    if mismatches:
        return Location(Status.WILD_TYPE_MISMATCH, mismatches[0] if len(mismatches) == 1 else NO_RESIDUE)
    return Location(Status.NOT_MODELLED)


def _count_matches(sites: Iterable[Site], chain_maps: _ChainMaps) -> tuple[int, int]:
    """Return how many sites fall on their wild type, and how many on another residue."""
    counts = Counter(_locate_site(site, chain_maps).status for site in sites)
    return counts[Status.OK] + counts[Status.AMBIGUOUS_CHAIN], counts[Status.WILD_TYPE_MISMATCH]


def _find_best_offset(sites: Collection[Site], chain_maps: _ChainMaps) -> int:
    """Return the smallest of the offsets at which most sites fall on their wild type in one chain."""
    best_count = best_offset = 0
    site_numbers, site_letters = (
        np.array([site.number for site in sites]),
        np.array([site.wild_type for site in sites]),
    )
    for chain, position_map in chain_maps:
        numbers = np.array([number for number, _ in position_map])
        letters = np.array([chain.letters[index] for index in position_map.values()])
        differences = [
            np.subtract.outer(
                np.unique(numbers[letters == letter]), site_numbers[site_letters == letter]
            ).ravel()
            for letter in np.unique(site_letters)
        ]
        offsets, counts = np.unique(np.concatenate(differences), return_counts=True)
        if len(offsets):
            index = np.lexsort((np.abs(offsets), -counts))[0]
            is_unique = np.count_nonzero(counts == counts[index]) == 1 and len(sites) > 1
            is_plausible = is_unique or abs(offsets[index]) <= _MAX_OFFSET_BY_SITE_COUNT.get(
                len(sites), np.inf
            )
            if is_plausible and counts[index] > best_count:
                best_count, best_offset = int(counts[index]), int(offsets[index])
    return best_offset
