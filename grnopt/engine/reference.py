"""The adaptive solver behind every reported loss and curve. All courses and genes are one solve."""

import warnings
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import scipy
from scipy.sparse import coo_array, eye_array, kron, sparray

from grnopt.engine.profiles import Profiles
from grnopt.engine.system import BRAKING, RUNAWAY, Conditions, Form, System
from grnopt.engine.timeline import Timeline
from grnopt.errors import DivergenceError

TOLERANCE = 1e-8
MOST_STEPS = 20_000
#: LSODA factorises a band this wide at most. A wider system that takes it more than `PATIENCE` steps is
#: stiff, and goes on with sparse BDF.
WIDEST_BAND, PATIENCE = 64, 600
#: Among more targets than this, some gene is always at a kink of its rate law, and LSODA would shorten every
#: gene's steps for it. RK45 bounds the mean error, to this tolerance. A wide system's courses add up.
CROWD, CROWD_TOLERANCE = 500, 1e-6


@dataclass(frozen=True, eq=False)
class Solution:
    """`levels[sample, target]`, NaN from where each of the `failures` happened, by these SciPy `solvers`."""

    levels: np.ndarray
    failures: tuple[DivergenceError, ...]
    solvers: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Data:
    """The `profiles` of all nodes, or of the inputs alone, and the `floor` at which each is read."""

    profiles: Profiles
    floor: np.ndarray


def solve(
    system: System,
    conditions: Conditions,
    timeline: Timeline,
    form: Form = "coupled",
    data: Data | None = None,
    tolerance: float = TOLERANCE,
    synthesis: np.ndarray | None = None,
) -> Solution:
    """Integrate every course. A gene that is no target, and not in the `data`, keeps its starting level.

    `synthesis[piece, target]` is the share of its synthesis, stimulus included, that each target has.
    The integral form gives each rate's integral since the start of the course.
    """
    with np.errstate(all="ignore"), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "lsoda")
        return _Solver(system, conditions, timeline, form, data, tolerance, synthesis).run()


