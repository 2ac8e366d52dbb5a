"""What all genes share, chosen by the evidence of a sample of them: stimulus, lag, scale and temperature."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from grnopt import Drive, ScreenContext

from .beliefs import Beliefs
from .chains import TRAIT_PRIOR, Candidates, Run, Sampler
from .design import COMMON, EVERY, GENTLE, Design, Window
from .noise import Target
from .samples import Samples
from .targets import Power, targets

#: Protein lags in sampling intervals, and exponents of the scale. The search starts from the first.
LAGS, POWERS = (0.7, 0.0, 0.3, 1.6), (0.5, 1.0, 0.0)
#: The pilot's genes and the regulators that each keeps; the series and times among which a window is sought.
PILOT_GENES, PILOT_SHORTLIST, WINDOW_SERIES, WINDOW_EDGES = 32, 30, 8, 25
#: The nats by which a setting must beat the one before, and more for each series of each gene, since
#: so many add up the model's small faults too.
MARGIN, MARGIN_EACH = 5.0, 0.025
LEAST_TEMPERATURE, HEATING, USUAL_OVERLAP = 1.3, 1.15, 1.3
NOBODY = Candidates(np.zeros(0, int), np.zeros(0), np.zeros(0))
CONFOUNDED, DAMPING = 2.5, 0.3


@dataclass(frozen=True, eq=False)
class Setting:
    """`drive` is in sampling intervals. `overlap` is how many times fewer the independent samples are."""

    drive: Drive
    power: Power
    overlap: float = 1.0
    damping: np.ndarray | None = None

    @property
    def confounded(self) -> bool:
        """Whether hidden causes dominate, which flexible curves and denoising would then chase."""
        return self.overlap > CONFOUNDED

    @property
    def temperature(self) -> float:
        return LEAST_TEMPERATURE * max(self.overlap / USUAL_OVERLAP, 1) ** HEATING

    def design(
        self, samples: Samples, levels: np.ndarray, regulators: np.ndarray, *, paced: bool = False
    ) -> Design:
        """If `paced`, each edge may have a lag of its own."""
        window = self.drive.stimulus
        shapes = GENTLE if self.confounded else EVERY if paced and self.drive.lag else COMMON
        design = Design.of(samples, levels, regulators, shapes, self.drive, [window] if window else [])
        if self.damping is not None:
            used = design.offered(np.arange(len(regulators)))
            for responses in design.columns.responses:
                responses[used] = responses[used] @ self.damping
        return design

    def targets(self, samples: Samples) -> list[Target]:
        observed = targets(samples, self.power)
        if self.damping is None:
            return observed
        return [target._replace(values=target.values @ self.damping) for target in observed]

    def driven(self, **changes: object) -> "Setting":
        return replace(self, drive=replace(self.drive, **changes))  # type: ignore[arg-type]


class Pilot:
    """Short chains on a sample of the genes."""

    def __init__(self, samples: Samples, beliefs: Beliefs, context: ScreenContext, rows: int) -> None:
        self.samples, self.beliefs, self.context, self.rows = samples, beliefs, context, max(rows, 10)
        self.genes = _spread(len(samples.data.genes), PILOT_GENES)
        self.candidates = [beliefs.candidates(gene, beliefs.allowed(gene)) for gene in self.genes]
        self.observed = cache(lambda power: targets(samples, power))

    def choose(self, window: Window | None, *, find_window: bool, lag: float | None) -> Setting:
        best = Setting(Drive(LAGS[0] if lag is None else lag, "shared", window), Power(POWERS[0]))
        held = self._runs(best, None)
        margin = MARGIN + MARGIN_EACH * len(self.genes) * len(self.samples.data.series)

        def consider(*settings: Setting, margin: float = margin) -> None:
            nonlocal best, held
            if self.context.out_of_time():
                return
            # Every rival gets as long a chain, from the same start.
            tried = [(setting, self._runs(setting, held)) for setting in (best, *settings)]
            scores = [self._evidence(*pair) + margin * (pair[0] is best) for pair in tried]
            best, held = tried[int(np.argmax(scores))]

        if find_window and not self.context.out_of_time():
            # A brief stimulus can stand in for whatever is unknown of each series' start, so it needs more.
            consider(best.driven(stimulus=self._on_few_series().window(best)), margin=2 * margin)
        self.candidates = [
            everyone.at(everyone.likeliest(run.edges.sum(axis=0), PILOT_SHORTLIST))
            for everyone, run in zip(self.candidates, held, strict=True)
        ]
        consider(*(replace(best, power=Power(exponent)) for exponent in POWERS[1:]))
        lags = [best.driven(lag=other) for other in LAGS[1:] if lag is None]
        starts = [best.driven(protein_start="series")] if len(self.samples.data.series) > 1 else []
        consider(*lags, *starts)
        if starts and best.drive.lag and best.drive.protein_start == "series":
            consider(*(best.driven(lag=other) for other in LAGS[1:] if lag is None))
        best = replace(best, overlap=overlap(held))
        # Shared patterns can be told from the genes' own only where the genes outnumber the samples.
        if best.confounded and len(self.samples.data.genes) > 2 * len(self.samples.times):
            return replace(best, damping=damping(self.observed(best.power)))
        return best

    def _runs(self, setting: Setting, starts: list[Run] | None) -> list[Run]:
        design = setting.design(self.samples, self.samples.levels, self.beliefs.regulators)
        return self._sample(design, setting, self.candidates, starts)

    def _sample(
        self, design: Design, setting: Setting, candidates: list[Candidates], starts: list[Run] | None
    ) -> list[Run]:
        sampler, observed = Sampler(design, setting.temperature, TRAIT_PRIOR), self.observed(setting.power)
        genes, rows, context, names = self.genes, self.rows, self.context, self.samples.data.genes

        def task(place: int) -> Run:
            rng = context.rng("pilot", names[genes[place]], round(starts[place].evidence) if starts else "")
            return sampler.run(
                observed[genes[place]], candidates[place], starts[place].chain if starts else None, rows, rng
            )

        return context.map(task, range(len(genes)), "Choosing the stimulus and lag", threads=True)

    def _evidence(self, setting: Setting, runs: list[Run]) -> float:
        """The slope of the scale makes densities on different scales comparable."""
        slopes = (
            setting.power.log_slope(self.samples.levels[:, self.genes]) * self.samples.counts[:, self.genes]
        )
        return sum(run.evidence for run in runs) + slopes.sum() / setting.temperature

    def _on_few_series(self) -> "Pilot":
        data = self.samples.data
        few = replace(
            data, series=tuple(data.series[k] for k in _spread(len(data.series), WINDOW_SERIES)), steady=()
        )
        return Pilot(Samples(few), self.beliefs, self.context, self.rows)

    def window(self, setting: Setting) -> Window:
        """The window that best explains the genes with no regulators: one end is found, then the other."""
        times = np.unique(np.concatenate([part.times for part in self.samples.data.series]))
        edges = times[_spread(len(times), WINDOW_EDGES)].tolist()
        first, last = edges[0], edges[-1]
        begin, end = self._favourite(setting, _windows(edges, first, last))
        if (begin, end) == (first, last):
            return begin, end
        return self._favourite(setting, _windows(edges, end if begin == first else begin))

    def _favourite(self, setting: Setting, windows: list[Window]) -> Window:
        design = Design.of(
            self.samples, self.samples.levels, NOBODY.regulators, COMMON, setting.drive, windows
        )
        runs = self._sample(design, setting, [NOBODY] * len(self.genes), None)
        chances = np.vstack([run.stimuli for run in runs])
        # Were a window the only one, each gene's evidence in each series would change by this factor.
        factors = np.maximum(1 - chances.sum(axis=1, keepdims=True), 0) + len(windows) * chances
        return windows[np.argmax(np.log(factors + 0.05).sum(axis=0))]


def _spread(count: int, most: int) -> list[int]:
    return np.linspace(0, count - 1, min(count, most)).round().astype(int).tolist()


def _windows(edges: list[float], *anchors: float) -> list[Window]:
    return sorted({(min(edge, at), max(edge, at)) for at in anchors for edge in edges if edge != at})


def overlap(runs: list[Run]) -> float:
    """How much more the genes' residuals correlate than independent ones would, in the mean square.

    Hidden causes and near-copies of samples raise it above 1, and make chance fits that much likelier.
    """
    residuals = np.array([run.innovations for run in runs], float)
    residuals /= np.maximum(np.linalg.norm(residuals, axis=1, keepdims=True), 1e-12)
    seen = np.count_nonzero(residuals.any(axis=0))
    squares = seen * (residuals @ residuals.T)[np.triu_indices(len(runs), 1)] ** 2
    # A few pairs say little, so fifty more stand for independence.
    return max(float(squares.sum() + 50) / (len(squares) + 50), 1.0)


def damping(observed: list[Target]) -> np.ndarray:
    """A matrix over the samples that shrinks the patterns which many genes share, such as growth or batch."""
    values = np.array([target.values for target in observed])
    values /= np.maximum(np.linalg.norm(values, axis=1, keepdims=True), 1e-12)
    variances, patterns = np.linalg.eigh(values.T @ values)
    return ((patterns / np.sqrt(1 + DAMPING * variances / variances.mean())) @ patterns.T).astype(np.float32)
