"""Worker processes that run engines. They outlive a call, because importing unified-planning takes seconds."""

import atexit
import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import psutil

from planfit.errors import UnavailableError
from planfit.planners.engines import Engine
from planfit.planners.messages import Answer, Job, receive, send
from planfit.planners.processes import kill_tree

START_SECONDS = 120.0

# Unlike multiprocessing, this never imports the user's script.
_MAIN = "import json, sys; sys.path[:] = json.loads(sys.argv[1]); from planfit.planners.worker import serve; serve()"


class Worker:
    """A process with a folder of its own, since Fast Downward and SymK write `output.sas` where they run."""

    def __init__(self) -> None:
        self._folder = Path(tempfile.mkdtemp(prefix="planfit-planner-"))
        self._killing = threading.Lock()
        self._expired = False
        settings = {"PYTHONHASHSEED": "0", "TMPDIR": str(self._folder), "OPENBLAS_NUM_THREADS": "1"}
        with (self._folder / "log.txt").open("wb") as log:
            self._process = subprocess.Popen(
                [sys.executable, "-c", _MAIN, json.dumps([str(Path(entry).absolute()) for entry in sys.path])],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                cwd=self._folder,
                env=os.environ | settings,
                # Ctrl-C must reach planfit alone, which can find a worker's children only while the worker lives.
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
            )

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    @cached_property
    def engines(self) -> list[Engine]:
        """The installed engines. The first use waits until the worker is ready."""
        try:
            return self._exchange(None, START_SECONDS)
        except TimeoutError:
            raise UnavailableError(
                f"unified-planning did not start within {START_SECONDS:g} s. Use `planner='builtin'`."
            ) from None

    def run(self, job: Job, seconds: float) -> Answer:
        """Raises TimeoutError, with the worker dead, if the answer takes longer."""
        return self._exchange(job, seconds)

    def kill(self) -> None:
        with self._killing:
            if self.alive:
                with suppress(psutil.NoSuchProcess):
                    kill_tree(psutil.Process(self._process.pid))
                self._process.wait()

    def close(self) -> None:
        self.kill()
        for pipe in (self._process.stdin, self._process.stdout):
            assert pipe
            with suppress(OSError):
                pipe.close()
        shutil.rmtree(self._folder, ignore_errors=True)

    def _expire(self) -> None:
        self._expired = True
        self.kill()

    def _exchange(self, job: Job | None, seconds: float) -> Any:
        assert self._process.stdin and self._process.stdout
        timer = threading.Timer(min(seconds, threading.TIMEOUT_MAX), self._expire)
        timer.start()
        try:
            if job:
                send(self._process.stdin, job)
            answer = receive(self._process.stdout)
        except EOFError, OSError:
            answer = None
        finally:
            timer.cancel()
            timer.join()
        if self._expired:
            raise TimeoutError
        if answer is None:
            self.kill()
            last_words = (self._folder / "log.txt").read_text(errors="replace").strip().splitlines()[-1:]
            cause = last_words[0] if last_words else "it may have run out of memory"
            raise UnavailableError(f"The planner's process died ({cause}). Choose another planner with `planner`.")
        return answer


_idle: list[Worker] = []
_lock = threading.Lock()


@atexit.register
def close_idle_workers() -> None:
    with _lock:
        while _idle:
            _idle.pop().close()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_idle.clear)  # two processes must not talk to one worker


class _BorrowedWorkers:
    """The workers that one call has taken from the pool, so that all can be stopped at once."""

    def __init__(self) -> None:
        self._busy: set[Worker] = set()
        self._stopped = False

    @contextmanager
    def borrow(self) -> Iterator[Worker]:
        with _lock:
            if self._stopped:
                raise CancelledError
            while _idle and not _idle[-1].alive:
                _idle.pop().close()
            worker = _idle.pop() if _idle else Worker()
            self._busy.add(worker)
        try:
            if not worker.engines:
                raise UnavailableError("unified-planning finds no planner. Run: pip install up-pyperplan")
            yield worker
        finally:
            with _lock:
                self._busy.remove(worker)
                if worker.alive:
                    _idle.append(worker)
                else:
                    worker.close()

    def stop(self) -> None:
        with _lock:
            self._stopped = True
            for worker in self._busy:
                worker.kill()


def map_on_workers[Item, Result](
    function: Callable[[Worker, Item], Result], items: Sequence[Item], workers: int
) -> Generator[Result]:
    """The results in order. The first error, or closing the generator, kills the workers that are still busy."""
    borrowed = _BorrowedWorkers()
    errors: list[Exception] = []

    def call(item: Item) -> Result:
        try:
            with borrowed.borrow() as worker:
                return function(worker, item)
        except Exception as error:
            errors.append(error)
            borrowed.stop()
            raise

    threads = ThreadPoolExecutor(workers)
    try:
        for future in [threads.submit(call, item) for item in items]:
            while not wait([future], 0.2).done:  # on Windows, Ctrl-C cannot interrupt one long wait
                pass
            if future.exception():
                raise errors[0]  # the others are its consequences
            yield future.result()
    finally:
        borrowed.stop()
        threads.shutdown(cancel_futures=True)


def installed_engines() -> list[Engine]:
    """Ask unified-planning for its planners, which include those that planfit has never heard of."""
    [engines] = map_on_workers(lambda worker, _: worker.engines, [None], 1)
    return engines
