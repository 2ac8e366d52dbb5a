"""Inputs, such as a dose: from a file of schedules, or from columns that describe the samples."""

import re
import shlex
from collections.abc import Collection, Iterable
from dataclasses import replace
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from grnopt.data.dataset import Dataset
from grnopt.data.inputs import Profile
from grnopt.data.names import require_known
from grnopt.data.wording import quoted
from grnopt.errors import InputError
from grnopt.readers.columns import Columns, advice
from grnopt.readers.files import Tabular, grid_of
from grnopt.readers.grid import Grid
from grnopt.readers.headings import Role, says
from grnopt.readers.names import is_file
from grnopt.readers.numerals import plain_number
from grnopt.readers.samples import SampleSheet
from grnopt.readers.table import Fact, Table
from grnopt.readers.times import converted, times_in, unit_in

Inputs = Tabular | Iterable[str]
Schedules = dict[str, dict[str, Profile]]
_SWITCHES = dict.fromkeys(["no", "false", "off", "-", "none", "dark", "untreated", "vehicle", "mock"], 0.0)
_SWITCHES |= dict.fromkeys(["yes", "true", "on", "+", "light", "treated"], 1.0) | {"control": 0.0}
_DRUG = re.compile(r"(treatment|agent|stimulus|drug|compound|inducer|ligand)( name)?")
_REMARKS = re.compile(r"(note|comment|remark)s?", re.I)
_PREFIXES = {"p": 1e-12, "n": 1e-9, "µ": 1e-6, "m": 1e-3}


def input_names(inputs: Inputs | None) -> list[str]:
    """The columns that `inputs` names, or none if it is a table of schedules."""
    if inputs is None or isinstance(inputs, pd.DataFrame | PathLike) or is_file(inputs):
        return []
    return [name.strip() for name in inputs.split(",")] if isinstance(inputs, str) else list(map(str, inputs))


def read_inputs(source: Tabular | Grid, time_unit: str | None = None) -> Schedules:
    """Each series' profile of each input, from the columns series, time, and one for each input.

    A row's values hold until the series' next row, and an empty cell changes nothing. Times that state a
    unit are converted to `time_unit`. With no column of series, the one schedule is under the name "".
    """
    grid = source if isinstance(source, Grid) else grid_of(source, "The inputs")
    fault = '--inputs: {} needs the columns "series" and "time", and one for each input.'
    sheet = SampleSheet.of(grid, Columns(), fault)
    facts = [f for f in sheet.facts if any(f.cells) and not re.fullmatch(r"column \d+", f.heading)]
    time = next((fact for fact in facts if fact.role is Role.TIME), None)
    groups = [fact for fact in facts if fact.heading.casefold() == "series"]
    groups += [fact for fact in facts[: facts.index(time) if time else 0] if fact.role is Role.SERIES]
    inputs = [f for f in facts if f not in (time, *groups[:1]) and not _REMARKS.fullmatch(f.heading)]
    if time is None or not inputs:
        raise InputError(fault.format(grid.name))
    times, unit = times_in(time.cells.tolist(), unit_in(time.heading))
    rows = pd.DataFrame({"time": converted(times, unit, time_unit)})
    rows["series"] = groups[0].cells if groups else ""
    if (wrong := ~np.isfinite(times) | rows.duplicated().to_numpy()).any():
        what = "repeats a time" if np.isfinite(times[wrong][0]) else "needs a time, as 30 min"
        raise InputError(f"{grid.name}, row {sheet.lines[wrong][0]} {what}. Correct it, or remove it.")
    schedules: Schedules = {name: {} for name in rows["series"]}
    for fact in inputs:
        values, unit = amounts(list(filter(None, fact.cells)), f'{grid.name}, "{fact.heading}"')
        for name, part in rows[fact.cells != ""].assign(value=values).sort_values("time").groupby("series"):
            profile = Profile(part["time"].to_numpy(), part["value"].to_numpy(), unit=unit)
            schedules[str(name)][fact.heading] = profile
    return schedules


