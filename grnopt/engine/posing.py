"""Pose a fitting problem from a data set and a table of edges."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import psutil

from grnopt.data.dataset import Dataset
from grnopt.data.names import require_known
from grnopt.data.units import Scaling
from grnopt.engine.experiment import Experiment
from grnopt.engine.fitting import Fitting
from grnopt.engine.layout import Layout
from grnopt.engine.profiles import Interpolation
from grnopt.engine.space import Space
from grnopt.engine.steps import STEPS
from grnopt.engine.system import Form
from grnopt.errors import InputError
from grnopt.interfaces.model import Model
from grnopt.interfaces.objective import Objective
from grnopt.interfaces.screen import Drive, Knowledge

#: Fitting every pair is refused past this many edges, which is 500 genes.
MOST_PAIRS = 250_000
#: A fit holds about this many numbers for each sample of each edge and target.
COPIES = 24


def pose(
    data: Dataset,
    model: Model,
    objective: Objective,
    *,
    edges: pd.DataFrame | None = None,
    targets: Sequence[str] | None = None,
    form: Form = "decoupled",
    scaling: Scaling = "max",
    drive: Drive | None = None,
    fit_starts: bool = False,
    steps: int = STEPS,
    interpolation: Interpolation | None = None,
    knowledge: Knowledge | None = None,
) -> Fitting:
    """The problem of fitting `targets` (by default all genes) on `edges` (by default all pairs).

    Each of the data's inputs is a regulator too. Edges that the prior forbids are left out.
    Missing starting levels are always fitted, and with `fit_starts`, which suits noisy data, all are.
    `steps` is the number of kernel steps in a usual sampling interval. `interpolation` draws the curves
    through the data, as SciPy's `CubicSpline` or, by default, `PchipInterpolator` does.
    """
    knowledge = knowledge or Knowledge(data.genes)
    names = pd.Index(data.genes + data.inputs)
    if names.has_duplicates:
        raise InputError(f'"{names[names.duplicated()][0]}" names both a gene and an input. Rename one.')
    require_known(targets or (), data.genes, "the targets")
    fitted = np.arange(len(data.genes)) if targets is None else np.unique(names.get_indexer(targets))
    if edges is None:
        regulators = np.unique(names.get_indexer([*knowledge.regulators, *data.inputs]))
        regulators = regulators[regulators >= 0]
        _refuse_dense(len(regulators), len(fitted))
        pairs = np.column_stack([np.repeat(fitted, len(regulators)), np.tile(regulators, len(fitted))])
        pairs = pairs[pairs[:, 0] != pairs[:, 1]]
    else:
        require_known(edges.regulator, names, "the edges")
        require_known(edges.target, data.genes, "the edges")
        pairs = np.column_stack([names.get_indexer(edges.target), names.get_indexer(edges.regulator)])
        pairs = pairs[np.isin(pairs[:, 0], fitted)]
    if knowledge.prior is not None:
        barred = knowledge.prior[knowledge.prior.rule == "forbidden"]
        barred = barred[barred.regulator.isin(names)]
        codes = names.get_indexer(barred.target) * len(names) + names.get_indexer(barred.regulator)
        pairs = pairs[~np.isin(pairs[:, 0] * len(names) + pairs[:, 1], codes)]
    if model.self_edge:
        pairs = np.vstack([pairs, np.column_stack([fitted, fitted])])
    pairs = np.unique(pairs, axis=0)
    _refuse_oversized(len(data.samples), len(pairs) + len(names))

    experiment = Experiment.of(data.linear(), scaling, drive or Drive(), interpolation)
    layout = Layout(
        nodes=experiment.nodes,
        courses=experiment.courses,
        targets=fitted,
        edge_regulator=pairs[:, 1],
        edge_target=np.searchsorted(fitted, pairs[:, 0]),
        gene_parameters=tuple(parameter.name for parameter in model.gene_parameters),
        edge_parameters=tuple(parameter.name for parameter in model.edge_parameters),
    )
    space = Space.of(model, objective, experiment, layout, fit_starts and form != "integral")
    return Fitting(model, objective, knowledge, experiment, layout, space, form, steps)


def _refuse_dense(regulators: int, targets: int) -> None:
    if regulators * targets > MOST_PAIRS:
        raise InputError(
            f"A model of all pairs of {regulators:,} regulators and {targets:,} targets is past the limit of "
            f"{MOST_PAIRS:,} edges. Narrow them with --screen, --network, --regulators or --genes."
        )


def _refuse_oversized(samples: int, columns: int) -> None:
    needed, present = 8 * COPIES * samples * columns, psutil.virtual_memory().total
    if needed > present:
        raise InputError(
            f"The fit needs about {needed / 1e9:.0f} GB of memory, and there are {present / 1e9:.0f} GB. "
            "Choose fewer --genes or --series, or pass --no-fit for the network alone."
        )
