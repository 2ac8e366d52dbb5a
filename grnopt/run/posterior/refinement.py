"""From a best fit to one that predicts well.

Least squares drives whatever the data leaves open to its bounds, where a knockout then makes it matter.
Here it falls back on the model's guess. Mutants also show edges that act only far from the usual levels.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from grnopt.engine.fitting import Fitting
from grnopt.run.context import Context
from grnopt.run.posterior.descent import descend
from grnopt.run.posterior.edges import active_edges, among, rewired
from grnopt.run.posterior.misfit import BLOCK, Misfit, rows_of
from grnopt.run.posterior.noise import Noise

STEPS = 8
#: A target may gain an edge in each round.
ROUNDS = 3
#: That must lower its loss by twice the logarithm of the number of pairs on offer, and by at least this.
EVIDENCE = 9.0


@dataclass(frozen=True, eq=False)
class _Shrunk:
    """`values[slot]`, `loss[target]`, and `[target, row]` the `weight` and the weighted data less model."""

    values: np.ndarray
    loss: np.ndarray
    weight: np.ndarray
    unexplained: np.ndarray


def refined(fitting: Fitting, context: Context, *, add_edges: bool) -> Fitting:
    """Shrink the parameters and, if asked, add the edges that mutants call for."""
    fitting = rewired(fitting, active_edges(fitting))
    tried, allowed = fitting.layout.edges, pd.Index(fitting.layout.genes).isin(fitting.knowledge.regulators)
    mutated = np.flatnonzero((fitting.experiment.shares != 1).any(axis=0) & allowed)
    evidence = max(EVIDENCE, 2 * np.log(1 + len(mutated) * len(fitting.targets)))
    for _ in range(ROUNDS if add_edges and len(mutated) else 0):
        # Edges are proposed before the parameters can bend to make up for their lack.
        _, now = _shrunk(fitting, context, steps=0)
        new = _candidates(fitting, mutated, now.unexplained / evidence**0.5, tried)
        if new.empty or context.out_of_time():
            break
        edges, tried = fitting.layout.edges, pd.concat([tried, new])
        wider, trial = _shrunk(rewired(fitting, pd.concat([edges, new])), context, now.weight)
        narrow, rival = _shrunk(fitting, context, now.weight)
        better = (rival.loss - trial.loss > evidence) & np.isin(fitting.targets, new.target)
        values = rewired(narrow, wider.layout.edges).space.values
        wider = wider.with_values(np.where(better[wider.layout.owner], trial.values, values))
        kept = new[better[pd.Index(fitting.targets).get_indexer(new.target)]]
        fitting = rewired(wider, pd.concat([edges, kept]))
    return _shrunk(fitting, context)[0]


def _shrunk(
    fitting: Fitting, context: Context, weight: np.ndarray | None = None, steps: int = STEPS
) -> tuple[Fitting, _Shrunk]:
    """Without a `weight`, the noise is judged from the present errors."""
    parts = fitting.split(BLOCK)
    tasks = [
        (part, None if weight is None else weight[k * BLOCK : (k + 1) * BLOCK], steps)
        for k, part in enumerate(parts)
    ]
    found = context.map(_shrink, tasks, "Refining", threads=True, hurried=_stay)
    fitting = fitting.joined([part.with_values(each.values) for part, each in zip(parts, found, strict=True)])
    rest = (
        np.concatenate([getattr(each, name) for each in found]) for name in ("loss", "weight", "unexplained")
    )
    return fitting, _Shrunk(fitting.space.values, *rest)


def _shrink(task: tuple[Fitting, np.ndarray | None, int]) -> _Shrunk:
    fitting, weight, steps = task
    misfit = Misfit(fitting)
    weight = Noise.of(misfit).weight if weight is None else weight
    values, loss, errors = descend(misfit, weight, steps)
    return _Shrunk(values, loss, weight, -errors * weight)


def _stay(task: tuple[Fitting, np.ndarray | None, int]) -> _Shrunk:
    return _shrink((task[0], task[1], 0))


def _candidates(
    fitting: Fitting, mutated: np.ndarray, unexplained: np.ndarray, tried: pd.DataFrame
) -> pd.DataFrame:
    """For each target, the edge from the mutated gene whose `unexplained` effect is greatest, if above 1."""
    experiment, prior = fitting.experiment, fitting.knowledge.prior
    names = np.array(fitting.layout.genes, dtype=object)
    change = experiment.shares[:, mutated][experiment.timeline.sample_course[rows_of(experiment)]] - 1
    effect = unexplained @ change / np.linalg.norm(change, axis=0)
    target, regulator = np.nonzero(np.abs(effect) > 1)
    edges = pd.DataFrame(
        {
            "regulator": names[mutated[regulator]],
            "target": names[fitting.layout.targets[target]],
            "sign": effect[target, regulator],
        }
    )
    if prior is not None:
        tried = pd.concat([tried, prior[prior.rule == "forbidden"]])
    edges = edges[(edges.regulator != edges.target) & ~among(edges, tried)]
    return edges.sort_values("sign", key=np.abs, kind="stable").drop_duplicates("target", keep="last")
