"""Entry metadata: a table with an entry_id column, or wwPDB's resolu.idx or pdb_entry_type.txt."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from triasa.core.entry_ids import normalise_entry_id
from triasa.core.errors import InputError
from triasa.core.records import PREDICTED, X_RAY
from triasa.files.compression import prefix_errors, read_bytes
from triasa.formats.tables.cells import Table, is_missing, parse_number
from triasa.formats.tables.columns import get_length_factor
from triasa.formats.tables.reader import read_table
from triasa.formats.tables.residue_columns import parse_entry_id

SCHEMA = pa.schema(
    {
        "entry_id": pa.string(),
        "method": pa.string(),
        "resolution": pa.float64(),
        "r_factor": pa.float64(),
        "deposited": pa.date32(),
        "program": pa.string(),
        "precomputed": pa.bool_(),
        "standard_options": pa.bool_(),
    }
)

_REQUIRED_COLUMNS = ("entry_id", ("method", "resolution", "r_factor", "deposited"))
_EXPORT_COLUMNS = {"checksum", "load_id"}  # identify an export of `entries`, which has unused columns
_MAX_PRINTED_NAMES = 10

_RESOLUTION_INDEX_HEADER = re.compile(rb"^IDCODE\s+RESOLUTION\s*\n-+\s", re.MULTILINE)
_RESOLUTION_INDEX_LINE = re.compile(rb"^(\w{4}|\w{12})[ \t]*;[ \t]*(\d+\.?\d*)", re.MULTILINE)
_ENTRY_TYPE_LINE = re.compile(
    rb"^(\w{4}|\w{12})[ \t]+(?:prot|nuc|prot-nuc|carb|other)[ \t]+(\S+)", re.MULTILINE
)

# The first pattern that occurs in an upper-case term gives its canonical form; None leaves it unchanged.
_METHOD_PATTERNS = {
    r"\bNO[NT]\b|SCATTERING|SAXS|SMALL.ANGLE|FIB(ER|RE)|POWDER|NEUTRON|NMR|MAGNETIC RESONANCE|THEORETICAL"
    r"|ELECTRON (CRYSTALLOGRAPHY|DIFFRACTION)|MICRO.?ED|SPECTROSCOPY|FLUORESCENCE|\bEPR\b|^OTHER$"
    r"|INTEGRATIVE": None,
    r"^DIFFRACTION$": None,  # wwPDB's index includes neutrons in it, so the database consults the header
    r"ALPHAFOLD|COLABFOLD|ESMFOLD|\bAF(2|3|DB)\b|PREDICT|COMPUTATIONAL|HOMOLOGY MODEL": PREDICTED,
    r"CRYO.?EM|\bEM\b|ELECTRON.*MICROSCOPY": "ELECTRON MICROSCOPY",
    r"\bX\W*RAY|\bX_RAY|\b(XRD|XFEL|SFX|XTAL)\b|CRYSTAL": X_RAY,
}


class Metadata(NamedTuple):
    """The content of one metadata file."""

    rows: pa.Table  # one per entry, with the columns of SCHEMA
    warnings: list[str]  # messages that name unused columns and unrecognised methods


def read_metadata_file(path: Path) -> Metadata:
    content = read_bytes(path).removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    unused_columns = []
    if _RESOLUTION_INDEX_HEADER.search(content, 0, 2000):
        columns = _parse_resolution_index(content)
    elif _ENTRY_TYPE_LINE.match(content.lstrip()):
        columns = _parse_entry_types(content)
    else:
        table = read_table(path, _REQUIRED_COLUMNS)
        with prefix_errors(path):
            columns = _parse_table(table)
        unused_columns = _find_unused_columns(table)
    if not (entry_count := len(columns["entry_id"])):
        raise InputError(f"{path}: the table lists no entries")
    rows = pa.table({name: columns.get(name, pa.nulls(entry_count)) for name in SCHEMA.names}, schema=SCHEMA)

    unrecognised_methods = [
        method
        for method in dict.fromkeys(columns.get("method", ()))
        if method and not any(re.search(pattern, method) for pattern in _METHOD_PATTERNS)
    ]
    warnings = [
        f"{path}: {description}: {_format_names(names)}"
        for description, names in [
            ("unused columns", unused_columns),
            ("unrecognised methods, which are treated as not X-ray", unrecognised_methods),
        ]
        if names
    ]
    return Metadata(rows, warnings)


def _format_names(names: list[str]) -> str:
    text = ", ".join(repr(name[:60]) for name in names[:_MAX_PRINTED_NAMES])
    return f"{text} and {len(names) - _MAX_PRINTED_NAMES} more" if len(names) > _MAX_PRINTED_NAMES else text


def _find_unused_columns(table: Table) -> list[str]:
    names = table.data.column_names
    if _EXPORT_COLUMNS.issubset(names):
        return []
    used_indices = {table.get_column_index(column) for column in SCHEMA.names if column in table}
    return [name for index, name in enumerate(names) if name and index not in used_indices]


def _parse_resolution_index(content: bytes) -> dict[str, list[Any]]:
    # An entry solved by two methods is listed twice; the best resolution is sorted last, so it is kept.
    lines = sorted(_RESOLUTION_INDEX_LINE.findall(content), key=lambda line: -float(line[1]))
    resolutions = {
        normalise_entry_id(name.decode()): float(value) for name, value in lines if float(value) > 0
    }
    return {"entry_id": list(resolutions), "resolution": list(resolutions.values())}


def _parse_entry_types(content: bytes) -> dict[str, list[Any]]:
    lines = _ENTRY_TYPE_LINE.findall(content)
    canonical = {text: _parse_method(text.decode("latin-1")) for text in {text for _, text in lines}}
    methods = {normalise_entry_id(name.decode()): canonical[text] for name, text in lines}
    return {"entry_id": list(methods), "method": list(methods.values())}


def _parse_method(text: str) -> str | None:
    """Return wwPDB's term where there is one, and several terms joined by "; "."""
    if is_missing(text) or text.lower() in ("unknown", "experimental"):
        return None
    terms = (" ".join(term.split()) for term in re.split(r"[;,/+&]|\bAND\b", text.upper()))
    return "; ".join(dict.fromkeys(_normalise_method_term(term) for term in terms if term)) or None


