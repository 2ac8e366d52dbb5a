import numpy as np
import pytest
from scipy import signal

from grnopt import Dataset, Series
from grnopt_micorps import Micorps
from grnopt_micorps.spectra import Segments


def dataset(*courses):
    """Each course is times, then each gene's levels."""
    series = (Series(str(k), times, np.transpose(levels)[None]) for k, (times, *levels) in enumerate(courses))
    return Dataset(tuple("ABCD"[: len(courses[0]) - 1]), tuple(series))


def wave(times, period=60.0):
    return np.sin(2 * np.pi * times / period)


@pytest.mark.parametrize("length", [8, 11])
def test_spectra_equal_scipys(length):
    levels = np.random.default_rng(0).normal(size=(2, 40)).cumsum(axis=1)
    segments = Segments.of(dataset((2.5 * np.arange(40), *levels)), length)
    found = segments.transfer(np.array([0]), np.array([1]))
    x, y = ((gene - gene.mean()) / gene.std() for gene in levels)
    how = {"fs": 1 / 2.5, "nperseg": length, "noverlap": length - length // 2, "detrend": False}
    np.testing.assert_allclose(found.cross[0], signal.csd(x, y, **how)[1])
    np.testing.assert_allclose(found.first_power[0], signal.welch(x, **how)[1])
    np.testing.assert_allclose(found.coherence[0], signal.coherence(x, y, **how)[1])


@pytest.mark.parametrize(("samples", "cycles"), [(14, 1), (24, 2), (48, 4)])
def test_noisy_lagged_pairs_get_their_direction_sign_and_delay(samples, cycles):
    rng, times, count = np.random.default_rng(0), np.linspace(0, 60 * cycles, samples, endpoint=False), 200
    start, delay, sign = rng.uniform(0, 60, count), rng.uniform(3, 12, count), rng.choice([-1, 1], count)
    levels = np.hstack([wave(times[:, None] + start), sign * wave(times[:, None] + start - delay)])
    levels += 0.1 * rng.normal(size=levels.shape)
    segments = Segments.of(Dataset(tuple(map(str, range(2 * count))), (Series("1", times, levels[None]),)))
    found = segments.transfer(np.arange(count), count + np.arange(count)).directions(0 * sign, 0.3, 5, 0.2)
    assert np.mean((found.leader == 1) & (found.sign == sign)) >= 0.95
    assert np.median(np.abs(found.delay / delay - 1)) < 0.1


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("delay", [3, 12, -3, -12])
def test_the_leader_regulates_at_uneven_times_with_gaps(sign, delay):
    times = np.delete(np.arange(0, 150, 5.0), [4, 13, 21])
    follower = 100 + 30 * sign * wave(times - delay)
    follower[7] = np.nan
    (edge,) = Micorps().analyse(dataset((times, wave(times), follower))).network().itertuples()
    assert (edge.regulator, edge.sign, edge.direction) == ("A" if delay > 0 else "B", sign, "leads")
    assert (edge.delay, edge.period, edge.gain) == pytest.approx((abs(delay), 60, 1), rel=0.1)


def test_a_half_turn_is_repression_without_a_direction():
    times = np.arange(0, 120, 5.0)
    network = Micorps().analyse(dataset((times, wave(times), -wave(times)))).network()
    assert network[["regulator", "sign", "direction"]].to_numpy().tolist() == [
        ["A", -1, "undirected"],
        ["B", -1, "undirected"],
    ]


def test_no_direction_is_read_below_the_gain_threshold():
    times = np.arange(0, 120, 5.0)
    network = Micorps(gain=1.5).analyse(dataset((times, wave(times), wave(times - 6)))).network()
    assert network.direction.tolist() == ["undirected"] * 2


def test_series_are_pooled_where_both_genes_were_measured():
    times = np.arange(0, 60, 5.0)
    courses = [(times, wave(times + start), wave(times + start - 6)) for start in (0, 10, 25)]
    data = dataset(*courses, (times, 5 * wave(times, 20), times * np.nan))
    found = Segments.of(data).transfer(np.array([0]), np.array([1])).directions(np.array([1]), 0.3, 5, 0.2)
    assert (found.delay[0], found.coherence[0]) == pytest.approx((6, 1), rel=0.02)
