"""A study's data sets: public ones, simulations, and the user's own files."""

from collections.abc import Mapping
from dataclasses import replace
from inspect import Parameter, signature
from typing import Any

import numpy as np
import pandas as pd

from grnopt import datasets
from grnopt.comparison.entries import DATA
from grnopt.data.dataset import Dataset
from grnopt.data.names import require_known, resolved
from grnopt.datasets.benchmark import Benchmark
from grnopt.errors import InputError
from grnopt.interfaces.network import ranked
from grnopt.readers.names import read_names
from grnopt.readers.reading import read
from grnopt.results.scoring import PAIR, read_gold, score
from grnopt.run.registry import unknown


def benchmark(name: str, settings: Mapping[str, Any], options: Mapping[str, Any]) -> Benchmark:
    """`options` go to `grnopt.read` or to `grnopt.datasets.load`."""
    if len(settings.keys() & {"load", "files", "data"}) > 1:
        raise InputError("give either `load` or `files`, and not both.")
    if "files" in settings or "data" in settings:
        found = Benchmark(_own_data(settings, options))
    else:
        found = datasets.load(settings.get("load", name), **options)
    data, gold = found.data, found.network
    within_gold = settings.get("within_gold", found.within_gold)
    if "gold" in settings:
        gold = _own_gold(settings, data, partial=within_gold or ("files" in settings and "genes" in options))
    measured = {*data.genes, *data.left_out}
    if "subset" in settings:
        data = data.select(resolved(read_names(settings["subset"]), data.genes, data.symbols, "subset"))
    if "until" in settings:
        data = _until(data, settings["until"])
    if "most_variable" in settings:
        spread = np.ma.masked_invalid(data.samples).var(axis=0).filled(0)
        order = np.lexsort((data.genes, -spread))[: settings["most_variable"]]
        data = data.select([data.genes[column] for column in order])
    cut = measured - set(data.genes)
    if gold is not None and len(gold):
        gold = gold[~gold.regulator.isin(cut) & gold.target.isin(data.genes)].reset_index(drop=True)
        # A gold standard that cannot be scored is refused now, and not in every run.
        regulators = [*data.genes, *gold.regulator]
        score(ranked(gold[PAIR]), gold, data.genes, within_gold=within_gold, regulators=regulators)
    return Benchmark(
        data,
        gold,
        credit=found.credit,
        regulators=found.regulators and tuple(name for name in found.regulators if name not in cut),
        prior=None if found.prior is None else found.prior[found.prior.target.isin(data.genes)],
        stimulus=found.stimulus,
        within_gold=within_gold,
    )


def _own_gold(settings: Mapping[str, Any], data: Dataset, *, partial: bool) -> pd.DataFrame:
    """Unless it is `partial`, it may name only genes, inputs, and the data set's `regulators`."""
    source, names = settings["gold"], [*data.genes, *sorted(data.left_out), *data.inputs]
    gold = read_gold(pd.DataFrame(columns=PAIR) if isinstance(source, list) else source, names, data.symbols)
    gold = gold.loc[gold.probability != 0, [*PAIR, "sign"]]
    if not partial:
        listed = settings.get("regulators", True)
        where = "gold (within_gold leaves them out)"
        require_known(gold.target, data.genes, where)
        require_known(
            gold.regulator, [*names, *(() if isinstance(listed, bool) else read_names(listed))], where
        )
    return gold


def _until(data: Dataset, last: float) -> Dataset:
    series = []
    for part in data.series:
        if (early := part.times <= last).sum() < 3:
            raise InputError(f'until = {last:g} leaves series "{part.name}" fewer than three times.')
        series.append(part.at(early))
    return replace(data, series=tuple(series))


def _own_data(settings: Mapping[str, Any], options: Mapping[str, Any]) -> Dataset:
    keywords = [p.name for p in signature(read).parameters.values() if p.kind is Parameter.KEYWORD_ONLY]
    known = keywords if "files" in settings else []
    for key in sorted(options.keys() - set(known)):
        raise InputError(unknown("setting", key, [*DATA, *known]))
    if "data" in settings:
        return settings["data"]
    files = settings["files"]
    return read(*(files if isinstance(files, list) else [files]), **options)
