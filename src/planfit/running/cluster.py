"""Parts on a Dask cluster.

This uses Dask's client, as joblib's Dask backend waits for ever once a part has failed outside its own code, and
makes the parts locally while the cluster has only one worker.
"""

import importlib
import logging
import warnings
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from typing import Any

lazy import distributed

from planfit.errors import PlanfitError, how_to_install
from planfit.progress import note
from planfit.running.fingerprints import code_fingerprint
from planfit.running.jobs import Outcome, PackedJob

CONNECT_SECONDS = 15

_CERTIFICATE = (
    "Set DASK_DISTRIBUTED__COMM__TLS__CA_FILE and DASK_DISTRIBUTED__COMM__TLS__CLIENT__CERT to the cluster's files."
)
_AGAIN = "Then run the same again: finished parts are kept."


def on_cluster(job: PackedJob, numbers: Sequence[int], scheduler: str) -> Iterator[tuple[int, Outcome]]:
    with _connect(scheduler) as client, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        if not client.nthreads():
            note(f"The scheduler at {scheduler} has no workers yet. Waiting for one.")
        # As a task's result the job is sent once, and can be made again. Scattered, it would die with its worker.
        content = client.submit(bytes, job.content, key=f"planfit-job-{job.name}")
        task = _task(code_fingerprint(), job.name)
        try:
            futures = client.map(task, numbers, content=content, key=[f"planfit-{job.name}-{n}" for n in numbers])
            for future in distributed.as_completed(futures, loop=client.loop):
                outcome = future.result()
                if isinstance(outcome, str):
                    raise PlanfitError(f"A worker of {scheduler} {outcome}. Install the same one on each. {_AGAIN}")
                yield outcome
        except distributed.KilledWorker:
            raise PlanfitError(f"Several workers died on the same part. Give each more memory. {_AGAIN}") from None
        except CancelledError, OSError:
            raise PlanfitError(f"Lost the scheduler at {scheduler}. Start it again. {_AGAIN}") from None


def _connect(scheduler: str) -> Any:
    try:
        importlib.import_module("distributed")
    except ImportError:
        raise PlanfitError(f"`scheduler` needs Dask. {how_to_install('cluster')}") from None
    logging.getLogger("distributed").setLevel(logging.CRITICAL)  # what matters of it is raised as an error
    place = {"scheduler_file" if scheduler.endswith(".json") else "address": scheduler}
    try:
        return distributed.Client(**place, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, RuntimeError, TypeError, ValueError) as error:
        raise PlanfitError(f"Cannot reach a Dask scheduler at {scheduler}{_cause_and_cure(error)}") from None


def _cause_and_cure(error: Exception) -> str:
    if "ssl_context" in str(error):  # Dask's only sign that the address asks for TLS and the client has none
        return f": it asks for a certificate, and none is set. {_CERTIFICATE}"
    return f" ({error}). Give the address that `dask scheduler` prints. If that begins with tls://: {_CERTIFICATE}"


def _task(code: str, name: str) -> Any:
    """A closure, which travels by value and so can run on a worker that has no planfit."""

    def planfit_part(number: int, content: bytes) -> Any:
        try:
            from planfit.running import fingerprints, jobs
        except ImportError:
            return "has no planfit, or an older one"
        same = fingerprints.code_fingerprint() == code
        return jobs.make_packed_parts([number], name, content)[0] if same else "has another version of planfit"

    return planfit_part
