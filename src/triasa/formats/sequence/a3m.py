"""Alignments in A3M format, as HHblits, MMseqs2 and ColabFold write them."""

import string
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from triasa.core.contexts import encode_sequence
from triasa.core.errors import InputError
from triasa.formats.sequence.fasta import read_raw_records

_DELETE_INSERTIONS = str.maketrans("", "", string.ascii_lowercase + string.whitespace + ".")


def read_a3m(path: Path) -> tuple[str, NDArray[np.uint8]]:
    """Return the first sequence, and the alignment's (rows, n) symbol codes in its columns. A gap is X."""
    rows: list[str] = []
    for record_id, text, error in read_raw_records(path):
        if error:
            raise InputError(f"{path}: {record_id}: {error}")
        rows.append(row := remove_insertions(text))
        if len(row) != len(rows[0]):
            raise InputError(
                f"{path}: {record_id} has {len(row)} aligned columns, but the query has {len(rows[0])}"
            )
    query = rows[0] if rows else ""
    if not query.strip("-"):
        raise InputError(f"{path}: the first sequence has no upper-case residue")
    alignment = encode_sequence("".join(rows)).reshape(len(rows), -1)
    return query.replace("-", ""), alignment[:, np.array(list(query)) != "-"]


def remove_insertions(row: str) -> str:
    return row.translate(_DELETE_INSERTIONS)
