"""Predict an unseen drug schedule: `python benchmarks/inputs.py`.

A drug drives a cascade of eight genes. The default method sees five schedules, and predicts a sixth.
"""

import numpy as np
import pandas as pd
from scipy.integrate import solve_ivp

import grnopt

GENES = tuple(f"G{k}" for k in range(1, 9))
TIMES = np.arange(0, 25.0)
#: The times at which the dose changes, and the new doses.
SCHEDULES = {
    "control": ([0], [0]),
    "constant": ([0], [1]),
    "low": ([0], [0.3]),
    "early": ([0, 4], [1, 0]),
    "late": ([8, 16], [0.6, 0]),
    "unseen": ([2, 6, 12, 15], [0.8, 0, 0.5, 0]),
}


def cascade(seed: int, noise: float = 0.05, replicates: int = 2) -> tuple[grnopt.Dataset, np.ndarray]:
    """The first five schedules as measured, and the true `levels[time, gene]` under the sixth."""
    rng = np.random.default_rng(seed)
    decay, peak, threshold = rng.uniform(0.4, 1, 8), 10 ** rng.uniform(0, 2, 8), rng.uniform(0.35, 0.55, 8)
    represses = np.arange(8) % 3 == 2

    def made(dose: float, shares: np.ndarray) -> np.ndarray:
        bound = 1 - 1 / (1 + (np.r_[dose, shares[:-1]] / threshold) ** 2)
        return 0.05 + 0.95 * np.where(represses, 1 - bound, bound)

    def course(dose: grnopt.Profile) -> np.ndarray:
        def slope(time: float, shares: np.ndarray) -> np.ndarray:
            return decay * (made(dose(time), shares) - shares)

        return peak * solve_ivp(slope, TIMES[[0, -1]], rest, t_eval=TIMES, rtol=1e-6, max_step=0.5).y.T

    rest = np.zeros(8)
    for _ in GENES:
        rest = made(0, rest)
    *seen, unseen = (grnopt.Profile(*np.array(rows, float)) for rows in SCHEDULES.values())
    series = []
    for name, dose in zip(SCHEDULES, seen, strict=False):
        measured = course(dose) * rng.lognormal(0, noise, (replicates, len(TIMES), 8))
        series.append(grnopt.Series(name, TIMES, measured, inputs={"drug": dose}))
    return grnopt.Dataset(GENES, tuple(series), scale="linear"), course(unseen)


def errors(seed: int) -> dict[str, float]:
    """As shares of each gene's peak. The rival is the seen series that lies closest to the truth."""
    data, truth = cascade(seed)
    times, doses = SCHEDULES["unseen"]
    schedule = pd.DataFrame({"series": "unseen", "time": times, "drug": doses})
    predicted = grnopt.infer(data, jobs=1).simulate(inputs=schedule).value.to_numpy().reshape(truth.shape)
    misses = np.abs(predicted - truth) / truth.max(axis=0)
    rival = min(np.sqrt((((s.levels - truth) / truth.max(axis=0)) ** 2).mean()) for s in data.series)
    return {"root mean square": np.sqrt((misses**2).mean()), "worst value": misses.max(), "rival": rival}


if __name__ == "__main__":
    print(pd.DataFrame(map(errors, range(5))).rename_axis("seed").round(3))
