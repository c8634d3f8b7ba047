"""The input, output and saved files that all kinds of model share."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from triasa.core.arrays import Floats
from triasa.core.contexts import compute_context_codes, encode_sequence
from triasa.core.secondary_structure import SS3_STATES, SS8_TO_SS3
from triasa.files.arrays import read_arrays
from triasa.files.compression import read_text
from triasa.files.manifest import read_manifest, write_manifest
from triasa.reference import Reference

MANIFEST_FILE = "model.json"
WEIGHTS_FILE = "weights.npz"
_REFERENCE_FILE = "reference.npz"
_TRAINING_IDS_FILE = "training.txt"


@dataclass(frozen=True)
class Batch:
    """Whole sequences. Per-residue arrays are concatenated over all of them, with shape (n,)."""

    ids: Sequence[str]
    sequences: Sequence[str]  # upper case
    pssm: Floats | None = None  # (n, 20) log-odds in half bits, in the order of contexts.AMINO_ACIDS

    @cached_property
    def lengths(self) -> NDArray[np.int64]:
        return np.array([len(sequence) for sequence in self.sequences], np.int64)

    @cached_property
    def offsets(self) -> NDArray[np.int64]:
        """Sequence i has the residues offsets[i]:offsets[i + 1]."""
        return np.concatenate([[0], np.cumsum(self.lengths)])

    @cached_property
    def sequence_index(self) -> NDArray[np.int32]:
        """The index of each residue's sequence."""
        return np.repeat(np.arange(len(self.sequences), dtype=np.int32), self.lengths)

    @cached_property
    def positions(self) -> NDArray[np.int64]:
        """The zero-based index of each residue in its sequence."""
        return np.arange(self.offsets[-1]) - np.repeat(self.offsets[:-1], self.lengths)

    @cached_property
    def aa(self) -> NDArray[np.uint8]:
        return encode_sequence("".join(self.sequences))

    @cached_property
    def contexts(self) -> NDArray[np.int16]:
        return compute_context_codes(self.aa, self.positions > 0)


@dataclass(frozen=True)
class Prediction:
    """Per-residue arrays, in the order of the batch."""

    p_exposed: Floats  # finite for every residue; a residue is classified as exposed from 0.5
    asa: Floats | None = None  # Å²; None from a two-state model
    areas: dict[str, Floats] = field(default_factory=dict)  # the model's `area_columns`, in Å²
    has_template: NDArray[np.bool_] | None = None  # whether the residue's sequence matched a template
    ss_probabilities: Floats | None = None  # (n, 8), in the order of SS8_STATES

    @property
    def ss3_probabilities(self) -> Floats | None:
        """`ss_probabilities` summed to shape (n, 3), in the order of SS3_STATES."""
        if self.ss_probabilities is None:
            return None
        return self.ss_probabilities @ np.eye(len(SS3_STATES))[SS8_TO_SS3]


class Model(ABC):
    """A trained model, read from a directory that `save_model` wrote."""

    area_columns: tuple[str, ...] = ()  # additional columns such as "asa_low"; each also gives "rsa_low"
    predicts_secondary_structure = False  # whether `predict` fills Prediction.ss_probabilities
    batch_residue_count = 20_000  # a batch is complete once it has this many residues
    blas_thread_count: int | None = None  # the limit during `predict`; None if the model sets its own

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self.manifest = read_manifest(directory / MANIFEST_FILE)
        self.kind: str = self.manifest["kind"]
        self.uses_pssm: bool = self.manifest["profiles"] != "sequence"
        self.threshold: float | None = self.manifest["threshold"]  # RSA; None unless the model is two-state
        self.reference_label: str = self.manifest["reference"]
        self.max_asa: Floats = read_arrays(directory / _REFERENCE_FILE)["max_asa"]  # by context code

    @abstractmethod
    def predict(self, batch: Batch, cutoff_asa: Floats) -> Prediction:
        """`cutoff_asa` is the area (Å²) from which each residue is exposed, finite for X too."""

    def read_training_chain_ids(self) -> set[str]:
        """Return the ids of the chains used for training or calibration."""
        return set(read_text(self.directory / _TRAINING_IDS_FILE).splitlines())


def save_model(
    directory: Path,
    kind: str,
    reference: Reference,
    training_chain_ids: Iterable[str],
    *,
    format_version: int = 1,
    uses_pssm: bool = False,
    threshold: float | None = None,
    **details: Any,
) -> None:
    """Write the manifest, a copy of the reference and the training ids. `details` go into the manifest."""
    fields = {
        "kind": kind,
        "profiles": "pssm" if uses_pssm else "sequence",
        "threshold": threshold,
        # The label of a reference read from disk starts with its path; only the base name is portable.
        "reference": reference.label.replace(reference.name, Path(reference.name).name or reference.name, 1),
    }
    write_manifest(directory / MANIFEST_FILE, fields | details, format_version)
    np.savez_compressed(directory / _REFERENCE_FILE, max_asa=reference.values)
    id_lines = "".join(f"{chain_id}\n" for chain_id in training_chain_ids)
    (directory / _TRAINING_IDS_FILE).write_text(id_lines, encoding="utf-8")


def fill_missing_max_asa(max_asa: Floats) -> Floats:
    """Replace NaN in a reference (the contexts of X, for example) by the mean of its other values."""
    return np.where(np.isnan(max_asa), np.nanmean(max_asa), max_asa)
