"""A study: every run that it asks for, checked before any is started."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from importlib.metadata import version
from math import comb
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from grnopt.comparison import entries
from grnopt.comparison.entries import checked, variants, within
from grnopt.comparison.holding_out import held_out, read_groups
from grnopt.comparison.knowing import OWN_PRIOR, told
from grnopt.comparison.measures import USUAL
from grnopt.comparison.sources import benchmark
from grnopt.comparison.statistics import pairs_needed
from grnopt.datasets.benchmark import Benchmark
from grnopt.errors import InputError
from grnopt.results.scoring import Pairs
from grnopt.run.choices import Choices
from grnopt.run.fingerprint import digest
from grnopt.run.settings import located

#: For a lone method. Several get as many as their tests need to name a winner.
DEFAULT_SEEDS = 5


@dataclass(frozen=True, eq=False)
class Setup:
    """One method on one data set. `parts` and `settings` are arguments of `infer`.

    If part of the gold standard is the prior, only the `held_out` targets are scored.
    """

    benchmark: Benchmark
    parts: dict[str, Any]
    settings: dict[str, Any]
    validate: bool
    threshold: float | None
    held_out: list[str] | None

    def pairs(self, regulators: Iterable[str]) -> Pairs:
        """The pairs that judge a run with these candidate `regulators`."""
        gold, genes = self.benchmark.network, self.benchmark.data.genes
        assert gold is not None
        listed = self.settings["regulators"] and [*self.settings["regulators"], *self.benchmark.data.inputs]
        if self.held_out is None:
            return Pairs.of(gold, genes, self.benchmark.within_gold and not gold.empty, listed or regulators)
        return Pairs.of(gold, genes, True, listed or gold.regulator, self.held_out)


@dataclass(frozen=True, eq=False)
class StudyRun:
    """One seed of a `setup`. Its `key` covers all that decides its outcome, and none of its `labels`."""

    setup: int
    seed: int
    key: str
    labels: dict[str, Any]
    plugins: tuple[str, ...]


@dataclass
class Study:
    title: str
    measures: list[str] | None
    setups: list[Setup] = field(default_factory=list)
    runs: list[StudyRun] = field(default_factory=list)
    #: The package and version of each plugin that the study names.
    packages: dict[str, tuple[str, str]] = field(default_factory=dict)

    @classmethod
    def of(cls, source: str | PathLike[str] | Mapping[str, Any]) -> "Study":
        path = Path("Comparison" if isinstance(source, Mapping) else source)
        with within("The study" if isinstance(source, Mapping) else str(path)):
            given = source if isinstance(source, Mapping) else entries.read_study(path)
            for section in ("methods", "data"):
                if not (isinstance(given.get(section), Mapping) and given[section]):
                    example = "methods.bayes" if section == "methods" else "data.example"
                    raise InputError(f"it needs a table for each of its {section}, as in [{example}].")
            top = _located(checked(given, entries.STUDY), path.parent)
            study = cls(top.pop("title", path.stem), top.pop("measures", None))
            for name in (name for name, count in Counter(study.measures).items() if count > 1):
                raise InputError(f"measures names {name} twice. Remove one.")
            methods = list(_methods(top.pop("methods"), path.parent))
            for labels, found, settings in _data_sets(top.pop("data"), path.parent):
                study._add(labels, found, top | settings, methods)
            counts = Counter((run.labels["data"], run.labels["method"], run.seed) for run in study.runs)
            for data, method, seed in (labels for labels, count in counts.items() if count > 1):
                raise InputError(f'"{method}" on "{data}" with seed {seed} is asked for twice. Remove one.')
        return study

    def measures_in(self, runs: pd.DataFrame) -> list[str]:
        """The measures to summarise: those asked for that some run has."""
        numbers = runs.select_dtypes("number")
        return [name for name in self.measures or USUAL if name in numbers and numbers[name].notna().any()]

    def _add(
        self,
        labels: dict[str, str],
        found: Benchmark,
        shared: dict[str, Any],
        methods: list[tuple[str, dict[str, Any], dict[str, Any], dict[str, tuple[str, str]]]],
    ) -> None:
        seeds = shared.get(
            "seeds", pairs_needed(tests) if (tests := comb(len(methods), 2)) else DEFAULT_SEEDS
        )
        budget = {"evaluations": shared.get("evaluations"), "time_limit": shared.get("seconds")}
        data_key = digest(version("grnopt"), found.data, found.network, found.within_gold)
        seeds = list(range(seeds) if isinstance(seeds, int) else seeds)
        with within(f'"{labels["data"]}"'):
            splits = list(_splits(found, shared, seeds))
        for name, parts, own, packages in methods:
            settings = shared | own
            for its_seeds, targets, shown in splits:
                with within(f'"{name}" on "{labels["data"]}"'):
                    known = (
                        told(settings, shown)
                        | budget
                        | {key: settings[key] for key in entries.PASSED if key in settings}
                    )
                checks = settings.get("validate", True), settings.get("threshold"), targets
                key = digest(data_key, parts, known, *checks)
                for seed in its_seeds:
                    row = labels | {"method": name, "seed": seed}
                    self.runs.append(StudyRun(len(self.setups), seed, digest(key, seed), row, (*packages,)))
                self.setups.append(Setup(found, parts, known, *checks))
            self.packages |= packages


def _methods(
    tables: Mapping[str, Any], folder: Path
) -> Iterator[tuple[str, dict[str, Any], dict[str, Any], dict[str, tuple[str, str]]]]:
    """Each method's label, its parts and their options, its other settings, and its plugins."""
    for name, entry in tables.items():
        with within(f"[methods.{name}]"):
            for label, flat in variants(name, entry):
                for key in sorted(flat.keys() & entries.BUDGET.keys()):
                    raise InputError(f"all methods get the same {key}. Set it for the study or a data set.")
                options = {key: flat.pop(key) for key in list(flat) if "." in key}
                settings = _located(checked(flat, entries.METHOD), folder)
                own = {key: settings.pop(key) for key in entries.SHARED if key in settings}
                parts: dict[str, Any] = {"method": name, "options": options} | settings
                choices = Choices.of(**{key: value for key, value in parts.items() if key != "fit"})
                for kind in choices.chosen:
                    choices.parts(kind, [])
                yield label, parts, own, choices.plugins()


