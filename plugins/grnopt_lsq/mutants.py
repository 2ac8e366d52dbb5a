"""Mutants show edges that act only far from the usual levels, where no time course goes."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from grnopt import Context, Findings, Fit, Fitting, Misfit, Stage, among, edge_price, option
from grnopt_lsq.shrinkage import is_refinable, shrunk


@dataclass(frozen=True)
class MutantEdges(Stage):
    """Add an edge from a mutated gene where that explains an effect which the model misses."""

    name = "mutant-edges"
    procedure = (
        "Edges from mutated genes were added where the extended Bayesian information criterion favoured them."
    )
    citation = "Chen and Chen 2008, Biometrika 95:759-771"

    rounds: int = option(3, "the most edges that a target may gain, one in each round", ge=0)

    def run(self, fit: Fit, context: Context) -> Fit:
        fitting, knowledge = fit.fitting, context.knowledge
        allowed = pd.Index(fitting.nodes).isin(knowledge.regulators)
        mutated = np.flatnonzero((fitting.shares != 1).any(axis=0) & allowed)
        if not (len(mutated) and knowledge.network is None and is_refinable(fitting)):
            return fit
        tried = fitting.edges
        if knowledge.prior is not None:
            tried = pd.concat([tried, knowledge.prior[knowledge.prior.rule == "forbidden"]])
        fitting = fitting.rewired(first := fitting.edges[fitting.on])
        price = float(edge_price(len(fitting.observed), 1 / len(mutated)))
        # Parameters can bend to make up for a missing edge, so they are first fitted without the mutants.
        misfit, mutant = Misfit.of(fitting), (fitting.shares != 1).any(axis=1) & (fitting.sample_series < 0)
        blind = replace(misfit.noise, scale=misfit.noise.scale * np.where(mutant, 1e3, 1)[:, None])
        fitting, _ = shrunk(fitting, replace(misfit, noise=blind), context)
        for _ in range(self.rounds):
            misfit = Misfit.of(fitting)
            new = _proposals(fitting, mutated, -misfit.errors / misfit.noise.scale / price**0.5, tried)
            if new.empty or context.out_of_time():
                break
            tried, targets = pd.concat([tried, new]), pd.Index(fitting.targets).get_indexer(new.target)
            wider, misfit = fitting.rewired(pd.concat([fitting.edges, new])), misfit.select(targets)
            with_edge, loss = shrunk(wider.select(targets), misfit, context)
            without, rival = shrunk(fitting.select(targets), misfit, context)
            kept = rival - loss > price
            fitting = fitting.joined([without]).rewired(pd.concat([fitting.edges, new[kept]]))
            fitting = fitting.joined([with_edge.select(np.flatnonzero(kept))] if kept.any() else [])
        added = len(fitting.edges) - len(first)
        note = f"Edges added to the model, beyond the screen's, to follow the mutants: {added:,}."
        fitting, _ = shrunk(fitting, Misfit.of(fitting), context)
        return fit.at(fitting).noting(Findings((note,) if added else ()))


def _proposals(
    fitting: Fitting, mutated: np.ndarray, unexplained: np.ndarray, tried: pd.DataFrame
) -> pd.DataFrame:
    """For each target in turn, the mutated gene whose `unexplained` effect is greatest, if above 1."""
    change = fitting.shares[:, mutated] - 1
    effect = unexplained.T @ change / np.linalg.norm(change, axis=0)
    target, regulator = np.nonzero(np.abs(effect) > 1)
    edges = pd.DataFrame(
        {
            "regulator": np.array(fitting.nodes, dtype=object)[mutated[regulator]],
            "target": np.array(fitting.targets, dtype=object)[target],
            "sign": effect[target, regulator],
        }
    )
    edges = edges[(edges.regulator != edges.target) & ~among(edges, tried)]
    edges = edges.sort_values("sign", key=np.abs, kind="stable")
    return edges.drop_duplicates("target", keep="last").sort_index()
