"""Thomas and Jin's two goals: the squared error of the same parameters, activating and repressing."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from grnopt import Caption, Findings, Fit, Objective, Trial
from grnopt_nsga2.fronts import WHOLE, draw_fronts, front_of

#: The edge switch that a model needs for its signs to be split.
SIGN = "activates"
SHARED_SIGNS = (
    "sign-split gave all of a gene's regulators the same sign. "
    "The method hill-nsga2, with its refinement, finds each one's own."
)


def squared_errors(trial: Trial) -> np.ndarray:
    """`errors[individual, target]`, in which a sample counts in proportion to its replicates."""
    residuals = trial.predict()
    residuals -= trial.observed
    residuals *= residuals
    return np.einsum("ist,st->it", residuals, trial.weights)


@dataclass(frozen=True)
class SignSplit(Objective):
    """The squared error with every edge activating, and with every edge repressing, as two goals."""

    name = "sign-split"
    procedure = (
        "The squared errors with all edges activating, and with all repressing, were minimised as two "
        "objectives."
    )
    goals = ("activating", "repressing")
    controls = (SIGN,)

    def losses(self, trial: Trial) -> np.ndarray:
        losses = np.empty((len(trial), trial.observed.shape[1], 2))
        for goal, activates in enumerate((1.0, 0.0)):
            losses[..., goal] = squared_errors(trial.pinned(activates=activates))
        return losses

    def choose(self, trial: Trial, losses: np.ndarray) -> Trial:
        """Each gene takes its own lowest error, of either sign, from anywhere on the front."""
        front = front_of(losses.sum(axis=1))
        individuals = front[losses[front].min(axis=2).argmin(axis=0)]
        own = losses[individuals, np.arange(len(individuals))]
        return trial.spliced(individuals).pinned(activates=trial.of_edges(own[:, 0] <= own[:, 1]))

    def findings(self, fit: Fit) -> Findings:
        rows = [
            (target, *losses)
            for target, outcome in fit.outcomes.items()
            for losses in outcome.state.losses[front_of(outcome.state.losses)]
        ]
        table = pd.DataFrame(rows, columns=["target", *self.goals])
        table["chosen"] = table[list(self.goals)].min(axis=1).groupby(table.target).rank(method="first") == 1
        # One search of all genes has no one chosen point.
        table["chosen"] &= table.target != WHOLE
        return Findings(
            warnings=(SHARED_SIGNS,) if fit.fitting.edges.target.duplicated().any() else (),
            tables={"front": table},
            figures={"front": partial(draw_fronts, table, *self.goals)},
            captions={
                "front": Caption(
                    "Each gene's fit as activated and as repressed",
                    "Each point is one set of parameters, with its squared error if the edges activate and "
                    "if they repress. No other set is better on both. A ring marks the chosen one.",
                )
            },
        )
