"""Fixed-width vectors for numba kernels, on LLVM's portable vector types.

``+ - * / & ^ < <= !=`` work lane by lane on two vectors of one type. Integers are signed and wrap.
A comparison gives a vector of booleans. Indices count elements from the start of a C-contiguous
array, whatever its shape, and are not checked.
"""

import inspect
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import (
    NativeValue,
    intrinsic,
    lower_builtin,
    models,
    register_model,
    type_callable,
    unbox,
)
from numpy.typing import DTypeLike

from samplers.support.compiler import LLVM_TRUE, Kernel

_LANE = ir.IntType(32)
CACHE_LINE = 64

#: In a kernel, a vector of lanes or a scalar in a register. Only numba knows its type.
Register = Any
#: numba's context for generating code, which has no public class.
Context = Any
#: An operation's result type, and what writes its instructions.
Operation = tuple[types.Type, Callable[..., ir.Value]]


def aligned_zeros(shape: tuple[int, ...], dtype: DTypeLike) -> np.ndarray:
    """Return zeros that start on a cache line, so that no vector straddles two."""
    size = np.dtype(dtype).itemsize
    for extent in shape:
        size *= extent
    raw = np.zeros(size + CACHE_LINE, np.uint8)
    start = -raw.__array_interface__["data"][0] % CACHE_LINE
    return raw[start : start + size].view(dtype).reshape(shape)


class _ModeType(types.Opaque):
    def __init__(self, count: int, flags: int) -> None:
        self.count, self.flags = count, flags
        super().__init__(f"Mode({count}, {flags})")


class Mode:
    """A lane count and option bits. They are part of a kernel's signature, and so compiled in."""

    def __init__(self, count: int, flags: int = 0) -> None:
        self._numba_type_ = _ModeType(count, flags)


register_model(_ModeType)(models.OpaqueModel)
unbox(_ModeType)(lambda typ, obj, c: NativeValue(c.context.get_dummy_value()))


class Vector(types.Type):
    """The numba type of ``count`` values of ``dtype``, held in registers."""

    def __init__(self, dtype: types.Type, count: int) -> None:
        self.dtype = dtype
        self.count = count
        super().__init__(f"Vector({dtype}, {count})")

    @property
    def real(self) -> bool:
        return isinstance(self.dtype, types.Float)


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, vector.count))


def _operation(define: Callable[..., Operation]) -> Kernel:
    """Make an intrinsic of a function from argument types to ``(result type, emit)``.

    ``emit(context, builder, *values)`` writes the instructions.
    """

    def typer(_: object, *arguments: types.Type) -> Operation:
        result, emit = define(*arguments)
        return result(*arguments), lambda context, builder, _, values: emit(context, builder, *values)

    # numba matches a call's arguments to the typer's named parameters.
    signature = inspect.signature(define)
    first = inspect.Parameter("typing_context", inspect.Parameter.POSITIONAL_ONLY)
    typer.__signature__ = signature.replace(parameters=[first, *signature.parameters.values()])  # type: ignore[attr-defined]
    typer.__name__, typer.__doc__ = define.__name__, define.__doc__
    return intrinsic(typer)


def _address(
    context: Context, builder: ir.IRBuilder, array_type: types.Array, array: ir.Value, index: ir.Value
) -> ir.Value:
    return builder.gep(context.make_array(array_type)(context, builder, array).data, [index])


def _compare(builder: ir.IRBuilder, vector: Vector, sign: str, left: ir.Value, right: ir.Value) -> ir.Value:
    return (builder.fcmp_ordered if vector.real else builder.icmp_signed)(sign, left, right)


@_operation
def load(array: types.Array, index: types.Integer, width: types.Type) -> Operation:
    """Read consecutive elements. ``width`` is a `Mode` or any vector, here and below."""
    result = Vector(array.dtype, width.count)

    def emit(context: Context, builder: ir.IRBuilder, data: ir.Value, start: ir.Value, _: object) -> ir.Value:
        vector = context.get_value_type(result)
        address = builder.bitcast(_address(context, builder, array, data, start), vector.as_pointer())
        return builder.load(address, align=1, typ=vector)

    return result, emit


