"""Stepwise choice of the kinetic orders, for a fitting problem of any form.

criterion = -2 log posterior + the prices of the orders in use
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from grnopt import Fitting
from grnopt_ssystem.recovery.landscape import WILD, Estimate, Landscape
from grnopt_ssystem.recovery.moves import Linearised, Move
from grnopt_ssystem.recovery.prices import LEAST_PRICE

#: Each target proposes this many moves in a round, and so many failures in a row end the search.
TRIES = 3
MOST_FAILURES = 12
#: The linear model is rough, so a move is tried unless it is predicted to lose more than this.
HOPE = 2.0
#: A move starts from the best of these shares of the way that the linear model predicts.
SHARES = np.array([[0.0], [0.25], [0.5], [0.75], [1.0]])
MOST_ROUNDS = 60
#: Orders are first gathered at this share of their price, since one may pay only beside another.
DISCOUNT = 0.6
#: Redundant samples raise prices by at most this factor. More would leave a smooth pulse fitted by a line.
MOST_SURCHARGE = 3.0
#: A target needs this many samples for its rates and its decay order, and as many for each other order.
SAMPLES_PER_ORDER = 3
#: A fit of every order at once takes cubic time, so it is tried up to this many.
MOST_RELAXED = 240
#: The kernel's steps are halved while its error matters, up to so many in an interval.
MOST_STEPS = 64


@dataclass(frozen=True)
class Limits:
    """The most orders that a target may add, the least noise that is believed, and when to stop early."""

    most_orders: int
    least_noise: float
    evaluations: float
    out_of_time: Callable[[], bool] | None = None


class Chosen(NamedTuple):
    """The `fitting` with its unused orders at 0, each slot's `evidence`, and each target's `noise`."""

    fitting: Fitting
    evidence: np.ndarray
    noise: np.ndarray


def select(fitting: Fitting, prices: np.ndarray, limits: Limits, *, last: bool = False) -> Chosen:
    """From the orders that are not 0. `prices[slot]` is 0 for a parameter that is always used.

    Only the `last` pass prunes at the full price. The others leave their marginal orders to it.
    """
    with np.errstate(all="ignore"):
        return _Stepwise(Landscape(fitting), prices[fitting.free], limits, last).run()


@dataclass
class _Stepwise:
    landscape: Landscape
    prices: np.ndarray
    limits: Limits
    last: bool

    def run(self) -> Chosen:
        first, *others = self.starts()
        best, linear = self.searched(first())
        for start in others:
            exact = (best.residuals**2).mean(axis=0) <= self.limits.least_noise**2
            if exact.all() or self.spent():
                break
            other, its_linear = self.searched(start())
            best = self.landscape.best_of(best.position[None], best.used, best.noise)
            prices = self.prices * np.minimum(self.surcharge(best), self.surcharge(other))
            if other.misfit + prices @ other.used < best.misfit + prices @ best.used:
                best, linear = other, its_linear
        # A search over many orders finds lucky fits, which the curvature about them does not bear out.
        while self.last and not self.spent():
            weak = np.where(best.used & (self.prices > 0), self.evidence(best, linear), np.inf)
            # But an order stays if, without it, the noise's variance would grow by a factor of e.
            prices = self.landscape.samples[self.landscape.owner]
            pruned = (
                self.moved(best, linear, prices, [int(k)]) for k in weak.argsort() if weak[k] < LEAST_PRICE
            )
            if not (sparser := next(filter(None, pruned), None)):
                break
            best, linear = sparser, self.linearised(sparser)
        fitting = self.landscape.at(best.position)
        evidence = np.zeros(len(fitting.free))
        evidence[fitting.free] = self.evidence(best, linear)
        return Chosen(fitting, evidence, best.noise.scale)

    def evidence(self, at: Estimate, linear: Linearised) -> np.ndarray:
        return linear.evidence / at.redundancy[self.landscape.owner]

    def searched(self, best: Estimate) -> tuple[Estimate, Linearised]:
        best, coarser = self.resolved(best), None
        while self.landscape is not coarser:
            coarser = self.landscape
            best, linear = self.improved(coarser.descend(best, self.spent), DISCOUNT)
            best = self.resolved(best)
        return self.improved(best, 1.0) if self.last else (best, linear)

    def starts(self) -> list[Callable[[], Estimate]]:
        """The likelier first. Fitting every order at once takes enough samples."""
        fitting, orders = self.landscape.fitting, np.bincount(self.landscape.owner, self.prices > 0)
        if orders.sum() > MOST_RELAXED or (self.landscape.samples < SAMPLES_PER_ORDER * orders).any():
            return [self.present]
        return [self.relaxed, self.present] if fitting.form == "integral" else [self.present, self.relaxed]

    def relaxed(self) -> Estimate:
        """Fit every order at once, which has fewer local minima, and drop those that do not pay."""
        landscape = self.landscape
        calm = self.calm()[None]
        noise = landscape.noise(landscape.residuals(calm)[0], self.limits.least_noise)
        dense = landscape.descend(landscape.best_of(calm, np.ones(calm.size, dtype=bool), noise), self.spent)
        prices = DISCOUNT * self.prices * self.surcharge(dense)
        linear = self.linearised(dense)
        return self.toggled(dense, linear, linear.superfluous(prices, landscape.owner, self.most(dense)))

    def calm(self) -> np.ndarray:
        """The prior's centre, where no gene regulates another."""
        return np.where(self.landscape.precision > 0, self.landscape.centre, self.landscape.guess)

    def present(self) -> Estimate:
        """The present values or, if they diverge, the nearest on the way to the prior that do not."""
        landscape = self.landscape
        guess = landscape.guess
        positions = guess + np.linspace(0, 1, 16)[:, None] * (self.calm() - guess)
        residuals = landscape.residuals(positions)
        first = (np.abs(residuals) < WILD).all(axis=(1, 2)).argmax()
        noise = landscape.noise(residuals[first], self.limits.least_noise)
        return landscape.best_of(positions[[first]], (guess != 0) | (self.prices == 0), noise)

    def resolved(self, estimate: Estimate) -> Estimate:
        """Halve the kernel's steps while its error matters, or an order would be chosen to explain it."""
        coarse = self.landscape
        if not self.last or self.spent():
            return estimate
        steps = int(coarse.at(estimate.position).steps_needed(MOST_STEPS).max())
        if steps == coarse.fitting.steps:
            return estimate
        self.landscape = Landscape(replace(coarse.fitting, steps=steps))
        self.landscape.evaluations = coarse.evaluations
        return self.landscape.best_of(estimate.position[None], estimate.used, estimate.noise)

    def improved(self, best: Estimate, share: float) -> tuple[Estimate, Linearised]:
        """Make moves until none pays this share of the prices."""
        tried: set[tuple] = set()
        linear = self.linearised(best)
        for _ in range(MOST_ROUNDS):
            prices = share * self.prices * (self.surcharge(best) if self.last else 1.0)
            for move in self.proposals(best, linear, prices, tried):
                if better := self.moved(best, linear, prices, move):
                    best, linear = better, self.linearised(better)
                    break
            else:
                break
        return best, linear

    def proposals(
        self, at: Estimate, linear: Linearised, prices: np.ndarray, tried: set
    ) -> Iterator[list[int]]:
        """Every target's best move at once, and then the best of all alone. None is tried twice."""
        leading, single = [], []
        for target, most in enumerate(self.most(at)):
            optional = np.flatnonzero((self.landscape.owner == target) & (self.prices > 0))
            now = target, at.used[optional].tobytes()
            moves = linear.best_moves(optional, prices, TRIES, most, at.noise.samples[target])
            if self.last:
                # Self-activation can mimic another decay order, which the linear model does not see.
                mimics = optional[(at.used & self.landscape.on_own_synthesis)[optional]]
                moves += [Move(0.0, (int(variable),)) for variable in mimics]
            moves = [move for move in moves if move.change < HOPE and (now, move.variables) not in tried]
            leading += [move for move in moves[:1] if move.change < 0]
            single += [(move, now) for move in moves]
        if len(leading) > 1 and not self.spent():
            yield [variable for move in leading for variable in move.variables]
        for move, now in sorted(single)[:MOST_FAILURES]:
            if not self.spent():
                tried.add((now, move.variables))
                yield list(move.variables)

    def moved(
        self, start: Estimate, linear: Linearised, prices: np.ndarray, move: list[int]
    ) -> Estimate | None:
        """The fit with these variables added or dropped, if that lowers the criterion."""
        begun = self.toggled(start, linear, move)
        goal = start.misfit + prices @ start.used - prices @ begun.used
        end = self.landscape.descend(begun, self.spent, goal)
        return end if end.misfit < goal else None

    def toggled(self, start: Estimate, linear: Linearised, move: list[int]) -> Estimate:
        used = start.used.copy()
        used[move] ^= True
        positions = start.position + SHARES * (linear.after(move) - start.position)
        return self.landscape.best_of(positions, used, start.noise)

    def most(self, at: Estimate) -> np.ndarray:
        return (at.noise.samples // SAMPLES_PER_ORDER - 1).clip(0, self.limits.most_orders)

    def linearised(self, at: Estimate) -> Linearised:
        posterior = self.landscape.posterior(at.noise)
        (curvature, gradient), order = posterior.normal_equations(at.position[None]), posterior.columns.column
        gram = curvature[0, 0][np.ix_(order, order)]
        gram += np.diag(1e-12 * gram.diagonal() + 1e-9)
        return Linearised.of(gram, -gradient[0, 0, order], at.position, at.used)

    def surcharge(self, at: Estimate) -> np.ndarray:
        return np.minimum(at.redundancy, MOST_SURCHARGE)[self.landscape.owner]

    def spent(self) -> bool:
        late = self.limits.out_of_time is not None and self.limits.out_of_time()
        return late or self.landscape.evaluations >= self.limits.evaluations
