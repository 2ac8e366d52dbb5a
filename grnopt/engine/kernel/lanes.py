"""A numba type that holds one number for each of `WIDTH` individuals.

It is an LLVM vector, so a kernel reads like scalar code and is always vectorised. numba has no vector
maths library, hence our own `exp` and `log`. Every function here lets NaN through.
"""

import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable
from numpy.polynomial import Chebyshev, Polynomial

WIDTH = 16
REALS = ir.VectorType(ir.DoubleType(), WIDTH)
BITS = ir.VectorType(ir.IntType(64), WIDTH)
# No `reassoc`, which would undo the rounding in `exp`, and no `nnan`, which would hide divergence.
FLAGS = ("contract", "nsz")
# Adding this leaves a number's nearest integer in the low bits.
SHIFT = 1.5 * 2.0**52
EXP_FIT = Chebyshev.interpolate(np.exp, 6, [-np.log(2) / 2, np.log(2) / 2]).convert(kind=Polynomial)


class Lanes(types.Type):
    def __init__(self) -> None:
        super().__init__(name=f"Lanes{WIDTH}")


@register_model(Lanes)
class LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Lanes) -> None:
        super().__init__(manager, kind, REALS)


LANES = Lanes()


def _constant(value: float) -> ir.Constant:
    return BITS([value] * WIDTH) if isinstance(value, int) else REALS([float(value)] * WIDTH)


def _lift(context: Any, builder: ir.IRBuilder, kind: types.Type, value: ir.Value) -> ir.Value:
    """Give every lane the same scalar."""
    if kind == LANES:
        return value
    scalar = context.cast(builder, value, kind, types.float64)
    first = builder.insert_element(ir.Constant(REALS, None), scalar, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.Constant(ir.VectorType(ir.IntType(32), WIDTH), None))


def _lowered(build: Callable[..., ir.Value]) -> Callable[..., ir.Value]:
    def lower(context: Any, builder: ir.IRBuilder, signature: Any, args: Sequence[ir.Value]) -> ir.Value:
        return build(
            builder, *(_lift(context, builder, *arg) for arg in zip(signature.args, args, strict=True))
        )

    return lower


def _arithmetic(operation: Callable[..., Any], instruction: str) -> None:
    type_callable(operation)(lambda _: lambda a, b: LANES if LANES in (a, b) else None)
    lower = _lowered(lambda builder, a, b: getattr(builder, instruction)(a, b, flags=FLAGS))
    for kinds in ((Lanes, Lanes), (Lanes, types.Number), (types.Number, Lanes)):
        lower_builtin(operation, *kinds)(lower)


_arithmetic(operator.add, "fadd")
_arithmetic(operator.sub, "fsub")
_arithmetic(operator.mul, "fmul")
_arithmetic(operator.truediv, "fdiv")
type_callable(operator.neg)(lambda _: lambda a: LANES if a == LANES else None)
lower_builtin(operator.neg, Lanes)(_lowered(lambda builder, a: builder.fneg(a)))


def _unary(build: Callable[[ir.IRBuilder, ir.Value], ir.Value]) -> Any:
    return intrinsic(lambda _, a: (LANES(a), _lowered(build)))


def _binary(build: Callable[[ir.IRBuilder, ir.Value, ir.Value], ir.Value]) -> Any:
    return intrinsic(lambda _, a, b: (LANES(a, b), _lowered(build)))


def _llvm(name: str) -> Callable[[ir.IRBuilder, ir.Value], ir.Value]:
    def build(builder: ir.IRBuilder, x: ir.Value) -> ir.Value:
        kind = ir.FunctionType(REALS, [REALS])
        return builder.call(
            cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{WIDTH}f64"), [x]
        )

    return build


def _max(builder: ir.IRBuilder, a: ir.Value, b: ir.Value) -> ir.Value:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


def _min(builder: ir.IRBuilder, a: ir.Value, b: ir.Value) -> ir.Value:
    return builder.select(builder.fcmp_ordered("<", a, b), a, b)


