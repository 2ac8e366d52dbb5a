"""Which series and replicate each sample belongs to."""

import re
from itertools import pairwise

import numpy as np
import pandas as pd

from grnopt.data.names import require_known
from grnopt.data.wording import quoted
from grnopt.errors import InputError
from grnopt.readers.grid import folded
from grnopt.readers.headings import Role, plain, role
from grnopt.readers.inputs import amounts
from grnopt.readers.labels import REPLICATE
from grnopt.readers.table import Table
from grnopt.readers.timeline import Timeline


def design_of(table: Table, timeline: Timeline, inputs: list[str]) -> tuple[pd.DataFrame, list[str]]:
    """A row for each sample: its time, series ("" if there is one), replicate and knockout; and notes."""
    design = pd.DataFrame({"time": timeline.times, "series": "", "replicate": "", "knockout": ""})
    facts = [(heading, cells, _role(heading, cells)) for heading, cells in table.facts]
    require_known(inputs, dict(table.facts), "--inputs", "column")
    facts = [(heading, cells, Role.SERIES if heading in inputs else kind) for heading, cells, kind in facts]
    design["label"] = table.labels
    for heading, cells, kind in facts:
        if heading in inputs:
            design[f"input {heading}"] = amounts(cells, f'{table.name}, "{heading}"')
        elif plain(heading).startswith("batch"):
            design["batch"] = cells
        if kind is Role.REPLICATE:
            design["replicate"] = _joined(design["replicate"], cells)
        elif kind is Role.KNOCKOUT:
            design["knockout"] = cells
    labels = None if table.sheet else timeline.labels
    if labels:
        design["replicate"] = _joined(design["replicate"], labels.replicates)

    origins = []
    if labels and timeline.times is labels.times:
        design["series"] = labels.series
        origins.append("the sample labels")
    # A column headed "series" comes first, so that it alone names the series if it can.
    for heading, cells, kind in sorted(facts, key=lambda fact: plain(fact[0]) != "series"):
        if kind in (Role.SERIES, Role.KNOCKOUT) and _is_series(table, design, heading, cells):
            design["series"] = _joined(design["series"], _respelt(cells, timeline.times))
            origins.append(f'"{heading}"')
    unknown = [
        (f'"{heading}"', cells) for heading, cells, kind in facts if kind in (None, Role.GENE, Role.SAMPLE)
    ]
    if labels and not design["series"].any():
        unknown.append(("the sample labels", labels.series))
    if table.sheet and any(plain(heading) == "series" for heading, _ in table.facts):
        unknown = []
    for origin, cells in unknown:
        if _separates_repeats(design, cells):
            design["series"] = _joined(design["series"], cells)
            origins.append(origin if origin != '""' else "the header")
    if not design["series"].any() and table.layout in ("genes in columns", "array") and not table.sheet:
        design["series"] = _runs(table, design)
        origins = ["where time starts again"]
    notes = [f"series from {' and '.join(origins)}"] if design["series"].nunique() > 1 else []
    if design["time"].isna().any():
        stray = [label for label, time in zip(table.labels, timeline.times, strict=True) if np.isnan(time)]
        notes.append(f"left out as part of no series: {quoted(stray)}")
    return design, notes


def _role(heading: str, cells: list[str]) -> Role | None:
    kind = role(heading)
    marks = set(cells)
    if kind in (None, Role.GENE, Role.SAMPLE) and all(
        REPLICATE.fullmatch(mark) or (not heading and re.fullmatch(r"[1-9a-h]", mark, re.I)) for mark in marks
    ):
        return Role.REPLICATE
    return kind


def _joined(names: pd.Series, cells: list[str]) -> list[str]:
    return ["_".join(filter(None, pair)) for pair in zip(names, cells, strict=True)]


def _respelt(cells: list[str], times: np.ndarray) -> list[str]:
    """WT and wt are one series, under the usual spelling, unless each is a course of its own."""
    lengths = (
        pd.Series(times).groupby(cells, sort=False).nunique().sort_values(ascending=False, kind="stable")
    )
    usual: dict[str, str] = {}
    for name in lengths.index:
        usual.setdefault(folded(name), name)
    names = {
        name: name if length == lengths[usual[folded(name)]] > 2 else usual[folded(name)]
        for name, length in lengths.items()
    }
    return [names[cell] for cell in cells]


def _is_series(table: Table, design: pd.DataFrame, heading: str, cells: list[str]) -> bool:
    """Whether a column such as "treatment" divides the samples further, and by more than their time."""
    if plain(heading) == "series":
        if any(cells) and not all(cells):
            raise InputError(f"{table.sample_place(cells.index(''))} has no series. Name it in every row.")
        return True
    lengths = design.groupby([design["series"], np.array(cells)])["time"].nunique()
    if len(lengths) == design["series"].nunique():
        return len(table.facts) < 6 and not design["series"].any()
    follows_time = lengths.sum() == len(design[["series", "time"]].drop_duplicates())
    return bool(lengths.max() > 1 and not (follows_time and lengths.min() == 1))


def _separates_repeats(design: pd.DataFrame, cells: list[str]) -> bool:
    """Whether a column of unknown meaning splits samples that would be replicates into whole courses."""
    keys = ["series", "time", "replicate"]
    split = design.assign(level=cells)
    if split.duplicated(keys).sum() == split.duplicated([*keys, "level"]).sum():
        return False
    return bool(
        split.groupby(["series", "level"])["time"].nunique().median() >= min(3, design["time"].nunique())
    )


def _runs(table: Table, design: pd.DataFrame) -> list[str]:
    """Number the series of a table whose rows run through time, and then start again."""
    lines = np.arange(len(design)) if table.sample_lines is None else table.sample_lines
    after_blank = np.diff(lines, prepend=lines[0]) > 1
    series = np.zeros(len(design), int)
    for rows in design.groupby("replicate").indices.values():
        times = design["time"].to_numpy()[rows]
        starts = np.flatnonzero(np.diff(times) < 0) + 1
        runs = [np.unique(run) for run in np.split(times, starts)]
        if len(runs) == 1 or (np.diff(times) <= 0).all():
            continue
        shortest = min(map(len, runs))
        repeated = sum(map(len, runs)) > len(np.unique(times))
        restarts = shortest > 1 and len({run[0] for run in runs}) == 1
        if restarts or (shortest > 1 and after_blank[rows[starts]].all()) or (repeated and shortest > 2):
            series[rows] = np.searchsorted(starts, np.arange(len(rows)), side="right")
            continue
        as_text = [f"{time:g}" for time in times]
        interleaved = shortest > 2 and any(late[-1] > early[0] for early, late in pairwise(runs))
        if (repeated or interleaved) and as_text != sorted(as_text) and not design["replicate"].any():
            raise InputError(
                f"{table.sample_place(rows[starts[0]])}: time goes back from {times[starts[0] - 1]:g} to "
                f"{times[starts[0]]:g}, which may start a series or be a sample out of order. Add a column "
                '"series" or "replicate", or sort the rows by time.'
            )
    return [str(run + 1) if series.any() else "" for run in series]
