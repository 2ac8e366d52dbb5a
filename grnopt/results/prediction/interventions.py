"""What an experimenter does to genes: mutations, and timed changes of their synthesis."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from grnopt.data.inputs import Profile
from grnopt.data.names import aliases, require_known
from grnopt.engine.experiment import FLOOR
from grnopt.errors import InputError
from grnopt.results.model import FittedModel

Genes: TypeAlias = str | Sequence[str]
ByGene: TypeAlias = Mapping[str, float]
#: For each gene a share, or a share with its start and end, or several of those.
Timed: TypeAlias = Mapping[str, float | tuple[float, float, float] | Sequence[tuple[float, float, float]]]

#: For each option: the share that it leaves unless the user says, its bounds, and those in words.
SHARES = {
    "--knockout": (0.0, 0, 0, ""),
    "--knockdown": (0.5, 0, 1, "a share of its level from 0 to 1"),
    "--overexpress": (2.0, 1, np.inf, "a multiple of its level from 1 up"),
    "--inhibit": (0.0, 0, 1, "the share of its synthesis that is left, from 0 to 1"),
    "--induce": (2.0, 1, np.inf, "a multiple of its synthesis from 1 up"),
}
#: A regulator's estimated activity is the input of this name.
ACTIVITY = "{} activity"


@dataclass(frozen=True, eq=False)
class Names:
    """What a user may call a model's genes and inputs. The data has these `genes`, some `constant`."""

    model: FittedModel
    genes: Sequence[str]
    symbols: Mapping[str, str]
    constant: Sequence[str]

    @cached_property
    def _aliases(self) -> dict[str, list[str]]:
        active = [name.removesuffix(ACTIVITY.format("")) for name in self.model.estimated]
        return aliases(list(dict.fromkeys([*self.genes, *self.model.system.nodes, *active])), self.symbols)

    @cached_property
    def position(self) -> dict[str, int]:
        return {name: node for node, name in enumerate(self.model.system.nodes)}

    def nodes(self, name: str, option: str) -> list[str]:
        """The genes of this identifier or symbol and their activities, or the input of this name."""
        if name not in self._aliases:
            require_known([name], self._aliases, option)
        meant = self._aliases[name]
        if nodes := [node for node in (*meant, *map(ACTIVITY.format, meant)) if node in self.position]:
            return nodes
        if set(meant) <= set(self.constant):
            raise InputError(f'{option}: "{name}" never changes in the data, so the model lacks it.')
        raise InputError(
            f'{option}: "{name}" was set aside as not responding, so the model lacks it. To model it, run '
            "infer again with it among the --regulators or --genes, or with a higher --fdr."
        )

    def input(self, name: str) -> str:
        """The input of this name, or the activity of this regulator."""
        meant = [name, *map(ACTIVITY.format, self._aliases.get(name, ()))]
        found = next((node for node in meant if node in self.model.inputs), name)
        require_known([found], self.model.inputs, "--inputs", "input")
        return found

    def levels(self, given: Any, option: str) -> tuple[list[int], np.ndarray]:
        """The positions of the genes, and their numbers."""
        found: dict[int, float] = {}
        for name, value in _numbers(given, option).items():
            genes = [node for node in self.nodes(name, option) if node not in self.model.inputs]
            if not genes:
                raise InputError(f'{option}: the model has "{name}" as an input only. Set it with --inputs.')
            found |= {self.position[gene]: value for gene in genes}
        return list(found), np.array(list(found.values()))


