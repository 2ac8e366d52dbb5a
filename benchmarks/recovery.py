"""The method `s-system`, with its defaults and nothing known of the structure.

speed      Kikuchi's system, beside SciPy's least_squares over numbalsoda, which fits it from a good guess
clean      exact recovery of published and random systems
noisy      F1 of the non-zero kinetic orders, with 10% noise
large      random sparse systems of 30 genes
measured   data that no S-system made
"""

import sys
import time
from functools import partial

import numpy as np
import pandas as pd
from scipy.integrate import solve_ivp
from scipy.optimize import least_squares
from timing import best_seconds

import grnopt
from grnopt.datasets import load, simulate_s_system

KEYS = ["target", "regulator", "parameter"]
recover = partial(grnopt.infer, method="s-system", jobs=1)


def published(system, series=15, **how):
    simulated = simulate_s_system(system, series=series, **how)
    return simulated.data, simulated.parameters


def varied(count, seed, noise=0.0):
    """Decay orders from 0.5 to 2.8, fluxes from 1 to 20, up to 3 regulators, a quarter on degradation."""
    rng = np.random.default_rng([count, seed])
    g, h = np.zeros((count, count)), np.diag(rng.uniform(0.5, 2.8, count))
    for target in range(count):
        regulators = rng.choice(np.delete(np.arange(count), target), rng.integers(1, 4), replace=False)
        shares = rng.uniform(1, 2, len(regulators))
        sizes = h[target, target] * rng.uniform(0.7, 1.0) * shares / shares.sum()
        for regulator, size in zip(regulators, sizes, strict=True):
            (h if rng.random() < 0.25 else g)[target, regulator] = size * rng.choice([-1, 1])
    rest, flux = rng.uniform(-0.5, 0.5, count), 20 ** rng.random(count)
    alpha, beta = flux / np.exp(g @ rest), flux / np.exp(h @ rest)

    def slope(_, logs):
        return alpha * np.exp(g @ logs - logs) - beta * np.exp(h @ logs - logs)

    genes, times, tables = [f"G{i + 1}" for i in range(count)], np.linspace(0, 0.5, 11), []
    for series, start in enumerate(np.log(rng.uniform(0.1, 1.5, (15, count)))):
        logs = solve_ivp(slope, (0, 0.5), start, "LSODA", times, rtol=1e-10, atol=1e-10).y.T
        levels = np.exp(logs + rng.normal(0, noise, logs.shape))
        tables.append(pd.DataFrame(levels, columns=genes).assign(time=times, series=f"s{series}"))
    rows = [(gene, "", "alpha", value) for gene, value in zip(genes, alpha, strict=True)]
    rows += [(gene, "", "beta", value) for gene, value in zip(genes, beta, strict=True)]
    for name, orders in {"g": g, "h": h}.items():
        rows += [(genes[i], genes[j], name, orders[i, j]) for i, j in np.argwhere(orders)]
    return grnopt.read(pd.concat(tables, ignore_index=True)), pd.DataFrame(rows, columns=[*KEYS, "value"])


def judged(data, truth):
    began = time.perf_counter()
    found = recover(data).parameters
    seconds = time.perf_counter() - began
    found = found[found.parameter.isin(truth.parameter) & (found.value != 0)]
    both = found.fillna("").merge(truth.fillna(""), how="outer", on=KEYS, suffixes=("", "_true"))
    orders = both[both.regulator != ""]
    false, missed = orders.value_true.isna().sum(), orders.value.isna().sum()
    right, error = len(orders) - false - missed, (both.value / both.value_true - 1).abs().max()
    return {
        "f1": 2 * right / (2 * right + false + missed),
        "false": false,
        "missed": missed,
        "error": error,
        "exact": false + missed == 0 and error < 0.01,
        "seconds": seconds,
    }


def study(systems, seeds):
    for name, simulate in systems.items():
        runs = pd.DataFrame([judged(*simulate(seed=seed)) for seed in range(seeds)])
        print(
            f"{name:18} exact {runs.exact.sum()} of {seeds}  largest error {runs.error.max():.3%}  "
            f"F1 {runs.f1.mean():.3f} (least {runs.f1.min():.2f})  false {runs['false'].mean():.1f}  "
            f"missed {runs.missed.mean():.1f}  longest {runs.seconds.max():.1f} s",
            flush=True,
        )


