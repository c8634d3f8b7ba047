"""Kernels for CIF text: one finds the categories, and one parses the values of atom_site."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from triasa.core.compilation import kernel, kernel_helper
from triasa.core.structure import ALTERNATE, HETERO, MALFORMED, NO_LABEL_SEQ_ID
from triasa.formats.structure.columns import parse_coordinate
from triasa.formats.structure.elements import get_atomic_number
from triasa.formats.structure.text_scanning import (
    LOWER_CASE_BIT,
    MINUS,
    NEWLINE,
    PLUS,
    POINT,
    SPACE,
    WINDOW_SIZE,
    ZERO,
    Text,
    clear_lowest_bit,
    count_trailing_zeros,
    find_line_end,
    is_digit,
    is_letter,
    load_byte,
    load_field,
    load_word,
    match_equal_bytes,
    match_greater_bytes,
    pack_word,
)

# Token kinds.
VALUE, TAG, LOOP_KEYWORD, DATA_KEYWORD, END_OF_TEXT, OPEN_QUOTE, OPEN_TEXT_FIELD = range(7)

# The atom_site items that are read. Each has the tags that can supply it, in order of preference.
ATOM_SITE_ITEMS = (
    ("auth_asym_id", "label_asym_id"),
    ("label_asym_id",),
    ("label_entity_id",),
    ("pdbx_pdb_model_num",),
    ("cartn_x",),
    ("cartn_y",),
    ("cartn_z",),
    ("auth_atom_id", "label_atom_id"),
    ("auth_comp_id", "label_comp_id"),
    ("auth_seq_id", "label_seq_id"),
    ("label_seq_id",),
    ("pdbx_pdb_ins_code",),
    ("label_alt_id",),
    ("type_symbol",),
    ("group_pdb",),
    ("b_iso_or_equiv",),
)
CHAIN, LABEL_CHAIN, ENTITY, MODEL, X, Y, Z, NAME, RESIDUE_NAME, NUMBER = range(10)
LABEL_NUMBER, INSERTION_CODE, ALTLOC, ELEMENT, RECORD_NAME, B_FACTOR = range(10, 16)
RUN_ITEM_COUNT = MODEL + 1  # a run is a sequence of rows in which these first items are constant

_UNDERSCORE, _HASH, _SEMICOLON, _SINGLE_QUOTE, _DOUBLE_QUOTE, _QUESTION_MARK = b"_#;'\"?"
_LOWER_H, _OPEN_PARENTHESIS, _CLOSE_PARENTHESIS = b"h()"
_LOOP, _DATA, _LOWER_CASE_MASK = map(pack_word, [b"loop_", b"data_", b"    "])


@kernel_helper
def _scan_token(text: Text, offset: int) -> tuple[int, int, int, int]:
    """Return the next token's kind, the bounds of its content, and the offset after it."""
    byte = load_byte(text, offset)
    while offset < len(text) and (byte <= SPACE) | (byte == _HASH):
        offset = find_line_end(text, offset) if byte == _HASH else offset + 1
        byte = load_byte(text, offset)
    if offset >= len(text):
        return END_OF_TEXT, offset, offset, offset
    end = offset + 1
    if (byte == _SEMICOLON) & (load_byte(text, offset - 1) == NEWLINE):
        while True:
            end = find_line_end(text, end) + 1
            if end >= len(text):
                return OPEN_TEXT_FIELD, offset, offset, len(text)
            if load_byte(text, end) == _SEMICOLON:
                return (
                    VALUE,
                    offset + 1,
                    end - 1 - (load_byte(text, end - 2) < SPACE and end > offset + 2),
                    end + 1,
                )
    if (byte == _SINGLE_QUOTE) | (byte == _DOUBLE_QUOTE):
        while (end < len(text)) & (load_byte(text, end) != NEWLINE):
            if (load_byte(text, end) == byte) & (load_byte(text, end + 1) <= SPACE):
                return VALUE, offset + 1, end, end + 1
            end += 1
        return OPEN_QUOTE, offset, offset, end
    length = WINDOW_SIZE
    while length == WINDOW_SIZE:
        length = count_trailing_zeros(~match_greater_bytes(text, end, SPACE))
        end += length
    prefix = load_word(text, offset) & 0xFFFFFFFFFF | _LOWER_CASE_MASK
    is_loop = (prefix == _LOOP) & (end - offset == 5)
    kind = TAG * (byte == _UNDERSCORE) + LOOP_KEYWORD * is_loop + DATA_KEYWORD * (prefix == _DATA)
    return kind, offset, end, end


