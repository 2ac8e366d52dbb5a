"""From tables and their designs to series over the same genes."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from grnopt.data.dataset import Series, SteadyState
from grnopt.data.inputs import Profile
from grnopt.data.names import require_known
from grnopt.data.wording import counted, listed, quoted
from grnopt.errors import InputError
from grnopt.readers.clocks import clock_of
from grnopt.readers.design import design_of
from grnopt.readers.headings import Role
from grnopt.readers.labels import Clock
from grnopt.readers.limits import require_size
from grnopt.readers.perturbations import perturbed_genes
from grnopt.readers.samples import Hints
from grnopt.readers.table import HEADER, Fact, Table, joined
from grnopt.readers.times import converted, marked_moments, smallest

# The genes that each identifier or symbol stands for.
Aliases = Mapping[str, list[str]]
_GAPS = {"labels": "", "batches": "", "depths": np.nan, "cells": 0}


def gathered(tables: dict[str, Table], hints: Hints) -> dict[str, Table]:
    """Files that each hold one sample, or one time, or samples that a sheet describes, are one table."""
    labels = [label for table in tables.values() for label in table.labels]
    if len(tables) == 1 or any(table.layout == "AnnData" for table in tables.values()):
        return tables
    single, distinct = len(labels) == len(tables), len(set(labels) - {""}) == len(labels)
    timed = hints.times or any(table.having(Role.TIME) for table in tables.values()) or labels[0].isdecimal()
    dated = not timed and all(map(marked_moments, tables)) and not any(map(marked_moments, labels))
    if not (single or dated or (hints.sheet and distinct)):
        return tables
    parts = []
    for stem, table in tables.items():
        names = [stem if single else f"{stem} {label}" for label in table.labels]
        file = Fact.of("the file's name", names, {}, Role.SAMPLE)
        table = replace(table, facts=[*table.facts, file]) if single or dated else table
        parts.append(table if distinct else replace(table, labels=file.cells))
    name = f"{parts[0].name} and {counted(len(parts) - 1, 'more file')}"
    return {"course" if single else next(iter(tables)): joined(name, parts, hints.duplicates, hints.genes)}


def joint_design(
    tables: dict[str, Table], given: Clock | None
) -> tuple[pd.DataFrame, str | None, list[Table]]:
    """The tables' designs, whose index runs through them all; their unit of time; and the tables, noted."""
    clocks = {stem: clock_of(table, given) for stem, table in tables.items()}
    units = {clock.unit: tables[stem].name for stem, clock in clocks.items()}
    if None in units and len(units) > 2:
        raise InputError(f'{units[None]} has no unit of time, and the others differ. Write it: "time (h)".')
    unit, found = smallest(list(units)), {stem: design_of(tables[stem], clocks[stem]) for stem in tables}
    uses = Counter(name for design, _ in found.values() for name in set(design["series"]) - {""})
    designs, parts = [], list[Table]()
    for stem, (design, roles) in found.items():
        table, clock, names = tables[stem], clocks[stem], design["series"]
        if any(uses[name] > 1 for name in names) and not table.sheet:
            names = (stem + "_" + names).str.removesuffix("_")
        times = converted(design["time"].to_numpy(), clock.unit, unit)
        times = np.where(np.isnan(table.values).all(axis=1)[table.rows[design.index]], np.nan, times)
        design = design.assign(series=names.replace("", stem), time=times, source=table.name)
        designs.append(design.set_axis(design.index + sum(len(part.rows) for part in parts)))
        stray, shared = table.labels[np.isnan(clock.times)], design["labels"][design["shared"]].unique()
        lists = {"in no series": stray, "shared": shared}
        notes = [f"samples that are {what}: {quoted(some)}" for what, some in lists.items() if len(some)]
        idle = {fact.heading: Role.SKIP for fact in table.facts if fact.heading != HEADER}
        table = replace(table, roles={**idle, **table.roles, **roles})
        parts.append(table.noted(*["times from --times"] * bool(given), *notes))
    design = pd.concat(designs)
    for column, spellings in design.filter(regex="^unit ").items():
        if len(mixed := spellings.dropna().unique()) > 1:
            raise InputError(f"The files differ in the {column}: {quoted(mixed)}. Write all amounts in one.")
    if design["time"].isna().all():
        raise InputError(f"{parts[0].name} holds no values, only gaps. Export it again.")
    return design[design["time"].notna()], unit, parts


