"""The loops that run once for each pair of genes."""

from typing import Any

import numpy as np
from numba.extending import intrinsic

import grnopt

# Sums in another order differ in their last bits. Rounding makes equal values tie exactly.
PRECISION = 1e12


kernel = grnopt.compiled(fastmath={"reassoc", "contract", "nsz"})


def _bit_count(_: Any, word: Any) -> Any:
    return word(word), lambda context, builder, signature, arguments: builder.ctpop(arguments[0])


_count_bits: Any = intrinsic(_bit_count)


@kernel
def measure(
    values: np.ndarray,
    seen: np.ndarray,
    members: np.ndarray,
    least: int,
    first: np.ndarray,
    second: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each pair's mutual information, Pearson r and count of shared samples, from `BinnedLevels`."""
    mi, r, shared = np.zeros(len(first)), np.zeros(len(first)), np.zeros(len(first), np.int32)
    samples, (_, bins, words) = values.shape[1], members.shape
    k_log_k, column = np.zeros(samples + 1), np.zeros(bins, np.uint64)
    for k in range(1, samples + 1):
        k_log_k[k] = k * np.log2(k)
    for pair in range(len(first)):
        # Unsigned indices spare numba its checks for negative ones, so the loops vectorise.
        i, j = np.uint64(first[pair]), np.uint64(second[pair])
        n = x = y = xx = yy = xy = 0.0
        for sample in range(samples):
            a, b = values[i, sample] * seen[j, sample], values[j, sample] * seen[i, sample]
            n += seen[i, sample] * seen[j, sample]
            x, y, xx, yy, xy = x + a, y + b, xx + a * a, yy + b * b, xy + a * b
        shared[pair] = n
        spread_x, spread_y = xx - x * x / n, yy - y * y / n
        if n < least or spread_x <= 1e-12 * xx or spread_y <= 1e-12 * yy:
            continue
        pearson = (xy - x * y / n) / np.sqrt(spread_x * spread_y)
        r[pair] = np.rint(min(1.0, max(-1.0, pearson)) * PRECISION) / PRECISION

        information = k_log_k[int(n)]
        for own in range(bins):
            row = np.uint64(0)
            for other in range(bins):
                both = np.uint64(0)
                for word in range(words):
                    both += _count_bits(members[i, own, word] & members[j, other, word])
                information += k_log_k[both]
                row += both
                column[other] += both
            information -= k_log_k[row]
        for other in range(bins):
            information -= k_log_k[column[other]]
            column[other] = 0
        mi[pair] = np.rint(max(0.0, information / n) * PRECISION) / PRECISION
    return mi, r, shared


@kernel
def tally(counts: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> None:
    """Add 1 to each cell, with the indices rounded down."""
    for k in range(len(rows)):
        counts[int(rows[k]), int(columns[k])] += 1


@kernel
def cheapest_corners(a: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each k, the corner (A, B) of least A + B that has more than k points with a <= A and b <= B.

    `a` is sorted. Points join a list sorted by `b`, whose k-th entry is then the B that holds k + 1 of
    them: the two-dimensional cumulative counts, one row at a time.
    """
    joined, best_a = np.empty_like(b), np.empty_like(a)
    least = np.full(len(a), 2**31 - 1, np.int32)
    for point in range(len(a)):
        # The list grows leftwards from the end, largest first, so that shifts run forwards.
        start = len(a) - 1 - point
        tail, costs, corners = joined[start:], least[start:], best_a[start:]
        own_a, own_b = a[point], b[point]
        larger, high = 0, point
        while larger < high:
            middle = (larger + high) // 2
            larger, high = (middle + 1, high) if tail[middle + 1] > own_b else (larger, middle)
        for k in range(larger):
            tail[k] = tail[k + 1]
        tail[larger] = own_b
        for k in range(larger + 1):
            cost = np.int32(own_a + tail[k])
            corners[k] = own_a if cost < costs[k] else corners[k]
            costs[k] = min(cost, costs[k])
    return best_a[::-1], (least - best_a)[::-1]
