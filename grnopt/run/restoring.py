"""The fitting problem behind a finished result, for analyses that need its loss."""

from dataclasses import replace
from typing import Any

import numpy as np

from grnopt.corrections import correct
from grnopt.data.dataset import Dataset
from grnopt.data.units import Units
from grnopt.engine.conversion import in_user_units
from grnopt.engine.fit import Fit
from grnopt.engine.posing import pose
from grnopt.errors import InputError
from grnopt.interfaces.model import Model
from grnopt.interfaces.objective import Objective
from grnopt.interfaces.screen import Drive
from grnopt.output.result import Result
from grnopt.run.context import with_inputs
from grnopt.run.knowledge import varying
from grnopt.run.registry import part

POSED = ("form", "scaling")


def fit_of(
    result: Result, data: Dataset, *, model: Model | None = None, objective: Objective | None = None
) -> Fit:
    """Pose a result's model on the data that it was fitted to, at its fitted values.

    The model and objective are the installed ones that the run used, unless they are given.
    """
    if result.model is None:
        raise InputError("This result is a network alone. Run again with a --model, and without --no-fit.")
    system, conditions = result.model.system, result.model.conditions
    data = correct(data).data if result.run.get("settings", {}).get("corrections") else data
    data = varying(data)[0]
    same_series = tuple(series.name for series in data.series) == conditions.names
    if not same_series or not set(system.genes) <= set(data.genes) <= set(result.genes):
        raise InputError("The data's genes or series differ from the result's. Read it as the run did.")
    inputs = {
        series: {name: own[row] for name, own in result.model.inputs.items()}
        for row, series in enumerate(conditions.names)
    }
    data = with_inputs(data.select(system.genes), inputs)

    def used(kind: str) -> dict[str, Any]:
        return next(entry for entry in result.run["parts"] if entry["kind"] == kind)

    model = model or part("model", used("model")["name"], **used("model")["options"])
    objective = objective or part("objective", used("objective")["name"], **used("objective")["options"])
    names = np.array(system.genes, dtype=object)
    edges = result.parameters.query("regulator != ''")
    shared = len(conditions.names) > 1 and not np.ptp(conditions.protein_start, axis=0).any()
    fitting = pose(
        data,
        model,
        objective,
        edges=edges,
        targets=list(names[system.targets]),
        drive=Drive(system.lag, "shared" if shared else "series", result.model.stimulus),
        # A stage may have changed the method's form.
        **{
            key: value
            for key, value in (used("method")["options"] | dict(result.run)).items()
            if key in POSED
        },
    )

    # Converting from units of reciprocal size undoes the conversion to the user's.
    units, order = fitting.experiment.units, [fitting.nodes.index(node) for node in system.nodes]
    back = Units(system.units.time / units.time, system.units.levels / units.levels[order])
    scaled = replace(result.model, system=in_user_units(replace(system, units=back), model))
    values = fitting.values.copy()
    given = fitting.layout.look_up(scaled.parameters)
    values[~np.isnan(given)] = given[~np.isnan(given)]
    for name, table in (("start", conditions.start), ("stimulus", conditions.stimulus * units.time)):
        known = (table[:, system.targets] / units.levels[system.targets]).ravel()
        values[fitting.rows(name)] = known
    return Fit.of(fitting.with_values(values))
