"""Which one or two orders to add or drop, judged on the linearised fit.

With the normal equations swept on the variables in use (Goodnight 1979), adding or dropping a set K
changes the sum of squares by -w_K' inverse(W_KK) w_K. So one Jacobian prices every move.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

#: Pairs are formed among this many of a target's orders: those in use, and the most promising.
PAIRED = 64


class Move(NamedTuple):
    """The predicted change of the criterion, and the variables to add or drop."""

    change: float
    variables: tuple[int, ...]


@dataclass(frozen=True, eq=False)
class Linearised:
    """`swept` is W. `response` is w: a used variable's best value, or what another could still explain."""

    used: np.ndarray
    swept: np.ndarray
    response: np.ndarray

    @classmethod
    def of(cls, gram: np.ndarray, pull: np.ndarray, position: np.ndarray, used: np.ndarray) -> Self:
        """From the normal equations of all variables, at a position where the unused ones are 0."""
        inverse = np.linalg.inv(gram[np.ix_(used, used)])
        across = gram[np.ix_(used, ~used)]
        explained, step = inverse @ across, inverse @ pull[used]
        swept, response = gram.copy(), pull.copy()
        swept[np.ix_(~used, ~used)] -= across.T @ explained
        swept[np.ix_(used, used)] = -inverse
        swept[np.ix_(used, ~used)], swept[np.ix_(~used, used)] = explained, explained.T
        response[used] = position[used] + step
        response[~used] -= across.T @ step
        return cls(used, swept, response)

    @property
    def evidence(self) -> np.ndarray:
        """How much lower the misfit is with each variable than without it."""
        return self.response**2 / np.maximum(np.abs(self.swept.diagonal()), 1e-300)

    def best_moves(
        self, variables: np.ndarray, prices: np.ndarray, count: int, most: int, samples: float
    ) -> list[Move]:
        """The best moves of one or two of these variables, of which at `most` may be used.

        The noise is estimated anew from so many `samples`, so to explain all that is left gains without end.
        """
        order = np.lexsort((-self.evidence[variables], ~self.used[variables]))
        variables = np.sort(variables[order[:PAIRED]])
        matrix, w = self.swept[np.ix_(variables, variables)], self.response[variables]
        grows = np.where(self.used[variables], -1, 1)
        d, paid = matrix.diagonal(), grows * prices[variables]
        with np.errstate(all="ignore"):
            alone = np.outer(w**2, d)
            gains = (alone + alone.T - 2 * np.outer(w, w) * matrix) / (np.outer(d, d) - matrix**2)
            np.fill_diagonal(gains, w**2 / d)
            change = (
                paid[:, None] + paid - np.diag(paid) + samples * np.log1p(-np.minimum(gains / samples, 0.999))
            )
        first, second = np.triu_indices(len(variables))
        fits = grows[first] + grows[second] * (first != second) <= max(most - (grows < 0).sum(), 0)
        change = np.where(fits & np.isfinite(change[first, second]), change[first, second], np.inf)
        return [
            Move(change[k], tuple(sorted({int(variables[first[k]]), int(variables[second[k]])})))
            for k in np.argsort(change, kind="stable")[:count]
        ]

    def superfluous(self, prices: np.ndarray, owner: np.ndarray, most: np.ndarray) -> list[int]:
        """With all in use: drop the weakest, until the rest pay and each owner has at `most` so many."""
        optional = np.flatnonzero(prices > 0)
        swept, response = self.swept[np.ix_(optional, optional)], self.response[optional]
        kept, owner = np.ones(len(optional), dtype=bool), owner[optional]
        while kept.any():
            worth = response**2 / np.maximum(-swept.diagonal(), 1e-300) / prices[optional]
            crowded = np.bincount(owner, kept, len(most)) > most
            worth[~kept | ((worth >= 1) & ~crowded[owner])] = np.inf
            if np.isinf(worth[weakest := worth.argmin()]):
                break
            column = swept[:, weakest] / swept[weakest, weakest]
            response -= column * response[weakest]
            swept -= np.outer(column, swept[weakest])
            kept[weakest] = False
        return optional[~kept].tolist()

    def after(self, variables: list[int]) -> np.ndarray:
        """The best position of the linear model, once these variables are added or dropped."""
        pivots = np.linalg.lstsq(self.swept[np.ix_(variables, variables)], self.response[variables])[0]
        position = np.where(self.used, self.response - self.swept[:, variables] @ pivots, 0.0)
        position[variables] = np.where(self.used[variables], 0.0, pivots)
        return position
