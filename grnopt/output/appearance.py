"""What the report and the plots draw alike."""

import numpy as np
import pandas as pd

from grnopt.results.result import ResultData

VERBS = {1: "activates", -1: "represses", 0: "affects"}
#: Apart for colour-blind readers too.
COLOURS = {
    "activates": "#1769aa",
    "represses": "#d1501f",
    "affects": "#7b8490",
    "observed": "#1d2530",
    "fitted": "#0f9d7a",
    "free_running": "#8a4fc7",
}
CURVES = {"observed": "observed", "fitted": "fitted", "free_running": "running free"}
#: Each kind of error, with the flat line's that it is compared with, and its name.
ERRORS = {
    "error": ("flat_error", "as fitted"),
    "free_running_error": ("flat_error", "running free"),
    "held_out_error": ("held_out_flat_error", "held out"),
}
LIKELY = 0.5
#: Scores that only rank have no natural threshold, so a drawing starts with this many edges for each gene.
EDGES_PER_GENE = 1.5
#: A drawing with more edges than this cannot be read.
MOST_DRAWN = 300
#: Up to this many genes, those with no edge are drawn too.
FEW_GENES = 30


def score_name(result: ResultData) -> str:
    return "probability" if result.run.get("probabilities") else "score"


def usual_threshold(result: ResultData) -> float:
    """The least score of the edges that are drawn at first."""
    if result.run.get("probabilities") or result.network.empty:
        return LIKELY
    count = min(round(EDGES_PER_GENE * len(result.genes)), MOST_DRAWN)
    return float(result.network.score.head(count).min())


def gene_errors(fit: pd.DataFrame, validation: pd.DataFrame | None) -> pd.DataFrame:
    """The fit's table, with each gene's mean errors on held-out data. One divergence makes them infinite."""
    if validation is None:
        return fit
    errors = validation[["error", "flat_error"]].fillna(np.inf).groupby(validation.gene).mean()
    return fit.join(errors.add_prefix("held_out_"), on="gene")
