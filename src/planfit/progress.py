"""Notes and progress. Library code reports them here, and the command line decides how they show."""

import logging
from collections.abc import Callable, Iterable, Sequence
from contextvars import ContextVar
from typing import Any, TypeVar

Item = TypeVar("Item")
Display = Callable[[Sequence[Any], str], Iterable[Any]]

logger = logging.getLogger("planfit")
display: ContextVar[Display] = ContextVar("display", default=lambda items, _label: items)


def note(message: str) -> None:
    """Tell the user of a choice that planfit made for them, or of something that it set aside."""
    logger.warning(message)


def track(items: Sequence[Item], label: str) -> Iterable[Item]:
    return display.get()(items, label)
