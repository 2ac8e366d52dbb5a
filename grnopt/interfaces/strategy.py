"""A strategy minimises a problem, one generation a step. It knows nothing of genes."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import ClassVar, Generic, TypeVar

import numpy as np

from grnopt.errors import InputError, PluginError
from grnopt.interfaces.part import Part, option

#: The loss of an individual whose simulation diverged.
DIVERGED = 1e30


@dataclass(frozen=True, eq=False)
class Problem:
    """A vectorised function within bounds. Each call takes `positions[individual, variable]`.

    `function` gives losses, `[individual]` or `[individual, goal]`; strategies call it through `losses`.
    `residuals`, if there are any, gives `[individual, residual]`, whose squares sum to the loss. A
    variable marked in `switches` lies in [0, 1] and is on from 0.5. `guess` is a good place to start, and is
    `warm` if it was estimated from the data, so that a search need only finish it.

    A strategy that sets `separable` may get several independent `parts` side by side. Each variable belongs
    to the part `owner[variable]`, the losses run through each part's goals in turn, and the residuals are
    `[individual, residual, part]`. `blocks` numbers each variable and each of a part's residuals: a variable
    moves only the residuals of its own block, unless that is -1.
    """

    function: Callable[[np.ndarray], np.ndarray]
    lower: np.ndarray
    upper: np.ndarray
    goals: int = 1
    residuals: Callable[[np.ndarray], np.ndarray] | None = None
    switches: np.ndarray = field(default_factory=lambda: np.array(False))
    guess: np.ndarray | None = None
    _: KW_ONLY
    warm: bool = False
    parts: int = 1
    owner: np.ndarray = field(default_factory=lambda: np.array(0))
    blocks: tuple[np.ndarray, np.ndarray] | None = None

    def __post_init__(self) -> None:
        lower, upper, switches = np.broadcast_arrays(np.atleast_1d(self.lower), self.upper, self.switches)
        if not (np.isfinite(upper - lower) & (lower <= upper)).all():
            raise InputError("A problem's bounds must be finite, with each lower one at most its upper one.")
        object.__setattr__(self, "lower", lower.astype(float))
        object.__setattr__(self, "upper", upper.astype(float))
        object.__setattr__(self, "switches", switches.astype(bool))
        object.__setattr__(self, "owner", self.owner if self.parts > 1 else np.zeros(len(lower), dtype=int))

    def losses(self, positions: np.ndarray) -> np.ndarray:
        """`losses[individual, goal]`, never NaN or infinite."""
        return np.fmin(self.function(positions), DIVERGED).reshape(len(positions), self.parts * self.goals)

    def by_part(self, values: np.ndarray) -> np.ndarray:
        """Sum `values[individual, variable]` over the variables of each part."""
        cells = np.arange(len(values))[:, None] * self.parts + self.owner
        return np.bincount(cells.ravel(), values.ravel(), len(values) * self.parts).reshape(-1, self.parts)

    def uniform(self, size: int, rng: np.random.Generator) -> np.ndarray:
        """`size` random positions."""
        return self.lower + (self.upper - self.lower) * rng.random((size, len(self.lower)))


@dataclass(frozen=True, eq=False)
class Population:
    """A strategy's state: its candidate answers, and their `losses[individual, goal]`.

    Subclass it to hold more. A search ends early once it is `converged`.
    """

    positions: np.ndarray
    losses: np.ndarray
    converged: bool = field(default=False, kw_only=True)

    def __post_init__(self) -> None:
        positions, losses = np.shape(self.positions), np.shape(self.losses)
        if np.size(self.losses) and not len(positions) == len(losses) == 2:
            raise PluginError(
                "A Population holds positions[individual, variable] and losses[individual, goal], and these "
                f"have the shapes {positions} and {losses}."
            )


State = TypeVar("State", bound=Population)


@dataclass(frozen=True)
class Strategy(Part, ABC, Generic[State]):
    """All that changes lives in the state and the generator, so a search can be stored and resumed."""

    kind: ClassVar[str] = "strategy"
    #: Whether it can minimise several goals at once.
    multi_objective: ClassVar[bool] = False
    needs_residuals: ClassVar[bool] = False
    #: Whether it can take a problem of several `parts`, so that many genes share each call to the kernel.
    separable: ClassVar[bool] = False
    #: Whether it spends its time in NumPy and the kernel, so that threads serve it as well as processes.
    threads: ClassVar[bool] = False

    generations: int = option(100, "the most steps to take", ge=0)

    @abstractmethod
    def start(self, problem: Problem, rng: np.random.Generator) -> State:
        """The first, evaluated, population."""

    @abstractmethod
    def step(self, problem: Problem, state: State, rng: np.random.Generator) -> State:
        """The next generation. Leave `state` as it is: it is the answer if the budget runs out."""

    def reseed(self, problem: Problem, state: State, rng: np.random.Generator, keep: int) -> State:
        """Redraw all but the best `keep` individuals within the problem's bounds."""
        raise InputError(f'Strategy "{self.name}" cannot be reseeded. Choose a population strategy.')

    def best_losses(self, state: State) -> Sequence[float] | None:
        """Each generation's best loss, if the strategy keeps a log. The search's history is then from it."""
        return None

    def check(self, problem: Problem) -> None:
        """Refuse, before any work, a problem that this strategy cannot solve."""
        if problem.goals > 1 and not self.multi_objective:
            raise InputError(
                f'Strategy "{self.name}" minimises one goal, and the objective has {problem.goals}. '
                "Choose a multi-objective strategy."
            )
        if self.needs_residuals and problem.residuals is None:
            raise InputError(
                f'Strategy "{self.name}" needs residuals, and the objective offers none. '
                "Choose an objective that is a sum of squares, or another strategy."
            )
