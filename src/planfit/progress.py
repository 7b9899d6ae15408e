"""Notes and progress. Library code reports them here, and the command line decides how they show."""

import logging
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

type Display = Callable[[Sequence[Any], str], Iterable[Any]]

logger = logging.getLogger("planfit")
display: ContextVar[Display] = ContextVar("display", default=lambda items, _label: items)
rewording: ContextVar[Callable[[str], str]] = ContextVar("rewording", default=str)
stages: ContextVar[list[Stage] | None] = ContextVar("stages", default=None)
"""What is under way, outermost first, if anyone is watching."""
_collected: ContextVar[list[str] | None] = ContextVar("collected", default=None)


def note(message: str) -> None:
    """Tell the user of a choice that planfit made for them, or of something that it set aside."""
    if (collected := _collected.get()) is None:
        logger.warning(message)
    else:
        collected.append(message)


def as_shown(message: str) -> str:
    """A message as its reader should see it. The command line turns the names of arguments into flags."""
    return rewording.get()(message)


@contextmanager
def collecting_notes() -> Iterator[list[str]]:
    """Hold back the block's notes, to be passed on with its result. If it fails they are given at once."""
    notes: list[str] = []
    token = _collected.set(notes)
    try:
        try:
            yield notes
        finally:
            _collected.reset(token)
    except Exception:
        for message in notes:
            note(message)
        raise


@dataclass(eq=False)
class Stage:
    label: str
    unit: str = ""
    total: int = 0
    """0 if it is not known."""
    done: int = 0
    started: float = field(default_factory=time.monotonic)
    advanced: float = 0.0

    def reach(self, done: int) -> None:
        self.done, self.advanced = done, time.monotonic()


@contextmanager
def stage(label: str, unit: str = "", total: int = 0) -> Iterator[Stage]:
    """Name the work of a block, or of a function that it decorates."""
    under_way, new = stages.get(), Stage(label, unit, total)
    under_way = [] if under_way is None else under_way
    under_way.append(new)
    try:
        yield new
    finally:
        under_way.remove(new)


def track[Item](items: Sequence[Item], label: str) -> Iterable[Item]:
    return display.get()(items, label)
