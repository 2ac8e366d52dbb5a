"""Between SymPy and libSBML's syntax trees. Nothing here evaluates text."""

from collections.abc import Callable, Mapping
from typing import Any

import libsbml
import sympy as sp

from grnopt.errors import InputError, PluginError

FUNCTIONS: dict[int, Callable[..., sp.Expr]] = {
    libsbml.AST_PLUS: sp.Add,
    libsbml.AST_TIMES: sp.Mul,
    libsbml.AST_FUNCTION_POWER: sp.Pow,
    libsbml.AST_FUNCTION_EXP: sp.exp,
    libsbml.AST_FUNCTION_LN: sp.log,
    libsbml.AST_FUNCTION_ABS: sp.Abs,
    libsbml.AST_FUNCTION_MAX: sp.Max,
    libsbml.AST_FUNCTION_MIN: sp.Min,
    libsbml.AST_FUNCTION_SIN: sp.sin,
    libsbml.AST_FUNCTION_COS: sp.cos,
    libsbml.AST_FUNCTION_SINH: sp.sinh,
    libsbml.AST_FUNCTION_COSH: sp.cosh,
    libsbml.AST_FUNCTION_TANH: sp.tanh,
}
KINDS = {function: kind for kind, function in FUNCTIONS.items()}


def node(kind: int, *children: Any, name: str | None = None) -> Any:
    tree = libsbml.ASTNode(kind)
    if name is not None:
        tree.setName(name)
    for child in children:
        tree.addChild(child)
    return tree


def to_tree(value: sp.Expr) -> Any:
    if value.is_Symbol:
        return node(libsbml.AST_NAME, name=value.name)
    if value.is_number:
        tree = libsbml.ASTNode()
        tree.setValue(int(value) if value.is_Integer and abs(value) < 2**31 else float(value))
        return tree
    if value.func not in KINDS:
        raise PluginError(f"A rate law that uses {value.func} cannot be written as SBML.")
    return node(KINDS[value.func], *map(to_tree, value.args))


def from_tree(tree: Any, symbols: Mapping[str, sp.Symbol]) -> sp.Expr:
    if tree.isNumber():
        return sp.Integer(tree.getInteger()) if tree.isInteger() else sp.Float(tree.getValue())
    if tree.getType() == libsbml.AST_NAME and tree.getName() in symbols:
        return symbols[tree.getName()]
    if tree.getType() not in FUNCTIONS:
        raise InputError(f'model.sbml holds "{libsbml.formulaToL3String(tree)}", which grnopt did not write.')
    children = (from_tree(tree.getChild(k), symbols) for k in range(tree.getNumChildren()))
    return FUNCTIONS[tree.getType()](*children)
