import os
import subprocess
import sys
import threading
import time
from contextlib import closing

import cloudpickle
import psutil
import pytest

from grnopt import InputError
from grnopt.run.scheduling import WorkerLost, local
from grnopt.run.scheduling.local import LocalScheduler

cloudpickle.register_pickle_by_value(sys.modules[__name__])


def answers(scheduler, task, items, **how):
    found = {}
    scheduler.run(task, items, found.__setitem__, **how)
    return [found[position] for position in range(len(items))]


@pytest.fixture(scope="module")
def isolated():
    with closing(LocalScheduler(1, isolated=True)) as scheduler:
        yield scheduler


def test_short_work_starts_no_process():
    with closing(LocalScheduler(4)) as scheduler:
        assert answers(scheduler, lambda item: (item, os.getpid()), range(9)) == [
            (k, os.getpid()) for k in range(9)
        ]
        assert not any(worker.process for worker in scheduler.workers)


def test_threads_work_at_the_same_time():
    meeting = threading.Barrier(3, timeout=30)
    assert sorted(answers(LocalScheduler(3), lambda _: meeting.wait(), range(3), threads=True)) == [0, 1, 2]


def test_a_worker_joins_a_caller_that_is_busy_with_one_long_task(tmp_path, monkeypatch):
    monkeypatch.setattr(local, "STARTUP_SECONDS", 0.1)

    def meet(item):
        (tmp_path / str(item)).touch()
        limit = time.monotonic() + 120
        while len(os.listdir(tmp_path)) < 2 and time.monotonic() < limit:  # noqa: PTH208
            time.sleep(0.01)
        return os.getpid()

    with closing(LocalScheduler(2)) as scheduler:
        mine, its = answers(scheduler, meet, range(2))
    assert mine == os.getpid() != its
    assert not psutil.pid_exists(its)


def test_what_a_task_prints_does_not_get_among_the_answers(isolated):
    assert answers(isolated, lambda item: print("x" * 100, flush=True) or -item, range(3)) == [0, -1, -2]


def test_what_cannot_be_pickled_is_run_by_the_caller(isolated):
    lock = threading.Lock()
    assert answers(isolated, lambda _: lock and os.getpid(), [1]) == [os.getpid()]
    assert answers(isolated, lambda _: os.getpid(), [1, lock])[1] == os.getpid()
    assert answers(isolated, lambda _: threading.Lock(), [1])[0].acquire()


def test_a_dead_worker_is_replaced_and_a_task_that_always_kills_it_is_given_up(isolated, tmp_path):
    def task(item):
        if item == "always" or (item == "once" and not (tmp_path / item).exists()):
            (tmp_path / item).touch()
            os._exit(1)
        return item

    once, always = answers(isolated, task, ["once", "always"])
    assert once == "once"
    assert isinstance(always, WorkerLost)


def test_an_error_in_a_worker_reaches_the_caller(isolated):
    def refuse(item):
        raise InputError(f"no {item}")

    with pytest.raises(InputError, match="no 7"):
        answers(isolated, refuse, [7])


def test_a_busy_worker_ends_when_its_caller_is_killed():
    program = """
import os, time
from grnopt.run.scheduling.local import LocalScheduler
LocalScheduler(1, isolated=True).run(lambda _: print(os.getpid(), flush=True) or time.sleep(300), [0], print)
"""
    with subprocess.Popen([sys.executable, "-c", program], stderr=subprocess.PIPE) as caller:
        assert int(caller.stderr.readline()) != caller.pid
        caller.kill()
        # The pipe closes only when the worker, which shares it, has gone too.
        assert caller.communicate(timeout=30)[1] == b""
