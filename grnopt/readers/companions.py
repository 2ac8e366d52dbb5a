"""Columns that belong to another: its error bars and P values, or its replicates."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from grnopt.readers.headings import plain
from grnopt.readers.labels import REPLICATE
from grnopt.readers.table import Table

_SPREAD = re.compile(r"\b(sd|sem?|std|st ?dev|std ?err|err|error|cv|ci)\b")
_CENTRE = re.compile(r"\b(mean|avg|average|value)\b")
_TEST = re.compile(r"\b([pq] ?val(ue)?s?|p ?adj|adj p|fdr)\b")
_NUMBERED = re.compile(rf"(.+?)[ _.-]+({REPLICATE.pattern}|[1-4])", re.I)


def statistics(headings: Mapping[int, str]) -> set[int]:
    """The columns of P values and error bars. SD may also be a gene or a medium, so it needs its mean."""

    def without(pattern: re.Pattern[str], words: str) -> str:
        return " ".join(pattern.sub("", words).split())

    words = {column: plain(heading) for column, heading in headings.items()}
    means = {without(_CENTRE, each) for each in words.values()} - {""}
    return {
        column
        for column, each in words.items()
        if without(_TEST, each) not in (each, "")
        or (_SPREAD.search(each) and without(_SPREAD, each) in means)
    }


def replicated_genes(headings: Sequence[str]) -> list[str] | None:
    """Each column's gene, if all have replicates side by side: lexA_rep1, lexA_rep2, or lexA and blanks."""
    if "" in headings:
        genes = pd.Series(headings).replace("", None).ffill().fillna("").tolist()
        return genes if "" not in genes and len(set(Counter(genes).values())) == 1 else None
    parts = [part for heading in headings if (part := _NUMBERED.fullmatch(heading))]
    genes, marks = [part[1] for part in parts], {part[2] for part in parts}
    counts = set(Counter(genes).values())
    if len(parts) < len(headings) or max(counts) < 2:
        return None
    # Bare numbers also tell genes apart, so they must be the same for all.
    numbered = any(map(str.isdecimal, marks))
    return None if numbered and (counts != {len(marks)} or len(set(genes)) < 2) else genes


def with_replicates(table: Table, genes: list[str]) -> Table:
    """The table in which each of a gene's columns is a replicate."""
    codes, names = pd.factorize(np.array(genes, dtype=object))
    copy = pd.Series(codes).groupby(codes).cumcount().to_numpy()
    copies, samples = copy.max() + 1, len(table.labels)
    values = np.full((copies, samples, len(names)), np.nan)
    values[copy, :, codes] = table.values.T
    table = table.with_samples(np.tile(np.arange(samples), copies))
    return replace(
        table,
        genes=list(names),
        values=values.reshape(-1, len(names)),
        facts=[*table.facts, ("replicate", [str(row // samples) for row in range(copies * samples)])],
        gene_lines=None,
    ).noted("a gene's columns are its replicates")
