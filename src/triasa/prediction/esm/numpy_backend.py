"""The backend of the base install: float32 on the CPU, with NumPy's BLAS and Numba kernels."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from triasa.prediction.esm import kernels
from triasa.prediction.esm.backend import LAYER_NORM_EPSILON, Array, Backend, Linear


class NumpyBackend(Backend):
    xp = np
    device = "cpu"
    precision = "float32"
    safetensors_framework = "numpy"
    batch_residue_count = 1_024
    attention_block_size = 100_000

    def __init__(self) -> None:
        self.thread_count = os.process_cpu_count() or 1
        self._executor = ThreadPoolExecutor(self.thread_count)
        self._threads_per_product = 1

    def convert_array(self, array: Array) -> Array:
        return array.astype(np.float32, copy=False) if array.dtype.kind == "f" else array

    def to_numpy(self, array: Array) -> NDArray:
        return array

    def create_linear(self, weight: Array, bias: Array, *, quantize: bool = False) -> Linear:
        def apply_linear(x: Array) -> Array:
            product = np.empty((len(x), len(weight)), np.float32)
            bounds = np.linspace(0, len(weight), self._threads_per_product + 1, dtype=int)
            first, *others = (slice(start, stop) for start, stop in pairwise(bounds))

            def multiply_columns(columns: slice) -> None:
                np.matmul(x, weight[columns].T, out=product[:, columns])

            futures = [self._executor.submit(multiply_columns, columns) for columns in others]
            multiply_columns(first)
            for future in futures:
                future.result()
            product += bias
            return product

        return apply_linear

    def apply_layer_norm(self, x: Array, weight: Array | None = None, bias: Array | None = None) -> Array:
        x = x - x.mean(-1, keepdims=True)
        x *= (np.vecdot(x, x)[..., None] / x.shape[-1] + LAYER_NORM_EPSILON) ** -0.5
        if weight is not None:
            x *= weight
            x += bias
        return x

    def apply_gelu(self, x: Array) -> Array:
        kernels.apply_gelu(x)
        return x

    def rotate_pairs(self, x: Array, rotations: Array) -> Array:
        return (x.view(np.complex64) * rotations).view(np.float32)

    def pack_attention_operand(self, x: Array) -> Array:
        return np.ascontiguousarray(x)

    def compute_attention(self, scores: Array, head_weights: Array, contact_maps: Array) -> Array:
        kernels.apply_softmax(scores, head_weights, contact_maps)
        return scores

    @contextmanager
    def limit_threads(self, thread_count: int) -> Iterator[None]:
        """Products are divided among Python threads: BLAS threads spin, which is slow on a busy machine."""
        previous_count, self._threads_per_product = self._threads_per_product, thread_count
        try:
            with threadpool_limits(1, "blas"):
                yield
        finally:
            self._threads_per_product = previous_count