@dataclass
class _Solver:
    """Its state is `[course, row]`: a row for each target, then one for each hidden protein."""

    system: System
    conditions: Conditions
    timeline: Timeline
    form: Form
    data: Data | None
    tolerance: float
    synthesis: np.ndarray | None
    failures: list[DivergenceError] = field(default_factory=list)
    solvers: dict[str, None] = field(default_factory=dict)

    def __post_init__(self) -> None:
        system, targets = self.system, self.system.targets
        self.size = len(targets)
        self.logarithmic = system.law.positive and self.form != "integral"
        self.top = system.top[targets]
        self.shares, self.knocked_out = self.conditions.shares[:, targets], system.knocked_out[targets]
        self.bottom, self.mutated = system.lowest[targets], bool((self.shares != 1).any())
        self.lowest = np.minimum(self.bottom, self.conditions.start[:, targets])
        start = self.conditions.start[:, targets] / self.top
        self.state = np.log(start) if self.logarithmic else start * (self.form != "integral")
        if self.form == "coupled" and system.lag > 0:
            self.state = np.hstack([self.state, self.conditions.protein_start[:, targets] / self.top])
        self.alive = np.ones(self.state.shape, dtype=bool)
        self.bound = np.full(self.state.shape[1], RUNAWAY)
        self.bound[: self.size] = np.log(RUNAWAY) if self.logarithmic else RUNAWAY
        self.levels = np.full((len(self.timeline.times), self.size), np.nan)
        self.sample_course = self.timeline.sample_course

    def run(self) -> Solution:
        first, count = self.timeline.first_piece[:-1], np.diff(self.timeline.first_piece)
        for turn in range(count.max()):
            courses = np.flatnonzero(count > turn)
            reached = 0.0
            while reached < 1 and self.alive[courses].any():
                reached = self.advance(courses, first[courses] + turn, reached)
        return Solution(self.levels, tuple(self.failures), tuple(self.solvers))

    def shown(self, courses: np.ndarray, state: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The targets' own levels, and what mutations leave of them."""
        own = (np.exp(state[:, : self.size]) if self.logarithmic else state[:, : self.size]) * self.top
        if self.form == "integral":
            return own, own
        np.maximum(own, self.lowest[courses], out=own)
        if not self.mutated:
            return own, own
        shares = self.shares[courses]
        return own, np.where(shares > 0, own * shares, self.knocked_out)

    def unbraked(self, state: np.ndarray) -> np.ndarray:
        """The share of its fall that each target keeps: all of it down to its bottom, and none just below."""
        own = np.exp(state[:, : self.size]) if self.logarithmic else state[:, : self.size]
        # A sharper brake than the tolerance can show would only make the system stiff.
        return np.clip(1 + (own - self.bottom / self.top) / max(BRAKING, 20 * self.tolerance), 0, 1)

    def advance(self, courses: np.ndarray, pieces: np.ndarray, begin: float) -> float:
        """Go through one piece of each course, up to its end or the first failure. Returns how far."""
        system, timeline, targets = self.system, self.timeline, self.system.targets
        alive, width = self.alive[courses], timeline.width[pieces, None]
        moving = alive.copy()
        moving[:, : self.size] &= self.shares[courses] > 0
        stimulus = self.conditions.stimulus[courses][:, targets] * timeline.stimulated[pieces, None]
        acting, given = np.zeros((len(courses), len(system.nodes))), self.conditions.start.shape[1]
        acting[:, :given] = self.conditions.start[courses] * self.conditions.shares[courses]
        own_edges = np.flatnonzero(system.is_self_edge)
        data, every = None, slice(None)
        if self.data and (self.form != "coupled" or self.size < len(system.nodes)):
            # Picking out a genome's pieces takes as long as the rest of a slope, so it is done once.
            data = Data(self.data.profiles.at(pieces), self.data.floor)

        def slope(share: float, flat: np.ndarray) -> np.ndarray:
            state = flat.reshape(alive.shape)
            own, shown = self.shown(courses, state)
            if data:
                curves = np.maximum(data.profiles.proteins(every, share), data.floor)
                acting[:, -curves.shape[1] :] = curves
                if self.form == "integral":
                    own = np.maximum(data.profiles.levels(every, share), data.floor)[:, targets]
            proteins = state[:, self.size :] * self.top if state.shape[1] > self.size else shown
            if self.form == "coupled":
                acting[:, targets] = proteins
            read = acting[:, system.edge_regulator]
            read[:, own_edges] = own[:, system.edge_target[own_edges]]
            sums = system.sums(system.terms(read))
            change = system.rates(own, sums) + stimulus
            if self.synthesis is not None:
                change += (self.synthesis[pieces] - 1) * (system.synthesis(own, sums) + stimulus)
            if (own <= self.bottom).any():
                change = np.maximum(change, np.minimum(change, 0) * self.unbraked(state))
            change /= own if self.logarithmic else self.top
            if proteins is not shown:
                change = np.hstack([change, (shown - proteins) / (system.lag * self.top)])
            return np.where(moving, change * width, 0.0).ravel()

        wide = self.form == "coupled" and alive.shape[1] > WIDEST_BAND
        band = alive.shape[1] - 1 if self.form == "coupled" and not wide else 0
        state = np.where(alive, self.state[courses], 0.0)
        crowded = self.size * (len(courses) if wide else 1) > CROWD
        tolerance = max(self.tolerance, CROWD_TOLERANCE * crowded)
        limits = {"rtol": tolerance, "atol": tolerance / (1 if self.logarithmic else 100)}
        method = scipy.integrate.RK45 if crowded else partial(scipy.integrate.LSODA, lband=band, uband=band)
        solver = method(slope, begin, state.ravel(), 1.0, **limits)
        samples = np.flatnonzero(np.isin(timeline.sample_piece, pieces) & (timeline.sample_share >= begin))
        samples = samples[np.argsort(timeline.sample_share[samples], kind="stable")]
        reached, wild = begin, ~(np.abs(state) < self.bound)
        for step in range(0 if wild.any() else MOST_STEPS):
            if wide and step == PATIENCE:
                links = kron(eye_array(len(courses)), self.links())
                solver = scipy.integrate.BDF(slope, reached, state.ravel(), 1.0, jac_sparsity=links, **limits)
            try:
                solver.step()
            except RuntimeError:  # BDF cannot factorise a Jacobian that has overflowed.
                break
            wild = ~(np.abs(solver.y.reshape(alive.shape)) < self.bound)
            if solver.status == "failed" or wild.any():
                break
            reached, state = solver.t, solver.y.reshape(alive.shape).copy()
            if len(samples) and timeline.sample_share[samples[0]] <= reached:
                passed = timeline.sample_share[samples] <= reached
                self.record(samples[passed], courses, solver)
                samples = samples[~passed]
            if solver.status == "finished":
                break
        self.state[courses], self.solvers[type(solver).__name__] = state, None
        # A solver refers to itself, and would keep its stages until Python next looks for cycles.
        vars(solver).clear()
        if reached < 1:
            pace = np.abs(slope(reached, state.ravel())).reshape(alive.shape) / (1 + np.abs(state))
            suspects = wild if wild.any() else alive
            worst = np.where(suspects, np.nan_to_num(pace, nan=np.inf), -1.0).argmax()
            course, row = divmod(int(worst), alive.shape[1])
            self.fail(courses[course], row, timeline.start[pieces[course]] + reached * width[course, 0])
        return reached

    def links(self) -> sparray:
        """`links[row, row]`: whether the first's slope reads the second, within one coupled course."""
        system, rows = self.system, np.arange(self.state.shape[1])
        read = np.isin(system.edge_regulator, system.targets)
        source = np.searchsorted(system.targets, system.edge_regulator[read]) + len(rows) - self.size
        ends = np.r_[rows, rows, system.edge_target[read]], np.r_[rows, rows % self.size, source]
        return coo_array((np.ones(len(ends[0])), ends))

    def record(self, samples: np.ndarray, courses: np.ndarray, solver: "scipy.integrate.OdeSolver") -> None:
        shares, column = np.unique(self.timeline.sample_share[samples], return_inverse=True)
        states = solver.dense_output()(shares).reshape(len(courses), -1, len(shares))
        of = self.sample_course[samples]
        _, shown = self.shown(of, states[np.searchsorted(courses, of), :, column])
        self.levels[samples] = np.where(self.alive[of, : self.size], shown, np.nan)

    def fail(self, course: int, row: int, time: float) -> None:
        """Stop one gene or, if others read it, its whole course. The rest goes on."""
        gene = self.system.nodes[self.system.targets[row % self.size]]
        self.failures.append(DivergenceError(gene, self.conditions.names[course], float(time)))
        self.alive[course, slice(None) if self.form == "coupled" else row] = False
