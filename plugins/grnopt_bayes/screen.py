"""The `bayes` screen: dx/dt = basal + sum_j weight_j H(protein_j) - decay x, averaged over regulator sets."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from grnopt import Dataset, Screen, ScreenContext, Screening, Units, option, ranked


@dataclass(frozen=True)
class Bayes(Screen):
    """Edge probabilities, from averaging Hill ODEs over all sets of regulators."""

    name = "bayes"
    probabilities = True

    floor: float = option(0.001, "The lowest probability of an edge that is written", gt=0, lt=1)
    lag: float | None = option(None, "The protein lag, in the data's time unit; by default it is found", ge=0)
    effort: float = option(1.0, "Sample this many times as long", gt=0, le=100)

    def run(self, data: Dataset, context: ScreenContext) -> Screening:
        # These import numba, which a run of another screen should not wait for.
        from .beliefs import Beliefs
        from .kinetics import drawn_networks, hill_starts
        from .pilot import choose
        from .posterior import chain_rows, explore
        from .samples import Samples
        from .summary import summarised

        linear, known = data.linear(), context.knowledge
        units = Units.of(linear)
        samples = Samples(units.scaled(linear))
        beliefs = Beliefs.of(data.index, sorted(known.regulators), known.prior)
        rows = chain_rows(samples, self.effort)

        window = known.stimulus if isinstance(known.stimulus, tuple) else None
        setting = choose(
            samples,
            beliefs,
            context,
            rows,
            window=window and tuple(units.scaled_time(np.array(window))),
            find_window=known.stimulus is None,
            lag=None if self.lag is None else float(units.scaled_time(self.lag)),
        )
        verdicts, beliefs = explore(samples, setting, beliefs, context, rows)

        if not window and setting.drive.stimulus:
            times = {float(units.scaled_time(t)): float(t) for part in data.series for t in part.times}
            window = times[setting.drive.stimulus[0]], times[setting.drive.stimulus[1]]
        drive = replace(setting.drive, lag=setting.drive.lag * units.time, stimulus=window)
        genes = np.array(data.genes, dtype=object)
        edges = pd.DataFrame(
            {
                "regulator": genes[
                    beliefs.regulators[np.concatenate([v.prior.regulators for v in verdicts])]
                ],
                "target": np.repeat(genes, [len(v.prior.regulators) for v in verdicts]),
                "score": np.concatenate([v.probability for v in verdicts]),
                "sign": np.concatenate([v.sign for v in verdicts]),
            }
        )
        supported, starts = hill_starts(verdicts, samples, beliefs.regulators, setting.drive)
        return Screening(
            ranked(edges[edges.score >= self.floor]),
            supported,
            drive,
            {"hill": starts},
            drawn_networks(verdicts, genes, beliefs.regulators),
            summarised(data, known, drive, setting, beliefs, verdicts, self.floor),
        )