@kernel
def index_tags(text: Text, tokens: NDArray[np.int32]) -> int:
    """Fill `tokens` with the kind, start and end of each keyword and of the first tag of each category.

    The end of a tag is that of its category name. The last row is END_OF_TEXT or OPEN_TEXT_FIELD, unless
    `tokens` is full. Returns the number of rows.
    """
    token_count = offset = category_start = category_length = 0
    while token_count < len(tokens):
        # Only a line with an underscore or a semicolon can hold a tag, a keyword or a text field.
        candidate, distance = offset, WINDOW_SIZE
        while (distance == WINDOW_SIZE) & (candidate < len(text)):
            distance = count_trailing_zeros(
                match_equal_bytes(text, candidate, _UNDERSCORE)
                | match_equal_bytes(text, candidate, _SEMICOLON)
            )
            candidate += distance
        line_start = candidate
        while (line_start > offset) & (load_byte(text, line_start - 1) != NEWLINE) & (candidate < len(text)):
            line_start -= 1
        offset = line_start
        while (offset <= candidate) & (token_count < len(tokens)):
            kind, start, end, offset = _scan_token(text, offset)
            if (kind == VALUE) | (kind == OPEN_QUOTE):
                continue
            name_length = count_trailing_zeros(match_equal_bytes(text, start, POINT))
            end = start + name_length if (kind == TAG) & (start + name_length < end) else end
            is_same_category = (kind == TAG) & (end - start == category_length)
            for index in range(0, category_length * is_same_category, 8):
                expected = load_field(text, category_start + index, category_start + category_length)
                is_same_category &= load_field(text, start + index, end) == expected
            if not is_same_category:
                tokens[token_count, 0], tokens[token_count, 1], tokens[token_count, 2] = kind, start, end
                token_count += 1
                category_start, category_length = start, (end - start) * (kind == TAG)
            if kind >= END_OF_TEXT:
                return token_count
    return token_count


@kernel_helper
def _load_value(text: Text, bounds: NDArray[np.int64], column: np.uint64) -> int:
    """Return the first 8 bytes of a value, packed, or 0 for the null values . and ?"""
    word = load_field(text, bounds[0, column], bounds[1, column])
    return word * ((word != POINT) & (word != _QUESTION_MARK))


@kernel_helper
def _parse_integer(word: int) -> tuple[int, int]:
    """Return the integer at the start of a packed value, or NO_LABEL_SEQ_ID, and the bytes after it."""
    is_negative = word & 0xFF == MINUS
    word >>= 8 * (is_negative | (word & 0xFF == PLUS))
    if not is_digit(word & 0xFF):
        return NO_LABEL_SEQ_ID, word
    value = 0
    while is_digit(word & 0xFF):
        value = value * 10 + (word & 0xFF) - ZERO
        word >>= 8
    return -value if is_negative else value, word


@kernel_helper
def _strip_uncertainty(text: Text, start: int, end: int) -> int:
    """Return the end of a number without its standard uncertainty, as in 1.234(5)."""
    if load_byte(text, end - 1) == _CLOSE_PARENTHESIS:
        return start + count_trailing_zeros(match_equal_bytes(text, start, _OPEN_PARENTHESIS))
    return end


