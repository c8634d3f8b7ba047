"""Training on synthetic chains, with the 8M encoder or a small random one."""

import sys

import numpy as np
import pytest

import triasa
from support.esm import SMALLEST_ENCODER, draw_sequence, write_random_checkpoint
from triasa.core.errors import InputError, TriasaError
from triasa.core.records import NO_SS, SS_STATES
from triasa.datasets.chains import Chain
from triasa.datasets.dataset import Dataset, write_dataset
from triasa.prediction.esm.checkpoint import find_checkpoint
from triasa.prediction.esm.numpy_backend import NumpyBackend
from triasa.prediction.registry import load_model
from triasa.training.registry import train_model

NOISE_SD = 8  # Å²


def find_hydrophobic(sequence):
    return np.isin(list(sequence), list("ACFILMVWY"))


def compute_true_areas(sequence):
    """The rule to be learned, which depends on each residue and the previous one."""
    is_hydrophobic = find_hydrophobic(sequence)
    return np.where(is_hydrophobic, 25, 70) + 25 * np.append(False, is_hydrophobic[:-1])


def build_chain(seed, split, has_ss=True):
    length = 100
    sequence = draw_sequence(length, seed)
    asa = compute_true_areas(sequence) + np.random.default_rng(seed + 1000).normal(0, NOISE_SD, length)
    asa[5] = np.nan
    ss = np.where(find_hydrophobic(sequence), SS_STATES.index("E"), SS_STATES.index("P"))
    ss = (ss if has_ss else np.full(length, NO_SS)).astype(np.uint8)
    angles, bonded = np.zeros(length, np.float32), np.arange(length) > 0
    return Chain(f"e{seed}", "A", sequence, asa.clip(0).astype("f4"), ss, angles, angles, bonded, split=split)


def build_dataset(training_count, validation_count, **options):
    splits = ["train"] * training_count + ["validation"] * validation_count
    return Dataset([build_chain(seed, split, **options) for seed, split in enumerate(splits)], [], {})


@pytest.mark.external
def test_train_command_learns_areas_noise_and_secondary_structure(run_cli, tmp_path):
    (tmp_path / "data").mkdir()
    write_dataset(build_dataset(60, 15), tmp_path / "data")
    options = f"--encoder {SMALLEST_ENCODER} --hidden 48 --epochs 25 --reference tien --cache cache"
    run_cli("train", "esm-fast", "data", "-o", "model", *options.split())

    sequences = [draw_sequence(100, seed) for seed in range(900, 915)]
    rows = triasa.predict(sequences, model=tmp_path / "model", reference="tien")

    expected = np.concatenate(list(map(compute_true_areas, sequences)))
    assert np.abs(rows["asa"] - expected).mean() < NOISE_SD
    observed = expected + np.random.default_rng(0).normal(0, NOISE_SD, len(expected))
    assert 0.72 < ((rows["asa_low"] <= observed) & (observed <= rows["asa_high"])).mean() < 0.88
    assert (rows["ss8"] == np.where(find_hydrophobic("".join(sequences)), "E", "C")).mean() > 0.98


@pytest.mark.external
def test_model_trained_without_ss_labels_predicts_none(tmp_path):
    encoder = write_random_checkpoint(tmp_path / "encoder")
    train_model("esm", build_dataset(2, 1, has_ss=False), tmp_path, encoder=encoder, hidden=8, epochs=1)
    assert not load_model(tmp_path).predicts_secondary_structure


@pytest.mark.external
def test_training_requires_validation_chains(tmp_path):
    with pytest.raises(InputError, match="validation split has no chain"):
        train_model("esm", build_dataset(2, 0), tmp_path)


@pytest.mark.external
def test_cache_embeds_only_missing_or_corrupt_sequences(tmp_path):
    from triasa.prediction.esm.encoder import Encoder
    from triasa.prediction.esm.torch_backend import TorchBackend
    from triasa.training.esm.cache import EmbeddingCache

    checkpoint = find_checkpoint(write_random_checkpoint(tmp_path / "encoder"))

    def create_cache(layers):
        return EmbeddingCache(tmp_path / "cache", checkpoint, layers, TorchBackend("float32", "cpu"))

    def count_embedded_residues(sequences, layers=(2,)):
        totals = [0]
        create_cache(layers).add_missing(sequences, lambda _, total: totals.append(total))
        return totals[-1]

    assert count_embedded_residues(["MKT"]) == 3
    (path,) = tmp_path.glob("cache/*/*")
    assert count_embedded_residues(["MKT", "AYIAK"]) == 5
    path.write_bytes(path.read_bytes()[:-10])
    assert count_embedded_residues(["MKT", "AYIAK"]) == 3
    sequences = ["MKT", "AYIAKQRQISFVKSH"]
    assert count_embedded_residues(sequences, layers=(1, 2)) == 18
    with checkpoint.open_weights(NumpyBackend()) as read_weight:
        embedding = Encoder(read_weight, checkpoint.head_count, (1, 2), NumpyBackend()).embed_sequences(
            sequences
        )
    for actual, expected in zip(create_cache((1, 2)).read_embedding(sequences), embedding, strict=True):
        np.testing.assert_allclose(actual, expected, rtol=1e-3, atol=1e-4)


def test_training_without_torch_names_install_command(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(TriasaError, match=r"pip install '\.\[esm\]'"):
        train_model("esm", None, tmp_path)
