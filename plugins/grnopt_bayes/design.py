"""The regression that a Hill ODE becomes once its decay rate is fixed.

A regulator offers one column for each shape, which is a Hill curve at one lag, and a target uses at most one.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from grnopt import Drive

from .likelihood import Basis
from .responses import DECAYS, Window, gene_responses, hill, input_responses, stimulus_responses
from .samples import Samples

#: An edge's own lag is one of these multiples of the common one.
PACES = (1.0, 0.4, 2.5)
#: For each pace, Hill exponents and thresholds, which are shares of a gene's maximum. They differ so that
#: with no lag they make a finer grid. The last curve of each is the straightest.
CURVES = np.array(
    [
        [(2, 0.06), (2, 0.17), (3, 0.35), (4, 0.65), (1, 4.0)],
        [(2, 0.09), (2, 0.24), (2, 0.45), (4, 0.5), (1, 1.0)],
        [(1, 0.1), (3, 0.15), (2, 0.33), (3, 0.8), (1, 2.0)],
    ]
)
SHAPES = CURVES[..., 0].size
#: The columns that every target has: a basal level, and an offset at the start that all series share.
FIXED = 2
#: Regulators are taken this many at a time, to bound the memory.
BLOCK = 128


@dataclass(frozen=True, eq=False)
class Design:
    """The fixed columns, then each shape of each regulator, then each series' response to each window.

    `regulators` index the samples' nodes. `log_shares[shape, regulator]` is the prior of each shape. Columns
    with no share are not filled, but all have a place, so that a chain can move to another design.
    `source[column]` is its regulator, or else the count of those plus its series; -1 if it is fixed.
    `reach[column]` is the most that it adds at a weight of 1.
    """

    columns: Basis
    regulators: np.ndarray
    log_shares: np.ndarray
    source: np.ndarray
    reach: np.ndarray
    windows: int

    @classmethod
    def of(
        cls,
        samples: Samples,
        levels: np.ndarray,
        regulators: np.ndarray,
        shares: np.ndarray,
        drive: Drive,
        windows: Sequence[Window],
        *,
        damping: np.ndarray | None = None,
        wanted: np.ndarray | None = None,
    ) -> "Design":
        """Genes act by `levels[sample, gene]`, in shapes with the prior `shares[pace, curve]`.

        Only the `wanted` regulators are filled, and responses are multiplied by `damping[sample, sample]`.
        """
        count, series, decays = len(regulators), len(samples.data.series), DECAYS[:, None]
        stimuli = FIXED + SHAPES * count
        responses = np.zeros((len(DECAYS), stimuli + series * len(windows), len(levels)), np.float32)
        shapes = responses[:, FIXED:stimuli].reshape(len(DECAYS), SHAPES, count, len(levels))
        log_shares, reach = (
            np.full((SHAPES, count), -np.inf, np.float32),
            np.tile(hill(1.0, CURVES).reshape(-1, 1), count),
        )

        def damped(columns: np.ndarray) -> np.ndarray:
            return columns if damping is None else columns @ damping

        def fill(
            places: np.ndarray, used: np.ndarray, curves: np.ndarray, share: np.ndarray, block: np.ndarray
        ) -> None:
            block -= block.mean(axis=2, keepdims=True)
            shapes[:, used[:, None], places] = damped(block).reshape(len(DECAYS), len(used), len(places), -1)
            log_shares[used[:, None], places] = np.log(share)[:, None]
            reach[used[:, None], places] = hill(1.0, curves)[:, None]

        wanted = np.arange(count) if wanted is None else wanted
        is_gene = regulators[wanted] < len(samples.data.genes)
        for pace, first in product(np.flatnonzero(shares.any(axis=1)), range(0, is_gene.sum(), BLOCK)):
            places, used = wanted[is_gene][first : first + BLOCK], np.flatnonzero(shares[pace])
            slowed = replace(drive, lag=drive.lag * PACES[pace])
            block = gene_responses(samples, levels, regulators[places], CURVES[pace, used], slowed)
            fill(
                places,
                pace * CURVES.shape[1] + used,
                CURVES[pace, used],
                shares[pace, used] / shares.sum(),
                block,
            )
        for place in wanted[~is_gene]:
            curves = curves_of(samples, regulators[place])
            block = input_responses(samples, samples.nodes[regulators[place]], curves)
            fill(place[None], np.arange(len(curves)), curves, np.full(len(curves), 1 / len(curves)), block)
        responses[:, 0], responses[:, 1] = damped(np.ones(len(levels))), damped(samples.fading(decays))
        for place, window in enumerate(windows):
            responses[:, stimuli + place :: len(windows)] = damped(stimulus_responses(samples, window))

        kept = np.exp(-decays * samples.steps) * (samples.kind == 0)
        gained = np.expm1(-2 * decays * samples.steps) / np.expm1(-2 * decays)
        each_window = np.repeat(count + np.arange(series), len(windows))
        source = np.r_[[-1] * FIXED, np.tile(np.arange(count), SHAPES), each_window].astype(np.int32)
        reaches = np.r_[[0] * FIXED, reach.ravel(), np.ones(len(each_window))].astype(np.float32)
        return cls(
            Basis(responses, kept, gained, samples.kind),
            regulators,
            log_shares,
            source,
            reaches,
            len(windows),
        )


def decode(columns: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Whether each column belongs to one of `count` regulators and, if so, its shape and regulator."""
    shape, regulator = np.divmod(columns - FIXED, max(count, 1))
    return (columns >= FIXED) & (columns < FIXED + SHAPES * count), shape, regulator


def curves_of(samples: Samples, node: int) -> np.ndarray:
    """The exponent and threshold of each of a regulator's shapes. An input's thresholds span its doses."""
    if node < len(samples.data.genes):
        return CURVES.reshape(SHAPES, 2)
    doses = samples.doses[samples.nodes[node]]
    lowest = max(doses[doses > 0].min() / doses.max(), 1e-6)
    if lowest == 1:
        # On and off say nothing of the doses between.
        return CURVES[0, 2:3]
    # Within a narrow range, as of temperatures, only a steep curve can switch.
    steep = np.clip(-2 / np.log(lowest), 1, 4)
    thresholds = np.geomspace(lowest * 0.5 ** (1 / steep), 1, SHAPES // 2)
    return np.array([*product((steep, 2.5 * steep), thresholds), CURVES[0, -1]])
