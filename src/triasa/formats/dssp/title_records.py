"""The HEADER, COMPND, SOURCE and AUTHOR lines of classic DSSP output, from a structure file's metadata."""

import re
from datetime import date
from typing import TYPE_CHECKING, cast

from triasa.core.structure import Structure
from triasa.formats.structure.reader import StructureFormat, read_cif_block

if TYPE_CHECKING:
    from gemmi import cif

_RECORD_NAMES = ("HEADER", "COMPND", "SOURCE", "AUTHOR")
_MAX_TITLE_SECTION_BYTES = 1 << 16
# A record and its continuation lines. The literal prefix lets `re` skip other text quickly.
_PDB_RECORDS = {name: re.compile(f"\\n{name}.*(?:\\n{name}.*)*".encode()) for name in _RECORD_NAMES}
_ORGANISM_ITEMS = {
    "entity_src_gen": "pdbx_gene_src_scientific_name",
    "entity_src_nat": "pdbx_organism_scientific",
}
_CIF_CATEGORIES = ("entry", "struct_keywords", "entity", "audit_author", *_ORGANISM_ITEMS)


def read_title_records(structure: Structure) -> list[str]:
    """The four lines. One is only its record name if the structure's file lacks the metadata."""
    data, format = structure.source or (b"", "pdb")
    if format in ("mmcif", "bcif"):
        block = read_cif_block(data, cast("StructureFormat", format), _CIF_CATEGORIES)
        values = _format_cif_records(block, structure.header.deposited)
    else:
        values = _read_pdb_records(data)
    return [f"{name:10}{value}" for name, value in zip(_RECORD_NAMES, values, strict=True)]


def _read_pdb_records(data: bytes) -> list[str]:
    section = b"\n" + data[:_MAX_TITLE_SECTION_BYTES]
    values = []
    for name, pattern in _PDB_RECORDS.items():
        match = pattern.search(section)
        lines = match[0].decode(errors="replace").split("\n")[1:] if match else []
        if name == "HEADER":
            values.append("".join(line[10:66].rstrip() for line in lines[:1]))
        else:
            values.append(" ".join([line[10:80].strip() for line in lines]))
    return values


def _format_cif_records(block: cif.Block, deposited: date | None) -> list[str]:
    from gemmi import cif

    def read_rows(category: str, *items: str) -> list[list[str]]:
        """Unquoted values, each on one line."""
        table = block.find(f"_{category}.", items)
        return [[" ".join(cif.as_string(value).split()) for value in row] for row in table]

    [keywords], *_ = read_rows("struct_keywords", "pdbx_keywords") or [[""]]
    [entry_id], *_ = read_rows("entry", "id") or [[""]]
    # ctime() has English month names in every locale, unlike strftime().
    date_text = f"{deposited:%d}-{deposited.ctime()[4:7].upper()}-{deposited:%y}" if deposited else ""
    compounds = [
        f"MOL_ID: {entity_id}; MOLECULE: {description}"
        for entity_id, entity_type, description in read_rows("entity", "id", "type", "pdbx_description")
        if entity_type == "polymer"
    ]
    sources = [
        f"MOL_ID: {entity_id}; ORGANISM_SCIENTIFIC: {organism}"
        for category, item in _ORGANISM_ITEMS.items()
        for entity_id, organism in read_rows(category, "entity_id", item)
    ]
    authors = ["".join(reversed(name.split(", ", 1))) for [name] in read_rows("audit_author", "name")]
    return [f"{keywords:40.40}{date_text:9}   {entry_id}", *map("; ".join, (compounds, sources, authors))]
