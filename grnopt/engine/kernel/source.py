"""Write a rate law into the integrators' template, with all that does not change taken out of the loops."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce
from importlib.resources import files

import sympy as sp
from jinja2 import StrictUndefined, Template
from sympy.printing.str import StrPrinter

from grnopt.engine.expressions import LEVEL
from grnopt.engine.kernel.lanes import WIDTH
from grnopt.engine.law import RateLaw
from grnopt.errors import PluginError

#: What is integrated: the level or, for a positive model, its logarithm.
STATE = sp.Symbol("state", real=True)
ON = sp.Symbol("on", real=True)
FUNCTIONS = {sp.exp: "exp", sp.log: "log", sp.Abs: "fabs", sp.sin: "sin", sp.cos: "cos"}


@dataclass(frozen=True)
class Source:
    """A module's text, and the `features` of a regulator's state that its edges read."""

    text: str
    features: tuple[sp.Expr, ...]


def kernel_source(law: RateLaw) -> Source:
    level = sp.exp(STATE) if law.positive else STATE
    terms = [ON * _in_exp_and_log(term.xreplace({LEVEL: level})) for term in law.terms]
    slope = _in_exp_and_log(law.rate.xreplace({LEVEL: level}))
    if law.positive:
        slope = sp.Add(*(sp.powsimp(flux / level, combine="exp") for flux in sp.Add.make_args(slope)))

    edge = (*law.edge, ON)
    edge_constants, gene_constants, features = _Hoist("c", edge), _Hoist("c", law.gene), _Hoist("f", [STATE])
    terms = [features(edge_constants(term)) for term in terms]
    slope = gene_constants(slope).xreplace({total: sp.Symbol(f"s{k}") for k, total in enumerate(law.sums)})

    template = files(__package__).joinpath("integrators.py.jinja").read_text(encoding="utf-8")
    text = Template(template, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True).render(
        W=WIDTH,
        positive=law.positive,
        gene_parameters=len(law.gene),
        edge_parameters=len(edge),
        gene_constants=gene_constants.code(),
        edge_constants=edge_constants.code(),
        features=[_Printer().doprint(feature) for feature in features.found],
        terms=[_Printer().doprint(term) for term in terms],
        slope=_Printer().doprint(slope),
    )
    return Source(text, tuple(feature.replace(_Exp, sp.exp) for feature in features.found))


def _in_exp_and_log(value: sp.Expr) -> sp.Expr:
    """Turn powers into exponentials of logarithms, which can then be computed once."""
    value = value.replace(sp.tanh, lambda x: 1 - 2 / (sp.exp(2 * x) + 1)).rewrite([sp.sinh, sp.cosh], sp.exp)
    value = value.replace(
        lambda part: part.is_Pow and not (2 * part.exp).is_Integer,
        lambda power: _Exp(power.exp * sp.expand_log(sp.log(power.base))),
    )
    return value.replace(sp.log, lambda x: sp.expand_log(sp.log(x)))


class _Exp(sp.Function):
    """An exponential that SymPy does not turn back into a power."""


class _Hoist:
    """Replaces the largest parts of an expression that read only some symbols, and collects them."""

    def __init__(self, prefix: str, symbols: Iterable[sp.Symbol]) -> None:
        self.prefix, self.symbols = prefix, tuple(symbols)
        self.found: list[sp.Expr] = []

    def __call__(self, value: sp.Expr) -> sp.Expr:
        if value.free_symbols.isdisjoint(self.symbols):
            return value
        if self._holds(value):
            if value not in self.found:
                self.found.append(value)
            return sp.Symbol(f"{self.prefix}{self.found.index(value)}")
        parts = list(value.args)
        if value.is_Add or value.is_Mul:
            parts = [value.func(*filter(self._holds, parts)), *(p for p in parts if not self._holds(p))]
        return value.func(*map(self, parts))

    def _holds(self, value: sp.Expr) -> bool:
        return value.free_symbols <= set(self.symbols)

    def code(self) -> list[str]:
        """What was found, reading the symbols as `p0`, `p1` and so on."""
        names = {symbol: sp.Symbol(f"p{k}") for k, symbol in enumerate(self.symbols)}
        return [_Printer().doprint(value.xreplace(names)) for value in self.found]


class _Printer(StrPrinter):
    """Prints calls to the functions of `lanes`."""

    def _print(self, value: sp.Expr, **settings: object) -> str:
        if value.is_number:
            return f"({float(value)!r})"
        if value.is_Symbol or value.is_Add or value.is_Mul:
            return str(super()._print(value, **settings))
        arguments = [self._print(argument) for argument in value.args]
        if value.is_Pow:
            base = f"({arguments[0]})" if value.exp.is_Integer else f"sqrt({arguments[0]})"
            product = " * ".join([base] * abs(value.exp.p))
            return f"({product})" if value.exp > 0 else f"(1.0 / ({product}))"
        if isinstance(value, sp.Max | sp.Min):
            return reduce(
                f"{'maximum' if isinstance(value, sp.Max) else 'minimum'}({{}}, {{}})".format, arguments
            )
        if name := (FUNCTIONS | {_Exp: "exp"}).get(type(value)):
            return f"{name}({arguments[0]})"
        raise PluginError(
            f"A rate law cannot use {type(value).__name__}. It may use arithmetic, powers, exp, log, sqrt, "
            "Abs, Min, Max, sin, cos, sinh, cosh and tanh."
        )
