"""Single cells, summed into one sample for each group of them (pseudobulk), a part at a time."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from grnopt.data.dataset import LOG_BASES
from grnopt.data.wording import counted
from grnopt.errors import InputError
from grnopt.readers.clocks import clock_of
from grnopt.readers.design import design_of
from grnopt.readers.headings import CELL, CONTROL, SURE_TIME, WELL, Role, plain, says
from grnopt.readers.limits import require_size
from grnopt.readers.numerals import plain_number
from grnopt.readers.table import Fact, Table

DOZENS = 24
# Pseudotime: the most bins in a branch, the parts of each bin, and the fewest cells that a bin should have.
_BINS, _PARTS, _FEWEST = 10, 4, 20
_CHUNK = 20_000_000
_KINDS = re.compile(r"(cell ?type|lineage|branch).*")


def are_cells(table: Table) -> bool:
    """Whether dozens of observations share a series and a time, and are mostly small counts or zeros."""
    if len(table.rows) < 2 * DOZENS:
        return False
    keys = [fact for fact in _keys(table) if fact.role in (Role.TIME, Role.SERIES, Role.INPUT)]
    groups = _groups(table, keys)
    if np.median(np.bincount(groups)[groups]) < DOZENS:
        return False
    if any(says(CELL, fact.heading) for fact in table.having(Role.SAMPLE)):
        return True
    part = _some(table)
    # Scaled values hide their zeros, but each gene's are still all the same.
    zeros = part == np.nanmin(part, axis=0, initial=0)
    if np.mean(zeros | np.isin(part, range(11))) < 0.5 and np.mean(zeros) < 0.25:
        return False
    # A genome's bulk counts are mostly small too, so its labels may still give the series and times.
    if len(table.rows) < 1000 and (table.layout != "AnnData" or not keys):
        with suppress(InputError):
            design = design_of(replace(table, layout="cells"), clock_of(table))[0]
            return bool(design.groupby(["series", "time"]).size().median() >= DOZENS)
        return table.layout == "AnnData" or bool(keys)
    return True


def summed(table: Table, scale: str | None, pseudotime: bool) -> Table:
    """One sample for each group of cells, whose values are their mean."""
    cells, idle = len(set(table.rows)), {fact.heading: Role.SKIP for fact in table.facts if not fact.stated}
    table = _binned(table) if pseudotime else replace(table, facts=_keys(table))
    if not table.having(Role.TIME, Role.SAMPLE, Role.SERIES):
        found = ",".join(heading for heading in idle if "pseudo" in heading.casefold())
        raise InputError(
            f"{table.name} holds single cells, whose labels are no times. Give their times in a column "
            f'"time" (--samples takes a sheet), or pass --pseudotime {found or "COLUMN"}. If they are not '
            "cells, pass --observations samples."
        )
    groups = _groups(table, list(table.facts))
    sizes, first = np.bincount(groups), np.unique(groups, return_index=True)[1]
    require_size(table.name, genes=len(table.genes), samples=len(sizes))
    means, whole = _means(table, groups, scale)
    # Means hide the mark of log(1 + level) in single cells: many zeros, and no large value.
    some = _some(table)
    logs = "cell logs" * bool(np.mean(some == 0) > 0.1 and not (some > 15).any())
    table = replace(table.at(first), values=means, rows=np.arange(len(sizes)), cells=sizes)
    names = [fact.cells for fact in table.having(Role.SAMPLE)[:1] or table.facts]
    labels = np.array(["_".join(filter(None, words)) for words in zip(*names, strict=True)], object)
    measure = "counts" if whole else "levels" if table.log1p else table.measure or logs
    return replace(table, labels=labels, measure=measure, roles=idle | dict(table.roles)).noted(
        f"{counted(cells, 'single cell')} were summed into {counted(len(sizes), 'sample')} of "
        f"{sizes.min():,} to {sizes.max():,}"
        + " (--observations samples keeps them apart)"
        * (not pseudotime)
    )


def dense(table: Table) -> Table:
    """The table of samples that are no cells, with its values in an array."""
    require_size(table.name, genes=len(table.genes), samples=len(table.rows))
    if table.layout != "AnnData":
        return table
    rows, measure = np.arange(len(table.rows)), "levels" if table.log1p else ""
    return replace(table, values=_means(table, rows, None)[0], rows=rows, measure=measure)


def _keys(table: Table) -> list[Fact]:
    """The facts that tell samples of cells apart. A cell's own name or type does so only on request."""
    coarse = [fact for fact in table.facts if 5 * len(set(fact.cells)) <= len(fact.cells)]

    def tells(fact: Fact) -> bool:
        if fact.stated or fact.role in (None, Role.SKIP):
            return fact.role not in (None, Role.SKIP) and (fact in coarse or fact.role is not Role.SAMPLE)
        if fact.role is Role.TIME:
            return fact in coarse or table.layout != "AnnData" or says(SURE_TIME, fact.heading)
        # Cells that are numbered within each time look like replicates.
        own = fact.role is Role.REPLICATE and 3 * _count(table, [fact, *table.having(Role.TIME)]) > len(
            fact.cells
        )
        return fact in coarse and not (own or says(_KINDS, fact.heading) or says(WELL, fact.heading))

    keys = list(filter(tells, table.facts))
    # A column of unknown meaning describes samples if each has one level of it, or if it names a control.
    return keys + [
        fact
        for fact in coarse
        if fact.role is None and 1 < len(levels := set(fact.cells)) < 100
        if CONTROL.search(" ".join(map(plain, levels))) or _count(table, [*keys, fact]) == _count(table, keys)
    ]


