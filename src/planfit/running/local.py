"""Parts on this machine's cores, in loky's worker processes."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from queue import SimpleQueue
from typing import Any

import loky
import psutil

from planfit.errors import PlanfitError
from planfit.running.backlog import Backlog
from planfit.running.jobs import Outcome, PackedJob, make_packed_parts

_GROWTH = 2
"""A worker is expected to need up to this many times the memory that this process holds."""
_IDLE_SECONDS = 20
_ENVIRONMENT = {
    **{f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL", "BLIS", "NUMEXPR")},
    "VECLIB_MAXIMUM_THREADS": "1",
    "LOKY_MAX_MEMORY_LEAK_SIZE": "1e15",  # it would take a worker's searches for a leak, and start another
}


class WorkerDiedError(PlanfitError):
    pass


def affordable_workers(bytes_each: int) -> int:
    each = max(bytes_each, _GROWTH * psutil.Process().memory_info().rss)
    return max(1, min(loky.cpu_count(), psutil.virtual_memory().available // each))


class Finished:
    """The outcomes that workers have sent, with their parts' numbers."""

    def __init__(self) -> None:
        self.queue: SimpleQueue[tuple[int, Outcome] | BaseException] = SimpleQueue()

    def wait_for_one(self) -> tuple[int, Outcome]:
        if isinstance(found := self.queue.get(), loky.BrokenProcessPool):
            raise WorkerDiedError(
                "A worker process died, most likely for lack of memory. Run the same again with fewer `workers`."
            ) from None
        if isinstance(found, BaseException):
            raise found
        return found


@contextmanager
def on_cores(job: PackedJob, backlog: Backlog, workers: int) -> Iterator[Finished]:
    """During the block, workers take parts from the backlog. If it fails, they are ended."""
    # Ctrl-C reaches every process of the terminal. This one alone answers it, by ending the others.
    ignoring_ctrl_c: dict[str, Any] = {"initializer": signal.signal, "initargs": (signal.SIGINT, signal.SIG_IGN)}
    pool = loky.get_reusable_executor(workers, timeout=_IDLE_SECONDS, env=_ENVIRONMENT, **ignoring_ctrl_c)
    finished, batch = Finished(), max(1, len(backlog) // (100 * workers))

    def feed(worker: int) -> None:
        """One batch at a time, so the next goes to the process that has just become free."""
        try:
            pool.submit(make_packed_parts, [], *job).result()  # it takes no part until it has started and unpacked
            while numbers := backlog.take(worker, batch):
                for outcome in pool.submit(make_packed_parts, numbers, *job).result():
                    finished.queue.put(outcome)
        except BaseException as error:
            finished.queue.put(error)

    try:
        for worker in range(workers):
            threading.Thread(target=feed, args=[worker], daemon=True).start()
        yield finished
    except BaseException:
        backlog.clear()
        pool.shutdown(kill_workers=True)
        raise