def _normalise_method_term(term: str) -> str:
    matches = (canonical for pattern, canonical in _METHOD_PATTERNS.items() if re.search(pattern, term))
    return next(matches, None) or term


def _parse_resolution(text: str, factor: int) -> float | None:
    if text.upper().startswith("NOT"):
        return None
    # An entry solved by two methods may list two values.
    separator = r"\s*[;,]\s*" if "." in text else r"\s*;\s*"
    value = min(map(parse_number, re.split(separator, text))) * factor
    return round(value, 10) if value > 0 else None  # wwPDB writes -1 or 0 where there is none


def _parse_r_factor(text: str) -> float | None:
    value = parse_number(text.rstrip("% "))
    if value > 100:
        raise ValueError("is not an R-factor; expected at most 1, or 100 in percent")
    return (round(value / 100, 6) if value > 1 else value) if value > 0 else None


def _parse_table(table: Table) -> dict[str, list[Any]]:
    # RCSB's reports continue an entry on further rows, which are blank in every per-entry column.
    table = table.filter_rows(
        np.any(
            [table.parse_column(column, bool, np.bool_) for column in SCHEMA.names if column in table], axis=0
        )
    )
    parsers: dict[str, Callable[[str], Any]] = {
        "entry_id": parse_entry_id,
        "method": _parse_method,
        "r_factor": _parse_r_factor,
        "program": lambda text: text or None,
    }
    if "resolution" in table:
        factor = get_length_factor(table.get_column_name("resolution"))
        parsers["resolution"] = lambda text: _parse_resolution(text, factor)
    if "deposited" in table:
        from triasa.formats.tables.dates import create_date_parser

        parsers["deposited"] = create_date_parser(table.encode_column("deposited")[0])
    columns = {
        name: table.parse_column(name, parser).tolist() for name, parser in parsers.items() if name in table
    }
    for name in ("precomputed", "standard_options"):
        if name in table:
            columns[name] = [None if flag < 0 else bool(flag) for flag in table.parse_flags(name).tolist()]

    first_rows: dict[str, tuple[Any, ...]] = {}
    is_conflict = [first_rows.setdefault(row[0], row) != row for row in zip(*columns.values(), strict=True)]
    table.reject_rows(np.array(is_conflict, np.bool_), "entry_id", "is repeated with different values")
    return {name: [row[index] for row in first_rows.values()] for index, name in enumerate(columns)}
