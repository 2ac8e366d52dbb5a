"""Data with what is known to be true of it."""

from dataclasses import KW_ONLY, dataclass

import pandas as pd

from grnopt.data.dataset import Dataset


@dataclass(frozen=True, eq=False)
class Benchmark:
    """A data set, its gold standard, and what a fair run on it needs to know.

    `network` lists the true edges, if any are known: regulator, target and sign (0 if unknown).
    `parameters` holds a simulation's true values, laid out as `parameters.tsv`. `regulators` are the
    only candidates, `stimulus` is a treatment's window, and `within_gold` says that the gold standard
    is partial, so that only its own regulators and targets should be scored. `prior` is evidence
    apart from the gold standard, such as promoter motifs, in the form that `infer` takes.
    """

    data: Dataset
    network: pd.DataFrame | None = None
    parameters: pd.DataFrame | None = None
    _: KW_ONLY
    credit: str = ""
    regulators: tuple[str, ...] | None = None
    prior: pd.DataFrame | None = None
    stimulus: tuple[float, float] | None = None
    within_gold: bool = False
