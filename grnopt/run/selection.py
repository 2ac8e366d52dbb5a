"""Which genes a method sees. In a genome most are flat, and would only cost time."""

from dataclasses import replace

import numpy as np
import pandas as pd

from grnopt.data.dataset import Dataset
from grnopt.data.wording import counted
from grnopt.interfaces.findings import Findings
from grnopt.interfaces.screen import Knowledge
from grnopt.responses.tables import Responses

#: A gene responds if its false discovery rate is at most this, unless the user says.
FDR = 0.05
#: A panel of up to this many genes was chosen by someone, and is kept whole.
PANEL = 250
#: Where hardly any gene responds, this many of the most significant are taken.
LEAST_GENES = 20
#: A few samples cannot tell thousands of genes apart, so by default each earns this many a place.
GENES_PER_SAMPLE = 100


def modelled(
    genome: Dataset, responses: Responses, knowledge: Knowledge, *, named_regulators: bool, capped: bool
) -> Dataset:
    """The responding genes, at most as many as the samples earn if `capped`, and all that the user named."""
    if len(genome.genes) <= PANEL:
        return genome
    most = GENES_PER_SAMPLE * len(genome.samples) if capped else len(genome.genes)
    kept = set(responses.names[responses.order[: max(min(responses.responding, most), LEAST_GENES)]])
    kept.update(knowledge.regulators if named_regulators else ())
    kept.update(gene for part in genome.series + genome.steady for gene in part.perturbation)
    required = None if knowledge.prior is None else knowledge.prior[knowledge.prior.rule == "required"]
    for edges in (knowledge.network, required):
        kept.update(() if edges is None else (*edges.regulator, *edges.target))
    return genome if kept >= set(genome.genes) else genome.select([g for g in genome.genes if g in kept])


def narrowed(knowledge: Knowledge, data: Dataset) -> Knowledge:
    """What is known of these genes alone."""
    names = pd.Index([*data.genes, *data.inputs])
    prior = knowledge.prior
    if prior is not None:
        prior = prior[prior.regulator.isin(names) & prior.target.isin(names)].reset_index(drop=True)
    return replace(knowledge, regulators=tuple(g for g in knowledge.regulators if g in names), prior=prior)


def selection_findings(responses: Responses, kept: Dataset, threshold: float) -> Findings:
    genes, responding = len(responses.fdr), responses.responding
    notes = [
        f"{responding:,} of {counted(genes, 'gene')} respond{'s' * (responding == 1)}, "
        f"at a false discovery rate of {threshold:g}"
        + (f", in {counted(int(responses.module.max()), 'module')}." if responding else ".")
    ]
    if len(kept.genes) < genes:
        left = np.setdiff1d(responses.names[responses.order[:responding]], kept.genes).size
        notes.append(
            f"The method looked at {counted(len(kept.genes), 'gene')}: the most significant, and those "
            f"named. --fdr {threshold if left else 1:g} takes all{' that respond' if left else ''}."
        )
    return Findings(tuple(notes))
