"""Reading a release directory, and verifying it against its manifest."""

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from triasa.core.errors import InputError
from triasa.files.compression import read_bytes
from triasa.files.outputs import RELEASE_MANIFEST
from triasa.reference.sources import split_columns

FORMAT_VERSION = 1
FILE_NAMES = ("reference.tsv", "reference.parquet", "entries.tsv", "entries.parquet")


def compute_checksum(data: bytes) -> str:
    return f"sha256:{hashlib.sha256(data).hexdigest()}"


class Release:
    def __init__(self, directory: Path) -> None:
        self.directory = directory
        path = directory / RELEASE_MANIFEST
        if not path.is_file():
            raise InputError(f"{directory}: not a release: it has no {RELEASE_MANIFEST}")
        try:
            manifest = json.loads(read_bytes(path))
            self.version = str(manifest["version"])
            is_supported = (format_version := manifest["format_version"]) <= FORMAT_VERSION
            if is_supported:
                self.settings: dict[str, Any] = dict(manifest["settings"])
                self.counts: dict[str, int] = dict(manifest["counts"])
                checksums = {resource["path"]: resource["hash"] for resource in manifest["resources"]}
                self._checksums = {name: checksums[name] for name in FILE_NAMES}
        except ValueError, KeyError, TypeError:
            raise InputError(f"{path}: not the manifest of a triasa release, or corrupt") from None
        if not is_supported:
            raise InputError(
                f"{directory}: format_version {format_version} is from a newer triasa; "
                f"this one reads up to {FORMAT_VERSION}"
            )

    def read_file(self, file_name: str) -> bytes:
        """Raises InputError unless the content matches its checksum."""
        data = read_bytes(self.directory / file_name)
        if compute_checksum(data) != self._checksums[file_name]:
            raise InputError(
                f"{self.directory / file_name}: it does not match its checksum in {RELEASE_MANIFEST}"
            )
        return data

    def read_columns(self, file_name: str) -> dict[str, Sequence[str]]:
        return split_columns(self.read_file(file_name).decode(), "\t")

    def find_errors(self) -> list[str]:
        """A message per missing or modified file, or else per count that differs from the tables."""
        errors = []
        for file_name in FILE_NAMES:
            try:
                self.read_file(file_name)
            except InputError as error:
                errors.append(str(error))
        if errors:
            return errors
        reference = self.read_columns("reference.tsv")
        actual_counts = {
            "entries": len(self.read_columns("entries.tsv")["entry_id"]),
            "contexts": len(reference["context"]),
            "observations": sum(map(int, reference["n"])),
            "contexts_observed": sum(map(bool, reference["hoa"])),
        }
        path = self.directory / RELEASE_MANIFEST
        return [
            f"{path}: it states {self.counts.get(name)} {name}, but the tables have {count}"
            for name, count in actual_counts.items()
            if self.counts.get(name) != count
        ]
