"""90% intervals for the parameters, given the edges, from the curvature of each target's loss."""

from dataclasses import replace

import numpy as np
from scipy.special import stdtrit

from grnopt.results.model import in_user_units
from grnopt.results.prediction.bands import TAIL
from grnopt.run.posterior.misfit import Misfit
from grnopt.run.posterior.noise import Noise

#: The prior counts this many times wider here than in a fit, so that an interval speaks for the data.
LOOSER = 3.0
#: A logarithmic parameter is determined if its interval spans less than this factor. Another one is if its
#: interval is narrower than its own size, or than this share of its bounds, as about a true 0.
FACTOR, NARROW = 10.0, 0.005
NUDGE = 1e-4


def intervals(misfit: Misfit, noise: Noise, converted: bool) -> np.ndarray:
    """`[slot, lower and upper and determined]`, in the user's units if the model was `converted` to them."""
    space, owner, column = misfit.space, misfit.owner, misfit.column
    slopes = misfit.slopes(misfit.position, misfit.left_over) * noise.weight[:, None]

    # The weights are not quite the noise's, so the covariance is a sandwich: that of `spreading`'s columns.
    prior = np.broadcast_to(np.eye(slopes.shape[1]) / LOOSER, (*slopes.shape[:2], slopes.shape[1]))
    sources = np.concatenate([slopes * (noise.weight * noise.spread)[:, None], prior], axis=2)
    spreading = np.linalg.solve(slopes @ slopes.transpose(0, 2, 1) + prior / LOOSER, sources)
    spreading *= stdtrit(noise.freedom, 1 - TAIL)[:, None, None]
    reach = np.linalg.norm(spreading, axis=2)[owner, column] + 1e-300
    room = np.minimum(np.array([misfit.position - misfit.lower, misfit.upper - misfit.position]) / reach, 1)

    width, bounds = 2 * reach * misfit.scale, (space.upper - space.lower)[space.free]
    most = np.clip(np.abs(space.values[space.free]), NARROW * bounds, bounds / 2)
    determined = np.ones(len(space.values))
    determined[space.free] = width < np.where(space.log[space.free], np.log(FACTOR), most)

    value, log, change = _in_shown_units(misfit, converted)
    covariance = spreading[:, : change.shape[1]] @ spreading[:, : change.shape[1]].transpose(0, 2, 1)
    shift = np.zeros((2, len(value)))
    slots = np.flatnonzero(space.free)[misfit.course < 0]
    variance = np.einsum(
        "sc,scd,sd->s", change[slots], covariance[misfit.fitting.layout.owner[slots]], change[slots]
    )
    shift[:, slots] = np.sqrt(np.maximum(variance, 0)) * (room * [[-1], [1]])[:, misfit.course < 0]
    with np.errstate(over="ignore"):
        ends = np.where(log, value * np.exp(shift * log), value + shift)
    return np.column_stack([*np.where(space.lower >= 0, np.maximum(ends, 0), ends), determined])


def _in_shown_units(misfit: Misfit, converted: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each slot's value, whether it is logarithmic, and its slopes `[slot, column]` on that scale.

    A change of units can mix a target's parameters, as an S-system's orders enter its rate constants.
    """
    fitting, layout, own = misfit.fitting, misfit.fitting.layout, np.flatnonzero(misfit.course < 0)
    probes = np.tile(misfit.position, (misfit.column[own].max(initial=0) + 2, 1))
    probes[misfit.column[own] + 1, own] += NUDGE
    shown = misfit.values(probes)
    for values in shown.T if converted else ():
        system = replace(fitting.system(values)[0], units=fitting.experiment.units)
        system = in_user_units(system, fitting.model)
        names, rows = (
            layout.gene_parameters + layout.edge_parameters,
            (*system.gene_values, *system.edge_values),
        )
        for name, row in zip(names, rows, strict=True):
            values[layout.span(name)] = row
    value, log = shown[:, 0].copy(), misfit.space.log & (shown > 0).all(axis=1)
    shown[log] = np.log(shown[log])
    return value, log, (shown[:, 1:] - shown[:, :1]) / NUDGE
