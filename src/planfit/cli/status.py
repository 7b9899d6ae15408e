"""Shows what a command is doing once it has run for two seconds: one changing line on a terminal, and few in a log.

A thread of its own shows the stages that the library names, so work that names none, or never pauses, shows too.
"""

import os
import shutil
import sys
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout, suppress
from contextvars import ContextVar
from typing import Any, TextIO

from planfit import progress
from planfit.progress import Stage

QUIET_SECONDS = 1.8
"""Python itself takes the rest of two seconds to start."""
_SECONDS_BETWEEN_FRAMES = 0.2
_SECONDS_BETWEEN_LINES = (8, 20, 30)

_current: ContextVar[_Status | None] = ContextVar("status", default=None)


@contextmanager
def showing_progress() -> Iterator[None]:
    if sys.stderr is None or os.environ.get("PLANFIT_PROGRESS") == "0":
        yield
        return
    status = _Status(sys.stderr)
    with ExitStack() as stack:
        stack.enter_context(_current.set(status))
        stack.enter_context(progress.stages.set(status.stages))
        stack.enter_context(progress.display.set(_counted))
        stack.enter_context(redirect_stderr(_TakingTurns(sys.stderr, status)))
        if sys.stdout is not None:
            stack.enter_context(redirect_stdout(_TakingTurns(sys.stdout, status)))
        stack.callback(status.stop)
        threading.Thread(target=status.keep_showing, daemon=True).start()
        yield


def stop_progress() -> None:
    """For a command that goes on to wait, as a server does."""
    if status := _current.get():
        status.stop()


def status_line(stages: Sequence[Stage], started: float, now: float) -> str:
    """Such as `Fitting: 3 of 10 > Searching: 1,200 states (12 s, about 25 s left)`."""
    shown: dict[str, str] = {}
    for stage in stages:  # work within like work shows once
        shown[stage.label] = shown.get(stage.label) or _count(stage)
    parts = [label + count for label, count in shown.items()] or ["Working"]
    times = _duration(now - started)
    if (outer := next((stage for stage in stages if stage.total), None)) and outer.done:
        left = (outer.advanced - outer.started) / outer.done * (outer.total - outer.done) - (now - outer.advanced)
        times += f", about {_duration(left)} left of {outer.label.split()[0].lower()}" if left >= 5 else ""
    return f"{' > '.join(parts)} ({times})"


def _count(stage: Stage) -> str:
    if stage.total:
        return f": {stage.done:,} of {stage.total:,} {stage.unit}".rstrip()
    return f": {stage.done:,} {stage.unit}" if stage.done else ""


def _duration(seconds: float) -> str:
    return f"{seconds:.0f} s" if seconds < 120 else f"{seconds / 60:.0f} min"


def _counted(items: Sequence[Any], label: str) -> Iterable[Any]:
    with progress.stage(label, total=len(items) if len(items) > 1 else 0) as stage:
        for done, item in enumerate(items):
            stage.reach(done)
            yield item


class _Status:
    def __init__(self, stream: TextIO) -> None:
        self.stages: list[Stage] = []
        self.turn = threading.RLock()
        self.in_mid_line = False
        self._stream, self._is_terminal = stream, stream.isatty() and os.environ.get("TERM") != "dumb"
        self._started, self._stopped, self._width_shown = time.monotonic(), threading.Event(), 0

    def keep_showing(self) -> None:
        pause, pauses = QUIET_SECONDS, iter(_SECONDS_BETWEEN_LINES)
        while not self._stopped.wait(pause):
            with self.turn, suppress(OSError, ValueError):  # a closed stream must not end the work
                if not self.in_mid_line and not self._stopped.is_set():
                    self._show(status_line(self.stages.copy(), self._started, time.monotonic()))
            pause = _SECONDS_BETWEEN_FRAMES if self._is_terminal else next(pauses, pause)

    def _show(self, line: str) -> None:
        if self._is_terminal:
            line = line[: shutil.get_terminal_size().columns - 1]  # a wrapped line could not be erased
            self._stream.write(f"\r{line:<{self._width_shown}}")
            self._width_shown = len(line)
        else:
            self._stream.write(f"{line}\n")
        self._stream.flush()

    def erase(self) -> None:
        if self._width_shown:
            with suppress(OSError):
                self._stream.write(f"\r{'':<{self._width_shown}}\r")
                self._stream.flush()
            self._width_shown = 0

    def stop(self) -> None:
        with self.turn:
            self._stopped.set()
            self.erase()


class _TakingTurns:
    """A stream that clears the status line out of the way of what is written to it."""

    def __init__(self, stream: TextIO, status: _Status) -> None:
        self._stream, self._status = stream, status

    def write(self, text: str) -> int:
        with self._status.turn:
            self._status.erase()
            written = self._stream.write(text)
            if text:
                self._status.in_mid_line = not text.endswith("\n")
            return written

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)
