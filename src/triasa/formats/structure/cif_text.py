"""mmCIF text: its categories, and the atom_site loop as arrays."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from gemmi import cif

from triasa.core.errors import InputError, summarise_error
from triasa.core.limits import MAX_ATOMS
from triasa.core.structure import Details
from triasa.formats.structure import cif_kernels
from triasa.formats.structure.cif_model import AtomSite, AtomSiteRun, select_item_tags
from triasa.formats.structure.columns import AtomColumns
from triasa.formats.structure.text_scanning import get_line_number, view_text

_LOOP_HEADER = re.compile(rb"loop_((?:(?:\s|#[^\n]*+)++_\S++)++)", re.IGNORECASE)
_COMMENT = re.compile(rb"(?<!\S)#[^\n]*")
_WWPDB_CATEGORY_SEPARATOR = b"\n# \n"


class CifText:
    """The first data block that has an atom_site category. A category is parsed only on request."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        self._text = view_text(data)
        self._block_heading = b"data_structure"
        self._spans = self._index_categories()
        last_category = max(self._spans, key=lambda name: self._spans[name][-1])
        if last_category != b"atom_site" and not data.endswith(b"\n"):
            self.read_block([last_category.decode("latin-1")])  # raises if the file is cut off inside it

    def _index_categories(self) -> dict[bytes, list[tuple[int, int]]]:
        tokens = np.empty((len(self._data) // 64 + 1024, 3), np.int32)
        rows = tokens[: cif_kernels.index_tags(self._text, tokens)].tolist()
        if rows[-1][0] == cif_kernels.OPEN_TEXT_FIELD:
            line_number = get_line_number(self._data, rows[-1][1])
            raise InputError(
                f"damaged or cut-off mmCIF file: the text field at line {line_number} has no end"
            )
        if rows[-1][0] != cif_kernels.END_OF_TEXT:
            raise InputError(f"damaged mmCIF file: it has more than {len(tokens):,} categories")
        spans = defaultdict(list)
        loop_start = None
        for (kind, start, name_end), (_, end, _) in pairwise(rows):
            if kind == cif_kernels.TAG:
                name = self._data[start + 1 : name_end].lower()
                spans[name].append((start if loop_start is None else loop_start, end))
            elif kind == cif_kernels.DATA_KEYWORD:
                if b"atom_site" in spans:
                    break
                spans.clear()
                self._block_heading = self._data[start:name_end]
            loop_start = start if kind == cif_kernels.LOOP_KEYWORD else None
        if b"atom_site" not in spans:
            raise InputError("holds no atoms (no atom_site category): it is damaged, cut off or not mmCIF")
        return spans

    def __contains__(self, name: str) -> bool:
        return name.encode() in self._spans

    def read_block(self, names: Collection[str] | None = None) -> cif.Block:
        names = [name.decode("latin-1") for name in self._spans] if names is None else names
        parts = [
            self._data[start:end]
            for name in names
            for start, end in self._spans.get(name.encode("latin-1"), ())
        ]
        # Bytes that are not UTF-8 would fail when a value is converted to str.
        source = b"\n".join([self._block_heading, *parts]).decode(errors="replace")
        try:
            return cif.read_string(source, check_level=0)[0]
        except (RuntimeError, ValueError) as error:
            cause = re.sub(r"^\S+:\d+\S* ", "", summarise_error(error))
            raise InputError(f"damaged or cut-off mmCIF file: {cause}") from error

    def read_columns(self, name: str, items: Sequence[str]) -> list[list[str]]:
        block = self.read_block([name])
        return [list(map(cif.as_string, block.find_values(f"_{name}.{item}"))) for item in items]

    def is_unterminated_archive_file(self) -> bool:
        """Return whether the file ends at an atom, although it closes categories as wwPDB does."""
        start, end = self._spans[b"atom_site"][-1]
        return (
            end >= len(self._data)
            and self._data.endswith(_WWPDB_CATEGORY_SEPARATOR, 0, start)
            and self._data[-400:].rstrip().rpartition(b"\n")[2].startswith((b"ATOM", b"HETATM"))
        )

    def read_atom_site(self, details: Details) -> AtomSite:
        data, spans = self._data, self._spans[b"atom_site"]
        start, end = spans[0]
        loop_header = _LOOP_HEADER.match(data, start)
        if not loop_header:  # a single atom may be written as tag-value pairs
            return CifText(self._rewrite_pairs_as_loop()).read_atom_site(details)
        if len(spans) > 1:
            line_number = get_line_number(data, spans[1][0])
            raise InputError(f"damaged mmCIF file: a second atom_site category starts at line {line_number}")
        tags = _COMMENT.sub(b"", loop_header[1]).decode("latin-1").lower().replace("_atom_site.", "").split()
        if len(tags) > len(set(tags)) or not tags:
            raise InputError("damaged mmCIF file: atom_site has a duplicate tag")
        item_columns = np.array(
            [tags.index(tag) if tag else len(tags) for tag in select_item_tags(tags)], np.uint64
        )

        reads_all_models = Details.ALL_MODELS in details
        max_row_count = (end - start) // (2 * len(tags)) + 2
        capacity = max_row_count if reads_all_models else min(max_row_count, MAX_ATOMS + 1)
        columns = AtomColumns.allocate_rows(capacity)
        label_numbers = np.empty(capacity if Details.LABEL_IDS in details else 0, np.int32)
        runs = np.empty((max_row_count, 1 + 2 * cif_kernels.RUN_ITEM_COUNT), np.int32)
        atom_count, run_count, extra_value_count, last_kind, last_offset = cif_kernels.parse_atom_site(
            self._text,
            loop_header.end(),
            item_columns,
            np.zeros((2, len(tags) + 1), np.int64),
            tuple(columns),
            label_numbers,
            runs,
            reads_all_models,
            Details.B_FACTORS in details,
        )
        if last_kind == cif_kernels.OPEN_QUOTE:
            line_number = get_line_number(data, last_offset)
            raise InputError(f"damaged or cut-off mmCIF file: a quote at line {line_number} is not closed")
        if extra_value_count:
            raise InputError(
                f"damaged or cut-off mmCIF file: the number of atom_site values is not a multiple of its "
                f"{len(tags)} columns"
            )
        return AtomSite(
            columns.select_rows(slice(atom_count)),
            label_numbers[:atom_count],
            [
                AtomSiteRun(
                    row[0], *[_decode_value(data[row[i] : row[i + 1]]) for i in range(1, len(row), 2)]
                )
                for row in runs[:run_count].tolist()
            ],
            "label_asym_id" in tags,
        )

    def _rewrite_pairs_as_loop(self) -> bytes:
        block = self.read_block(["atom_site"])
        pairs: list[Any] = [item.pair for item in block if item.pair]
        if not pairs:
            raise InputError("damaged mmCIF file: atom_site has no values")
        return "\n".join(["loop_", *(tag for tag, _ in pairs), *(value for _, value in pairs)]).encode()


def _decode_value(value: bytes) -> str:
    return "" if value in (b".", b"?") else value.decode(errors="replace").strip()
