"""Predictions as a table with a row for each residue."""

import string
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from triasa.core.arguments import ProgressCallback, ignore_progress
from triasa.core.arrays import Floats
from triasa.core.errors import InputError, UsageError
from triasa.core.secondary_structure import SS3_STATES, SS8_STATES
from triasa.formats.sequence.records import ErrorCallback, Record, raise_error
from triasa.prediction.model import Batch, Model
from triasa.prediction.predictor import Predictor

_SYMBOL_TYPE = pa.dictionary(pa.int32(), pa.string())
_SS_ALPHABETS = {"ss3": SS3_STATES, "ss8": SS8_STATES}


def stream_predictions(
    predictor: Predictor,
    records: Iterable[Record],
    *,
    on_error: ErrorCallback = raise_error,
    progress: ProgressCallback = ignore_progress,
) -> pa.RecordBatchReader:
    """Predict lazily, one batch of records at a time. `progress` receives the number of sequences done."""
    if not predictor.supports_cutoff:
        raise UsageError(
            f"model {predictor.model_name} only classifies residues at "
            f"{predictor.describe_trained_cutoff()}; "
            "omit --reference and --threshold, or use a model that predicts areas"
        )
    schema = _build_schema(predictor.model)

    def generate_batches() -> Iterator[pa.RecordBatch]:
        sequence_count = 0
        progress(sequence_count, None)
        for batch in predictor.iterate_batches(records, on_error):
            yield pa.record_batch(_predict_columns(predictor, batch), schema)
            sequence_count += len(batch.ids)
            progress(sequence_count, None)
        if not sequence_count:
            raise InputError("there is no sequence to predict")

    return pa.RecordBatchReader.from_batches(schema, generate_batches())


def _build_schema(model: Model) -> pa.Schema:
    types = {"id": _SYMBOL_TYPE, "position": pa.int32(), "aa": _SYMBOL_TYPE}
    types |= dict.fromkeys(["asa", "rsa", "p_exposed"], pa.float64()) | {"exposed": pa.int8()}
    for name in model.area_columns:
        types |= dict.fromkeys([name, _get_rsa_column_name(name)], pa.float64())
    if model.predicts_secondary_structure:
        types |= dict.fromkeys(_SS_ALPHABETS, _SYMBOL_TYPE)
        types |= {
            f"p_{name}_{state}": pa.float64() for name, states in _SS_ALPHABETS.items() for state in states
        }
    return pa.schema(types)


def _get_rsa_column_name(asa_column_name: str) -> str:
    return asa_column_name.replace("asa", "rsa")


def _predict_columns(predictor: Predictor, batch: Batch) -> dict[str, Any]:
    prediction = predictor.predict_batch(batch)
    letter_index = np.frombuffer("".join(batch.sequences).encode(), np.uint8) - ord("A")
    columns = {
        "id": _build_symbol_column(batch.sequence_index, batch.ids),
        "position": (batch.positions + 1).astype(np.int32),
        "aa": _build_symbol_column(letter_index, string.ascii_uppercase),
        "p_exposed": _build_fraction_column(prediction.p_exposed),
        "exposed": (prediction.p_exposed >= 0.5).astype(np.int8),
    }
    max_asa = predictor.max_asa[batch.contexts]
    for name, areas in {"asa": prediction.asa, **prediction.areas}.items():
        areas = np.full(len(max_asa), np.nan) if areas is None else areas.astype(np.float64)
        columns[name] = pa.array(areas.round(2), from_pandas=True)
        columns[_get_rsa_column_name(name)] = _build_fraction_column(areas / max_asa)
    for name, probabilities in (("ss3", prediction.ss3_probabilities), ("ss8", prediction.ss_probabilities)):
        if probabilities is not None:
            columns[name] = _build_symbol_column(probabilities.argmax(axis=1), _SS_ALPHABETS[name])
            for state, values in zip(_SS_ALPHABETS[name], probabilities.T, strict=True):
                columns[f"p_{name}_{state}"] = values.astype(np.float64).round(4)
    return columns


def _build_symbol_column(indices: np.ndarray, symbols: Iterable[str]) -> pa.Array:
    return pa.DictionaryArray.from_arrays(indices.astype(np.int32), pa.array(list(symbols), pa.string()))


def _build_fraction_column(values: Floats) -> pa.Array:
    """Round down to four decimals, so that rounding never moves a value across a threshold."""
    return pa.array(np.floor(values.astype(np.float64) * 1e4) / 1e4, from_pandas=True)
