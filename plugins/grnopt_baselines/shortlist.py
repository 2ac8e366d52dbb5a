"""Each target's best regulators, so that a genome needs no table of all pairs."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from grnopt import Dataset, Findings, Knowledge, Screening, ranked

ABOUT_EDGES = "The most edges to list, shared evenly among the targets."


def shortlist(data: Dataset, knowledge: Knowledge, scores: Iterable[np.ndarray], edges: int) -> Screening:
    """A network from each gene's signed scores for the regulators and inputs, in the genes' order."""
    quota = max(1, edges // len(data.genes))
    names = pd.Index(data.genes + data.inputs, dtype=object)
    columns = names.get_indexer([*knowledge.regulators, *data.inputs])
    sources, values, dropped = [], [], False
    for target, signed in enumerate(scores):
        kept = np.flatnonzero((signed != 0) & (columns != target))
        if len(kept) > quota:
            kept, dropped = kept[np.argpartition(-np.abs(signed[kept]), quota)[:quota]], True
        sources.append(columns[kept])
        values.append(signed[kept])
    signed = np.concatenate(values)
    network = pd.DataFrame(
        {
            "regulator": names[np.concatenate(sources)],
            "target": names[: len(data.genes)].repeat([len(kept) for kept in sources]),
            "score": np.abs(signed),
            "sign": np.sign(signed),
        }
    )
    notes = (f"Only each target's best {quota} regulators are listed.",) if dropped else ()
    warnings = () if knowledge.prior is None else ("This screen's scores make no use of --prior.",)
    return Screening(ranked(network), findings=Findings(notes, warnings))
