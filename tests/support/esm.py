"""A small ESM-2 checkpoint and model with random weights, for tests that need no download."""

import json

import numpy as np
from safetensors.numpy import save_file

from triasa.core.contexts import AMINO_ACIDS
from triasa.core.secondary_structure import SS8_STATES
from triasa.prediction.esm.checkpoint import find_checkpoint
from triasa.prediction.esm.distribution import Calibration
from triasa.prediction.esm.head import Head, HeadConfig
from triasa.prediction.esm.numpy_backend import NumpyBackend
from triasa.prediction.esm.storage import FORMAT_VERSION, WEIGHTS_FILENAME, ModelConfig, format_model_config
from triasa.prediction.model import save_model
from triasa.reference import Reference

SMALLEST_ENCODER = "facebook/esm2_t6_8M_UR50D"
UBIQUITIN = "MQIFVKTLTGKTITLEVEPSDTIENVKAKIQDKEGIPPDQQRLIFAGKQLEDGRTLSDYNIQKESTLHLVLRLRGG"
LAYER_COUNT, WIDTH, HEAD_COUNT = 2, 32, 4


def draw_sequence(length, seed):
    return "".join(np.random.default_rng(seed).choice(list(AMINO_ACIDS), length))


def write_random_checkpoint(directory, seed=0):
    affine_shapes = {f"attention.{name}": (WIDTH, WIDTH) for name in ("self.query", "self.key", "self.value")}
    affine_shapes |= {
        "attention.output.dense": (WIDTH, WIDTH),
        "intermediate.dense": (4 * WIDTH, WIDTH),
        "output.dense": (WIDTH, 4 * WIDTH),
        "attention.LayerNorm": (WIDTH,),
        "LayerNorm": (WIDTH,),
    }
    shapes = {
        "embeddings.word_embeddings.weight": (33, WIDTH),
        "contact_head.regression.weight": (1, LAYER_COUNT * HEAD_COUNT),
    }
    for index in range(LAYER_COUNT):
        for name, shape in affine_shapes.items():
            shapes[f"encoder.layer.{index}.{name}.weight"] = shape
            shapes[f"encoder.layer.{index}.{name}.bias"] = shape[:1]
    rng = np.random.default_rng(seed)
    directory.mkdir(parents=True, exist_ok=True)
    weights = {f"esm.{key}": rng.normal(0, 0.4, shape).astype(np.float32) for key, shape in shapes.items()}
    save_file(weights, directory / "model.safetensors")
    config = {
        "model_type": "esm",
        "position_embedding_type": "rotary",
        "token_dropout": True,
        "vocab_size": 33,
    }
    config |= {"num_hidden_layers": LAYER_COUNT, "hidden_size": WIDTH, "num_attention_heads": HEAD_COUNT}
    (directory / "config.json").write_text(json.dumps(config))
    return directory


def write_random_model(directory, checkpoint_directory, encoder=None):
    """`encoder` is the name stored in model.json; by default, `checkpoint_directory`."""
    rng, arrays, backend = np.random.default_rng(0), {}, NumpyBackend()
    head_config = HeadConfig([1, 2], WIDTH, 16, 2, 2, SS8_STATES)
    Head(lambda key, shape: arrays.setdefault(key, rng.normal(0, 0.4, shape)), head_config, backend)
    directory.mkdir(parents=True)
    np.savez(directory / WEIGHTS_FILENAME, **arrays)
    fingerprint = find_checkpoint(checkpoint_directory).compute_fingerprint(backend)
    config = ModelConfig(
        str(encoder or checkpoint_directory), fingerprint, head_config, Calibration(1, 0.1), True
    )
    save_model(
        directory, "esm", Reference("tien"), [], format_version=FORMAT_VERSION, **format_model_config(config)
    )
    return directory
