"""What a fit says: its edges, its curves beside the data, and how far off they are."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from grnopt.data.dataset import Dataset
from grnopt.data.rivals import mean_courses, rivals
from grnopt.engine.fit import Fit
from grnopt.engine.fitting import Fitting
from grnopt.estimation.noise import noise_of
from grnopt.interfaces.findings import Findings
from grnopt.interfaces.network import Network, ranked
from grnopt.results.model import FittedModel


def network_of(fit: Fit) -> Network:
    """The model's edges between different genes, scored by strength, of which the greatest is 1."""
    fitting, timeline = fit.fitting, fit.fitting.experiment.timeline
    system, _ = fitting.system(fitting.space.values)
    levels = fitting.experiment.profiles.proteins(timeline.sample_piece, timeline.sample_share)
    with np.errstate(all="ignore"):
        strength, sign = system.effects(np.maximum(levels, fitting.least))
    names = np.array(system.nodes, dtype=object)
    ends = {"regulator": names[system.edge_regulator], "target": names[system.targets[system.edge_target]]}
    edges = pd.DataFrame(ends | {"score": strength, "sign": sign})
    causes = [name for name, profiles in fitting.experiment.inputs.items() if profiles[0].tie]
    edges = edges[
        ~edges.regulator.isin(causes)
        & ~system.is_self_edge
        & (strength > 0)
        & ~fit.failed[system.edge_target]
    ]
    return ranked(edges.assign(score=edges.score / edges.score.max()))


@dataclass(frozen=True, eq=False)
class Assessment:
    model: FittedModel
    curves: pd.DataFrame
    fit: pd.DataFrame
    findings: Findings


def assess(fit: Fit, data: Dataset) -> Assessment:
    """Errors are root mean squares over the series, as a share of each gene's highest level.

    The rival is the best, over all genes, of a flat line and the other series' mean course, scaled or not.
    """
    fitting, experiment, targets = fit.fitting, fit.fitting.experiment, fit.fitting.layout.targets
    model = FittedModel.of(fit, [series.times for series in data.series])
    data = data.linear().select(experiment.genes)
    observed = np.vstack([series.levels for series in data.series])
    fitted = np.full_like(observed, np.nan)
    fitted[:, targets] = fit.curves[: len(observed)] * experiment.units.levels[targets]
    free = model.run_free()

    counted = experiment.weights[: len(observed), : len(model.genes)] > 0
    mean = np.where(counted, observed, 0).sum(axis=0) / np.maximum(counted.sum(axis=0), 1)

    def error(levels: np.ndarray) -> np.ndarray:
        squares = np.where(counted, (levels - observed) / model.top, 0) ** 2
        return np.sqrt(squares.sum(axis=0) / np.maximum(counted.sum(axis=0), 1))[targets]

    table = pd.DataFrame(fit.losses, columns=list(fitting.objective.goals))
    table.insert(0, "gene", fitting.targets)
    table = table.assign(error=error(fitted), free_running_error=error(free.levels), flat_error=error(mean))
    courses = zip(data.series, mean_courses(data, data.series), strict=True)
    others = [rivals(course, series.levels[0], model.top) for series, course in courses]
    rival = [error(np.where(np.isnan(levels), mean, levels)) for levels in np.concatenate(others, axis=1)]
    table["rival_error"] = min([table.flat_error.to_numpy(), *rival], key=np.sum)

    warnings = [f"Running free, the {str(failure).removeprefix('The ')}" for failure in free.failures[:1]]
    if table.free_running_error.mean() > table.flat_error.mean() and not warnings:
        warnings.append(
            "Running free, the model is further from the data than a flat line. Do not predict with it."
        )
    if table.free_running_error.mean() > table.rival_error.mean() and not warnings:
        warnings.append(
            "Running free, the model is further from each series than the other series' mean course, which "
            "needs no network. Do not trust its predictions."
        )
    if fit.failed.any():
        names = ", ".join(table.gene[fit.failed])
        warnings.append(f"No finite fit was found for {names}. In simulations each keeps its starting level.")
    curves = model.tidy(observed=observed, fitted=fitted, free_running=free.levels)
    # Where the model diverges, the errors of the fit itself stand in for the noise.
    predicted = np.where(counted, np.where(np.isnan(free.levels), fitted, free.levels), np.nan)
    spent = np.zeros(len(experiment.genes))
    spent[targets] = np.bincount(fitting.layout.owner, _in_use(fitting))
    model = replace(model, noise=noise_of(predicted, observed, spent), solvers=free.solvers)
    return Assessment(model, curves, table, Findings(warnings=tuple(warnings)))


def _in_use(fitting: Fitting) -> np.ndarray:
    """For each slot, whether it was fitted and has an effect."""
    layout, used = fitting.layout, fitting.space.free & ~fitting.space.switch
    for name in layout.edge_parameters:
        used[layout.span(name)] &= fitting.space.values[layout.span("on")] > 0
    return used


def history_of(fit: Fit) -> pd.DataFrame | None:
    """The searches' evaluations and best losses, summed at up to 100 generations."""
    histories = [outcome.history for outcome in fit.outcomes.values()]
    if not histories:
        return None
    generations = np.unique(np.geomspace(1, max(map(len, histories)), 100).round().astype(int)) - 1
    total = np.sum([history[np.minimum(generations, len(history) - 1)] for history in histories], axis=0)
    return pd.DataFrame(
        {"generation": generations, "evaluations": total[:, 0].astype(int), "loss": total[:, 2]}
    )
