"""A worker process, which answers over its standard streams and ends when its caller does.

In a shared pool, one dead worker fails every task, and nothing tells which of them killed it. One loky pool
for each worker costs more to start and to feed, and outlives a killed caller: see `benchmarks/pools.py`.
"""

import os
import pickle
import subprocess
import sys
import threading
import traceback
from contextlib import suppress
from importlib import import_module
from queue import SimpleQueue
from typing import IO, Any

import cloudpickle

from grnopt.engine.cache import cache_folder
from grnopt.run.scheduling.interface import Task, WorkerLost

ONE_BLAS_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")
ATTEMPTS = 2
# Ctrl-C is the caller's to handle, and what a plugin prints must not get among the answers.
PROGRAM = """
import signal; signal.signal(signal.SIGINT, signal.SIG_IGN)
import gc, os, sys
gc.set_threshold(100_000)
requests, replies = open(os.dup(0), "rb"), open(os.dup(1), "wb")
os.dup2(os.open(os.devnull, os.O_RDONLY), 0); os.dup2(2, 1)
sys.path[:] = sys.argv[2:]
from grnopt.run.scheduling.worker import serve
serve(requests, replies, sys.argv[1].split())
"""


class Unsendable(Exception):
    """A task, an item or an answer cannot pass between the processes, or the worker would not start."""


class Worker:
    """The caller's end. It is `ready` once the process has imported what the caller has of grnopt."""

    def __init__(self) -> None:
        self.ready = threading.Event()
        self.process: subprocess.Popen[bytes] | None = None
        self.task: Task | None = None
        self.greeted = self.cancelled = False

    def start(self) -> None:
        if self.process is None:
            modules = " ".join(name for name in list(sys.modules) if name.startswith("grnopt.engine"))
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-c", PROGRAM, modules, *map(str, sys.path)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=os.environ | ONE_BLAS_THREAD | {"GRNOPT_CACHE": str(cache_folder())},
            )
            threading.Thread(target=self._await_greeting, args=[self.process.stdout], daemon=True).start()

    def call(self, task: Task, item: Any) -> Any:
        """A task is sent once for all its items. If the process dies, a new one tries again."""
        for _ in range(ATTEMPTS):
            request = _packed((None if task is self.task else task, item))
            self.start()
            self.ready.wait()
            if not self.greeted:
                raise Unsendable
            assert self.process and self.process.stdin and self.process.stdout
            try:
                _send(self.process.stdin, request)
                answer, error = _unpacked(_receive(self.process.stdout))
            except (OSError, EOFError):
                if self.cancelled:
                    raise Unsendable from None
                self.close()
                continue
            if error:
                raise error
            self.task = task
            return answer
        return WorkerLost()

    def cancel(self) -> None:
        """From any thread, end the call in progress."""
        self.cancelled = True
        if process := self.process:
            process.kill()

    def close(self) -> None:
        if self.process:
            with suppress(OSError), self.process:
                self.process.kill()
                self.ready.wait()
            self.process, self.task, self.greeted = None, None, False
            self.ready.clear()

    def _await_greeting(self, replies: IO[bytes]) -> None:
        with suppress(EOFError):
            _receive(replies)
            self.greeted = True
        self.ready.set()


def serve(requests: IO[bytes], replies: IO[bytes], modules: list[str]) -> None:
    inbox: SimpleQueue[bytes] = SimpleQueue()

    def listen() -> None:
        # The pipe closes when the caller ends, even by a kill, and even in the midst of a task.
        with suppress(EOFError):
            while True:
                inbox.put(_receive(requests))
        os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    for name in modules:
        import_module(name)
    task, reply = None, b""
    with suppress(BrokenPipeError):
        while True:
            _send(replies, reply)
            try:
                new_task, item = _unpacked(inbox.get())
                task = new_task or task
                assert task is not None
                reply = _packed(_attempt(task, item))
            except Unsendable as error:
                reply = _packed((None, error))
    os._exit(0)


def _attempt(task: Task, item: Any) -> tuple[Any, BaseException | None]:
    try:
        return task(item), None
    except BaseException as error:
        error.add_note(f"In a worker:\n{traceback.format_exc()}")
        return None, error


def _packed(value: Any) -> bytes:
    try:
        return cloudpickle.dumps(value)
    except Exception:
        raise Unsendable from None


def _unpacked(message: bytes) -> Any:
    try:
        return pickle.loads(message)
    except Exception:
        raise Unsendable from None


def _send(stream: IO[bytes], message: bytes) -> None:
    stream.write(len(message).to_bytes(8) + message)
    stream.flush()


def _receive(stream: IO[bytes]) -> bytes:
    header = stream.read(8)
    message = stream.read(int.from_bytes(header))
    if len(header) < 8 or len(message) < int.from_bytes(header):
        raise EOFError
    return message
