"""Check what the user gave beside the data, and set aside the genes that tell nothing."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Literal, TypeAlias

import numpy as np
import pandas as pd

from grnopt.data.dataset import Dataset
from grnopt.data.names import aliases, require_known
from grnopt.data.wording import counted, listed
from grnopt.errors import InputError
from grnopt.interfaces.findings import Findings
from grnopt.interfaces.screen import Knowledge
from grnopt.readers.edges import joined, read_edges
from grnopt.readers.names import is_file, read_names
from grnopt.run.unmatched import skipped, unmeasured

Edges: TypeAlias = str | PathLike[str] | pd.DataFrame
Names: TypeAlias = str | PathLike[str] | Sequence[str]
Window: TypeAlias = str | tuple[float, float]


def changing(data: Dataset) -> tuple[str, ...]:
    """The names of the genes that change. Sorting makes the files' order irrelevant."""
    changes = np.fmax.reduce(data.samples) > np.fmin.reduce(data.samples)
    if changes.sum() < 2:
        raise InputError(
            f"A network needs two genes that change over time, and the data has {changes.sum()}. "
            "Check how it was read with `grnopt inspect`."
        )
    return tuple(sorted(np.array(data.genes, dtype=object)[changes]))


def varying(data: Dataset) -> tuple[Dataset, list[str]]:
    """The data of the `changing` genes, with its series sorted too, and the names of the other genes."""
    genes, series = changing(data), sorted(data.series, key=lambda part: (len(part.name), part.name))
    return replace(data, series=tuple(series)).select(genes), sorted(set(data.genes).difference(genes))


def with_regulators(data: Dataset, regulators: Names | None) -> Dataset:
    """The data with any of the `regulators` that were left out when its genes were selected."""
    if (whole := data.unselected) is None:
        return data
    known = aliases(whole.genes, whole.symbols)
    names = () if regulators is None else read_names(regulators, known)
    wanted = {gene for name in names for gene in known.get(name, ())}.difference(data.genes)
    if not wanted:
        return replace(data, unselected=None)
    wider = whole.select([*data.genes, *sorted(wanted)])
    return replace(
        data,
        genes=wider.genes,
        series=wider.series,
        steady=wider.steady,
        left_out=wider.left_out,
        unselected=None,
    )


def gather(
    data: Dataset,
    kept: Sequence[str],
    regulators: Names | None,
    network: Edges | None,
    prior: Edges | None,
    stimulus: Window | None,
) -> Knowledge:
    """Genes are named by identifier or symbol. Edges to those that are not `kept` are dropped."""
    known = aliases([*data.genes, *sorted(data.left_out), *data.inputs], data.symbols)
    names = None if regulators is None else read_names(regulators, known)
    findings, regulons, usable = Findings(), None, set(kept)
    if prior is not None:
        regulons, findings = _regulons(prior, known, names or (), data, kept)
    if names is not None:
        assert regulators is not None
        known_too = {
            name: [name] for name in ([] if regulons is None else regulons.regulator.unique())
        } | known
        if is_file(regulators):
            findings += skipped(
                names, known_too, len(data.genes), f"--regulators {Path(str(regulators)).name}"
            )
        else:
            require_known(names, known_too, "--regulators")
        named = {gene for name in names for gene in known_too.get(name, ())}
        usable &= named
        if regulons is not None:
            findings += _lost_rules(regulons, ~regulons.regulator.isin(named), "from outside --regulators")
            regulons = regulons[regulons.regulator.isin(named)]
        if not usable and named.isdisjoint(data.inputs) and (regulons is None or regulons.empty):
            cause = "--genes left them out" if named <= data.left_out else "they never change"
            raise InputError(
                f"None of the --regulators can be used: {cause}, and no --prior gives them targets. "
                "Name others, or leave the option out."
            )

    given = measured = None
    if network is not None:
        given = read_edges(network, known=known, regulators=names or ())
        require_known([*given.regulator, *given.target], known, _where("--network", network))
        given = _between(_identified(given, known, ["regulator", "target"]), [*kept, *data.inputs], kept)
        given = given[(given.probability > 0) & (given.rule != "forbidden")].reset_index(drop=True)
    if regulons is not None:
        measured = _between(regulons, kept, kept)
        regulons = regulons.astype(dict.fromkeys(["regulator", "target", "rule"], "category"))
    window = _window(stimulus, data)
    findings = replace(findings, tables=_unmatched(findings))
    return Knowledge(tuple(sorted(usable)), given, measured, window, regulons, names is not None, findings)


