"""Which genes a method sees. In a genome most are flat, and would only cost time."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from grnopt.data.dataset import Dataset
from grnopt.data.wording import counted, listed
from grnopt.interfaces.findings import Findings
from grnopt.interfaces.screen import Knowledge
from grnopt.output.result import Result
from grnopt.responses.tables import Responses
from grnopt.run.knowledge import varying

#: A gene responds if its false discovery rate is at most this, unless the user says.
FDR = 0.05
#: A panel of up to this many genes was chosen by someone, and is kept whole.
PANEL = 250
#: Where hardly any gene responds, this many of the most significant are taken.
LEAST_GENES = 20
#: A few samples cannot tell thousands of genes apart, so by default each earns this many a place.
GENES_PER_SAMPLE = 100


@dataclass(frozen=True, eq=False)
class Selection:
    """The `genome` has every gene but the `constant` ones, and `modelled` those that the method sees."""

    genome: Dataset
    constant: list[str]
    modelled: Dataset
    responses: Responses
    fdr: float

    @classmethod
    def of(cls, data: Dataset, knowledge: Knowledge, fdr: float | None, *, whole: bool) -> "Selection":
        """The named genes, and the responding ones: as many as the samples earn, or all up to an `fdr`."""
        genome, constant = varying(data)
        responses = Responses.of(genome, fdr or FDR)
        modelled = genome
        # Genes that were picked from the files were all named.
        if not (whole or data.left_out or len(genome.genes) <= PANEL):
            count = responses.responding
            count = count if fdr else min(count, GENES_PER_SAMPLE * len(genome.samples))
            kept = {*responses.names[responses.order[: max(count, LEAST_GENES)]], *_named(genome, knowledge)}
            modelled = genome.select([gene for gene in genome.genes if gene in kept])
        return cls(genome, constant, modelled, responses, fdr or FDR)

    def narrowed(self, knowledge: Knowledge) -> Knowledge:
        """What is known of the modelled genes alone."""
        names, prior = pd.Index([*self.modelled.genes, *self.modelled.inputs]), knowledge.prior
        if prior is not None:
            prior = prior[prior.regulator.isin(names) & prior.target.isin(names)].reset_index(drop=True)
        return replace(
            knowledge, regulators=tuple(g for g in knowledge.regulators if g in names), prior=prior
        )

    def added_to(self, result: Result, knowledge: Knowledge) -> Result:
        """The result with every gene, its response, and the modules."""
        genes, symbols = self.responses.genes(self.constant), self.genome.symbols
        if symbols:
            genes.insert(1, "symbol", [symbols.get(gene, "") for gene in genes.gene])
        probable = result.network if result.run["probabilities"] else None
        regulons = None if knowledge.regulons is None else _matrix(knowledge.regulons, self.genome.genes)
        return replace(
            result,
            genes=tuple(sorted(genes.gene)),
            responses=genes,
            modules=self.responses.modules(knowledge.regulators, probable, regulons),
            changes=self.responses.changes(),
            symbols=symbols,
            findings=result.findings + Findings(tuple(self._notes())),
            run={**result.run, "modelled": len(self.modelled.genes), "set_aside": self.constant},
        )

    def _notes(self) -> list[str]:
        responses, genes = self.responses, len(self.genome.genes) + len(self.constant)
        responding = responses.names[responses.order[: responses.responding]]
        notes = [
            f"{len(responding):,} of {counted(genes, 'gene')} respond{'s' * (len(responding) == 1)}"
            + (f", in {counted(int(responses.module.max()), 'module')}." if len(responding) else "."),
            "A gene responds if it changes over time or between series, at a false discovery rate of "
            f"{self.fdr:g}.",
        ]
        if len(self.modelled.genes) < len(self.genome.genes):
            capped = not set(responding) <= set(self.modelled.genes)
            more = f"--fdr {self.fdr:g} takes all that respond" if capped else "--fdr 1 takes all genes"
            notes.append(
                f"The model has {counted(len(self.modelled.genes), 'gene')}: the most significant, and any "
                f"that you named. {more}."
            )
        if self.constant:
            shown = (self.genome.symbols.get(gene, gene) for gene in self.constant)
            notes.append(f"Set aside, since they never change: {listed(shown, 8)}.")
        return notes


def _named(data: Dataset, knowledge: Knowledge) -> set[str]:
    named = {gene for part in data.series + data.steady for gene in part.perturbation}
    named.update(knowledge.regulators if knowledge.listed else ())
    required = None if knowledge.prior is None else knowledge.prior[knowledge.prior.rule == "required"]
    for edges in (knowledge.network, required):
        named.update(() if edges is None else (*edges.regulator, *edges.target))
    return named


def _matrix(regulons: pd.DataFrame, genes: Sequence[str]) -> tuple[list[str], csr_array]:
    """The regulators, and a 1 for each of their targets: `[regulator, gene]`."""
    edges = regulons[regulons.probability > 0]
    regulator, target = edges.regulator.cat, edges.target.cat
    places = regulator.codes, pd.Index(genes).get_indexer(target.categories)[target.codes]
    shape = len(regulator.categories), len(genes)
    return list(regulator.categories), csr_array((np.ones(len(edges), np.int32), places), shape)
