"""The terminal. Users' text is shown as it is, never read as markup or control codes."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.console import Console


def console(*, stderr: bool = False) -> "Console":
    from rich.console import Console

    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def printable(text: object) -> str:
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", lambda match: repr(match[0])[1:-1], str(text))


def show(text: str = "", style: str | None = None) -> None:
    console().print(printable(text), style=style, soft_wrap=True)


def show_error(text: str) -> None:
    console(stderr=True).print(f"Error: {printable(text)}", style="red", soft_wrap=True)


def show_table(columns: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    from rich.table import Column, Table

    table = Table(*(Column(name, overflow="fold") for name in columns), box=None)
    for row in rows:
        table.add_row(*map(printable, row))
    console().print(table)


@contextmanager
def progress_bars() -> Iterator[Callable[[str, int, int], None]]:
    """A bar, with the time left, for each stage that reports to the function that this yields."""
    from rich import progress

    columns = (progress.TextColumn("{task.description}", markup=False), progress.BarColumn())
    counts = (progress.MofNCompleteColumn(), progress.TimeRemainingColumn())
    terminal = console(stderr=True)
    with progress.Progress(
        *columns, *counts, console=terminal, transient=True, disable=not terminal.is_terminal
    ) as bars:
        stages: dict[str, progress.TaskID] = {}

        def report(label: str, done: int, total: int) -> None:
            if label not in stages:
                stages[label] = bars.add_task(printable(label))
            if done == 0:
                bars.reset(stages[label])
            bars.update(stages[label], completed=done, total=total)

        yield report