@_operation
def load_strided(
    array: types.Array, index: types.Integer, stride: types.Integer, width: types.Type
) -> Operation:
    """Read elements that lie ``stride`` apart."""
    result = Vector(array.dtype, width.count)

    def emit(
        context: Context, builder: ir.IRBuilder, data: ir.Value, position: ir.Value, step: ir.Value, _: object
    ) -> ir.Value:
        vector = context.get_value_type(result)(None)
        for lane in range(result.count):
            value = builder.load(_address(context, builder, array, data, position))
            vector = builder.insert_element(vector, value, _LANE(lane))
            position = builder.add(position, step)
        return vector

    return result, emit


@_operation
def store(array: types.Array, index: types.Integer, vector: Vector) -> Operation:
    """Write a vector to consecutive elements of an array of its own element type."""
    if array.dtype != vector.dtype:
        raise TypeError(f"cannot store {vector} in {array}")

    def emit(
        context: Context, builder: ir.IRBuilder, data: ir.Value, start: ir.Value, value: ir.Value
    ) -> ir.Value:
        address = _address(context, builder, array, data, start)
        builder.store(value, builder.bitcast(address, value.type.as_pointer()), align=1)
        return context.get_dummy_value()

    return types.none, emit


@_operation
def fill(scalar: types.Number, like: types.Type) -> Operation:
    """Put one number in every lane of a vector of the type of ``like``."""

    def emit(context: Context, builder: ir.IRBuilder, value: ir.Value, _: object) -> ir.Value:
        empty = context.get_value_type(like)(None)
        first = builder.insert_element(empty, context.cast(builder, value, scalar, like.dtype), _LANE(0))
        return builder.shuffle_vector(first, empty, ir.VectorType(_LANE, like.count)(None))

    return like, emit


@_operation
def convert(vector: Vector, like: types.Type) -> Operation:
    """Cast each lane, as C does, to the element type of an array, a vector or ``np.int8``."""
    result = Vector(like.dtype, vector.count)

    def emit(context: Context, builder: ir.IRBuilder, value: ir.Value, _: object) -> ir.Value:
        if result == vector:
            return value
        wider = result.dtype.bitwidth > vector.dtype.bitwidth
        if vector.real:
            cast = (builder.fpext if wider else builder.fptrunc) if result.real else builder.fptosi
        else:
            cast = builder.sitofp if result.real else (builder.sext if wider else builder.trunc)
        return cast(value, context.get_value_type(result))

    return result, emit


@_operation
def reinterpret(vector: Vector, like: types.Type) -> Operation:
    """View each lane's bits as another type of the same size."""
    result = Vector(like.dtype, vector.count)
    return result, lambda context, builder, value, _: builder.bitcast(value, context.get_value_type(result))


@_operation
def where(condition: Vector, chosen: Vector, otherwise: Vector) -> Operation:
    """Choose lane by lane, as `numpy.where` does."""
    return chosen, lambda _, builder, *values: builder.select(*values)


def _extreme(sign: str) -> Kernel:
    def extreme(left: Vector, right: Vector) -> Operation:
        return left, lambda _, builder, a, b: builder.select(_compare(builder, left, sign, a, b), a, b)

    return _operation(extreme)


minimum, maximum = _extreme("<"), _extreme(">")


@_operation
def multiply_high(left: Vector, right: Vector) -> Operation:
    """Return the upper half of each integer product."""

    def emit(_: object, builder: ir.IRBuilder, a: ir.Value, b: ir.Value) -> ir.Value:
        bits = left.dtype.bitwidth
        wide = ir.VectorType(ir.IntType(2 * bits), left.count)
        product = builder.mul(builder.sext(a, wide), builder.sext(b, wide))
        return builder.trunc(builder.lshr(product, wide([bits] * left.count)), a.type)

    return left, emit


def _hide(builder: ir.IRBuilder, value: ir.Value) -> ir.Value:
    """Pass an integer through an empty instruction, which the optimiser cannot see into."""
    return builder.asm(ir.FunctionType(value.type, [value.type]), "", "=r,0", [value], side_effect=False)


