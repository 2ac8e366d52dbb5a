"""Run a scenario: through time or to rest, beside its control or not, and with or without bands."""

from dataclasses import replace
from numbers import Integral

import numpy as np
import pandas as pd

from grnopt.errors import InputError
from grnopt.results.model import FittedModel
from grnopt.results.prediction.bands import band, change_band, member_levels
from grnopt.results.prediction.rest import levels_of, settled
from grnopt.results.prediction.scenario import Scenario, Staged

#: A change of less than this share of a gene's top level is the solver's error.
UNCHANGED = 1e-4


def simulate(
    scenario: Scenario, staged: Staged, *, bands: bool, changes: bool, top: int | None
) -> pd.DataFrame:
    if bands and not staged.model.ensemble:
        raise InputError(
            "This result has no ensemble for bands: its time limit passed, or a gene has too many "
            "parameters. Run again with more time, or with a --screen."
        )
    if not (top is None or (isinstance(top, Integral) and top >= 1)):
        raise InputError(f"--top is {top!r}. Give a whole number from 1 up.")
    wanted = [np.array([np.inf])] * len(staged.wanted) if scenario.steady else staged.wanted
    model, kept, value = _run(staged.model, wanted)
    columns = {"value": value}
    if bands:
        members = member_levels(model, kept, measured_start=scenario.start is not None)
        columns["lower"], columns["upper"] = band(model, kept, value, members)
    if changes or top:
        control, kept, usual = _run(staged.control, wanted)
        change = np.where(np.abs(value - usual) > UNCHANGED / 100 * model.top, value - usual, 0.0)
        columns |= {"unperturbed": usual, "change": change}
        if bands:
            others = member_levels(control, kept, measured_start=scenario.start is not None)
            columns["change_lower"], columns["change_upper"] = change_band(change, members - others)
    table = replace(model, times=tuple(wanted)).tidy(**columns)
    if top:
        sample, gene = most_changed(change / model.top, top)
        return table.iloc[sample * len(model.genes) + gene].reset_index(drop=True)
    return table


def most_changed(change: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The sample and gene of each gene's largest `change[sample, gene]`, for the largest of those."""
    size = np.abs(np.nan_to_num(change))
    genes = np.argsort(-size.max(axis=0), kind="stable")[:count]
    genes = genes[size[:, genes].max(axis=0) > UNCHANGED]
    return size[:, genes].argmax(axis=0), genes


def _run(model: FittedModel, wanted: list[np.ndarray]) -> tuple[FittedModel, np.ndarray, np.ndarray]:
    """The model with the times that it ran through, which of those are wanted, and its levels there."""
    if np.isinf(wanted[0][0]):
        model, levels = settled(model)
        wanted = [times[-1:] for times in model.times]
    else:
        levels = levels_of(model)
    kept = np.concatenate(list(map(np.isin, model.times, wanted)))
    return model, kept, levels[kept]
