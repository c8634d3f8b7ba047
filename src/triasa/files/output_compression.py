"""Compression of a whole output, as its file name requests."""

from importlib import import_module
from pathlib import Path

_MODULES_BY_SUFFIX = {".gz": "gzip", ".bz2": "bz2", ".xz": "lzma", ".zst": "compression.zstd"}


def compress_for_path(data: bytes, path: Path) -> bytes:
    """`data` compressed as the suffix of `path` says, or unchanged for any other suffix."""
    module_name = _MODULES_BY_SUFFIX.get(path.suffix.lower())
    return import_module(module_name).compress(data) if module_name else data
