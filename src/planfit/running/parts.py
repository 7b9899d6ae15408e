"""Makes the parts of a long run wherever the settings say, and keeps those that are finished."""

import time
from collections.abc import Callable, Generator, Hashable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import Any, NamedTuple

from planfit.errors import PlanfitError
from planfit.progress import note, track
from planfit.running.backlog import Backlog
from planfit.running.checkpoints import Checkpoints
from planfit.running.jobs import Outcome, PackedJob, PartFunction, make_part, pack
from planfit.running.settings import Resources, cores, running
lazy from planfit.running import cluster, local

LONG_SECONDS = 3.0
"""About what starting workers costs. A shorter run neither starts them nor is saved."""


class Start(Enum):
    """When workers start."""

    AT_ONCE = auto()
    """For a run that is known to be long."""
    IF_LONG_OR_ASKED = auto()
    IF_LONG = auto()


class Spreading(NamedTuple):
    start: Start = Start.IF_LONG_OR_ASKED
    bytes_each: int = 0
    """What a worker is expected to need. Until this process has made a part, its own memory does not tell that."""


_AS_NEEDED = Spreading()


def run_parts(
    label: str,
    function: PartFunction,
    shared: Any,
    parts: Sequence[Any],
    basis: Callable[[], Any],
    describe: Callable[[Any], Any] = lambda part: part,
    *,
    kind: Callable[[Any], Hashable] = lambda _: None,
    spreading: Spreading = _AS_NEEDED,
    meanwhile: Callable[[], Any] = lambda: None,
) -> list[Any]:
    """`function(shared, part)` for each part, in order. It must not depend on which other parts were made before it.

    `basis()` and `describe(part)` together give everything that a part's result depends on, so that a saved one is
    used only for the same work. Parts of one `kind` are best made by one process. `meanwhile` is other work for this
    process, which is called only if workers start on this machine.
    """
    with running() as allowed:
        checkpoints, done = None, {}
        if allowed.resume:
            checkpoints = Checkpoints(label, basis, lambda number: describe(parts[number]))
            allowed.checkpoints.append(checkpoints)
            if done := checkpoints.load(len(parts)):
                note(f"{label}: {len(done):,} of {len(parts):,} parts were finished by a run that stopped.")
        for outcome in done.values():
            _give_notes(outcome)
        left = {number: kind(part) for number, part in enumerate(parts) if number not in done}
        started, unsaved = time.monotonic(), []
        with closing(_Run(function, shared, parts, left, allowed, spreading, meanwhile).outcomes()) as outcomes:
            for _ in track(list(left), label):
                number, done[number] = next(outcomes)
                _give_notes(done[number])
                if not isinstance(done[number].result, Exception):  # its cause may be gone next time
                    unsaved.append(number)
                while checkpoints and unsaved and time.monotonic() - started >= LONG_SECONDS:
                    checkpoints.save(unsaved[-1], done[unsaved.pop()])
            next(outcomes, None)
        return [done[number].result for number in range(len(parts))]


def _give_notes(outcome: Outcome) -> None:
    for message in outcome.notes:
        note(message)


@dataclass
class _Run:
    function: PartFunction
    shared: Any
    parts: Sequence[Any]
    left: dict[int, Hashable]
    """The kind of each unfinished part, by its number."""
    allowed: Resources
    spreading: Spreading
    meanwhile: Callable[[], Any]

    def outcomes(self) -> Generator[tuple[int, Outcome]]:
        """Makes parts in this process until workers would save time. They then get what has been searched so far."""
        allowed, numbers, started = self.allowed, list(self.left), time.monotonic()
        asked = bool(allowed.scheduler) or (allowed.workers or 1) > 1
        may_spread = (asked or allowed.workers is None) and not allowed.within_part
        at_once = self.spreading.start is Start.AT_ONCE or (asked and self.spreading.start is Start.IF_LONG_OR_ASKED)
        for number in numbers:
            spent, made = time.monotonic() - started, len(numbers) - len(self.left)
            is_long = made and spent >= LONG_SECONDS and spent / made * len(self.left) >= 2 * LONG_SECONDS
            if may_spread and (len(self.left) > 1 or allowed.scheduler) and (is_long or at_once):
                may_spread = False
                with closing(self._spread(automatic=not asked)) as outcomes:
                    for finished, outcome in outcomes:
                        del self.left[finished]
                        yield finished, outcome
            if number in self.left:
                del self.left[number]
                yield self._make(number, allowed.workers)

    def _make(self, number: int, cores: int | None) -> tuple[int, Outcome]:
        here = replace(self.allowed, workers=cores, scheduler=None, resume=False, within_part=True)
        return number, make_part(self.function, self.shared, self.parts[number], here)

    def _spread(self, automatic: bool) -> Generator[tuple[int, Outcome]]:
        """Where planfit itself chose to use workers and they fail, this ends early and the rest is made here."""
        processes = min(local.affordable_workers(self.spreading.bytes_each) if automatic else cores(), len(self.left))
        if processes == 1 and not self.allowed.scheduler:
            return
        try:
            job = pack(self.function, self.shared, list(self.parts))
        except Exception as error:
            if not automatic:
                raise PlanfitError(
                    f"Your model or function cannot be sent to workers ({error}). Use `workers=1`."
                ) from None
            note(f"Using one core, as your model or function cannot be sent to workers ({error}).")
            return
        if self.allowed.scheduler:
            yield from cluster.on_cluster(job, list(self.left), self.allowed.scheduler)
            return
        try:
            yield from self._on_cores(job, processes, takes_part=automatic)
        except local.WorkerDiedError:
            if not automatic:
                raise
            note("A worker process died, most likely for lack of memory, so the rest is made one part at a time.")

    def _on_cores(self, job: PackedJob, processes: int, takes_part: bool) -> Iterator[tuple[int, Outcome]]:
        """If this process `takes_part`, it counts as one of them. It makes the first part, as it has searched most."""
        backlog = Backlog(self.left)
        taken = backlog.take("here") if takes_part else []
        with local.on_cores(job, backlog, processes - takes_part) as finished:
            self.meanwhile()
            while self.left:
                if taken or (takes_part and finished.queue.empty() and (taken := backlog.take("here"))):
                    yield self._make(taken.pop(), cores=1 if backlog else None)
                else:
                    yield finished.wait_for_one()
