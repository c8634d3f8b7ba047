"""Context-dependent relative solvent accessibility."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from triasa.core.errors import TriasaError
from triasa.core.version import __version__

if TYPE_CHECKING:
    from triasa.api.atoms import measure_atoms
    from triasa.api.connection import connect
    from triasa.api.convert import convert
    from triasa.api.database import Database
    from triasa.api.dssp import write_dssp
    from triasa.api.ensemble import measure_ensemble
    from triasa.api.fetch import fetch
    from triasa.api.interface import measure_interface
    from triasa.api.predict import predict
    from triasa.api.rsa import rsa
    from triasa.api.variants import annotate_variants
    from triasa.reference import Reference

__all__ = [
    "Database",
    "Reference",
    "TriasaError",
    "__version__",
    "annotate_variants",
    "connect",
    "convert",
    "fetch",
    "measure_atoms",
    "measure_ensemble",
    "measure_interface",
    "predict",
    "rsa",
    "write_dssp",
]

# Each name is imported on first use, so that a command imports only the libraries that it needs.
_LAZY_IMPORTS = {
    "Database": "api.database",
    "Reference": "reference",
    "annotate_variants": "api.variants",
    "connect": "api.connection",
    "convert": "api.convert",
    "fetch": "api.fetch",
    "measure_atoms": "api.atoms",
    "measure_ensemble": "api.ensemble",
    "measure_interface": "api.interface",
    "predict": "api.predict",
    "rsa": "api.rsa",
    "write_dssp": "api.dssp",
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY_IMPORTS:
        raise AttributeError(f"module 'triasa' has no attribute {name!r}")
    return getattr(import_module(f"triasa.{_LAZY_IMPORTS[name]}"), name)


def __dir__() -> list[str]:
    return __all__
