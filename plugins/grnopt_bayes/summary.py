"""What the screen chose, and how far to trust it, in plain words."""

import numpy as np
import pandas as pd
from scipy.sparse import triu

from grnopt import Caption, Drive, Findings, Knowledge

from .edges import copy_matrix
from .hyperparameters import Hyperparameters
from .posterior import Regulation
from .priors import EdgePrior
from .samples import Samples

#: A network is not identified if likely edges make up less than this share of those expected.
IDENTIFIED = 0.2
#: A change by this factor is worth a mention, where no stimulus was found.
STRIKING = 4
#: The pairs that a sentence names.
NAMED = 3

TOGETHER = Caption(
    "Genes that move together",
    "In each pair, the first gene's course helps to explain the second's (association is the probability of "
    "that), but the data does not show that it regulates it (score is the edge's probability). With a "
    "shared course, an unmeasured cause that drives both would fit as well. Where neither leads, the edge "
    "may run the other way, or both may have one regulator.",
)
COPIES = Caption(
    "Genes with near-identical courses",
    "The two rows of each pair differ only by noise, with this probability. They may be one "
    "transcript, or move in step. "
    "The data cannot say which of them regulates a target, so they divide its score between them.",
)


def summarised(
    samples: Samples,
    known: Knowledge,
    drive: Drive,
    shared: Hyperparameters,
    prior: EdgePrior,
    regulations: list[Regulation],
    edges: pd.DataFrame,
    floor: float,
) -> Findings:
    data = samples.data
    unit = f" {data.time_unit}" if data.time_unit else ""
    lag = f"with a lag of {drive.lag:.3g}{unit} after their transcripts" if drive.lag else "with no lag"
    notes = [
        f"Regulators act {lag}, and their effects add on a {shared.scale.effects.name} scale. "
        f"Edges with a probability below {floor:.2g} are not listed."
    ]
    if known.stimulus is None and drive.stimulus:
        begin, end = drive.stimulus
        notes.append(
            f"The data points to a stimulus from time {begin:g} to {end:g}{unit}: something outside the "
            "network that drives genes. If you know better, give --stimulus START:END, or --stimulus none."
        )
    elif known.stimulus is None and not data.inputs:
        notes.append(_unexplained_response(samples))
    if shared.confounding:
        notes.append(
            "Genes move together in ways that the regulators do not explain, as when something unmeasured "
            "drives them. The edges' probabilities are more cautious for that: the evidence was divided by "
            f"{shared.temperature:.1f}."
        )
    if unsettled := sum(not regulation.converged for regulation in regulations):
        notes.append(
            f"For {unsettled:,} of the {len(regulations):,} genes, some edge's probability is only rough, "
            "since independent runs of the sampler disagreed. --set bayes.effort=4 samples longer."
        )
    warnings = _identification(edges.score.to_numpy(), len(known.regulators) < len(data.genes))
    if missed := len(data.genes) - len(regulations):
        warnings = (f"The time limit left {missed:,} of the {len(data.genes):,} genes unscreened.",)
    found = Findings(tuple(notes), warnings)
    return found + _together(edges, samples) + _copies(regulations, samples, prior)


def _unexplained_response(samples: Samples) -> str:
    """Finding no window is no proof of no stimulus: its response may pass for the genes' own dynamics."""
    # A response moves a gene away from its start, and the same way, in the usual series.
    logs = np.log(samples.levels + 0.005)
    courses = [logs[samples.series == place] for place in range(len(samples.data.series))]
    rise, fall = np.median(
        [(course.max(axis=0), course.min(axis=0)) - course[0] for course in courses], axis=0
    )
    folds = np.exp(np.maximum(rise, -fall))
    if folds.max() < STRIKING:
        return "No outside stimulus was needed to explain the data."
    gene = samples.nodes[folds.argmax()]
    return (
        f"Genes respond over time, {samples.data.symbols.get(gene, gene)} by {folds.max():.0f}-fold, but the "
        "data does not show when a stimulus acted. If one did, give --stimulus START:END or --inputs."
    )


def _together(edges: pd.DataFrame, samples: Samples) -> Findings:
    level = edges.leads < 0.5
    pairs = edges.assign(reason=np.where(level & (edges.survives > 0.5), "neither leads", "shared course"))
    pairs = pairs[(pairs.association > 0.5) & (pairs.score < 0.8) & (level | (pairs.survives < 0.5))]
    pairs = pairs.sort_values("association", ascending=False, kind="stable")
    pairs = pairs[~pd.DataFrame(np.sort(pairs[["regulator", "target"]])).duplicated().to_numpy()]
    if pairs.empty:
        return Findings()
    table = pairs.rename(columns={"regulator": "gene", "target": "moves_with"}).reset_index(drop=True)
    note = (
        f"These genes move together, but the data does not show that one regulates the other: "
        f"{_some(table, samples)}."
    )
    columns = ["gene", "moves_with", "association", "score", "reason"]
    return Findings(
        (note,), tables={"moving_together": table[columns]}, captions={"moving_together": TOGETHER}
    )


def _copies(regulations: list[Regulation], samples: Samples, prior: EdgePrior) -> Findings:
    """Only copies that are both candidates have edges to share."""
    pairs = triu(copy_matrix(regulations, samples, prior)[prior.regulators][:, prior.regulators]).tocoo()
    names = samples.nodes[prior.regulators]
    table = pd.DataFrame({"gene": names[pairs.row], "copy_of": names[pairs.col], "probability": pairs.data})
    table = table[table.probability > 0.5].sort_values(
        "probability", ascending=False, kind="stable", ignore_index=True
    )
    if table.empty:
        return Findings()
    note = (
        "These genes have near-identical courses, so as regulators they split an edge's probability: "
        f"{_some(table, samples)}."
    )
    return Findings((note,), tables={"near_copies": table}, captions={"near_copies": COPIES})


def _some(table: pd.DataFrame, samples: Samples) -> str:
    """The first few pairs of a table's first two columns, by their symbols."""
    pairs = table.iloc[:NAMED, :2].map(lambda gene: samples.data.symbols.get(gene, gene)).to_numpy()
    rest = f"; and {len(table) - NAMED:,} more" if len(table) > NAMED else ""
    return "; ".join(map(" and ".join, pairs)) + rest


def _identification(chances: np.ndarray, listed: bool) -> tuple[str, ...]:
    likely = chances[chances > 0.5]
    if likely.sum() > IDENTIFIED * chances.sum():
        return ()
    more = ("" if listed else "a list of --regulators, ") + "knockouts or known targets as a --prior"
    found = {0: "no edge is", 1: "only 1 edge is"}.get(len(likely), f"only {len(likely):,} edges are")
    return (
        f"This data cannot identify the network: {found} more likely than not. Read the ranking as "
        f"hints. More series under different conditions, {more} would help.",
    )
