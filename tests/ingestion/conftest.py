import pytest

import triasa
from support.interrupted_loads import create_release_files, write_entries


@pytest.fixture(scope="session")
def entry_directory(tmp_path_factory):
    return write_entries(tmp_path_factory.mktemp("load") / "entries", 300)


@pytest.fixture(scope="session")
def expected_release(entry_directory):
    """The release that an uninterrupted load of `entry_directory` gives."""
    db = triasa.connect(entry_directory.parent / "uninterrupted.duckdb")
    db.ingest(entry_directory)
    return create_release_files(db, entry_directory.parent / "release")
