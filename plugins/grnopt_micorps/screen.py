"""The `micorps` screen."""

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from grnopt import Dataset, Knowledge, Screen, ScreenContext, Screening
from grnopt_micorps.options import MicorpsOptions

if TYPE_CHECKING:
    from grnopt_micorps.analysis import Associations


@dataclass(frozen=True)
class Micorps(MicorpsOptions, Screen):
    """Associations by mutual information and correlation, directed by their phase shift."""

    name = "micorps"
    procedure = (
        "Pairs of genes were associated by their mutual information and Pearson correlation (P <= {p}), and "
        "each association was directed by the phase of the pair's transfer function (MICORPS). Associations "
        "need not be regulation."
    )
    citation = "Tang et al. 2010, BMC Systems Biology 4(Suppl 2):S3"

    def analyse(self, data: Dataset, knowledge: Knowledge | None = None) -> "Associations":
        """Measure the pairs once. `network(point)` of the result gives any point of its `front`."""
        from grnopt_micorps.analysis import Associations

        return Associations.of(data, knowledge or Knowledge(data.genes), self, map)

    def run(self, data: Dataset, context: ScreenContext) -> Screening:
        from grnopt_micorps.analysis import Associations
        from grnopt_micorps.findings import findings

        spread = partial(context.map, label="Measuring pairs", threads=True)
        selection = Associations.of(data, context.knowledge, self, spread).select()
        network = selection.network()
        return Screening(network, supported=network, findings=findings(selection, network, data.time_unit))
