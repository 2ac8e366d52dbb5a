"""Choosing the setting, by the evidence of short chains on a sample of the genes."""

from dataclasses import dataclass, replace

import numpy as np

from grnopt import Drive, ScreenContext

from .beliefs import Beliefs
from .chains import TRAIT_PRIOR, Candidates, Run, Sampler
from .design import COMMON, Design, Window
from .samples import Samples
from .setting import Setting, damping, overlap
from .targets import POWERS

#: Protein lags, in sampling intervals. The search starts from the first, and from the first of the scales.
LAGS = 0.7, 0.0, 0.3, 1.6
#: The pilot's genes, the regulators that each keeps, and the least length of its chains.
GENES, SHORTLIST, ROWS = 32, 30, 10
#: The series and the times among which a stimulus's window is sought.
WINDOW_SERIES, WINDOW_EDGES = 8, 25
#: The nats by which a setting must beat the one before, and more for each series of each gene, since
#: so many add up the model's small faults too.
MARGIN, MARGIN_EACH = 5.0, 0.05
#: A brief stimulus can stand in for whatever is unknown of each series' start, so it needs this many margins.
STIMULUS_MARGINS = 2
NOBODY = Candidates(np.zeros(0, int), np.zeros(0), np.zeros(0))


def choose(
    samples: Samples,
    beliefs: Beliefs,
    context: ScreenContext,
    rows: int,
    *,
    window: Window | None,
    find_window: bool,
    lag: float | None,
) -> Setting:
    """One choice at a time. A `lag` of None is to be found."""
    genes = _spread(len(samples.data.genes), GENES)
    candidates = [beliefs.candidates(gene, beliefs.allowed(gene)) for gene in genes]
    pilot = Pilot(samples, beliefs.regulators, genes, candidates, context, max(rows, ROWS))
    best = Setting(Drive(LAGS[0] if lag is None else lag, "shared", window), POWERS[0])
    runs = pilot.runs(best)
    if find_window and not context.out_of_time():
        best, runs = pilot.contest(best, runs, [best.driven(stimulus=pilot.window(best))], STIMULUS_MARGINS)

    pilot = pilot.shortlisted(runs)
    best, runs = pilot.contest(best, runs, [replace(best, power=power) for power in POWERS[1:]])
    lags = LAGS[1:] if lag is None else ()
    starts = [best.driven(protein_start="series")] if len(samples.data.series) > 1 else []
    best, runs = pilot.contest(best, runs, [best.driven(lag=other) for other in lags] + starts)
    if best.drive.protein_start == "series":
        best, runs = pilot.contest(best, runs, [best.driven(lag=other) for other in lags])

    best = replace(best, overlap=overlap(np.array([run.innovations for run in runs])))
    # Shared patterns can be told from the genes' own only where the genes outnumber the samples.
    if best.confounded and len(samples.data.genes) > 2 * len(samples.times):
        best = replace(best, damping=damping(best.targets(samples)))
        if find_window and best.drive.stimulus:
            # What looked like a stimulus may have been one of those patterns.
            best, _ = pilot.contest(best.driven(stimulus=None), runs, [best], STIMULUS_MARGINS)
    return best


@dataclass(frozen=True, eq=False)
class Pilot:
    """Chains of `rows` rows for these `genes`, each with its `candidates`."""

    samples: Samples
    regulators: np.ndarray
    genes: list[int]
    candidates: list[Candidates]
    context: ScreenContext
    rows: int

    def runs(
        self, setting: Setting, starts: list[Run] | None = None, design: Design | None = None
    ) -> list[Run]:
        design = design or setting.design(self.samples, self.samples.levels, self.regulators)
        sampler, observed = Sampler(design, setting.temperature, TRAIT_PRIOR), setting.targets(self.samples)

        def task(place: int) -> Run:
            gene, start = self.genes[place], starts[place] if starts else None
            # Rivals share their dice, and the next contest, having another start, gets new ones.
            rng = self.context.rng(
                "pilot", self.samples.data.genes[gene], round(start.evidence) if start else ""
            )
            return sampler.run(
                observed[gene], self.candidates[place], start.chain if start else None, self.rows, rng
            )

        return self.context.map(task, range(len(self.genes)), "Choosing the stimulus and lag", threads=True)

    def contest(
        self, holder: Setting, starts: list[Run], rivals: list[Setting], margins: int = 1
    ) -> tuple[Setting, list[Run]]:
        """The winner and its runs. All get as long a chain, from the same start."""
        if not rivals or self.context.out_of_time():
            return holder, starts
        tried = [(setting, self.runs(setting, starts)) for setting in (holder, *rivals)]
        scores = [self._evidence(*pair) for pair in tried]
        scores[0] += margins * (MARGIN + MARGIN_EACH * len(self.genes) * len(self.samples.data.series))
        return tried[int(np.argmax(scores))]

    def shortlisted(self, runs: list[Run]) -> "Pilot":
        pairs = zip(self.candidates, runs, strict=True)
        return replace(self, candidates=[c.at(c.likeliest(run.probability, SHORTLIST)) for c, run in pairs])

    def window(self, setting: Setting) -> Window:
        """The window that best explains the genes with no regulators: one end is found, then the other."""
        data = self.samples.data
        series = tuple(data.series[k] for k in _spread(len(data.series), WINDOW_SERIES))
        few = Samples(replace(data, series=series, steady=()))
        alone = replace(self, samples=few, candidates=[NOBODY] * len(self.genes))
        times = np.unique(few.times)
        edges = times[_spread(len(times), WINDOW_EDGES)].tolist()
        begin, end = alone._favourite(setting, _windows(edges, edges[0], edges[-1]))
        if (begin, end) == (edges[0], edges[-1]):
            return begin, end
        return alone._favourite(setting, _windows(edges, end if begin == edges[0] else begin))

    def _favourite(self, setting: Setting, windows: list[Window]) -> Window:
        design = Design.of(
            self.samples, self.samples.levels, NOBODY.regulators, COMMON, setting.drive, windows
        )
        chances = np.vstack([run.stimuli for run in self.runs(setting, design=design)])
        # Were a window the only one, each gene's evidence in each series would change by this factor.
        factors = np.maximum(1 - chances.sum(axis=1, keepdims=True), 0) + len(windows) * chances
        return windows[np.argmax(np.log(factors + 0.05).sum(axis=0))]

    def _evidence(self, setting: Setting, runs: list[Run]) -> float:
        """The slope of the scale makes densities on different scales comparable."""
        levels, counts = self.samples.levels[:, self.genes], self.samples.counts[:, self.genes]
        return (
            sum(run.evidence for run in runs)
            + (setting.power.log_slope(levels) * counts).sum() / setting.temperature
        )


def _spread(count: int, most: int) -> list[int]:
    return np.linspace(0, count - 1, min(count, most)).round().astype(int).tolist()


def _windows(edges: list[float], *anchors: float) -> list[Window]:
    return sorted({(min(edge, at), max(edge, at)) for at in anchors for edge in edges if edge != at})
