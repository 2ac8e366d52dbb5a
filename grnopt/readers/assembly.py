"""From tables and their designs to series over the same genes."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from grnopt.data.dataset import Series
from grnopt.data.inputs import Profile
from grnopt.data.names import require_known
from grnopt.data.wording import counted, listed, quoted
from grnopt.errors import InputError
from grnopt.readers.limits import require_size
from grnopt.readers.perturbations import perturbed_genes
from grnopt.readers.table import Table
from grnopt.readers.times import converted, smallest


@dataclass(frozen=True, eq=False)
class Course:
    """A table with its `design`, whose times are in `unit`. `stem` names a series that has no other name."""

    stem: str
    table: Table
    design: pd.DataFrame
    unit: str | None


def all_genes(tables: Sequence[Table]) -> list[str]:
    genes = dict.fromkeys(tables[0].genes)
    for table in tables[1:]:
        own = set(table.genes)
        spellings = {gene.casefold(): gene for gene in genes if gene not in own}
        for gene in table.genes:
            if gene not in genes and gene.casefold() in spellings:
                raise InputError(
                    f'{table.name} has the gene "{gene}", and an earlier table has '
                    f'"{spellings[gene.casefold()]}". Spell it the same in both.'
                )
        if own.isdisjoint(genes):
            raise InputError(
                f"{table.name} ({quoted(table.genes, 3)}) shares no gene with {tables[0].name} "
                f"({quoted(tables[0].genes, 3)}). Each file is a series of its own, so use the same names "
                "in all, or join them into one table."
            )
        genes.update(dict.fromkeys(table.genes))
    return list(genes)


def aligned(tables: Sequence[Table], genes: list[str]) -> np.ndarray:
    """All the tables' `values[sample, gene]`, with NaN for the genes that a table lacks."""
    require_size("The data", genes=len(genes), samples=sum(len(table.labels) for table in tables))
    return np.vstack(
        [
            table.values
            if table.genes == genes
            else pd.DataFrame(table.values, columns=table.genes).reindex(columns=genes).to_numpy()
            for table in tables
        ]
    )


def joint_design(courses: Sequence[Course]) -> tuple[pd.DataFrame, str | None]:
    """The designs one after another, in one unit of time, with names that tell all series apart."""
    units = {course.unit for course in courses}
    if None in units and len(units) > 2:
        bare = next(course.table.name for course in courses if course.unit is None)
        raise InputError(
            f'{bare} has no unit of time, and the other tables differ. Head its times as in "time (min)".'
        )
    unit = smallest(list(units))
    uses = Counter(name for course in courses for name in set(course.design["series"]))
    # A sample sheet may spread one series over several files.
    labels = Counter(label for course in courses for label in set(course.table.labels))
    shared = courses[0].table.sheet is not None and max(labels.values()) == 1
    designs = []
    for course in courses:
        names = course.design["series"]
        if shared:
            names = names.replace("", courses[0].stem)
        elif any(uses[name] > 1 for name in set(names) - {""}):
            names = (course.stem + "_" + names).str.removesuffix("_")
        times = converted(course.design["time"].to_numpy(), course.unit, unit)
        designs.append(
            course.design.assign(series=names.replace("", course.stem), time=times, source=course.table.name)
        )
    return pd.concat(designs, ignore_index=True), unit


def build_series(
    design: pd.DataFrame,
    values: np.ndarray,
    genes: list[str],
    shares: Mapping[str, Mapping[str, float]],
    schedules: Mapping[str, Mapping[str, Profile]],
) -> tuple[Series, ...]:
    """`design`'s index gives each sample's row of `values`."""
    known, series = set(genes), []
    for name, samples in design.groupby("series", sort=False):
        samples = samples.assign(length=samples["replicate"].str.len())
        samples = samples.sort_values(["time", "length", "replicate"], kind="stable")
        times, moment = np.unique(samples["time"], return_inverse=True)
        replicate = samples.groupby("time").cumcount().to_numpy()
        require_size(f'Series "{name}"', values=(replicate.max() + 1) * len(times) * len(genes))
        cube = np.full((replicate.max() + 1, len(times), len(genes)), np.nan)
        cube[replicate, moment] = values[samples.index]
        knocked = [gene for label in samples["knockout"].unique() for gene in perturbed_genes(label, known)]
        if not known.issuperset(knocked):
            require_known(knocked, genes, 'The column "knockout"')
        facts = {}
        for field, column, gap in (
            ("labels", "label", ""),
            ("batches", "batch", ""),
            ("depths", "depth", np.nan),
        ):
            if column in samples and samples[column].notna().any() and samples[column].any():
                facts[field] = np.full(cube.shape[:2], gap, object if gap == "" else float)
                facts[field][replicate, moment] = samples[column]
        inputs = {
            column.removeprefix("input "): Profile(times, samples.groupby("time")[column].first().to_numpy())
            for column in samples.filter(regex="^input ")
        }
        change = {**dict.fromkeys(knocked, 0.0), **shares.get(str(name), {})}
        series.append(
            Series(str(name), times, cube, change, inputs=schedules.get(str(name), inputs), **facts)
        )
    return tuple(series)


def require_times(design: pd.DataFrame) -> None:
    """Every series needs two times to show a change, and one at least needs three."""
    lengths = design.groupby("series", sort=False)["time"].nunique()
    if lengths.max() < 3:
        samples = design[design["series"] == lengths.idxmax()]
        times = listed(f"{time:g}" for time in np.unique(samples["time"]))
        within = (
            f" in each of its {len(lengths)} series ({quoted(lengths.index, 3)})" if len(lengths) > 1 else ""
        )
        raise InputError(
            f"{samples['source'].iloc[0]} has only {counted(lengths.max(), 'time point')} "
            f"({times}){within}. A time course needs at least three times. If there are more, give them "
            "with --times or --samples."
        )
    if lengths.min() < 2:
        samples = design[design["series"] == lengths.idxmin()]
        raise InputError(
            f'{samples["source"].iloc[0]}: series "{lengths.idxmin()}" has only the time '
            f"{samples['time'].iloc[0]:g}. If its samples belong to another series, say so with --samples, "
            "where a sample may be listed once for each series. Or choose with --series from "
            f"{quoted(lengths.index[lengths > 1])}."
        )
