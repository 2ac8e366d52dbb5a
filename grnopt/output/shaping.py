"""A result's responses and inputs, in the shapes in which the report and the plots draw them."""

import numpy as np
import pandas as pd

from grnopt.results.model import FittedModel
from grnopt.results.prediction.interventions import ACTIVITY
from grnopt.results.result import ResultData

#: A heat map's colours end where this share of the genes' largest changes do.
SATURATION = 0.9


def responding(result: ResultData) -> pd.DataFrame:
    """The rows of the genes that respond, most significant first."""
    if result.responses is None or result.changes is None or result.modules is None:
        return pd.DataFrame(columns=["gene", "change", "fdr", "module"])
    return result.responses[result.responses.module > 0]


def heat_rows(result: ResultData) -> pd.Series:
    """Each responding gene's module, by gene: module after module, and within one by size of change."""
    genes = responding(result).sort_values(["module", "change"], ascending=[True, False], kind="stable")
    return genes.set_index("gene").module


def colour_limit(result: ResultData) -> float:
    return float(f"{np.quantile(responding(result).change.abs(), SATURATION):.2g}") or 1.0


def module_means(result: ResultData) -> pd.DataFrame:
    """module, series, time, and the mean log2 fold change as its `value`."""
    assert result.changes is not None
    changes = result.changes.assign(module=result.changes.gene.map(heat_rows(result)))
    means = changes.groupby(["module", "series", "time"], sort=False).change.mean()
    return in_time(means.rename("value").reset_index())


def in_time(table: pd.DataFrame) -> pd.DataFrame:
    """Series after series, in the order in which they first come, and each by time."""
    return table.iloc[np.lexsort((table.time, pd.factorize(table.series)[0]))]


def input_profiles(model: FittedModel) -> pd.DataFrame:
    """The model's inputs, less the regulators' activities, which have a table of their own."""
    table = model.input_table()
    return table[~table.input.isin([name for name in model.estimated if owner(name) != name])]


def owner(estimated: str) -> str:
    """The regulator whose activity an estimated input is, or else that input itself."""
    return estimated.removesuffix(ACTIVITY.format(""))


def largest_dose_responses(model: FittedModel, count: int) -> pd.DataFrame:
    """Those of the user's inputs that move their targets most, as a share of each target's highest level."""
    if set(model.inputs) <= set(model.estimated):
        return pd.DataFrame(columns=["input", "target", "dose", "level"])
    table = model.dose_responses()
    table = table[~table.input.isin(model.estimated)]
    shares = (table.level / table.target.map(dict(zip(model.genes, model.top, strict=True)))).groupby(
        [table.input, table.target]
    )
    largest = (shares.max() - shares.min()).dropna().nlargest(count).index
    return largest.to_frame(index=False).merge(table)
