"""What the screen chose, and how far to trust it, in plain words."""

import numpy as np

from grnopt import Dataset, Drive, Findings, Knowledge

from .beliefs import Beliefs
from .posterior import Verdict
from .setting import Setting

#: A network is not identified if likely edges make up less than this share of those expected.
IDENTIFIED = 0.2


def summarised(
    data: Dataset,
    known: Knowledge,
    drive: Drive,
    setting: Setting,
    beliefs: Beliefs,
    verdicts: list[Verdict],
    floor: float,
) -> Findings:
    unit = f" {data.time_unit}" if data.time_unit else ""
    lag = f"with a lag of {drive.lag:.3g}{unit}" if drive.lag else "with no lag"
    notes = [
        f"Regulators act {lag}, and their effects add on a {setting.power.name} scale. "
        f"Edges with a probability below {floor:g} are not listed."
    ]
    if known.stimulus is None and drive.stimulus:
        begin, end = drive.stimulus
        notes.append(
            f"The data points to a stimulus from time {begin:g} to {end:g}{unit}. "
            "If you know better, give --stimulus START:END, or --stimulus none."
        )
    elif known.stimulus is None:
        notes.append("The data shows no sign of a stimulus.")
    if setting.confounded:
        notes.append(
            "Genes move together in ways that the regulators do not explain, so the evidence was "
            f"divided by {setting.temperature:.1f}."
        )
    if unsettled := sum(not verdict.settled for verdict in verdicts):
        notes.append(
            f"For {unsettled:,} of the {len(verdicts):,} genes, chains still disagreed on some edge. "
            "--set bayes.effort=4 samples longer."
        )
    return Findings(tuple(notes), _identification(verdicts)) + _prior(known, beliefs)


def _identification(verdicts: list[Verdict]) -> tuple[str, ...]:
    chances = np.concatenate([verdict.probability for verdict in verdicts])
    likely = chances[chances > 0.5]
    if likely.sum() > IDENTIFIED * chances.sum():
        return ()
    found = {0: "no edge is", 1: "only 1 edge is"}.get(len(likely), f"only {len(likely):,} edges are")
    return (
        f"This data cannot identify the network: {found} more likely than not. Read the ranking as "
        "hints. More series under different conditions, knockouts or a list of --regulators would help.",
    )


def _prior(known: Knowledge, beliefs: Beliefs) -> Findings:
    if known.prior is None:
        return Findings()
    prior, warnings = known.prior, []
    unusable = ~prior.regulator.isin(known.regulators) | (prior.regulator == prior.target)
    if lost := (unusable & (prior.rule == "required")).sum():
        warnings.append(f"{lost} required edge(s) were left out, as self-edges or from outside --regulators.")
    if beliefs.trust < 0.15:
        warnings.append("The data contradicts the prior, which was therefore given little weight.")
    weighed = (~unusable & (prior.rule == "")).any()
    notes = (f"Against the data, the prior looks {beliefs.trust:.0%} reliable.",) if weighed else ()
    return Findings(notes, tuple(warnings))