@_operation
def not_unrolled(index: types.Integer) -> Operation:
    """Return ``index``, and keep the loop that holds this call from being unrolled.

    Unrolling adds branches on the trip count. Rows vary in length, so those are mispredicted.
    """
    return index, lambda _, builder, value: _hide(builder, value)


@_operation
def to_mask(condition: Vector) -> Operation:
    """Pack booleans into a ``uint64``, lane 0 in the lowest bit."""

    def emit(_: object, builder: ir.IRBuilder, value: ir.Value) -> ir.Value:
        # Left in sight, the booleans would be carried across branches, one scalar register each.
        return _hide(
            builder, builder.zext(builder.bitcast(value, ir.IntType(condition.count)), ir.IntType(64))
        )

    return types.uint64, emit


@_operation
def from_mask(mask: types.Integer, width: types.Type) -> Operation:
    """Undo `to_mask`."""
    result = Vector(types.boolean, width.count)

    def emit(context: Context, builder: ir.IRBuilder, value: ir.Value, _: object) -> ir.Value:
        return builder.bitcast(builder.trunc(value, ir.IntType(width.count)), context.get_value_type(result))

    return result, emit


@_operation
def cache_line(array: types.Array) -> Operation:
    """Return a width that covers one cache line of the array."""
    result = Vector(array.dtype, CACHE_LINE * 8 // array.dtype.bitwidth)
    return result, lambda context, *_: context.get_value_type(result)(None)


@_operation
def lane_count(width: types.Type) -> Operation:
    """Return the number of lanes, as a constant."""
    return types.int64, lambda context, *_: context.get_constant(types.int64, width.count)


@_operation
def mode_flags(mode: _ModeType) -> Operation:
    """Return a `Mode`'s option bits, as a constant."""
    return types.int64, lambda context, *_: context.get_constant(types.int64, mode.flags)


@_operation
def element_bytes(like: types.Type) -> Operation:
    """Return the size of a vector's or an array's element, as a constant."""
    return types.int64, lambda context, *_: context.get_constant(types.int64, like.dtype.bitwidth // 8)


@_operation
def count_bits(mask: types.Integer) -> Operation:
    """Count the lanes in a mask."""
    return types.int64, lambda _, builder, value: builder.ctpop(value)


@_operation
def lowest_bit(mask: types.Integer) -> Operation:
    """Return the first lane of a mask that is not empty."""
    return types.int64, lambda _, builder, value: builder.cttz(value, LLVM_TRUE)


@_operation
def fold_product(left: types.Integer, right: types.Integer) -> Operation:
    """Multiply two ``uint64`` and return the exclusive or of the product's halves."""

    def emit(_: object, builder: ir.IRBuilder, a: ir.Value, b: ir.Value) -> ir.Value:
        wide = ir.IntType(128)
        product = builder.mul(builder.zext(a, wide), builder.zext(b, wide))
        return builder.trunc(builder.xor(product, builder.lshr(product, wide(64))), a.type)

    return types.uint64, emit


def _define_operator(function: Kernel, integer: str, real: str = "") -> None:
    """``integer`` and ``real`` name LLVM instructions; a comparison gives its sign alone."""
    compares = not integer[0].isalpha()

    def typer(left: types.Type, right: types.Type) -> types.Type | None:
        if isinstance(left, Vector) and left == right:
            return Vector(types.boolean, left.count) if compares else left
        return None

    def lower(_: object, builder: ir.IRBuilder, signature: Any, values: list[ir.Value]) -> ir.Value:
        vector = signature.args[0]
        if compares:
            return _compare(builder, vector, integer, *values)
        return getattr(builder, real if vector.real else integer)(*values)

    type_callable(function)(lambda _: typer)
    lower_builtin(function, Vector, Vector)(lower)


_define_operator(operator.add, "add", "fadd")
_define_operator(operator.sub, "sub", "fsub")
_define_operator(operator.mul, "mul", "fmul")
_define_operator(operator.truediv, "sdiv", "fdiv")
_define_operator(operator.and_, "and_")
_define_operator(operator.xor, "xor")
_define_operator(operator.lt, "<")
_define_operator(operator.le, "<=")
_define_operator(operator.ne, "!=")
