"""The files of an ESM-2 encoder: from a directory, or from Hugging Face at a pinned revision."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from safetensors import SafetensorError, safe_open

from triasa.core.arguments import ProgressCallback, ignore_progress
from triasa.core.errors import InputError, UsageError, summarise_error
from triasa.prediction.esm.backend import Backend
from triasa.prediction.esm.download import download_file
from triasa.prediction.esm.encoder import WeightReader

ENCODER_REVISIONS = {
    "facebook/esm2_t6_8M_UR50D": "c731040fcd8d73dceaa04b0a8e6329b345b0f5df",
    "facebook/esm2_t12_35M_UR50D": "6fbf070e65b0b7291e7bbcd451118c216cff79d8",
    "facebook/esm2_t30_150M_UR50D": "a695f6045e2e32885fa60af20c13cb35398ce30c",
    "facebook/esm2_t33_650M_UR50D": "08e4846e537177426273712802403f7ba8261b6c",
}
_REQUIRED_CONFIG = {
    "model_type": "esm",
    "position_embedding_type": "rotary",
    "token_dropout": True,
    "vocab_size": 33,
}


@dataclass(frozen=True)
class Checkpoint:
    weights_path: Path
    layer_count: int
    width: int
    head_count: int

    @contextmanager
    def open_weights(self, backend: Backend) -> Iterator[WeightReader]:
        try:
            with safe_open(self.weights_path, backend.safetensors_framework) as weights:
                yield lambda key: backend.convert_array(weights.get_tensor(f"esm.{key}"))
        except (OSError, TypeError, SafetensorError) as error:  # TypeError: NumPy has no bfloat16
            raise InputError(
                f"{self.weights_path}: not an ESM-2 encoder: {summarise_error(error)}"
            ) from error

    def compute_fingerprint(self, backend: Backend) -> str:
        """Return a checksum of two tensors, which identifies the weights independently of their path."""
        keys = "embeddings.word_embeddings.weight", f"encoder.layer.{self.layer_count - 1}.LayerNorm.weight"
        with self.open_weights(backend) as read_weight:
            data = b"".join(backend.to_numpy(read_weight(key)).tobytes() for key in keys)
        return hashlib.sha256(data).hexdigest()[:16]


def find_checkpoint(encoder: str | Path, download_progress: ProgressCallback = ignore_progress) -> Checkpoint:
    """`encoder` is a key of `ENCODER_REVISIONS`, or a directory with config.json and model.safetensors."""
    name = str(encoder)
    if revision := ENCODER_REVISIONS.get(name):
        config_path = download_file(name, revision, "config.json", ignore_progress)
        weights_path = download_file(name, revision, "model.safetensors", download_progress)
    elif (directory := Path(name).expanduser()).is_dir():
        config_path, weights_path = directory / "config.json", directory / "model.safetensors"
    else:
        raise UsageError(
            f"no encoder {name!r}: expected a directory or one of {', '.join(ENCODER_REVISIONS)}"
        )
    try:
        config = json.loads(config_path.read_bytes())
        for key, expected in _REQUIRED_CONFIG.items():
            if config[key] != expected:
                raise ValueError(f"{key} must be {expected!r}, got {config[key]!r}")
        sizes = (config[key] for key in ("num_hidden_layers", "hidden_size", "num_attention_heads"))
        return Checkpoint(weights_path, *sizes)
    except (OSError, ValueError, KeyError, TypeError) as error:
        cause = f"missing key {error}" if isinstance(error, KeyError) else summarise_error(error)
        raise InputError(f"{config_path}: not an ESM-2 encoder: {cause}") from error
