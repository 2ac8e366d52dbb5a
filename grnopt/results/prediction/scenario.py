"""An experiment to simulate, from what the user asks for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np

from grnopt.data.inputs import ABSENT
from grnopt.data.names import require_known
from grnopt.engine.system import Conditions
from grnopt.errors import InputError
from grnopt.results.model import FittedModel

Genes: TypeAlias = str | Sequence[str]
ByGene: TypeAlias = Mapping[str, float]

#: The shares of normal expression that a knockdown and an overexpression leave, unless the user says.
KNOCKDOWN, OVEREXPRESSION = 0.5, 2.0
MOST_VALUES = 20_000_000
#: The name of a series that is none of the data's.
NEW = "new"


@dataclass(frozen=True, eq=False)
class Scenario:
    """The arguments of `Result.simulate`. `constant` names the genes that the run set aside."""

    knockout: Genes
    knockdown: Genes | ByGene
    overexpress: Genes | ByGene
    series: str | Sequence[str]
    start: ByGene | None
    times: str | Sequence[float] | None
    stimulus: str | tuple[float, float] | None
    stimulate: ByGene | None
    steady: bool
    constant: Sequence[str]

    def staged(self, model: FittedModel) -> tuple[FittedModel, list[np.ndarray]]:
        """The model under these conditions, and which of its times are wanted in each series."""
        model = self._series(replace(model, stimulus=model.window))
        conditions = self._mutated(model, self._started(model))
        if self.stimulate is not None:
            weights = np.zeros_like(conditions.stimulus)
            genes, rates = self._by_gene(model, self.stimulate, "--stimulate")
            weights[:, genes] = rates
            conditions = replace(conditions, stimulus=weights)

        wanted = list(model.times) if self.times is None else [self._times(model)] * len(model.times)
        times = []
        for name, fitted, asked in zip(conditions.names, model.times, wanted, strict=True):
            begin = fitted[0] if self.start is None else asked[0]
            if asked[0] < begin:
                raise InputError(
                    f'--times begins at {asked[0]:g}, before series "{name}" does at {begin:g}. '
                    "Begin later, or give the levels at that time with --start."
                )
            times.append(np.union1d([begin], asked if asked[-1] > begin else [begin + np.ptp(fitted)]))
        return replace(model, conditions=conditions, times=tuple(times), stimulus=self._window(model)), wanted

    def _series(self, model: FittedModel) -> FittedModel:
        """Those named, or all, or for a new start or a steady state, one that is like their average."""
        conditions, names = model.conditions, _listed(self.series)
        require_known(names, conditions.names, "--series", "series")
        arrays = (conditions.start, conditions.protein_start, conditions.stimulus)
        if not names and (self.steady or self.start is not None):
            start, protein, stimulus = (array.mean(axis=0, keepdims=True) for array in arrays)
            average = Conditions((NEW,), start, protein, stimulus, np.ones_like(start))
            inputs: dict = dict.fromkeys(model.inputs, (ABSENT,))
            return replace(model, conditions=average, times=(max(model.times, key=np.ptp),), inputs=inputs)
        rows = [conditions.names.index(name) for name in names or conditions.names]
        chosen = Conditions(
            tuple(names or conditions.names), *(a[rows] for a in (*arrays, conditions.shares))
        )
        inputs = {name: tuple(profiles[row] for row in rows) for name, profiles in model.inputs.items()}
        return replace(model, conditions=chosen, times=tuple(model.times[row] for row in rows), inputs=inputs)

    def _started(self, model: FittedModel) -> Conditions:
        conditions, system = model.conditions, model.system
        if self.start is None:
            return conditions
        genes, levels = self._by_gene(model, self.start, "--start")
        if system.law.positive:
            if (levels < 0).any():
                raise InputError("--start has a level below 0, and this model's levels are positive.")
            levels = np.where(levels > 0, levels, system.knocked_out[genes])
        start, protein, shares = conditions.start.copy(), conditions.protein_start.copy(), conditions.shares
        start[:, genes] = levels / np.where(shares > 0, shares, 1)[:, genes]
        if not model.shared_proteins:
            protein[:, genes] = levels
        return replace(conditions, start=start, protein_start=protein)

    def _mutated(self, model: FittedModel, conditions: Conditions) -> Conditions:
        shares, changed = conditions.shares.copy(), set()
        for option, given, usual, lower, upper, allowed in (
            ("--knockout", _listed(self.knockout), 0.0, 0, 0, ""),
            ("--knockdown", self.knockdown, KNOCKDOWN, 0, 1, "a share of its level from 0 to 1"),
            (
                "--overexpress",
                self.overexpress,
                OVEREXPRESSION,
                1,
                np.inf,
                "a multiple of its level from 1 up",
            ),
        ):
            named = given if isinstance(given, Mapping) else dict.fromkeys(_listed(given), usual)
            genes, values = self._by_gene(model, named, option)
            for name, gene, value in zip(named, genes, values, strict=True):
                if not lower <= value <= upper:
                    raise InputError(f'{option} gives "{name}" {value:g}. Give {allowed}.')
                if name in changed:
                    raise InputError(f'{option}: "{name}" is mutated in another way too. Choose one.')
                changed.add(name)
                shares[:, gene] = value
        return replace(conditions, shares=shares)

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

    def _by_gene(self, model: FittedModel, given: ByGene, option: str) -> tuple[list[int], np.ndarray]:
        """The positions of the genes, and their numbers."""
        try:
            pairs = {str(name): float(value) for name, value in dict(given).items()}
        except (TypeError, ValueError):
            raise InputError(f"{option} takes a number for each gene, and not {given!r}.") from None
        for name, value in pairs.items():
            if name in self.constant:
                raise InputError(f'{option}: "{name}" never changes in the data, so the model lacks it.')
            if not np.isfinite(value):
                raise InputError(f'{option} gives "{name}" {value}. Give a finite number.')
        index = {gene: position for position, gene in enumerate(model.system.genes)}
        require_known(pairs, index, option)
        return [index[name] for name in pairs], np.array(list(pairs.values()))


def _listed(names: Any) -> list[str]:
    several = np.iterable(names) and not isinstance(names, str)
    return list(dict.fromkeys(map(str, names if several else [] if names is None else [names])))
