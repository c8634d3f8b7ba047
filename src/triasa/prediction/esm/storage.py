"""The stored form of an ESM model: the keys of model.json and the arrays of weights.npz."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from triasa.core.errors import InputError
from triasa.files.arrays import read_arrays
from triasa.prediction.esm.backend import Array, Backend
from triasa.prediction.esm.distribution import Calibration
from triasa.prediction.esm.head import Head, HeadConfig

WEIGHTS_FILENAME = "weights.npz"
FORMAT_VERSION = 2

# From field names to the keys of model.json.
_HEAD_KEYS = {
    "encoder_layers": "layers",
    "encoder_width": "width",
    "hidden_size": "hidden",
    "block_count": "depth",
    "member_count": "members",
    "ss_states": "ss_states",
}
_CALIBRATION_KEYS = {"logit_scale": "power", "tail_probability": "tail"}
_VERSION_1_HEAD_DEFAULTS = {"ss_states": "BCEGHIPST"}


class ModelConfig(NamedTuple):
    encoder: str  # a Hugging Face repository or an absolute path
    encoder_fingerprint: str
    head: HeadConfig
    calibration: Calibration
    predicts_secondary_structure: bool  # the training chains had secondary structure labels


def parse_model_config(manifest: Mapping[str, Any]) -> ModelConfig:
    head = _VERSION_1_HEAD_DEFAULTS | manifest["head"]
    return ModelConfig(
        manifest["encoder"],
        manifest["fingerprint"],
        HeadConfig(**{field: head[key] for field, key in _HEAD_KEYS.items()}),
        Calibration(**{field: manifest["calibration"][key] for field, key in _CALIBRATION_KEYS.items()}),
        manifest.get("secondary_structure", False),
    )


def format_model_config(config: ModelConfig) -> dict[str, Any]:
    return {
        "encoder": config.encoder,
        "fingerprint": config.encoder_fingerprint,
        "head": {key: getattr(config.head, field) for field, key in _HEAD_KEYS.items()},
        "calibration": {key: getattr(config.calibration, field) for field, key in _CALIBRATION_KEYS.items()},
        "secondary_structure": config.predicts_secondary_structure,
    }


def read_head(directory: Path, config: HeadConfig, backend: Backend) -> Head:
    """Return the head of the model in `directory`. Every stored array must match `config`."""
    path = directory / WEIGHTS_FILENAME
    unused_arrays = read_arrays(path)

    def read_parameter(key: str, shape: tuple[int, ...]) -> Array:
        array = unused_arrays.pop(key, None)
        if array is None or array.shape != shape:
            actual = "no such array" if array is None else array.shape
            raise InputError(f"{path}: model.json requires array {key} with shape {shape}, got {actual}")
        return backend.convert_array(array)

    head = Head(read_parameter, config, backend)
    if unused_arrays:
        raise InputError(f"{path}: model.json does not describe array {min(unused_arrays)}")
    return head