def sample_amounts(table: Table, design: pd.DataFrame, fact: Fact) -> tuple[np.ndarray, str] | None:
    """Each row's amount, and their unit. Unless the user named the input, it is a dose for each series."""
    where, rows = f'{table.sheet or table.name}, "{fact.heading}"', design.reset_index()
    try:
        rows["amount"], unit = amounts(list(fact.cells[design.index]), where)
    except InputError:
        if fact.stated:
            raise
        return None
    # The treatment of a series begins at the start that it shares.
    first = rows.sort_values(["shared", "time"]).groupby("series")["amount"].first()
    values = rows["amount"].mask(rows["shared"], rows["series"].map(first))
    varies = values.groupby(rows["series"]).nunique().max() > 1
    # One dose response does not fit several drugs, and a temperature has no level at which it is absent.
    drugs = [
        f.cells[design.index][values > 0] for f in table.facts if f is not fact and says(_DRUG, f.heading)
    ]
    other = "temp" in fact.heading.casefold() or any(len(set(cells)) > 1 for cells in drugs)
    if not fact.stated and (values.nunique() == 1 or other):
        return None
    if (clash := values.groupby([rows["series"], rows["time"]]).transform("nunique") > 1).any():
        raise InputError(
            f'{table.sample(design.index[clash.argmax()])}: "{fact.heading}" differs among the samples of '
            'one series and time. Add a column "series" that tells them apart.'
        )
    if varies and not fact.stated:
        raise InputError(
            f"{where} changes in time. Pass --inputs {shlex.quote(fact.heading)} if each amount holds until "
            f"the next sample, or else {advice(Role.SKIP, fact.heading)}."
        )
    return values.to_numpy(), unit


def amounts(cells: list[str], where: str) -> tuple[np.ndarray, str]:
    """The values of cells such as 10, 10 nM, 1 µM or on, in the smallest of their units, and that unit."""
    values, units = np.zeros(len(cells)), np.full(len(cells), "", object)
    for at, cell in enumerate(cells):
        found = re.fullmatch(r"(\d[\d.]*(?:[eE][+-]?\d+)?|\.\d+) ?([^\d\s.,]\D*)?", cell)
        values[at] = plain_number(found[1]) if found else _SWITCHES.get(cell.casefold(), np.nan)
        units[at] = re.sub("^[uμ](?=.)", "µ", found[2] or "") if found else ""
        if not np.isfinite(values[at]):
            raise InputError(f'{where}: "{cell}" is no amount of an input. Write a number, from 0 up.')
    used = set(units[values > 0])
    if len(used) < 2:
        return values, next(iter(used), "")
    factors = {unit: _PREFIXES.get(unit[:1], 1.0) if unit[1:] else 1.0 for unit in used}
    if len({unit[factor != 1 :] for unit, factor in factors.items()}) > 1:
        raise InputError(f"{where} mixes the units {quoted(sorted(used))}. Write all amounts in one.")
    least = min(factors, key=factors.__getitem__)
    return np.round(values * [factors.get(unit, 0) / factors[least] for unit in units], 9), least


def scheduled(schedules: Schedules, series: Collection[str]) -> Schedules:
    """The schedules by the names of the data's `series`."""
    if set(schedules) == {""}:
        return dict.fromkeys(series, schedules[""])
    require_known(schedules, series, "--inputs", "series")
    return schedules


def require_informative(data: Dataset, asked: bool) -> Dataset:
    """An input needs a name of its own, and two levels, or its effect is part of the basal rate.

    A dose that was recognised, not `asked` for, is dropped where the chosen series all have the same.
    """
    for name in data.inputs:
        if name in data.index:
            raise InputError(f'--inputs: "{name}" is also a gene of the data. Give the input another name.')
        levels = {state.inputs.get(name, 0.0) for state in data.steady}
        for part in data.series:
            profile = part.inputs.get(name, Profile(part.times[:1], np.zeros(1)))
            within = profile.times[(profile.times > part.times[0]) & (profile.times < part.times[-1])]
            levels.update(profile(np.r_[part.times[0], within]))
        if len(levels) == 1 and not asked:
            data = replace(data, series=_without(name, data.series), steady=_without(name, data.steady))
        elif len(levels) == 1:
            raise InputError(
                f'--inputs: "{name}" is {levels.pop():g} at all times in all series, so its effect cannot be '
                "measured. Check its times, or add a series with another amount. For a treatment that all "
                "series got at their start, leave it out and pass --stimulus."
            )
    return data


def _without(name: str, parts: Iterable[Any]) -> tuple[Any, ...]:
    return tuple(replace(p, inputs={key: p.inputs[key] for key in p.inputs if key != name}) for p in parts)
