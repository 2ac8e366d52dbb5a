"""From the user's files and options to a data set."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from os import PathLike
from os.path import isfile
from typing import Any, cast, get_args

import numpy as np

from grnopt.data.dataset import Dataset, SteadyState
from grnopt.data.names import aliases, require_known, resolved
from grnopt.errors import InputError
from grnopt.readers.assembly import build_rest, build_series, gathered, joint_design, require_times
from grnopt.readers.cells import are_cells, dense, summed
from grnopt.readers.clocks import GivenTimes, given_times
from grnopt.readers.columns import Columns, GivenColumns, spelled_columns
from grnopt.readers.files import Tabular, among
from grnopt.readers.inputs import Inputs, input_names, read_inputs, require_informative, scheduled
from grnopt.readers.limits import refusing_exhaustion
from grnopt.readers.names import Names, read_names
from grnopt.readers.perturbations import Mutants, mutant_shares
from grnopt.readers.samples import Hints, SampleSheet
from grnopt.readers.scaling import SCALES, on_scale
from grnopt.readers.sources import Sources
from grnopt.readers.steady import SHARES, read_rest
from grnopt.readers.symbols import read_symbols
from grnopt.readers.table import Duplicates, aligned, all_genes


@refusing_exhaustion()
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
    columns: GivenColumns | None = None,
    symbols: Tabular | None = None,
    pseudotime: str | Iterable[str] | None = None,
    observations: str | None = None,
    layer: str | None = None,
) -> Dataset:
    """Read time courses from paths, DataFrames, arrays or AnnData. docs/input.md gives the layouts.

    `genes` and `series` keep only those named. `scale` is linear, log2, log10, ln, counts or ct. `times` or
    the sample sheet `samples` give the times that the labels do not, `columns` gives roles to columns, as
    "ROLE=NAME,..." or a mapping, and `sheet` picks from a workbook. `duplicates` (mean or first) merges
    repeated genes, and `symbols` is a table of identifiers and symbols. `knockouts`, `knockdowns` and
    `steady` are tables of steady states, and `mutants` marks series as "SERIES:GENE" or "SERIES:GENE:SHARE".
    `inputs` names columns, or is a table of schedules. For single cells, `pseudotime` names a column to bin
    them by, `observations` (cells or samples) says which they are, and `layer` picks from AnnData.
    """
    options = {name: value for name, value in locals().items() if name != "sources" and value is not None}
    options |= {"columns": (columns := spelled_columns(columns))} if columns else {}
    scale = _choice("--scale", scale, SCALES)
    merge = cast(Duplicates | None, _choice("--duplicates", duplicates, get_args(Duplicates)))
    observations = _choice("--observations", observations, ("cells", "samples"))
    if times is not None and samples is not None:
        raise InputError("--times and --samples both give the times. Pass only one.")
    opened, roles = Sources(), Columns.of(columns, input_names(inputs), _several(pseudotime))
    given = None if times is None else given_times(times)
    listing = None if samples is None else SampleSheet.of(opened.grid(samples, "samples"), roles)
    wanted = None if genes is None else dict.fromkeys(read_names(genes))
    hints = Hints(roles, listing, len(given.times) if given else 0, wanted, merge, scale)

    tables = gathered(opened.tables(sources, _several(sheet), layer, hints), hints)
    for stem, table in tables.items():
        table = listing.describe(table, len(tables) == 1) if listing else table
        cells = pseudotime or observations == "cells" or (not observations and are_cells(table))
        tables[stem] = summed(table, scale, bool(pseudotime)) if cells else dense(table)
    design, unit, parts = joint_design(tables, given)
    parts = [part.with_distinct_genes(merge, wanted) for part in parts]
    names, shown = all_genes(parts), {gene: text for part in parts for gene, text in part.symbols.items()}
    shown |= {} if symbols is None else read_symbols(opened.grid(symbols, "symbols"), names)
    known, every_series = aliases(names, shown), list(design["series"].unique())
    rests: list[tuple[str, dict[str, float]]] = []
    for option, source in zip(SHARES, (knockouts, knockdowns, steady), strict=True):
        if source is not None:
            table, changes = read_rest(opened.grid(source, option), option, parts[0], names, shown, hints)
            parts, rests = [*parts, table], [*rests, *zip(table.labels, changes, strict=True)]
    scaled = on_scale(aligned(parts, names), scale, parts)
    values, counts = scaled.values, np.concatenate([part.cells for part in parts])
    design = design.assign(depths=(scaled.depths + 0 * counts)[design.index], cells=counts[design.index])

    at_rest, design = design[design["time"] == np.inf], design[design["time"] < np.inf]
    states = [build_rest(at_rest.iloc[[at]], values, known) for at in range(len(at_rest))]
    states += [SteadyState(name, values[at], change) for at, (name, change) in enumerate(rests, -len(rests))]
    require_known(chosen := among(_several(series), every_series), every_series, "--series", "series")
    require_times(design := design[design["series"].isin(chosen or every_series)])
    shares, schedules, courses = mutant_shares(mutants or (), every_series, known), None, []
    if inputs is not None and not input_names(inputs):
        schedules = scheduled(read_inputs(opened.grid(cast(Tabular, inputs), "inputs"), unit), every_series)
    for name, rows in design.groupby("series", sort=False):
        part = build_series(str(name), rows, values, known)
        part = part if schedules is None else replace(part, inputs=schedules.get(part.name, {}))
        courses.append(replace(part, perturbation={**part.perturbation, **shares.get(part.name, {})}))
    notes, unit = (*(part.summary() for part in parts), *scaled.notes), "pseudotime" if pseudotime else unit
    data = Dataset(tuple(names), tuple(courses), tuple(states), scaled.scale, unit, notes, opened.hashes)
    data = replace(data, doubt=scaled.doubt, read_with=options, symbols=shown, files=tuple(opened.courses))
    data = require_informative(data, asked=inputs is not None or "input=" in str(columns))
    if wanted is None:
        return data
    # The data's names show which column of a file is meant, but a pipe cannot be read again.
    asked = read_names(genes, known) if isinstance(genes, str | PathLike) and isfile(genes) else wanted  # noqa: PTH113
    return replace(data.select(resolved(asked, names, shown, "--genes")), unselected=data)


def _choice(option: str, value: str | None, choices: Sequence[str]) -> str | None:
    if value is not None and str(value).casefold() not in choices:
        raise InputError(f'{option} is "{value}". Choose from {", ".join(choices)}.')
    return None if value is None else value.casefold()


def _several(names: str | Iterable[str] | None) -> list[str]:
    return [str(names)] if isinstance(names, str | int) else [] if names is None else list(map(str, names))
