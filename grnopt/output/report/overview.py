"""What a run found, and how far to trust it, in words."""

from dataclasses import dataclass
from typing import Literal

from grnopt.data.wording import counted, listed
from grnopt.output.appearance import ERRORS, LIKELY
from grnopt.results.result import ResultData

Grade = Literal["good", "fair", "poor", "unknown"]
#: An error is good under this share of a flat line's, and poor from the flat line's up.
GOOD_SHARE = 0.6


@dataclass(frozen=True)
class Check:
    question: str
    figure: str
    grade: Grade
    explanation: str


def headline(result: ResultData) -> str:
    among = f"among {counted(len(result.genes), 'gene')}"
    if result.run.get("probabilities"):
        count, noun = (result.network.score >= LIKELY).sum(), "likely edge"
    else:
        count, noun = len(result.network), "ranked edge"
    return f"{counted(count, noun) if count else f'No {noun}'} {among}"


def lead(result: ResultData) -> str:
    edges = result.network
    if result.run.get("probabilities"):
        edges = edges[edges.score >= LIKELY]
    if edges.empty:
        return "The data does not show any gene to regulate another. More series, or knockouts, may."
    kinds = {1: "activating", -1: "repressing", 0: "of unknown sign"}
    signs = [f"{count:,} {kind}" for sign, kind in kinds.items() if (count := (edges.sign == sign).sum())]
    sentences = ["An edge proposes that one gene regulates another.", f"By sign: {', '.join(signs)}."]
    hubs = edges.regulator.value_counts().head(3)
    if result.run.get("probabilities") and len(hubs := hubs[hubs > 1]):
        named = listed(f"{gene} ({count:,})" for gene, count in hubs.items())
        sentences.append(f"Regulators with the most targets: {named}.")
    return " ".join(sentences)


def checks(result: ResultData) -> list[Check]:
    if result.model is None:
        return [
            _edges(result),
            Check("Is there a model?", "no", "unknown", "This result is a network alone."),
        ]
    losses = result.run.get("losses", {})
    found = [_edges(result)]
    for question, error, meaning in (
        ("Does the model fit?", "error", "as fitted"),
        ("Does it run on its own?", "free_running_error", "from the starting levels alone"),
        ("Does it predict?", "held_out_error", "on data that the fit did not see"),
    ):
        if error in losses:
            found.append(_error(question, losses[error], losses[ERRORS[error][0]], meaning))
    if "held_out_error" not in losses:
        advice = "Add --validate to test it on held-out data. A close fit does not prove a network."
        found.append(Check("Does it predict?", "not tested", "unknown", advice))
    if result.intervals is not None and len(result.intervals):
        determined = result.intervals.determined
        grade: Grade = "good" if determined.mean() >= 0.8 else "fair" if determined.mean() >= 0.5 else "poor"
        found.append(
            Check(
                "Are its parameters known?",
                f"{determined.sum():,} of {len(determined):,}",
                grade,
                "are determined by the data. Do not interpret the others.",
            )
        )
    return found


def _edges(result: ResultData) -> Check:
    question, scores = "Are the edges real?", result.network.score
    if not result.run.get("probabilities"):
        meaning = "Scores order the edges. They are not probabilities, and even noise has a best edge."
        return Check(question, "ranks only", "unknown", meaning)
    likely = scores[scores >= LIKELY]
    if likely.empty:
        return Check(question, "none likely", "poor", f"No edge has a probability of {LIKELY} or more.")
    # These are the method's own probabilities, so they earn no grade.
    meaning = "should be, by their probabilities. Expect fewer where unmeasured genes or proteins matter."
    return Check(question, f"about {likely.sum():,.0f} of {len(likely):,}", "unknown", meaning)


def _error(question: str, error: float | None, flat: float | None, meaning: str) -> Check:
    if error is None or flat is None:
        return Check(question, "diverges", "poor", f"Some levels have no finite value {meaning}.")
    grade: Grade = "good" if error < GOOD_SHARE * flat else "fair" if error < flat else "poor"
    return Check(question, f"{error:.1%} error", grade, f"{meaning}. A flat line has {flat:.1%}.")
