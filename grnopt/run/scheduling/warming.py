"""While a first run compiles one kernel, an idle core compiles those that come later."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from operator import call
from threading import Thread

from grnopt.engine.cache import BEFORE_COMPILING
from grnopt.run.scheduling.interface import Scheduler
from grnopt.run.scheduling.local import LocalScheduler
from grnopt.run.scheduling.worker import Worker


@contextmanager
def warming(scheduler: Scheduler, *tasks: Callable[[], object]) -> Iterator[None]:
    """If anything within has to be compiled, another process runs these tasks, which fill the cache."""

    def work() -> None:
        # The run meets any fault for itself, and reports it then.
        with closing(Worker()) as worker, suppress(Exception):
            for task in tasks:
                worker.call(call, task)

    if isinstance(scheduler, LocalScheduler) and scheduler.jobs > 1:
        BEFORE_COMPILING.append(Thread(target=work, daemon=True).start)
    try:
        yield
    finally:
        BEFORE_COMPILING.clear()
