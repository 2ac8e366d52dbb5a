"""Series that the data lacks: their starts, inputs and times."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from grnopt.data.inputs import ABSENT, Profile
from grnopt.engine.system import Conditions
from grnopt.errors import GrnoptError
from grnopt.results.model import FittedModel
from grnopt.results.prediction.rest import FADED, settled

#: The name of a series that is none of the data's.
NEW = "new"


def averaged(model: FittedModel) -> FittedModel:
    """One series with the mean start and stimulus, and none of the user's inputs.

    An estimated input has its mean course in the series that got none of those, or else in all.
    """
    conditions, estimated = model.conditions, set(model.estimated)
    arrays = (conditions.start, conditions.protein_start, conditions.stimulus)
    start, protein, stimulus = (array.mean(axis=0, keepdims=True) for array in arrays)
    given = [profiles for name, profiles in model.inputs.items() if name not in estimated]
    rows = range(len(model.times))
    untreated = [row for row in rows if not any(profiles[row].values.any() for profiles in given)]
    inputs: dict[str, tuple[Profile, ...]] = dict.fromkeys(model.inputs, (ABSENT,))
    model = model.retied(start.repeat(len(rows), axis=0))
    for name in estimated:
        inputs[name] = (Profile.average([model.inputs[name][row] for row in untreated or rows]),)
    average = Conditions((NEW,), start, protein, stimulus, np.ones_like(start))
    return replace(model, conditions=average, times=(max(model.times, key=np.ptp),), inputs=inputs)


def at_rest(model: FittedModel, warnings: list[str]) -> FittedModel:
    """Its one series, starting where it rests under the inputs that it begins with."""
    first = model.times[0][0]
    held = {name: (Profile.constant(float(p(first)), first),) for name, (p,) in model.inputs.items()}
    try:
        _, levels = settled(replace(model, stimulus=None, inputs=held))
    except GrnoptError:
        warnings.append(
            "The model never comes to rest, so new series start at the mean of the data's starts."
        )
        return model
    start = np.maximum(levels[-1:], FADED * model.top) if model.system.law.positive else levels[-1:]
    return replace(model, conditions=replace(model.conditions, start=start, protein_start=start))


def joined(model: FittedModel, other: FittedModel) -> FittedModel:
    """The model with the other's series after its own."""
    first, then = model.conditions, other.conditions
    arrays = (np.vstack(pair) for pair in zip(first.arrays, then.arrays, strict=True))
    inputs = {name: profiles + other.inputs[name] for name, profiles in model.inputs.items()}
    conditions = Conditions(first.names + then.names, *arrays)
    return replace(model, conditions=conditions, times=model.times + other.times, inputs=inputs)


def scheduled(model: FittedModel, schedules: Mapping[str, Mapping[str, Profile]]) -> FittedModel:
    """An input that a schedule lacks is 0, unless it was estimated."""
    if not schedules:
        return model
    estimated = set(model.estimated)
    inputs = {
        name: tuple(
            schedules[series].get(name, profile if name in estimated else ABSENT)
            for series, profile in zip(model.conditions.names, profiles, strict=True)
        )
        for name, profiles in model.inputs.items()
    }
    return replace(model, inputs=inputs)


def covering(times: np.ndarray, switches: np.ndarray) -> np.ndarray:
    """The times, and as many again if that is needed to see what follows the last switch."""
    last = switches.max(initial=-np.inf)
    if last <= times[-1]:
        return times
    return np.r_[times, np.linspace(times[-1], last + np.ptp(times) / 2, len(times) + 1)[1:]]
