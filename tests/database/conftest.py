import lzma
from pathlib import Path

import pytest

RELEASED_DATABASE = Path(__file__).parent.parent / "compatibility" / "data" / "database.duckdb.xz"


@pytest.fixture
def released_database_path(write_file):
    """A database of format 0001, written by triasa 0.1.0, at the default path."""
    return write_file("triasa.duckdb", lzma.decompress(RELEASED_DATABASE.read_bytes()))
