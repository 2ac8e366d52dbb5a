"""An experiment's design, which a result keeps for its methods paragraph."""

from typing import Any

import numpy as np

from grnopt.data.dataset import Dataset


def design_of(data: Dataset) -> dict[str, Any]:
    """`times` and `replicates` are the fewest and the most."""
    times = [len(part.times) for part in data.series]
    replicates = np.concatenate(
        [np.isfinite(part.replicates).any(axis=2).sum(axis=0) for part in data.series]
    )
    return {
        "series": len(data.series),
        "times": [min(times), max(times)],
        "replicates": [max(int(replicates.min()), 1), int(replicates.max())],
        "steady": len(data.steady),
        "cells": int(sum(np.nansum(part.cells) for part in data.series if part.cells is not None)),
        "pseudotime": "pseudotime" in data.read_with,
        "normalised": any(part.depths is not None for part in data.series),
        "scale": "ct" if data.read_with.get("scale") == "ct" else data.scale or "linear",
    }
