"""The fitted model as SBML Level 3, set up to run its first series from time 0.

The rate law is stored once, as function definitions, from which `read_law` gets it back. The file is written
as text, since importing libSBML takes longer than a small run takes to write all its files.
"""

import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import sympy as sp

from grnopt.engine.expressions import LEVEL
from grnopt.engine.law import RateLaw
from grnopt.engine.system import BRAKING
from grnopt.errors import InputError
from grnopt.output.markup import xml_text
from grnopt.output.mathml import NAMESPACE, apply, call, from_mathml, name, number, to_mathml
from grnopt.results.model import FittedModel

MODEL, CELL, RATE, TERM = "grnopt_model", "cell", "gene_rate", "edge_term_{}"
TIME = '<csymbol encoding="text" definitionURL="http://www.sbml.org/sbml/symbols/time">time</csymbol>'
#: Simulators read these as constants, in capitals or not.
RESERVED = {"time", "pi", "exponentiale", "avogadro", "true", "false", "inf", "infinity", "nan", "notanumber"}


def write_sbml(fitted: FittedModel, path: Path) -> None:
    path.write_text(_Writer(fitted).text(), encoding="utf-8")


def problems(path: Path) -> list[str]:
    """The errors that libSBML's consistency checks find."""
    import libsbml

    document = libsbml.readSBMLFromString(path.read_text(encoding="utf-8"))
    document.checkConsistency()
    found = map(document.getError, range(document.getNumErrors()))
    return [error.getMessage() for error in found if error.getSeverity() >= libsbml.LIBSBML_SEV_ERROR]


def read_law(path: Path, positive: bool) -> RateLaw:
    def function(definition: ElementTree.Element) -> tuple[tuple[sp.Symbol, ...], sp.Expr]:
        *variables, body = definition
        names = ["".join(variable.itertext()).strip() for variable in variables]
        symbols = {word: sp.Symbol(word, real=True) for word in names}
        return tuple(symbols.values())[1:], from_mathml(body, symbols)

    try:
        *terms, (arguments, rate) = map(function, ElementTree.parse(path).iter(f"{{{NAMESPACE}}}lambda"))
        edge = terms[0][0]
    except (ElementTree.ParseError, IndexError, RecursionError, TypeError, ValueError):
        raise InputError(f"{path} holds no rate law. Restore the file, or run again.") from None
    sums, gene = arguments[: len(terms)], arguments[len(terms) :]
    return RateLaw(tuple(term for _, term in terms), rate, edge, sums, gene, positive)


