"""Which series and replicate each sample belongs to. Samples that differ in kind are never replicates."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd

from grnopt.errors import InputError
from grnopt.readers.columns import advice
from grnopt.readers.grid import folded
from grnopt.readers.headings import CONTROL, WELL, Role, plain, says
from grnopt.readers.inputs import sample_amounts
from grnopt.readers.labels import FILE_PARTS, REPLICATE, SERIES_WORD, Clock, parse_labels
from grnopt.readers.numerals import is_number
from grnopt.readers.perturbations import perturbed_genes
from grnopt.readers.table import ACROSS, Fact, Table

_WORD = re.compile(rf"(?:{SERIES_WORD.pattern})[ _.-]?\d+|[\d.]+ ?[pnuµm](?-i:M)|[^\W\d_]+|\+", re.I)


def design_of(table: Table, clock: Clock) -> tuple[pd.DataFrame, dict[str, Role]]:
    """A row for each sample in each series ("" if there is one), and the role of each fact that was used.

    The index is the sample's position in the table. Each input has the columns "input NAME" and "unit NAME".
    """
    table = _with_sex_as_batch(table, clock)
    design = pd.DataFrame({"time": clock.times, "labels": table.labels, "series": "", "knockout": ""})
    design["replicate"] = clock.replicates or ""
    used = {fact.heading: Role.SAMPLE for fact in table.having(Role.SAMPLE)[:1]}
    used |= dict.fromkeys(clock.origins, Role.TIME)
    facts = [_recognised(f, table.genes) for f in _with_one_hot(table) if f.heading not in clock.origins]
    wells = [fact for fact in facts if says(WELL, fact.heading) and not fact.stated]

    def add(fact: Fact, kind: Role) -> None:
        cells = _respelt(fact.cells, clock.times) if kind is Role.SERIES else fact.cells
        pairs = np.broadcast(np.array(design.get(kind, ""), object), cells)
        design[str(kind)] = ["_".join(filter(None, pair)) for pair in pairs]
        for heading in [fact.heading] if fact.heading else set(fact.cells):
            used.setdefault(heading, kind)

    for fact in facts:
        if fact.role in (Role.REPLICATE, Role.BATCH, Role.KNOCKOUT) and fact not in wells:
            add(fact, fact.role)
    for fact in _factors(table, clock, facts, design):
        add(fact, Role.SERIES)
    # With nothing to say what the wells of a plate hold, each is a course of its own.
    described = design["series"].nunique() > 1 or design["replicate"].any()
    for fact in wells:
        add(fact, Role.SERIES if not described and _separates(design, fact.cells) else Role.REPLICATE)
    if not design["series"].any() and table.layout == ACROSS and not table.sheet:
        design["series"] = _runs(table, design)
    design = _with_shared_starts(design)
    for fact in facts:
        if fact.role is Role.SERIES and table.sheet and not fact.stated:
            _require_own_series(table, fact, clock.times)
        if fact.role is Role.INPUT and (found := sample_amounts(table, design, fact)):
            design[f"input {fact.heading}"], design[f"unit {fact.heading}"] = found
            used[fact.heading] = Role.INPUT
    return design, used


def _with_sex_as_batch(table: Table, clock: Clock) -> Table:
    """Sexes are compared only if nothing else is, or each has replicates. Otherwise sex is a covariate."""
    sex = next((fact for fact in table.having(None) if plain(fact.heading) in ("sex", "gender")), None)
    if sex is None or not all(sex.cells):
        return table
    others = [fact for fact in table.facts if plain(fact.heading) not in ("sex", "gender")]
    design, _ = design_of(replace(table, facts=others), clock)
    cells = sex.cells[design.index]
    design = design.reset_index(drop=True)
    replicates = design.groupby([cells, "series", "time"]).size().groupby(level=0).median()
    if design["series"].nunique() > 1 and replicates.min() < 2 and _separates(design, cells, named=True):
        return replace(table, facts=[*others, replace(sex, role=Role.BATCH)])
    return table


def _factors(table: Table, clock: Clock, facts: list[Fact], design: pd.DataFrame) -> Iterator[Fact]:
    """The facts that divide the samples into series, each judged on the division made by those before it."""

    def having(*roles: Role | None) -> list[Fact]:
        return [fact for fact in facts if fact.role in roles]

    stated = [fact for fact in having(Role.SERIES) if fact.stated]
    named = stated or [fact for fact in having(Role.SERIES) if plain(fact.heading) == "series"]
    closed = stated or (named and table.sheet)
    if clock.series and not closed:
        yield Fact.of(clock.origins[0], clock.series, {})
    for fact in named:
        if any(fact.cells) and not all(fact.cells):
            raise InputError(f"{table.places[fact.cells == ''][0]} has no series. Name it in every row.")
        yield fact
    for fact in [] if stated else having(Role.SERIES, Role.KNOCKOUT):
        alone = len(set(fact.cells)) == 1 and len(facts) < 6 and not design["series"].any()
        if alone or _divides(design, fact.cells):
            yield fact
    # Doses differ between series, and light changes within them.
    yield from (fact for fact in having(Role.INPUT) if _separates(design, fact.cells, 0.6, named=True))
    for fact in [] if closed else sorted(having(None, Role.TIME), key=lambda fact: len(set(fact.cells))):
        if _separates(design, fact.cells, 0.75 if is_number(fact.cells[0]) else 0):
            yield fact
    for fact in [] if closed else having(Role.SAMPLE, Role.SERIES, None):
        with suppress(InputError):
            if (labels := parse_labels(fact.cells.tolist())).sure and not any(design["series"]):
                fact = replace(fact, cells=np.array(labels.series, object))
                disjoint = fact.role is Role.SAMPLE and _divides(design, fact.cells)
                disjoint &= design.groupby("time").ngroups == design.groupby(["time", fact.cells]).ngroups
                yield from [fact] * (_separates(design, fact.cells, 0.5) or disjoint)
        words = _lasting_words(fact.cells, clock.times, letters=design["series"].nunique() == 1)
        apart = _separates(design, words, 0.5) or (fact.role is Role.SAMPLE and _alternates(design, words))
        yield from [replace(fact, cells=words)] * apart
    # However few the controls are, they are no replicates of the treated.
    for fact in [] if closed else having(Role.SAMPLE):
        controls = np.array(["control" * bool(CONTROL.search(plain(cell))) for cell in fact.cells], object)
        yield from [replace(fact, cells=controls)] * _separates(design, controls, 1e-6, named=True)


def _recognised(fact: Fact, genes: list[str]) -> Fact:
    """Cells overrule a heading: rep1 and rep2 are replicates, and a "perturbation" of no gene is a label."""
    if fact.role is Role.KNOCKOUT and not fact.stated and plain(fact.heading) != "knockout":
        known = set(genes)
        named = any(known.intersection(perturbed_genes(cell, known)) for cell in set(fact.cells))
        return fact if named else replace(fact, role=Role.SERIES)
    bare = "|[1-9a-h]" * bool(re.fullmatch(r"row \d+", fact.heading))
    marks = all(re.fullmatch(REPLICATE.pattern + bare, cell, re.I) for cell in set(fact.cells))
    free = fact.role in (None, Role.SERIES) and not fact.stated
    return replace(fact, role=Role.REPLICATE) if marks and free else fact


def _with_one_hot(table: Table) -> list[Fact]:
    """Columns of 0 and 1, of which each sample has one, are one fact. One with all is a shared start."""
    flags = [fact for fact in table.having(None, Role.SERIES) if set(fact.cells) == {"0", "1"}]
    chosen = np.array([fact.cells == "1" for fact in flags])
    if len(flags) < 2 or not np.isin(chosen.sum(axis=0), (1, len(flags))).all():
        return list(table.facts)
    names = np.where(chosen.all(axis=0), "start", [flags[at].heading for at in chosen.argmax(axis=0)])
    return [Fact.of("", names.tolist(), {}, Role.SERIES), *(f for f in table.facts if f not in flags)]


def _respelt(cells: np.ndarray, times: np.ndarray) -> np.ndarray:
    """WT and wt are one series, under the usual spelling, unless each is a course of its own."""
    sizes = pd.Series(times).groupby(cells, sort=False).nunique().sort_values(ascending=False, kind="stable")
    usual = {folded(name): name for name in sizes.index[::-1]}
    whole = {name for name, size in sizes.items() if size == sizes[usual[folded(name)]] > 2}
    return np.array([cell if cell in whole else usual[folded(cell)] for cell in cells], object)


def _divides(design: pd.DataFrame, cells: np.ndarray) -> bool:
    """Whether a column such as "treatment" divides the series further, and by more than their time."""
    lengths = design.groupby([design["series"], cells])["time"].nunique()
    follows_time = lengths.min() == 1 and lengths.sum() == len(design[["series", "time"]].drop_duplicates())
    return bool(len(lengths) > design["series"].nunique() and lengths.max() > 1 and not follows_time)


def _separates(design: pd.DataFrame, cells: np.ndarray, share: float = 0, named: bool = False) -> bool:
    """Whether the cells split supposed replicates into courses that each have this `share` of the times."""
    split = design.assign(level=cells)

    def count(*keys: str) -> int:
        return len(split[["series", *keys]].drop_duplicates())

    if count("time") == count("time", "level"):
        return False
    # Where the replicates' names tell the samples apart, only a grouping of whole replicates says more.
    explained = count("time", "replicate") == count("time", "replicate", "level")
    if explained and not named and not count("level") < count("replicate") == count("level", "replicate"):
        return False
    later = split[split["time"] > split["time"].min()]
    lengths, times = (later.groupby(keys)["time"].nunique() for keys in (["series", "level"], "series"))
    usual = lengths.max() if share else lengths.median()
    return bool(usual >= min(2, times.max()) and (lengths.div(times, level=0) >= share).all())


def _alternates(design: pd.DataFrame, names: np.ndarray) -> bool:
    """Whether one supposed series is several courses over the same period, which never share a time."""
    spans = design.groupby(names)["time"].agg(["min", "max", "nunique"])
    apart = all(names) and len(spans) > 1 and spans["nunique"].sum() == design["time"].nunique()
    return bool(apart and design["series"].nunique() == 1 and spans["min"].max() < spans["max"].min())


def _lasting_words(labels: np.ndarray, times: np.ndarray, letters: bool) -> np.ndarray:
    """What some labels say at several times, less what only counts: ctl from ctl_6_rep2, but none of F516."""
    words = [_WORD.findall(REPLICATE.sub(" ", FILE_PARTS.sub("", label))) for label in labels]
    seen = defaultdict(list)
    for label, time in zip(words, times, strict=True):
        for word in {word.casefold() for word in label}:
            seen[word].append(time)
    kept = {word for word in seen if len(set(seen[word])) > 1 and len(seen[word]) < len(labels)}
    kept = {word for word in kept if len(word) > 1 or word == "+" or (letters and not {"a", "b"} <= kept)}
    return np.array(["_".join(word for word in label if word.casefold() in kept) for label in words], object)


def _require_own_series(table: Table, fact: Fact, times: np.ndarray) -> None:
    """Where most labels hold the name of the series that the sheet gives them, none may hold another's."""
    names = {name: f" {plain(name)} " for name in set(fact.cells) if not is_number(name)}
    said = [{name for name, words in names.items() if words in f" {plain(label)} "} for label in table.labels]
    right = np.array([name in found for name, found in zip(fact.cells, said, strict=True)])
    for at in np.flatnonzero(~right & (times > np.nanmin(times))).tolist() if right.mean() > 0.6 else ():
        if said[at]:
            raise InputError(
                f'{table.sample(at)} has "{fact.cells[at]}" under "{fact.heading}", against its name. '
                f"Correct one, or confirm the sheet with {advice(Role.SERIES, fact.heading)}."
            )


