"""What a user must know to read a prediction."""

from collections.abc import Iterator, Sequence
from warnings import warn

import numpy as np
import pandas as pd

from grnopt.data.wording import quoted
from grnopt.results.prediction.interventions import Interventions, Names
from grnopt.results.prediction.scenario import Staged

#: How those of a run's warnings begin that judge its model's predictions.
VERDICTS = ("Running free", "With data held out", "No finite fit", "Changed since the run")


def cautioned(
    table: pd.DataFrame, staged: Staged, names: Names, interventions: Interventions, of_run: Sequence[str]
) -> pd.DataFrame:
    """The table with notes and warnings in its `attrs`. The warnings are also issued."""
    table.attrs["notes"] = list(_notes(staged, names, interventions))
    table.attrs["warnings"] = list(_warnings(staged, names, of_run))
    for warning in table.attrs["warnings"]:
        warn(warning, stacklevel=3)
    return table


def _warnings(staged: Staged, names: Names, of_run: Sequence[str]) -> Iterator[str]:
    """Reasons to distrust it."""
    yield from (warning for warning in of_run if warning.startswith(VERDICTS))
    yield from staged.warnings
    for name, highest in _highest(staged).items():
        if highest > (seen := names.model.system.top[names.position[name]]) * (1 + 1e-6):
            yield f'"{name}" reaches {highest:g}. Its effect past the data\'s {seen:g} is a guess.'


def _notes(staged: Staged, names: Names, interventions: Interventions) -> Iterator[str]:
    """What it takes as given, and what it cannot show."""
    system, changed = names.model.system, set(_highest(staged))
    acting = {system.nodes[node] for node in np.unique(system.edge_regulator[~system.is_self_edge])}
    for name in sorted(changed - acting):
        yield f'"{name}" regulates no gene in the fitted model, so its schedule changes nothing.'
    for name, option in sorted(interventions.named.items()):
        changed.update(nodes := names.nodes(name, option))
        if acting.isdisjoint(nodes):
            yield f'"{name}" regulates no gene in the fitted model, so changing it changes no other.'
    if held := sorted(acting.intersection(names.model.estimated) - changed):
        yield (
            f"Held as estimated from the data: {quoted(_by_symbol(name, names) for name in held)}. "
            "Nothing in the model regulates these, so effects that pass through them are not predicted."
        )


def _by_symbol(name: str, names: Names) -> str:
    """An estimated input's name holds its gene's, as in "ENSG01 activity"."""
    return " ".join(names.symbols.get(word, word) for word in name.split(" "))


def _highest(staged: Staged) -> dict[str, float]:
    """The highest value that the user gives each input."""
    highest: dict[str, float] = {}
    for schedule in staged.schedules.values():
        for name, profile in schedule.items():
            highest[name] = max(highest.get(name, 0.0), profile.values.max())
    return highest
