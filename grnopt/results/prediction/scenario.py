"""An experiment to simulate, from what the user asks for."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from grnopt.data.inputs import ABSENT
from grnopt.data.names import require_known
from grnopt.errors import InputError
from grnopt.readers.files import Tabular
from grnopt.readers.inputs import Schedules, read_inputs
from grnopt.results.model import FittedModel
from grnopt.results.prediction.interventions import ByGene, Interventions, Names, listed
from grnopt.results.prediction.series import NEW, at_rest, averaged, covering, joined, scheduled

MOST_VALUES = 20_000_000


class Staged(NamedTuple):
    """The model under a scenario, its unperturbed `control`, and the times `wanted` in each series."""

    model: FittedModel
    control: FittedModel
    wanted: list[np.ndarray]
    schedules: Schedules
    warnings: list[str]


@dataclass(frozen=True, eq=False)
class Scenario:
    """The arguments of `Result.simulate`."""

    interventions: Interventions
    series: str | Sequence[str]
    start: ByGene | None
    times: str | Sequence[float] | None
    stimulus: str | tuple[float, float] | None
    stimulate: ByGene | None
    steady: bool
    inputs: Tabular | None

    def staged(self, names: Names, time_unit: str | None) -> Staged:
        """The control lacks the interventions or, if there are none, all treatments and the new start."""
        fitted, warnings = replace(names.model, stimulus=names.model.window), list[str]()
        schedules = self._schedules(names, time_unit)
        plain = self._series(fitted, schedules, warnings)
        plain, wanted = self._timed(plain, fitted, schedules)

        model = self._stimulated(self._started(scheduled(plain, schedules), names), names)
        if self.interventions.named:
            return Staged(self.interventions.applied(model, names), model, wanted, schedules, warnings)
        untreated = dict.fromkeys(plain.inputs.keys() - set(plain.estimated), (ABSENT,) * len(wanted))
        control = replace(plain, stimulus=None, inputs={**plain.inputs, **untreated})
        return Staged(model, control, wanted, schedules, warnings)

    def _schedules(self, names: Names, time_unit: str | None) -> Schedules:
        """For each series to simulate, the inputs that the user gives, by the model's names."""
        if self.inputs is None:
            return {}
        model, given = names.model, read_inputs(self.inputs, time_unit)
        if not model.inputs:
            raise InputError("This model has no inputs. Fit one with `grnopt infer --inputs` first.")
        columns = {column: names.input(column) for own in given.values() for column in own}
        units = model.input_units
        for column, profile in (entry for own in given.values() for entry in own.items()):
            if profile.unit not in ("", unit := units.get(columns[column], "")):
                wanted = f"in {unit}, as in the data" if unit else "as plain numbers, on the data's scale"
                raise InputError(f'--inputs gives "{column}" in {profile.unit}. Write its amounts {wanted}.')
        chosen = listed(self.series)
        if set(given) == {""}:
            given = dict.fromkeys(chosen or [NEW], given[""])
        require_known(chosen, [*given, *model.conditions.names], "--series", "series")
        return {
            series: {columns[column]: profile for column, profile in given.get(series, {}).items()}
            for series in chosen or given
        }

    def _series(self, model: FittedModel, schedules: Schedules, warnings: list[str]) -> FittedModel:
        """Those named, or all, or for a new start or a steady state, one that is like their average."""
        known, chosen = model.conditions.names, list(schedules) or listed(self.series)
        if not chosen:
            return averaged(model) if self.steady or self.start is not None else model
        if not schedules:
            require_known(chosen, known, "--series", "series")
        if set(chosen) - set(known):
            new = at_rest(averaged(model), warnings)
            if self.stimulus is None:
                new.conditions.stimulus[:] = 0.0
            model = joined(model, new)
        return model.of_series([known.index(name) if name in known else -1 for name in chosen], chosen)

    def _timed(
        self, model: FittedModel, fitted: FittedModel, schedules: Schedules
    ) -> tuple[FittedModel, list[np.ndarray]]:
        """The model with the times to run through, and which of them are wanted."""
        given, wanted, times = None if self.times is None else self._times(model), [], []
        for name, usual in zip(model.conditions.names, model.times, strict=True):
            asked = usual if given is None else given
            begin = usual[0] if self.start is None else asked[0]
            if name in schedules and name not in fitted.conditions.names:
                switches = np.concatenate([[], *(profile.corners for profile in schedules[name].values())])
                asked = covering(usual, switches) if given is None else given
                begin = asked[0] if self.start is not None else np.min([asked[0], begin, *switches])
            if asked[0] < begin:
                raise InputError(
                    f'--times begins at {asked[0]:g}, before series "{name}" does at {begin:g}. '
                    "Begin later, or give the levels at that time with --start."
                )
            wanted.append(asked)
            times.append(np.union1d([begin], asked if asked[-1] > begin else [begin + np.ptp(usual)]))
        return replace(model, times=tuple(times)), wanted

    def _started(self, model: FittedModel, names: Names) -> FittedModel:
        conditions, system = model.conditions, model.system
        if self.start is None:
            return model
        genes, levels = names.levels(self.start, "--start")
        if (levels < 0).any() and (system.law.positive or (system.lowest[genes][levels < 0] == 0).any()):
            raise InputError("--start has a level below 0, and this model's levels are positive.")
        if system.law.positive:
            levels = np.where(levels > 0, levels, system.knocked_out[genes])
        start, protein, shares = conditions.start.copy(), conditions.protein_start.copy(), conditions.shares
        start[:, genes] = levels / np.where(shares > 0, shares, 1)[:, genes]
        if not model.shared_proteins:
            protein[:, genes] = levels
        given = np.full_like(start, np.nan)
        given[:, genes] = levels
        return replace(
            model.retied(given), conditions=replace(conditions, start=start, protein_start=protein)
        )

    def _stimulated(self, model: FittedModel, names: Names) -> FittedModel:
        model = replace(model, stimulus=self._window(model))
        if self.stimulate is None:
            return model
        weights = np.zeros_like(model.conditions.stimulus)
        genes, rates = names.levels(self.stimulate, "--stimulate")
        weights[:, genes] = rates
        return replace(model.floored(genes), conditions=replace(model.conditions, stimulus=weights))

    def _times(self, model: FittedModel) -> np.ndarray:
        if self.steady:
            raise InputError("A steady state has no times. Leave out --times or --steady.")
        most = MOST_VALUES // (len(model.system.genes) * len(model.times))
        given: Any = self.times
        try:
            if isinstance(given, str) and ":" in given:
                first, last, step = map(float, given.split(":"))
                count = min(np.floor((last - first) / abs(step) + 1e-9), most) + 1
                # Rounding takes 0.30000000000000004 back to 0.3.
                given = np.round(first + abs(step) * np.arange(count), 12 - int(np.log10(abs(step))))
            times = np.unique(np.array(given.split(",") if isinstance(given, str) else given, dtype=float))
        except (ArithmeticError, TypeError, ValueError):
            times = np.empty(0)
        if not (len(times) and np.isfinite(times).all()):
            raise InputError(
                f'--times is "{self.times}". Give T1,T2,... or FIRST:LAST:STEP, in the data\'s unit.'
            )
        if len(times) > most:
            raise InputError(
                f"--times asks for more than {MOST_VALUES:,} values. Give at most {most:,} times."
            )
        return times

    def _window(self, model: FittedModel) -> tuple[float, float] | None:
        given = self.stimulus
        if given is None:
            fitted = None if self.steady else model.stimulus
            return fitted or (None if self.stimulate is None else (-np.inf, np.inf))
        if isinstance(given, str) and given.strip().lower() == "none":
            if self.stimulate:
                raise InputError("--stimulate needs a stimulus. Leave out --stimulus none.")
            return None
        try:
            begin, end = map(float, given.split(":") if isinstance(given, str) else given)
        except (TypeError, ValueError):
            begin = end = 0.0
        if not begin < end:
            raise InputError(f'--stimulus is "{given}". Give START:END in the data\'s time unit, or none.')
        if self.stimulate is None and not model.conditions.stimulus.any():
            raise InputError("No stimulus was fitted here. Say what it does with --stimulate GENE=RATE.")
        return begin, end
