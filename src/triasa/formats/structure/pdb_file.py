"""PDB and PQR files: which blocks of atom records form which model."""

from collections import Counter
from collections.abc import Callable, Iterator
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from triasa.core.errors import InputError
from triasa.core.limits import MAX_ATOMS
from triasa.core.records import PREDICTED
from triasa.core.structure import Details, Structure
from triasa.formats.structure import pdb_header
from triasa.formats.structure.chains import ALPHA_CARBON_NAME, build_topology
from triasa.formats.structure.columns import (
    AtomColumns,
    check_atom_count,
    find_run_starts,
    stack_boxes,
    stack_models,
)
from triasa.formats.structure.pdb_blocks import Block, get_line_width, parse_pdb_block, parse_pqr_block
from triasa.formats.structure.pdb_kernels import LINE_END, LINE_START, RecordIndex, index_block
from triasa.formats.structure.text_scanning import Text, view_text

_ATOM_RECORD_NAMES = (b"ATOM  ", b"HETATM", b"ANISOU")
_MIN_RECORD_SIZE = len(b"ATOM\n")
_ALPHAFOLD_FIRST_RECORD = b"MODEL     1"  # the standard has the number in column 14
_GROMACS_REMARK = b"THIS IS A SIMULATION BOX"


def read_pdb(
    data: bytes, format: Literal["pdb", "pqr"], details: Details, copies_as_models: bool
) -> Structure:
    check_last_record(data)
    text = view_text(data)
    reads_all_models = Details.ALL_MODELS in details
    may_be_alphafold = format == "pdb" and data.startswith(_ALPHAFOLD_FIRST_RECORD)
    reads_b_factors = may_be_alphafold or Details.B_FACTORS in details
    parse_block: Callable[[bytes, Text, RecordIndex, bool], Block] = (
        parse_pdb_block if format == "pdb" else parse_pqr_block
    )

    models: dict[int, list[Block]] = {}
    boxes: dict[int, NDArray[np.float32] | None] = {}
    box = None
    header_end = atoms_end = model_index = model_count = frame_start = 0
    for records, follows_end in _index_blocks(text):
        block = None
        if not models:
            header_end = int(records[0, LINE_START])
        elif follows_end and not copies_as_models:
            # END separates either frames, or files of different chains that were concatenated.
            block = parse_block(data, text, records, reads_b_factors)
            if _has_same_residues(block, models[0][0]):
                frame_start = model_count
            model_index = frame_start
        elif not copies_as_models:
            model_index += 1
        model_count = max(model_count, model_index + 1)
        if model_index == 0 or reads_all_models:
            model = models.setdefault(model_index, [])
            model.append(block or parse_block(data, text, records, reads_b_factors))
        if reads_all_models:
            box = pdb_header.read_box(data[atoms_end : records[0, LINE_START]], box)
            boxes.setdefault(model_index, box)
        atoms_end = int(records[-1, LINE_END])

    header_text = b"\n" + (data[:header_end] if models else data)
    _check_completeness(data, header_text, atoms_end)
    columns, runs = _join_blocks(models.pop(0), copies_as_models)
    topology = build_topology(columns, runs, Details.B_FACTORS in details)
    pdb_header.read_details(header_text, details, topology, get_line_width(data))
    header = pdb_header.read_header(header_text)
    if may_be_alphafold and not header.method and not header.resolution and _has_residue_scores(columns):
        header.method = PREDICTED
    coordinates = stack_models(columns, (_join_blocks(blocks, False).columns for blocks in models.values()))
    if not (reads_all_models or header.method):
        boxes[0] = pdb_header.read_box(header_text, None)
    stacked_boxes = stack_boxes(list(boxes.values())) if boxes else None
    return Structure(
        topology, coordinates, header, model_count, stacked_boxes, _GROMACS_REMARK in header_text
    )


def _index_blocks(text: Text) -> Iterator[tuple[RecordIndex, bool]]:
    """Yield each block's records, in a buffer that is reused, and whether an END record precedes it."""
    records = np.empty((min(len(text) // _MIN_RECORD_SIZE, MAX_ATOMS) + 1, 3), np.int32)
    offset = 0
    while True:
        atom_count, offset, follows_end = index_block(text, offset, records)
        if not atom_count:
            return
        check_atom_count(atom_count)
        yield records[:atom_count], follows_end


def _has_same_residues(block: Block, other: Block) -> bool:
    """Compare the first chain id and the amino acids, or all atoms without any. Solvent may differ."""
    if block.runs[0] != other.runs[0]:
        return False
    first, second = (
        columns.select_rows(is_alpha_carbon if is_alpha_carbon.any() else slice(None))
        for columns in (block.columns, other.columns)
        for is_alpha_carbon in [columns.name == ALPHA_CARBON_NAME]
    )
    return np.array_equal(first.residue_name, second.residue_name) and np.array_equal(
        first.residue_number, second.residue_number
    )


def _join_blocks(blocks: list[Block], renames_copies: bool) -> Block:
    if len(blocks) == 1:
        return blocks[0]
    runs = []
    atom_count = 0
    copy_counts: Counter[str] = Counter()
    for block in blocks:
        copy_counts.update({run.chain_id for run in block.runs if run.chain_id and renames_copies})
        for run in block.runs:
            copy_number = copy_counts[run.chain_id]
            runs.append(
                run._replace(
                    start=atom_count + run.start,
                    chain_id=f"{run.chain_id}-{copy_number}" if copy_number > 1 else run.chain_id,
                    follows_terminator=run.follows_terminator or not run.start,
                )
            )
        atom_count += len(block.columns.name)
    return Block(AtomColumns.concatenate_rows([block.columns for block in blocks]), runs)


def _has_residue_scores(columns: AtomColumns) -> bool:
    """Return whether the B-factors look like pLDDT: one value in (0, 100] per residue, not all equal."""
    scores = columns.b_factor
    residue_starts = find_run_starts(columns.residue_number)
    is_per_residue = np.isin(find_run_starts(scores), residue_starts).all()
    return bool(is_per_residue and 0 < scores.min() < scores.max() <= 100)


def check_last_record(data: bytes) -> None:
    """Raise if `data` ends inside an atom record."""
    if data.endswith((b"\n", b"\r")):
        return
    preceding, _, last_line = data[-400:].rpartition(b"\n")
    previous_line = preceding.rpartition(b"\n")[2].rstrip()
    is_atom_record = any(name.startswith(last_line[:6]) for name in _ATOM_RECORD_NAMES)
    if (
        is_atom_record
        and previous_line.startswith(_ATOM_RECORD_NAMES)
        and len(last_line) < len(previous_line)
    ):
        raise InputError("cut off inside an atom record")


def _check_completeness(data: bytes, header_text: bytes, atoms_end: int) -> None:
    """Raise for a file without atoms, and for an archive file in which no record follows the atoms."""
    is_closed = atoms_end and any(
        line.strip() and not line.startswith(b"ANISOU")
        for line in data[atoms_end : atoms_end + 400].splitlines()
    )
    if not is_closed and data.startswith(b"HEADER") and b"\nSEQRES" in header_text:
        raise InputError("cut off: it has a full header but no END record")
    check_atom_count(min(atoms_end, 1))
