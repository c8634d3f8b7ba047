"""Verifying and comparing releases, given by their directory or as "hoa" for the bundled one."""

from pathlib import Path
from typing import TYPE_CHECKING

from triasa.core.resources import BUNDLED_RELEASE
from triasa.reference.release import Release

if TYPE_CHECKING:
    import pyarrow as pa


def find_release(path: Path) -> Release:
    return Release(BUNDLED_RELEASE if str(path) == "hoa" and not path.exists() else path)


def diff_releases(old: Release, new: Release) -> pa.Table:
    from triasa.releases.comparison import compare_releases

    return compare_releases(old, new)
