"""How far a long command has come: bars on a terminal, and else a log on standard error."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from grnopt.cli.console import console, printable

Report = Callable[[str, int, int], None]

#: A stage is logged again after this many seconds, or a tenth of the run so far if that is longer.
LOG_SECONDS = 10.0


@contextmanager
def progress_bars() -> Iterator[Report]:
    """Shows each stage that reports to the function that this yields, with its time left."""
    terminal = console(stderr=True)
    if not terminal.is_terminal:
        yield Log()
        return
    from rich import progress

    columns = (progress.TextColumn("{task.description}", markup=False), progress.BarColumn())
    counts = (progress.MofNCompleteColumn(), progress.TimeRemainingColumn())
    with progress.Progress(*columns, *counts, console=terminal, transient=True) as bars:
        stages: dict[str, progress.TaskID] = {}

        def report(label: str, done: int, total: int) -> None:
            if label not in stages:
                stages[label] = bars.add_task(printable(label))
            if done == 0:
                bars.reset(stages[label])
            bars.update(stages[label], completed=done, total=total)

        yield report


def log(lines: Iterable[str]) -> None:
    """For a piped run, whose reader sees no bars and waits for the summary."""
    if not (stream := console(stderr=True)).is_terminal:
        for line in lines:
            stream.print(f"{time.strftime('%H:%M:%S')} {printable(line)}", soft_wrap=True)


class Log:
    """A line when a stage first begins, and then one now and again with its time left."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self.clock = clock
        self.began = self.logged = clock()
        #: When each stage last began.
        self.starts: dict[str, float] = {}

    def __call__(self, label: str, done: int, total: int) -> None:
        now, new = self.clock(), label not in self.starts
        if new or done == 0:
            self.starts[label] = now
        if new or now - self.logged >= max(LOG_SECONDS, (now - self.began) / 10):
            self.logged = now
            line = f"{label}: {done:,} of {total:,}" if total > 1 or done else label
            if 0 < done < total:
                left = (now - self.starts[label]) / done * (total - done)
                line += f", about {timedelta(seconds=round(left))} left"
            log([line])
