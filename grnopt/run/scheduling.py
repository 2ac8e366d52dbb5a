"""Run tasks on this machine's cores."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, TypeAlias

from joblib.externals.loky import get_reusable_executor

#: Called with a stage's label, the number of its tasks that are done, and their total.
Progress: TypeAlias = Callable[[str, int, int], None]

#: A worker process takes a second or two to start, so none is started for work shorter than this.
PATIENCE_SECONDS = 1.0
ONE_BLAS_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")


@dataclass(frozen=True)
class LocalScheduler:
    """The caller's thread starts on the tasks at once, and `jobs - 1` helpers join it."""

    jobs: int
    progress: Progress | None = None

    def map(
        self, task: Callable[[Any], Any], items: Sequence[Any], label: str, *, threads: bool
    ) -> list[Any]:
        results: dict[int, Any] = {}
        waiting, lock, stop = iter(enumerate(items)), threading.Lock(), threading.Event()

        def work(run: Callable[[Any], Any]) -> None:
            try:
                while not stop.is_set():
                    with lock:
                        if self.progress:
                            self.progress(label, len(results), len(items))
                        taken = next(waiting, None)
                    if taken is None:
                        return
                    results[taken[0]] = run(taken[1])
            finally:
                stop.set()

        def work_in_process() -> None:
            if not stop.wait(PATIENCE_SECONDS):
                pool = get_reusable_executor(self.jobs - 1, env=ONE_BLAS_THREAD, timeout=60)
                work(lambda item: pool.submit(task, item).result())

        helpers = min(self.jobs, len(items)) - 1
        with ThreadPoolExecutor(max(helpers, 1)) as team:
            helping = [
                team.submit(work, task) if threads else team.submit(work_in_process) for _ in range(helpers)
            ]
            work(task)
            for helper in helping:
                helper.result()
        if self.progress:
            self.progress(label, len(items), len(items))
        return [results[position] for position in range(len(items))]
