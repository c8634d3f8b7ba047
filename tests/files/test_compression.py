import bz2
import gzip
import lzma
from compression import zstd

import pytest

from triasa.core import limits
from triasa.core.errors import InputError
from triasa.files import compression

CONTENT = bytes(range(99))
MODULES = {"gz": gzip, "bz2": bz2, "xz": lzma, "ZST": zstd}


@pytest.mark.parametrize("suffix", MODULES)
def test_read_bytes_decompresses_within_limit(write_file, monkeypatch, suffix):
    monkeypatch.setattr(compression, "_CHUNK_BYTES", 7)
    monkeypatch.setattr(compression, "_MAX_BUFFERED_BYTES", 20)
    path = write_file(f"data.{suffix}", MODULES[suffix].compress(CONTENT))
    assert compression.read_bytes(path) == CONTENT
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", len(CONTENT) - 1)
    with pytest.raises(InputError, match="exceeds the limit"):
        compression.read_bytes(path)


@pytest.mark.parametrize("suffix", MODULES)
def test_truncated_file_error_names_path(write_file, suffix):
    with pytest.raises(InputError, match=f"data.{suffix}: "):
        compression.read_bytes(write_file(f"data.{suffix}", MODULES[suffix].compress(CONTENT)[:-12]))
