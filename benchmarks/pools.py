"""Our worker process beside loky's, doing the same jobs.

loky gets an executor of one process, since a death in a shared pool fails every task, whichever caused it.
Times are CPU times, summed over the caller and all that it started.
"""

import os
import subprocess
import sys
import time
from contextlib import suppress

import psutil

TASKS = 3000


def ours():
    from grnopt.run.scheduling.worker import Worker

    return Worker().call


def loky():
    from joblib.externals.loky import ProcessPoolExecutor

    executor = ProcessPoolExecutor(1, initializer=__import__, initargs=["grnopt.run.scheduling.worker"])
    return lambda task, item: executor.submit(task, item).result()


def cpu_seconds():
    return sum(sum(each.cpu_times()[:2]) for each in [psutil.Process(), *psutil.Process().children(True)])


def caller(name):
    import grnopt.run.scheduling  # noqa: F401

    began = cpu_seconds()
    (call := globals()[name]())(abs, 0)
    time.sleep(2)
    started = cpu_seconds()
    for item in range(TASKS):
        call(abs, item)
    each, helpers = (cpu_seconds() - started) / TASKS, psutil.Process().children(True)
    memory = sum(helper.memory_info().rss for helper in helpers) / 1e6
    print(f"{name}: start {started - began:.2f} s, a task {each * 1e3:.2f} ms,", end=" ")
    print(f"{len(helpers)} processes of {memory:.0f} MB in all", flush=True)
    call(time.sleep, 60)


def measure(name):
    with subprocess.Popen([sys.executable, __file__, name], stdout=subprocess.PIPE, text=True) as process:
        print(process.stdout.readline().strip(), end="; ")
        time.sleep(1)
        helpers = psutil.Process(process.pid).children(True)
        process.kill()
    time.sleep(3)
    left = 0
    for helper in helpers:
        with suppress(psutil.NoSuchProcess):
            left += helper.status() != psutil.STATUS_ZOMBIE
            # loky's trackers ignore this, and tidy up once the worker has gone.
            helper.terminate()
    print(f"{left} still run 3 s after the caller is killed")


if __name__ == "__main__":
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    if sys.argv[1:]:
        caller(sys.argv[1])
    else:
        for name in ("ours", "loky"):
            measure(name)
