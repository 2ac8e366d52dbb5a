"""What knocking out each main regulator would do, all in one solve, so that every result can show it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from grnopt.results.model import FittedModel
from grnopt.results.prediction.bands import change_band
from grnopt.results.prediction.interventions import ACTIVITY, mutated
from grnopt.results.prediction.simulation import most_changed

COLUMNS = [
    "regulator",
    "series",
    "time",
    "gene",
    "value",
    "unperturbed",
    "change",
    "change_lower",
    "change_upper",
]
#: The solver's tolerances, which suit a picture's lines and its bands.
COARSE, ROUGH = 1e-4, 1e-3


def knockout_effects(
    model: FittedModel, regulators: Sequence[str] | None = None, *, count: int = 8, genes: int = 8
) -> pd.DataFrame:
    """The courses of the `genes` that each knockout changes most, the largest change first.

    By default the regulators are the user's inputs, then the `count` others that have the most targets.
    Each is knocked out in the series in which it is highest. The change's 90% band is NaN without an
    ensemble. A knockout under which the model diverges has no rows.
    """
    nodes = _nodes_by_regulator(model)
    chosen = _main(model, nodes, count) if regulators is None else [r for r in regulators if r in nodes]
    if not chosen:
        return pd.DataFrame(columns=COLUMNS)
    rows = _highest_in(model, [nodes[name][-1] for name in chosen])
    controls, control_of = np.unique(rows, return_inverse=True)
    batch = model.of_series([*rows, *controls])
    for course, name in enumerate(chosen):
        batch = mutated(batch, dict.fromkeys(nodes[name], 0.0), [course])
    first = np.cumsum([0, *map(len, batch.times)])
    pairs = [(course, len(chosen) + control) for course, control in enumerate(control_of)]

    def run(variant: FittedModel, tolerance: float = COARSE) -> list[np.ndarray]:
        """For each regulator: `[knocked out and control, time, gene]`."""
        levels = np.split(variant.run_free(tolerance).levels, first[1:-1])
        return [np.array([levels[course], levels[control]]) for course, control in pairs]

    courses, shown = run(batch), []
    for name, (value, usual) in zip(chosen, courses, strict=True):
        change = (value - usual) / model.top * np.isfinite(value - usual).all()
        change[:, np.isin(model.genes, nodes[name])] = 0.0
        shown.append(most_changed(change, genes)[1])
    needed = np.concatenate(shown)
    members = []
    for member in model.ensemble if len(needed) else ():
        found = run(replace(batch, system=member.upstream(needed)), ROUGH)
        members.append([np.subtract(*pair[..., columns]) for pair, columns in zip(found, shown, strict=True)])

    tables = []
    for k, (name, columns) in enumerate(zip(chosen, shown, strict=True)):
        (value, usual), times = courses[k][..., columns], batch.times[k]
        ends = np.full((2, *value.shape), np.nan)
        if members:
            ends[:] = change_band(value - usual, np.array([changes[k] for changes in members]))
        labels = np.array(model.genes, dtype=object)[columns].repeat(len(times))
        keys = name, batch.conditions.names[k], np.tile(times, len(columns)), labels
        numbers = (array.T.ravel() for array in (value, usual, value - usual, *ends))
        tables.append(pd.DataFrame(dict(zip(COLUMNS, (*keys, *numbers), strict=True))))
    return pd.concat(tables, ignore_index=True)


def _nodes_by_regulator(model: FittedModel) -> dict[str, list[str]]:
    """What a knockout of each regulator takes away: its gene, its activity, or the user's input."""
    nodes, estimated = {gene: [gene] for gene in model.genes}, set(model.estimated)
    for name in model.inputs:
        regulator = name.removesuffix(ACTIVITY.format("")) if name in estimated else name
        if name != regulator or name not in estimated:
            nodes.setdefault(regulator, []).append(name)
    return nodes


def _main(model: FittedModel, nodes: dict[str, list[str]], count: int) -> list[str]:
    system = model.system
    edges = np.bincount(system.edge_regulator[~system.is_self_edge], minlength=len(system.nodes))
    targets = dict(zip(system.nodes, edges, strict=True))
    reach = {name: sum(targets[node] for node in own) for name, own in nodes.items()}
    ranking = sorted(filter(reach.get, reach), key=lambda name: -reach[name])
    return [name for name in ranking if name in model.inputs] + [n for n in ranking if n not in model.inputs][
        :count
    ]


def _highest_in(model: FittedModel, nodes: list[str]) -> list[int]:
    """For each node, the series in which it is highest on average, among those with the fewest mutations."""
    needed = replace(model, system=model.system.upstream(np.flatnonzero(np.isin(model.system.nodes, nodes))))
    levels = np.split(needed.run_free(COARSE).levels, np.cumsum(list(map(len, model.times)))[:-1])
    mutations, rows = (model.conditions.shares != 1).sum(axis=1), []
    for node in nodes:
        if node in model.inputs:
            means = [p.mean(t[:1], t[-1:])[0] for p, t in zip(model.inputs[node], model.times, strict=True)]
        else:
            means = [course[:, model.genes.index(node)].mean() for course in levels]
        usual = np.nan_to_num(means)
        rows.append(int(np.lexsort((usual, -mutations, usual > 0))[-1]))
    return rows
