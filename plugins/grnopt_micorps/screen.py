"""The `micorps` screen and its options."""

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from grnopt import Dataset, Knowledge, Screen, ScreenContext, Screening, option

if TYPE_CHECKING:
    from grnopt_micorps.analysis import Analysis


@dataclass(frozen=True)
class Micorps(Screen):
    """Pairs linked by mutual information and correlation, directed by their phase shift."""

    name = "micorps"
    citation = "Tang et al. 2010, BMC Systems Biology 4(Suppl 2):S3"

    bins: int | None = option(
        None, "Bins for mutual information; else 1 + the samples' cube root.", ge=2, le=64
    )
    overlap: float = option(0.5, "The share of a typical gene's samples that a pair must have.", ge=0, le=1)
    p: float = option(0.05, "The largest P value at which a correlation passes.", gt=0, le=1)
    share: float = option(0.425, "The share of all pairs to aim for.", gt=0, le=1)
    per_gene: float = option(5.0, "The most pairs for each gene to aim for.", gt=0)
    point: int | None = option(
        None, "The point of the Pareto front to take; else the nearest to the aim.", ge=1
    )
    promote: float = option(1.0, "Promote questionable pairs until there are this many for each gene.", ge=0)
    gain: float = option(0.3, "The least gain at which a frequency may give a direction.", ge=0)
    shift: float = option(5.0, "The phase, in degrees, within which neither gene leads.", ge=0, lt=90)
    segment: int | None = option(
        None, "Samples in a spectral segment; else the most that give three.", ge=4, le=10_000
    )

    def analyse(self, data: Dataset, knowledge: Knowledge | None = None) -> "Analysis":
        """Measure the pairs once. `network(point)` of the result gives any point of its `front`."""
        from grnopt_micorps.analysis import Analysis

        return Analysis.of(data, knowledge or Knowledge(data.genes), self, map)

    def run(self, data: Dataset, context: ScreenContext) -> Screening:
        from grnopt_micorps.analysis import Analysis
        from grnopt_micorps.findings import findings

        spread = partial(context.map, label="Measuring pairs", threads=True)
        selection = Analysis.of(data, context.knowledge, self, spread).select()
        network = selection.network()
        return Screening(network, supported=network, findings=findings(selection, network, data.time_unit))
