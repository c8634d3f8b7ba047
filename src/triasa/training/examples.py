"""Chains as the inputs of a model, with their concatenated labels."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from triasa.core.arrays import Floats
from triasa.core.errors import InputError
from triasa.datasets.chains import Chain
from triasa.datasets.dataset import Dataset
from triasa.homology.profiles import ProfileSource
from triasa.prediction.model import Batch


@dataclass(frozen=True)
class Examples:
    chains: Sequence[Chain]
    batch: Batch

    @classmethod
    def from_chains(cls, chains: Sequence[Chain], profile_source: ProfileSource | None = None) -> Examples:
        ids, sequences = [chain.id for chain in chains], [chain.sequence for chain in chains]
        pssm = (
            np.concatenate(list(map(profile_source, ids, sequences, strict=True))) if profile_source else None
        )
        return cls(chains, Batch(ids, sequences, pssm))

    def concatenate_field(self, name: str) -> NDArray:
        """Concatenate a per-residue field of `Chain` over all chains."""
        return np.concatenate([getattr(chain, name) for chain in self.chains])

    def repeat_per_residue(self, chain_values: Sequence[object] | NDArray) -> NDArray:
        """Repeat each chain's value for each of its residues."""
        return np.asarray(chain_values)[self.batch.sequence_index]

    def compute_rsa(self, max_asa: Floats) -> Floats:
        """`max_asa` is indexed by context code. The result is NaN where the label or the maximum is."""
        return self.concatenate_field("asa") / max_asa[self.batch.contexts]


def build_training_examples(
    dataset: Dataset, profile_source: ProfileSource | None = None
) -> tuple[Examples, NDArray[np.bool_]]:
    """Return the training and validation chains together, and the mask of the training residues."""
    for split in ("train", "validation"):
        if not any(np.isfinite(chain.asa).any() for chain in dataset.get_split(split)):
            raise InputError(
                f"the data set has no labelled {split} chain; "
                "use more entries, or change --validation and --test"
            )
    examples = Examples.from_chains(
        [chain for chain in dataset.chains if chain.split != "test"], profile_source
    )
    return examples, examples.repeat_per_residue([chain.split == "train" for chain in examples.chains])
