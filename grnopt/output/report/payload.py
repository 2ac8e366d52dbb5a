"""The numbers that the page's script draws. Tables go by column, and a gene is its position in `genes`."""

from base64 import b64encode
from typing import Any

import numpy as np
import pandas as pd
import sympy as sp

from grnopt.engine.law import LEVEL, TINY
from grnopt.output import appearance
from grnopt.output.appearance import CURVES, gene_errors, score_name, usual_threshold
from grnopt.output.mathml import OPERATORS
from grnopt.results.model import FittedModel
from grnopt.results.result import ResultData

#: The page holds the best this many edges, and each gene's best few regulators besides.
MOST_EDGES, EDGES_OF_EACH = 20_000, 5
#: Curves go as 16-bit steps between each gene's ends. The last step marks a gap.
GAP = 2**16 - 1
SHARED = ("COLOURS", "CURVES", "ERRORS", "VERBS", "MOST_DRAWN", "FEW_GENES")
GENE_COLUMNS = ("gene", "regulator", "target")


def payload(result: ResultData) -> dict[str, Any]:
    genes, network = pd.Index(result.genes), result.network
    held = (np.arange(len(network)) < MOST_EDGES) | (network.groupby("target").cumcount() < EDGES_OF_EACH)
    fit = None if result.fit is None else gene_errors(result.fit, result.validation)
    parameters = result.parameters if result.intervals is None else result.intervals
    return {
        "genes": list(genes),
        "edges": _columns(network[held], genes),
        "complete": min(len(network), MOST_EDGES),
        "scored": len(network),
        "threshold": _rounded([usual_threshold(result)])[0],
        "scoreName": score_name(result),
        "timeUnit": result.run.get("time_unit") or "",
        "setAside": genes.get_indexer(list(result.run.get("set_aside", ()))).tolist(),
        "appearance": {name: getattr(appearance, name) for name in SHARED},
        "fit": _columns(fit, genes),
        "history": _columns(result.history, genes),
        "parameters": _columns(parameters, genes),
        "model": result.model and _model(result.model, genes),
        "curves": None if result.curves is None else _curves(result.curves, genes),
    }


def _columns(table: pd.DataFrame | None, genes: pd.Index) -> dict[str, list[Any]]:
    def listed(name: str, column: pd.Series) -> list[Any]:
        if name in GENE_COLUMNS:
            return genes.get_indexer(column).tolist()
        if column.dtype.kind == "f":
            return _rounded(column)
        return (
            column if column.dtype in (int, bool) else column.astype(str).where(column.notna(), "")
        ).tolist()

    return {} if table is None else {str(name): listed(name, column) for name, column in table.items()}


def _rounded(values: Any) -> list[float | None]:
    values = np.asarray(values, dtype=float)
    return [
        float(f"{v:.6g}") if ok else None for v, ok in zip(values.tolist(), np.isfinite(values), strict=True)
    ]


def _model(model: FittedModel, genes: pd.Index) -> dict[str, Any]:
    system, law = model.system, model.system.law
    names = np.array(system.genes, dtype=object)
    ends = {"regulator": names[system.edge_regulator], "target": names[system.targets[system.edge_target]]}
    own = {"gene": names, "stimulated": model.conditions.stimulus.any(axis=0)}
    return {
        "terms": {total.name: _tree(term) for total, term in zip(law.sums, law.terms, strict=True)},
        "rate": _tree(law.rate),
        "edges": _columns(pd.DataFrame(ends), genes),
        "targets": _columns(pd.DataFrame(own).iloc[system.targets], genes),
        "scales": _rounded(pd.Series(system.units.levels, names).reindex(genes)),
        "timeScale": system.units.time,
        "lag": system.lag,
        "stimulus": model.stimulus and _rounded(model.stimulus),
    }


def _tree(value: sp.Expr) -> Any:
    """A number, a symbol's name, or an operator and its operands. The guard against rounding is left out."""
    if value.is_Symbol or (value.func is sp.Max and set(value.args) == {LEVEL, TINY}):
        return value.name if value.is_Symbol else LEVEL.name
    return float(value) if value.is_number else [OPERATORS[value.func], *map(_tree, value.args)]


def _curves(curves: pd.DataFrame, genes: pd.Index) -> dict[str, Any]:
    """`steps[gene, curve, sample]`, over the samples of one series after another."""
    sample = curves.groupby(["series", "time"], sort=False).ngroup().to_numpy()
    samples = curves.iloc[np.unique(sample, return_index=True)[1]]
    levels = np.full((len(genes), len(CURVES), len(samples)), np.nan)
    levels[genes.get_indexer(curves.gene), :, sample] = curves[list(CURVES)].to_numpy(float)

    # A curve that runs away is cut off out of sight, and leaves the data its resolution.
    lowest, highest = np.fmin.reduce(levels[:, 0], axis=1), np.fmax.reduce(levels[:, 0], axis=1)
    span = np.where(highest > lowest, highest - lowest, 1.0)
    first, step = lowest - 4 * span, 9 * span / (GAP - 1)
    steps = np.clip(np.rint((levels - first[:, None, None]) / step[:, None, None]), 0, GAP - 1)
    return {
        "series": [
            {"name": str(name), "times": times.tolist()}
            for name, times in samples.groupby("series", sort=False).time
        ],
        "first": np.nan_to_num(first).tolist(),
        "step": _rounded(step),
        "steps": b64encode(np.nan_to_num(steps, nan=GAP).astype("<u2").tobytes()).decode(),
    }
