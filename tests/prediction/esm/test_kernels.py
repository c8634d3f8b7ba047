import numpy as np
import pytest
from scipy import special

from triasa.prediction.esm import kernels

HEAD_WEIGHTS = np.array([1, -2, 0.5], np.float32)


def draw_scores(token_count):
    scores = np.random.default_rng(0).normal(size=(2, 3, token_count, token_count))
    return (scores * [[[1]], [[5]], [[300]]] - 20).astype(np.float32)


def convert_bfloat16_bits(bits):
    return (bits.astype(np.int32) << 16).view(np.float32)


@pytest.mark.parametrize("token_count", [1, 37])
def test_softmax_matches_scipy(token_count):
    scores, contact_maps = draw_scores(token_count), np.ones((2, token_count, token_count), np.float32)
    expected = special.softmax(scores.astype(float), axis=-1)
    kernels.apply_softmax(scores, HEAD_WEIGHTS, contact_maps)
    np.testing.assert_allclose(scores, expected, rtol=2e-5, atol=1e-20)
    np.testing.assert_allclose(contact_maps, 1 + np.tensordot(HEAD_WEIGHTS, expected, (0, 1)), atol=1e-5)


@pytest.mark.parametrize("token_count", [1, 37])
def test_bfloat16_softmax_matches_scipy(token_count):
    bits = (draw_scores(token_count).view(np.int32) >> 16).astype(np.int16)
    expected = special.softmax(convert_bfloat16_bits(bits), axis=-1)
    contact_maps = np.ones((2, token_count, token_count), np.float32)
    kernels.apply_bfloat16_softmax(bits, HEAD_WEIGHTS, contact_maps, np.empty(token_count, np.float32))
    np.testing.assert_allclose(convert_bfloat16_bits(bits), expected, rtol=0.005, atol=1e-20)
    np.testing.assert_allclose(contact_maps, 1 + np.tensordot(HEAD_WEIGHTS, expected, (0, 1)), atol=1e-4)


def test_gelu_matches_scipy():
    x = np.concatenate([np.linspace(-12, 12, 996), [0, -1e4, 1e4]]).astype(np.float32).reshape(3, -1)
    expected = x * special.ndtr(x.astype(float))
    kernels.apply_gelu(x)
    np.testing.assert_allclose(x, expected, rtol=1e-6, atol=1e-6)


def test_quantization_error_is_within_half_a_step():
    x = np.random.default_rng(0).normal(size=(5, 333)) * [[1], [100], [1], [1], [0]]
    x = (x + np.array([[0], [0], [-9], [9], [2]])).astype(np.float32)
    codes, (minima, scales) = np.empty(x.shape, np.uint8), np.empty((2, 5), np.float32)
    kernels.quantize_rows(x, codes, minima, scales)
    errors = np.abs(minima[:, None] + scales[:, None] * codes - x).max(axis=1)
    assert (errors <= np.ptp(x, axis=1) / 255 * 0.501).all()
