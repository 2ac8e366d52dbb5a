"""Steady states that were measured in another unit than the series, or loaded unevenly."""

from dataclasses import replace

import numpy as np
import pandas as pd

from grnopt.corrections.corrected import Corrected, divided
from grnopt.corrections.gains import NEGLIGIBLE, Ratio, about_middle, differ
from grnopt.corrections.logarithms import LEAST_GENES, Logarithms, stacked
from grnopt.data.dataset import Dataset
from grnopt.data.robust import mean, median, spread

#: The median of this many mutants is the wild type.
SEVERAL = 5


def convert_steady_states(data: Dataset) -> Corrected:
    """Knockouts, knockdowns and other states each come from a table of their own, and so may their units."""
    if not data.steady or len(data.genes) < LEAST_GENES:
        return Corrected(data)
    logs, done = Logarithms.of(data), Corrected(data)
    left = np.array([min(state.perturbation.values(), default=1) for state in data.steady])
    kinds = np.select([left == 0, left != 1], ["knockouts", "other mutants"], "steady states")
    shifts = np.zeros(logs.steady.shape)
    for kind in np.unique(kinds):
        states, names = (
            logs.steady[kinds == kind],
            [state.name for state in np.array(data.steady)[kinds == kind]],
        )
        loading = _loading(states, logs.noise)
        unit = _unit(states - loading[:, None], logs, mutants=kind != "steady states")
        shifts[kinds == kind] = loading[:, None] + unit
        factors = np.exp(loading + np.median(unit))
        if unit.any():
            how = "a factor for each gene" if unit.size > 1 else f"a factor of {np.exp(-unit):.3g}"
            note = f"Brought the {kind} to the unit of the series, with {how}."
        elif loading.any():
            note = (
                f"Corrected the {kind}' loading, by factors from {factors.min():.2f} to {factors.max():.2f}."
            )
        else:
            continue
        correction = "unit" if unit.any() else "loading"
        rows = pd.DataFrame({"correction": correction, "sample": names, "factor": factors})
        done += Corrected(data, (note,), rows=(rows,))
    if not done.notes:
        return done
    pairs = zip(data.steady, shifts, strict=True)
    steady = tuple(replace(state, levels=divided(data, state.levels, by)) for state, by in pairs)
    return replace(done, data=replace(data, steady=steady))


def _loading(states: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """Each state's log factor against the others, where its genes agree on one."""
    loading = np.zeros(len(states))
    if len(states) >= SEVERAL:
        ratio = Ratio.of(states - median(states - median(states - median(states), 1)[:, None]), noise)
        shifts, errors = ratio.shift[ratio.agreed], ratio.error[ratio.agreed]
        # Loading touches every sample. A few states that stand apart are a mutation's wide effects.
        if (
            len(shifts) >= SEVERAL
            and spread(shifts / errors) > 1.5
            and differ(shifts, errors, len(shifts) - 1)
        ):
            loading = about_middle(ratio.shift / (1 + ratio.error**2 / np.var(shifts)))
    return loading


def _unit(states: np.ndarray, logs: Logarithms, *, mutants: bool) -> np.ndarray:
    """The log factor, one or `[gene]`, from the series, where they are most alike, to the states."""
    usual, courses = median(states), stacked(logs.levels)
    ends = np.array([[levels[0], mean(levels[-1 - len(levels) // 5 :])] for levels in logs.levels])
    middles = median(ends)
    differences = usual - np.vstack([middles, median(courses), *ends])
    ratio = Ratio.of(differences, np.sqrt(2) * logs.noise)
    widths = np.nan_to_num(spread(differences - ratio.shift[:, None], 1), nan=np.inf)
    # What all the series share is measured better than any one of them.
    best = (widths[:3] if ratio.agreed[:3].any() else widths).argmin()
    shift, margin = ratio.shift[best], 3 * logs.noise
    low, high = np.fmin.reduce(courses) - margin, np.fmax.reduce(courses) + margin

    def strangers(levels: np.ndarray) -> float:
        """The share of the genes that lie where no series ever went."""
        return float(mean(np.where(np.isnan(levels + low), np.nan, (levels < low) | (levels > high))))

    # The series say where rest is, at whichever of their ends they are more alike.
    apart = [spread((ends[:, at] - middles[at]).ravel()) for at in (0, 1)]
    rest = int(apart[0] > 2 * apart[1])
    scatter = np.fmax.reduce([median(spread(states - usual)), np.median(logs.noise), apart[rest]])
    if mutants and len(states) >= SEVERAL and widths.min() > 1.5 * scatter and strangers(usual - shift) > 0.1:
        return np.where(np.isnan(differences[rest]), shift, differences[rest])
    # A series that passes through the same state, with no factor, shows that the units are the same.
    passed = np.fmin.reduce(spread(usual - courses, 1)) <= widths[best] + NEGLIGIBLE / 2
    clear = ratio.agreed[best] and abs(shift) > 3 * ratio.error[best] + NEGLIGIBLE
    far = abs(shift) > 3 * widths[best] and strangers(usual) > 0.9
    return np.array(shift if (clear and not passed) or far else 0.0)
