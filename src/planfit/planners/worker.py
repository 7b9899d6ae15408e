"""The main loop of a worker process: announce the installed engines, then answer one job after another."""

import os
import queue
import shutil
import threading
import traceback
from contextlib import suppress
from pathlib import Path
from typing import IO

import psutil

from planfit.planners.messages import Answer, Job, receive, send
from planfit.planners.processes import kill_descendants
lazy from planfit.planners import unified


def serve() -> None:
    # Engines print, and their child processes inherit the standard streams, so the messages move out of their way.
    inbox, outbox = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    folder = Path.cwd()

    jobs: queue.SimpleQueue[Job] = queue.SimpleQueue()
    listener = threading.Thread(target=_listen, args=(inbox, jobs, folder), daemon=True)
    listener.start()
    with suppress(BrokenPipeError):
        send(outbox, unified.engines())
        while True:
            job = jobs.get()
            try:
                answer = unified.run(job)
            except Exception as error:
                answer = Answer(None, "INTERNAL_ERROR", "".join(traceback.format_exception_only(error)))
            send(outbox, answer)
    listener.join()


def _listen(inbox: IO[bytes], jobs: queue.SimpleQueue[Job], folder: Path) -> None:
    """The pipe closes when planfit ends, even by being killed, and then no search must go on."""
    try:
        while True:
            jobs.put(receive(inbox))
    finally:
        kill_descendants(psutil.Process())
        shutil.rmtree(folder, ignore_errors=True)
        os._exit(0)
