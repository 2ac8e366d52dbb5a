"""From the user's files and options to a data set."""

from collections.abc import Iterable, Sequence
from typing import Any, cast, get_args

import numpy as np
import pandas as pd

from grnopt.data.dataset import LOG_BASES, Dataset, Scale, SteadyState
from grnopt.data.names import require_known
from grnopt.data.scales import CYCLES_DOUBT, doubt_about, size_factors
from grnopt.data.wording import quoted
from grnopt.errors import InputError
from grnopt.readers.assembly import Course, aligned, all_genes, build_series, joint_design, require_times
from grnopt.readers.courses import design_of
from grnopt.readers.files import Tabular, among
from grnopt.readers.inputs import Inputs, input_names, read_inputs, require_informative, scheduled
from grnopt.readers.layouts import Hints
from grnopt.readers.names import Names, read_names
from grnopt.readers.perturbations import Mutants, mutant_shares
from grnopt.readers.samples import SampleSheet
from grnopt.readers.sources import Sources
from grnopt.readers.steady import SHARES, read_rest
from grnopt.readers.table import Duplicates, Table
from grnopt.readers.timeline import GivenTimes, Timeline, given_times, timeline_of

SCALES = (*get_args(Scale), "counts")


def read(
    *sources: Any,
    genes: Names | None = None,
    series: str | Iterable[str] | None = None,
    scale: str | None = None,
    times: GivenTimes | None = None,
    samples: Tabular | None = None,
    sheet: str | Iterable[str] | None = None,
    duplicates: str | None = None,
    knockouts: Tabular | None = None,
    knockdowns: Tabular | None = None,
    steady: Tabular | None = None,
    mutants: Mutants | None = None,
    inputs: Inputs | None = None,
) -> Dataset:
    """Read time courses from paths, DataFrames, arrays or AnnData. docs/input.md gives the layouts.

    `genes` and `series` keep only those named. `scale` is linear, log2, log10, ln or counts. `times` or the
    sample sheet `samples` give the times that the labels do not, and `sheet` picks from a workbook.
    `duplicates` (mean or first) merges repeated genes. `knockouts`, `knockdowns` and `steady` are tables of
    steady states, and `mutants` marks series as "SERIES:GENE" or "SERIES:GENE:SHARE".
    """
    options = {name: value for name, value in locals().items() if name != "sources" and value is not None}
    scale = _choice("--scale", scale, SCALES)
    merge = cast(Duplicates | None, _choice("--duplicates", duplicates, get_args(Duplicates)))
    if times is not None and samples is not None:
        raise InputError("--times and --samples both give the times. Pass only one.")
    opened = Sources()
    wanted = None if genes is None else read_names(genes)
    given = None if times is None else given_times(times)
    listing = None if samples is None else SampleSheet.of(opened.grid(samples, "samples"))
    kept = None if wanted is None else set(wanted)
    hints = Hints(len(given.times) if given else 0, listing.names if listing else (), kept or (), bool(merge))

    tables = opened.tables(sources, _several(sheet), hints, wanted)
    dosed = input_names(inputs)
    tables = {stem: table.describing(dosed) for stem, table in tables.items()}
    if listing:
        tables = dict(zip(tables, listing.describe(list(tables.values())), strict=True))
    courses = [_course(stem, table, given, dosed) for stem, table in tables.items()]
    design, unit = joint_design(courses)
    every_series = list(design["series"].unique())
    design = _chosen(design, _several(series))
    schedules = {}
    if inputs is not None and not dosed:
        schedules = scheduled(read_inputs(opened.grid(cast(Tabular, inputs), "inputs"), unit), every_series)
    parts = [course.table.with_distinct_genes(merge, kept) for course in courses]
    names = all_genes(parts)
    require_known(wanted or (), names, "--genes")
    rests = [
        read_rest(opened.grid(source, option), option, parts[0], names, merge, kept)
        for option, source in zip(SHARES, (knockouts, knockdowns, steady), strict=True)
        if source is not None
    ]

    timed = sum(len(part.labels) for part in parts)
    parts += [rest.table for rest in rests]
    values = aligned(parts, names)
    if scale == "counts":
        design = design.assign(depth=size_factors(values)[design.index])
    values, doubt, notes = _on_scale(values, scale, parts)
    states = [state for rest in rests for state in zip(rest.names, rest.perturbations, strict=True)]
    data = Dataset(
        tuple(names),
        build_series(design, values, names, mutant_shares(mutants or (), every_series, names), schedules),
        tuple(
            SteadyState(name, row, change) for (name, change), row in zip(states, values[timed:], strict=True)
        ),
        cast(Scale | None, "linear" if scale == "counts" else scale),
        unit,
        (*(f"{part.name}: {'; '.join((part.layout, *part.notes))}." for part in parts), *notes),
        opened.hashes,
        doubt,
        read_with=options,
    )
    require_informative(data)
    return data if wanted is None else data.select(wanted)


def _choice(option: str, value: str | None, choices: Sequence[str]) -> str | None:
    if value is not None and str(value).casefold() not in choices:
        raise InputError(f'{option} is "{value}". Choose from {", ".join(choices)}.')
    return None if value is None else value.casefold()


def _several(names: str | Iterable[str] | None) -> list[str]:
    if names is None:
        return []
    return [str(name) for name in ([names] if isinstance(names, str | int) else names)]


def _course(stem: str, table: Table, given: Timeline | None, inputs: list[str]) -> Course:
    timeline = timeline_of(table, given)
    design, notes = design_of(table, timeline, inputs)
    design.loc[np.isnan(table.values).all(axis=1), "time"] = np.nan
    return Course(stem, table.noted(f"times from {timeline.origin}", *notes), design, timeline.unit)


def _chosen(design: pd.DataFrame, series: list[str]) -> pd.DataFrame:
    """The samples that have a time and values, in the series asked for."""
    if design["time"].isna().all():
        raise InputError(f"{design['source'].iloc[0]} holds no values, only gaps. Export it again.")
    design = design[design["time"].notna()]
    if series:
        known = list(design["series"].unique())
        require_known(series := among(series, known), known, "--series", "series")
        design = design[design["series"].isin(series)]
    require_times(design)
    return design


def _on_scale(
    values: np.ndarray, scale: str | None, tables: list[Table]
) -> tuple[np.ndarray, str, list[str]]:
    """The values to keep, the doubt about them if no scale was given, and notes."""
    cycles = all(table.cycles for table in tables)
    if scale is None:
        return values, CYCLES_DOUBT if cycles else doubt_about(values), []
    if scale == "counts":
        sizes = size_factors(values)
        factors = f"factors from {np.nanmin(sizes):.3g} to {np.nanmax(sizes):.3g}"
        note = f"Counts were normalised by the median of ratios, with {factors}."
        labels = np.array([label for table in tables for label in table.labels], object)
        empty = [labels[at] or f"sample {at + 1}" for at in np.flatnonzero(np.isnan(sizes))]
        gaps = [f"Only zeros, and so gaps: {quoted(empty)}."] if empty else []
        return values / sizes[:, None], "", [note, *gaps]
    if scale in LOG_BASES and np.nanmax(values) * np.log10(LOG_BASES[scale]) > 30:
        raise InputError(
            f"--scale {scale}: {tables[0].name} has values up to {np.nanmax(values):g}, too large for "
            "logarithms of expression. Pass --scale linear or --scale counts."
        )
    if cycles and scale == "log2":
        return -values, "", ["PCR cycles were negated, so that they are log2 levels."]
    return values, "", []
