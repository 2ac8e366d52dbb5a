"""A run maps one task after another over items. This adds checkpoints, the time limit and the count."""

import math
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

from grnopt.engine.metering import METER, Meter, OverBudget
from grnopt.engine.search import KEEPER
from grnopt.run.checkpoints import Journal, SearchKeeper
from grnopt.run.fingerprint import digest, plugin_digest
from grnopt.run.scheduling import Progress, Scheduler, WorkerLost
from grnopt.run.scheduling.interface import Task

_code = cache(plugin_digest)


class _Done(NamedTuple):
    answer: Any
    seconds: float
    evaluations: int
    #: Whether the clock had a say in the answer, and whether a stored search had.
    cut: bool
    recalled: bool


@dataclass
class Runner:
    """A method asks for the same maps each time, so a map's place in the series names its checkpoints.

    Once the time limit has `cut` anything short, that no longer holds, and nothing more is stored.
    """

    scheduler: Scheduler
    progress: Progress | None = None
    deadline: float = math.inf
    checkpoints: Path | None = None
    timings: dict[str, float] = field(default_factory=dict)
    resumed: int = 0
    so_far: str = ""

    def __post_init__(self) -> None:
        #: For the searches that a method runs outside any task.
        self.keeper, self.meter = SearchKeeper(self.deadline), Meter()

    @property
    def cut(self) -> bool:
        return self.keeper.cut

    def out_of_time(self) -> bool:
        late = time.time() >= self.deadline
        self.keeper.cut |= late
        return late

    def share(self, tasks: int) -> float:
        """The seconds that each of this many tasks may take."""
        return max(self.deadline - time.time(), 0.0) * min(self.scheduler.jobs / tasks, 1)

    def map(
        self,
        task: Task,
        items: Sequence[Any],
        label: str,
        plugins: Mapping[str, tuple[str, str]],
        *,
        threads: bool = False,
        hurried: Task | None = None,
        going_on: Callable[[Any, Any, float], Any] | None = None,
    ) -> list[Any]:
        """`going_on(item, answer, seconds)` makes the item that continues one whose share of time ran out.

        Such items take turns with the time that the others left, so a limit that suffices changes nothing.
        While the meter has a limit, the items are run one by one, so that each knows what is left.
        """
        began, journal = time.perf_counter(), self._journal(label, len(items), plugins)
        stored, cut = journal.read(), set()
        answers = {position: answer for position, (answer, _) in stored.items()}
        spent = Counter({position: evaluations for position, (_, evaluations) in stored.items()})
        self.meter.evaluations += spent.total()
        self.resumed += len(answers)
        report = self.progress or (lambda *_: None)
        report(label, 0, len(items))

        def deliver(turn: list[tuple[int, Any]], place: int, done: _Done | WorkerLost) -> None:
            if isinstance(done, WorkerLost):
                raise done
            position = turn[place][0]
            spent[position] += done.evaluations
            self.meter.evaluations += done.evaluations
            if isinstance(done.answer, OverBudget):
                raise done.answer
            answers[position] = done.answer
            self.resumed += done.recalled
            if done.cut:
                cut.add(position)
            else:
                cut.discard(position)
                journal.add(position, (done.answer, spent[position]), done.seconds)
            report(label, len(answers), len(items))

        turn = [(position, item) for position, item in enumerate(items) if position not in answers]
        while turn:
            for some in [turn] if math.isinf(self.meter.limit) else [[placed] for placed in turn]:
                left = self.meter.limit - self.meter.evaluations
                kept = partial(_run, task, hurried, self.deadline, left, journal)
                self.scheduler.run(kept, some, partial(deliver, some), threads=threads, packages=plugins)
            if not (going_on and cut and (seconds := self.share(len(cut))) > 0):
                break
            later = ((at, going_on(item, answers[at], seconds)) for at, item in turn if at in cut)
            turn = [(at, item) for at, item in later if item is not None]
        self.keeper.cut |= bool(cut)
        report(label, len(items), len(items))
        self.timings[label] = self.timings.get(label, 0.0) + time.perf_counter() - began
        return [answers[position] for position in range(len(items))]

    def _journal(self, label: str, count: int, plugins: Mapping[str, tuple[str, str]]) -> Journal:
        if self.checkpoints is None or self.cut:
            return Journal(None)
        self.so_far = digest(self.so_far, label, count, {plugin: _code(plugin) for plugin in plugins})
        return Journal(self.checkpoints / self.so_far[:24])


@contextmanager
def keeping(keeper: SearchKeeper, meter: Meter) -> Iterator[None]:
    """The searches and the counted problems within report to these."""
    kept, metered = KEEPER.set(keeper), METER.set(meter)
    try:
        yield
    finally:
        KEEPER.reset(kept)
        METER.reset(metered)


def _run(
    task: Task, hurried: Task | None, deadline: float, limit: float, journal: Journal, placed: tuple[int, Any]
) -> _Done:
    (position, item), began = placed, time.perf_counter()
    keeper, meter = SearchKeeper(deadline, journal.beside(position)), Meter(limit=limit)
    if hurried and time.time() >= deadline:
        task, keeper.cut = hurried, True
    with keeping(keeper, meter):
        try:
            answer = task(item)
        except OverBudget as over:
            answer = over
    return _Done(answer, time.perf_counter() - began, meter.evaluations, keeper.cut, keeper.recalled)
