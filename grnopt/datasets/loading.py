"""Every data set and simulator, by name."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from inspect import getdoc, signature
from typing import Any

import pandas as pd
from pydantic import ValidationError, validate_call

from grnopt.datasets.benchmark import Benchmark
from grnopt.datasets.effects import distort
from grnopt.datasets.hill import example, simulate_connections, simulate_hill
from grnopt.datasets.public import PUBLIC
from grnopt.datasets.rnaseq import simulate_rnaseq
from grnopt.datasets.s_system import simulate_s_system
from grnopt.datasets.stochastic import simulate_stochastic
from grnopt.datasets.unregulated import simulate_unregulated
from grnopt.errors import InputError, nearest

SIMULATORS: dict[str, Callable[..., Benchmark]] = {
    "example": example,
    "hill": simulate_hill,
    "connections": simulate_connections,
    "s-system": simulate_s_system,
    "stochastic": simulate_stochastic,
    "unregulated": simulate_unregulated,
    "rnaseq": simulate_rnaseq,
}
LOADERS = SIMULATORS | {name: public.load for name, public in PUBLIC.items()}


EFFECTS = tuple(name for name in signature(distort).parameters if name != "data")


def load(name: str, **options: Any) -> Benchmark:
    """A public data set or a simulation, as `catalogue` lists them.

    A simulator takes its function's arguments. A public set takes `genes` and `series` to keep, and
    `gold_genes=True` for only its gold standard's genes. DREAM4 takes `perturbations=True` to add its
    knockouts, knockdowns and wild type. Any of them takes the effects of `distort`, and its `seed`.
    """
    if name not in LOADERS:
        guess = nearest(name, LOADERS)
        advice = f'Did you mean "{guess}"?' if guess else f"Choose from {', '.join(LOADERS)}."
        raise InputError(f'There is no data set "{name}". {advice}')
    own = signature(LOADERS[name]).parameters
    known = dict.fromkeys([*own, *EFFECTS])
    if unknown := [key for key in options if key not in known]:
        raise InputError(f'Data set "{name}" has no option "{unknown[0]}". It takes {", ".join(known)}.')
    effects = {key: value for key, value in options.items() if key in EFFECTS}
    try:
        found = validate_call(LOADERS[name])(**{key: value for key, value in options.items() if key in own})
        if not effects.keys() - {"seed"}:
            return found
        return replace(found, data=validate_call(partial(distort, found.data))(**effects))
    except ValidationError as error:
        first = error.errors()[0]
        key, reason = first["loc"][0], first["msg"].replace("Input", "it", 1)
        raise InputError(
            f'Option {key} of data set "{name}" cannot be {options[str(key)]!r}: {reason}.'
        ) from None


def catalogue() -> pd.DataFrame:
    """What `load` offers: name, about, whether it has a gold standard, credit, and its options."""
    rows = [
        (name, str(getdoc(run)).splitlines()[0].rstrip("."), name != "unregulated", "")
        for name, run in SIMULATORS.items()
    ]
    rows += [(name, public.about, public.gold is not None, public.credit) for name, public in PUBLIC.items()]
    table = pd.DataFrame(rows, columns=["name", "about", "gold", "credit"])
    return table.assign(options=[tuple(signature(LOADERS[name]).parameters) for name in table.name])
