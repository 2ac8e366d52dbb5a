"""Objectives that weigh the network's structure beside the relative error."""

from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np
import pandas as pd

from grnopt import Findings, Fit, InputError, Objective, Trial, edge_price, option
from grnopt_objectives.squares import RelativeSquaredError


@dataclass(frozen=True)
class SparseError(RelativeSquaredError):
    """The relative error, multiplied by a penalty for each edge that is switched on."""

    name = "sparse"
    procedure = (
        "The loss was the sum of squared relative errors, with a penalty on each edge of {penalty} times "
        "that of the Bayesian information criterion."
    )
    switches_edges = True

    penalty: float = option(1.0, "the cost of an edge, where 1 is the Bayesian information criterion's", ge=0)

    def residuals(self, trial: Trial) -> np.ndarray:
        # n log(error) + edges log(n), as a factor of the error, needs no estimate of the noise.
        samples = np.maximum(np.count_nonzero(trial.weights, axis=0), 2)
        cost = trial.per_target(trial["on"]) * (self.penalty * edge_price(samples) / samples)
        residuals = super().residuals(trial)
        residuals *= np.exp(cost / 2)[:, None]
        return residuals


@dataclass(frozen=True)
class StructurePrior(Objective):
    """w relative error + (1 - w) (sp1 + sp2) / 2N: the fit, and its disagreement with --prior.

    sp1 is the share of the orders of unlisted edges that are not zero. sp2 is the share of the listed
    edges, and of the gene's edge to itself, that have no order, or none of the listed sign. An edge of
    probability p counts as listed by p. 2N is the gene's number of orders.
    """

    name = "structure-prior"
    procedure = (
        "The loss weighed the squared relative error (weight {w}) against the disagreement of the kinetic "
        "orders with the prior network."
    )
    citation = "Hsiao and Lee 2014, BMC Bioinformatics 15(S15):S8"

    w: float = option(0.5, "the weight of the error; the structure has the rest", gt=0, le=1)
    zero: float = option(0.1, "an order counts as zero below this size", gt=0)

    def losses(self, trial: Trial) -> np.ndarray:
        extra, missing = self.disagreement(trial)
        orders = np.maximum(2 * trial.per_target(np.ones(len(trial.edges))), 1)
        structure = ((extra + missing) / orders)[..., None]
        return self.w * RelativeSquaredError().losses(trial) + (1 - self.w) * structure

    def disagreement(self, trial: Trial) -> tuple[np.ndarray, np.ndarray]:
        """sp1 and sp2, each `[individual, target]`."""
        if trial.knowledge.prior is None:
            raise InputError('Objective "structure-prior" needs a --prior. Without one, choose "sparse".')
        listed, sign = _beliefs(
            _Pairing(id(trial.edges), id(trial.knowledge.prior), trial.edges, trial.knowledge.prior)
        )
        g, h = trial["g"], trial["h"]
        up, down = (g >= self.zero, h <= -self.zero), (g <= -self.zero, h >= self.zero)
        orders = np.add(up[0] | down[0], up[1] | down[1], dtype=float)
        found = ((up[0] | up[1]) & (sign >= 0)) | ((down[0] | down[1]) & (sign <= 0))

        def share(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
            return trial.per_target(values * weights) / np.maximum(trial.per_target(weights), 1e-300)

        return share(orders / 2, 1 - listed), share(~found, listed)

    def findings(self, fit: Fit) -> Findings:
        extra, missing = self.disagreement(fit.fitting.trial())
        table = pd.DataFrame({"gene": fit.fitting.targets, "sp1": extra[0], "sp2": missing[0]})
        note = (
            f"Against the prior, {table.sp1.mean():.0%} of the orders that it leaves out are not zero, and "
            f"{table.sp2.mean():.0%} of its edges are missing."
        )
        return Findings((note,), tables={"prior_disagreement": table})


@dataclass(frozen=True)
class _Pairing:
    """Two tables, compared by identity. Holding them keeps their ids from being used again."""

    edges_id: int
    prior_id: int
    edges: pd.DataFrame = field(compare=False)
    prior: pd.DataFrame = field(compare=False)


@lru_cache(maxsize=16)
def _beliefs(pairing: _Pairing) -> tuple[np.ndarray, np.ndarray]:
    """Each edge's probability and sign. The merge would take longer than a generation, so it is kept."""
    pair = ["regulator", "target"]
    table = pairing.edges.merge(pairing.prior.drop_duplicates(pair), how="left", on=pair)
    listed = np.select(
        [(table.regulator == table.target) | (table.rule == "required"), table.rule == "forbidden"],
        [1.0, 0.0],
        table.probability.fillna(0).to_numpy(float),
    )
    return listed, table.sign.fillna(0).to_numpy(float)