def _groups(table: Table, facts: list[Fact]) -> np.ndarray:
    groups = np.zeros(len(table.rows), np.int64)
    for fact in facts:
        groups = pd.factorize(groups * len(groups) + pd.factorize(fact.cells)[0])[0]
    return groups


def _count(table: Table, facts: list[Fact]) -> int:
    return int(_groups(table, facts).max()) + 1


def _some(table: Table) -> np.ndarray:
    part = next(_chunks(table.values))[2]
    return _array(part[:: 1 + part.shape[0] // 200])


def _array(matrix: Any) -> np.ndarray:
    return matrix.toarray() if hasattr(matrix, "toarray") else matrix


def _chunks(values: Any) -> Iterator[tuple[slice, slice, Any]]:
    """Copies of parts of the matrix, with their rows and columns, cut the way that it is stored."""
    axis = int(getattr(values, "format", "") == "csc")
    step = 1 + _CHUNK // values.shape[1 - axis]
    for start in range(0, values.shape[axis], step):
        span, every = slice(start, min(start + step, values.shape[axis])), slice(None)
        rows, columns = (every, span) if axis else (span, every)
        yield rows, columns, values[rows, columns].astype(float)


def _means(table: Table, groups: np.ndarray, scale: str | None) -> tuple[np.ndarray, bool]:
    """The mean level of each group, on the user's scale, and whether all the values are counts."""
    from scipy.sparse import csc_array, issparse

    shape = groups.max() + 1, table.values.shape[0]
    members = csc_array((np.ones(len(groups)), (groups, table.rows)), shape)
    sums, base = np.zeros((shape[0], len(table.genes))), LOG_BASES.get(scale or "") or table.log1p
    sizes, whole = sums + np.bincount(groups)[:, None], not base
    for rows, columns, part in _chunks(table.values):
        numbers, within = part.data if issparse(part) else part, members[:, rows].tocsr()
        if np.isinf(numbers).any():
            raise InputError(f"{table.name} has an infinite value. Correct it, or use NaN for a gap.")
        if (gaps := np.isnan(numbers)).any():
            sizes[:, columns] -= within @ np.isnan(_array(part))
            numbers[gaps] = 0
        whole = whole and bool((np.abs(np.rint(numbers)) == numbers).all())
        if base:
            # Less 1, so that zeros stay zeros.
            numbers[...] = np.expm1(np.minimum(numbers * np.log(base), 600))
        sums[:, columns] += _array(within @ part)
    means = sums / np.where(sizes > 0, sizes, np.nan)
    return np.log1p(means) / np.log(base) if base and scale in LOG_BASES else means, whole


def _binned(table: Table) -> Table:
    """Each cell in each branch that gives it a pseudotime, with its bin's mean pseudotime as its time."""
    branches = [fact for fact in table.having(Role.TIME) if fact.stated]
    headings = np.array([fact.heading for fact in branches], object)
    times = np.array([list(map(plain_number, fact.cells)) for fact in branches], ndmin=2)
    branch, cell = np.nonzero(np.isfinite(times))
    if not len(cell):
        raise InputError(f"--pseudotime: {table.name} has no column of numbers under that name.")
    table, time = table.at(cell), pd.Series(times[branch, cell])
    # Cells pass from type to type along a branch, and samples of any time mix in it.
    facts = [Fact("branch", headings[branch], Role.SERIES, True)] * (len(branches) > 1)
    for fact in table.having(Role.SERIES, Role.INPUT, Role.KNOCKOUT):
        if fact.stated or (fact.role is Role.SERIES and "type" not in plain(fact.heading)):
            facts.append(fact)
    series = _groups(table, facts)
    branch_times = time.groupby(series)
    count = np.clip(branch_times.transform("size") // _FEWEST, 3, _BINS)
    bins = time.groupby([series, np.ceil(branch_times.rank(pct=True) * count)])
    centres = bins.transform("mean").map("{:.5g}".format).to_numpy(object)
    # With no real replicates, the scatter among parts of a bin measures the noise of its mean.
    parts = (bins.rank(method="first").astype(int) % _PARTS + 1).astype(str).to_numpy(object)
    replicates = [fact for fact in table.having(Role.REPLICATE) if fact.stated]
    facts += [Fact(", ".join(headings), centres, Role.TIME, True)]
    facts += replicates or [Fact("parts of a bin", parts, Role.REPLICATE, True)]
    note = f"each branch was cut into up to {_BINS} bins of pseudotime, so rates are not in real time"
    return replace(table, facts=facts).noted(note)
