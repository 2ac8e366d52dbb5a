"""A data set in a few lines, so that its user can see that it was read as meant."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from grnopt.data.wording import counted, listed

if TYPE_CHECKING:
    from grnopt.data.dataset import Dataset, Series

_GRIDS_SHOWN = 4


def describe(data: "Dataset") -> list[str]:
    lines = [
        f"{counted(len(data.genes), 'gene')}: {listed(data.genes, 8)}",
        f"{counted(len(data.series), 'series')}: {listed(map(_named, data.series), 6)}",
        *_times(data.series, f" {data.time_unit}" if data.time_unit else " (no unit given)"),
    ]
    depths = np.concatenate([np.isfinite(part.replicates).any(axis=2).sum(axis=0) for part in data.series])
    cells = sum(part.replicates.size for part in data.series)
    gaps = int(cells - sum(part.counts.sum() for part in data.series))
    lines.append(
        f"{_range(depths)} replicate{'s' * int(depths.max() > 1)} at each time; "
        + (f"{counted(gaps, 'gap')} ({100 * gaps / cells:.2g}% of the values)" if gaps else "no gaps")
    )
    if data.steady:
        perturbed = sum(bool(state.perturbation) for state in data.steady)
        lines.append(f"{counted(len(data.steady), 'steady state')}, {perturbed:,} with a perturbed gene")
    if data.scale:
        return [*lines, f"Scale: {data.scale}"]
    doubt = data.scale_doubt()
    return [*lines, f"Scale: not given. {doubt}" if doubt else "Scale: linear (assumed; --scale changes it)"]


def _named(series: "Series") -> str:
    changes = [
        f"{gene} at {share:g}" if share else f"{gene} knocked out"
        for gene, share in series.perturbation.items()
    ]
    return series.name + (f" ({', '.join(changes)})" if changes else "")


def _times(series: Sequence["Series"], unit: str) -> list[str]:
    grids: dict[tuple[float, ...], list[str]] = {}
    for part in series:
        grids.setdefault(tuple(part.times), []).append(part.name)
    if len(grids) > _GRIDS_SHOWN:
        first, last = min(times[0] for times in grids), max(times[-1] for times in grids)
        counts = _range([len(times) for times in grids])
        return [f"{counts} times in each series, between {first:g} and {last:g}{unit}"]
    lines = []
    for times, names in grids.items():
        words = [f"{time:g}" for time in times]
        shown = words if len(words) <= 14 else [*words[:8], "...", *words[-2:]]
        within = f" in {listed(names, 3)}" if len(grids) > 1 else ""
        lines.append(f"{counted(len(times), 'time')}{within}: {', '.join(shown)}{unit}")
    return lines


def _range(counts: Sequence[int] | np.ndarray) -> str:
    return f"{min(counts)}" if min(counts) == max(counts) else f"{min(counts)} to {max(counts)}"
