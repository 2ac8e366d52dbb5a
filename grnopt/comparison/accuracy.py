"""How right a run's network is, beside what chance and the prior give."""

from collections.abc import Iterable
from typing import Any

import pandas as pd

from grnopt.comparison.study import Setup
from grnopt.interfaces.network import Network
from grnopt.output.result import Result
from grnopt.results.scoring import PAIR, Pairs

#: An edge above this probability is one that a user would act on.
CONFIDENT = 0.8


def accuracy(result: Result, setup: Setup) -> dict[str, Any]:
    """F1 is over the edges that a method claims: those above the threshold."""
    network, probabilities = result.network, result.run["probabilities"]
    network = network[network.regulator != network.target]
    threshold = (0.5 if probabilities else 0.0) if setup.threshold is None else setup.threshold
    measures: dict[str, Any] = {"edges": int((network.score > threshold).sum())}
    if setup.benchmark.network is None:
        return measures | (
            {"confident_edges": int((network.score > CONFIDENT).sum())} if probabilities else {}
        )

    pairs = setup.pairs(result.regulators)
    judged = pairs.judged(network)
    claimed, confident = (judged.truth[judged.score > least].notna() for least in (threshold, CONFIDENT))
    measures["precision"] = claimed.mean() if len(claimed) else None
    if probabilities:
        measures |= {
            "confident_edges": len(confident),
            "confident_precision": confident.mean() if len(confident) else None,
            "confident_false": int((~confident).sum()),
        }
    if setup.benchmark.network.empty:
        return measures
    hits, true = int(claimed.sum()), len(pairs.true)
    measures |= pairs.score(network) | {"f1": 2 * hits / (len(claimed) + true), "recall": hits / true}
    if (prior := setup.settings["prior"]) is not None:
        measures["prior_aupr"] = pairs.score(_prior_alone(prior, pairs))["aupr"]
    return measures


def _prior_alone(prior: pd.DataFrame, pairs: Pairs) -> Network:
    """The prior as a ranking. Where it names none of the targets, a regulator ranks by its regulon's size."""
    prior = prior.assign(score=prior.get("probability", 1.0), sign=0).query(
        "score > 0 and regulator != target"
    )
    if prior.target.isin(pairs.targets).any():
        return prior
    return _every_pair(pairs.regulators, pairs.targets).assign(
        score=lambda edges: edges.regulator.map(prior.regulator.value_counts()), sign=0
    )


def _every_pair(regulators: Iterable[str], targets: Iterable[str]) -> pd.DataFrame:
    return pd.MultiIndex.from_product([list(regulators), list(targets)], names=PAIR).to_frame(index=False)
