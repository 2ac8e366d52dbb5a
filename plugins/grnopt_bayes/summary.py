"""What the screen chose, and how far to trust it, in plain words."""

import numpy as np

from grnopt import Dataset, Drive, Findings, Knowledge

from .hyperparameters import Hyperparameters
from .posterior import Posterior
from .priors import EdgePrior

#: A network is not identified if likely edges make up less than this share of those expected.
IDENTIFIED = 0.2


def summarised(
    data: Dataset,
    known: Knowledge,
    drive: Drive,
    shared: Hyperparameters,
    edge_prior: EdgePrior,
    posteriors: list[Posterior],
    floor: float,
) -> Findings:
    unit = f" {data.time_unit}" if data.time_unit else ""
    lag = f"with a lag of {drive.lag:.3g}{unit}" if drive.lag else "with no lag"
    notes = [
        f"Regulators act {lag}, and their effects add on a {shared.scale.effects.name} scale. "
        f"Edges with a probability below {floor:g} are not listed."
    ]
    if known.stimulus is None and drive.stimulus:
        begin, end = drive.stimulus
        notes.append(
            f"The data points to a stimulus from time {begin:g} to {end:g}{unit}. "
            "If you know better, give --stimulus START:END, or --stimulus none."
        )
    elif known.stimulus is None and not data.inputs:
        notes.append("The data shows no sign of a stimulus.")
    if shared.confounding:
        notes.append(
            "Genes move together in ways that the regulators do not explain, so the evidence was "
            f"divided by {shared.temperature:.1f}."
        )
    if unsettled := sum(not posterior.converged for posterior in posteriors):
        notes.append(
            f"For {unsettled:,} of the {len(posteriors):,} genes, chains still disagreed on some edge. "
            "--set bayes.effort=4 samples longer."
        )
    warnings = _identification(posteriors)
    if missed := len(data.genes) - len(posteriors):
        warnings = (f"The time limit left {missed:,} of the {len(data.genes):,} genes unscreened.",)
    return Findings(tuple(notes), warnings) + _prior(known, edge_prior)


def _identification(posteriors: list[Posterior]) -> tuple[str, ...]:
    chances = np.concatenate([[], *(posterior.probability for posterior in posteriors)])
    likely = chances[chances > 0.5]
    if likely.sum() > IDENTIFIED * chances.sum():
        return ()
    found = {0: "no edge is", 1: "only 1 edge is"}.get(len(likely), f"only {len(likely):,} edges are")
    return (
        f"This data cannot identify the network: {found} more likely than not. Read the ranking as "
        "hints. More series under different conditions, knockouts or a list of --regulators would help.",
    )


def _prior(known: Knowledge, edge_prior: EdgePrior) -> Findings:
    if known.prior is None:
        return Findings()
    prior, warnings = known.prior, []
    unusable = ~prior.regulator.isin(known.regulators) | (prior.regulator == prior.target)
    if lost := (unusable & (prior.rule == "required")).sum():
        warnings.append(f"{lost} required edge(s) were left out, as self-edges or from outside --regulators.")
    if edge_prior.trust < 0.15:
        warnings.append("The data contradicts the prior, which was therefore given little weight.")
    weighed = (~unusable & (prior.rule == "")).any()
    notes = (f"Against the data, the prior looks {edge_prior.trust:.0%} reliable.",) if weighed else ()
    return Findings(notes, tuple(warnings))
