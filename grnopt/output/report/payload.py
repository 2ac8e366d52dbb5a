"""The numbers that the page's script draws. Whatever can regulate is its position in `names`."""

from typing import Any

import numpy as np
import pandas as pd

from grnopt.output import appearance, shaping
from grnopt.output.appearance import CURVES, gene_errors, labels, leading, links, score_name, usual_threshold
from grnopt.output.report.packing import NAME_COLUMNS, columns, courses, rounded
from grnopt.results.model import FittedModel
from grnopt.results.prediction.knockouts import knockout_effects
from grnopt.results.result import ResultData

#: Besides the leading edges, the page holds each gene's best few regulators.
EDGES_OF_EACH = 3
#: It shows this many activities, and this many dose responses.
MOST_PANELS = 48
SHARED = ("COLOURS", "SERIES_COLOURS", "CURVES", "ERRORS", "EFFECTS", "MOST_DRAWN", "FEW_GENES")


def payload(result: ResultData) -> dict[str, Any]:
    (names, findable), model = _names(result), result.model
    shown = labels(result, names)
    fit = None if result.fit is None else gene_errors(result.fit, result.validation)
    packed = {
        "names": list(names),
        "measured": len(result.genes),
        "findable": findable,
        "labels": ["" if label == name else label for name, label in zip(names, shown, strict=True)],
        "symbols": [result.symbols.get(name, "") for name in names] if result.symbols else [],
        "inputs": names.get_indexer(_inputs(result)).tolist(),
        "setAside": names.get_indexer(list(result.run.get("set_aside", ()))).tolist(),
        "nameColumns": NAME_COLUMNS,
        "timeUnit": result.run.get("time_unit") or "",
        "appearance": {name: getattr(appearance, name) for name in SHARED},
        "fit": columns(fit, names),
        "history": columns(result.history, names),
        "parameters": columns(result.parameters if result.intervals is None else result.intervals, names),
        "model": model and _model(model, names),
        "curves": None
        if result.curves is None
        else courses(result.curves, list(CURVES), pd.Index(result.curves.gene.unique()), names),
    }
    return packed | _edges(result, names) | _responses(result, names) | _drivers(result, names)


def _names(result: ResultData) -> tuple[pd.Index, int]:
    """The genes, inputs and unmeasured regulators, with their count, and after them the estimated inputs."""
    activities = () if result.activities is None else result.activities.regulator.unique()
    estimated = result.model.estimated if result.model else ()
    owners = {shaping.owner(name) for name in estimated} - set(estimated)
    known = [
        *result.genes,
        *_inputs(result),
        *result.network.regulator.unique(),
        *activities,
        *sorted(owners),
    ]
    return pd.Index(dict.fromkeys([*known, *estimated])), len(set(known))


def _inputs(result: ResultData) -> list[str]:
    """Those that the user gave."""
    modelled = set(result.model.inputs) - set(result.model.estimated) if result.model else ()
    return sorted({*result.run.get("input_names", ()), *modelled})


def _edges(result: ResultData, names: pd.Index) -> dict[str, Any]:
    edges, threshold = links(result.network), usual_threshold(result)
    complete = len(leading(edges, threshold))
    held = (np.arange(len(edges)) < complete) | (edges.groupby("target").cumcount() < EDGES_OF_EACH)
    return {
        "edges": columns(edges[held], names, ("regulator", "target")),
        "complete": complete,
        "scored": len(edges),
        "threshold": threshold,
        "scoreName": score_name(result),
    }


def _responses(result: ResultData, names: pd.Index) -> dict[str, Any]:
    responses = None if result.responses is None else result.responses.drop(columns="symbol", errors="ignore")
    packed = {
        "responses": columns(responses, names),
        "modules": columns(result.modules, names),
        "changes": None,
    }
    if len(rows := shaping.heat_rows(result)):
        assert result.changes is not None
        changes = courses(result.changes, ["change"], rows.index, names)
        packed["changes"] = changes | {"limit": shaping.colour_limit(result)}
        packed["moduleMeans"] = columns(shaping.module_means(result), names)
    return packed


def _drivers(result: ResultData, names: pd.Index) -> dict[str, Any]:
    """Activities, inputs and knockouts. Those that the result lacks are left out."""
    tables, model = {}, result.model
    if (activities := result.activities) is not None:
        tables["activities"] = activities[
            activities.regulator.isin(activities.regulator.unique()[:MOST_PANELS])
        ]
    if model:
        tables["profiles"] = shaping.input_profiles(model)
        tables["doses"] = shaping.largest_dose_responses(model, MOST_PANELS)
        tables["predictions"] = knockout_effects(model)
    return {"doses": {}} | {name: columns(table, names) for name, table in tables.items() if len(table)}


def _model(model: FittedModel, names: pd.Index) -> dict[str, Any]:
    from grnopt.output.mathml import operator_tree  # SymPy is slow to import, and only a model needs it

    system, law = model.system, model.system.law
    nodes = np.array(system.nodes, dtype=object)
    ends = {"regulator": nodes[system.edge_regulator], "target": nodes[system.targets[system.edge_target]]}
    own = pd.DataFrame({"gene": model.genes, "stimulated": model.conditions.stimulus.any(axis=0)})
    owners = {name: shaping.owner(name) for name in model.estimated}
    knockable = {
        owners.get(name, name) for name in ends["regulator"][~system.is_self_edge] if owners.get(name) != name
    }
    return {
        "terms": {total.name: operator_tree(term) for total, term in zip(law.sums, law.terms, strict=True)},
        "rate": operator_tree(law.rate),
        "edges": columns(pd.DataFrame(ends), names),
        "targets": columns(own.iloc[system.targets], names),
        "networkNames": {names.get_loc(name): names.get_loc(owner) for name, owner in owners.items()},
        "knockable": names.get_indexer(sorted(knockable)).tolist(),
        "bands": bool(model.ensemble),
        "scales": rounded(pd.Series(system.units.levels, nodes).reindex(names)),
        "timeScale": system.units.time,
        "lag": system.lag,
        "stimulus": rounded(model.stimulus) if model.stimulus and own.stimulated.any() else None,
    }