@kernel
def parse_atom_site(
    text: Text,
    offset: int,
    item_columns: NDArray[np.uint64],
    bounds: NDArray[np.int64],
    columns: Any,
    label_numbers: NDArray[np.int32],
    runs: NDArray[np.int32],
    reads_all_models: bool,
    reads_b_factors: bool,
) -> tuple[int, int, int, int, int]:
    """Parse the values of a loop, from `offset` to the first token that is not a value.

    `item_columns` has the loop column of each of ATOM_SITE_ITEMS. `bounds`, of shape (2, loop columns + 1),
    is zeroed scratch space; its last column stays empty and stands for absent items. A row of `runs` gets
    the run's first atom and the bounds of its RUN_ITEM_COUNT values; the runs of skipped models are empty.
    Returns the numbers of atoms, runs and values in an incomplete row, and the last token's kind and offset.
    """
    names, residue_names, numbers, insertion_codes, elements, flags, coordinates, b_factors = columns
    column_count = bounds.shape[1] - 1
    atom = run_count = first_model = 0
    while (atom < len(names)) & (run_count < len(runs)):
        column = 0
        while column < column_count:
            # Split a window at whitespace, up to the first byte that may need the full grammar.
            is_content = match_greater_bytes(text, offset, SPACE)
            is_special = is_content & ~match_greater_bytes(text, offset, _SINGLE_QUOTE)  # quotes and #
            is_special |= match_equal_bytes(text, offset, _UNDERSCORE) | match_equal_bytes(
                text, offset, _SEMICOLON
            )
            starts = is_content & ~(is_content << 1)
            ends = ~is_content & is_content << 1
            ends &= ~(-1 << count_trailing_zeros(is_special)) if is_special else -1
            window_start = offset
            while (ends != 0) & (column < column_count):
                offset = window_start + count_trailing_zeros(ends)
                bounds[0, np.uint64(column)] = window_start + count_trailing_zeros(starts)
                bounds[1, np.uint64(column)] = offset
                starts, ends = clear_lowest_bit(starts), clear_lowest_bit(ends)
                column += 1
            if offset == window_start:
                kind, start, end, offset = _scan_token(text, offset)
                if kind != VALUE:
                    return atom, run_count, column, kind, start
                bounds[0, column], bounds[1, column] = start, end
                column += 1

        is_same_run = run_count > 0
        for item in range(RUN_ITEM_COUNT * is_same_run):
            start, end = bounds[0, item_columns[item]], bounds[1, item_columns[item]]
            run_start, run_end = runs[run_count - 1, 1 + 2 * item], runs[run_count - 1, 2 + 2 * item]
            is_same_run &= end - start == run_end - run_start
            while is_same_run & (start < end):
                is_same_run = load_field(text, start, end) == load_field(text, run_start, run_end)
                start, run_start = start + 8, run_start + 8
        model = _load_value(text, bounds, item_columns[MODEL])
        if not is_same_run:
            first_model = first_model if run_count else model
            runs[run_count, 0] = atom
            for item in range(RUN_ITEM_COUNT):
                runs[run_count, 1 + 2 * item] = bounds[0, item_columns[item]]
                runs[run_count, 2 + 2 * item] = bounds[1, item_columns[item]]
            run_count += 1
        if (model != first_model) & (not reads_all_models):
            continue

        record_letter = _load_value(text, bounds, item_columns[RECORD_NAME]) & 0xFF | LOWER_CASE_BIT
        atom_flags = HETERO * (record_letter == _LOWER_H)
        atom_flags |= ALTERNATE * (_load_value(text, bounds, item_columns[ALTLOC]) != 0)
        for axis in range(3 + reads_b_factors):
            number_column = item_columns[X + axis if axis < 3 else B_FACTOR]
            start = bounds[0, number_column]
            value, coordinate_flags = parse_coordinate(
                text, start, _strip_uncertainty(text, start, bounds[1, number_column])
            )
            if axis < 3:
                coordinates[atom, axis] = value
                atom_flags |= coordinate_flags
            else:
                b_factors[atom] = value
        label_word = _load_value(text, bounds, item_columns[LABEL_NUMBER])
        number_word = _load_value(text, bounds, item_columns[NUMBER])
        number, suffix = _parse_integer(number_word if number_word else label_word)
        insertion_code = _load_value(text, bounds, item_columns[INSERTION_CODE]) & 0xFF
        if suffix:  # old files append the insertion code to the number
            insertion_code = suffix & 0xFF
            atom_flags |= MALFORMED * ((number == NO_LABEL_SEQ_ID) | (not is_letter(suffix)))
        if len(label_numbers):
            label_numbers[atom] = _parse_integer(label_word)[0]
        numbers[atom] = number * (number != NO_LABEL_SEQ_ID)
        insertion_codes[atom] = insertion_code * (insertion_code > SPACE)
        names[atom] = _load_value(text, bounds, item_columns[NAME])
        residue_names[atom] = _load_value(text, bounds, item_columns[RESIDUE_NAME])
        elements[atom] = get_atomic_number(_load_value(text, bounds, item_columns[ELEMENT]))
        flags[atom] = atom_flags
        atom += 1
    return atom, run_count, 0, VALUE, offset