def _with_shared_starts(design: pd.DataFrame) -> pd.DataFrame:
    """A series with only the first time, such as an untreated time 0, starts those that have no start."""
    timed = design[np.isfinite(design["time"])]
    spans, first = timed.groupby("series", sort=False)["time"].agg(["min", "max"]), timed["time"].min()
    starts, copies, moved = spans.index[spans["max"] == first], [], set()
    for name in spans.index[spans["min"] > first] if len(starts) else ():
        alike = [len(set(name.split("_")) & set(start.split("_"))) for start in starts]
        if alike.count(max(alike)) == 1:
            moved.add(start := starts[int(np.argmax(alike))])
            copies.append(timed[timed["series"] == start].assign(series=name, shared=True))
    return pd.concat([design[~design["series"].isin(moved)].assign(shared=False), *copies])


def _runs(table: Table, design: pd.DataFrame) -> list[str]:
    """Number the series of a table whose rows run through time, and then start again."""
    lines = np.array([int(place.rpartition(" ")[2]) for place in table.places])
    after_blank, series = np.diff(lines, prepend=lines[0]) > 1, np.zeros(len(design), int)
    for rows in design.groupby([key for key in ("replicate", "batch") if key in design]).indices.values():
        times = design["time"].to_numpy()[rows]
        starts = np.flatnonzero(times[1:] < times[:-1]) + 1
        runs = [np.unique(run) for run in np.split(times, starts)]
        if len(runs) == 1 or (times[1:] <= times[:-1]).all():
            continue
        shortest, repeated = min(map(len, runs)), sum(map(len, runs)) > len(np.unique(times))
        restarts = len({run[0] for run in runs}) == 1 or after_blank[rows[starts]].all()
        if (shortest > 1 and restarts) or (repeated and shortest > 2):
            series[rows] = np.searchsorted(starts, np.arange(len(rows)), side="right")
            continue
        as_text = [f"{time:g}" for time in times]
        interleaved = shortest > 2 and any(late[-1] > early[0] for early, late in pairwise(runs))
        if (repeated or interleaved) and as_text != sorted(as_text) and not design["replicate"].any():
            raise InputError(
                f"{table.places[rows[starts[0]]]}: time goes back from {times[starts[0] - 1]:g} to "
                f"{times[starts[0]]:g}, which may start a series or be a sample out of order. Add a column "
                '"series" or "replicate", or sort the rows by time.'
            )
    return [str(run + 1) if series.any() else "" for run in series]