def clean():
    systems = {"kikuchi": partial(published, "kikuchi", 10)}
    systems |= {name: partial(published, name) for name in ("hsiao-lee-5", "hsiao-lee-10")}
    study(systems | {f"varied, {count} genes": partial(varied, count) for count in (5, 10)}, 10)


def noisy():
    systems = {name: partial(published, name, noise=0.1) for name in ("kikuchi", "hsiao-lee-10")}
    study(systems, 10)
    study({"varied, 10 genes": partial(varied, 10, noise=0.1)}, 3)


def large():
    study({"sparse, 30 genes": partial(published, 30), "varied, 30 genes": partial(varied, 30)}, 3)


def measured():
    for name in ("example", "dream4-10-1", "dream3-10-ecoli1", "irma-on", "irma-off", "sos"):
        known = load(name)
        result = recover(known.data, stimulus=known.stimulus)
        aupr, errors = grnopt.score(result.network, known.network, known.data.genes)["aupr"], result.fit
        chance = len(known.network.query("regulator != target")) / len(errors) / (len(errors) - 1)
        print(
            f"{name:18} {len(result.network):2} edges  AUPR {aupr:.2f} (chance {chance:.2f})  running free "
            f"{errors.free_running_error.mean():.1%} (flat line {errors.flat_error.mean():.1%})",
            flush=True,
        )


def speed():
    from coupled import GENES, log_rates
    from numba import njit
    from numbalsoda import dop853

    data, truth = published("kikuchi", 10)
    assert judged(data, truth)["exact"]
    times, observed = data.series[0].times, np.log([series.levels for series in data.series])
    model, objective = grnopt.part("model", "s-system", max_rate=20), grnopt.part("objective", "sse")
    fitting = grnopt.pose(data, model, objective, scaling="none")
    answer = fitting.fixing(h=0).starting_at(truth).values[fitting.free]
    answer[: 2 * GENES] = np.log(answer[: 2 * GENES])
    guess = np.concatenate([np.full(2 * GENES, np.log(5)), np.zeros(GENES**2), np.eye(GENES).ravel()])

    @njit
    def log_errors(row, address, tolerance):
        errors = np.full_like(observed, 1e3)
        for series, logs in enumerate(observed):
            solved, success = dop853(address, logs[0].copy(), times, row, tolerance, tolerance)
            if success:
                errors[series] = solved - logs
        return errors.ravel()

    def peer(tolerance, errors=log_errors, **how):
        return partial(least_squares, errors, guess, args=(log_rates.address, tolerance), **how)

    # LSODA is slower than DOP853 here, and SciPy's "lm" does not arrive.
    relative = partial(peer, errors=lambda *arguments: np.expm1(log_errors(*arguments).clip(max=50)))
    peers = {
        "relative errors, bounds, 1e-6": relative(1e-6, bounds=(-3, 3)),
        "relative errors, no bounds, 1e-6": relative(1e-6),
        "log errors, no bounds, 1e-6": peer(1e-6),
        "log errors, no bounds, 1e-3, early stop": peer(1e-3, ftol=1e-3, xtol=1e-3),
    }
    assert all(np.abs(solve().x - answer).max() < 0.01 for solve in peers.values())

    # The peer's own work: all 60 parameters from that guess, to the same 0.01, with no choice of orders.
    def same_fit():
        relative = grnopt.part("objective", "relative-sse")
        posed = grnopt.pose(data, model, relative, form="coupled", scaling="none").at(guess)
        strategy = grnopt.part("strategy", "least-squares", starts=1)
        return grnopt.minimise(posed.problem, strategy).best

    assert np.abs(same_fit() - answer).max() < 0.01
    ours = {
        "grnopt: the peer's fit": same_fit,
        "grnopt: no guess, orders chosen, checked": partial(recover, data, stages=["none"]),
        "grnopt: also intervals and an ensemble": partial(recover, data),
    }
    seconds = best_seconds(*ours.values(), *peers.values(), rounds=3)
    for name, taken in zip([*ours, *peers], seconds, strict=True):
        print(f"{name:42} {taken:.3f} s  {taken / seconds[0]:.1f} times the first")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (speed, clean, noisy, large, measured)}
    if not sys.argv[1:] or set(sys.argv[1:]) - parts.keys():
        raise SystemExit(__doc__)
    for name in sys.argv[1:]:
        parts[name]()
