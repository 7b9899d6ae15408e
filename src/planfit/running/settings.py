"""Where the parts of a run are made. The settings hold for all work within the block that gives them."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace

lazy from loky import cpu_count

from planfit.errors import PlanfitError
from planfit.running.checkpoints import Checkpoints

MAX_WORKERS = 1_000


@dataclass(frozen=True)
class Resources:
    workers: int | None = None
    """None means all cores, where that pays."""
    scheduler: str | None = None
    resume: bool = True
    within_part: bool = False
    """Work inside a part is not spread again."""
    checkpoints: list[Checkpoints] = field(default_factory=list)
    """Kept until the outermost block ends, so that a stop in a later stage does not lose an earlier one."""


IN_WORKER = Resources(workers=1, resume=False, within_part=True)
"""For the inside of a part that a worker makes."""

resources: ContextVar[Resources | None] = ContextVar("resources", default=None)


@contextmanager
def running(workers: int | None = None, scheduler: str | None = None, resume: bool = True) -> Iterator[Resources]:
    """What is not given here comes from the block around this one."""
    if workers is not None and not (isinstance(workers, int) and 1 <= workers <= MAX_WORKERS):
        raise PlanfitError(f"`workers` must be a whole number from 1 to {MAX_WORKERS:,}. Leave it out for all cores.")
    outer, base = resources.get(), current()
    inner = replace(
        base, workers=workers or base.workers, scheduler=scheduler or base.scheduler, resume=resume and base.resume
    )
    token = resources.set(inner)
    try:
        yield inner
    except KeyboardInterrupt:
        if outer is None:
            Checkpoints.announce(inner.checkpoints)
        raise
    finally:
        resources.reset(token)
    if outer is None:
        for checkpoints in inner.checkpoints:
            checkpoints.discard()


def current() -> Resources:
    return resources.get() or Resources()


def cores() -> int:
    """How many threads or processes the current work may use."""
    return current().workers or cpu_count()
