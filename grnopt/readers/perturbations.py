"""Which genes a mutant strain lacks, from its label or from --mutant."""

import re
from collections.abc import Collection, Iterable, Mapping
from typing import Any

import numpy as np

from grnopt.data.names import require_known
from grnopt.errors import InputError
from grnopt.readers.labels import REPLICATE
from grnopt.readers.numerals import GAPS, plain_number

Mutants = str | Iterable[str] | Mapping[str, str | Iterable[str] | Mapping[str, float]]
_WILD_TYPE = re.compile(r"(wt|wild[ _-]?type|control|ctrl|mock|no)([ _.-]?\d+)?", re.I)
_MARK = r"(?:ko|kd|knock[ _-]?(?:out|down)|del|delta|mut|mutant|null|rnai|sirna|shrna)"
_DECORATION = re.compile(rf"^{_MARK}[ _.-]|[ _.-]?{_MARK}$|[Δ∆]|\(?-/-\)?", re.I)


def perturbed_genes(label: str, genes: Collection[str]) -> list[str]:
    """The genes that a label such as lexA, ΔlexA, lexA_KO_rep2, lexA+recA or WT names."""
    if label in genes:
        return [label]
    label = REPLICATE.sub("", label).strip(" _.-")
    if not label or label.casefold() in GAPS or _WILD_TYPE.fullmatch(label):
        return []
    names = []
    for part in re.split(r"\s*[+,;&]\s*", label):
        unnumbered = re.sub(r"[ _.]\d\d?$", "", part)
        forms = [part, *(_DECORATION.sub("", form).strip(" _.-") for form in (part, unnumbered))]
        forms.append(re.sub(r"^(si|sh|sg|d)[_-]?", "", forms[-1]))
        names.append(next((form for form in forms if form in genes), part))
    return names


def mutant_shares(
    mutants: Mutants, series: Collection[str], genes: Mapping[str, list[str]]
) -> dict[str, dict[str, float]]:
    """Each mutant series' perturbation. `genes` are those that each name stands for."""
    texts = mutants.split(",") if isinstance(mutants, str) else mutants
    if isinstance(texts, Mapping):
        texts = [":".join(map(str, entry)) for entry in mutant_entries(texts)]
    entries = [_mutant(str(text).strip(), series, genes) for text in texts]
    require_known([entry[0] for entry in entries], series, "--mutant", "series")
    require_known([entry[1] for entry in entries], genes, "--mutant")
    changes: dict[str, dict[str, float]] = {}
    for name, gene, share in entries:
        if not 0 <= plain_number(share) < np.inf:
            raise InputError(f'--mutant: "{share}" is no share of the normal level. Give 0, or 0.5 for half.')
        changes.setdefault(name, {}).update(dict.fromkeys(genes[gene], float(share)))
    return changes


def mutant_entries(mutants: Mapping[str, Any]) -> list[tuple[str, str, Any]]:
    """Series, gene and share, from each series' gene, genes, or shares by gene."""
    entries = []
    for name, change in mutants.items():
        genes = [change] if isinstance(change, str) else change
        entries += [(str(name), gene, change[gene] if isinstance(change, Mapping) else 0) for gene in genes]
    return entries


def _mutant(text: str, series: Collection[str], genes: Collection[str]) -> tuple[str, str, str]:
    if ":" not in text:
        raise InputError(f'--mutant: write "{text}" as SERIES:GENE for a knockout, or as SERIES:GENE:SHARE.')
    # Names may hold colons themselves.
    name = max((name for name in series if text.startswith(f"{name}:")), key=len, default=text.split(":")[0])
    gene = text[len(name) + 1 :]
    if gene in genes or ":" not in gene:
        return name, gene, "0"
    gene, _, share = gene.rpartition(":")
    return name, gene, share
