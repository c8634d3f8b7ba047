"""From a data set to a saved and calibrated model."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from triasa.core.arguments import ProgressCallback
from triasa.core.errors import InputError
from triasa.core.secondary_structure import SS8_STATES
from triasa.datasets.dataset import Dataset
from triasa.prediction.esm.backend import Backend
from triasa.prediction.esm.batching import pack_batches
from triasa.prediction.esm.checkpoint import ENCODER_REVISIONS, find_checkpoint
from triasa.prediction.esm.distribution import Calibration, fit_calibration
from triasa.prediction.esm.head import Head, HeadConfig
from triasa.prediction.esm.storage import FORMAT_VERSION, WEIGHTS_FILENAME, ModelConfig, format_model_config
from triasa.prediction.esm.torch_backend import TorchBackend
from triasa.prediction.model import save_model
from triasa.reference import Reference
from triasa.training.esm.cache import EmbeddingCache
from triasa.training.esm.config import TrainingConfig
from triasa.training.esm.examples import Example, build_examples, get_example_length
from triasa.training.esm.fitting import create_head_parameters, fit_parameters


def run_training(
    dataset: Dataset,
    config: TrainingConfig,
    reference: Reference,
    output_directory: Path,
    cache_directory: Path,
    progress: ProgressCallback,
    download_progress: ProgressCallback,
) -> None:
    training_chains, validation_chains = dataset.get_split("train"), dataset.get_split("validation")
    # Predictions are for a chain without partners, so single-chain entries calibrate them if there are any.
    validation_chains = [chain for chain in validation_chains if chain.is_lone] or validation_chains
    training = build_examples(training_chains, reference.values)
    validation = build_examples(validation_chains, reference.values)
    for split, examples in ("train", training), ("validation", validation):
        if not examples:
            raise InputError(f"the data set's {split} split has no chain with an asa label")

    checkpoint = find_checkpoint(config.encoder, download_progress)
    layers = [checkpoint.layer_count - n for n in config.layers_from_last if n < checkpoint.layer_count]
    head_config = HeadConfig(
        layers, checkpoint.width, config.hidden_size, config.block_count, config.member_count, SS8_STATES
    )
    torch.manual_seed(config.seed)
    backend = TorchBackend()
    cache = EmbeddingCache(cache_directory, checkpoint, layers, backend)
    cache.add_missing((example.sequence for example in training + validation), progress)
    parameters = create_head_parameters(head_config, training, cache, backend)
    fit_parameters(parameters, head_config, config, training, cache, backend, progress)
    with torch.no_grad():
        head = Head(lambda key, _: parameters[key], head_config, backend)
        calibration = _calibrate_head(head, validation, cache, backend)

    arrays = {key: backend.to_numpy(p.half() if p.requires_grad else p) for key, p in parameters.items()}
    np.savez_compressed(output_directory / WEIGHTS_FILENAME, allow_pickle=False, **arrays)
    model_config = ModelConfig(
        config.encoder
        if config.encoder in ENCODER_REVISIONS
        else str(checkpoint.weights_path.parent.resolve()),
        checkpoint.compute_fingerprint(backend),
        head_config,
        calibration,
        predicts_secondary_structure=any((example.ss8 >= 0).any() for example in training),
    )
    save_model(
        output_directory,
        "esm",
        reference,
        [chain.id for chain in training_chains + validation_chains],
        format_version=FORMAT_VERSION,
        **format_model_config(model_config),
        epochs=config.epoch_count,
        seed=config.seed,
    )


def _calibrate_head(
    head: Head, examples: Sequence[Example], cache: EmbeddingCache, backend: Backend
) -> Calibration:
    cdfs = []
    for batch in pack_batches(examples, backend.batch_residue_count, get_example_length):
        sequences = [example.sequence for example in batch]
        cdfs.append(head.predict(sequences, cache.read_embedding(sequences))[0])
    observed_rsa = np.concatenate([example.rsa for example in examples])
    has_label = np.isfinite(observed_rsa)
    return fit_calibration(np.concatenate(cdfs)[has_label], observed_rsa[has_label])
