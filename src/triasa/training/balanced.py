"""Training of the `balanced` model."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import batched
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from triasa.core.arguments import ProgressCallback
from triasa.core.arrays import Floats
from triasa.core.defaults import EXPOSURE_THRESHOLD
from triasa.core.errors import UsageError
from triasa.datasets.chains import Chain
from triasa.datasets.dataset import Dataset
from triasa.homology.profiles import ProfileSource
from triasa.homology.search import DUPLICATE_IDENTITY, Match
from triasa.prediction.balanced import Classifier
from triasa.prediction.features import FEATURE_NAMES, NETWORK_FEATURES, build_feature_matrices
from triasa.prediction.model import WEIGHTS_FILE, Batch, save_model
from triasa.prediction.templates import TEMPLATES_FILE, TemplateLibrary
from triasa.reference import Reference
from triasa.training.crf import fit_crf
from triasa.training.examples import build_training_examples
from triasa.training.local_structure import fit_out_of_fold

DEFAULT_FEATURE_NAMES = ("profile", "templates", "ss", "length")
_L2_PENALTY = 20.0
_SEARCH_BATCH_SIZE = 64


def train_balanced_model(
    dataset: Dataset,
    output_directory: Path,
    *,
    progress: ProgressCallback,
    reference: Reference | None = None,
    threshold: float = EXPOSURE_THRESHOLD,
    profiles: ProfileSource | None = None,
    features: Sequence[str] = DEFAULT_FEATURE_NAMES,
    seed: int = 0,
) -> None:
    if not features or not set(features) <= set(FEATURE_NAMES):
        raise UsageError(f"--features must be among {','.join(FEATURE_NAMES)}, got {','.join(features)!r}")
    if not 0 < threshold <= 1:
        raise UsageError(f"threshold must be in (0, 1], got {threshold:g}")
    feature_names = [name for name in FEATURE_NAMES if name in features]
    reference = reference or Reference("chothia")
    examples, is_training = build_training_examples(dataset, profiles)
    precomputed = {}
    arrays: dict[str, Any] = {}
    for name in NETWORK_FEATURES:
        if name in feature_names:
            network, precomputed[name] = fit_out_of_fold(name, examples, is_training, seed)
            arrays |= network.to_arrays(f"{name}_")
    if "templates" in feature_names:
        templates = [chain for chain in dataset.templates if chain.split != "test"]
        library = build_template_library(templates, threshold * reference.values)
        library.write(output_directory / TEMPLATES_FILE)
        precomputed["templates"] = compute_template_profiles(library, examples.chains, progress)
    labels = encode_state_labels(examples.compute_rsa(reference.values), threshold)
    classifier = fit_classifier(examples.batch, labels, is_training, feature_names, precomputed)
    np.savez_compressed(output_directory / WEIGHTS_FILE, **classifier.to_arrays(), **arrays)
    save_model(
        output_directory,
        "balanced",
        reference,
        examples.batch.ids,
        uses_pssm=profiles is not None,
        threshold=threshold,
        features=feature_names,
        seed=seed,
    )


def encode_state_labels(rsa: Floats, threshold: float) -> NDArray[np.int8]:
    """Return 1 for exposed, 0 for buried and -1 for NaN."""
    return np.where(np.isnan(rsa), -1, rsa >= threshold).astype(np.int8)


def build_template_library(chains: Sequence[Chain], cutoff_asa: Floats) -> TemplateLibrary:
    """`cutoff_asa` is the area (Å²) from which a residue is exposed, by context code."""
    area_ratios = np.concatenate([np.empty(0), *(chain.asa / cutoff_asa[chain.contexts] for chain in chains)])
    return TemplateLibrary.from_sequences(
        [chain.id for chain in chains], [chain.sequence for chain in chains], area_ratios
    )


def exclude_self_matches(library: TemplateLibrary, chain: Chain, matches: list[Match]) -> list[Match]:
    """Drop the matches to duplicates of `chain` and to chains of its entry."""
    return [
        match
        for match in matches
        if match.identical_count < DUPLICATE_IDENTITY * len(chain.sequence)
        and library.ids[match.target].rpartition("_")[0] != chain.entry_id
    ]


def compute_template_profiles(
    library: TemplateLibrary, chains: Sequence[Chain], progress: ProgressCallback
) -> Floats:
    """Return the concatenated template profiles of `chains`, with no chain as its own template."""
    profiles = []
    for queries in batched(chains, _SEARCH_BATCH_SIZE, strict=False):
        matches_by_query = library.find_matches([chain.sequence for chain in queries])
        for chain, matches in zip(queries, matches_by_query, strict=True):
            profiles.append(
                library.compute_profile(chain.sequence, exclude_self_matches(library, chain, matches))
            )
        progress(len(profiles), len(chains))
    return np.concatenate(profiles)


def fit_classifier(
    batch: Batch,
    labels: NDArray[np.int8],
    is_training: NDArray[np.bool_],
    feature_names: Sequence[str],
    precomputed: Mapping[str, Floats],
) -> Classifier:
    """Fit the CRF to the `is_training` residues, and the decision thresholds to all labelled residues."""
    training_labels = np.split(np.where(is_training, labels, -1).astype(np.int8), batch.offsets[1:-1])
    matrices = build_feature_matrices(batch, feature_names, precomputed)
    crf = fit_crf(zip(matrices, training_labels, strict=True), l2_penalty=_L2_PENALTY)
    classifier = Classifier(feature_names, crf, decision_thresholds=np.zeros(2))
    log_odds = classifier.compute_log_odds(batch, precomputed)
    has_template = classifier.compute_template_mask(batch, precomputed)
    thresholds = [
        _find_equal_error_point(log_odds[mask], labels[mask]) for mask in (~has_template, has_template)
    ]
    return replace(classifier, decision_thresholds=np.array(thresholds))


def _find_equal_error_point(log_odds: Floats, labels: NDArray[np.int8]) -> float:
    """Return the log-odds at which sensitivity is closest to specificity, or 0 if a state is absent."""
    buried, exposed = np.sort(log_odds[labels == 0]), np.sort(log_odds[labels == 1])
    if not (len(buried) and len(exposed)):
        return 0.0
    candidates = np.sort(log_odds[labels >= 0])
    sensitivity = np.searchsorted(buried, candidates) / len(buried)
    specificity = 1 - np.searchsorted(exposed, candidates) / len(exposed)
    return float(candidates[np.abs(sensitivity - specificity).argmin()])
