"""Run tasks on this machine's cores, or on a cluster."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

from joblib import cpu_count

from grnopt.errors import InputError
from grnopt.run.scheduling.interface import Progress, Scheduler, WorkerLost
from grnopt.run.scheduling.local import LocalScheduler

__all__ = ["Progress", "Scheduler", "WorkerLost", "scheduled"]


@contextmanager
def scheduled(
    jobs: int | None, cluster: Any, progress: Progress | None, *, isolated: bool = False
) -> Iterator[Scheduler]:
    """A scheduler on the `cluster`, which is an address or a dask Client, or else on this machine."""
    if cluster is None:
        with closing(LocalScheduler(jobs or cpu_count(), isolated=isolated)) as local:
            yield local
        return
    try:
        from grnopt.run.scheduling.cluster import connected
    except ModuleNotFoundError:
        raise InputError('--scheduler needs dask: pip install "grnopt[cluster]".') from None
    with connected(cluster, progress) as remote:
        yield remote
