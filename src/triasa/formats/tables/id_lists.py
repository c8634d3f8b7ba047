"""Lists of ids, as users paste them or a spreadsheet saves them. # starts a comment."""

import re
from itertools import chain
from pathlib import Path

from triasa.core.entry_ids import parse_pdb_id, parse_structure_id
from triasa.core.errors import InputError
from triasa.files.compression import prefix_errors, read_text
from triasa.formats.tables.columns import MissingColumnsError
from triasa.formats.tables.reader import read_table
from triasa.formats.tables.residue_columns import parse_entry_id

_INVALID_ID_REASON = "is not a PDB id (1cbs, pdb_00001cbs) or a UniProt accession (P69905)"
_PDB_CHAIN_ID = re.compile(r"((?:pdb_0000)?[1-9]\w{3})[_.:-]?([A-Za-z0-9]{1,4})", re.IGNORECASE | re.ASCII)


def _read_tokens_by_line(path: Path) -> list[list[str]]:
    return [re.findall(r"[^\s,;|\"']+", line.partition("#")[0]) for line in read_text(path).splitlines()]


def _parse_id_cell(text: str) -> str:
    if structure_id := parse_structure_id(text):
        return structure_id
    raise ValueError(_INVALID_ID_REASON)


def read_structure_ids(path: Path) -> list[str]:
    """Return the PDB ids and UniProt accessions of a plain list, or of a table's entry_id column."""
    try:
        table = read_table(path, ("entry_id",))
    except MissingColumnsError:
        return _read_plain_id_list(path)
    with prefix_errors(path):
        return list(table.parse_column("entry_id", _parse_id_cell))


def _read_plain_id_list(path: Path) -> list[str]:
    ids: list[str] = []
    for line_number, tokens in enumerate(_read_tokens_by_line(path), 1):
        line_ids = [parsed_id for token in tokens if (parsed_id := parse_structure_id(token))]
        if len(line_ids) == len(tokens):
            ids += line_ids
        elif ids or not all(map(str.isdigit, line_ids)):  # otherwise it is a title, possibly with a year
            invalid_token = next(token for token in tokens if not parse_structure_id(token))
            raise InputError(f"{path}: line {line_number}: {invalid_token[:40]!r} {_INVALID_ID_REASON}")
    if not ids:
        raise InputError(f"{path}: the file lists no PDB ids or UniProt accessions")
    return ids


def read_entry_and_chain_ids(path: Path) -> frozenset[str]:
    """Return entry ids, and chain ids as ENTRY_CHAIN in whichever form written (1ABC.A, 1abc:A, 1ABCA)."""
    ids = set()
    for token in chain.from_iterable(_read_tokens_by_line(path)):
        try:
            ids.add(parse_entry_id(token))
        except ValueError as error:
            raise InputError(f"{path}: {token[:40]} {error}") from None
        if not parse_pdb_id(token) and (match := _PDB_CHAIN_ID.fullmatch(token)):
            ids.add(f"{parse_pdb_id(match[1])}_{match[2]}")
    if not ids:
        raise InputError(f"{path}: the file lists no id")
    return frozenset(ids)
