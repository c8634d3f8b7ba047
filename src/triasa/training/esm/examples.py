"""Training examples, which are windows of chains with their labels, and batches of them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from triasa.core.arrays import Floats
from triasa.core.secondary_structure import encode_ss8
from triasa.datasets.chains import Chain
from triasa.prediction.esm.batching import pack_batches
from triasa.prediction.esm.windows import split_into_windows


class Example(NamedTuple):
    sequence: str
    rsa: Floats  # NaN where there is no label
    ss8: NDArray[np.int8]  # index into SS8_STATES; -1 where there is no label
    in_complex: bool  # the entry has several chains

    def crop_residues(self, span: slice) -> Example:
        return Example(self.sequence[span], self.rsa[span], self.ss8[span], self.in_complex)


def get_example_length(example: Example) -> int:
    return len(example.sequence)


def build_examples(chains: Sequence[Chain], max_asa: Floats) -> list[Example]:
    """Return the windows of `chains` that have an RSA label. `max_asa` is indexed by context code."""
    examples = []
    for chain in chains:
        rsa = chain.asa / max_asa[chain.contexts]
        example = Example(chain.sequence, rsa, encode_ss8(chain.ss), chain.chain_count > 1)
        examples += [example.crop_residues(window.span) for window in split_into_windows(len(chain.sequence))]
    return [example for example in examples if np.isfinite(example.rsa).any()]


def draw_batches(
    examples: Sequence[Example], max_residue_count: int, rng: np.random.Generator
) -> list[list[Example]]:
    """Return one epoch of batches, in random order."""
    shuffled_examples = (examples[index] for index in rng.permutation(len(examples)))
    return pack_batches(shuffled_examples, max_residue_count, get_example_length)
