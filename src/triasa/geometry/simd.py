"""SIMD vectors of 16 lanes for Numba kernels.

Numba's auto-vectoriser cannot compress the lanes that pass a test or keep a bit mask in a register.
These are LLVM's generic vectors, which it maps to the processor's instruction set. No operation is fused
or approximated, so every processor gives the same bits. Bounds are not checked: an index counts items
from the start of a contiguous array, which must have LANE_COUNT items of padding.

A comparison gives a *lane mask*: an integer with bit i set if the comparison holds in lane i.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.extending import lower_builtin, models, register_model, type_callable

from triasa.core.compilation import get_array_pointer, has_cpu_feature, kernel_helper

LANE_COUNT = 16

intrinsic: Any = extending.intrinsic  # its stub counts the typing context among a call's arguments

_INT8, _INT32, _INT64 = ir.IntType(8), ir.IntType(32), ir.IntType(64)
_LANE_MASK = ir.IntType(LANE_COUNT)
_LANE_FLAGS = ir.VectorType(ir.IntType(1), LANE_COUNT)
# For each byte, the indices of its set bits and then those of its clear bits.
_BIT_INDICES = bytes(bit for byte in range(256) for bit in sorted(range(8), key=lambda k: ~byte >> k & 1))


class VectorType(types.Type):
    """The Numba type of LANE_COUNT values of one 32-bit type."""

    def __init__(self, dtype: types.Type) -> None:
        self.dtype = dtype
        super().__init__(f"Vector({dtype})")


@register_model(VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector_type: VectorType) -> None:
        lane_type = manager[vector_type.dtype].get_value_type()
        super().__init__(manager, vector_type, ir.VectorType(lane_type, LANE_COUNT))


_FLOAT_VECTOR = VectorType(types.float32)


def _emit_shuffle(builder: Any, first: Any, second: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.Constant(ir.VectorType(_INT32, len(lanes)), lanes))


def _emit_broadcast(builder: Any, value: Any, lane_count: int = LANE_COUNT) -> Any:
    single_lane = builder.insert_element(ir.VectorType(value.type, 1)(None), value, _INT32(0))
    return _emit_shuffle(builder, single_lane, single_lane, [0] * lane_count)


def _emit_call(builder: Any, name: str, *arguments: Any) -> Any:
    """Call an LLVM intrinsic that returns the type of its first argument."""
    signature = ir.FunctionType(arguments[0].type, [argument.type for argument in arguments])
    return builder.call(builder.module.declare_intrinsic(name, fnty=signature), arguments)


def _emit_address(
    builder: Any, pointer: Any, index: Any, lane_type: Any, lane_count: int = LANE_COUNT
) -> Any:
    return builder.bitcast(builder.gep(pointer, [index]), ir.VectorType(lane_type, lane_count).as_pointer())


def _emit_lane_mask(builder: Any, flags: Any) -> Any:
    return builder.zext(builder.bitcast(flags, _LANE_MASK), _INT64)


def _emit_lane_flags(builder: Any, lane_mask: Any) -> Any:
    return builder.bitcast(builder.trunc(lane_mask, _LANE_MASK), _LANE_FLAGS)


def _register_unary(function: Callable[..., Any], emit_code: Callable[..., Any]) -> None:
    type_callable(function)(lambda _: lambda x: x if isinstance(x, VectorType) else None)
    lower_builtin(function, VectorType)(
        lambda _context, builder, _signature, values: emit_code(builder, *values)
    )


def _register_binary(
    function: Callable[..., Any], emit_code: Callable[..., Any], return_type: Any = None
) -> None:
    """Define `function` for vectors. A scalar operand is broadcast to every lane."""

    def infer_type(x: Any, y: Any) -> Any:
        return next((return_type or operand for operand in (x, y) if isinstance(operand, VectorType)), None)

    def lower_call(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        dtype = next(operand.dtype for operand in signature.args if isinstance(operand, VectorType))
        operands = [
            value
            if isinstance(value_type, VectorType)
            else _emit_broadcast(builder, context.cast(builder, value, value_type, dtype))
            for value_type, value in zip(signature.args, values, strict=True)
        ]
        return emit_code(builder, *operands)

    type_callable(function)(lambda _: infer_type)
    for operand_types in (VectorType, VectorType), (VectorType, types.Number), (types.Number, VectorType):
        lower_builtin(function, *operand_types)(lower_call)


def sqrt(vector: Any) -> Any:
    """The square root of each lane."""


def floor(vector: Any) -> Any:
    """Each lane rounded down. No lane may be negative."""


def minimum(first: Any, second: Any) -> Any:
    """The minimum of each pair of lanes; the lane of `second` if either is NaN."""


def maximum(first: Any, second: Any) -> Any:
    """The maximum of each pair of lanes; the lane of `second` if either is NaN."""


# For float32 lanes.
_register_binary(operator.add, ir.IRBuilder.fadd)
_register_binary(operator.sub, ir.IRBuilder.fsub)
_register_binary(operator.mul, ir.IRBuilder.fmul)
_register_binary(operator.truediv, ir.IRBuilder.fdiv)
_register_binary(operator.lt, lambda b, x, y: _emit_lane_mask(b, b.fcmp_ordered("<", x, y)), types.int64)
_register_binary(operator.le, lambda b, x, y: _emit_lane_mask(b, b.fcmp_ordered("<=", x, y)), types.int64)
_register_binary(minimum, lambda b, x, y: b.select(b.fcmp_ordered("<", x, y), x, y))
_register_binary(maximum, lambda b, x, y: b.select(b.fcmp_ordered(">", x, y), x, y))
_register_unary(abs, lambda b, x: _emit_call(b, f"llvm.fabs.v{LANE_COUNT}f32", x))
_register_unary(sqrt, lambda b, x: _emit_call(b, f"llvm.sqrt.v{LANE_COUNT}f32", x))
_register_unary(floor, lambda b, x: b.sitofp(b.fptosi(x, ir.VectorType(_INT32, LANE_COUNT)), x.type))
# For integer lanes.
_register_binary(operator.and_, ir.IRBuilder.and_)
_register_binary(operator.ne, lambda b, x, y: _emit_lane_mask(b, b.icmp_unsigned("!=", x, y)), types.int64)


@kernel_helper
def mask_first_lanes(count: int) -> int:
    """The lane mask of the first `count` lanes; all lanes if `count` is LANE_COUNT or more."""
    return (1 << (count if count < LANE_COUNT else LANE_COUNT)) - 1


@intrinsic
def where(_: Any, lane_mask: Any, vector: Any, default: Any) -> Any:
    """`vector` in the lanes of `lane_mask`, and the scalar `default` in the others."""

    def emit_code(context: Any, builder: Any, _: Any, values: Any) -> Any:
        flags = _emit_lane_flags(builder, values[0])
        return builder.select(flags, values[1], _emit_broadcast(builder, values[2]))

    return _FLOAT_VECTOR(types.int64, _FLOAT_VECTOR, types.float32), emit_code


@intrinsic
def load_vector(_: Any, array: Any, index: Any) -> Any:
    """The LANE_COUNT items of `array` that start at `index`."""

    def emit_code(context: Any, builder: Any, _: Any, values: Any) -> Any:
        pointer = get_array_pointer(context, builder, array, values[0])
        address = _emit_address(builder, pointer, values[1], context.get_value_type(array.dtype))
        return builder.load(address, align=4)

    return VectorType(array.dtype)(array, types.int64), emit_code


@intrinsic
def store_vector(_: Any, array: Any, index: Any, vector: Any) -> Any:
    """Write `vector` to `array` at `index`. Floats stored in an integer array are truncated."""

    def emit_code(context: Any, builder: Any, _: Any, values: Any) -> None:
        value = values[2]
        if vector.dtype != array.dtype:
            value = builder.fptosi(value, ir.VectorType(_INT32, LANE_COUNT))
        pointer = get_array_pointer(context, builder, array, values[0])
        builder.store(value, _emit_address(builder, pointer, values[1], value.type.element), align=4)

    return types.void(array, types.int64, vector), emit_code


def _emit_transpose(builder: Any, rows: list[Any]) -> list[Any]:
    """Eight vectors of four lanes to four of eight, with shuffles that are single instructions in AVX."""

    def interleave_lanes(first: Any, second: Any, lanes: list[int]) -> Any:
        return _emit_shuffle(builder, first, second, lanes + [lane + 4 for lane in lanes])

    a, b, c, d = (_emit_shuffle(builder, rows[i], rows[i + 4], list(range(8))) for i in range(4))
    pairs = [
        (interleave_lanes(a, b, lanes), interleave_lanes(c, d, lanes))
        for lanes in ([0, 8, 1, 9], [2, 10, 3, 11])
    ]
    return [interleave_lanes(*pair, lanes) for pair in pairs for lanes in ([0, 1, 8, 9], [2, 3, 10, 11])]


@intrinsic
def gather_columns(_: Any, rows: Any, row_indices: Any, start: Any) -> Any:
    """The four columns of `rows[row_indices[start : start + LANE_COUNT]]`; `rows` is float32 (n, 4)."""

    def emit_code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        row_pointer = get_array_pointer(context, builder, rows, values[0])
        index_pointer = builder.gep(get_array_pointer(context, builder, row_indices, values[1]), [values[2]])
        parts = []
        for lane in range(LANE_COUNT):
            row = builder.zext(builder.load(builder.gep(index_pointer, [_INT32(lane)])), _INT64)
            address = _emit_address(builder, row_pointer, builder.mul(row, _INT64(4)), ir.FloatType(), 4)
            parts.append(builder.load(address, align=4))
        halves = zip(_emit_transpose(builder, parts[:8]), _emit_transpose(builder, parts[8:]), strict=True)
        columns = [_emit_shuffle(builder, low, high, list(range(LANE_COUNT))) for low, high in halves]
        return context.make_tuple(builder, signature.return_type, columns)

    return types.UniTuple(_FLOAT_VECTOR, 4)(rows, row_indices, types.int64), emit_code


def _get_bit_index_table(module: Any) -> Any:
    """A pointer to _BIT_INDICES in an LLVM module, typed as rows of eight bytes."""
    name = "triasa_bit_indices"
    if name not in module.globals:
        table = ir.GlobalVariable(module, ir.ArrayType(_INT8, len(_BIT_INDICES)), name)
        table.linkage, table.global_constant = "internal", True
        table.initializer = table.value_type(bytearray(_BIT_INDICES))
    return module.globals[name].bitcast(ir.VectorType(_INT8, 8).as_pointer())


def _emit_append(context: Any, builder: Any, pointer: Any, count: Any, offset: Any, lane_mask: Any) -> Any:
    if has_cpu_feature(context, "avx512f"):
        offsets = _emit_broadcast(builder, offset)
        indices = builder.add(offsets, offsets.type(list(range(LANE_COUNT))))
        name = f"llvm.x86.avx512.mask.compress.v{LANE_COUNT}i32"
        compressed = _emit_call(builder, name, indices, indices, _emit_lane_flags(builder, lane_mask))
        builder.store(compressed, _emit_address(builder, pointer, count, _INT32), align=4)
        return builder.add(count, builder.ctpop(lane_mask))
    # Without a compress instruction LLVM would branch on every lane, so each byte is looked up in a table.
    table = _get_bit_index_table(builder.module)
    offsets = _emit_broadcast(builder, offset, 8)
    for shift in range(0, LANE_COUNT, 8):
        byte = builder.and_(builder.lshr(lane_mask, _INT64(shift)), _INT64(255))
        lanes = builder.zext(builder.load(builder.gep(table, [byte]), align=1), offsets.type)
        compressed = builder.add(lanes, builder.add(offsets, offsets.type([shift] * 8)))
        builder.store(compressed, _emit_address(builder, pointer, count, _INT32, 8), align=4)
        count = builder.add(count, builder.ctpop(byte))
    return count


@intrinsic
def append_lane_indices(_: Any, array: Any, count: Any, offset: Any, lane_mask: Any) -> Any:
    """Append `offset + lane` for each lane of `lane_mask` to the `count` items of a uint32 array.

    Returns the new count. The items after it are overwritten with values in [offset, offset + LANE_COUNT).
    """

    def emit_code(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return _emit_append(
            context, builder, get_array_pointer(context, builder, array, values[0]), *values[1:]
        )

    return types.int64(array, types.int64, types.uint32, types.int64), emit_code


@intrinsic(prefer_literal=True)
def list_set_bits(_: Any, array: Any, vector: Any, bit_count: Any) -> Any:
    """Write the indices of the set bits of an integer vector to a uint32 array, and return their count.

    All set bits must be below the constant `bit_count`.
    """

    def emit_code(context: Any, builder: Any, _: Any, values: Any) -> Any:
        pointer = get_array_pointer(context, builder, array, values[0])
        words = builder.bitcast(values[1], ir.VectorType(_INT64, LANE_COUNT // 2))
        count = _INT64(0)
        for start in range(0, bit_count.literal_value, LANE_COUNT):
            word = builder.lshr(builder.extract_element(words, _INT32(start // 64)), _INT64(start % 64))
            lane_mask = builder.and_(word, _INT64(2**LANE_COUNT - 1))
            count = _emit_append(context, builder, pointer, count, _INT32(start), lane_mask)
        return count

    return types.int64(array, vector, bit_count), emit_code


@intrinsic
def count_set_bits(_: Any, lane_mask: Any) -> Any:
    """The population count of an integer."""
    return types.int64(types.int64), lambda context, builder, _, values: builder.ctpop(values[0])
