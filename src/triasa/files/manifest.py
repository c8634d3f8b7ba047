"""The JSON file that describes a saved data set or model."""

import json
from pathlib import Path
from typing import Any

from triasa.core.errors import InputError, summarise_error
from triasa.core.version import __version__


def write_manifest(path: Path, fields: dict[str, Any], format_version: int) -> None:
    manifest = {"format_version": format_version, "triasa_version": __version__, **fields}
    path.write_text(json.dumps(manifest, indent=1) + "\n", encoding="utf-8")


def read_manifest(path: Path) -> dict[str, Any]:
    try:
        manifest = json.loads(path.read_bytes())
    except (OSError, ValueError) as error:
        raise InputError(
            f"{path.parent}: not a saved {path.stem}: {path.name}: {summarise_error(error)}"
        ) from error
    if not isinstance(manifest, dict):
        raise InputError(f"{path}: expected a JSON object, got {type(manifest).__name__}")
    return manifest


def check_format_version(path: Path, manifest: dict[str, Any], max_version: int) -> None:
    """Raise InputError unless the manifest's format_version is from 1 to `max_version`."""
    version = manifest.get("format_version")
    if type(version) is not int or version < 1:
        raise InputError(f"{path}: format_version must be a positive integer, got {version!r}")
    if version > max_version:
        raise InputError(
            f"{path}: format_version is {version}, but triasa {__version__} reads up to {max_version}; "
            "upgrade triasa"
        )
