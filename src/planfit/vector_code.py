"""Teaches numba the vectors of `vectors.py`.

A vector is a few *parts*, each of LLVM's own type of four floats, which LLVM fits to any processor. It would take a
single vector of twelve floats apart at every branch.
"""

import math
import operator
from collections.abc import Callable
from functools import partial, reduce
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from planfit import vectors
from planfit.vectors import PART

_FLOAT, _INDEX = ir.DoubleType(), ir.IntType(32)
_FLOATS, _WHOLES = ir.VectorType(_FLOAT, PART), ir.VectorType(ir.IntType(64), PART)
_ROUNDER = 1.5 * 2.0**52
"""Adding this rounds a float to a whole number, which is then in the lowest bits."""
_TAYLOR = [1 / math.factorial(power) for power in range(12)]

type _Parts = list[Any]


class _Vector(types.Type):
    def __init__(self, count: int) -> None:
        self.count = count
        super().__init__(f"Vector({count})")


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Vector) -> None:
        super().__init__(manager, kind, ir.ArrayType(_FLOATS, kind.count // PART))


_ONE, _WITH_NUMBER = [(_Vector,)], [(_Vector, types.Number)]
_TWO = [(_Vector, _Vector), (types.Number, _Vector), *_WITH_NUMBER]
_WITH_LITERAL, _INTO_FIELD = [(_Vector, types.IntegerLiteral)], [(types.NestedArray, _Vector)]


def _define(build: Callable[..., Any], *functions: Any, of: list[Any], gives: Any = None) -> None:
    """`of` lists the kinds of arguments that the functions take. By default they give a vector as long as those.

    `build` is given the builder and the operands. It returns the parts of a vector, or a number, or nothing.
    """

    def result(*kinds: Any) -> Any:
        if not any(all(map(isinstance, kinds, accepted, strict=True)) for accepted in of):
            return None
        counts = {_count(kind) for kind in kinds if not isinstance(kind, types.Number)}
        return (gives or _Vector(*counts)) if len(counts) == 1 and min(counts) % PART == 0 else None

    def lower(context: Any, builder: Any, signature: Any, arguments: list[Any]) -> Any:
        operands = [_operand(context, builder, *pair) for pair in zip(signature.args, arguments, strict=True)]
        if of is _WITH_LITERAL:
            operands[1] = signature.args[1].literal_value
        built = build(builder, *operands)
        if gives == types.none:
            return context.get_dummy_value()
        return built if gives else cgutils.pack_array(builder, built)

    typer = (lambda a: result(a)) if len(of[0]) == 1 else (lambda a, b: result(a, b))  # numba counts the parameters
    for function in functions:
        type_callable(function)(lambda _: typer)
        for kinds in of:
            lower_builtin(function, *kinds)(lower)


def _count(kind: Any) -> int:
    return kind.nitems if isinstance(kind, types.NestedArray) else kind.count


def _operand(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    """A number becomes a float, a vector its parts, and a field a pointer for each part."""
    if isinstance(kind, types.Number):
        return context.cast(builder, value, kind, types.float64)
    if isinstance(kind, types.NestedArray):
        part = ir.VectorType(context.get_value_type(kind.dtype), PART)
        first = builder.bitcast(context.make_array(kind)(context, builder, value).data, part.as_pointer())
        return [builder.gep(first, [_INDEX(number)], inbounds=True) for number in range(kind.nitems // PART)]
    return cgutils.unpack_tuple(builder, value)


def _repeated(builder: Any, number: Any) -> Any:
    """As a part."""
    if isinstance(number, float):
        return _FLOATS([number] * PART)
    if number.type == _FLOATS:
        return number
    single = builder.insert_element(_FLOATS(ir.Undefined), number, _INDEX(0))
    return builder.shuffle_vector(single, single, ir.VectorType(_INDEX, PART)([0] * PART))


def _part_by_part(build: Callable[..., Any]) -> Callable[..., _Parts]:
    def each(builder: Any, *operands: Any) -> _Parts:
        count = next(len(operand) for operand in operands if isinstance(operand, list))
        lists = [parts if isinstance(parts, list) else [_repeated(builder, parts)] * count for parts in operands]
        return [build(builder, *parts) for parts in zip(*lists, strict=True)]

    return each


def _arithmetic(instruction: str, builder: Any, left: Any, right: Any) -> Any:
    return getattr(builder, instruction)(_repeated(builder, left), _repeated(builder, right), flags=["contract"])


def _intrinsic(name: str, builder: Any, *arguments: Any, **options: Any) -> Any:
    kind = ir.FunctionType(arguments[0].type, [argument.type for argument in arguments])
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{PART}f64")
    return builder.call(function, arguments, **options)


_add, _subtract, _multiply, _divide = (partial(_arithmetic, name) for name in ("fadd", "fsub", "fmul", "fdiv"))


def _less(builder: Any, left: Any, right: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", left, right), _repeated(builder, 1.0), _repeated(builder, 0.0))


def _clipped(builder: Any, part: Any, limit: Any) -> Any:
    for relation, bound in ((">", limit), ("<", builder.fneg(limit))):
        part = builder.select(builder.fcmp_ordered(relation, part, bound), bound, part)
    return part


def _exp(builder: Any, x: Any) -> Any:
    """2^n * exp(x - n log 2), by Taylor's series. Its terms are summed in pairs, so that few wait for each other."""
    add, multiply = partial(_add, builder), partial(_multiply, builder)
    rounded = add(multiply(x, 1 / math.log(2)), _ROUNDER)
    power, terms = add(x, multiply(add(rounded, -_ROUNDER), -math.log(2))), list[Any](_TAYLOR)
    while len(terms) > 1:
        pairs = zip(terms[::2], terms[1::2], strict=False)
        terms = [add(low, multiply(high, power)) for low, high in pairs] + terms[len(terms) // 2 * 2 :]
        power = multiply(power, power)
    exponent = builder.add(builder.bitcast(rounded, _WHOLES), _WHOLES([1023] * PART))
    return multiply(terms[0], builder.bitcast(builder.shl(exponent, _WHOLES([52] * PART)), _FLOATS))


def _load(builder: Any, pointer: Any) -> Any:
    return builder.fpext(builder.load(pointer, align=1), _FLOATS)


def _store(builder: Any, pointer: Any, part: Any) -> None:
    builder.store(part, pointer, align=1)


def _add_to(builder: Any, pointer: Any, part: Any) -> None:
    _store(builder, pointer, _add(builder, _load(builder, pointer), part))


def _of_numbers(builder: Any, numbers: list[Any]) -> _Parts:
    parts = [_FLOATS(ir.Undefined)] * (len(numbers) // PART)
    for place, number in enumerate(numbers):
        parts[place // PART] = builder.insert_element(parts[place // PART], number, _INDEX(place % PART))
    return parts


def _item(builder: Any, parts: _Parts, place: int) -> Any:
    return builder.extract_element(parts[place // PART], _INDEX(place % PART))


def _total(builder: Any, parts: _Parts) -> Any:
    summed = reduce(partial(_add, builder), parts)
    return _intrinsic("vector.reduce.fadd", builder, _FLOAT(-0.0), summed, fastmath=["reassoc"])


def _with_first(builder: Any, parts: _Parts, first: Any) -> _Parts:
    return [builder.insert_element(parts[0], first, _INDEX(0)), *parts[1:]]


def _rolled(builder: Any, parts: _Parts, places: int) -> _Parts:
    whole, rest = divmod(-places, PART)
    mask, around = ir.VectorType(_INDEX, PART)(list(range(rest, rest + PART))), parts * 2
    starts = [(number + whole) % len(parts) for number in range(len(parts))]
    return [builder.shuffle_vector(around[start], around[start + 1], mask) for start in starts]


_define(_part_by_part(_add), operator.add, operator.iadd, of=_TWO)
_define(_part_by_part(_subtract), operator.sub, operator.isub, of=_TWO)
_define(_part_by_part(_multiply), operator.mul, operator.imul, of=_TWO)
_define(_part_by_part(_divide), operator.truediv, operator.itruediv, of=_TWO)
_define(_part_by_part(_less), operator.lt, of=_TWO)
_define(_part_by_part(ir.IRBuilder.fneg), operator.neg, of=_ONE)
_define(_part_by_part(partial(_intrinsic, "fabs")), abs, of=_ONE)
_define(_part_by_part(partial(_intrinsic, "copysign")), vectors.with_sign, of=_TWO)
_define(_part_by_part(_clipped), vectors.clipped, of=_WITH_NUMBER)
_define(_part_by_part(_exp), vectors.exp, of=_ONE)
_define(_part_by_part(lambda _builder, _part, value: value), vectors.filled, of=_WITH_NUMBER)
_define(_part_by_part(_load), vectors.load, of=[(types.NestedArray,)])
_define(_part_by_part(_store), vectors.store, of=_INTO_FIELD, gives=types.none)
_define(_part_by_part(_add_to), vectors.add_to, of=_INTO_FIELD, gives=types.none)
_define(_of_numbers, vectors.load, of=[(types.UniTuple,)])
_define(_item, operator.getitem, of=_WITH_LITERAL, gives=types.float64)
_define(_total, vectors.total, of=_ONE, gives=types.float64)
_define(_with_first, vectors.with_first, of=_WITH_NUMBER)
_define(_rolled, vectors.rolled, of=_WITH_LITERAL)
