"""Empirical Bayes: short chains on a sample of the genes choose the hyperparameters by their evidence."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import softmax

from grnopt import Drive, ScreenContext

from .chains import Candidates, Draws, Sampler
from .hyperparameters import Hyperparameters, damping, inflation
from .priors import EdgePrior
from .responses import Window
from .samples import Samples
from .targets import SCALES

#: Protein lags, in sampling intervals. The search starts from the first, and from the first of the scales.
LAGS = 0.7, 0.0, 0.3, 1.6
#: The pilot takes a tenth of the genes, within these bounds. Then come the regulators that each keeps,
#: and the least length of its chains.
GENES, SHORTLIST, ITERATIONS = (24, 96), 12, 10
#: The series and the times among which a stimulus's window is sought.
WINDOW_SERIES, WINDOW_EDGES = 8, 25
#: The nats by which a choice must beat the one before, and more for each series of each gene, since
#: so many add up the model's small faults too.
MARGIN, MARGIN_EACH = 5.0, 0.05
#: A brief stimulus can stand in for whatever is unknown of each series' start, so it needs this many margins.
STIMULUS_MARGINS = 2
#: The nats, for each sample of each gene, by which another lag must beat the first.
LAG_MARGIN_EACH = 0.007
NOBODY = Candidates(np.zeros(0, int), np.zeros(0))


def choose(
    samples: Samples,
    prior: EdgePrior,
    context: ScreenContext,
    iterations: int,
    *,
    window: Window | None,
    find_window: bool,
    lag: float | None,
) -> Hyperparameters:
    """One choice at a time. A `lag` of None is to be found."""
    best = Hyperparameters(Drive(LAGS[0] if lag is None else lag, "shared", window), SCALES[0])
    if context.out_of_time():
        return best
    genes = _spread(len(samples.data.genes), int(np.clip(len(samples.data.genes) // 10, *GENES)))
    candidates = [prior.everyone(gene) for gene in genes]
    few = Samples(samples.data.select([samples.data.genes[gene] for gene in genes]))
    pilot = Pilot(samples, few, prior.regulators, candidates, context, max(iterations * 2 // 3, ITERATIONS))
    stimulated = [best.driven(stimulus=pilot.window(best))] if find_window else []
    best, runs = pilot.contest(best, None, stimulated, STIMULUS_MARGINS)
    if not runs:
        return best
    pilot = pilot.shortlisted(runs)
    best, runs = pilot.contest(best, runs, [replace(best, scale=scale) for scale in SCALES[1:]])
    if len(samples.data.series) > 1:
        best, runs = pilot.contest(best, runs, [best.driven(protein_start="series")])
    if lag is None:
        best, runs = pilot.mean_lag(best, runs)

    sampler, pairs = pilot.sampler(best), zip(best.targets(few), runs, strict=True)
    best = replace(
        best, inflation=inflation(np.array([sampler.residuals(y, run.chain)[0] for y, run in pairs]))
    )
    if best.confounding:
        best = replace(best, damping=damping(best.targets(samples), best.confounding))
    if best.damping is not None and find_window and best.drive.stimulus:
        # What looked like a stimulus may have been one of the damped patterns.
        best, _ = pilot.contest(best.driven(stimulus=None), runs, [best], STIMULUS_MARGINS)
    return best


@dataclass(frozen=True, eq=False)
class Pilot:
    """Short chains for the genes of `few`, each with its `candidates` among the `regulators` of `samples`."""

    samples: Samples
    few: Samples
    regulators: np.ndarray
    candidates: list[Candidates]
    context: ScreenContext
    iterations: int

    def sampler(self, choice: Hyperparameters, windows: list[Window] | None = None) -> Sampler:
        wanted = np.unique(np.concatenate([candidates.regulators for candidates in self.candidates]))
        design = choice.design(
            self.samples,
            self.samples.levels,
            self.regulators,
            # With no lag, the other paces are a finer grid of curves, for want of which a lag might win.
            paced=not choice.drive.lag,
            wanted=wanted,
            windows=windows,
        )
        return Sampler(design, choice.temperature)

    def runs(
        self, choice: Hyperparameters, starts: list[Draws] | None = None, windows: list[Window] | None = None
    ) -> list[Draws]:
        """Each gene's draws, or none if the time limit passes first."""
        if self.context.out_of_time():
            return []
        sampler, observed = self.sampler(choice, windows), choice.targets(self.few)

        def task(gene: int) -> Draws | None:
            start = starts[gene] if starts else None
            # Contestants share random numbers, and the next contest, having another start, gets new ones.
            rng = self.context.rng("pilot", self.few.data.genes[gene], round(start.evidence) if start else "")
            chain = start.chain if start else None
            return sampler.run(
                observed[gene], self.candidates[gene], chain, self.iterations, rng, evidence=True
            )

        label = "Choosing the stimulus and lag"
        found = self.context.map(task, range(len(observed)), label, threads=True, hurried=lambda gene: None)
        return [draws for draws in found if draws] if all(found) else []

    def contest(
        self,
        holder: Hyperparameters,
        starts: list[Draws] | None,
        others: list[Hyperparameters],
        margins: int = 1,
    ) -> tuple[Hyperparameters, list[Draws]]:
        """The winner and its draws. All get as long a chain, from the same start."""
        tried = [(choice, runs) for choice in (holder, *others) if (runs := self.runs(choice, starts))]
        if not tried:
            return holder, starts or []
        scores = [self._evidence(*pair) for pair in tried]
        scores[0] += margins * (MARGIN + MARGIN_EACH * len(self.candidates) * len(self.samples.data.series))
        return tried[int(np.argmax(scores))]

    def mean_lag(self, choice: Hyperparameters, starts: list[Draws]) -> tuple[Hyperparameters, list[Draws]]:
        """The choice at the posterior mean of the lag, and its draws."""
        runs = [self.runs(choice.driven(lag=lag), starts) for lag in LAGS]
        if not all(runs):
            return choice, starts
        scores = np.array([self._evidence(choice, draws) for draws in runs])
        # A short lag lets mere co-movement explain a little of every sample. But downstream of an input,
        # a lag can stand in for a gene of the cascade, so there it must be shown.
        scores[0] += LAG_MARGIN_EACH * len(starts) * len(self.samples.times)
        scores[1] += MARGIN * bool(self.samples.data.inputs)
        lag = round(float(softmax(scores) @ LAGS), 1)
        choice = choice.driven(lag=lag)
        return choice, runs[LAGS.index(lag)] if lag in LAGS else self.runs(choice, starts) or starts

    def shortlisted(self, runs: list[Draws]) -> "Pilot":
        pairs = zip(self.candidates, runs, strict=True)
        return replace(self, candidates=[c.at(c.likeliest(run.probability, SHORTLIST)) for c, run in pairs])

    def window(self, choice: Hyperparameters) -> Window:
        """The window that best explains the genes with no regulators: one end is found, then the other."""
        data = self.few.data
        series = tuple(data.series[k] for k in _spread(len(data.series), WINDOW_SERIES))
        few = Samples(replace(data, series=series, steady=()))
        alone = Pilot(few, few, NOBODY.regulators, [NOBODY] * len(data.genes), self.context, self.iterations)
        times = np.unique(few.times)
        edges = times[_spread(len(times), WINDOW_EDGES)].tolist()
        begin, end = alone._favourite(choice, _windows(edges, edges[0], edges[-1]))
        if (begin, end) == (edges[0], edges[-1]):
            return begin, end
        return alone._favourite(choice, _windows(edges, end if begin == edges[0] else begin))

    def _favourite(self, choice: Hyperparameters, windows: list[Window]) -> Window:
        chances = np.reshape([run.stimuli for run in self.runs(choice, windows=windows)], (-1, len(windows)))
        # Were a window the only one, each gene's evidence in each series would change by this factor.
        factors = np.maximum(1 - chances.sum(axis=1, keepdims=True), 0) + len(windows) * chances
        return windows[np.argmax(np.log(factors + 0.05).sum(axis=0))]

    def _evidence(self, choice: Hyperparameters, runs: list[Draws]) -> float:
        return sum(run.evidence for run in runs) + choice.scale.log_jacobian(self.few) / choice.temperature


def _spread(count: int, most: int) -> list[int]:
    return np.linspace(0, count - 1, min(count, most)).round().astype(int).tolist()


def _windows(edges: list[float], *anchors: float) -> list[Window]:
    return sorted({(min(edge, at), max(edge, at)) for at in anchors for edge in edges if edge != at})