def _regulons(
    prior: Edges,
    known: Mapping[str, list[str]],
    regulators: Sequence[str],
    data: Dataset,
    kept: Sequence[str],
) -> tuple[pd.DataFrame, Findings]:
    """The prior's edges to the `kept` genes. A regulator that is not measured keeps its name."""
    edges, where = read_edges(prior, known=known, regulators=regulators), _where("--prior", prior)
    findings = skipped(edges.target.unique().tolist(), known, len(data.genes), where, "target")
    matched = edges.target.isin(known)
    findings += _lost_rules(edges, ~matched, "to genes that the data lacks")
    total, edges = len(edges), edges[matched]
    names = edges.regulator.unique().tolist()
    if absent := [name for name in names if name not in known]:
        findings += unmeasured(absent, known, where)
    # A regulator has one activity, however many probes measure it. It takes the name of the brightest.
    changing, level = set(kept), dict(zip(data.genes, np.fmax.reduce(data.samples), strict=True))
    single = {
        name: [max(known.get(name, [name]), key=lambda gene: (gene in changing, level.get(gene, 0)))]
        for name in names
    }
    edges = _identified(_identified(edges, single, ["regulator"]), known, ["target"])
    edges = _between(edges, edges.regulator.unique(), kept)
    some = listed((data.symbols.get(name, name) for name in edges.regulator.unique()), 3)
    note = (
        f"{where}: {counted(len(edges), 'edge')} in use, of {total:,} listed, from "
        f"{counted(edges.regulator.nunique(), 'regulator')} ({some}) to "
        f"{counted(edges.target.nunique(), 'gene')}."
    )
    return edges, Findings((note,)) + findings


def _identified(edges: pd.DataFrame, known: Mapping[str, list[str]], ends: list[str]) -> pd.DataFrame:
    """The edges with a row for each gene that the names at these `ends` stand for."""
    for end in ends:
        if any(known[name] != [name] for name in edges[end].unique()):
            edges = joined(edges.assign(**{end: edges[end].map(known)}).explode(end))
    return edges


def _between(edges: pd.DataFrame, regulators: Collection[str], targets: Collection[str]) -> pd.DataFrame:
    edges = edges[edges.regulator.isin(regulators) & edges.target.isin(targets)]
    return edges.sort_values(["regulator", "target"], ignore_index=True)


def _lost_rules(edges: pd.DataFrame, lost: pd.Series, why: str) -> Findings:
    count = int((edges.rule[lost] == "required").sum())
    return Findings(warnings=(f"Left out: {counted(count, 'required edge')} {why}.",) if count else ())


def _unmatched(findings: Findings) -> dict[str, pd.DataFrame]:
    return {"unmatched": pd.concat(findings.tables.values(), ignore_index=True)} if findings.tables else {}


def _where(option: str, source: Edges) -> str:
    return option if isinstance(source, pd.DataFrame) else f"{option} {Path(source).name}"


def _window(stimulus: Window | None, data: Dataset) -> tuple[float, float] | Literal["none"] | None:
    if stimulus is None:
        # Cells of every pseudotime share one dish, so nothing from outside acts on only some pseudotimes.
        return "none" if data.time_unit == "pseudotime" else None
    if isinstance(stimulus, str) and stimulus.strip().lower() == "none":
        return "none"
    try:
        begin, end = map(float, stimulus.split(":") if isinstance(stimulus, str) else stimulus)
    except (TypeError, ValueError):
        raise InputError(
            f'--stimulus is "{stimulus}". Give START:END in the data\'s time unit, or none.'
        ) from None
    first, last = min(part.times[0] for part in data.series), max(part.times[-1] for part in data.series)
    if not max(begin, first) < min(end, last):
        raise InputError(
            f"--stimulus {begin:g}:{end:g} covers none of the data's times, which run from {first:g} to "
            f"{last:g}. Give START:END in the data's time unit."
        )
    return float(first) if np.isinf(begin) else begin, float(last) if np.isinf(end) else end
