"""The operations that the encoder and the head need beyond those that NumPy and PyTorch spell alike."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any, Literal

from numpy.typing import NDArray

type Array = Any  # a NumPy array or a PyTorch tensor, depending on the backend
type Linear = Callable[[Array], Array]  # (rows, inputs) to (rows, outputs), both float32
type Precision = Literal["float32", "bfloat16", "int8"]

LAYER_NORM_EPSILON = 1e-5


class Backend(ABC):
    """An array library, a device and a precision. Arrays are float32 unless a method states otherwise."""

    xp: Any  # the array namespace: `numpy` or `torch`
    device: str  # "cpu" or "cuda"
    precision: Precision
    safetensors_framework: str
    thread_count: int  # batches that can run concurrently
    batch_residue_count: int  # residues in one call of the encoder
    attention_block_size: int  # attention scores that are computed at once; sized for the cache on a CPU

    @abstractmethod
    def convert_array(self, array: Array) -> Array:
        """Return a NumPy or native `array` on the device, with floating-point values as float32."""

    @abstractmethod
    def to_numpy(self, array: Array) -> NDArray:
        """Return `array` in host memory."""

    @abstractmethod
    def create_linear(self, weight: Array, bias: Array, *, quantize: bool = False) -> Linear:
        """Return the function `x @ weight.T + bias`. `quantize` permits int8 products."""

    @abstractmethod
    def apply_layer_norm(self, x: Array, weight: Array | None = None, bias: Array | None = None) -> Array:
        """Standardize the last axis of `x`, then scale by `weight` and add `bias` if they are given."""

    @abstractmethod
    def apply_gelu(self, x: Array) -> Array:
        """Return the exact (error function) GELU of the contiguous matrix `x`, which may be overwritten."""

    @abstractmethod
    def rotate_pairs(self, x: Array, rotations: Array) -> Array:
        """Multiply adjacent pairs on the last axis of `x`, as complex numbers, by complex64 `rotations`."""

    @abstractmethod
    def pack_attention_operand(self, x: Array) -> Array:
        """Return `x` as a contiguous array in the data type of the attention products."""

    @abstractmethod
    def compute_attention(self, scores: Array, head_weights: Array, contact_maps: Array) -> Array:
        """Return the softmax of `scores` (sequences, heads, n, n), which may be overwritten.

        The sum over heads of the result times `head_weights` is added to `contact_maps` (sequences, n, n).
        """

    @abstractmethod
    def limit_threads(self, thread_count: int) -> AbstractContextManager[Any]:
        """Use `thread_count` threads for each matrix product inside the context."""

    def __str__(self) -> str:
        return f"{self.xp.__name__}, {self.device}, {self.precision}"
