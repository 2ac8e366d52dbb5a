"""The same tasks on dask.distributed. Only a run that names a scheduler imports this."""

import asyncio
import logging
import pickle
import threading
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from importlib.metadata import entry_points, version
from typing import Any
from uuid import uuid4

import cloudpickle
from distributed import Client, KilledWorker, Security, as_completed, rpc
from distributed.client import FutureCancelledError
from threadpoolctl import threadpool_limits

from grnopt.errors import GrnoptError, InputError, PluginError
from grnopt.run.scheduling.interface import Deliver, Progress, Task, WorkerLost, lacking

CONNECTION_SECONDS = 10
WATCH_SECONDS = 2.0


@contextmanager
def connected(cluster: str | Client, progress: Progress | None) -> Iterator["ClusterScheduler"]:
    """A Client that the user passed in is left open."""
    with nullcontext(cluster) if isinstance(cluster, Client) else _client(cluster, progress) as client:
        ended = threading.Event()
        threading.Thread(target=_watch, args=(client, progress, ended), daemon=True).start()
        try:
            yield ClusterScheduler(client)
        finally:
            ended.set()


def _client(address: Any, progress: Progress | None) -> Client:
    # Given no address, dask would start a cluster of its own.
    if not isinstance(address, str) or not address.strip():
        raise InputError(f"--scheduler is {address!r}. Give an address, as in tcp://127.0.0.1:8786.")
    report, label = progress or (lambda *_: None), f"Connecting to {address}"
    report(label, 0, 1)
    try:
        # The caller's thread may run an event loop already, as a notebook's does.
        with ThreadPoolExecutor(1) as thread:
            thread.submit(asyncio.run, asyncio.wait_for(_greet(address), CONNECTION_SECONDS)).result()
        client = Client(address, timeout=CONNECTION_SECONDS, set_as_default=False)
    except Exception as error:  # Whatever else listens there may answer anything.
        why = f"no answer in {CONNECTION_SECONDS:g} s" if isinstance(error, TimeoutError) else error
        raise InputError(
            f"Cannot reach a dask scheduler at {address} ({why}). Give the address that "
            "`dask scheduler` printed, or leave out --scheduler."
        ) from None
    report(label, 1, 1)
    return client


async def _greet(address: str) -> None:
    """A Client's own timeout ends at the connection, so it waits for ever on a silent port."""
    async with rpc(address, connection_args=Security().get_connection_args("client")) as peer:
        if (kind := (await peer.identity())["type"]) in ("Worker", "Nanny"):
            raise OSError(f"a {kind} answered")


def _watch(client: Client, progress: Progress | None, ended: threading.Event) -> None:
    """Say so whenever the cluster has no worker. Tasks still go to it, as it may grow on demand."""
    label, waiting = f"Waiting for a worker: start one with `dask worker {client.scheduler.address}`", False
    # A lost scheduler is reported by the tasks that wait for it.
    with suppress(Exception):
        while not ended.is_set():
            waited, waiting = waiting, not client.nthreads()
            if progress and (waiting or waited):
                progress(label, int(not waiting), 1)
            elif waiting and not waited:
                logging.getLogger("grnopt").warning(label)
            ended.wait(WATCH_SECONDS)


@dataclass(frozen=True)
class ClusterScheduler:
    client: Client

    @property
    def jobs(self) -> int:
        return max(sum(self.client.nthreads().values()), 1)

    def run(
        self,
        task: Task,
        items: Sequence[Any],
        deliver: Deliver,
        *,
        threads: bool = False,
        packages: Mapping[str, tuple[str, str]] | None = None,
    ) -> None:
        if not items:
            return
        # All travels as bytes, so the scheduler needs no plugin. It holds the task, which would die with
        # its worker if it were scattered.
        name, needs = uuid4().hex, (version("grnopt"), dict(packages or {}))
        shared = self.client.submit(_Parcel, _packed(task), *needs, key=f"grnopt-task-{name}")
        futures: list[Any] = self.client.map(
            _answer,
            [_packed(item) for item in items],
            [shared] * len(items),
            key=[("grnopt-" + name, position) for position in range(len(items))],
        )
        waiting = {future.key: position for position, future in enumerate(futures)}
        try:
            for batch in as_completed(futures, loop=self.client.loop).batches():
                done = [future for future in batch if future.status == "finished"]
                for future, answer in zip(done, self.client.gather(done), strict=True):
                    deliver(waiting.pop(future.key), pickle.loads(answer))
                for future in batch:
                    if future.key in waiting:
                        deliver(waiting.pop(future.key), _late(future))
                    future.release()
        except FutureCancelledError:
            raise GrnoptError(
                "The dask scheduler was lost. Start it and run the same command again, to carry on."
            ) from None
        finally:
            for future in [shared, *futures]:
                future.release()


def _packed(value: Any) -> bytes:
    try:
        return cloudpickle.dumps(value)
    except (TypeError, pickle.PicklingError) as error:
        raise PluginError(f"A part cannot be sent to the cluster: {error}. Run it locally.") from None


def _late(future: Any) -> Any:
    """The answer of a task that failed, or whose worker died before the answer was fetched."""
    try:
        return pickle.loads(future.result())
    except KilledWorker:
        return WorkerLost()


class _Parcel:
    """A task, which each worker opens once."""

    def __init__(self, packed: bytes, grnopt: str, packages: Mapping[str, tuple[str, str]]) -> None:
        self.packed, self.grnopt, self.packages = packed, grnopt, packages
        self.task: Task | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return _Parcel, (self.packed, self.grnopt, self.packages)

    def opened(self) -> Task:
        if self.task is None:
            _require(self.grnopt, self.packages)
            self.task = _unpacked(self.packed)
            threadpool_limits(1)
        return self.task


def _answer(item: bytes, parcel: _Parcel) -> bytes:
    return cloudpickle.dumps(parcel.opened()(_unpacked(item)))


def _require(grnopt: str, packages: Mapping[str, tuple[str, str]]) -> None:
    """Another version could give other answers, so it counts as missing."""
    if version("grnopt") != grnopt:
        raise lacking(f"grnopt {grnopt} (it has {version('grnopt')})")
    here = {entry.name: entry.dist and entry.dist.version for entry in entry_points(group="grnopt")}
    for plugin, (package, wanted) in packages.items():
        if here.get(plugin) != wanted:
            found = f"; it has {here[plugin]}" if plugin in here else ""
            raise lacking(f'the plugin "{plugin}" (package {package} {wanted}{found})')


def _unpacked(packed: bytes) -> Any:
    try:
        return pickle.loads(packed)
    except ModuleNotFoundError as error:
        raise lacking(f'the module "{error.name}"') from None
