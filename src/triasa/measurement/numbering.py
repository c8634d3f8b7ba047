"""Maps from positions in author, UniProt or sequence numbering to the measured residues of a chain."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray

from triasa.core.contexts import decode_sequence
from triasa.core.records import PREDICTED, Residues
from triasa.core.structure import ResidueKey, Structure, UniProtRange
from triasa.measurement.alignment import align_chain
from triasa.measurement.assemblies import get_original_chain_id

type Numbering = Literal["author", "uniprot", "sequence"]
# From (number, insertion code) to an index into the chain. A fusion protein has one map per UniProt range.
type PositionMap = dict[tuple[int, str], int]

NUMBERINGS: tuple[Numbering, ...] = ("author", "uniprot", "sequence")


@dataclass
class NumberedChain:
    """The measured residues of one chain, with what its file states about its sequence."""

    chain_id: str
    residue_indices: list[int]  # into the entry's residues
    letters: str
    bonded: NDArray[np.bool_]
    author_keys: list[tuple[int, str]]
    label_numbers: NDArray[np.float64]  # label_seq_id, or NaN
    full_sequence: str | None  # with the residues that are not modelled
    uniprot_ranges: list[UniProtRange]
    is_predicted: bool
    _maps: dict[str, list[PositionMap]] = field(default_factory=dict)

    @classmethod
    def split_entry(
        cls, structure: Structure, residues: Residues, label_numbers: NDArray[np.float64]
    ) -> list[Self]:
        """Return the chains of `structure`, which was read with Details.SEQUENCES."""
        topology = structure.topology
        order = np.argsort(residues.chain, kind="stable")
        starts = np.unique(residues.chain[order], return_index=True)[1]
        chains = []
        for indices in np.split(order, starts[1:]):
            chain_id = str(residues.chain[indices[0]])
            source_ids = (chain_id, get_original_chain_id(chain_id))
            insertion_codes = np.strings.upper(residues.icode[indices]).tolist()
            chains.append(
                cls(
                    chain_id,
                    indices.tolist(),
                    decode_sequence(residues.aa[indices]),
                    residues.bonded[indices],
                    list(zip(residues.resnum[indices].tolist(), insertion_codes, strict=True)),
                    label_numbers[indices],
                    next(filter(None, map(topology.sequences.get, source_ids)), None),
                    [item for item in topology.uniprot_ranges if item.first_residue.chain in source_ids],
                    structure.header.method == PREDICTED,
                )
            )
        return chains

    def get_position_maps(self, numbering: Numbering, sequences: Sequence[str] = ()) -> list[PositionMap]:
        """Return no map if the chain has no such numbering. `sequences` must be the same in every call."""
        if numbering not in self._maps:
            if numbering == "sequence":
                maps = [self._map_to_sequence(sequences)]
            elif numbering == "uniprot" and (self.uniprot_ranges or not self.is_predicted):
                maps = list(map(self._map_uniprot_range, self.uniprot_ranges))
            else:
                maps = [self._author_map]
            self._maps[numbering] = list(filter(None, maps))
        return self._maps[numbering]

    @cached_property
    def full_sequence_map(self) -> PositionMap:
        """Positions from 1 in the file's full sequence, or in the modelled one if the file has none."""
        if not np.isnan(self.label_numbers).any():
            return {(int(number), ""): index for index, number in enumerate(self.label_numbers.tolist())}
        return self._map_to_sequence([self.full_sequence or self.letters])

    @cached_property
    def _author_map(self) -> PositionMap:
        return {key: index for index, key in enumerate(self.author_keys)}

    def _map_to_sequence(self, sequences: Sequence[str]) -> PositionMap:
        if (alignment := align_chain(self.letters, self.bonded, sequences)) is None:
            return {}
        pairs = zip(alignment.sequence_indices.tolist(), alignment.chain_indices.tolist(), strict=True)
        return {(sequence_index + 1, ""): chain_index for sequence_index, chain_index in pairs}

    def _map_uniprot_range(self, uniprot_range: UniProtRange) -> PositionMap:
        """Return an empty map if an insertion or deletion makes the range's two lengths differ."""
        first, last = uniprot_range.first_residue, uniprot_range.last_residue
        span = uniprot_range.uniprot_end - uniprot_range.uniprot_start
        has_insertion_codes = any(
            code and first.number <= number <= last.number for number, code in self.author_keys
        )
        if last.number - first.number == span and not has_insertion_codes:
            source_map, start = self._author_map, first.number
        else:  # author numbers are not linear, so count along the sequence
            source_map = self.full_sequence_map
            start = uniprot_range.label_start or self._estimate_sequence_position(first)
            if self._estimate_sequence_position(last) - start != span:
                return {}
        return {
            (number - start + uniprot_range.uniprot_start, ""): index
            for (number, code), index in source_map.items()
            if start <= number <= start + span and not code
        }

    def _estimate_sequence_position(self, key: ResidueKey) -> int:
        """Count by author numbers from the nearest modelled residue, since `key` may not be modelled."""

        def compute_distance(item: tuple[tuple[int, str], int]) -> tuple[int, bool]:
            number, code = self.author_keys[item[1]]
            return abs(number - key.number), code != key.insertion_code.upper()

        (position, _), index = min(self.full_sequence_map.items(), key=compute_distance, default=((0, ""), 0))
        return position + key.number - self.author_keys[index][0]
