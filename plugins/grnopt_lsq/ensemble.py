"""Intervals for the parameters, and other models that the data allows, from which predictions get bands."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from grnopt import Context, Fit, Stage, among, option, with_uncertainty
from grnopt_lsq.shrinkage import is_sparse


@dataclass(frozen=True)
class Ensemble(Stage):
    """90% intervals, and models fitted to other draws of the network, the noise and the prior."""

    name = "ensemble"
    procedure = (
        "90% intervals came from the sandwich covariance, and {members} alternative models were drawn by "
        "randomised maximum likelihood."
    )
    citation = "White 1980, Econometrica 48:817-838; Kitanidis 1995, Water Resour Res 31:2411-2419"

    members: int = option(20, "how many other models to draw", ge=1)
    steps: int = option(2, "the steps of least squares for a gene whose edges differ from the fit's", ge=1)

    def run(self, fit: Fit, context: Context) -> Fit:
        if not (context.wants_uncertainty and is_sparse(fit.fitting)) or fit.failed.all():
            return fit
        drawn = self._networks(fit.fitting.edges[fit.fitting.on], context)
        return with_uncertainty(fit, context, drawn or [None] * self.members, self.steps)

    def _networks(self, edges: pd.DataFrame, context: Context) -> list[pd.DataFrame]:
        """Each member's edges, if the screen drew any. Those that the fit did not take from it are in all."""
        screening = context.screening
        if screening is None or screening.draws is None or context.knowledge.network is not None:
            return []
        draws = screening.draws
        assert screening.supported is not None
        always = edges[~among(edges, screening.supported) | (edges.regulator == edges.target)]
        # A draw that has no edges has no rows.
        numbers = np.linspace(draws.draw.min(), draws.draw.max(), self.members if len(draws) else 0).round()
        return [pd.concat([draws[draws.draw == number], always]) for number in numbers]
