"""Creating an empty database, as a copy of a cached template."""

import hashlib
import os
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import platformdirs

from triasa.core import resources
from triasa.core.errors import DatabaseError, TriasaError, summarise_error
from triasa.core.version import __version__
from triasa.database.bundled_tables import BUNDLED_FILES
from triasa.files.atomic import reserve_temporary_path, write_file_atomically

# The migrations leave the settings of format 0001, which an existing database keeps.
_NEW_DATABASE_SETTINGS = {"fallback": "tripeptide"}


def get_cache_path(name: str, input_paths: Iterable[Path] = ()) -> Path:
    """The path of a cached database. It changes with `input_paths` and the files that define a database."""
    digest = hashlib.sha256(__version__.encode())
    for path in (
        *sorted(resources.SCHEMA.glob("*.sql")),
        *sorted(resources.MIGRATIONS.glob("versions/*.py")),
        *sorted(Path(__file__).parent.glob("*.py")),
        resources.DATA / "scales.csv",
        *BUNDLED_FILES.values(),
        *input_paths,
    ):
        digest.update(path.read_bytes())
    return platformdirs.user_cache_path("triasa") / f"{name}-{digest.hexdigest()[:16]}.duckdb"


def create_database(path: Path, exist_ok: bool = False) -> None:
    """Create an empty database under a temporary name, so that a kill leaves no partial file."""
    target_path = path.resolve()
    if not target_path.parent.is_dir():
        raise DatabaseError(f"{path}: its directory does not exist")
    try:
        with reserve_temporary_path(target_path) as temporary_path:
            _write_empty_database(temporary_path)
            if not target_path.exists():
                # DuckDB would replay the write-ahead log of a deleted database into the new one.
                Path(f"{target_path}.wal").unlink(missing_ok=True)
                temporary_path.rename(target_path)
            elif not exist_ok:
                raise DatabaseError(
                    f"{path}: another process has just created it; try again when its load has finished"
                )
    except OSError as error:
        raise DatabaseError(f"{path}: {summarise_error(error)}") from None


def _write_empty_database(path: Path) -> None:
    path.touch()  # an unwritable directory fails here, with the operating system's message
    template_path = get_cache_path("empty")
    if os.access(template_path, os.R_OK):
        shutil.copyfile(template_path, path)
        return
    from triasa.database.migration import migrate_database

    path.unlink()
    migrate_database(path, _NEW_DATABASE_SETTINGS)
    with suppress(TriasaError, OSError), write_file_atomically(template_path) as temporary_path:
        shutil.copyfile(path, temporary_path)  # the cache is optional: the home directory may be read-only
