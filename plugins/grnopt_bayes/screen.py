"""The `bayes` screen: dx/dt = basal + sum_j weight_j H(protein_j) - decay x, averaged over regulator sets."""

from dataclasses import dataclass, replace

import numpy as np

from grnopt import Dataset, Drive, Screen, ScreenContext, Screening, Units, network_from_matrix, option


@dataclass(frozen=True)
class Bayes(Screen):
    """Edge probabilities, from averaging Hill ODEs over all sets of regulators."""

    name = "bayes"
    probabilities = True

    floor: float = option(0.001, "The lowest probability of an edge that is written", gt=0, lt=1)

    def run(self, data: Dataset, context: ScreenContext) -> Screening:
        from .design import Samples
        from .kinetics import drawn_networks, hill_starts
        from .posterior import explore

        linear = data.linear()
        units = Units.of(linear)
        samples = Samples(units.scaled(linear))
        names = sorted(context.knowledge.regulators)
        regulators = np.array([data.index[name] for name in names])
        window = context.knowledge.stimulus if isinstance(context.knowledge.stimulus, tuple) else None
        drive = Drive(1.0, "shared", window and tuple(units.scaled_time(np.array(window))))
        posterior = explore(samples, regulators, drive, context)
        supported, starts = hill_starts(posterior, samples, regulators, drive)
        shown = np.where(posterior.probability >= self.floor, posterior.probability, 0)
        return Screening(
            network_from_matrix(names, data.genes, shown.T, posterior.sign.T),
            supported,
            replace(drive, lag=drive.lag * units.time, stimulus=window),
            {"hill": starts},
            drawn_networks(posterior, np.array(data.genes, dtype=object), regulators),
        )
