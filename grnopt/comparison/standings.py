"""What a study found: its tables, each group's best values, and who won."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from grnopt.comparison.measures import DECISIVE, direction, number, titled
from grnopt.comparison.statistics import ALL
from grnopt.data.wording import listed


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """A row for each of the `runs`, their `summary` with intervals, paired `tests`, and convergence `curves`.

    `reused` counts the runs that the folder already held. `measures` are those that the study named.
    """

    runs: pd.DataFrame
    summary: pd.DataFrame
    tests: pd.DataFrame
    curves: pd.DataFrame
    reused: int
    measures: tuple[str, ...] = ()

    def __repr__(self) -> str:
        return f"<Comparison: {len(self.runs)} runs of {self.runs.method.nunique()} methods>"

    @property
    def verdicts(self) -> dict[str, str]:
        """For each group of data sets, who won and how surely, in words."""
        return {group: self._verdict(group) for group in self.summary.group.unique()}

    def means(self, group: str) -> pd.DataFrame:
        """A row for each method, and a column for each measure, in the study's order."""
        rows = self.summary[self.summary.group == group]
        means = rows.pivot(index="method", columns="measure", values="mean")[rows.measure.unique()]
        return means.loc[[method for method in self.runs.method.unique() if method in means.index]]

    def best(self, group: str) -> set[tuple[str, str]]:
        """The method and measure of each best mean, where the methods can be compared and differ."""
        best: set[tuple[str, str]] = set()
        for measure in self._contested(group):
            merit = self.means(group)[measure].dropna() * direction(measure)
            if not (leading := np.isclose(merit, merit.max(), rtol=1e-9, atol=0)).all():
                best |= {(method, measure) for method in merit.index[leading]}
        return best

    def runs_of(self, group: str) -> pd.DataFrame:
        return self.runs if group == ALL else self.runs[self.runs.group == group]

    def _contested(self, group: str) -> list[str]:
        """Losses compare only under one objective."""
        objectives = set(self.runs_of(group).objective) - {""}
        measures = [name for name in self.means(group) if direction(name)]
        return [name for name in measures if name != "loss" or len(objectives) < 2]

    def _verdict(self, group: str) -> str:
        means, contested = self.means(group), self._contested(group)
        decisive = [name for name in self.measures or DECISIVE if name in contested]
        # One that several methods have comes first.
        measure = max(decisive, key=lambda name: means[name].count() > 1, default=None)
        if measure is None:
            return "No measure here says which method is more accurate. Give the data a `gold`."
        ranking = means[measure].dropna().sort_values(ascending=direction(measure) < 0, kind="stable")
        (leader, lead), *others = ranking.items()
        title = titled(measure) if titled(measure).isupper() else titled(measure).lower()
        if not others:
            said = f"Only {leader} has a value for {title}: {number(lead)}."
        elif tied := [name for name, value in others if np.isclose(value, lead, rtol=1e-9, atol=0)]:
            said = f"{listed([leader, *tied[:-1]])} and {tied[-1]} tie on {title}: {number(lead)}."
        else:
            sure, why = self._certainty(group, measure, leader, [name for name, _ in others])
            gap = f"{number(lead)} against {number(others[0][1])} for {others[0][0]}"
            said = f"{leader} {'wins' if sure else 'leads'} on {title}, with {gap}{why}."
        if measure == "aupr":
            runs = self.runs_of(group).query("method == @leader")
            chance, prior = (
                runs.groupby("data")[["chance", "prior_aupr"]]
                .mean()
                .dropna(subset="chance")
                .mean(skipna=False)
            )
            said += f" Chance gives {number(chance)}"
            said += "." if np.isnan(prior) else f", and the prior alone {number(prior)}."
        return said

    def _certainty(self, group: str, measure: str, leader: str, others: list[str]) -> tuple[bool, str]:
        """Whether the leader beats every other method by the paired tests, and the reason."""
        tests = self.tests[(self.tests.group == group) & (self.tests.measure == measure)]
        rivals = {row.second: row for row in tests.itertuples() if row.first == leader}
        rivals |= {row.first: row for row in tests.itertuples() if row.second == leader}
        units = "data sets" if (tests.unit == "data").any() else "seeds"
        unbeaten = [name for name in others if name not in rivals or rivals[name].better != leader]
        if not unbeaten:
            test = max(rivals.values(), key=lambda test: test.p_holm)
            return True, f" (corrected P at most {test.p_holm:.2g}, over {test.n} {units})"
        rival = rivals.get(unbeaten[0])
        if rival is None:
            why = "one observation cannot be tested. Add seeds or data sets"
        elif rival.n == 1:
            why = "each gives the same at every seed, which is one observation. Add data sets"
        elif rival.n < rival.needed:
            why = f"a test needs {rival.needed} {units} at least, and there are {rival.n}"
        else:
            why = f"the corrected P is {rival.p_holm:.2g}, over {rival.n} {units}"
        whom = "the lead" if unbeaten[0] == others[0] else f"its lead over {unbeaten[0]}"
        return False, f", but {whom} is not sure: {why}"
