"""One target's errors, noise and prior, for many sets of parameters and edges at once."""

from dataclasses import dataclass, replace

import numpy as np

from grnopt.engine.fitting import Fitting
from grnopt.engine.law import ON, START, STIMULUS, rate_law
from grnopt.engine.space import Space

#: A parameter's prior is normal about the model's guess, and this many standard deviations span its bounds.
PRIOR_SPAN = 5.0
#: As shares of a gene's top level: the least noise, and what is assumed where too few samples are left over.
LEAST_NOISE, ASSUMED_NOISE = 1e-4, 0.1
LEAST_FREEDOM = 3
#: A steady state's error is its rate over its pull back to rest, which counts as at least this per interval.
LEAST_PULL = 0.02
WILD = 1e6


@dataclass(frozen=True, eq=False)
class Noise:
    """For each row of errors: its `weight` in a fit, and its `usual` and its own `spread`.

    A spread is the standard deviation that independent errors would need to be as misleading.
    """

    weight: np.ndarray
    usual: np.ndarray
    spread: np.ndarray
    freedom: int


class Target:
    """A decoupled fitting of one target. Its variables are the smooth free parameters, in units of their
    priors' standard deviations, and `on[individual, edge]` says which edges an individual has.
    """

    def __init__(self, fitting: Fitting) -> None:
        layout, experiment = fitting.layout, fitting.experiment
        self.fitting, self.law, self.gene = fitting, rate_law(fitting.model), layout.targets[0]
        self.series, self.series_slots = _series_only(fitting)
        self.space = space = replace(fitting.space, free=fitting.space.free & ~fitting.space.switch)
        guess = Space.of(fitting.model, fitting.objective, experiment, layout, fit_starts=False).values
        bounded = space.encode(np.array([space.lower, space.upper, space.values, guess]))
        self.scale = np.maximum(bounded[1] - bounded[0], 1e-12) / PRIOR_SPAN
        self.lower, self.upper, self.position, self.guess = bounded / self.scale
        self.on = space.values[layout.span(ON)] > 0

        edge, of_series = np.full(len(space.values), -1), np.zeros(len(space.values), dtype=bool)
        for name in layout.edge_parameters:
            edge[layout.span(name)] = np.arange(len(self.on))
        of_series[layout.span(START)] = of_series[layout.span(STIMULUS)] = True
        #: Each variable's edge, or -1, and whether it belongs to one series and not to the model.
        self.edge, self.of_series = edge[space.free], of_series[space.free]

        samples = len(self.series.experiment.observed)
        weights, observed = experiment.weights[:, self.gene], experiment.observed[:, self.gene]
        self.measured, resting = (
            np.flatnonzero(weights[:samples]),
            samples + np.flatnonzero(weights[samples:]),
        )
        self.observed = observed[self.measured]
        self.root_counts = np.sqrt(weights[np.concatenate([self.measured, resting])])
        self.at_rest = np.maximum(experiment.start[experiment.timeline.sample_course[resting]], fitting.least)

    def variables(self, on: np.ndarray) -> np.ndarray:
        """`[individual, variable]`: whether it has any effect with these edges."""
        return np.column_stack([on, np.ones(len(on), dtype=bool)])[:, self.edge]

    def values(self, positions: np.ndarray, on: np.ndarray) -> np.ndarray:
        """`values[slot, individual]`."""
        values = self.space.decode(positions * self.scale)
        values[self.fitting.layout.span(ON)] = on.T
        return values

    def errors(self, positions: np.ndarray, on: np.ndarray) -> np.ndarray:
        """Model less data, `[individual, row]`: the series' samples, then the steady states."""
        with np.errstate(all="ignore"):
            values = self.values(positions, on)
            trial = replace(self.series.trial(), values=values[self.series_slots])
            errors = trial.predict()[:, self.measured, 0] - self.observed
            if len(self.at_rest):
                errors = np.hstack([errors, self._distance_from_rest(values, on)])
            return np.fmax(np.fmin(errors * self.root_counts, WILD), -WILD)

    def noise(self, position: np.ndarray, on: np.ndarray) -> Noise:
        """What the errors of one individual say of the noise.

        Errors persist along a series, so that its samples are worth fewer independent ones. In a fit, a
        steady state counts as much as a whole series: each is one experiment.
        """
        errors, top = self.errors(position[None], on[None])[0], self.fitting.experiment.top[self.gene]
        count = len(self.measured)
        left_over = len(errors) - int(self.variables(on[None]).sum())
        freedom = max(left_over, LEAST_FREEDOM)
        squares = (
            errors**2 * len(errors) + (freedom - max(left_over, 0)) * (ASSUMED_NOISE * top) ** 2
        ) / freedom
        squares += (LEAST_NOISE * top) ** 2

        follows = np.diff(self.fitting.experiment.timeline.sample_course[self.measured]) == 0
        moving, overall = errors[:count], squares.sum() / max(len(squares), 1)
        kept = np.clip((moving[1:] * moving[:-1]) @ follows / (moving @ moving + 1e-300), 0, 0.9)
        persistence = (1 + kept) / (1 - kept)
        variances = [(part.sum() + overall) / (len(part) + 1) for part in np.split(squares, [count])]

        def by_row(in_series: float, at_rest: float) -> np.ndarray:
            return np.repeat([in_series, at_rest], [count, len(errors) - count])

        usual, factor = by_row(*variances), by_row(persistence, 1.0)
        length = max(count / self.fitting.experiment.series, 1)
        weight = np.sqrt(by_row(1.0, length) / (variances[0] * persistence))
        return Noise(weight, np.sqrt(usual * factor), np.sqrt((usual + squares) / 2 * factor), freedom)

    def _distance_from_rest(self, values: np.ndarray, on: np.ndarray) -> np.ndarray:
        """One Newton step from each steady state, which is exact where decay is linear."""
        layout, experiment = self.fitting.layout, self.fitting.experiment
        own, nudge = self.at_rest[:, self.gene], 1e-3 * experiment.top[self.gene]
        gene = [values[layout.span(name)].T for name in layout.gene_parameters]
        sums = np.zeros((2, len(self.law.terms), len(on), len(own)))
        for edge in np.flatnonzero(on.any(axis=0)):
            having = np.flatnonzero(on[:, edge])
            parameters = [values[layout.span(name)][edge, having, None] for name in layout.edge_parameters]
            levels = self.at_rest[:, layout.edge_regulator[edge]]
            if layout.is_self_edge[edge]:
                levels = np.stack([own, own + nudge])[:, None]
            for k, term in enumerate(self.law.numpy_terms(levels, *parameters)):
                sums[:, k, having] += term
        rate, nudged = (self.law.numpy_rate(own + k * nudge, *sums[k], *gene)[0] for k in (0, 1))
        distance = rate / np.maximum((rate - nudged) / nudge, LEAST_PULL / experiment.interval)
        return np.broadcast_to(distance, sums.shape[2:])


def _series_only(fitting: Fitting) -> tuple[Fitting, np.ndarray]:
    """The fitting without its steady states, which need no integration, and the slots that it keeps."""
    experiment, timeline, count = fitting.experiment, fitting.experiment.timeline, fitting.experiment.series

    def first(size: int, whole: object, *names: str) -> dict:
        return {name: getattr(whole, name)[:size] for name in names}

    pieces, samples = timeline.first_piece[count], timeline.first_sample[count]
    timeline = replace(
        timeline,
        **first(pieces, timeline, "start", "width", "stimulated"),
        **first(samples, timeline, "times", "sample_piece", "sample_share"),
        **first(count + 1, timeline, "first_piece", "first_sample"),
    )
    experiment = replace(
        experiment,
        timeline=timeline,
        **first(samples, experiment, "observed", "weights"),
        **first(count, experiment, "courses", "start", "protein_start", "shares"),
    )
    kept = np.ones(len(fitting.space.values), dtype=bool)
    for name in (START, STIMULUS):
        kept[fitting.layout.span(name)][count:] = False
    layout, slots = replace(fitting.layout, courses=experiment.courses), np.flatnonzero(kept)
    return replace(fitting, experiment=experiment, layout=layout, space=fitting.space.select(slots)), slots
