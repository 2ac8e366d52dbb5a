"""Normal equations in which most variables, such as each series' start, move only one block of residuals.

    | A   C' |   | x |   | a |
    | C   D  | . | y | = | b |,    D block-diagonal,    (A - C' D^-1 C) x = a - C' D^-1 b

Eliminating those variables (the Schur complement) makes the work linear in the number of blocks.
"""

from typing import NamedTuple

import numpy as np


class Arrowhead(NamedTuple):
    """The order of the columns: the `shared` variables, then `each` for every one of the `blocks`."""

    shared: int
    blocks: int
    each: int

    @property
    def width(self) -> int:
        return self.shared + self.blocks * self.each

    def products(self, changes: np.ndarray, member: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """J'J and J'r. `changes[..., probe, residual]` has a row for each shared variable, then one for each
        place in a block, which holds all the blocks' slopes, and then r. `member[residual, block]` is 0 or 1.
        """
        shared, batch = self.shared, changes.shape[:-2]
        whole = changes[..., :shared, :] @ changes.swapaxes(-1, -2)
        curvature, gradient = np.zeros((*batch, self.width, self.width)), np.empty((*batch, self.width))
        curvature[..., :shared, :shared], gradient[..., :shared] = whole[..., :shared], whole[..., -1]
        for place in range(self.each):
            terms = changes * changes[..., shared + place, None, :]
            sums = (terms.reshape(-1, len(member)) @ member).reshape(*batch, -1, self.blocks)
            own = slice(shared + place, None, self.each)
            curvature[..., :shared, own], gradient[..., own] = sums[..., :shared, :], sums[..., -1, :]
            self._diagonal(curvature)[..., place, :] = sums[..., shared:-1, :].swapaxes(-1, -2)
        curvature[..., shared:, :shared] = curvature[..., :shared, shared:].swapaxes(-1, -2)
        return curvature, gradient

    def solve(self, curvature: np.ndarray, ridge: np.ndarray, wanted: np.ndarray) -> np.ndarray:
        """The x of (curvature + diag(ridge)) x = wanted. The others are broadcast to the `ridge`."""
        shared, each, batch = self.shared, self.each, ridge.shape[:-1]
        rows = np.empty((*batch, self.blocks, each, each + shared + 1))
        coupling = np.concatenate([curvature[..., shared:, :shared], wanted[..., shared:, None]], axis=-1)
        rows[..., each:] = coupling.reshape(*coupling.shape[:-2], self.blocks, each, shared + 1)
        ridges = ridge[..., shared:].reshape(*batch, self.blocks, each, 1)
        rows[..., :each] = self._diagonal(curvature) + ridges * np.eye(each)
        # Gauss-Jordan on all blocks at once. They are positive definite, and so need no pivoting.
        for place in range(each):
            row = rows[..., place, None, :] / rows[..., place, None, place, None]
            rows -= rows[..., place, None] * row
            rows[..., place, None, :] = row
        solved = rows[..., each:].reshape(*batch, self.blocks * each, shared + 1)
        taken = curvature[..., :shared, shared:] @ solved
        left = curvature[..., :shared, :shared] + ridge[..., :shared, None] * np.eye(shared) - taken[..., :-1]
        first = np.linalg.solve(left, wanted[..., :shared, None] - taken[..., -1:])
        return np.concatenate([first, solved[..., -1:] - solved[..., :-1] @ first], axis=-2)[..., 0]

    def _diagonal(self, curvature: np.ndarray) -> np.ndarray:
        """A view of D as `[..., block, place, place]`."""
        corner = curvature[..., self.shared :, self.shared :]
        return np.einsum("...kakb->...kab", corner.reshape(*corner.shape[:-2], *(self.blocks, self.each) * 2))
