"""Kernel helpers that search and parse untrusted text, 8 or 64 bytes at a time.

A wide load is clamped to the array, so it never reads out of bounds. The array must hold at least
WINDOW_SIZE bytes, which `view_text` guarantees.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numpy.typing import NDArray

from triasa.core.compilation import kernel_helper

type Text = NDArray[np.uint8]

WINDOW_SIZE = 64
NEWLINE, SPACE, MINUS, PLUS, POINT, ZERO, NINE = b"\n -+.09"
LOWER_CASE_BIT = 0x20
_LOWER_A, _LOWER_E, _LOWER_Z = b"aez"
_SPACES = 0x20202020
_POWERS_OF_TEN = 10.0 ** np.arange(309)
_MAX_EXPONENT = len(_POWERS_OF_TEN) - 1
_INT32, _INT64 = ir.IntType(32), ir.IntType(64)
_WINDOW = ir.VectorType(ir.IntType(8), WINDOW_SIZE)

intrinsic: Any = extending.intrinsic  # its stub counts the typing context among a call's arguments


def view_text(data: bytes) -> Text:
    """Return `data` as a read-only array, padded with spaces if it is shorter than WINDOW_SIZE."""
    return np.frombuffer(data.ljust(WINDOW_SIZE), np.uint8)


def pack_word(text: bytes) -> int:
    """Return the integer that `load_word` gives for up to 8 bytes."""
    return int.from_bytes(text, "little")


def unpack_word(word: int | np.integer) -> str:
    """Return the text of a packed name."""
    return int(word).to_bytes(8, "little").rstrip(b"\0").decode("ascii", "replace")


def get_line_number(data: bytes, offset: int) -> int:
    """Return the 1-based number of the line that contains the byte at `offset`."""
    return data.count(b"\n", 0, offset) + 1


def _emit_clamped_load(
    context: Any, builder: Any, signature: Any, values: Any, loaded_type: Any, size: int
) -> tuple[Any, Any]:
    """Load `size` bytes at min(offset, length - size). Also return by how many bytes the load moved back."""
    array = context.make_array(signature.args[0])(context, builder, values[0])
    last_start = builder.sub(array.nitems, _INT64(size))
    start = builder.select(builder.icmp_unsigned("<", values[1], last_start), values[1], last_start)
    pointer = builder.bitcast(builder.gep(array.data, [start]), loaded_type.as_pointer())
    return builder.load(pointer, align=1), builder.sub(values[1], start)


def _emit_right_shift(builder: Any, value: Any, bit_count: Any) -> Any:
    """A logical shift that gives 0 for 64 bits or more, where LLVM's is undefined."""
    is_defined = builder.icmp_unsigned("<", bit_count, _INT64(64))
    return builder.select(is_defined, builder.lshr(value, bit_count), _INT64(0))


@intrinsic
def load_word(_: Any, text: Any, offset: Any) -> Any:
    """Return the 8 bytes at `offset` as a little-endian integer. Bytes past the end are 0."""

    def generate_code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        word, excess = _emit_clamped_load(context, builder, signature, values, _INT64, 8)
        return _emit_right_shift(builder, word, builder.mul(excess, _INT64(8)))

    return types.int64(text, types.int64), generate_code


def _define_window_comparison(operator: str) -> Any:
    @intrinsic
    def compare_window(_: Any, text: Any, offset: Any, byte: Any) -> Any:
        def generate_code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            window, excess = _emit_clamped_load(context, builder, signature, values, _WINDOW, WINDOW_SIZE)
            vector = builder.insert_element(_WINDOW(None), values[2], _INT32(0))
            operand = builder.shuffle_vector(vector, vector, ir.VectorType(_INT32, WINDOW_SIZE)(None))
            mask = builder.bitcast(builder.icmp_unsigned(operator, window, operand), _INT64)
            return _emit_right_shift(builder, mask, excess)

        return types.int64(text, types.int64, types.uint8), generate_code

    return compare_window


# Each takes (text, offset, byte), and sets bit i if the comparison holds for text[offset + i].
match_equal_bytes = _define_window_comparison("==")
match_greater_bytes = _define_window_comparison(">")


@intrinsic
def count_trailing_zeros(_: Any, mask: Any) -> Any:
    """Return the index of the lowest set bit, or 64."""

    def generate_code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.cttz(values[0], ir.IntType(1)(0))

    return types.int64(types.int64), generate_code


@intrinsic
def clear_lowest_bit(_: Any, mask: Any) -> Any:
    """Return mask & (mask - 1), which in Numba's signed arithmetic is undefined for the top bit."""

    def generate_code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.and_(values[0], builder.sub(values[0], _INT64(1)))

    return types.int64(types.int64), generate_code


