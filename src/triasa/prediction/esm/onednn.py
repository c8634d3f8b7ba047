"""Matrix products of 8-bit integers. This is the only module that calls private PyTorch operators."""

from collections.abc import Callable
from functools import cache

import torch
from torch import Tensor


def create_int8_product(weight_codes: Tensor, weight_scales: Tensor) -> Callable[[Tensor], Tensor]:
    """Return the function from uint8 `codes` to the float32 matrix `codes @ weight_codes.T * weight_scales`.

    `weight_codes` is int8 (outputs, inputs), within ±`find_max_weight_code()`.
    """
    packed_weights = torch.ops.onednn.qlinear_prepack(weight_codes, None)
    zero_points = torch.zeros(len(weight_codes), dtype=torch.int64)
    return lambda codes: torch.ops.onednn.qlinear_pointwise(
        codes, 1.0, 0, packed_weights, weight_scales, zero_points, None, 1.0, 0, torch.float32, "none", [], ""
    )


@cache
def find_max_weight_code() -> int:
    """Return the largest magnitude of a weight code for which products are exact: 127 or 64.

    Without VNNI instructions, each pair of products is summed in 16 bits with saturation, and
    2 * 255 * 64 is the largest such sum that fits. The product is tested, not the processor's flags, because
    ONEDNN_MAX_CPU_ISA can disable instructions that the processor has.
    """
    size = 64
    multiply = create_int8_product(torch.full((size, size), 127, dtype=torch.int8), torch.ones(size))
    product = multiply(torch.full((size, size), 255, dtype=torch.uint8))
    return 127 if (product == size * 255 * 127).all() else 64
