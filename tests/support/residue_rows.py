"""Writers for each format, and measured residues in forms that are easy to compare."""

import io
from dataclasses import fields

import numpy as np
from biotite.structure.io import pdbx

from support.structures import format_mmcif, format_pdb
from triasa.core.contexts import SYMBOLS
from triasa.formats.structure.reader import read_structure
from triasa.measurement.options import DEFAULT_OPTIONS
from triasa.measurement.pipeline import measure_structure

WRITERS = {"pdb": format_pdb, "mmcif": format_mmcif}


def convert_to_binary_cif(mmcif):
    block = pdbx.BinaryCIFBlock()
    for name, category in pdbx.CIFFile.read(io.StringIO(mmcif)).block.items():
        block[name] = pdbx.BinaryCIFCategory()
        for key, column in category.items():
            values = column.as_array(float if key.startswith("Cartn") else str)
            block[name][key] = pdbx.BinaryCIFColumn(
                values, None if column.mask is None else column.mask.array
            )
    data = io.BytesIO()
    pdbx.compress(pdbx.BinaryCIFFile({"test": block})).write(data)
    return data.getvalue()


def measure_bytes(data, format, chains=None):
    """The header and the residues, with the columns that the database stores."""
    structure = read_structure(data, format)
    return structure.header, measure_structure(structure, DEFAULT_OPTIONS, chains, for_database=True)[0]


def measure_text(text, format="pdb", chains=None):
    return measure_bytes(text.encode(), format, chains)[1]


def format_columns(residues, *, without=()):
    """Every column as text, so that NaN equals NaN."""
    columns = {field.name: getattr(residues, field.name) for field in fields(residues)}
    return {
        name: values.astype(str).tolist()
        for name, values in columns.items()
        if name not in without and isinstance(values, np.ndarray)
    }


def format_sequence(residues):
    """One-letter codes, with / at each break or new chain."""
    letters = zip(residues.aa, residues.bonded, strict=True)
    return "".join(("" if bonded else "/") + SYMBOLS[aa] for aa, bonded in letters)[1:]
