"""The private PyTorch operators behind int8 products have the expected signatures and results."""

import numpy as np
import pytest

pytestmark = pytest.mark.external

EXPECTED_PARAMETERS = {
    "qlinear_prepack": "weight x_shape",
    "qlinear_pointwise": "qx x_scale x_zero_point qw w_scale w_zero_point bias output_scale "
    "output_zero_point output_dtype post_op_name post_op_args post_op_algorithm",
}


@pytest.mark.parametrize("operator", EXPECTED_PARAMETERS)
def test_operator_signature_is_unchanged(operator):
    import torch

    message = f"PyTorch {torch.__version__} changed onednn.{operator}: update prediction/esm/onednn.py"
    assert hasattr(torch.ops.onednn, operator), message
    parameters = [argument.name for argument in getattr(torch.ops.onednn, operator).default._schema.arguments]
    assert parameters == EXPECTED_PARAMETERS[operator].split(), message


@pytest.mark.parametrize("row_count", [1, 7, 400])
def test_product_is_exact_for_extreme_codes(row_count):
    import torch

    from triasa.prediction.esm import onednn

    rng, max_code = np.random.default_rng(0), onednn.find_max_weight_code()
    weight_codes = rng.choice([-max_code, max_code, 3], (96, 320)).astype(np.int8)
    codes, scales = rng.choice([255, 255, 17], (row_count, 320)).astype(np.uint8), rng.random(96, np.float32)
    multiply = onednn.create_int8_product(torch.from_numpy(weight_codes), torch.from_numpy(scales))
    np.testing.assert_allclose(
        multiply(torch.from_numpy(codes)),
        codes.astype(int) @ weight_codes.astype(int).T * scales,
        rtol=1e-6,
        err_msg=f"int8 products are inexact in PyTorch {torch.__version__}: update prediction/esm/onednn.py",
    )
