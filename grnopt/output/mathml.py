"""Between SymPy and content MathML. Nothing here evaluates text."""

from collections.abc import Callable, Mapping
from typing import Any
from xml.etree.ElementTree import Element

import sympy as sp

from grnopt.engine.expressions import LEVEL, TINY
from grnopt.errors import InputError, PluginError

FUNCTIONS: dict[str, Callable[..., sp.Expr]] = {
    "plus": sp.Add,
    "times": sp.Mul,
    "power": sp.Pow,
    "exp": sp.exp,
    "ln": sp.log,
    "abs": sp.Abs,
    "max": sp.Max,
    "min": sp.Min,
    "sin": sp.sin,
    "cos": sp.cos,
    "sinh": sp.sinh,
    "cosh": sp.cosh,
    "tanh": sp.tanh,
}
OPERATORS = {function: operator for operator, function in FUNCTIONS.items()}
NAMESPACE = "http://www.w3.org/1998/Math/MathML"


def name(identifier: str) -> str:
    return f"<ci>{identifier}</ci>"


def number(value: float) -> str:
    mantissa, _, exponent = repr(float(value)).partition("e")
    return (
        f'<cn type="e-notation">{mantissa}<sep/>{int(exponent)}</cn>' if exponent else f"<cn>{mantissa}</cn>"
    )


def apply(operator: str, *operands: str) -> str:
    return f"<apply><{operator}/>{''.join(operands)}</apply>"


def call(function: str, *arguments: str) -> str:
    return f"<apply>{name(function)}{''.join(arguments)}</apply>"


def to_mathml(value: sp.Expr) -> str:
    if value.is_Symbol:
        return name(value.name)
    if value.is_number:
        return (
            f'<cn type="integer">{value}</cn>' if value.is_Integer and abs(value) < 2**31 else number(value)
        )
    if value.func not in OPERATORS:
        raise PluginError(f"A rate law that uses {value.func} cannot be written as SBML.")
    return apply(OPERATORS[value.func], *map(to_mathml, value.args))


def from_mathml(element: Element, symbols: Mapping[str, sp.Symbol]) -> sp.Expr:
    tag, words = _tag(element), [word.strip() for word in element.itertext()]
    if tag == "cn":
        return (
            sp.Integer(int(words[0]))
            if element.get("type") == "integer"
            else sp.Float(float("e".join(words)))
        )
    if tag == "ci" and "".join(words) in symbols:
        return symbols["".join(words)]
    if tag == "apply" and len(element) > 1 and _tag(element[0]) in FUNCTIONS:
        return FUNCTIONS[_tag(element[0])](*(from_mathml(child, symbols) for child in element[1:]))
    raise InputError("model.sbml holds a rate law that grnopt did not write. Restore the file, or run again.")


def _tag(element: Element) -> str:
    return element.tag.removeprefix(f"{{{NAMESPACE}}}")


def operator_tree(value: sp.Expr) -> Any:
    """A number, a symbol's name, or an operator and its operands. The guard against rounding is left out."""
    if value.is_Symbol or (value.func is sp.Max and set(value.args) == {LEVEL, TINY}):
        return value.name if value.is_Symbol else LEVEL.name
    return float(value) if value.is_number else [OPERATORS[value.func], *map(operator_tree, value.args)]
