"""Finds the input files under paths. Directories are walked, and archives are read in memory."""

import io
import os
import stat
import tarfile
import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import IO

from triasa.core import limits
from triasa.core.arguments import PathLike
from triasa.core.entry_ids import (
    EntryIdResolver,
    get_suffix_format,
    parse_file_name,
    strip_compression_suffix,
)
from triasa.core.errors import InputError, summarise_error
from triasa.files.compression import READ_ERRORS, open_decompressed, read_within_limit

type Paths = Iterable[PathLike]

_ARCHIVE_SUFFIXES = (".tar", ".tgz", ".txz", ".tbz2", ".tzst", ".zip")
_IGNORED_PREFIXES = (".", "~$")  # hidden files, and the lock file of an open Excel workbook
_MAX_UNSPLIT_ARCHIVE_BYTES = 1 << 24
_NO_INPUT_MESSAGE = "contains no structure, DSSP file or table"


@dataclass(slots=True)
class InputFile:
    """A file on disk, or a member of an archive."""

    file: str  # the absolute path on disk
    member: str = ""  # the path inside the archive
    size: int = 0  # bytes
    fingerprint: str = ""  # size and timestamps of the file on disk
    is_explicit: bool = False  # given as an argument, not found in a directory or an archive
    data: bytes | None = None  # a member's content
    error: str | None = None  # the reason that it cannot be read
    known_checksum: str | None = None  # if the content has this checksum, it is not measured
    path: str = field(init=False)  # `file`, then `member`, as shown in messages
    name: str = field(init=False)  # the entry name
    format: str | None = field(init=False)  # according to the suffix

    def __post_init__(self) -> None:
        path = f"{self.file}/{self.member}" if self.member else self.file
        self.path = escape_path(path.replace(os.sep, "/"))
        self.name, self.format = parse_file_name(self.path)

    @property
    def is_archive(self) -> bool:
        return self.format is None and _is_archive(self.path)

    def read(self) -> bytes:
        """Return the decompressed content."""
        if self.error:
            raise InputError(self.error)
        with io.FileIO(self.file) if self.data is None else io.BytesIO(self.data) as stream:
            return read_within_limit(open_decompressed(stream, self.member or self.file), self.size)


def escape_path(path: str) -> str:
    """Return `path` as valid Unicode, with backslash escapes for bytes that are not UTF-8."""
    return path if path.isascii() else os.fsencode(path).decode(errors="backslashreplace")


def _is_archive(path: str) -> bool:
    return strip_compression_suffix(path).lower().endswith(_ARCHIVE_SUFFIXES)


def _is_input_file_name(file_name: str) -> bool:
    is_supported = get_suffix_format(file_name) is not None or _is_archive(file_name)
    return is_supported and not file_name.startswith(_IGNORED_PREFIXES)


def _stat_file(path: str, is_explicit: bool) -> InputFile:
    try:
        status = os.stat(path)
    except OSError as error:
        return InputFile(path, error=summarise_error(error))
    if not stat.S_ISREG(status.st_mode):
        return InputFile(path, error="not a regular file")
    fingerprint = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
    return InputFile(path, "", status.st_size, fingerprint, is_explicit)


def _walk_directory(directory: str, visited_directories: set[str]) -> Iterator[InputFile]:
    if (real_path := os.path.realpath(directory)) in visited_directories:
        return
    visited_directories.add(real_path)
    try:
        with os.scandir(directory) as listing:
            children = sorted(listing, key=lambda child: child.name)
    except OSError as error:
        yield InputFile(directory, error=summarise_error(error))
        return
    for child in children:
        if child.is_dir():
            if not child.name.startswith("."):
                yield from _walk_directory(child.path, visited_directories)
        elif _is_input_file_name(child.name):
            yield _stat_file(child.path, is_explicit=False)