class _Writer:
    def __init__(self, fitted: FittedModel) -> None:
        self.fitted, self.system = fitted, fitted.system
        self.terms = [TERM.format(k) for k in range(len(self.system.law.terms))]
        self.taken = {MODEL, CELL, RATE, *self.terms}
        #: No gene's lifetime is shorter, so that none falls below 0.
        self.briefest = BRAKING * np.ptp(fitted.times[0])
        self.lists: dict[str, list[str]] = {
            "FunctionDefinitions": [],
            "Compartments": [f'<compartment id="{CELL}" spatialDimensions="3" size="1" constant="true"/>'],
            "Species": [],
            "Parameters": [],
            "Rules": [],
            "Events": [],
        }

    def text(self) -> str:
        self.fill()
        series, start = xml_text(self.fitted.conditions.names[0]), self.fitted.times[0][0]
        lines = [
            '<?xml version="1.0" encoding="UTF-8"?>',
            '<sbml xmlns="http://www.sbml.org/sbml/level3/version2/core" level="3" version="2">',
            f'<model id="{MODEL}">',
            '<notes><p xmlns="http://www.w3.org/1999/xhtml">Fitted by grnopt, in the units of the data. '
            f'Time 0 is time {start:g} of series "{series}".</p></notes>',
        ]
        for kind, elements in self.lists.items():
            lines += [f"<listOf{kind}>", *elements, f"</listOf{kind}>"] if elements else []
        return "\n".join([*lines, "</model>", "</sbml>\n"])

    def fill(self) -> None:
        system, law, conditions = self.system, self.system.law, self.fitted.conditions
        for identifier, term in zip(self.terms, law.terms, strict=True):
            self.define(identifier, (LEVEL, *law.edge), term)
        self.define(RATE, (LEVEL, *law.sums, *law.gene), law.rate)

        shares = conditions.shares[0]
        start = np.where(shares > 0, conditions.start[0] * shares, system.knocked_out[: len(shares)])
        # Names that are identifiers already go first, so that "lex-A" cannot take that of "lex_A".
        in_turn = sorted(system.nodes, key=lambda gene: _stem(gene) != gene)
        identifiers = {gene: self.identifier(gene) for gene in in_turn}
        levels = [
            self.species(identifiers[g], g, value) for g, value in zip(system.genes, start, strict=True)
        ]
        acting = self.proteins(levels) if system.lag > 0 else levels
        inputs = enumerate(system.inputs, len(levels))
        acting = [
            *map(name, acting),
            *(self.input(identifiers[label], label, node) for node, label in inputs),
        ]

        # COPASI leaves a species with no rule out of its results.
        for gene in np.setdiff1d(np.arange(len(levels)), system.targets[shares[system.targets] > 0]):
            self.rule(levels[gene], number(0))

        first = np.searchsorted(system.edge_target, np.arange(len(system.targets) + 1))
        for position, gene in enumerate(system.targets):
            if shares[gene] == 0:
                continue
            label, scale = system.genes[gene], system.units.levels[gene]
            own = _divided(name(levels[gene]), scale * shares[gene])
            edges = []
            for edge in range(*first[position : position + 2]):
                source = system.edge_regulator[edge]
                level = own if source == gene else _divided(acting[source], system.units.levels[source])
                values = self.parameters(
                    law.edge, system.edge_values[:, edge], f"{system.nodes[source]} {label}"
                )
                edges.append([level, *values])
            sums = [_summed([call(term, *arguments) for arguments in edges]) for term in self.terms]
            values = self.parameters(law.gene, system.gene_values[:, position], label)
            rate = _divided(call(RATE, own, *sums, *values), system.units.time / scale)
            rate = _divided(_summed([rate, *self.stimulus(gene)]), 1 / shares[gene])
            if system.lowest[gene] == 0:
                left = apply("max", name(levels[gene]), number(0))
                rate = apply("max", rate, _divided(left, -self.briefest))
            self.rule(levels[gene], rate)

    def input(self, identifier: str, label: str, node: int) -> str:
        """A parameter that events set or, if it was estimated, a rule. Returns it as edges read it."""
        profile, begin = self.fitted.inputs[label][0], self.fitted.times[0][:1]
        knots = np.r_[begin, profile.corners[profile.corners > begin]]
        times, values = knots - begin, profile(knots)
        self.lists["Parameters"].append(
            f'<parameter id="{identifier}" name="{xml_text(label)}" value="{float(values[0])!r}" '
            'constant="false"/>'
        )
        if profile.estimated:
            slopes = np.diff(values) / np.diff(times)
            lines = [
                (
                    apply(
                        "plus", number(value), apply("times", number(slope), apply("minus", TIME, number(t)))
                    ),
                    apply("lt", TIME, number(until)),
                )
                for t, until, value, slope in zip(times, times[1:], values, slopes, strict=False)
            ]
            math = _math(_piecewise(lines, number(values[-1])))
            self.lists["Rules"].append(f'<assignmentRule variable="{identifier}">{math}</assignmentRule>')
        else:
            self.lists["Events"] += [
                '<event useValuesFromTriggerTime="true"><trigger initialValue="false" persistent="true">'
                f"{_math(apply('geq', TIME, number(time)))}</trigger><listOfEventAssignments>"
                f'<eventAssignment variable="{identifier}">{_math(number(value))}</eventAssignment>'
                "</listOfEventAssignments></event>"
                for time, value in zip(times[1:], values[1:], strict=True)
            ]
        floor = self.system.lowest[node]
        return apply("max", name(identifier), number(floor)) if floor > -np.inf else name(identifier)

    def proteins(self, levels: list[str]) -> list[str]:
        """The species through which each gene acts."""
        system, acting, lag = self.system, list(levels), self.parameter("lag", self.system.lag)
        for gene in np.intersect1d(system.edge_regulator[~system.is_self_edge], system.targets):
            label, start = f"{system.genes[gene]} protein", self.fitted.conditions.protein_start[0, gene]
            acting[gene] = self.species(self.identifier(label), label, start)
            self.rule(
                acting[gene], apply("divide", apply("minus", name(levels[gene]), name(acting[gene])), lag)
            )
        return acting

    def stimulus(self, gene: int) -> list[str]:
        """What it adds to the gene's rate, if it does in any series."""
        weights = self.fitted.conditions.stimulus[:, gene]
        if not (self.fitted.stimulus and weights.any()):
            return []
        begin, end = np.clip(np.array(self.fitted.window) - self.fitted.times[0][0], -1e300, 1e300)
        during = apply("and", apply("geq", TIME, number(begin)), apply("lt", TIME, number(end)))
        weight = self.parameter(f"stimulus {self.system.genes[gene]}", weights[0])
        return [_piecewise([(weight, during)], number(0))]

    def identifier(self, label: str) -> str:
        """A distinct identifier, as near to the label as the syntax allows."""
        identifier, count = _stem(label), 1
        while identifier in self.taken:
            count += 1
            identifier = f"{_stem(label)}_{count}"
        self.taken.add(identifier)
        return identifier

    def define(self, identifier: str, arguments: tuple[sp.Symbol, ...], body: sp.Expr) -> None:
        variables = "".join(f"<bvar>{to_mathml(argument)}</bvar>" for argument in arguments)
        math = _math(f"<lambda>{variables}{to_mathml(body)}</lambda>")
        self.lists["FunctionDefinitions"].append(
            f'<functionDefinition id="{identifier}">{math}</functionDefinition>'
        )

    def species(self, identifier: str, label: str, value: float) -> str:
        self.lists["Species"].append(
            f'<species id="{identifier}" name="{xml_text(label)}" compartment="{CELL}" '
            f'initialConcentration="{float(value)!r}" '
            'hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false"/>'
        )
        return identifier

    def parameter(self, label: str, value: float) -> str:
        identifier = self.identifier(label)
        self.lists["Parameters"].append(
            f'<parameter id="{identifier}" value="{float(value)!r}" constant="true"/>'
        )
        return name(identifier)

    def parameters(self, symbols: tuple[sp.Symbol, ...], values: np.ndarray, label: str) -> list[str]:
        return [self.parameter(f"{s.name} {label}", value) for s, value in zip(symbols, values, strict=True)]

    def rule(self, variable: str, rate: str) -> None:
        self.lists["Rules"].append(f'<rateRule variable="{variable}">{_math(rate)}</rateRule>')


def _stem(label: str) -> str:
    stem = re.sub(r"[^A-Za-z0-9_]", "_", label)
    return stem if re.match("[A-Za-z_]", stem) and stem.lower() not in RESERVED else f"_{stem}"


def _math(content: str) -> str:
    return f'<math xmlns="{NAMESPACE}">{content}</math>'


def _piecewise(pieces: list[tuple[str, str]], otherwise: str) -> str:
    """The value of the first piece whose condition holds."""
    cases = "".join(f"<piece>{value}{condition}</piece>" for value, condition in pieces)
    return f"<piecewise>{cases}<otherwise>{otherwise}</otherwise></piecewise>" if pieces else otherwise


def _summed(terms: list[str]) -> str:
    return apply("plus", *terms) if len(terms) > 1 else terms[0] if terms else number(0)


def _divided(value: str, divisor: float) -> str:
    return value if divisor == 1 else apply("divide", value, number(divisor))
