"""The fitted model as SBML Level 3, set up to run its first series from time 0.

The rate law is stored once, as function definitions, from which `read_law` gets it back.
"""

import re
from pathlib import Path
from typing import Any

import libsbml
import numpy as np
import sympy as sp

from grnopt.engine.law import LEVEL, RateLaw
from grnopt.errors import InputError
from grnopt.results.mathml import from_tree, node, to_tree
from grnopt.results.model import FittedModel

RATE, TERM = "gene_rate", "edge_term_{}"


def write_sbml(fitted: FittedModel, path: Path) -> None:
    document = libsbml.SBMLDocument(3, 2)
    _Writer(document.createModel(), fitted).write()
    path.write_text(libsbml.writeSBMLToString(document), encoding="utf-8")


def problems(path: Path) -> list[str]:
    """The errors that libSBML's consistency checks find."""
    document = libsbml.readSBMLFromString(path.read_text(encoding="utf-8"))
    document.checkConsistency()
    found = map(document.getError, range(document.getNumErrors()))
    return [error.getMessage() for error in found if error.getSeverity() >= libsbml.LIBSBML_SEV_ERROR]


def read_law(path: Path, positive: bool) -> RateLaw:
    document = libsbml.readSBMLFromString(path.read_text(encoding="utf-8"))
    model = document.getModel()
    if model is None or model.getFunctionDefinition(RATE) is None:
        raise InputError(f"{path} holds no rate law. Restore the file, or run again.")

    def function(definition: Any) -> tuple[tuple[sp.Symbol, ...], sp.Expr]:
        names = [definition.getArgument(k).getName() for k in range(definition.getNumArguments())]
        symbols = {name: sp.Symbol(name, real=True) for name in names}
        return tuple(symbols.values())[1:], from_tree(definition.getBody(), symbols)

    *terms, (arguments, rate) = map(function, model.getListOfFunctionDefinitions())
    sums, gene = arguments[: len(terms)], arguments[len(terms) :]
    return RateLaw(tuple(term for _, term in terms), rate, terms[0][0], sums, gene, positive)


class _Writer:
    def __init__(self, model: Any, fitted: FittedModel) -> None:
        self.model, self.fitted, self.system = model, fitted, fitted.system
        self.taken = {"cell", RATE, *(TERM.format(k) for k in range(len(self.system.law.terms)))}

    def write(self) -> None:
        system, law, conditions = self.system, self.system.law, self.fitted.conditions
        self.model.setId(self.identifier("grnopt_model"))
        cell = self.model.createCompartment()
        cell.setId("cell"), cell.setSize(1.0), cell.setConstant(True)
        for k, term in enumerate(law.terms):
            self.define(TERM.format(k), (LEVEL, *law.edge), term)
        self.define(RATE, (LEVEL, *law.sums, *law.gene), law.rate)

        shares = conditions.shares[0]
        start = np.where(shares > 0, conditions.start[0] * shares, system.knocked_out)
        levels = [self.species(gene, value) for gene, value in zip(system.genes, start, strict=True)]
        acting = list(levels)
        if system.lag > 0:
            lag = self.parameter("lag", system.lag)
            for gene in np.intersect1d(system.edge_regulator[~system.is_self_edge], system.targets):
                acting[gene] = self.species(
                    f"{system.genes[gene]} protein", conditions.protein_start[0, gene]
                )
                self.rule(acting[gene], f"({levels[gene]} - {acting[gene]}) / {lag}")
        if self.fitted.stimulus:
            begin, end = (float(time - self.fitted.times[0][0]) for time in self.fitted.stimulus)
            on = f"piecewise(1, time >= {begin!r} && time < {end!r}, 0)"

        first = np.searchsorted(system.edge_target, np.arange(len(system.targets) + 1))
        for position, gene in enumerate(system.targets):
            if shares[gene] == 0:
                continue
            name, scale = system.genes[gene], system.units.levels[gene]
            own = _divided(levels[gene], scale * shares[gene])
            calls = []
            for edge in range(*first[position : position + 2]):
                source = system.edge_regulator[edge]
                level = own if source == gene else _divided(acting[source], system.units.levels[source])
                label = f"{system.genes[source]} {name}"
                calls.append(
                    ", ".join([level, *self.parameters(law.edge, system.edge_values[:, edge], label)])
                )
            sums = [
                " + ".join(f"{TERM.format(k)}({call})" for call in calls) or "0"
                for k in range(len(law.terms))
            ]
            arguments = [own, *sums, *self.parameters(law.gene, system.gene_values[:, position], name)]
            rate = _divided(f"{RATE}({', '.join(arguments)})", system.units.time / scale)
            if self.fitted.stimulus and conditions.stimulus[:, gene].any():
                rate += f" + {self.parameter(f'stimulus {name}', conditions.stimulus[0, gene])} * {on}"
            self.rule(levels[gene], _divided(f"({rate})", 1 / shares[gene]))

    def identifier(self, name: str) -> str:
        """A distinct SBML identifier, as near to the name as the syntax allows."""
        stem = re.sub(r"[^A-Za-z0-9_]", "_", name)
        if not re.match("[A-Za-z_]", stem) or libsbml.parseL3Formula(stem).getType() != libsbml.AST_NAME:
            stem = f"_{stem}"
        identifier, count = stem, 1
        while identifier in self.taken:
            count += 1
            identifier = f"{stem}_{count}"
        self.taken.add(identifier)
        return identifier

    def define(self, name: str, arguments: tuple[sp.Symbol, ...], body: sp.Expr) -> None:
        definition = self.model.createFunctionDefinition()
        definition.setId(name)
        definition.setMath(node(libsbml.AST_LAMBDA, *map(to_tree, (*arguments, body))))

    def species(self, name: str, value: float) -> str:
        species = self.model.createSpecies()
        species.setId(self.identifier(name)), species.setName(name), species.setCompartment("cell")
        species.setInitialConcentration(float(value)), species.setHasOnlySubstanceUnits(False)
        species.setBoundaryCondition(False), species.setConstant(False)
        return str(species.getId())

    def parameter(self, name: str, value: float) -> str:
        parameter = self.model.createParameter()
        parameter.setId(self.identifier(name)), parameter.setValue(float(value)), parameter.setConstant(True)
        return str(parameter.getId())

    def parameters(self, symbols: tuple[sp.Symbol, ...], values: np.ndarray, label: str) -> list[str]:
        return [self.parameter(f"{s.name} {label}", value) for s, value in zip(symbols, values, strict=True)]

    def rule(self, variable: str, formula: str) -> None:
        rule = self.model.createRateRule()
        rule.setVariable(variable), rule.setMath(libsbml.parseL3Formula(formula))


def _divided(formula: str, divisor: float) -> str:
    return formula if divisor == 1 else f"{formula} / {float(divisor)!r}"