def find_files(paths: Paths) -> list[InputFile]:
    """List the files in `paths` and the supported files under its directories, without opening archives."""
    files_by_path: dict[str, InputFile] = {}
    for path in paths:
        if os.path.isdir(path):
            directory = os.path.realpath(path)
            files = list(_walk_directory(directory, set())) or [InputFile(directory, error=_NO_INPUT_MESSAGE)]
        else:
            # A symbolic link keeps its own file name, because that is the entry name.
            directory, file_name = os.path.split(os.path.abspath(path))
            files = [_stat_file(os.path.join(os.path.realpath(directory), file_name), is_explicit=True)]
        for file in files:
            files_by_path.setdefault(file.file, file)
    return list(files_by_path.values())


def _open_members(stream: IO[bytes], archive_name: str) -> Iterator[tuple[str, int, IO[bytes]]]:
    """Yield the name, size and stream of each regular file in a zip or tar archive."""
    if archive_name.lower().endswith(".zip"):
        with zipfile.ZipFile(stream) as archive:
            for info in archive.infolist():
                if not info.is_dir():
                    yield info.filename, info.file_size, archive.open(info)
        return
    with tarfile.open(fileobj=stream) as tar:
        while member := tar.next():
            if (member.isfile() or member.islnk()) and (member_stream := tar.extractfile(member)):
                yield member.name, member.size, member_stream
        # tarfile treats truncation at or inside a member's header as the end of the archive.
        assert tar.fileobj
        if not tar.fileobj.read(1):
            raise EOFError("the file is truncated")
        while tar.fileobj.read(1 << 20):  # reaching the end verifies the compression's checksum
            pass


def _read_members(
    archive: InputFile, stream: IO[bytes], with_content: bool, depth: int
) -> Iterator[InputFile]:
    for name, size, member_stream in _open_members(stream, archive.member or archive.file):
        if not _is_input_file_name(name.rpartition("/")[2]):
            continue
        name = escape_path(name).removeprefix("./").lstrip("/")
        member_path = f"{archive.member}/{name}" if archive.member else name
        member = InputFile(archive.file, member_path, size, archive.fingerprint)
        try:
            if with_content or member.is_archive:
                member.data = read_within_limit(member_stream, size)
        except InputError as error:
            member.error = str(error)
        yield from expand_archive(member, with_content, depth + 1)


def expand_archive(file: InputFile, with_content: bool = True, depth: int = 1) -> Iterator[InputFile]:
    """Yield the members of an archive, with their `data` if `with_content`, or any other `file` itself."""
    if file.error or not file.is_archive:
        yield file
        return
    try:
        if depth > limits.MAX_ARCHIVE_DEPTH:
            raise InputError(f"archives are nested deeper than the limit of {limits.MAX_ARCHIVE_DEPTH}")
        is_empty = True
        with open(file.file, "rb") if file.data is None else io.BytesIO(file.data) as stream:
            for member in _read_members(file, stream, with_content, depth):
                is_empty = False
                yield member
        if is_empty and file.is_explicit:
            raise InputError(_NO_INPUT_MESSAGE)
    except InputError as error:
        yield replace(file, data=None, error=str(error))
    except (*READ_ERRORS, KeyError, ValueError) as error:
        yield replace(file, data=None, error=f"corrupt archive: {summarise_error(error).rstrip(':')}")


def split_into_tasks(file: InputFile) -> Iterable[InputFile]:
    """Split a large archive into its members, for several workers. One worker reads a small archive."""
    return [file] if file.size <= _MAX_UNSPLIT_ARCHIVE_BYTES else expand_archive(file)


def create_entry_id_resolver(files: Iterable[InputFile]) -> EntryIdResolver:
    return EntryIdResolver(
        lambda: (
            (member.name, member.path)
            for file in files
            for member in expand_archive(file, with_content=False)
        )
    )


def count_inputs(files: list[InputFile]) -> int | None:
    """Return the number of files to read, or None if an archive makes it unknown."""
    return None if any(file.is_archive for file in files) else len(files)
