"""What a run found, and how far to trust it, in words."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import pandas as pd

from grnopt.data.wording import counted, listed
from grnopt.output.appearance import ERRORS, LIKELY, is_undirected, labels, links, usual_threshold
from grnopt.output.shaping import responding
from grnopt.results.result import ResultData

Grade = Literal["good", "fair", "poor", "unknown"]
#: An error is good under this share of the rival's, and poor from the rival's up.
GOOD_SHARE = 0.6
#: A network counts as identified if this share of the responding genes have a likely regulator.
EXPLAINED = 1 / 3
#: More genes than this are a genome.
PANEL = 250


@dataclass(frozen=True)
class Rating:
    question: str
    figure: str
    grade: Grade
    explanation: str


@dataclass(frozen=True, eq=False)
class Overview:
    result: ResultData

    @cached_property
    def probabilities(self) -> bool:
        return bool(self.result.run.get("probabilities"))

    @cached_property
    def edges(self) -> pd.DataFrame:
        """The likely edges or, where scores only rank, all of them. An undirected pair is one."""
        edges = self.result.network
        return links(edges[edges.score >= LIKELY] if self.probabilities else edges)

    @cached_property
    def unidentified(self) -> bool:
        """Whether likely edges explain few of the responding genes. Ranks cannot say."""
        genes, targets = responding(self.result).gene, self.edges.target[~is_undirected(self.edges)]
        return self.probabilities and (self.edges.empty or bool(genes.isin(targets).mean() < EXPLAINED))

    @cached_property
    def responses_first(self) -> bool:
        """Whether what responds is the main answer, as in a genome unless the data alone gave a network."""
        if responding(self.result).empty:
            return False
        if len(self.result.genes) > PANEL:
            return self.unidentified or not self.probabilities or "prior" in self.edges
        has_finding = any(caption.order < 0 for caption in self.result.findings.captions.values())
        return (self.unidentified or self.edges.empty) and not has_finding

    @property
    def headline(self) -> str:
        genes = counted(len(self.result.genes), "gene")
        if self.responses_first:
            count, modules = len(responding(self.result)), responding(self.result).module.nunique()
            return f"{count:,} of {genes} respond{'s' * (count == 1)}, in {counted(modules, 'module')}"
        return f"{self._edge_count.capitalize()} among {genes}"

    @property
    def lead(self) -> str:
        if self.responses_first:
            first = labels(self.result, responding(self.result).gene[:5])
            why = f"The network has {self._edge_count}."
            if self.unidentified:
                why = f"The data does not identify the network behind them, which has {self._edge_count}."
            return " ".join([f"The most significant: {listed(first)}.", why, *self._novelty()])
        if self.edges.empty:
            return "The data shows no gene to regulate another. More series, or knockouts, would help."
        return " ".join([self._meaning, *self._kinds()])

    @property
    def notes(self) -> list[str]:
        """The run's notes, less any that the headline has said."""
        headline = f"{self.headline}."
        return [note for note in self.result.findings.notes if note != headline]

    @property
    def verdicts(self) -> list[Rating]:
        result, losses = self.result, self.result.run.get("losses", {})
        found = [self._edge_verdict()]
        if result.model is None:
            return [*found, Rating("Is there a model?", "no", "unknown", "This result is a network alone.")]
        for question, error, meaning in (
            ("Does the model fit?", "error", "as fitted"),
            (
                "Does it run on its own?",
                "free_running_error",
                "simulated from the starting levels alone",
            ),
            ("Does it predict?", "held_out_error", "on data that the fit did not see"),
        ):
            if error in losses:
                rival = ERRORS[error][0]
                best = losses.get(rival, losses.get(rival.replace("rival", "flat")))
                found.append(_error_verdict(question, losses[error], best, meaning))
        if "held_out_error" not in losses:
            advice = "Add --validate to test it on held-out data. A close fit does not prove a network."
            found.append(Rating("Does it predict?", "not tested", "unknown", advice))
        if result.intervals is not None and len(determined := result.intervals.determined):
            grade: Grade = (
                "good" if determined.mean() >= 0.8 else "fair" if determined.mean() >= 0.5 else "poor"
            )
            count, meaning = f"{determined.sum():,} of {len(determined):,}", "are determined by the data."
            found.append(
                Rating("Are its parameters known?", count, grade, f"{meaning} Do not interpret the others.")
            )
        return found

    @property
    def caveats(self) -> list[str]:
        """Why the model's predictions may be wrong."""
        failing = any(
            (v.grade == "poor" and "error" in v.figure) or v.figure == "diverges" for v in self.verdicts
        )
        reasons = {
            "the data does not identify the network": self.unidentified,
            "the model does no better than a guess that uses no network": failing,
        }
        return [reason for reason, holds in reasons.items() if holds]

    @property
    def _is_association(self) -> bool:
        return not self.probabilities and (self.result.model is None or "direction" in self.edges)

    @property
    def _edge_count(self) -> str:
        noun = "likely edge" if self.probabilities else "ranked edge"
        return counted(len(self.edges), noun) if len(self.edges) else f"no {noun}"

    @property
    def _meaning(self) -> str:
        if self._is_association:
            return "These edges are associations between the genes' courses, which do not show regulation."
        return "An edge proposes that one gene regulates another."

    def _kinds(self) -> list[str]:
        directed = self.edges[~is_undirected(self.edges)]
        kinds = {1: "activating", -1: "repressing", 0: "of unknown sign"}
        counts = {kind: (directed.sign == sign).sum() for sign, kind in kinds.items()}
        counts["with no known direction"] = len(self.edges) - len(directed)
        sentences = [f"By kind: {', '.join(f'{count:,} {kind}' for kind, count in counts.items() if count)}."]
        sentences += self._novelty()
        hubs = directed.regulator.value_counts().head(3)
        if self.probabilities and len(hubs := hubs[hubs > 1]):
            named = zip(labels(self.result, hubs.index), hubs, strict=True)
            sentences.append(f"Regulators with the most targets: {listed(f'{g} ({n:,})' for g, n in named)}.")
        return sentences

    def _novelty(self) -> list[str]:
        if "prior" not in self.edges or not self.probabilities or self.edges.empty:
            return []
        known = (self.edges.prior == "known").sum()
        return [f"Known from the prior: {known:,}. New: {len(self.edges) - known:,}."]

    def _edge_verdict(self) -> Rating:
        question, likely = "Are the edges real?", self.edges.score
        if not self.probabilities:
            meaning = "Scores order the edges. They are not probabilities, and even noise has a best edge."
            if (drawn := (likely >= usual_threshold(self.result)).sum()) < len(likely):
                meaning += f" The network starts with the best {drawn:,}."
            return Rating(question, "ranks only", "unknown", meaning)
        if likely.empty:
            return Rating(question, "none likely", "poor", f"No edge has a probability of {LIKELY} or more.")
        # These are the method's own probabilities, so they earn no grade.
        meaning = "should be, by their probabilities. Expect fewer where unmeasured genes or proteins matter."
        return Rating(question, f"about {likely.sum():,.0f} of {len(likely):,}", "unknown", meaning)


def _error_verdict(question: str, error: float | None, rival: float | None, meaning: str) -> Rating:
    if error is None or rival is None:
        return Rating(question, "diverges", "poor", f"Some levels have no finite value {meaning}.")
    grade: Grade = "good" if error < GOOD_SHARE * rival else "fair" if error < rival else "poor"
    beside = f"Its rival, the best guess that uses no network, has {rival:.1%}."
    return Rating(question, f"{error:.1%} error", grade, f"{meaning}. {beside}")
