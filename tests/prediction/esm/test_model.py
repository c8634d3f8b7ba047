"""Loading and prediction, with a small random encoder unless a test is marked."""

import json
import sys

import numpy as np
import pytest

import triasa
from support.esm import UBIQUITIN, draw_sequence, write_random_checkpoint, write_random_model
from triasa.core.errors import InputError, UsageError
from triasa.prediction.esm.checkpoint import ENCODER_REVISIONS
from triasa.prediction.esm.numpy_backend import NumpyBackend
from triasa.prediction.model import Batch
from triasa.prediction.registry import load_model

SEQUENCES = [
    draw_sequence(30, 1),
    "M",
    draw_sequence(30, 2),
    draw_sequence(30, 1),
    "AXG",
    draw_sequence(400, 3),
]


@pytest.fixture
def checkpoint_directory(tmp_path):
    return write_random_checkpoint(tmp_path / "encoder")


@pytest.fixture
def model_directory(tmp_path, checkpoint_directory):
    return write_random_model(tmp_path / "model", checkpoint_directory)


@pytest.fixture
def hide_torch(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)


def predict_sequences(model, sequences, backend=None, **options):
    batch, model = (
        Batch(sequences, sequences),
        load_model(model, backend=backend or NumpyBackend(), **options),
    )
    return model.predict(batch, np.full(len(batch.aa), 40.0))


def edit_json(path, edit):
    content = json.loads(path.read_text())
    edit(content)
    path.write_text(json.dumps(content))


def test_prediction_is_independent_of_batch(model_directory):
    expected = [predict_sequences(model_directory, [sequence]) for sequence in SEQUENCES]
    actual = predict_sequences(model_directory, SEQUENCES)
    assert actual.asa.std() > 5
    np.testing.assert_allclose(actual.asa, np.concatenate([p.asa for p in expected]), atol=0.05)
    np.testing.assert_allclose(
        actual.ss_probabilities, np.vstack([p.ss_probabilities for p in expected]), atol=1e-3
    )


@pytest.mark.parametrize("thread_count", [2, 5, 64])
def test_prediction_is_independent_of_thread_count(model_directory, monkeypatch, thread_count):
    predictions = []
    for count in (1, thread_count):
        monkeypatch.setattr("os.process_cpu_count", lambda count=count: count)
        predictions.append(predict_sequences(model_directory, [UBIQUITIN, "MKTAYIAK"]).asa)
    np.testing.assert_allclose(*predictions, atol=0.05)


@pytest.mark.external
def test_numpy_and_torch_agree(model_directory):
    from triasa.prediction.esm.torch_backend import TorchBackend

    expected = predict_sequences(model_directory, SEQUENCES)
    actual = predict_sequences(model_directory, SEQUENCES, TorchBackend("float32"))
    np.testing.assert_allclose(actual.asa, expected.asa, atol=0.05)
    np.testing.assert_allclose(actual.ss_probabilities, expected.ss_probabilities, atol=1e-3)


def test_predict_without_torch_gives_consistent_columns(model_directory, hide_torch):
    sequence = draw_sequence(1_100, 0)
    rows = triasa.predict(sequence, model=model_directory, reference="tien")
    assert "".join(rows["aa"]) == sequence
    assert ((rows["asa_low"] <= rows["asa"]) & (rows["asa"] <= rows["asa_high"])).all()
    is_unambiguous = (rows["rsa"] - 0.25).abs() > 0.001
    assert (rows["exposed"] == (rows["rsa"] >= 0.25))[is_unambiguous].all()
    assert set(rows["ss8"]) <= set("BCEGHIST")


def test_threshold_changes_probability_but_not_area(model_directory, hide_torch):
    low, high = (triasa.predict(UBIQUITIN, model=model_directory, threshold=value) for value in (0.1, 0.5))
    assert low["asa"].equals(high["asa"])
    assert (low["p_exposed"] > high["p_exposed"]).all()


def test_encoder_option_accepts_only_identical_weights(model_directory, checkpoint_directory, tmp_path):
    expected = predict_sequences(model_directory, [UBIQUITIN]).asa
    moved_directory = checkpoint_directory.rename(tmp_path / "moved")
    assert np.array_equal(
        predict_sequences(model_directory, [UBIQUITIN], encoder=moved_directory).asa, expected
    )
    with pytest.raises(UsageError, match="no encoder"):
        predict_sequences(model_directory, ["MKT"])
    with pytest.raises(UsageError, match="does not have the weights of"):
        predict_sequences(
            model_directory, ["MKT"], encoder=write_random_checkpoint(tmp_path / "other", seed=1)
        )


@pytest.mark.parametrize("filename", ["config.json", "model.safetensors"])
@pytest.mark.parametrize("content", [None, b"", b"[]", b"{}", b"<html>truncated"])
def test_invalid_encoder_file_is_named_in_error(model_directory, checkpoint_directory, filename, content):
    (checkpoint_directory / filename).unlink()
    if content is not None:
        (checkpoint_directory / filename).write_bytes(content)
    with pytest.raises(InputError, match=f"{filename}: not an ESM-2 encoder"):
        predict_sequences(model_directory, ["MKT"])


@pytest.mark.parametrize(
    ("head_keys", "message"),
    [
        ({"hidden": 17}, r"requires array members.0.states.weight with shape \(17, 64\), got \(16, 64\)"),
        ({"members": 3}, "requires array members.2.states.weight"),
        ({"members": 1}, "does not describe array members.1"),
    ],
)
def test_weights_must_match_manifest(model_directory, head_keys, message):
    edit_json(model_directory / "model.json", lambda manifest: manifest["head"].update(head_keys))
    with pytest.raises(InputError, match=message):
        load_model(model_directory, backend=NumpyBackend())


@pytest.mark.parametrize("name", ["esm", "esm-fast"])
def test_shipped_model_loads_without_download(name, hide_torch):
    model = load_model(name)
    assert model.config.encoder in ENCODER_REVISIONS
    assert model.predicts_secondary_structure


@pytest.mark.external
def test_default_model_predicts_structure_of_ubiquitin(hide_torch):
    """The expected values are those of entry 1UBQ, by residue number."""
    rows = triasa.predict(UBIQUITIN, model="esm-fast", reference="tien").set_index("position")
    assert (rows.loc[[3, 5, 26, 30, 43, 56, 67], "rsa"] < 0.1).all()
    assert (rows.loc[[16, 24, 32, 63, 75, 76], "rsa"] > 0.3).all()
    assert "".join(rows.loc[24:32, "ss3"]) == "H" * 9
    assert "".join(rows.loc[[3, 4, 5, 13, 14, 15, 67, 68, 69], "ss3"]) == "E" * 9
