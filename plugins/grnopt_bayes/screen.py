"""The `bayes` screen: dx/dt = basal + sum_j weight_j H(protein_j) - decay x, averaged over regulator sets."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from grnopt import Dataset, Knowledge, Screen, ScreenContext, Screening, Units, option, ranked


@dataclass(frozen=True)
class Bayes(Screen):
    """Edge probabilities, from averaging Hill ODEs over all sets of regulators."""

    name = "bayes"
    probabilities = True

    floor: float = option(0.001, "The lowest probability of an edge that is written", gt=0, lt=1)
    lag: float | None = option(None, "The protein lag, in the data's time unit; by default it is found", ge=0)
    effort: float = option(1.0, "Sample this many times as long", gt=0, le=100)

    def run(self, data: Dataset, context: ScreenContext) -> Screening:
        if context.knowledge.prior is None:
            return self._dynamics(data, context.knowledge, context, self.floor)
        from .regulons import informed

        return informed(data, context, lambda *given: self._dynamics(*given, context, self.floor), self.floor)

    def _dynamics(self, data: Dataset, known: Knowledge, context: ScreenContext, floor: float) -> Screening:
        """What the time courses alone say. This never reads the context's own knowledge."""
        # These import numba, which a run of another screen should not wait for.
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
        posteriors, prior = explore(samples, shared, prior, context, iterations)

        if not window and shared.drive.stimulus:
            times = {float(units.scaled_time(t)): float(t) for part in data.series for t in part.times}
            window = times[shared.drive.stimulus[0]], times[shared.drive.stimulus[1]]
        drive = replace(shared.drive, lag=shared.drive.lag * units.time, stimulus=window)
        rows = [np.zeros((4, 0))]
        for p in posteriors:
            stated = prior.stated(p.gene, p.candidates.regulators)[1]
            sign = np.where(stated, stated, p.sign)
            rows.append(
                np.array(
                    [prior.regulators[p.candidates.regulators], [p.gene] * len(sign), p.probability, sign]
                )
            )
        regulator, target, score, sign = np.hstack(rows)
        names = samples.nodes[np.array([regulator, target], int)]
        edges = pd.DataFrame({"regulator": names[0], "target": names[1], "score": score, "sign": sign})
        supported, starts = hill_starts(posteriors, samples, prior.regulators, shared.drive)
        return Screening(
            ranked(edges[edges.score >= floor]),
            supported,
            drive,
            {"hill": starts},
            drawn_networks(posteriors, samples.nodes, prior.regulators),
            summarised(data, known, drive, shared, prior, posteriors, floor),
        )
