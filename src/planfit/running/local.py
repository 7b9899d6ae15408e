"""Parts on this machine's cores, through joblib."""

import signal
import warnings
from collections.abc import Iterator, Sequence
from contextlib import closing

import joblib
import psutil
from joblib.externals.loky.process_executor import BrokenProcessPool

from planfit.errors import PlanfitError
from planfit.running.jobs import Outcome, PackedJob, make_packed_part

_GROWTH = 2
"""A worker is expected to need up to this many times the memory that this process holds."""


class WorkerDiedError(PlanfitError):
    pass


def affordable_workers() -> int:
    each = _GROWTH * psutil.Process().memory_info().rss
    return max(1, min(joblib.cpu_count(), psutil.virtual_memory().available // each))


def on_cores(job: PackedJob, numbers: Sequence[int], workers: int) -> Iterator[tuple[int, Outcome]]:
    # Ctrl-C reaches every process of the terminal. This one alone answers it, by ending the others.
    ignoring_ctrl_c = {"initializer": signal.signal, "initargs": (signal.SIGINT, signal.SIG_IGN)}
    try:
        with joblib.parallel_config("loky", inner_max_num_threads=1, idle_worker_timeout=20, **ignoring_ctrl_c):
            # Parts differ a thousandfold in length, so batches sized by the last few would leave cores idle.
            size = max(1, len(numbers) // (100 * workers))
            pool = joblib.Parallel(workers, return_as="generator_unordered", batch_size=size)
            outcomes = pool(joblib.delayed(make_packed_part)(number, job.name, job.content) for number in numbers)
        with warnings.catch_warnings(), closing(outcomes):
            warnings.filterwarnings("ignore", ".*adjusting the input task iterator")  # said of any early stop
            warnings.filterwarnings("ignore", "A worker stopped while")  # loky replaces one whose memory has grown
            for outcome in outcomes:  # noqa: UP028
                yield outcome
    except BrokenProcessPool:
        raise WorkerDiedError(
            "A worker process died, most likely for lack of memory. Run the same again with fewer `workers`."
        ) from None
