"""Paths of the files that ship with triasa."""

from pathlib import Path

_PACKAGE = Path(__file__).parent.parent
# A wheel has schema/ and migrations/ inside the package, a checkout beside src/.
_ROOT = _PACKAGE if (_PACKAGE / "schema").is_dir() else _PACKAGE.parent.parent

DATA = _PACKAGE / "data"
BUNDLED_RELEASE = DATA / "release"
SCHEMA = _ROOT / "schema"
MIGRATIONS = _ROOT / "migrations"
