"""A model's predictions aligned with labels, and the table of their scores."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from triasa.core.arguments import ProgressCallback, ignore_progress
from triasa.core.arrays import Floats
from triasa.core.contexts import AMINO_ACIDS, compute_context_codes
from triasa.core.errors import InputError, UsageError
from triasa.core.secondary_structure import SS3_STATES, SS8_STATES, SS8_TO_SS3, encode_ss8
from triasa.datasets.dataset import read_dataset
from triasa.evaluation.metrics import Score, compute_area_scores, compute_mean_score, compute_state_scores
from triasa.formats.tables.labels import Labels
from triasa.prediction.model import Batch, Prediction
from triasa.prediction.predictor import Predictor

_MAX_MISMATCH_FRACTION = 0.005  # of residues whose `exposed` label may contradict their rounded `rsa`
_SCORE_SCHEMA = pa.schema(
    dict.fromkeys(("subset", "metric"), pa.string())
    | dict.fromkeys(("value", "low", "high"), pa.float64())
    | dict.fromkeys(("proteins", "residues"), pa.int64())
)


@dataclass(frozen=True)
class Comparison:
    """Arrays of shape (n,), in the order of the labels. NaN is unknown, or not predicted."""

    protein_index: NDArray[np.int32]
    aa: NDArray[np.uint8]
    max_asa: Floats
    observed_asa: Floats
    observed_exposed: Floats  # 0 or 1
    asa: Floats
    exposed: NDArray[np.bool_]
    interval: tuple[Floats, Floats] | None = None  # Å²
    has_template: NDArray[np.bool_] | None = None
    ss_correctness: dict[str, Floats] = field(
        default_factory=dict
    )  # by metric (q3, q8): 1 if correct, else 0


def read_dataset_labels(directory: Path, split: str) -> Labels:
    if not (chains := read_dataset(directory).get_split(split)):
        raise InputError(f"{directory}: the data set has no {split} chain; choose another --split")
    arrays = {
        name: np.concatenate([getattr(chain, name) for chain in chains]) for name in ("bonded", "asa", "ss")
    }
    return Labels([chain.id for chain in chains], [chain.sequence for chain in chains], **arrays)


def compare_predictions(
    predictor: Predictor, labels: Labels, progress: ProgressCallback = ignore_progress
) -> Comparison:
    """The predictor's reference and threshold define the true states and the scale of RSA labels."""
    all_chains = Batch(labels.ids, labels.sequences)
    contexts = compute_context_codes(all_chains.aa, labels.bonded & (all_chains.positions > 0))
    max_asa, cutoff_asa = predictor.max_asa[contexts], predictor.cutoff_asa[contexts]
    observed_asa, observed_exposed = _resolve_labels(predictor, labels, max_asa)
    predictions, protein_count, offset = [], 0, 0
    progress(0, len(labels.ids))
    for batch in predictor.iterate_batches(zip(labels.ids, labels.sequences, strict=True)):
        predictions.append(predictor.predict_batch(batch, cutoff_asa[offset : offset + len(batch.aa)]))
        protein_count, offset = protein_count + len(batch.ids), offset + len(batch.aa)
        progress(protein_count, len(labels.ids))
    prediction = _concatenate_predictions(predictions)
    areas = prediction.areas
    return Comparison(
        protein_index=all_chains.sequence_index,
        aa=all_chains.aa,
        max_asa=max_asa,
        observed_asa=observed_asa,
        observed_exposed=observed_exposed,
        asa=np.full(len(max_asa), np.nan) if prediction.asa is None else prediction.asa,
        exposed=prediction.p_exposed >= 0.5,
        interval=(areas["asa_low"], areas["asa_high"]) if "asa_low" in areas else None,
        has_template=prediction.has_template,
        ss_correctness=_compare_secondary_structure(prediction, labels),
    )


def _concatenate_predictions(predictions: list[Prediction]) -> Prediction:
    arrays = {
        name: np.concatenate([getattr(prediction, name) for prediction in predictions])
        for name, value in vars(predictions[0]).items()
        if isinstance(value, np.ndarray)
    }
    areas = {
        name: np.concatenate([prediction.areas[name] for prediction in predictions])
        for name in predictions[0].areas
    }
    return Prediction(**arrays, areas=areas)


