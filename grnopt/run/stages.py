"""A run is a series of stages, each a task over items. This adds checkpoints and the time limit to them."""

import math
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

from grnopt.engine.search import KEEPER
from grnopt.run.checkpoints import Journal, SearchKeeper
from grnopt.run.fingerprint import digest, plugin_digest
from grnopt.run.scheduling import Progress, Scheduler, WorkerLost
from grnopt.run.scheduling.interface import Task

_code = cache(plugin_digest)


class _Done(NamedTuple):
    answer: Any
    seconds: float
    #: Whether the clock had a say in the answer, and whether a stored search had.
    cut: bool
    recalled: bool


@dataclass
class Stages:
    """A method asks for the same stages each time, so a stage's place in the series names its checkpoints.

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
        self.keeper = SearchKeeper(self.deadline)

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
        """
        began, journal = time.perf_counter(), self._journal(label, len(items), plugins)
        answers, cut = journal.read(), set()
        self.resumed += len(answers)
        report = self.progress or (lambda *_: None)
        report(label, 0, len(items))

        def deliver(turn: list[tuple[int, Any]], place: int, done: _Done | WorkerLost) -> None:
            if isinstance(done, WorkerLost):
                raise done
            position = turn[place][0]
            answers[position] = done.answer
            self.resumed += done.recalled
            if done.cut:
                cut.add(position)
            else:
                cut.discard(position)
                journal.add(position, done.answer, done.seconds)
            report(label, len(answers), len(items))

        kept = partial(_run, task, hurried, self.deadline, journal)
        turn = [(position, item) for position, item in enumerate(items) if position not in answers]
        while turn:
            self.scheduler.run(kept, turn, partial(deliver, turn), threads=threads, packages=plugins)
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
def keeping(keeper: SearchKeeper) -> Iterator[SearchKeeper]:
    token = KEEPER.set(keeper)
    try:
        yield keeper
    finally:
        KEEPER.reset(token)


def _run(
    task: Task, hurried: Task | None, deadline: float, journal: Journal, placed: tuple[int, Any]
) -> _Done:
    position, item = placed
    began = time.perf_counter()
    with keeping(SearchKeeper(deadline, journal.beside(position))) as keeper:
        if hurried and time.time() >= deadline:
            task, keeper.cut = hurried, True
        return _Done(task(item), time.perf_counter() - began, keeper.cut, keeper.recalled)
