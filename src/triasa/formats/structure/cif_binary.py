"""BinaryCIF, which is mmCIF with encoded columns. biotite decodes them."""

import io
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from biotite.structure.io.pdbx import BinaryCIFColumn, BinaryCIFFile
from gemmi import cif
from numpy.typing import NDArray

from triasa.core.errors import InputError, summarise_error
from triasa.core.structure import ALTERNATE, HETERO, MALFORMED, NO_LABEL_SEQ_ID, Details
from triasa.formats.structure import cif_kernels as items
from triasa.formats.structure.cif_model import AtomSite, AtomSiteRun, select_item_tags
from triasa.formats.structure.columns import build_columns, check_atom_count, find_run_starts


@contextmanager
def _convert_decoding_errors() -> Iterator[None]:
    """Corrupt encodings raise almost any type, including Rust's PanicException, which is a BaseException."""
    try:
        yield
    except InputError, KeyboardInterrupt, SystemExit:
        raise
    except BaseException as error:
        raise InputError(f"not BinaryCIF, or cut off ({summarise_error(error)})") from error


class BinaryCif:
    """The first data block. A category is decoded only on request."""

    def __init__(self, data: bytes) -> None:
        with _convert_decoding_errors():
            file = BinaryCIFFile.read(io.BytesIO(data))
            check_atom_count(_get_max_declared_size(file.serialize()))
            self._block = next(iter(file.values()))
            self._category_names: dict[str, str] = {name.lower(): name for name in self._block}
        if "atom_site" not in self:
            raise InputError("holds no atoms (no atom_site category)")

    def __contains__(self, name: str) -> bool:
        return name in self._category_names

    def is_unterminated_archive_file(self) -> bool:
        return False  # a truncated file cannot be decoded

    def _get_columns(self, name: str) -> dict[str, BinaryCIFColumn]:
        category = self._block[self._category_names[name]]
        return {tag.lower(): category[tag] for tag in category}

    def read_columns(self, name: str, items: Sequence[str]) -> list[list[str]]:
        with _convert_decoding_errors():
            columns = self._get_columns(name)
            return [_decode_strings(columns[item]).tolist() if item in columns else [] for item in items]

    def read_block(self, names: Collection[str] | None = None) -> cif.Block:
        block = cif.Block("structure")
        with _convert_decoding_errors():
            for name in filter(self.__contains__, self._category_names if names is None else names):
                category = self._block[self._category_names[name]]
                columns = {
                    tag: [
                        cif.quote(value) if value else "?"
                        for value in _decode_strings(category[tag]).tolist()
                    ]
                    for tag in category
                }
                block.set_mmcif_category(f"_{self._category_names[name]}.", columns, raw=True)
        return block

    def read_atom_site(self, details: Details) -> AtomSite:
        with _convert_decoding_errors(), np.errstate(over="ignore", invalid="ignore"):
            by_tag = self._get_columns("atom_site")
            encoded = [by_tag[tag] if tag else None for tag in select_item_tags(by_tag)]
            row_count = len(by_tag["cartn_x"].data.array)
            if any(column is not None and len(column.data.array) != row_count for column in encoded):
                raise InputError("damaged BinaryCIF file: the atom_site columns differ in length")

            def decode_strings(item: int) -> NDArray[np.str_]:
                column = encoded[item]
                return np.full(row_count, "") if column is None else _decode_strings(column)

            def decode_numbers(item: int, null_value: float) -> NDArray[Any]:
                column = encoded[item]
                if column is None:
                    return np.full(row_count, null_value)
                values = column.data.array
                is_null = np.zeros(row_count, np.bool_) if column.mask is None else column.mask.array != 0
                if values.dtype.kind == "U":
                    is_null |= np.isin(values, ["", ".", "?"])
                    values = np.where(is_null, "0", values).astype(np.float64)
                return np.where(is_null, null_value, values.astype(np.float64))

            label_numbers = decode_numbers(items.LABEL_NUMBER, NO_LABEL_SEQ_ID).astype(np.int32)
            numbers = decode_numbers(items.NUMBER, np.nan)
            numbers = np.where(
                np.isnan(numbers), np.where(label_numbers == NO_LABEL_SEQ_ID, 0, label_numbers), numbers
            )
            coordinates = np.stack(
                [decode_numbers(axis, np.inf) for axis in (items.X, items.Y, items.Z)], axis=1
            )
            flags = HETERO * (decode_strings(items.RECORD_NAME) == "HETATM")
            flags |= ALTERNATE * (decode_strings(items.ALTLOC) != "")
            flags |= MALFORMED * np.isinf(coordinates).any(axis=1)
            columns = build_columns(
                decode_strings(items.NAME),
                decode_strings(items.RESIDUE_NAME),
                numbers,
                decode_strings(items.INSERTION_CODE),
                decode_strings(items.ELEMENT),
                flags,
                coordinates,
                decode_numbers(items.B_FACTOR, np.nan),
            )
            run_values = [decode_strings(item) for item in range(items.RUN_ITEM_COUNT)]
            starts = find_run_starts(*run_values)
            rows = zip(starts.tolist(), *(values[starts].tolist() for values in run_values), strict=True)
            return AtomSite(
                columns, label_numbers, list(map(AtomSiteRun._make, rows)), "label_asym_id" in by_tag
            )


def _get_max_declared_size(content: Any) -> int:
    """Return the largest array size that any encoding declares. A few bytes can expand to billions."""
    if isinstance(content, dict):
        return max([content.get("srcSize") or 1, *map(_get_max_declared_size, content.values())])
    return max(map(_get_max_declared_size, content), default=1) if isinstance(content, list) else 1


def _decode_strings(column: BinaryCIFColumn) -> NDArray[np.str_]:
    values = column.data.array
    if values.dtype.kind != "U":
        distinct_values, inverse = np.unique(values, return_inverse=True)
        values = np.array([str(value) for value in distinct_values.tolist()], np.str_)[inverse]
    is_null = (values == ".") | (values == "?")
    return np.where(is_null if column.mask is None else is_null | (column.mask.array != 0), "", values)
