"""What every scheduler does."""

import socket
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Protocol, TypeAlias

from grnopt.errors import GrnoptError, PluginError

#: Called with a stage's label, the number of its tasks that are done, and their total.
Progress: TypeAlias = Callable[[str, int, int], None]
Task: TypeAlias = Callable[[Any], Any]
#: Takes an item's position and its answer.
Deliver: TypeAlias = Callable[[int, Any], None]


class WorkerLost(GrnoptError):
    """Delivered as the answer of an item whose worker died each time that it was tried."""

    def __str__(self) -> str:
        return "A worker died each time it tried this task. It may lack memory, or a plugin may have crashed."


def lacking(what: str) -> PluginError:
    """For a worker to raise."""
    return PluginError(
        f"A worker on {socket.gethostname()} lacks {what}. Install it there, and restart the worker."
    )


class Scheduler(Protocol):
    @property
    def jobs(self) -> int:
        """How many tasks can run at once."""

    def run(
        self,
        task: Task,
        items: Sequence[Any],
        deliver: Deliver,
        *,
        threads: bool = False,
        packages: Mapping[str, tuple[str, str]] | None = None,
    ) -> None:
        """Deliver each answer as it comes, one at a time.

        `threads` suits tasks that release the GIL. `packages` gives the package and version of each plugin
        that a worker must have.
        """
