"""Parts on a Dask cluster.

This uses Dask's client, as joblib's Dask backend waits for ever once a part has failed outside its own code, and
makes the parts locally while the cluster has only one worker.
"""

import logging
import warnings
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from typing import Any

from planfit.errors import PlanfitError, how_to_install
from planfit.progress import note
from planfit.running.fingerprints import code_fingerprint
from planfit.running.shipping import Cargo, Outcome

CONNECT_SECONDS = 15

_AGAIN = "Then run the same again: finished parts are kept."


def on_cluster(cargo: Cargo, numbers: Sequence[int], scheduler: str) -> Iterator[tuple[int, Outcome]]:
    with _connect(scheduler) as client, warnings.catch_warnings():
        from distributed import KilledWorker, as_completed

        warnings.filterwarnings("ignore", "Sending large graph")
        if not client.nthreads():
            note(f"The scheduler at {scheduler} has no workers yet. Waiting for one.")
        # As a task's result the cargo is sent once, and can be made again. Scattered, it would die with its worker.
        content = client.submit(bytes, cargo.content, key=f"planfit-cargo-{cargo.name}")
        task = _task(code_fingerprint(), cargo.name)
        try:
            futures = client.map(task, numbers, content=content, key=[f"planfit-{cargo.name}-{n}" for n in numbers])
            for future in as_completed(futures, loop=client.loop):
                outcome = future.result()
                if isinstance(outcome, str):
                    raise PlanfitError(f"A worker of {scheduler} {outcome}. Install the same one on each. {_AGAIN}")
                yield outcome
        except KilledWorker:
            raise PlanfitError(f"Several workers died on the same part. Give each more memory. {_AGAIN}") from None
        except CancelledError, OSError:
            raise PlanfitError(f"Lost the scheduler at {scheduler}. Start it again. {_AGAIN}") from None


def _connect(scheduler: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise PlanfitError(f"`scheduler` needs Dask. {how_to_install('cluster')}") from None
    logging.getLogger("distributed").setLevel(logging.CRITICAL)  # what matters of it is raised as an error
    place = {"scheduler_file" if scheduler.endswith(".json") else "address": scheduler}
    try:
        return Client(**place, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, RuntimeError, TypeError, ValueError) as error:
        raise PlanfitError(
            f"Cannot reach a Dask scheduler at {scheduler} ({error}). Give the address that `dask scheduler` prints."
        ) from None


def _task(code: str, name: str) -> Any:
    """A closure, which travels by value and so can run on a worker that has no planfit."""

    def planfit_part(number: int, content: bytes) -> Any:
        try:
            from planfit.running import fingerprints, shipping
        except ImportError:
            return "has no planfit, or an older one"
        same = fingerprints.code_fingerprint() == code
        return shipping.make_part(number, name, content) if same else "has another version of planfit"

    return planfit_part
