"""The identification and exploration phases of PIO (Hsiao and Lee 2014), between two generations."""

from dataclasses import dataclass
from functools import partial
from math import ceil

import numpy as np
import pandas as pd

from grnopt import DIVERGED, Findings, Fit, Hook, Search, hookimpl, option
from grnopt_mpsa.analysis import analyse, first_threshold
from grnopt_mpsa.findings import PROGRESS, findings_of

#: The paper's alpha and beta: the reach of a sensitive parameter, and of any other, in velocity bounds.
TIGHT, LOOSE = 2, 5
#: For a strategy that has no velocity bound, as a share of each range.
VELOCITY_BOUND = 0.1


@dataclass(frozen=True)
class Mpsa(Hook):
    """Find the sensitive parameters, confine the search around them, and report them."""

    name = "m-mpsa"
    procedure = (
        "Sensitive parameters were identified by multi-parameter sensitivity analysis (m-MPSA), with {draws} "
        "values drawn for each, and accepted up to {tolerance} times the best loss."
    )
    citation = "Hsiao and Lee 2014, BMC Bioinformatics 15(S15):S8"

    steer: bool = option(True, "steer the search; if false, only its answer is analysed")
    every: int = option(500, "generations between identification phases", ge=1)
    explore_every: int = option(1000, "generations between exploration phases", ge=1)
    draws: int = option(500, "values drawn for each parameter", ge=2, le=100_000)
    tolerance: float = option(3.0, "a value is acceptable up to this many times the best loss", gt=1)
    ccr: float | None = option(
        None, "the threshold CCR to start from; else the lower quartile of the first analysis", ge=0, le=1
    )
    tight: float | None = option(
        None,
        "a sensitive parameter's reach from the best, as a share of its range; else 2 velocity bounds",
        gt=0,
    )
    loose: float | None = option(None, "the reach of the other parameters; else 5 velocity bounds", gt=0)
    rise: float = option(0.01, "how much the threshold CCR rises at each identification", ge=0)
    elite: float = option(0.01, "the share of individuals that an exploration keeps", gt=0, le=1)

    @hookimpl
    def grnopt_after_generation(self, search: Search) -> None:
        if self.steer and search.generation % self.every == 0 and search.loss < DIVERGED:
            self._identify(search)
        if self.steer and search.generation % self.explore_every == 0:
            search.reseed(keep=ceil(self.elite * len(search.state.positions)))

    def findings(self, fit: Fit) -> Findings:
        """The analysis of any fit, whatever found it, over each parameter's whole range."""
        return findings_of(fit, partial(analyse, draws=self.draws, tolerance=self.tolerance), self.ccr)

    def _identify(self, search: Search) -> None:
        sensitivity = analyse(
            search.problem, search.best, search.loss, search.rng, draws=self.draws, tolerance=self.tolerance
        ).sensitivity
        if not len(sensitivity):
            return
        threshold = search.memory.get(self.name, first_threshold(sensitivity, self.ccr))
        search.memory[self.name] = threshold + self.rise
        sensitive = sensitivity <= threshold
        row = {
            "generation": [search.generation],
            "loss": search.loss,
            "sensitivity": sensitivity.mean(),
            "threshold": threshold,
            "sensitive": sensitive.sum(),
        }
        search.tables[PROGRESS] = pd.concat(
            [search.tables.get(PROGRESS), pd.DataFrame(row)], ignore_index=True
        )

        span = search.posed.upper - search.posed.lower
        velocity_bound = getattr(search.state, "top_speed", VELOCITY_BOUND * span)
        tight = self.tight * span if self.tight else TIGHT * velocity_bound
        loose = self.loose * span if self.loose else LOOSE * velocity_bound
        # A confined switch could never be thrown again.
        reach = np.select([search.posed.switches, sensitive], [span, tight], loose)
        search.narrow(search.best - reach, search.best + reach)
        search.reseed(keep=1)