def build_series(name: str, samples: pd.DataFrame, values: np.ndarray, genes: Aliases) -> Series:
    """The index of `samples` gives each one's row of `values`."""
    samples = samples.assign(length=samples["replicate"].str.len()).rename(columns={"batch": "batches"})
    samples = samples.sort_values(["time", "length", "replicate"], kind="stable")
    times, moment = np.unique(samples["time"], return_inverse=True)
    replicate = samples.groupby("time").cumcount().to_numpy()
    require_size(f'Series "{name}"', values=(replicate.max() + 1) * len(times) * values.shape[1])

    def laid_out(rows: np.ndarray, gap: object) -> np.ndarray:
        array = np.full((replicate.max() + 1, len(times), *rows.shape[1:]), gap, rows.dtype)
        array[replicate, moment] = rows
        return array

    gaps = {key: gap for key, gap in _GAPS.items() if key in samples and samples[key].any()}
    known = {key: laid_out(samples[key].fillna(gap).to_numpy(), gap) for key, gap in gaps.items()}
    amounts = _inputs(samples).groupby(moment).first()
    units = samples.filter(regex="^unit ").fillna("").iloc[0]
    inputs = {key: Profile(times, amounts[key].to_numpy(), unit=units[f"unit {key}"]) for key in amounts}
    cube = laid_out(values[samples.index], np.nan)
    return Series(name, times, cube, _knocked(samples, genes), inputs=inputs, **known)


def build_rest(sample: pd.DataFrame, values: np.ndarray, genes: Aliases) -> SteadyState:
    """From the one row of a sample whose time is infinite."""
    name = f"steady {sample['labels'].item() or sample['series'].item()}"
    inputs = _inputs(sample).iloc[0].to_dict()
    return SteadyState(name, values[sample.index[0]], _knocked(sample, genes), inputs=inputs)


def _inputs(samples: pd.DataFrame) -> pd.DataFrame:
    return samples.filter(regex="^input ").fillna(0).rename(columns=lambda key: key.removeprefix("input "))


def _knocked(samples: pd.DataFrame, genes: Aliases) -> dict[str, float]:
    labels = samples["knockout"][~samples["shared"]].unique()
    names = [name for label in labels for name in perturbed_genes(label, genes)]
    if any(name not in genes for name in names):
        require_known(names, genes, "The column of knockouts, which --columns series=NAME makes a mere label")
    return {gene: 0.0 for name in names for gene in genes[name]}


def require_times(design: pd.DataFrame) -> None:
    """Every series needs two times to show a change, and one at least needs three."""
    lengths = design.groupby("series", sort=False)["time"].nunique()
    if not len(lengths):
        raise InputError("The data holds only steady states. Give a time course, and these with --steady.")
    samples = design[design["series"] == (lengths.idxmax() if lengths.max() < 3 else lengths.idxmin())]
    source, times = samples["source"].iloc[0], listed(f"{time:g}" for time in np.unique(samples["time"]))
    if lengths.max() < 3:
        within = f" in each of its {len(lengths)} series ({quoted(lengths.index, 3)})" * (len(lengths) > 1)
        raise InputError(
            f"{source} has only {counted(lengths.max(), 'time point')} ({times}){within}. A course needs "
            "at least three. If there are more, give all the files, or describe the samples with --samples."
        )
    if lengths.min() < 2:
        whose = f" ({quoted(samples['labels'], 3)})" * bool(samples["labels"].any())
        raise InputError(
            f'{source}: series "{lengths.idxmin()}" has only the time {times}{whose}. If its samples belong '
            "to another series, say so with --samples, where a sample may be listed once for each series. Or "
            f"choose with --series from {quoted(lengths.index[lengths > 1])}."
        )
