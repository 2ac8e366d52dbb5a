"""The SymPy in a rate law: its symbols, its guards, and its functions on arrays."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

import sympy as sp

from grnopt.interfaces.model import Parameter

LEVEL = sp.Symbol("level", real=True)
#: A level that may touch 0 is read as at least this under a logarithm or a fractional power.
TINY = sp.Float(1e-30)


@lru_cache(maxsize=256)
def numpy_function(arguments: tuple[sp.Symbol, ...], values: tuple[sp.Expr, ...]) -> Callable[..., list[Any]]:
    # Dummies keep the names, which may come from a stored result, out of the generated code.
    dummies = [sp.Dummy() for _ in arguments]
    renamed = [value.xreplace(dict(zip(arguments, dummies, strict=True))) for value in values]
    return sp.lambdify(dummies, renamed, modules="numpy", cse=True, docstring_limit=0)


def symbols_of(parameters: Sequence[Parameter]) -> tuple[sp.Symbol, ...]:
    return tuple(
        sp.Symbol(p.name, real=True, **({"positive": True} if p.lower > 0 else {})) for p in parameters
    )


def guarded(value: sp.Expr) -> sp.Expr:
    """Keep noise and rounding, which take a level just below 0, from making NaN."""
    if isinstance(value, sp.log) or (value.is_Pow and not value.exp.is_integer):
        return value.func(value.args[0].xreplace({LEVEL: sp.Max(LEVEL, TINY)}), *value.args[1:])
    return value.func(*map(guarded, value.args)) if value.args else value