@dataclass(frozen=True, eq=False)
class Interventions:
    knockout: Genes = ()
    knockdown: Genes | ByGene = ()
    overexpress: Genes | ByGene = ()
    inhibit: Genes | Timed = ()
    induce: Genes | Timed = ()

    @cached_property
    def _mutations(self) -> list[tuple[str, str, float]]:
        """Each one's option, name and share."""
        options = {
            "--knockout": listed(self.knockout),
            "--knockdown": self.knockdown,
            "--overexpress": self.overexpress,
        }
        return [
            (option, name, _allowed(option, name, share))
            for option, given in options.items()
            for name, share in _numbers(_with_shares(option, given), option).items()
        ]

    @cached_property
    def _windows(self) -> list[tuple[str, str, float, float, float]]:
        """Each one's option, name, share, start and end."""
        return [
            (option, str(name), *window)
            for option, given in (("--inhibit", self.inhibit), ("--induce", self.induce))
            for name, windows in _with_shares(option, given).items()
            for window in _timed(option, name, windows)
        ]

    @property
    def named(self) -> dict[str, str]:
        """The option that names each gene."""
        entries: list[tuple] = [*self._mutations, *self._windows]
        return {name: option for option, name, *_ in entries}

    def applied(self, model: FittedModel, names: Names) -> FittedModel:
        shares: dict[str, float] = {}
        for option, name, share in self._mutations:
            for node in names.nodes(name, option):
                if shares.setdefault(node, share) != share:
                    raise InputError(f'{option}: "{name}" is mutated in another way too. Choose one.')
        windows: dict[str, list[tuple[float, float, float]]] = {}
        # No level of a positive model may reach 0.
        least = FLOOR * model.system.law.positive
        for option, name, share, begin, end in self._windows:
            for node in names.nodes(name, option):
                windows.setdefault(node, []).append((max(share, least), begin, end))
        synthesis = {node: _schedule(node, sorted(own, key=lambda w: w[1])) for node, own in windows.items()}
        model = mutated(model, shares)
        return replace(model.floored(names.position[node] for node in synthesis), synthesis=synthesis)


def mutated(
    model: FittedModel, shares: Mapping[str, float], courses: Iterable[int] | None = None
) -> FittedModel:
    """The model with these genes and inputs at a share of their levels, in some courses or in all."""
    rows = list(range(len(model.times)) if courses is None else courses)
    table, inputs = model.conditions.shares.copy(), dict(model.inputs)
    for name, share in shares.items():
        if name in inputs:
            inputs[name] = tuple(
                replace(profile, values=profile.values * share) if row in rows else profile
                for row, profile in enumerate(inputs[name])
            )
        else:
            table[rows, model.genes.index(name)] = share
    return replace(model, conditions=replace(model.conditions, shares=table), inputs=inputs)


def listed(names: Any) -> list[str]:
    several = np.iterable(names) and not isinstance(names, str)
    return list(dict.fromkeys(map(str, names if several else [] if names is None else [names])))


def _with_shares(option: str, given: Any) -> Mapping[str, Any]:
    return given if isinstance(given, Mapping) else dict.fromkeys(listed(given), SHARES[option][0])


def _numbers(given: Any, option: str) -> dict[str, float]:
    try:
        numbers = {str(name): float(value) for name, value in dict(given).items()}
    except (TypeError, ValueError):
        raise InputError(f"{option} takes a number for each gene, and not {given!r}.") from None
    for name, value in numbers.items():
        if not np.isfinite(value):
            raise InputError(f'{option} gives "{name}" {value}. Give a finite number.')
    return numbers


def _allowed(option: str, name: str, share: float) -> float:
    _, lower, upper, wording = SHARES[option]
    if not (lower <= share <= upper and np.isfinite(share)):
        raise InputError(f'{option} gives "{name}" {share:g}. Give {wording}.')
    return share


def _timed(option: str, name: str, given: Any) -> Iterator[tuple[float, float, float]]:
    try:
        windows = np.array(given if np.ndim(given) else (given, -np.inf, np.inf), dtype=float, ndmin=2)
    except (TypeError, ValueError):
        windows = np.empty((1, 0))
    if windows.shape[1:] != (3,):
        raise InputError(f'{option} gives "{name}" {given!r}. Give a share, or (share, start, end).')
    for share, begin, end in windows:
        if not begin < end:
            raise InputError(
                f'{option} acts on "{name}" from {begin:g} to {end:g}. Give an end after the start.'
            )
        yield _allowed(option, name, share), begin, end


def _schedule(node: str, windows: list[tuple[float, float, float]]) -> Profile:
    """The share by which synthesis is raised, from windows in the order of their starts."""
    times = np.array([window[1:] for window in windows]).ravel()
    if (times[1:] < times[:-1]).any():
        raise InputError(f'"{node}" is inhibited or induced twice at once. Give times that do not overlap.')
    return Profile(times, np.array([(share - 1, 0.0) for share, *_ in windows]).ravel())