def _resolve_labels(predictor: Predictor, labels: Labels, max_asa: Floats) -> tuple[Floats, Floats]:
    """Return the observed areas (Å²) and states, from whichever of asa, rsa and exposed the labels have."""
    rsa = labels.rsa if labels.asa is None else labels.asa / max_asa
    rsa = np.full(len(max_asa), np.nan) if rsa is None else rsa
    exposed = np.where(np.isnan(rsa), np.nan, rsa >= predictor.threshold)
    if labels.asa is not None:
        return labels.asa, exposed
    if not predictor.has_explicit_reference:
        if predictor.is_two_state and labels.exposed is not None:
            return np.full(len(rsa), np.nan), labels.exposed
        raise UsageError("the labels have no asa column; name the scale of their values with --reference")
    if labels.exposed is None:
        return rsa * max_asa, exposed
    if np.mean(np.abs(exposed - labels.exposed) == 1) > _MAX_MISMATCH_FRACTION:
        label_threshold = np.min(rsa[(labels.exposed == 1) & np.isfinite(rsa)], initial=np.inf)
        raise UsageError(
            f"the labels are exposed from RSA {label_threshold:.2g}, not {predictor.threshold:g}; "
            "give --threshold"
        )
    return rsa * max_asa, np.where(np.isnan(labels.exposed), exposed, labels.exposed)


def _compare_secondary_structure(prediction: Prediction, labels: Labels) -> dict[str, Floats]:
    ss8_probabilities, ss3_probabilities = prediction.ss_probabilities, prediction.ss3_probabilities
    if ss8_probabilities is None or ss3_probabilities is None or labels.ss is None:
        return {}
    observed = encode_ss8(labels.ss)
    is_correct = {"q3": ss3_probabilities.argmax(axis=1) == SS8_TO_SS3[observed]}
    # Labels with only C, E and H are three-state, and cannot give Q8.
    if {SS8_STATES[index] for index in np.unique(observed[observed >= 0])}.difference(SS3_STATES):
        is_correct["q8"] = ss8_probabilities.argmax(axis=1) == observed
    return {metric: np.where(observed < 0, np.nan, values) for metric, values in is_correct.items()}


def build_score_table(comparison: Comparison, *, by_residue: bool = False) -> pa.Table:
    """Return a row for each metric of each subset of the labelled residues, with its 95% interval."""
    is_labelled = np.isfinite(comparison.observed_exposed)
    if not is_labelled.any():
        raise InputError("no residue has a label to score against")
    masks = {"all": is_labelled}
    if comparison.has_template is not None:
        masks["template"] = is_labelled & comparison.has_template
        masks["no template"] = is_labelled & ~comparison.has_template
    if by_residue:
        masks |= {letter: is_labelled & (comparison.aa == code) for code, letter in enumerate(AMINO_ACIDS)}
    rows = []
    for subset, mask in masks.items():
        counts = len(np.unique(comparison.protein_index[mask])), int(mask.sum())
        for metric, score in _score_subset(comparison, mask).items():
            values = (round(value, 4) if np.isfinite(value) else None for value in score)
            rows.append(dict(zip(_SCORE_SCHEMA.names, (subset, metric, *values, *counts), strict=True)))
    return pa.Table.from_pylist(rows, _SCORE_SCHEMA)


def _score_subset(comparison: Comparison, mask: NDArray[np.bool_]) -> dict[str, Score]:
    protein_index, max_asa = comparison.protein_index[mask], comparison.max_asa[mask]
    observed, predicted = comparison.observed_asa[mask], comparison.asa[mask]
    scores = compute_state_scores(protein_index, comparison.observed_exposed[mask], comparison.exposed[mask])
    scores |= compute_area_scores(protein_index, observed / max_asa, predicted / max_asa, "rsa")
    scores |= compute_area_scores(protein_index, observed, predicted, "asa")
    indicators = {}
    if comparison.interval:
        low, high = (bound[mask] for bound in comparison.interval)
        indicators["coverage"] = np.where(np.isnan(observed), np.nan, (low <= observed) & (observed <= high))
    indicators |= {metric: values[mask] for metric, values in comparison.ss_correctness.items()}
    for metric, values in indicators.items():
        if (is_finite := np.isfinite(values)).any():
            scores[metric] = compute_mean_score(protein_index[is_finite], values[is_finite])
    return scores
