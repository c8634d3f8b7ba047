"""Reading plain and compressed files into memory, within the size limit."""

import bz2
import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from compression import zstd
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, cast

from isal import igzip, isal_zlib

from triasa.core import limits
from triasa.core.errors import InputError, summarise_error

_OPENERS: dict[str, Callable[..., Any]] = {
    "gz": igzip.open,
    "bz2": bz2.open,
    "xz": lzma.open,
    "zst": zstd.open,
}
_CHUNK_BYTES = 1 << 24
_MAX_BUFFERED_BYTES = 1 << 28

# zipfile raises RuntimeError for an encrypted member or an unknown compression method.
READ_ERRORS = (
    OSError,
    EOFError,
    RuntimeError,
    zlib.error,
    cast("type[Exception]", isal_zlib.error),  # its stub declares an instance
    lzma.LZMAError,
    zstd.ZstdError,
    tarfile.TarError,
    zipfile.BadZipFile,
)


def open_decompressed(stream: IO[bytes], name: str) -> IO[bytes]:
    """Wrap `stream` in the decompressor that the suffix of `name` denotes, if any."""
    opener = _OPENERS.get(name.rpartition(".")[2].lower())
    return opener(stream) if opener else stream


def read_within_limit(stream: IO[bytes], size: int = _CHUNK_BYTES) -> bytes:
    """Read all of `stream`, whose length is estimated at `size` bytes.

    A stream longer than _MAX_BUFFERED_BYTES is read twice, first only for its length, so that rejecting an
    oversized one takes little memory.
    """
    chunks: list[bytes] = []
    byte_count = 0
    while max(size, byte_count) <= limits.MAX_FILE_BYTES:
        if not (chunk := stream.read(min(max(size, byte_count) + 1, _CHUNK_BYTES))):
            if byte_count <= _MAX_BUFFERED_BYTES or not stream.seekable():
                return b"".join(chunks)
            stream.seek(0)
            return stream.read(byte_count)
        chunks.append(chunk)
        byte_count += len(chunk)
        if byte_count > _MAX_BUFFERED_BYTES and stream.seekable():
            chunks.clear()
    raise InputError(f"the uncompressed size exceeds the limit of {limits.MAX_FILE_BYTES >> 20:,} MiB")


@contextmanager
def prefix_errors(name: object) -> Iterator[None]:
    """Re-raise input, I/O and decompression errors as an InputError whose message starts with `name`."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"{name}: {error}") from None
    except READ_ERRORS as error:
        raise InputError(f"{name}: {summarise_error(error)}") from None


def read_bytes(path: Path) -> bytes:
    """Return the decompressed content of `path`."""
    with prefix_errors(path), path.open("rb") as stream:
        return read_within_limit(open_decompressed(stream, path.name))


def read_text(path: Path) -> str:
    """Return the decompressed content of `path`, decoded as UTF-8 without a byte-order mark."""
    try:
        return read_bytes(path).decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text; save it as UTF-8") from None