@kernel_helper
def find_line_end(text: Text, offset: int) -> int:
    """Return the offset of the next newline, or the length of `text`."""
    while offset < len(text):
        newlines = match_equal_bytes(text, offset, NEWLINE)
        if newlines:
            return int(offset + count_trailing_zeros(newlines))
        offset += WINDOW_SIZE
    return len(text)


@kernel_helper
def load_byte(text: Text, offset: int) -> int:
    """Return text[offset], or 0 past the end."""
    return int(load_word(text, offset) & 0xFF)


@kernel_helper
def load_field(text: Text, start: int, end: int) -> int:
    """Return the first 8 bytes of text[start:end], packed."""
    word = load_word(text, start)
    return int(word & ~(-1 << 8 * (end - start)) if end - start < 8 else word)


@kernel_helper
def load_name(text: Text, start: int, end: int) -> int:
    """Return text[start:end], of at most 8 bytes, packed without its whitespace."""
    word = load_word(text, start)
    name = 0
    for index in range(end - start - 1, -1, -1):
        byte = word >> 8 * index & 0xFF
        name = name << 8 | byte if byte > SPACE else name
    return name


@kernel_helper
def is_digit(byte: int) -> bool:
    return (byte >= ZERO) & (byte <= NINE)


@kernel_helper
def is_letter(byte: int) -> bool:
    return (byte | LOWER_CASE_BIT >= _LOWER_A) & (byte | LOWER_CASE_BIT <= _LOWER_Z)


@kernel_helper
def parse_number(text: Text, start: int, end: int) -> float:
    """Parse text[start:end], which may be padded with spaces and have an exponent. NaN if it is invalid."""
    padding_bits = 8 * (8 - (end - start))
    if 0 <= padding_bits <= 24:
        # Nearly all coordinates match "%8.3f". This path has no branch that depends on their digits.
        word = load_word(text, start) << padding_bits | _SPACES >> 32 - padding_bits
        integer_part, fraction = word & 0xFFFFFFFF ^ 0x30303030, word >> 40 & 0xFFFFFF ^ 0x303030
        non_digits = (integer_part + 0x76767676 | integer_part) & 0x80808080
        prefix_bits = (non_digits >> 4 & 8) + (non_digits >> 12 & 8) + (non_digits >> 20 & 8)
        prefix_mask = (1 << prefix_bits) - 1
        sign = (word ^ _SPACES) & prefix_mask
        if (
            (word >> 32 & 0xFF == POINT)
            & (non_digits >> 31 | (fraction + 0x767676 | fraction) & 0x808080 == 0)
            & ((sign == 0) | (sign << 8 == (MINUS ^ SPACE) << prefix_bits))
        ):
            integer_part &= ~prefix_mask
            pairs = integer_part * 10 + (integer_part >> 8)
            thousandths = (pairs & 0xFF) * 100_000 + (pairs >> 16 & 0xFF) * 1000
            thousandths += (fraction & 0xFF) * 100 + (fraction >> 8 & 0xFF) * 10 + (fraction >> 16)
            return float(thousandths / (-1000.0 if sign else 1000.0))

    value, sign_factor = 0.0, 1.0
    digit_count = exponent = decimal_count = 0
    exponent_sign = 0  # until the "e"
    has_point = False
    sign_offset = start
    for offset in range(start, end):
        byte = load_byte(text, offset)
        if is_digit(byte):
            digit_count += 1
            if exponent_sign:
                exponent = exponent * 10 + byte - ZERO if exponent < _MAX_EXPONENT else exponent
            else:
                value = value * 10 + (byte - ZERO)
                decimal_count += has_point
        elif byte == POINT and not has_point and not exponent_sign:
            has_point = True
        elif (byte == MINUS) | (byte == PLUS) and offset == sign_offset:
            if exponent_sign:
                exponent_sign = -1 if byte == MINUS else 1
            else:
                sign_factor = -1.0 if byte == MINUS else 1.0
        elif byte | LOWER_CASE_BIT == _LOWER_E and digit_count and not exponent_sign:
            exponent_sign, sign_offset, digit_count = 1, offset + 1, 0
        elif byte <= SPACE and offset == sign_offset and not exponent_sign:
            sign_offset += 1
        elif byte > SPACE or (offset + 1 < end and load_byte(text, offset + 1) > SPACE):
            return np.nan
    exponent = exponent_sign * exponent - decimal_count
    magnitude = abs(exponent)
    scale = _POWERS_OF_TEN[magnitude if magnitude < _MAX_EXPONENT else _MAX_EXPONENT]
    return float(sign_factor * (value / scale if exponent < 0 else value * scale)) if digit_count else np.nan
