"""Series that the model cannot tell apart, such as a control and a treated one, differ by a treatment.

It becomes a stimulus that is on throughout, with a weight for each gene that needs one, in every series but
the control. That is the series in which the genes move least.
"""

from dataclasses import dataclass

import numpy as np

from grnopt import Context, Findings, Fit, Misfit, Stage, edge_price
from grnopt_lsq.shrinkage import is_dosed, is_refinable, shrunk

#: A treatment is tried if the fit leaves more than this share of a flat line's squared errors, and for the
#: genes in which more than this share of what it leaves is an offset of whole series.
UNEXPLAINED, OFFSET = 0.5, 0.25
DESCENTS = 3
#: Among more series, no one is the control of the rest, and a weight for each would only fit their means.
MOST_SERIES = 8


@dataclass(frozen=True)
class Treatment(Stage):
    """Give series a lasting stimulus, if nothing else in the model explains why they differ."""

    name = "treatment"
    procedure = (
        "Differences between the series that no regulator explained were modelled as a constant change in a "
        "gene's synthesis rate, where the Bayesian information criterion supported one."
    )

    def run(self, fit: Fit, context: Context) -> Fit:
        fitting, data, knowledge = fit.fitting, context.data, context.knowledge
        given = is_dosed(data) or knowledge.stimulus is not None or knowledge.network is not None
        stimulated = fitting.free[fitting.rows("stimulus")].any()
        if not 2 <= len(data.series) <= MOST_SERIES or given or stimulated or not is_refinable(fitting):
            return fit
        misfit, trial = Misfit.of(fitting), fitting.trial()
        member = (fitting.sample_series == np.arange(len(data.series))[:, None]).astype(float)
        counts, squares = member @ trial.weights, member @ misfit.errors**2
        means = member @ (trial.weights * trial.observed) / (counts + 1e-12)
        moves = member @ (trial.weights * trial.observed**2) - counts * means**2
        flat = moves + counts * (means - np.average(means, axis=0, weights=counts + 1e-12)) ** 2
        offsets = (member @ (misfit.errors * trial.weights**0.5)) ** 2 / (counts + 1e-12)
        tried = np.flatnonzero(offsets.sum(axis=0) > OFFSET * squares.sum(axis=0))
        if squares.sum() < UNEXPLAINED * flat.sum() or not len(tried):
            return fit

        control = (moves.sum(axis=1) / counts.sum(axis=1).clip(1)).argmin()
        treated = (counts > 0) & (np.arange(len(counts)) != control)[:, None]
        fitting = fitting.stimulated_throughout()
        free = fitting.free.copy()
        free[fitting.rows("stimulus")] = treated.ravel()
        wider = fitting.with_values(fitting.values, free).select(tried)
        # At first the missing treatment is taken for noise, so that is estimated anew for each descent.
        for _ in range(DESCENTS):
            wider, loss = shrunk(wider, misfit := Misfit.of(wider), context)
        _, without = shrunk(fitting.select(tried), misfit, context)
        price = edge_price((trial.weights[:, tried] > 0).sum(axis=0)) * treated[:, tried].sum(axis=0)
        kept = np.flatnonzero(without - loss > price)
        if not len(kept):
            return fit
        note = (
            f'Genes that differ from series "{data.series[control].name}" for no known reason: '
            f"{len(kept):,}. Each gets a lasting stimulus. If you know the treatment, pass --inputs."
        )
        return fit.at(fitting.joined([wider.select(kept)])).noting(Findings((note,)))
