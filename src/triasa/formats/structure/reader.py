"""A coordinate file's bytes to a Structure, whatever the format."""

import re
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterable
from typing import TYPE_CHECKING, Literal, get_args

from triasa.core.errors import InputError, UsageError
from triasa.core.structure import Details, Structure

if TYPE_CHECKING:
    import gemmi

    from triasa.formats.structure.cif_model import CifSource

StructureFormat = Literal["pdb", "pqr", "gro", "mmcif", "bcif"]

_WEB_PAGE = re.compile(rb"\s*<(!doctype|html|head|body|\?xml|h1|title)", re.IGNORECASE)
_CIF_START = re.compile(rb"(?:\s|#[^\n]*+)*+(?:data_|loop_\s|_\w+\.\w)", re.IGNORECASE)
_GRO_START = re.compile(rb"[^\n]*\n *\d+[ \t\r]*\n[ \d-]{4}\d.{15} *-?\d+\.\d+")
_ATOM_RECORD = re.compile(rb"^(?:ATOM[ \t\d]|HETATM)[^\n]*", re.MULTILINE)
_PDB_COORDINATES = re.compile(rb".{30}(?:[ \d-]{4}\.\d{3}){3}(?:[ \d]{3}\.\d\d[ \d-]|\s*$)")
_PQR_NUMBERS = re.compile(rb"(?:[ \t-]+\d+\.\d+){5}(?:\s+[A-Za-z]{1,2})?\s*$")
_MESSAGEPACK_MAP_MARKERS = {*range(0x81, 0x90), 0xDE, 0xDF}


def read_structure(
    data: bytes, format: StructureFormat, details: Details = Details.NONE, copies_as_models: bool = False
) -> Structure:
    """Parse a decompressed coordinate file.

    Parameters
    ----------
    data
        The content of the file.
    format
        Its format; see `detect_format`.
    details
        The optional parts to parse.
    copies_as_models
        Whether the MODELs of a PDB file are the copies of one assembly, as in wwPDB's `.pdb1` files.

    Raises
    ------
    InputError
        If the file is empty, cut off, damaged, in another format, or has too many atoms.
    """
    data = _normalise_content(data, format)
    structure = _parse_content(data, format, details, copies_as_models)
    if Details.SOURCE in details:
        structure.source = data, format
    return structure


def _parse_content(
    data: bytes, format: StructureFormat, details: Details, copies_as_models: bool
) -> Structure:
    """Import only the format in use: defining a kernel takes a few milliseconds."""
    if format == "gro":
        from triasa.formats.structure.gro import read_gro

        return read_gro(data, details)
    if format == "pdb" or format == "pqr":
        from triasa.formats.structure.pdb_file import read_pdb

        return read_pdb(data, format, details, copies_as_models)
    from triasa.formats.structure.cif_file import read_cif

    return read_cif(_open_cif(data, format), details)


def read_cif_block(
    data: bytes, format: StructureFormat, categories: Iterable[str] | None = None
) -> gemmi.cif.Block:
    """Return the data block of an mmCIF or BinaryCIF file.

    With `categories`, such as ["struct", "audit_author"], only those are parsed, which is much faster.
    """
    names = None if categories is None else [name.lower() for name in categories]
    return _open_cif(_normalise_content(data, format), format).read_block(names)


def detect_format(data: bytes) -> StructureFormat:
    """Return the format of a decompressed coordinate file, judged by its content.

    Raises
    ------
    InputError
        If the content is in none of the supported formats.
    """
    if data and data[0] in _MESSAGEPACK_MAP_MARKERS and b"dataBlocks" in data:
        return "bcif"
    data = _normalise_text(data)
    if _CIF_START.match(data):
        return "mmcif"
    if _GRO_START.match(data):
        return "gro"
    if record := _ATOM_RECORD.search(data):
        line = record[0][:200]
        return "pqr" if _PQR_NUMBERS.search(line) and not _PDB_COORDINATES.match(line) else "pdb"
    raise InputError("not a PDB, mmCIF, BinaryCIF, PQR or GRO file with atoms")


def _open_cif(data: bytes, format: StructureFormat) -> CifSource:
    if format == "bcif":
        from triasa.formats.structure.cif_binary import BinaryCif

        return BinaryCif(data)
    from triasa.formats.structure.cif_text import CifText

    return CifText(data)


def _normalise_content(data: bytes, format: StructureFormat) -> bytes:
    if format not in get_args(StructureFormat):
        raise UsageError(f"format must be one of {', '.join(get_args(StructureFormat))}, got {format!r}")
    if format == "bcif":
        _check_content(data)
        return data
    data = _normalise_text(data)
    if format != "mmcif" and _CIF_START.match(data) and b"_atom_site." in data:
        raise InputError(f"an mmCIF file under a {format.upper()} file's name; end its name in .cif")
    return data


def _normalise_text(data: bytes) -> bytes:
    """Return UTF-8 without a byte-order mark, in which every line ends in LF or CRLF."""
    if data.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):  # as written by PowerShell's redirection
        data = data.decode("utf-16", "replace").encode()
    data = data.removeprefix(BOM_UTF8)
    _check_content(data)
    return data if b"\n" in data else data.replace(b"\r", b"\n")


def _check_content(data: bytes) -> None:
    if not data or data.isspace():
        raise InputError("the file is empty")
    if _WEB_PAGE.match(data):
        raise InputError("a web page, not a structure; did its download fail?")
