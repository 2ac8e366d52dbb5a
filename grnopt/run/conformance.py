"""What a run itself asks of any part, so that an author's slip is named, and never becomes a result."""

from dataclasses import Field, replace
from typing import Any

import numpy as np
import pandas as pd

from grnopt.engine.fitting import Fitting
from grnopt.engine.law import rate_law
from grnopt.errors import PluginError
from grnopt.interfaces.model import Model, Parameter
from grnopt.interfaces.part import Part

#: The columns of a plain list of edges, which all score 1. Any other column may be a misnamed score.
EDGE_LIST = {"regulator", "target", "sign", "probability", "rule"}


def fault(part: Part, what: str) -> PluginError:
    return PluginError(f'The {part.kind} "{part.name}" {what}')


def require_declared(part: Part) -> None:
    """All that can be told before the part runs."""
    require_options(part)
    if isinstance(part, Model):
        require_law(part)


def require_options(part: Part) -> None:
    if any(isinstance(value, Field) for value in vars(type(part)).values()):
        raise fault(part, "has options that are not fields. Put @dataclass(frozen=True) above the class.")
    try:
        part.procedure.format_map(part.options)
    except (KeyError, ValueError) as error:
        raise fault(
            part,
            f"has braces in its `procedure` that name no option ({error}). Double them.",
        ) from None


def require_law(model: Model) -> None:
    for name in ("gene_parameters", "edge_parameters"):
        if isinstance(getattr(model, name), Parameter):
            raise fault(model, f"needs a tuple as its `{name}`. Put a comma after a lone Parameter.")
    try:
        rate_law(model)
    except (TypeError, AttributeError) as error:
        raise fault(
            model,
            f"has a rate law that cannot be read ({error}). `influence` and `rate` take and return SymPy "
            "expressions: use sympy.exp, sympy.Max and the like in place of NumPy, math and `if`, read only "
            "declared parameters, and index the sums, as in sums[0].",
        ) from error


def require_losses(fitting: Fitting) -> None:
    """Asked of a made-up prediction, so that nothing is simulated."""
    objective, trial = fitting.objective, fitting.trial()
    trial = replace(trial, simulate=lambda values: np.repeat(trial.observed[None], values.shape[1], axis=0))
    shape, wanted = np.shape(fitting.losses(trial)), (1, len(fitting.targets), len(objective.goals))
    if shape != wanted:
        raise fault(objective, f"must give losses[individual, target, goal], as {wanted}, and gives {shape}.")


def returned(part: Part, value: Any, kind: type, example: str) -> Any:
    """What the part's `run` gave, if it is of this kind."""
    if not isinstance(value, kind):
        raise fault(
            part, f"gave a {type(value).__name__}. `run` must return a grnopt.{kind.__name__}, as {example}."
        )
    return value


def require_network(network: Any, whose: str, probabilities: bool = False) -> None:
    def require(holds: object, otherwise: str) -> None:
        if not holds:
            raise PluginError(f"The network of {whose} {otherwise}")

    columns = set(network) if isinstance(network, pd.DataFrame) else set()
    require(
        {"regulator", "target"} <= columns and ("score" in columns or columns <= EDGE_LIST),
        "must be a DataFrame with the columns regulator, target, score and sign. grnopt.network_from_matrix "
        "makes one.",
    )
    names = (*network.regulator.unique(), *network.target.unique())
    require(all(isinstance(name, str) for name in names), "must give genes by name, as in data.genes.")
    require(not network.duplicated(["regulator", "target"]).any(), "lists an edge twice.")
    scores = np.asarray(network.get("score", 1), dtype=float)
    require(
        (np.isfinite(scores) & (scores >= 0)).all(),
        "needs scores that are finite and at least 0, which is the score of an absent pair.",
    )
    require(not probabilities or (scores <= 1).all(), "has probabilities that are not between 0 and 1.")