def _data_sets(
    tables: Mapping[str, Any], folder: Path
) -> Iterator[tuple[dict[str, str], Benchmark, dict[str, Any]]]:
    for name, entry in tables.items():
        with within(f"[data.{name}]"):
            for label, flat in variants(name, entry):
                options = located(
                    {key: flat.pop(key) for key in list(flat) if key not in entries.DATA}, folder
                )
                settings = _located(checked(flat, entries.DATA), folder)
                labels = {"group": settings.get("group", name), "data": label}
                yield labels, benchmark(name, settings, options), settings


def _splits(
    found: Benchmark, settings: Mapping[str, Any], seeds: list[int]
) -> Iterator[tuple[list[int], list[str] | None, Benchmark]]:
    """Seeds, the targets that they hold out, and the benchmark as far as a method may know it."""
    if "hold_out" not in settings:
        if "hold_out_groups" in settings:
            raise InputError("hold_out_groups needs the share to hold out, as in hold_out = 0.2.")
        yield seeds, None, found
        return
    if (gold := found.network) is None:
        raise InputError("hold_out needs a true network, and this data has none. Give it a `gold`.")
    groups = read_groups(settings.get("hold_out_groups", {}))
    for seed in seeds:
        targets = held_out(gold, settings["hold_out"], groups, seed)
        yield [seed], targets, replace(found, network=gold[~gold.target.isin(targets)].reset_index(drop=True))


def _located(settings: dict[str, Any], folder: Path) -> dict[str, Any]:
    own = isinstance(prior := settings.get("prior"), str) and prior == OWN_PRIOR
    return located(settings, folder) | ({"prior": OWN_PRIOR} if own else {})
