"""The 8M encoder on every backend, against transformers."""

import numpy as np
import pytest

from support.esm import SMALLEST_ENCODER, UBIQUITIN
from triasa.prediction.esm.backend_selection import create_default_backend
from triasa.prediction.esm.checkpoint import ENCODER_REVISIONS, find_checkpoint
from triasa.prediction.esm.encoder import Encoder
from triasa.prediction.esm.numpy_backend import NumpyBackend

pytestmark = pytest.mark.external

LAYERS = 3, 6
SEQUENCES = [UBIQUITIN, UBIQUITIN[::-1], "ACDEFGHIKLMNPQRSTVWYX", "M", (UBIQUITIN * 14)[:1022]]


def create_torch_backend(precision=None):
    from triasa.prediction.esm.torch_backend import TorchBackend

    return TorchBackend(precision, "cpu")


def compute_embedding(backend, sequences):
    checkpoint = find_checkpoint(SMALLEST_ENCODER)
    with checkpoint.open_weights(backend) as read_weight:
        embedding = Encoder(read_weight, checkpoint.head_count, LAYERS, backend).embed_sequences(sequences)
    return embedding._make(map(backend.to_numpy, embedding))


def assert_states_match(backend, expected_states, tolerance):
    states = compute_embedding(backend, SEQUENCES[: len(expected_states)]).states
    boundaries = np.cumsum(list(map(len, expected_states)))[:-1]
    for actual, expected in zip(np.split(states, boundaries), expected_states, strict=True):
        errors = np.linalg.norm(actual - expected, axis=(0, 2)) / np.linalg.norm(expected, axis=(0, 2))
        assert (errors < tolerance).all()


@pytest.fixture(scope="module")
def expected_outputs():
    """The normalized states of each sequence, and the contact probabilities of ubiquitin."""
    import torch
    from transformers import AutoTokenizer, EsmModel

    revision = ENCODER_REVISIONS[SMALLEST_ENCODER]
    tokenizer = AutoTokenizer.from_pretrained(SMALLEST_ENCODER, revision=revision)
    model = EsmModel.from_pretrained(SMALLEST_ENCODER, revision=revision, attn_implementation="eager").eval()
    model.encoder.emb_layer_norm_after = None
    inputs = [tokenizer(sequence, return_tensors="pt") for sequence in SEQUENCES]
    with torch.no_grad():
        outputs = [model(**tokens, output_hidden_states=True).hidden_states for tokens in inputs]
        contacts = model.predict_contacts(inputs[0]["input_ids"], inputs[0]["attention_mask"])[0]
    states = [torch.stack([output[layer][0, 1:-1] for layer in LAYERS], 1) for output in outputs]
    return [torch.layer_norm(array, [320]).numpy() for array in states], contacts.numpy()


def test_numpy_states_match_transformers(expected_outputs):
    assert_states_match(NumpyBackend(), expected_outputs[0], 1e-3)


@pytest.mark.parametrize(("precision", "tolerance"), [("float32", 1e-3), ("int8", 0.12)])
def test_torch_states_match_transformers(expected_outputs, precision, tolerance):
    assert_states_match(create_torch_backend(precision), expected_outputs[0], tolerance)


@pytest.mark.parametrize("precision", ["bfloat16", "int8"])
def test_states_match_transformers_with_bfloat16_attention(monkeypatch, expected_outputs, precision):
    """PyTorch emulates bfloat16 on a processor without AVX-512 BF16."""
    monkeypatch.setattr("triasa.prediction.esm.torch_backend.supports_bfloat16", lambda device: True)
    assert_states_match(create_torch_backend(precision), expected_outputs[0][:1], 0.12)


@pytest.mark.parametrize(("features", "expected"), [({}, "float32"), ({"avx2": True}, "int8")])
def test_default_backend_uses_torch_only_where_it_is_faster(monkeypatch, features, expected):
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    monkeypatch.setattr("torch.cpu.get_capabilities", lambda: features)
    backend = create_default_backend()
    assert backend.precision == expected
    assert isinstance(backend, NumpyBackend) == (expected == "float32")


@pytest.mark.parametrize("create_backend", [NumpyBackend, create_torch_backend])
def test_contacts_include_confident_contacts_of_transformers(expected_outputs, create_backend):
    offsets = compute_embedding(create_backend(), [UBIQUITIN]).contact_offsets
    expected_pairs = np.argwhere(np.triu(expected_outputs[1], 6) > 0.5)
    assert len(expected_pairs) > 10
    assert all(j - i in offsets[i] and i - j in offsets[j] for i, j in expected_pairs)
