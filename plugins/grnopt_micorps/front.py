"""The thresholds at which neither the APG nor the UPG can grow unless the other shrinks."""

import numpy as np
import pandas as pd

from grnopt_micorps.kernels import cheapest_corners


def pareto_front(mi: np.ndarray, strength: np.ndarray, floors: tuple[float, float]) -> pd.DataFrame:
    """Thresholds `mi` and `r`, and the numbers of pairs that pass both (`apg`) and just one (`qpg`).

    The pairs given must include all above either floor. The front is exact, and ends where a point
    could depend on the pairs below.
    """
    by_mi, by_strength = np.sort(-mi), np.sort(-strength)
    inside = (mi > max(floors[0], 0)) & (strength > max(floors[1], 0))
    # A best threshold is some pair's own value. These count the pairs that pass at each.
    pass_mi = np.searchsorted(by_mi, -mi[inside], side="right").astype(np.int32)
    pass_r = np.searchsorted(by_strength, -strength[inside], side="right").astype(np.int32)
    order = np.lexsort((pass_r, pass_mi))
    pass_mi, pass_r = cheapest_corners(pass_mi[order], pass_r[order])

    both = np.arange(1, len(order) + 1)
    either = pass_mi + pass_r - both
    best = either < np.minimum.accumulate(np.r_[either, np.inf][::-1])[::-1][1:]
    for values, floor in zip((mi, strength), floors, strict=True):
        if floor > 0:
            best &= either <= np.sum(values > floor)
    front = {"mi": -by_mi[pass_mi - 1], "r": -by_strength[pass_r - 1], "apg": both, "qpg": either - both}
    return pd.DataFrame(front)[best].reset_index(drop=True)
