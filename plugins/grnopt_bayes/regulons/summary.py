"""How well the prior did on the user's own data, and which regulators switch, in plain words."""

import numpy as np
import pandas as pd
from scipy.special import expit

from grnopt import Caption, Findings

from .edges import Scorer
from .switches import Switches

#: A prior is of use with this log evidence over its shuffled self, or a switch of this false discovery rate.
USEFUL, CLEAR = 2.0, 0.02
CAPTIONS = {
    "regulators": Caption(
        "Which regulators switch, and when",
        "A regulator's activity is read from its known targets. It switches if they move together, beyond "
        "chance and noise (fdr is the false discovery rate), by a log2 change over 0.5. The time is when the "
        "largest move is half done. Up means that the targets which it activates rise or, if the prior has "
        "no signs, that most targets do. The last columns compare its own transcript with that activity: a "
        "flat transcript suggests that it is switched as a protein.",
        -1,
    ),
    "prior_accuracy": Caption(
        "How well the prior's edges are found again",
        "Each gene was left out of the prior, and its regulators predicted from the rest. AUPR is the mean "
        "precision of that ranking, against the prior's own edges. Regulon sizes use no expression at all.",
    ),
}


def accuracy(scorer: Scorer, switches: Switches | None) -> Findings:
    examples, weights = scorer.examples, scorer.weights
    real = expit(weights.log_odds(examples.features))
    rankings = {
        "chance": np.zeros(len(real)),
        "regulon sizes alone": examples.others,
        "all evidence": weights.noise * examples.others + weights.sensitivity * real,
    }
    figures = {name: _aupr(scores, examples.listed, examples.count) for name, scores in rankings.items()}
    note = (
        "As a test, each gene's known regulators were hidden and predicted again. The AUPR (1 is perfect) is "
        f"{figures['all evidence']:.3g}, against {figures['regulon sizes alone']:.3g} by guessing the "
        "regulators with the most targets."
    )
    warning = (
        "The prior looks useless here: it agrees with the data no better than a shuffled one would. "
        + (
            "The data contradicts the prior, which was given little weight."
            if weights.credence < 0.25
            else "The scores of its edges rest on the prior alone."
        )
    )
    useful = weights.gain > USEFUL or (
        switches is not None and (switches.table.fdr[switches.table.switches] < CLEAR).any()
    )
    table = pd.DataFrame(figures.items(), columns=["evidence", "aupr"])
    return Findings(
        (note,),
        () if useful else (warning,),
        {"prior_accuracy": table},
        captions={"prior_accuracy": CAPTIONS["prior_accuracy"]},
    )


def switching(switches: Switches) -> Findings:
    data, table = switches.timing.data, switches.table
    found, unit = table[table.switches], f" {data.time_unit}" if data.time_unit else ""
    said = [
        f"{data.symbols.get(row.Index, row.Index)} ({row.direction} at {row.time:.3g}{unit}"
        + f" in {row.series}" * (len(data.series) > 1)
        + f"; transcript {row.transcript})"
        for row in found.head(5).itertuples()
    ]
    note = (
        f"Judged by their targets, {len(found):,} of the {len(table):,} regulators switch on or off"
        + (f": {', '.join(said)}" if said else "")
        + (", and more." if len(found) > len(said) else ".")
    )
    return Findings(
        (note,), tables={"regulators": table.reset_index()}, captions={"regulators": CAPTIONS["regulators"]}
    )


def _aupr(scores: np.ndarray, true: np.ndarray, counts: np.ndarray) -> float:
    """Average precision with ties grouped, where each pair stands for `counts` of them."""
    _, tie = np.unique(-scores, return_inverse=True)
    hits, calls = np.bincount(tie, counts * true), np.bincount(tie, counts)
    return float(hits @ (hits.cumsum() / calls.cumsum()) / hits.sum())
