"""This machine's cores."""

import sys
import threading
import time
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext, suppress
from typing import Any

from grnopt.run.scheduling.interface import Deliver, Task
from grnopt.run.scheduling.worker import Unsendable, Worker

#: About how long a worker process takes to start. None is started for less work than this.
STARTUP_SECONDS = 2.0
#: While the caller computes, a thread that feeds a worker waits this long for the GIL, and not 5 ms.
SWITCH_SECONDS = 2e-4


class LocalScheduler:
    """The caller's thread starts on the tasks at once, and `jobs - 1` threads or processes join it.

    If `isolated`, the tasks run in `jobs` processes, so that none can bring the caller down.
    """

    def __init__(self, jobs: int, *, isolated: bool = False) -> None:
        self.jobs, self.isolated = jobs, isolated
        self.workers = [Worker() for _ in range(jobs if isolated else jobs - 1)]
        self.seconds_so_far = 0.0

    def run(
        self,
        task: Task,
        items: Sequence[Any],
        deliver: Deliver,
        *,
        threads: bool = False,
        packages: Any = None,
    ) -> None:
        queue = _Queue(items, deliver)
        workers = self.workers[: max(len(items) - (not self.isolated), 0)]
        switching = nullcontext() if threads or self.isolated or not workers else _quick_switches()
        with switching, ThreadPoolExecutor(max(len(workers), 1)) as team:
            try:
                lanes = [
                    team.submit(queue.work, task) if threads else team.submit(self._feed, worker, task, queue)
                    for worker in workers
                ]
                if not self.isolated:
                    queue.work(task)
                for lane in lanes:
                    lane.result()
            except BaseException:
                queue.abandon()
                for worker in workers:
                    worker.cancel()
                raise
        # What cannot be sent to a worker, such as a part that holds an open file, is run here.
        queue.work(task)
        self.seconds_so_far += 0 if threads else time.monotonic() - queue.began

    def close(self) -> None:
        for worker in self.workers:
            worker.close()

    def _feed(self, worker: Worker, task: Task, queue: "_Queue") -> None:
        while not worker.ready.is_set():
            if self.isolated or self._worth_a_worker(queue):
                worker.start()
            if queue.emptied.wait(0.02):
                return
        with suppress(Unsendable):
            queue.work(lambda item: worker.call(task, item))

    def _worth_a_worker(self, queue: "_Queue") -> bool:
        spent = time.monotonic() - queue.began
        ahead = spent / max(queue.done, 1) * len(queue.waiting)
        return min(2 * spent, ahead) + self.seconds_so_far > STARTUP_SECONDS


class _Queue:
    """The items of one stage, which several threads work through."""

    def __init__(self, items: Sequence[Any], deliver: Deliver) -> None:
        self.waiting, self.deliver, self.done = deque(enumerate(items)), deliver, 0
        self.lock, self.emptied, self.began = threading.Lock(), threading.Event(), time.monotonic()

    def work(self, task: Task) -> None:
        while taken := self._take():
            try:
                answer = task(taken[1])
                with self.lock:
                    self.done += 1
                    self.deliver(taken[0], answer)
            except Unsendable:
                self.waiting.append(taken)
                raise
            except BaseException:
                self.abandon()
                raise

    def abandon(self) -> None:
        self.waiting.clear()
        self.emptied.set()

    def _take(self) -> tuple[int, Any] | None:
        try:
            return self.waiting.popleft()
        except IndexError:
            self.emptied.set()
            return None


@contextmanager
def _quick_switches() -> Iterator[None]:
    usual = sys.getswitchinterval()
    sys.setswitchinterval(SWITCH_SECONDS)
    try:
        yield
    finally:
        sys.setswitchinterval(usual)
