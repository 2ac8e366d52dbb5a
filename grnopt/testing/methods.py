"""A method gives a result that can be stored, from the seed and the budget that it is given."""

from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from grnopt.output.result import Result, load
from grnopt.run.inference import infer
from grnopt.run.method import Method
from grnopt.testing.demands import require, require_repeatable
from grnopt.testing.networks import require_signed
from grnopt.testing.samples import course, perturbed

EVALUATIONS = 8000
#: Each search evaluates its first population, whatever is left of the budget.
OVERSHOOT = 1.25


def gives_a_network(method: Method) -> None:
    require_signed(_first_result(method).network, course().genes)


def takes_inputs_and_mutants(method: Method) -> None:
    infer(perturbed(), method=method, evaluations=EVALUATIONS, jobs=1)


def keeps_to_the_regulators(method: Method) -> None:
    allowed = course().genes[1:3]
    network = _result(method, regulators=allowed).network
    require(
        (network.regulator.isin(allowed) | (network.regulator == network.target)).all(),
        "It scores edges from genes that are not in context.knowledge.regulators.",
    )


def repeats_with_a_seed(method: Method) -> None:
    require_repeatable(
        lambda: _result(method),
        lambda one, other: one.network.equals(other.network) and one.parameters.equals(other.parameters),
    )


def keeps_to_the_budget(method: Method) -> None:
    spent = _first_result(method).run["evaluations"]
    require(
        spent <= OVERSHOOT * EVALUATIONS,
        f"It spent {spent:,} evaluations of {EVALUATIONS:,}. Search with context.fit, or within "
        "context.budget.",
    )


def saves_and_loads(method: Method) -> None:
    with TemporaryDirectory() as folder:
        _first_result(method).save(Path(folder) / "result")
        load(Path(folder) / "result")


def _result(method: Method, **how: Any) -> Result:
    return infer(course(), method=method, evaluations=EVALUATIONS, jobs=1, **how)


_first_result = lru_cache(maxsize=1)(_result)

CHECKS = (
    gives_a_network,
    takes_inputs_and_mutants,
    keeps_to_the_regulators,
    repeats_with_a_seed,
    keeps_to_the_budget,
    saves_and_loads,
)
