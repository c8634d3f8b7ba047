"""The cells of a user's table as text, numbers and flags, with errors that name the row."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal, NoReturn, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from triasa.core.errors import InputError
from triasa.formats.tables.columns import (
    find_columns,
    get_area_factor,
    has_percent_unit,
    has_radian_unit,
    normalise_column_name,
)

NOT_UTF8_MESSAGE = "not UTF-8 text; save it as CSV UTF-8"
MAX_LABEL_LENGTH = 255
MAX_PLAUSIBLE_RSA = 3  # RSA exceeds 2 only at rare chain ends, while most percentages exceed 3

_MISSING_VALUES = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "?", "."}
_FLAG_VALUES = dict.fromkeys(("true", "t", "yes", "y", "1", "1.0"), 1) | dict.fromkeys(
    ("false", "f", "no", "n", "0", "0.0"), 0
)
_NUMBER = re.compile(r"([-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d+)?)[ \xa0]?(?:[aå](?:\^?2|²)?)?", re.ASCII)
_INTEGER = re.compile(r"([-+]?\d{1,9})(?:[.,]0{1,2})?", re.ASCII)
_RESIDUE_NUMBER = re.compile(rf"{_INTEGER.pattern} ?([A-Za-z]?)", re.ASCII)
_ESCAPED_FORMULA = r"^'([-=+@])"  # as text_output writes it


@dataclass(frozen=True, eq=False)
class Table:
    """Arrow columns, looked up by canonical name or synonym."""

    data: pa.Table
    source_row_numbers: NDArray[np.int64] | None = None  # None for 1, 2, 3, ...
    origin: Literal["arrow", "text", "workbook"] = "arrow"  # all cells are strings unless it is "arrow"
    separator: str | None = None  # of delimited text

    def __len__(self) -> int:
        return len(self.data)

    def __contains__(self, column: str) -> bool:
        return bool(find_columns(self.data.column_names, column))

    @property
    def row_numbers(self) -> NDArray[np.int64]:
        """The number of each row as the user's editor shows it."""
        return np.arange(1, len(self) + 1) if self.source_row_numbers is None else self.source_row_numbers

    def has_exact_column(self, column: str) -> bool:
        """Whether a column has this canonical name, and not merely a synonym of it."""
        return column in map(normalise_column_name, self.data.column_names)

    def get_column_index(self, column: str) -> int:
        names = self.data.column_names
        match find_columns(names, column):
            case []:
                raise InputError(f"no column named {column}")
            case [index]:
                return index
            case indices:
                first, second = (names[index] for index in indices[:2])
                raise InputError(f"two columns are named {column}: {first!r} and {second!r}; rename one")

    def get_column_name(self, column: str) -> str:
        """Return the name that the user gave the column."""
        return self.data.column_names[self.get_column_index(column)]

    def get_column(self, column: str) -> pa.Array:
        cells = self.data.column(self.get_column_index(column))
        return cells.chunk(0) if cells.num_chunks == 1 else cells.combine_chunks()

    def filter_rows(self, mask: NDArray[np.bool_]) -> Self:
        if mask.all():
            return self
        return replace(self, data=self.data.filter(mask), source_row_numbers=self.row_numbers[mask])

    def take_rows(self, indices: NDArray[np.intp]) -> Self:
        if np.array_equal(indices, np.arange(len(self))):
            return self
        return replace(self, data=self.data.take(indices), source_row_numbers=self.row_numbers[indices])

    def trim_cells(self) -> Self:
        """Remove the padding of text cells."""
        if self.origin == "arrow":
            return self
        columns = [pc.ascii_trim_whitespace(cells) for cells in self.data.columns]
        return replace(self, data=pa.Table.from_arrays(columns, self.data.column_names))

    def find_empty_columns(self) -> set[int]:
        """Return the indices of columns with neither a name nor a value, which spreadsheets append."""
        return {
            index
            for index, name in enumerate(self.data.column_names)
            if self.origin != "arrow" and not name and not pc.any(pc.not_equal(self.data[index], "")).as_py()
        }

    def reject_rows(self, is_invalid: NDArray[np.bool_], column: str, reason: str) -> None:
        """Raise InputError for the first row where `is_invalid` is set, if there is one."""
        if is_invalid.any():
            self._raise_cell_error(int(is_invalid.argmax()), column, reason)

    def _raise_cell_error(self, row_index: int, column: str, reason: str) -> NoReturn:
        cell = self.get_column(column)[row_index].as_py()
        quoted_cell = "" if cell in (None, "") else f" {str(cell)[:40]!r}"
        raise InputError(f"row {self.row_numbers[row_index]}: {column}{quoted_cell} {reason}")

    def encode_column(self, column: str) -> tuple[list[str], NDArray[np.int32]]:
        """Return the distinct cells as trimmed text, and each row's index among them."""
        cells = self.get_column(column)
        if pa.types.is_dictionary(cells.type):
            cells = cells.dictionary_decode()
        try:
            encoded = pc.dictionary_encode(cells, null_encoding="encode")
            texts = pc.utf8_trim_whitespace(encoded.dictionary.cast(pa.string()).fill_null(""))
        except pa.ArrowNotImplementedError:
            raise InputError(f"column {column} has type {cells.type}; expected text or numbers") from None
        except pa.ArrowInvalid:
            raise InputError(f"column {column} is not UTF-8 text") from None
        texts = pc.replace_substring_regex(texts, _ESCAPED_FORMULA, r"\1")
        return texts.to_pylist(), encoded.indices.to_numpy()

    def parse_column(self, column: str, parser: Callable[[str], Any], dtype: Any = object) -> NDArray[Any]:
        """Apply `parser` once to each distinct cell. Its ValueError completes "row N: column 'cell' ..."."""
        texts, indices = self.encode_column(column)
        values = []
        for text_index, text in enumerate(texts):
            try:
                values.append(parser(text))
            except ValueError as error:
                self._raise_cell_error(int((indices == text_index).argmax()), column, str(error))
        return np.array(values, dtype).take(indices, axis=0)

    def parse_labels(self, column: str) -> NDArray[np.str_]:
        """Return short text such as ids."""
        return self.parse_column(column, parse_label, np.str_)

    def parse_numbers(self, column: str) -> NDArray[np.float64]:
        """Return finite numbers, with NaN for an empty cell. A comma is a decimal separator."""
        cells = self.get_column(column)
        if pa.types.is_string(cells.type):
            cells = pc.if_else(pc.equal(cells, ""), None, cells)
        try:
            values = cells.cast(pa.float64()).to_numpy(zero_copy_only=False)
        except pa.ArrowInvalid, pa.ArrowNotImplementedError:
            values = self.parse_column(column, parse_number, np.float64)
        self.reject_rows(np.isinf(values), column, "is not a number")
        return values

    def parse_areas(self, column: str) -> NDArray[np.float64]:
        """Return areas in Å², whichever unit the header states."""
        factor = get_area_factor(self.get_column_name(column))
        values = self.parse_numbers(column)
        return values if factor == 1 else (values * factor).round(10)

    def parse_angles(self, column: str) -> NDArray[np.float64]:
        """Return angles in degrees, whichever unit the header states."""
        values = self.parse_numbers(column)
        return np.degrees(values) if has_radian_unit(self.get_column_name(column)) else values

    def parse_percentages(self, column: str) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
        """Return numbers as written, and which of them the cell or the header marks as a percentage."""
        cells = self.get_column(column)
        is_text = pa.types.is_string(cells.type) or pa.types.is_large_string(cells.type)
        if is_text and pc.any(pc.match_substring(cells, "%")).as_py():
            values = self.parse_column(column, lambda text: parse_number(text.rstrip("% \xa0")), np.float64)
            is_percent = self.parse_column(column, lambda text: "%" in text, np.bool_)
        else:
            values, is_percent = self.parse_numbers(column), np.zeros(len(self), np.bool_)
        if has_percent_unit(name := self.get_column_name(column)):
            # A workbook stores 45% as 0.45, and the library does not report cell formats.
            if self.origin == "workbook" and 0 < np.nanmax(values, initial=0) <= MAX_PLAUSIBLE_RSA:
                raise InputError(
                    f"column {name!r} holds no value above {MAX_PLAUSIBLE_RSA}, so it may be fractions that "
                    "are displayed in percent; remove % from its name if so, or save the sheet as CSV"
                )
            is_percent[:] = True
        return values, is_percent

    def parse_flags(self, column: str) -> NDArray[np.int8]:
        """Return 1 or 0, and -1 for an empty cell."""
        return self.parse_column(column, _parse_flag, np.int8)

    def parse_residue_numbers(self, column: str) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
        """Return the number of cells such as 52 and 52A, and the ASCII code of the insertion code or 0."""

        def parse_cell(text: str) -> tuple[int, int]:
            number, insertion_code = parse_residue_number(text)
            return number, ord(insertion_code or "\0")

        numbers, insertion_codes = self.parse_column(column, parse_cell, np.int32).reshape(-1, 2).T
        return np.ascontiguousarray(numbers), insertion_codes


def is_missing(text: str) -> bool:
    return text.lower() in _MISSING_VALUES


def parse_label(text: str) -> str:
    if len(text) > MAX_LABEL_LENGTH:
        raise ValueError(f"is longer than {MAX_LABEL_LENGTH} characters")
    return text


def parse_number(text: str) -> float:
    """Return NaN for a missing value."""
    if is_missing(text):
        return np.nan
    if match := _NUMBER.fullmatch(text.lower().replace("−", "-")):
        return float(match[1].replace(",", "."))
    raise ValueError("is not a number")


def parse_residue_number(text: str) -> tuple[int, str]:
    """Return the number and the insertion code, which may be empty."""
    if match := _RESIDUE_NUMBER.fullmatch(text.replace("−", "-")):
        return int(match[1]), match[2]
    raise ValueError("is not a residue number such as 52 or 52A" if text else "is missing")


def _parse_flag(text: str) -> int:
    if is_missing(text):
        return -1
    if (value := _FLAG_VALUES.get(text.lower())) is None:
        raise ValueError("is neither true nor false")
    return value