def _fma(builder: ir.IRBuilder, a: ir.Value, b: ir.Value, c: ir.Value) -> ir.Value:
    return builder.fadd(builder.fmul(a, b, flags=FLAGS), c, flags=FLAGS)


def _polynomial(builder: ir.IRBuilder, x: ir.Value, coefficients: Sequence[float]) -> ir.Value:
    total = _constant(coefficients[-1])
    for coefficient in coefficients[-2::-1]:
        total = _fma(builder, total, x, _constant(coefficient))
    return total


def _exp(builder: ir.IRBuilder, x: ir.Value) -> ir.Value:
    """2^k times a polynomial in the remainder, to a relative error of 3e-9."""
    x = _min(builder, _constant(700.0), _max(builder, _constant(-300.0), x))
    shifted = _fma(builder, x, _constant(1 / np.log(2)), _constant(SHIFT))
    rest = _fma(builder, builder.fsub(shifted, _constant(SHIFT)), _constant(-np.log(2)), x)
    exponent = builder.shl(builder.bitcast(shifted, BITS), _constant(52))
    mantissa = builder.bitcast(_polynomial(builder, rest, list(EXP_FIT.coef)), BITS)
    return builder.bitcast(builder.add(mantissa, exponent), REALS)


def _log(builder: ir.IRBuilder, x: ir.Value) -> ir.Value:
    """k log 2 plus the series of 2 atanh, about a mantissa between sqrt(1/2) and sqrt(2)."""
    root_half, one = (builder.bitcast(_constant(value), BITS) for value in (0.5**0.5, 1.0))
    bits = builder.add(builder.bitcast(x, BITS), builder.sub(one, root_half))
    mantissa = builder.bitcast(builder.add(builder.and_(bits, _constant(2**52 - 1)), root_half), REALS)
    exponent = builder.or_(builder.lshr(bits, _constant(52)), builder.bitcast(_constant(SHIFT), BITS))
    k = builder.fsub(builder.bitcast(exponent, REALS), _constant(SHIFT + 1023))
    s = builder.fdiv(builder.fsub(mantissa, _constant(1.0)), builder.fadd(mantissa, _constant(1.0)))
    series = _polynomial(builder, builder.fmul(s, s), [2 / (2 * n + 1) for n in range(7)])
    value = _fma(builder, k, _constant(np.log(2)), builder.fmul(s, series))
    return builder.select(builder.fcmp_ordered(">=", x, _constant(0.0)), value, _constant(float("nan")))


def _within(builder: ir.IRBuilder, x: ir.Value, bound: ir.Value) -> ir.Value:
    """NaN where the size of `x` is past `bound`."""
    inside = builder.fcmp_ordered("<", _llvm("fabs")(builder, x), bound)
    return builder.select(inside, x, _constant(float("nan")))


lanes = _unary(lambda _, x: x)
exp, log = _unary(_exp), _unary(_log)
sqrt, fabs, sin, cos = (_unary(_llvm(name)) for name in ("sqrt", "fabs", "sin", "cos"))
maximum, minimum, within = _binary(_max), _binary(_min), _binary(_within)


def _address(context: Any, builder: ir.IRBuilder, signature: Any, args: Sequence[ir.Value]) -> ir.Value:
    array = context.make_array(signature.args[0])(context, builder, args[0])
    return builder.bitcast(builder.gep(array.data, [args[1]]), REALS.as_pointer())


@intrinsic
def load(_: Any, array: types.Array, offset: types.Integer) -> Any:
    """The `WIDTH` numbers from `offset` on, in a contiguous array."""

    def lower(context: Any, builder: ir.IRBuilder, signature: Any, args: Sequence[ir.Value]) -> ir.Value:
        return builder.load(_address(context, builder, signature, args), align=8)

    return LANES(array, types.intp), lower


@intrinsic
def store(_: Any, array: types.Array, offset: types.Integer, value: types.Type) -> Any:
    def lower(context: Any, builder: ir.IRBuilder, signature: Any, args: Sequence[ir.Value]) -> None:
        vector = _lift(context, builder, signature.args[2], args[2])
        builder.store(vector, _address(context, builder, signature, args), align=8)

    return types.void(array, types.intp, value), lower
