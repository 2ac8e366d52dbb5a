"""A model's rate law as plain expressions, free of the plugin that wrote them.

SymPy is slow to import, and a run that fits no model needs none, so it waits for the first law.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

from grnopt.errors import PluginError
from grnopt.interfaces.model import Model

if TYPE_CHECKING:
    import sympy as sp

#: Parameters that the engine adds to every model.
START, STIMULUS, ON = "start", "stimulus", "on"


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
        return _of_level(self.edge, self.terms)

    @property
    def numpy_rate(self) -> Callable[..., list[Any]]:
        """`(level, *sums, *gene) -> [rate]`, on arrays."""
        return _of_level(self.sums + self.gene, (self.rate,))

    @property
    def numpy_synthesis(self) -> Callable[..., list[Any]]:
        """As `numpy_rate`, for the `synthesis` alone."""
        return _of_level(self.sums + self.gene, (self.synthesis,))

    @property
    def synthesis(self) -> sp.Expr:
        """The terms of the rate that carry no minus sign. The others are degradation."""
        import sympy as sp

        fluxes = sp.Add.make_args(sp.expand_mul(self.rate, deep=False))
        return sp.Add(*(flux for flux in fluxes if not flux.as_coeff_Mul()[0].is_negative))


@lru_cache(maxsize=64)
def rate_law(model: Model) -> RateLaw:
    import sympy as sp

    from grnopt.engine.expressions import LEVEL, guarded, symbols_of

    edge, gene = symbols_of(model.edge_parameters), symbols_of(model.gene_parameters)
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
        return value if model.positive else guarded(value)

    checked_terms = tuple(checked(term, edge) for term in terms)
    return RateLaw(checked_terms, checked(rate, sums + gene), edge, sums, gene, model.positive)


def _by_name(symbols: Sequence[sp.Symbol]) -> SimpleNamespace:
    return SimpleNamespace(**{symbol.name: symbol for symbol in symbols})


def _of_level(others: tuple[sp.Symbol, ...], values: tuple[sp.Expr, ...]) -> Callable[..., list[Any]]:
    from grnopt.engine.expressions import LEVEL, numpy_function

    return numpy_function((LEVEL, *others), values)
