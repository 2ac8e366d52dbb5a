"""What each run is told beside the data: regulators, a stimulus, a network and a prior."""

from collections.abc import Mapping
from typing import Any

from grnopt.data.names import aliases
from grnopt.datasets.benchmark import Benchmark
from grnopt.errors import InputError
from grnopt.readers.edges import read_edges
from grnopt.readers.names import is_file, read_names
from grnopt.run.knowledge import changing, gather

#: As a `prior`, this asks for the data set's own evidence apart from its gold standard.
OWN_PRIOR = "own"


def told(settings: Mapping[str, Any], found: Benchmark) -> dict[str, Any]:
    """Arguments of `infer`. `true` takes what the data set knows, and `false` withholds it.

    Workers get tables and lists, and not paths.
    """
    data = found.data
    known = aliases([*data.genes, *sorted(data.left_out), *data.inputs], data.symbols)
    usual = {"regulators": True, "stimulus": True, "network": False, "prior": "hold_out" in settings}
    asked = {key: settings.get(key, default) for key, default in usual.items()}
    truth = {"regulators": found.regulators, "stimulus": found.stimulus}
    given: dict[str, Any] = {
        key: (truth.get(key) if value else None) if isinstance(value, bool) else value
        for key, value in asked.items()
    }
    names = None if given["regulators"] is None else read_names(given["regulators"], known)
    for key in ("network", "prior"):
        if asked[key] is not False:
            source = _source(key, asked[key], found)
            given[key] = read_edges(source, known=known, regulators=names or ())
    if names is not None and (asked["regulators"] is True or is_file(asked["regulators"])):
        # A published list names more than any one run can use. A typed one must match.
        usable = known.keys() | set(() if given["prior"] is None else given["prior"].regulator)
        names = tuple(name for name in names if name in usable) or names
    given["regulators"] = names and tuple(gene for name in names for gene in known.get(name, [name]))
    gather(data, changing(data), **given)
    return given


def _source(key: str, value: Any, found: Benchmark) -> Any:
    if value is True:
        if found.network is None:
            raise InputError(f"{key} = true needs a true network, and this data has none. Give it a `gold`.")
        return found.network
    if key == "prior" and isinstance(value, str) and value == OWN_PRIOR:
        if found.prior is None:
            raise InputError(f'prior = "{OWN_PRIOR}" needs a data set that comes with one. Give a file.')
        return found.prior
    return value
