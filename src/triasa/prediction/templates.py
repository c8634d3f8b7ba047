"""The template library, and the buried-exposed profile of a query against it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from pyhmmer import easel

from triasa.core.arrays import Floats
from triasa.core.contexts import decode_sequence, encode_sequence
from triasa.files.arrays import read_arrays
from triasa.homology.search import Match, build_target_block, search_sequences

TEMPLATES_FILE = "templates.npz"
# Each field of TemplateLibrary, and its key in TEMPLATES_FILE. The keys are part of the file format.
_STORED_KEYS = {"ids": "ids", "offsets": "offsets", "aa": "aa", "exposure_levels": "levels"}

_MAX_EVALUE = 1e-5  # as in BMRSA
_MAX_TEMPLATES_PER_RESIDUE = 10  # as in BMRSA
_LEVEL_EDGES = np.array(
    [0.08, 0.3, 0.6, 1, 1.4, 1.9, 2.6]
)  # area over the cut-off; levels from 4 are exposed
_MISSING_LEVEL = len(_LEVEL_EDGES) + 1
_EXPOSURE_BY_LEVEL = np.array([-1, -0.8, -0.55, -0.2, 0.2, 0.55, 0.8, 1])
_IDENTITY_BIN_EDGES = np.array([0.3, 0.5, 0.9])


@dataclass(frozen=True)
class TemplateLibrary:
    """Concatenated templates: each residue's amino acid code, and its exposure in eight levels."""

    ids: NDArray[np.str_]
    offsets: NDArray[np.int64]  # (templates + 1,)
    aa: NDArray[np.uint8]
    exposure_levels: NDArray[np.uint8]

    @classmethod
    def from_sequences(
        cls, ids: Sequence[str], sequences: Sequence[str], area_ratios: Floats
    ) -> TemplateLibrary:
        """`area_ratios` is each residue's area over its cut-off area, or NaN where it has no label."""
        levels = np.where(np.isnan(area_ratios), _MISSING_LEVEL, np.digitize(area_ratios, _LEVEL_EDGES))
        offsets = np.cumsum([0, *map(len, sequences)])
        return cls(
            np.array(ids, np.str_), offsets, encode_sequence("".join(sequences)), levels.astype(np.uint8)
        )

    @classmethod
    def read(cls, path: Path) -> TemplateLibrary:
        arrays = read_arrays(path)
        return cls(**{field: arrays[key] for field, key in _STORED_KEYS.items()})

    def write(self, path: Path) -> None:
        np.savez_compressed(path, **{key: getattr(self, field) for field, key in _STORED_KEYS.items()})

    def decode_sequences(self) -> list[str]:
        letters = decode_sequence(self.aa)
        return [letters[start:end] for start, end in pairwise(self.offsets.tolist())]

    @cached_property
    def _targets(self) -> easel.DigitalSequenceBlock:
        return build_target_block(enumerate(self.decode_sequences()))

    def find_matches(self, sequences: Sequence[str]) -> list[list[Match]]:
        database_size = max(len(self.ids), 1)
        return search_sequences(sequences, self._targets, max_evalue=_MAX_EVALUE, database_size=database_size)

    def compute_profile(self, sequence: str, matches: list[Match]) -> Floats:
        """Return (n, 8) columns from the ten best templates that cover each residue; zeros where none does.

        Columns 0 and 1 are BMRSA's: the fractions of those templates that are buried and exposed there.
        Column 2 is their mean exposure, weighted by sequence identity. Column 3 repeats it where the closest
        template has the query's amino acid, and columns 4 to 7 in the bin of that template's identity.
        """
        aa = encode_sequence(sequence)
        template_count, exposed_count, weight_sum, exposure_sum = np.zeros((4, len(aa)))
        max_identity, is_conserved = np.zeros((2, len(aa)))
        for match in matches:
            library_index = self.offsets[match.target] + match.target_positions
            is_used = self.exposure_levels[library_index] != _MISSING_LEVEL
            is_used &= template_count[match.query_positions] < _MAX_TEMPLATES_PER_RESIDUE
            query_index, library_index = match.query_positions[is_used], library_index[is_used]
            exposure = _EXPOSURE_BY_LEVEL[self.exposure_levels[library_index]]
            is_identical = aa[query_index] == self.aa[library_index]
            weight = match.identity**3 * (1 + is_identical)
            template_count[query_index] += 1
            exposed_count[query_index] += exposure > 0
            weight_sum[query_index] += weight
            exposure_sum[query_index] += weight * exposure
            is_closest = match.identity > max_identity[query_index]
            is_conserved[query_index[is_closest]] = is_identical[is_closest]
            max_identity[query_index[is_closest]] = match.identity
        mean_exposure = exposure_sum / np.maximum(weight_sum, 1e-12)
        fractions = np.array([template_count - exposed_count, exposed_count]) / np.maximum(template_count, 1)
        identity_bins = np.eye(len(_IDENTITY_BIN_EDGES) + 1)[np.digitize(max_identity, _IDENTITY_BIN_EDGES)]
        columns = [
            *fractions,
            mean_exposure,
            mean_exposure * is_conserved,
            mean_exposure[:, None] * identity_bins,
        ]
        return np.column_stack(columns).astype(np.float32)
