"""Choosing between the NumPy and PyTorch backends."""

from importlib.util import find_spec

from triasa.prediction.esm.backend import Backend
from triasa.prediction.esm.numpy_backend import NumpyBackend


def create_default_backend() -> Backend:
    """Return PyTorch's backend if it is installed and has a GPU or int8 products, and otherwise NumPy's."""
    if find_spec("torch"):
        from triasa.prediction.esm.torch_backend import TorchBackend

        backend = TorchBackend()
        if backend.device == "cuda" or backend.precision == "int8":
            return backend
    return NumpyBackend()
