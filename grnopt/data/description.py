"""A data set in a few lines, so that its user can see that it was read as meant."""

from collections.abc import Mapping, Sequence

import numpy as np

from grnopt.data.wording import counted, listed

_GRIDS_SHOWN = 4


def series_name(name: str, perturbation: Mapping[str, float]) -> str:
    changes = [
        f"{gene} at {part:g}" if part else f"{gene} knocked out" for gene, part in perturbation.items()
    ]
    return name + f" ({', '.join(changes)})" * bool(changes)


def time_lines(series: Mapping[str, np.ndarray], unit: str | None) -> list[str]:
    """The times of each series, by its name."""
    grids, unit = dict[tuple[float, ...], list[str]](), f" {unit}" if unit else " (no unit given)"
    for name, own in series.items():
        grids.setdefault(tuple(own), []).append(name)
    if len(grids) > _GRIDS_SHOWN:
        first, last = min(times[0] for times in grids), max(times[-1] for times in grids)
        return [f"{_range(list(map(len, grids)))} times in each series, between {first:g} and {last:g}{unit}"]
    lines = []
    for times, names in grids.items():
        words = [f"{time:g}" for time in times]
        shown = words if len(words) <= 14 else [*words[:8], "...", *words[-2:]]
        within = f" in {listed(names, 3)}" if len(grids) > 1 else ""
        lines.append(f"{counted(len(times), 'time')}{within}: {', '.join(shown)}{unit}")
    return lines


def replicate_line(replicates: Sequence[np.ndarray], genes: int, cells: int) -> str:
    """From each series' `[replicate, time, gene]`. A replicate that was never taken is no gap."""
    taken = np.concatenate([np.isfinite(values).any(axis=2).sum(axis=0) for values in replicates])
    size = np.maximum(taken, 1).sum() * genes
    gaps = int(size - sum(np.isfinite(values).sum() for values in replicates))
    return (
        f"{_range(taken)} replicate{'s' * int(taken.max() > 1)} at each time"
        + f", which sum {counted(cells, 'single cell')}" * bool(cells)
        + (f"; {counted(gaps, 'gap')} ({100 * gaps / size:.2g}% of the values)" if gaps else "; no gaps")
    )


def _range(counts: Sequence[int] | np.ndarray) -> str:
    return f"{min(counts)}" if min(counts) == max(counts) else f"{min(counts)} to {max(counts)}"
