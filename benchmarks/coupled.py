"""The coupled five-gene S-system objective near the truth, beside numbalsoda and libRoadRunner.

Each tool runs at its loosest setting whose losses are all within 0.1% of the reference solver's.
"""

from dataclasses import replace
from functools import partial

import libsbml
import numpy as np
import roadrunner
from numba import cfunc, njit
from numbalsoda import dop853, lsoda, lsoda_sig
from timing import best_seconds

import grnopt

GENES, POPULATION, ACCURACY = 5, 64, 1e-3
TOLERANCES = 10.0 ** -np.arange(1.5, 9, 0.5)


@cfunc(lsoda_sig, fastmath=True)
def log_rates(_time, logs, change, row):
    """row: log alpha[target], log beta[target], g[target, regulator], h[target, regulator].

    The peers integrate logarithms, as we do, which spares them all powers.
    """
    for i in range(GENES):
        made, lost = row[i] - logs[i], row[GENES + i] - logs[i]
        for j in range(GENES):
            made += row[2 * GENES + i * GENES + j] * logs[j]
            lost += row[2 * GENES + GENES**2 + i * GENES + j] * logs[j]
        change[i] = np.exp(made) - np.exp(lost)


@njit
def by_numbalsoda(solver, address, rows, times, observed, tolerance):
    losses = np.zeros(len(rows))
    for individual, row in enumerate(rows):
        for levels in observed:
            logs, _ = solver(address, np.log(levels[0]), times, row, tolerance, tolerance)
            losses[individual] += ((np.exp(logs) / levels - 1) ** 2).sum()
    return losses


def roadrunner_model():
    """The same equations, with their parameters in the order of a row."""
    document = libsbml.SBMLDocument(3, 2)
    model, genes = document.createModel(), range(GENES)
    names = [f"{rate}{i}" for rate in "ab" for i in genes]
    names += [f"{order}{i}_{j}" for order in "gh" for i in genes for j in genes]
    for name in [*names, *(f"y{i}" for i in genes)]:
        parameter = model.createParameter()
        parameter.setId(name), parameter.setValue(0.0), parameter.setConstant(name in names)
    for i in genes:
        made, lost = (" + ".join(f"{order}{i}_{j} * y{j}" for j in genes) for order in "gh")
        rule = model.createRateRule()
        rule.setVariable(f"y{i}")
        rule.setMath(libsbml.parseL3Formula(f"exp(a{i} + {made} - y{i}) - exp(b{i} + {lost} - y{i})"))
    runner = roadrunner.RoadRunner(libsbml.writeSBMLToString(document))
    runner.timeCourseSelections = [f"y{i}" for i in genes]
    return runner, np.array([runner.model.getGlobalParameterIds().index(name) for name in names], np.int32)


def by_roadrunner(runner, slots, stiff, rows, times, observed, tolerance):
    runner.integrator.stiff = stiff
    runner.integrator.relative_tolerance = runner.integrator.absolute_tolerance = tolerance
    states = np.array([runner.model.getGlobalParameterIds().index(f"y{i}") for i in range(GENES)], np.int32)
    losses = np.zeros(len(rows))
    for individual, row in enumerate(rows):
        runner.model.setGlobalParameterValues(slots, row)
        for levels in observed:
            runner.model.setGlobalParameterValues(states, np.log(levels[0]))
            logs = runner.simulate(times[0], times[-1], len(times))
            losses[individual] += ((np.exp(logs) / levels - 1) ** 2).sum()
    return losses


def main() -> None:
    truth = grnopt.datasets.simulate_s_system("kikuchi", series=10)
    model, objective = grnopt.part("model", "s-system", max_rate=20), grnopt.part("objective", "relative-sse")
    fitting = grnopt.pose(truth.data, model, objective, form="coupled", scaling="none")
    fitting = fitting.starting_at(truth.parameters)
    guess = fitting.problem.guess
    rows = guess + np.random.default_rng(0).normal(0, 0.05, (POPULATION, len(guess)))
    exact = fitting.losses(fitting.trial(rows, reference=True)).sum(axis=(1, 2))
    times, observed = truth.data.series[0].times, np.array([part.levels for part in truth.data.series])

    def with_steps(steps):
        problem = replace(fitting, steps=steps).problem
        return lambda: problem.losses(rows)[:, 0]

    def at_each_tolerance(*solver):
        return {f"tolerance {t:.0e}": partial(*solver, rows, times, observed, t) for t in TOLERANCES}

    runner = roadrunner_model()
    settings = {
        "grnopt": {f"{steps} steps": with_steps(steps) for steps in range(1, 17)},
        "numbalsoda DOP853": at_each_tolerance(by_numbalsoda, dop853, log_rates.address),
        "numbalsoda LSODA": at_each_tolerance(by_numbalsoda, lsoda, log_rates.address),
        "libRoadRunner Adams": at_each_tolerance(by_roadrunner, *runner, False),
        "libRoadRunner BDF": at_each_tolerance(by_roadrunner, *runner, True),
    }

    def error(losses):
        return np.abs(losses() / exact - 1).max()

    loosest = {
        tool: next(setting for setting in tried.items() if error(setting[1]) <= ACCURACY)
        for tool, tried in settings.items()
    }
    seconds = best_seconds(*(losses for _, losses in loosest.values()))
    for (tool, (setting, losses)), taken in zip(loosest.items(), seconds, strict=True):
        print(
            f"{tool:20} {setting:16} error {error(losses):.3%}  {POPULATION / taken:7,.0f} evaluations/s  "
            f"{taken / seconds[0]:5.1f} times our time"
        )


if __name__ == "__main__":
    main()
