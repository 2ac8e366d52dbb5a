"""Check what the user gave beside the data, and set aside the genes that tell nothing."""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from typing import Literal, TypeAlias

import numpy as np
import pandas as pd

from grnopt.data.dataset import Dataset
from grnopt.data.names import require_known
from grnopt.errors import InputError
from grnopt.interfaces.screen import Knowledge
from grnopt.readers.edges import read_edges
from grnopt.readers.names import read_names

Edges: TypeAlias = str | PathLike[str] | pd.DataFrame
Names: TypeAlias = str | PathLike[str] | Sequence[str]
Window: TypeAlias = str | tuple[float, float]


def varying(data: Dataset) -> tuple[Dataset, list[str]]:
    """The genes that change, and the names of the others. Sorting makes the files' order irrelevant."""
    changes = np.fmax.reduce(data.samples) > np.fmin.reduce(data.samples)
    genes = np.array(data.genes, dtype=object)
    if changes.sum() < 2:
        raise InputError(
            f"A network needs two genes that change over time, and the data has {changes.sum()}. "
            "Check how it was read with `grnopt inspect`."
        )
    series = tuple(sorted(data.series, key=lambda part: (len(part.name), part.name)))
    return replace(data, series=series).select(sorted(genes[changes])), sorted(genes[~changes])


def gather(
    data: Dataset,
    kept: Sequence[str],
    regulators: Names | None,
    network: Edges | None,
    prior: Edges | None,
    stimulus: Window | None,
) -> Knowledge:
    """Names must be genes of the files. Those that are not `kept` are then dropped."""
    known = [*data.genes, *sorted(data.left_out)]
    named = kept if regulators is None else read_names(regulators)
    require_known(named, known, "--regulators")
    if not (usable := tuple(sorted(set(named) & set(kept)))):
        raise InputError(
            "None of the --regulators is among the genes that change. Name others, or leave the option out."
        )

    def edges(source: Edges | None, option: str) -> pd.DataFrame | None:
        if source is None:
            return None
        table = read_edges(source)
        where = option if isinstance(source, pd.DataFrame) else f"{option} {source}"
        require_known([*table.regulator, *table.target], known, where)
        table = table[table.regulator.isin(kept) & table.target.isin(kept)]
        return table.sort_values(["regulator", "target"], ignore_index=True)

    given = edges(network, "--network")
    if given is not None:
        given = given[(given.probability > 0) & (given.rule != "forbidden")].reset_index(drop=True)
    return Knowledge(usable, given, edges(prior, "--prior"), _window(stimulus, data))


def _window(stimulus: Window | None, data: Dataset) -> tuple[float, float] | Literal["none"] | None:
    if stimulus is None:
        return None
    if isinstance(stimulus, str) and stimulus.strip().lower() == "none":
        return "none"
    try:
        begin, end = map(float, stimulus.split(":") if isinstance(stimulus, str) else stimulus)
    except (TypeError, ValueError):
        raise InputError(
            f'--stimulus is "{stimulus}". Give START:END in the data\'s time unit, or none.'
        ) from None
    first, last = min(part.times[0] for part in data.series), max(part.times[-1] for part in data.series)
    if not max(begin, first) < min(end, last):
        raise InputError(
            f"--stimulus {begin:g}:{end:g} covers none of the data's times, which run from {first:g} to "
            f"{last:g}. Give START:END in the data's time unit."
        )
    return float(first) if np.isinf(begin) else begin, float(last) if np.isinf(end) else end
