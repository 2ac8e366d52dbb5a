"""A model's rate law as plain expressions, free of the plugin that wrote them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from types import SimpleNamespace
from typing import Any

import sympy as sp

from grnopt.errors import PluginError
from grnopt.interfaces.model import Model, Parameter

LEVEL = sp.Symbol("level", real=True)
#: Parameters that the engine adds to every model.
START, STIMULUS, ON = "start", "stimulus", "on"
#: A level that may touch 0 is read as at least this under a logarithm or a fractional power.
TINY = sp.Float(1e-30)


@dataclass(frozen=True)
class RateLaw:
    """Besides `LEVEL`, the `terms` read the `edge` symbols, and the `rate` the `sums` and `gene` ones."""

    terms: tuple[sp.Expr, ...]
    rate: sp.Expr
    edge: tuple[sp.Symbol, ...]
    sums: tuple[sp.Symbol, ...]
    gene: tuple[sp.Symbol, ...]
    positive: bool

    @property
    def numpy_terms(self) -> Callable[..., list[Any]]:
        """`(level, *edge) -> terms`, on arrays."""
        return numpy_function((LEVEL, *self.edge), self.terms)

    @property
    def numpy_rate(self) -> Callable[..., list[Any]]:
        """`(level, *sums, *gene) -> [rate]`, on arrays."""
        return numpy_function((LEVEL, *self.sums, *self.gene), (self.rate,))

    @property
    def synthesis(self) -> sp.Expr:
        """The terms of the rate that carry no minus sign. The others are degradation."""
        fluxes = sp.Add.make_args(sp.expand_mul(self.rate, deep=False))
        return sp.Add(*(flux for flux in fluxes if not flux.as_coeff_Mul()[0].is_negative))


@lru_cache(maxsize=256)
def numpy_function(arguments: tuple[sp.Symbol, ...], values: tuple[sp.Expr, ...]) -> Callable[..., list[Any]]:
    # Dummies keep the names, which may come from a stored result, out of the generated code.
    dummies = [sp.Dummy() for _ in arguments]
    renamed = [value.xreplace(dict(zip(arguments, dummies, strict=True))) for value in values]
    return sp.lambdify(dummies, renamed, modules="numpy", cse=True, docstring_limit=0)


@lru_cache(maxsize=64)
def rate_law(model: Model) -> RateLaw:
    edge, gene = _symbols(model.edge_parameters), _symbols(model.gene_parameters)
    influence = model.influence(LEVEL, _by_name(edge))
    terms = tuple(influence) if isinstance(influence, tuple | list) else (influence,)
    sums = tuple(sp.Symbol(f"sum_{k}", real=True) for k in range(len(terms)))
    rate = model.rate(LEVEL, sums, _by_name(gene))

    names = [symbol.name for symbol in (LEVEL, *edge, *sums, *gene)] + [START, STIMULUS, ON]
    if clashes := sorted({name for name in names if names.count(name) > 1}):
        raise PluginError(f'Model "{model.name}" must rename {", ".join(clashes)}: each is already in use.')

    def checked(value: sp.Expr, allowed: Sequence[sp.Symbol]) -> sp.Expr:
        value = sp.S(value)
        if stray := value.free_symbols - {LEVEL, *allowed}:
            raise PluginError(
                f'Model "{model.name}" uses {sorted(map(str, stray))} but does not declare them.'
            )
        return value if model.positive else _guarded(value)

    checked_terms = tuple(checked(term, edge) for term in terms)
    return RateLaw(checked_terms, checked(rate, sums + gene), edge, sums, gene, model.positive)


def _symbols(parameters: Sequence[Parameter]) -> tuple[sp.Symbol, ...]:
    return tuple(
        sp.Symbol(p.name, real=True, **({"positive": True} if p.lower > 0 else {})) for p in parameters
    )


def _by_name(symbols: Sequence[sp.Symbol]) -> SimpleNamespace:
    return SimpleNamespace(**{symbol.name: symbol for symbol in symbols})


def _guarded(value: sp.Expr) -> sp.Expr:
    """Keep noise and rounding, which take a level just below 0, from making NaN."""
    if isinstance(value, sp.log) or (value.is_Pow and not value.exp.is_integer):
        return value.func(value.args[0].xreplace({LEVEL: sp.Max(LEVEL, TINY)}), *value.args[1:])
    return value.func(*map(_guarded, value.args)) if value.args else value
