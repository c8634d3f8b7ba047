"""Element-wise passes between the matrix products on a CPU, fused so that each row is read from memory once.

Numba has no bfloat16 type, so those arrays are passed as int16: the upper 16 bits of a float32.
"""

import numpy as np
from numpy import float32
from numpy.typing import NDArray

from triasa.core.compilation import kernel, kernel_helper

type Float32Array = NDArray[float32]


@kernel_helper(fastmath=True)
def _compute_exp(x: float32) -> float32:
    """exp(x) for x <= 0, with a relative error under 1e-5. Unlike np.exp, it vectorizes."""
    exponent = max(x, float32(-60)) * float32(1.44269504)
    integer_part = np.floor(exponent)
    fraction = exponent - integer_part
    power = float32(0.00901669) + fraction * float32(0.00186718)
    power = float32(0.05580044) + fraction * power
    power = float32(0.24016444) + fraction * power
    power = float32(0.69315131) + fraction * power
    return (float32(1) + fraction * power) * np.int32((np.int32(integer_part) + 127) << 23).view(float32)


@kernel_helper(fastmath=True)
def _to_sort_key(bits: np.int32) -> np.int32:
    """Map the bits of a float32 to an integer with the same order, or back. Integer min and max vectorize."""
    return np.int32(bits ^ ((bits >> 31) & 0x7FFFFFFF))


@kernel_helper(fastmath=True)
def _apply_row_softmax(row: Float32Array, head_weight: float32, contact_row: Float32Array) -> None:
    max_key = np.int32(-(2**31))
    for j in range(len(row)):
        max_key = max(max_key, _to_sort_key(float32(row[j]).view(np.int32)))
    maximum, total = np.int32(_to_sort_key(max_key)).view(float32), float32(0)
    for j in range(len(row)):
        row[j] = _compute_exp(row[j] - maximum)
        total += row[j]
    for j in range(len(row)):
        row[j] /= total
        contact_row[j] += head_weight * row[j]


@kernel(fastmath=True)
def apply_softmax(scores: Float32Array, head_weights: Float32Array, contact_maps: Float32Array) -> None:
    """`Backend.compute_attention`, in place."""
    sequence_count, head_count, token_count, _ = scores.shape
    for sequence in range(sequence_count):
        for i in range(token_count):
            for head in range(head_count):
                _apply_row_softmax(scores[sequence, head, i], head_weights[head], contact_maps[sequence, i])


@kernel(fastmath=True)
def apply_bfloat16_softmax(
    score_bits: NDArray[np.int16],
    head_weights: Float32Array,
    contact_maps: Float32Array,
    row_buffer: Float32Array,
) -> None:
    """`apply_softmax` for bfloat16 scores. `row_buffer` is scratch space for one row."""
    sequence_count, head_count, token_count, _ = score_bits.shape
    for sequence in range(sequence_count):
        for i in range(token_count):
            for head in range(head_count):
                bits = score_bits[sequence, head, i]
                for j in range(token_count):
                    row_buffer[j] = np.int32(np.int32(bits[j]) << 16).view(float32)
                _apply_row_softmax(row_buffer, head_weights[head], contact_maps[sequence, i])
                for j in range(token_count):
                    bits[j] = np.int16((float32(row_buffer[j]).view(np.int32) + 0x8000) >> 16)


@kernel(fastmath=True)
def apply_gelu(x: Float32Array) -> None:
    """GELU in place, with erfc from Abramowitz and Stegun's formula 7.1.26 (absolute error 1.5e-7)."""
    for i in range(len(x)):
        row = x[i]
        for j in range(len(row)):
            magnitude = abs(row[j])
            t = float32(1) / (float32(1) + float32(0.3275911 * 0.5**0.5) * magnitude)
            series = float32(-1.453152027) + t * float32(1.061405429)
            series = float32(1.421413741) + t * series
            series = float32(-0.284496736) + t * series
            series = float32(0.254829592) + t * series
            erfc = t * series * _compute_exp(float32(-0.5) * magnitude * magnitude)
            row[j] = max(row[j], float32(0)) - float32(0.5) * magnitude * erfc


@kernel(fastmath=True)
def quantize_rows(
    x: Float32Array, codes: NDArray[np.uint8], row_minima: Float32Array, row_scales: Float32Array
) -> None:
    """Fill the outputs so that `x[i]` is approximately `row_minima[i] + row_scales[i] * codes[i]`."""
    for i in range(len(x)):
        row, code_row = x[i], codes[i]
        min_key, max_key = np.int32(2**31 - 1), np.int32(-(2**31))
        for j in range(len(row)):
            key = _to_sort_key(float32(row[j]).view(np.int32))
            min_key, max_key = min(min_key, key), max(max_key, key)
        minimum = np.int32(_to_sort_key(min_key)).view(float32)
        maximum = np.int32(_to_sort_key(max_key)).view(float32)
        scale = max(maximum - minimum, float32(1e-6)) / float32(255)
        for j in range(len(row)):
            code_row[j] = np.int32((row[j] - minimum) / scale + float32(0.5))
        row_minima[i], row_scales[i] = minimum, scale


@kernel(fastmath=True)
def dequantize_product(
    product: Float32Array,
    row_minima: Float32Array,
    row_scales: Float32Array,
    weight_sums: Float32Array,
    bias: Float32Array,
) -> None:
    """Convert `codes @ weight.T`, in place, to `x @ weight.T + bias`. `weight_sums` is `weight.sum(1)`."""
    for i in range(len(product)):
        row, minimum, scale = product[i], row_minima[i], row_scales[i]
        for j in range(len(row)):
            row[j] = row[j] * scale + minimum * weight_sums[j] + bias[j]
