"""Notes and progress. Library code reports them here, and the command line decides how they show."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

type Display = Callable[[Sequence[Any], str], Iterable[Any]]

logger = logging.getLogger("planfit")
display: ContextVar[Display] = ContextVar("display", default=lambda items, _label: items)
rewording: ContextVar[Callable[[str], str]] = ContextVar("rewording", default=str)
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


def track[Item](items: Sequence[Item], label: str) -> Iterable[Item]:
    return display.get()(items, label)
