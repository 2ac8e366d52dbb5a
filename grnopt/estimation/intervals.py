"""90% intervals for the parameters, given the edges, from the curvature of each target's loss.

    covariance = inverse(H) (J'W V W J + prior) inverse(H),    H = J'WJ + prior

This is the sandwich estimator (White 1980, Econometrica 48:817), since the weights W are not quite the
inverse of the errors' variance V.
"""

from dataclasses import replace

import numpy as np
from scipy.special import stdtrit

from grnopt.engine.conversion import in_user_units
from grnopt.engine.fitting import Fitting
from grnopt.estimation.least_squares import inverted
from grnopt.estimation.posterior import Misfit

#: The share that an interval or a band leaves out on each side.
TAIL = 0.05
#: The prior counts this many times wider here than in a fit, so that an interval speaks for the data.
LOOSER = 3.0
#: A logarithmic parameter is determined if its interval spans less than this factor. Another one is if its
#: interval is narrower than its own size, which counts as within these multiples of its prior's spread.
FACTOR, NARROW, WIDE = 10.0, 0.05, 5.0
NUDGE = 1e-4


def intervals(fitting: Fitting, misfit: Misfit, converted: bool) -> np.ndarray:
    """`[lower and upper and determined, parameter]`, in the user's units if the model is `converted`."""
    posterior, position = misfit.posterior(fitting), fitting.encode(fitting.values)
    problem, (variables, part, column, probe, block) = posterior.problem, posterior.columns
    # From here on, each variable is in units of its prior's spread.
    scale = posterior.scale
    slopes = posterior.jacobian(position[None])[0][0] * posterior.padded(scale)[..., None]
    prior = np.eye(slopes.shape[1]) / LOOSER**2
    inverse = inverted(slopes @ slopes.swapaxes(1, 2) + prior)
    slopes *= (misfit.spread / misfit.noise.scale).T[:, None]
    covariance = inverse @ (slopes @ slopes.swapaxes(1, 2) + prior) @ inverse
    covariance *= stdtrit(misfit.noise.samples, 1 - TAIL)[:, None, None] ** 2
    reach = np.sqrt(np.maximum(covariance[part, column, column], 0)) * scale + 1e-300
    room = np.clip(np.array([position - problem.lower, problem.upper - position])[:, variables] / reach, 0, 1)

    rows, determined = np.flatnonzero(fitting.free)[variables], np.ones(len(fitting.values))
    most = np.clip(np.abs(fitting.values[rows]), NARROW * scale, WIDE * scale)
    determined[rows] = 2 * reach < np.where(fitting.logarithmic[rows], np.log(FACTOR), most)

    # A change of units can mix a target's parameters, as an S-system's orders enter its rate constants.
    own = block < 0
    probes = np.tile(position, (probe[own].max(initial=0) + 2, 1))
    probes[probe[own] + 1, variables[own]] += NUDGE * scale[own]
    value, log, change = _shown(fitting, fitting.space.decode(probes), converted)
    columns = np.zeros((problem.parts, change.shape[1]), dtype=int)
    columns[part[own], probe[own]] = column[own]
    among_own = covariance[np.arange(problem.parts)[:, None, None], columns[:, :, None], columns[:, None]]
    variance = np.einsum("sc,scd,sd->s", change[rows[own]], among_own[part[own]], change[rows[own]])
    shift = np.zeros((2, len(value)))
    shift[:, rows[own]] = np.sqrt(np.maximum(variance, 0)) * (room * [[-1], [1]])[:, own]
    with np.errstate(over="ignore"):
        ends = np.where(log, value * np.exp(shift * log), value + shift)
    return np.vstack([np.where(fitting.lower >= 0, np.maximum(ends, 0), ends), determined])


def _shown(
    fitting: Fitting, probes: np.ndarray, converted: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each value, whether it is logarithmic, and its slopes `[parameter, probe]` on that scale."""
    layout = fitting.layout
    for values in probes.T if converted else ():
        system = replace(fitting.system(values)[0], units=fitting.experiment.units)
        system = in_user_units(system, fitting.model)
        names = layout.gene_parameters + layout.edge_parameters
        for name, row in zip(names, (*system.gene_values, *system.edge_values), strict=True):
            values[layout.span(name)] = row
    value, log = probes[:, 0].copy(), fitting.logarithmic & (probes > 0).all(axis=1)
    probes[log] = np.log(probes[log])
    return value, log, (probes[:, 1:] - probes[:, :1]) / NUDGE
