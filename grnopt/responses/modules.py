"""Groups of genes whose changes have one shape."""

import numpy as np

#: Modules whose mean shapes correlate more than this are one. There are at most `MOST_MODULES`.
ALIKE, MOST_MODULES = 0.9, 16
#: The first grouping is of this many of the most significant genes, into at most `FIRST_GROUPS`.
LEADERS, FIRST_GROUPS = 1500, 40
#: A module has at least this share of those genes.
LEAST_SHARE = 0.01
ITERATIONS = 8


def modules_of(changes: np.ndarray) -> np.ndarray:
    """A number from 1 for each row of `changes[gene, sample]`, which has the most significant genes first.

    Ward's clustering splits the leading genes too finely. Groups that are alike then merge, and every gene
    goes to the shape that it correlates with best, as in k-means. The largest module is number 1.
    """
    if len(changes) < 2:
        return np.ones(len(changes), dtype=int)
    from scipy.cluster.hierarchy import fcluster, linkage

    seen = np.isfinite(changes)
    means = np.nansum(changes, axis=1, keepdims=True) / np.maximum(seen.sum(axis=1, keepdims=True), 1)
    shapes = _unit(np.where(seen, changes - means, 0))
    leaders = shapes[:LEADERS]
    groups = fcluster(linkage(leaders, "ward"), FIRST_GROUPS, "maxclust") - 1
    for _ in range(ITERATIONS):
        centres = _merged(leaders, groups)
        groups = (leaders @ centres.T).argmax(axis=1)
    groups = (shapes @ centres.T).argmax(axis=1)
    by_size = np.argsort(-np.bincount(groups), kind="stable")
    return np.argsort(by_size)[groups] + 1


def _merged(shapes: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """The groups' mean shapes, once those that are alike have merged and the smallest have gone."""
    members = groups == np.unique(groups)[:, None]
    sums, sizes = members @ shapes, members.sum(axis=1)
    while len(sums) > 1:
        likeness = np.triu(_unit(sums) @ _unit(sums).T + 2, 1) - 2
        one, other = np.unravel_index(likeness.argmax(), likeness.shape)
        if likeness[one, other] > ALIKE:
            sums[one], sizes[one] = sums[one] + sums[other], sizes[one] + sizes[other]
        elif len(sums) > MOST_MODULES or sizes.min() < LEAST_SHARE * len(shapes):
            other = sizes.argmin()
        else:
            break
        sums, sizes = np.delete(sums, other, axis=0), np.delete(sizes, other)
    return _unit(sums)


def timing(times: np.ndarray, course: np.ndarray) -> tuple[float, float]:
    """When a course first gets halfway from its start to its furthest value, and when it is furthest."""
    moved = course - course[0]
    peak = int(np.abs(moved).argmax())
    if not moved[peak]:
        return float(times[0]), float(times[0])
    share = moved / moved[peak]
    after = int((share >= 0.5).argmax())
    return float(np.interp(0.5, share[after - 1 : after + 1], times[after - 1 : after + 1])), float(
        times[peak]
    )


def _unit(rows: np.ndarray) -> np.ndarray:
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-12)
