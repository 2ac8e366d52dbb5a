"""A model's law is sound, and its kernel, its units and its SBML all tell the same story."""

from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import get_args

import numpy as np

from grnopt.engine.fit import Fit
from grnopt.engine.fitting import Fitting
from grnopt.engine.law import rate_law
from grnopt.engine.posing import pose
from grnopt.engine.system import Form
from grnopt.interfaces.model import Model
from grnopt.interfaces.objective import Objective, Trial
from grnopt.interfaces.screen import Drive
from grnopt.results.model import FittedModel
from grnopt.run.conformance import require_law
from grnopt.testing.demands import require
from grnopt.testing.samples import course, true_edges

DRIVE = Drive(lag=12.0, stimulus=(5.0, 70.0))
#: How far two ways of solving a model may differ, as a share of the level.
TOLERANCE = 1e-3


@dataclass(frozen=True)
class _Deviation(Objective):
    def residuals(self, trial: Trial) -> np.ndarray:
        return (trial.predict() - trial.observed) * np.sqrt(trial.weights)


def declares_a_rate_law(model: Model) -> None:
    require_law(model)
    law = rate_law(model)
    used = {symbol.name for value in (*law.terms, law.rate) for symbol in value.free_symbols}
    for parameter in (*model.gene_parameters, *model.edge_parameters):
        require(parameter.name in used, f'Its law makes no use of the parameter "{parameter.name}".')
        for guess in (parameter.start, parameter.self_guess):
            require(
                guess is None or parameter.lower <= guess <= parameter.upper,
                f'The guess for "{parameter.name}", {guess}, is out of its bounds.',
            )
    require(set(law.sums) <= law.rate.free_symbols, "Its rate must read every one of the sums.")


def runs_from_its_guesses(model: Model) -> None:
    require(
        np.isfinite(_posed(model, "decoupled", spread=0).trial(reference=True).predict()).all(),
        "It diverges at its parameters' guesses, from which searches start. Bounds and guesses are in "
        "scaled units: time in sampling intervals, and levels up to 1.",
    )


def kernel_matches_reference(model: Model) -> None:
    for form in get_args(Form):
        fitting = _posed(model, form)
        _require_close(
            fitting.trial().predict(),
            fitting.trial(reference=True).predict(),
            f"Near the guesses, the {form} kernel and SciPy's solver disagree. Is the law very stiff or "
            "steep?",
        )


def converts_to_the_users_units(model: Model) -> None:
    fit = Fit.of(_posed(model, "coupled"))
    fitted = _fitted(fit)
    # A prediction stops a level at 0, and a fit does not.
    _require_close(
        replace(fitted, system=replace(fitted.system, bottom=None)).run_free().levels
        / fit.fitting.experiment.units.levels,
        fit.curves,
        "The model runs differently in the user's units. Correct `in_user_units`, or leave it out.",
    )


def exports_to_sbml(model: Model) -> None:
    from grnopt.output.sbml import problems, read_law, write_sbml

    fitted = _fitted(Fit.of(_posed(model, "decoupled")))
    with TemporaryDirectory() as folder:
        path = Path(folder) / "model.sbml"
        write_sbml(fitted, path)
        require(not (errors := problems(path)), f"libSBML finds errors in its SBML: {errors}")
        read_law(path, model.positive)


def _posed(model: Model, form: Form, spread: float = 0.03) -> Fitting:
    """With lag and stimulus, and with each parameter up to `spread` of its range from the guess."""
    fitting = pose(course(), model, _Deviation(), edges=true_edges(), form=form, drive=DRIVE, steps=32)
    problem = fitting.problem
    assert problem.guess is not None
    anywhere = problem.uniform(1, np.random.default_rng(0))
    near = problem.guess + spread * (anywhere - problem.guess)
    return fitting.with_values(fitting.space.decode(np.where(problem.switches, anywhere, near))[:, 0])


def _fitted(fit: Fit) -> FittedModel:
    require(not fit.failed.any(), "It diverges near its parameters' guesses.")
    return FittedModel.of(fit, [series.times for series in course().series])


def _require_close(levels: np.ndarray, expected: np.ndarray, otherwise: str) -> None:
    require(np.allclose(levels, expected, rtol=TOLERANCE, atol=TOLERANCE), otherwise)


CHECKS = (
    declares_a_rate_law,
    runs_from_its_guesses,
    kernel_matches_reference,
    converts_to_the_users_units,
    exports_to_sbml,
)
