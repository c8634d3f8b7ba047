"""The PyTorch backend: int8 and bfloat16 products on a CPU, a CUDA GPU, and gradients for training."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from triasa.core.errors import UsageError
from triasa.prediction.esm import kernels, onednn
from triasa.prediction.esm.backend import LAYER_NORM_EPSILON, Array, Backend, Linear, Precision


def supports_bfloat16(device: str) -> bool:
    """Whether `device` has bfloat16 instructions. Emulated bfloat16 is slower than float32."""
    if device == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return _has_cpu_feature("avx512_bf16")


def supports_int8(device: str) -> bool:
    return device == "cpu" and _has_cpu_feature("avx2")


def _has_cpu_feature(feature: str) -> bool:
    return torch.backends.mkldnn.is_available() and bool(torch.cpu.get_capabilities().get(feature))


def _can_use_kernels(x: Tensor) -> bool:
    return x.is_cpu and not x.requires_grad


class TorchBackend(Backend):
    """By default, the GPU if there is one, and the fastest precision that the device has instructions for."""

    xp = torch
    safetensors_framework = "pt"

    def __init__(self, precision: Precision | None = None, device: str | None = None) -> None:
        self.device = device or ("cuda" if torch.cuda.is_available() else "cpu")
        if precision == "int8" and not supports_int8(self.device):
            raise UsageError(f"precision int8 requires a CPU with AVX2, which device {self.device} is not")
        has_bfloat16 = supports_bfloat16(self.device)
        float_precision: Precision = "bfloat16" if has_bfloat16 else "float32"
        self.precision = precision or ("int8" if supports_int8(self.device) else float_precision)
        uses_bfloat16 = self.precision == "bfloat16" or (self.precision == "int8" and has_bfloat16)
        self._product_dtype = torch.bfloat16 if uses_bfloat16 else torch.float32
        if self.device == "cpu":
            self.thread_count = torch.get_num_threads()
            self.batch_residue_count, self.attention_block_size = 384, 400_000
        else:
            self.thread_count = 1
            self.batch_residue_count, self.attention_block_size = 16_384, 200_000_000

    def convert_array(self, array: Array) -> Tensor:
        tensor = torch.as_tensor(array, device=self.device)
        return tensor.float() if tensor.is_floating_point() else tensor

    def to_numpy(self, array: Tensor) -> NDArray:
        return array.numpy(force=True)

    def create_linear(self, weight: Tensor, bias: Tensor, *, quantize: bool = False) -> Linear:
        if quantize and self.precision == "int8":
            return _create_int8_linear(weight, bias)
        dtype = self._product_dtype
        weight, bias = weight.to(dtype), bias.to(dtype)
        return lambda x: functional.linear(x.to(dtype), weight, bias).float()

    def apply_layer_norm(self, x: Tensor, weight: Tensor | None = None, bias: Tensor | None = None) -> Tensor:
        return functional.layer_norm(x, x.shape[-1:], weight, bias, LAYER_NORM_EPSILON)

    def apply_gelu(self, x: Tensor) -> Tensor:
        if not _can_use_kernels(x):
            return functional.gelu(x)
        kernels.apply_gelu(x.numpy())
        return x

    def rotate_pairs(self, x: Tensor, rotations: Tensor) -> Tensor:
        return torch.view_as_real(torch.view_as_complex(x.unflatten(-1, (-1, 2))) * rotations).flatten(-2)

    def pack_attention_operand(self, x: Tensor) -> Tensor:
        return x.to(self._product_dtype, memory_format=torch.contiguous_format).contiguous()

    def compute_attention(self, scores: Tensor, head_weights: Tensor, contact_maps: Tensor) -> Tensor:
        if not _can_use_kernels(scores):
            attention = scores.softmax(-1)
            contact_maps += (head_weights @ attention.flatten(2).float()).view_as(contact_maps)
            return attention
        if scores.dtype == torch.bfloat16:
            score_bits, row_buffer = scores.view(torch.int16).numpy(), np.empty(scores.shape[-1], np.float32)
            kernels.apply_bfloat16_softmax(score_bits, head_weights.numpy(), contact_maps.numpy(), row_buffer)
        else:
            kernels.apply_softmax(scores.numpy(), head_weights.numpy(), contact_maps.numpy())
        return scores

    @contextmanager
    def limit_threads(self, thread_count: int) -> Iterator[None]:
        previous_count = torch.get_num_threads()
        torch.set_num_threads(thread_count)
        try:
            yield
        finally:
            torch.set_num_threads(previous_count)


def _create_int8_linear(weight: Tensor, bias: Tensor) -> Linear:
    """Quantize `weight` with one scale per output, and each input with one scale and minimum per row.

    No scale is shared between rows, so the result for a sequence does not depend on its batch.
    """
    max_magnitudes = torch.maximum(weight.amax(1), -weight.amin(1)).clamp_(min=1e-12)
    weight_scales = max_magnitudes / onednn.find_max_weight_code()
    weight_codes = (weight / weight_scales[:, None]).round_()
    weight_sums = (weight_codes.sum(1) * weight_scales).numpy()
    multiply = onednn.create_int8_product(weight_codes.to(torch.int8), weight_scales)

    def apply_linear(x: Tensor) -> Tensor:
        codes = torch.empty(x.shape, dtype=torch.uint8)
        row_minima, row_scales = np.empty((2, len(x)), np.float32)
        kernels.quantize_rows(x.numpy(), codes.numpy(), row_minima, row_scales)
        product = multiply(codes)
        kernels.dequantize_product(product.numpy(), row_minima, row_scales, weight_sums, bias.numpy())
        return product

    return apply_linear
