"""Streaming reader of protein sequences in FASTA and PIR format."""

import io
import re
from collections.abc import Iterator
from pathlib import Path
from typing import IO, NamedTuple

from triasa.core import limits
from triasa.core.errors import InputError
from triasa.files.compression import open_decompressed, prefix_errors
from triasa.formats.sequence.records import ErrorCallback, Record, parse_chains, raise_error

_MAX_RECORD_SIZE = 10 * limits.MAX_SEQUENCE_LENGTH  # characters, including gaps and numbering
# HH-suite stores annotations such as ss_pred, ss_psipred, sa_dssp and aa_pred as records.
_ANNOTATION_ID = re.compile(r"(ss|sa|aa)_[a-z]*(dssp|pred|conf)[a-z_]*")
_PIR_PREFIX = re.compile(r"(P1|F1|DL|DC|RL|RC|N1|N3|XX);")
_SEQUENCE_LINE = re.compile(r"[A-Z-]{40,}\*?")


class RawRecord(NamedTuple):
    id: str  # the first word of the title, or the record's number if the title is empty
    text: str  # the lines under the title
    error: str | None = None  # why `text` is unusable


def read_fasta(path: Path, on_error: ErrorCallback = raise_error) -> Iterator[Record]:
    """Yield the id and sequence of each chain. `on_error` receives each invalid record, and may raise."""
    return _parse_records(read_raw_records(path), str(path), on_error)


def parse_fasta(text: str) -> Iterator[Record]:
    return _parse_records(_split_records(io.StringIO(text, newline=None)), "FASTA text", raise_error)


def read_raw_records(path: Path) -> Iterator[RawRecord]:
    """Yield the unparsed records of a plain or compressed file, without annotation records."""
    with prefix_errors(path), path.open("rb") as stream:
        yield from _split_records(
            io.TextIOWrapper(open_decompressed(stream, path.name), "utf-8-sig", "replace")
        )


def _parse_records(records: Iterator[RawRecord], source: str, on_error: ErrorCallback) -> Iterator[Record]:
    def report_error(error: InputError) -> None:
        on_error(InputError(f"{source}: {error}"))

    for record_id, text, cause in records:
        if "\N{REPLACEMENT CHARACTER}" in record_id:
            cause = "the id's encoding is not UTF-8 (perhaps Windows-1252); save the file as UTF-8"
        if cause:
            report_error(InputError(f"{record_id}: {cause}"))
        else:
            yield from parse_chains(record_id, text, report_error)


def _split_records(stream: IO[str]) -> Iterator[RawRecord]:
    # Importing Bio.SeqIO takes longer than predicting a thousand proteins, and it has no size limit.
    record_id, error, lines = None, None, list[str]()
    record_count = record_size = 0
    expects_description = False
    while line := stream.readline(_MAX_RECORD_SIZE + 1):
        line = line.strip().lstrip("\N{BYTE ORDER MARK}")  # concatenated files can have one each
        if "\0" in line and not record_count:
            raise InputError("not UTF-8 text; save it as plain UTF-8")
        line = line.lstrip("\0")  # MMseqs2 ends each alignment with a null byte
        if line.startswith(">"):
            if record_id is not None and not _ANNOTATION_ID.fullmatch(record_id):
                yield RawRecord(record_id, "\n".join(lines), error)
            record_count += 1
            pir_prefix = _PIR_PREFIX.match(line, 1)
            title = line[pir_prefix.end() if pir_prefix else 1 :]
            record_id, error, lines = next(iter(title.split()), str(record_count)), None, []
            record_size, expects_description = 0, pir_prefix is not None
        elif expects_description:
            expects_description = False
            if _SEQUENCE_LINE.fullmatch(line):
                error = "a PIR record needs a description line between its title and its sequence"
        elif line and not line.startswith((";", "#")):
            if record_id is None:
                raise InputError("not FASTA: a title line starting with > must come before the sequence")
            record_size += len(line)
            if record_size <= _MAX_RECORD_SIZE:
                lines.append(line)
            else:
                error = f"the record is longer than the limit of {limits.MAX_SEQUENCE_LENGTH:,} residues"
    if record_id is None:
        raise InputError("the file has no sequence")
    if not _ANNOTATION_ID.fullmatch(record_id):
        yield RawRecord(record_id, "\n".join(lines), error)
