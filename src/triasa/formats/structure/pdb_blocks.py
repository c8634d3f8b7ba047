"""One block of PDB or PQR atom records, which MODEL, ENDMDL or END records delimit, as arrays."""

import re
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from triasa.core.errors import InputError
from triasa.core.residue_names import get_residue_letter
from triasa.core.structure import ALTERNATE, HETERO, MALFORMED, NON_POLYMER, UNRESOLVED
from triasa.formats.structure import pdb_kernels
from triasa.formats.structure.chains import ALPHA_CARBON_NAME, ChainRun
from triasa.formats.structure.columns import AtomColumns, find_run_starts
from triasa.formats.structure.pdb_kernels import LINE_END, LINE_START, TER_COUNT, RecordIndex
from triasa.formats.structure.text_scanning import Text, get_line_number, pack_word, unpack_word

_THREE_LETTER_WORD = re.compile(rb"(?=([A-Z]{3}))")
_NUCLEOTIDE_NAMES = {prefix + base for prefix in ("", "D") for base in "ACGTU"}
_WATER_NAMES = {pack_word(name) for name in (b"HOH", b"WAT", b"DOD", b"SOL", b"TIP3")}
_CHARMM_DISULFIDE_PATCH = "DISU"


class Block(NamedTuple):
    columns: AtomColumns
    runs: list[ChainRun]


def parse_pdb_block(data: bytes, text: Text, records: RecordIndex, reads_b_factors: bool) -> Block:
    columns, chain_keys = AtomColumns.allocate_rows(len(records)), np.empty(len(records), np.int64)
    line_width = get_line_width(data)
    pdb_kernels.parse_pdb_records(text, records, tuple(columns), chain_keys, line_width, reads_b_factors)
    _check_malformed_records(
        data, records, columns, "a residue number (columns 23-26) or coordinate (columns 31-54) that is not "
        "a number; its columns may be shifted",
    )  # fmt: skip
    _resolve_verbatim_names(columns, chain_keys)
    starts = find_run_starts(chain_keys, records[:, TER_COUNT])
    keys = [unpack_word(key).ljust(2) for key in chain_keys[starts].tolist()]
    return _build_block(columns, records, starts, [(key[:2].strip(), key[2:].strip()) for key in keys])


def parse_pqr_block(data: bytes, text: Text, records: RecordIndex, reads_b_factors: bool) -> Block:
    columns, chain_keys = AtomColumns.allocate_rows(len(records)), np.empty(len(records), np.int64)
    fields = np.empty((pdb_kernels.PQR_FIELD_CAPACITY, 2), np.int64)
    pdb_kernels.parse_pqr_records(text, records, tuple(columns), chain_keys, fields)
    _check_malformed_records(
        data, records, columns, "fields other than serial, atom name, residue name, optional chain id, "
        "residue number, x, y, z, charge and radius",
    )  # fmt: skip
    starts = find_run_starts(chain_keys, records[:, TER_COUNT])
    keys = chain_keys[starts].view(np.uint64).tolist()
    return _build_block(columns, records, starts, [(unpack_word(key), "") for key in keys])


def get_line_width(data: bytes) -> int:
    """Return how many columns hold data. Before 1996, columns 73-80 held the entry id and a line number."""
    return 72 if data.startswith(b"HEADER") and data[72:76] == data[62:66] != b"    " else 80


def _check_malformed_records(data: bytes, records: RecordIndex, columns: AtomColumns, problem: str) -> None:
    """Raise for a malformed record of an amino acid, whose name may be in the wrong columns."""
    if columns.flags.max() < UNRESOLVED:
        return
    columns.coordinates[columns.flags & (MALFORMED | UNRESOLVED) != 0] = np.nan
    is_suspect = (columns.flags & (MALFORMED | HETERO) == MALFORMED) & ~np.isin(
        columns.residue_name, list(_WATER_NAMES)
    )
    for start, end in records[is_suspect][:, [LINE_START, LINE_END]].tolist():
        line = data[start:end]
        words = _THREE_LETTER_WORD.findall(line, 4, 30)
        if len(line) < 20 or any(get_residue_letter(word.decode()) != "X" for word in words):
            raise InputError(f"line {get_line_number(data, start)} has {problem}")


def _is_amino_acid(residue_name: str) -> bool:
    return residue_name == _CHARMM_DISULFIDE_PATCH or get_residue_letter(residue_name) != "X"


def _resolve_verbatim_names(columns: AtomColumns, chain_keys: NDArray[np.int64]) -> None:
    """Decide whether columns 17 and 21 extend the residue name, or hold an altloc and part of a chain id."""
    atoms = (columns.residue_name > 0xFFFFFFFF).nonzero()[0]
    if not len(atoms):
        return
    # Columns 17-22. The same few values repeat, so each is resolved once.
    fields = columns.residue_name[atoms].view(np.int64) | (chain_keys[atoms] & 0xFF00) << 32
    starts = find_run_starts(fields)
    run_fields = fields[starts].tolist()
    texts = {field: field.to_bytes(6, "little").decode("latin-1") for field in set(run_fields)}
    two_letter_chain_ids = {
        text[4:]
        for text in texts.values()
        if " " not in text[4:]
        and not _is_amino_acid(text[1:5])
        and (_is_amino_acid(text[1:4]) or text[1:4].lstrip() in _NUCLEOTIDE_NAMES)
    }
    names = {}
    for field, text in texts.items():
        name = text[1:4] if text[4:] in two_letter_chain_ids else text[1:5]
        if text[0] != " " and not _is_amino_acid(name.strip()) and _is_amino_acid(text[:4]):
            name = text[:4]
            columns.flags[atoms[fields == field]] &= ~np.uint8(ALTERNATE)
        elif text[4] != " " and text[4:] not in two_letter_chain_ids:
            chain_keys[atoms[fields == field]] ^= ord(text[4]) ^ ord(" ")
        names[field] = pack_word(name.strip().encode("latin-1"))
    sizes = np.append(starts[1:], len(atoms)) - starts
    columns.residue_name[atoms] = np.array([names[field] for field in run_fields], np.uint64).repeat(sizes)


def _build_block(
    columns: AtomColumns, records: RecordIndex, starts: NDArray[np.intp], run_ids: list[tuple[str, str]]
) -> Block:
    """Build the runs, and flag as NON_POLYMER the ligands that follow the last TER record of their chain."""
    follows_ter = (records[starts, TER_COUNT] > records[starts - 1, TER_COUNT]).tolist()
    runs = [
        ChainRun(start, *ids, is_after_ter)
        for start, ids, is_after_ter in zip(starts.tolist(), run_ids, follows_ter, strict=True)
    ]
    polymer_ends = {
        previous_ids: run.start
        for previous_ids, run, name in zip(
            run_ids, runs[1:], columns.residue_name[starts[1:] - 1].tolist(), strict=False
        )
        if run.follows_terminator and name not in _WATER_NAMES
    }
    bounds = pairwise([*starts.tolist(), len(records)])
    for ids, (start, end) in zip(run_ids, bounds, strict=True):
        if start < polymer_ends.get(ids, end):
            continue
        flags = columns.flags[start:end]
        is_hetero = flags & HETERO != 0
        # ATOM records here are a chain without a TER of its own, unless they are one free amino acid.
        if is_hetero.all() or np.count_nonzero(columns.name[start:end][~is_hetero] == ALPHA_CARBON_NAME) == 1:
            flags |= NON_POLYMER
        else:
            flags[np.flatnonzero(~is_hetero)[-1] + 1 :] |= NON_POLYMER
    return Block(columns, runs)
