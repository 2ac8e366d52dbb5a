"""The `bayes` screen: dx/dt = basal + sum_j weight_j H(protein_j) - decay x, averaged over regulator sets."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from grnopt import Dataset, Knowledge, Screen, ScreenContext, Screening, Units, option, ranked

#: In a genome, the rest are hardly likelier than they were a priori.
MOST_EDGES = 100_000


@dataclass(frozen=True)
class Bayes(Screen):
    """Edge probabilities, from averaging Hill ODEs over all sets of regulators."""

    name = "bayes"
    probabilities = True
    procedure = (
        "Edge probabilities were obtained by Bayesian model averaging over each gene's sets of regulators "
        "in a Hill-type differential equation, by collapsed Gibbs sampling, and were discounted where a "
        "smooth unmeasured cause or undelayed co-expression explained the data as well."
    )
    citation = "George and McCulloch 1997, Statistica Sinica 7:339-373"

    floor: float = option(0.001, "The lowest probability of an edge that is written", gt=0, lt=1)
    lag: float | None = option(None, "The protein lag, in the data's time unit; by default it is found", ge=0)
    effort: float = option(1.0, "Sample this many times as long", gt=0, le=100)

    def run(self, data: Dataset, context: ScreenContext) -> Screening:
        if context.knowledge.prior is None:
            return self._dynamics(data, context.knowledge, context, self.floor)
        from .regulons import informed

        return informed(data, context, partial(self._dynamics, context=context, floor=self.floor), self.floor)

    def precompile(self) -> None:
        from .warming import compile_later_kernels

        compile_later_kernels()

    def _dynamics(self, data: Dataset, known: Knowledge, context: ScreenContext, floor: float) -> Screening:
        """What the time courses alone say. This never reads the context's own knowledge."""
        # These import numba, which a run of another screen should not wait for.
        from .edges import edge_table
        from .kinetics import drawn_networks, hill_starts
        from .pilot import choose
        from .posterior import chain_length, explore
        from .priors import EdgePrior
        from .samples import Samples
        from .summary import summarised

        linear = data.linear()
        units = Units.of(linear)
        samples, prior = Samples(units.scaled(linear)), EdgePrior.of(data, known)
        iterations = chain_length(samples, self.effort)

        window = known.stimulus if isinstance(known.stimulus, tuple) else None
        shared = choose(
            samples,
            prior,
            context,
            iterations,
            window=window and tuple(units.scaled_time(np.array(window))),
            # Inputs describe the treatment, so no other is sought.
            find_window=known.stimulus is None and not data.inputs,
            lag=None if self.lag is None else float(units.scaled_time(self.lag)),
        )
        regulations = explore(samples, shared, prior, context, iterations)

        if not window and shared.drive.stimulus:
            times = {float(units.scaled_time(t)): float(t) for part in data.series for t in part.times}
            window = times[shared.drive.stimulus[0]], times[shared.drive.stimulus[1]]
        drive = replace(shared.drive, lag=shared.drive.lag * units.time, stimulus=window)
        edges = edge_table(regulations, samples, prior)
        drawn = drawn_networks(regulations, edges, samples, prior.regulators, context.rng("draws"))
        if len(edges) > MOST_EDGES:
            floor = max(floor, np.partition(edges.score, -MOST_EDGES)[-MOST_EDGES])
        edges = samples.named(edges[edges.score >= floor])
        supported, starts = hill_starts(regulations, samples, prior.regulators, shared.drive)
        findings = summarised(samples, known, drive, shared, prior, regulations, edges, floor)
        network = ranked(edges.drop(columns=["association", "survives", "leads"]))
        return Screening(network, supported, drive, {"hill": starts}, drawn, findings)
