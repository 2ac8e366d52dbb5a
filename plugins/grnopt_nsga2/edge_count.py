"""Fit against the number of edges, for any model: each edge has a switch, and fewer that are on is better."""

from dataclasses import dataclass, replace
from functools import partial, reduce

import numpy as np
import pandas as pd

from grnopt import DIVERGED, Caption, Findings, Fit, Fitting, Objective, Outcome, Trial, option
from grnopt_nsga2.fronts import WHOLE, draw_fronts, front_of
from grnopt_nsga2.sign_split import squared_errors


@dataclass(frozen=True)
class EdgeCount(Objective):
    """The squared error and the number of edges, as two goals. The result holds the whole front."""

    name = "edge-count"
    procedure = "The squared error and the number of edges were minimised as two objectives."
    goals = ("loss", "edges")
    switches_edges = True

    most: int | None = option(
        None, "in place of the knee, take each search's best fit with at most this many edges", ge=0
    )

    def residuals(self, trial: Trial) -> np.ndarray:
        """Those of the first goal."""
        return (trial.predict() - trial.observed) * np.sqrt(trial.weights)

    def losses(self, trial: Trial) -> np.ndarray:
        errors = squared_errors(trial)
        # Few edges must not keep a model that diverged on the front.
        return np.stack([errors, np.where(errors < DIVERGED, trial.per_target(trial["on"]), np.nan)], axis=2)

    def choose(self, trial: Trial, losses: np.ndarray) -> Trial:
        totals = losses.sum(axis=1)
        front = front_of(totals)[::-1]
        errors, edges = totals[front].T
        point = knee(edges, errors) if self.most is None else max((edges <= self.most).sum() - 1, 0)
        return trial.spliced(np.full(losses.shape[1], front[point]))

    def findings(self, fit: Fit) -> Findings:
        table = _fronts(replace(fit.fitting, objective=self), dict(fit.outcomes))
        if WHOLE not in fit.outcomes and len(table):
            table = pd.concat([_combined(table), table], ignore_index=True)
        if table.empty:
            return Findings()
        pick = "knee" if self.most is None else f"best point with at most {self.most} edges"
        return Findings(
            notes=(
                f"The model takes the {pick} of each front of fit against edges. front.tsv has them all.",
            ),
            tables={"front": table},
            figures={"front": partial(draw_fronts, table, "edges", "loss")},
            captions={
                "front": Caption(
                    "What each further edge gains",
                    "The least squared error (loss) that the search found with each number of edges. A ring "
                    "marks the model that was chosen.",
                )
            },
        )


def knee(edges: np.ndarray, errors: np.ndarray) -> int:
    """The point farthest below the chord of a front, in order of edges, with its errors in logarithms.

    The chord ends one edge past the front, where nothing more was gained, so the last point can be the
    knee. It falls by at least a factor of e, so that a nearly flat front has its knee at its first point.
    """
    height = np.log(errors + 1e-12)
    fall = max(height[0] - height[-1], 1.0) / (edges[-1] - edges[0] + 1)
    return int(np.argmin(height + fall * edges))


def _fronts(fitting: Fitting, outcomes: dict[str, Outcome]) -> pd.DataFrame:
    """A row for each point of each search's front, with its loss from the reference solver."""
    whole = WHOLE in outcomes
    parts = {WHOLE: fitting} if whole else dict(zip(fitting.targets, fitting.split(), strict=True))
    fronts = {}
    for target, part in parts.items():
        state = outcomes[target].state
        fronts[target] = [part.at(point) for point in state.positions[front_of(state.losses)[::-1]]]

    rows = []
    for k in range(max(map(len, fronts.values()))):
        # One solve serves the k-th point of every front.
        points = [front[min(k, len(front) - 1)] for front in fronts.values()]
        losses = Fit(points[0] if whole else fitting.joined(points)).losses[:, 0]
        for target, point, loss in zip(parts, points, [losses.sum()] if whole else losses, strict=True):
            if k < len(fronts[target]) and loss < DIVERGED:
                on = point.edges[point.on]
                names = on.regulator + " → " + on.target if whole else on.regulator
                chosen = len(on) == parts[target].on.sum()
                rows.append((target, len(on), loss, chosen, ", ".join(names)))
    table = pd.DataFrame(rows, columns=["target", "edges", "loss", "chosen", "regulators"])
    return table.sort_values(["target", "edges"], ignore_index=True)


def _combined(fronts: pd.DataFrame) -> pd.DataFrame:
    """The whole network's front: for each number of edges, the best way to share them among the genes."""

    def add(least: np.ndarray, front: pd.DataFrame) -> np.ndarray:
        longer = np.full(len(least) + front.edges.max(), np.inf)
        for edges, loss in zip(front.edges, front.loss, strict=True):
            window = longer[edges : edges + len(least)]
            np.minimum(window, least + loss, out=window)
        return longer

    least = reduce(add, (front for _, front in fronts.groupby("target")), np.zeros(1))
    edges = np.flatnonzero(least < np.minimum.accumulate(np.r_[np.inf, least[:-1]]))
    return pd.DataFrame(
        {"target": WHOLE, "edges": edges, "loss": least[edges], "chosen": False, "regulators": ""}
    )
