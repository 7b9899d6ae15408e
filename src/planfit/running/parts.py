"""Makes the parts of a long run wherever the settings say, and keeps those that are finished."""

import time
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from typing import Any

from planfit.errors import PlanfitError
from planfit.progress import note, track
from planfit.running.checkpoints import Checkpoints
from planfit.running.jobs import Outcome, PartFunction, make_part, pack
from planfit.running.settings import Resources, cores, running
lazy from planfit.running import cluster, local

LONG_SECONDS = 3.0
"""About what starting workers costs. A shorter run neither starts them nor is saved."""


def run_parts(
    label: str,
    function: PartFunction,
    shared: Any,
    parts: Sequence[Any],
    basis: Callable[[], Any],
    describe: Callable[[Any], Any] = lambda part: part,
    begin_here: bool = False,
) -> list[Any]:
    """`function(shared, part)` for each part, in order. It must not depend on which other parts were made before it.

    `basis()` and `describe(part)` together give everything that a part's result depends on, so that a saved one is
    used only for the same work. With `begin_here`, even workers that the user asked for start only if the run is long.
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
        left = [number for number in range(len(parts)) if number not in done]
        started, unsaved = time.monotonic(), []
        with closing(_outcomes(function, shared, parts, left, allowed, begin_here)) as outcomes:
            for _ in track(left, label):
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


def _outcomes(
    function: PartFunction, shared: Any, parts: Sequence[Any], numbers: list[int], allowed: Resources, begin_here: bool
) -> Generator[tuple[int, Outcome]]:
    """Makes parts in this process until workers would save time. They then get what has been searched so far."""
    left = set(numbers)
    asked = bool(allowed.scheduler) or (allowed.workers or 1) > 1
    may_spread, started = (asked or allowed.workers is None) and not allowed.within_part, time.monotonic()
    here = replace(allowed, scheduler=None, resume=False, within_part=True)
    for number in numbers:
        spent, made = time.monotonic() - started, len(numbers) - len(left)
        is_long = made and spent >= LONG_SECONDS and spent / made * len(left) >= 2 * LONG_SECONDS
        if may_spread and (len(left) > 1 or allowed.scheduler) and (is_long or (asked and not begin_here)):
            may_spread = False
            for finished, outcome in _spread(function, shared, parts, sorted(left), allowed):
                left.remove(finished)
                yield finished, outcome
        if number in left:
            left.remove(number)
            yield number, make_part(function, shared, parts[number], here)


def _spread(
    function: PartFunction, shared: Any, parts: Sequence[Any], numbers: list[int], allowed: Resources
) -> Iterator[tuple[int, Outcome]]:
    """Where planfit itself chose to use workers and they fail, this ends early and the rest is made here."""
    automatic = not (allowed.scheduler or allowed.workers)
    workers = min(local.affordable_workers() if automatic else cores(), len(numbers))
    if workers == 1 and not allowed.scheduler:
        return
    try:
        job = pack(function, shared, list(parts))
    except Exception as error:
        if not automatic:
            raise PlanfitError(
                f"Your model or function cannot be sent to workers ({error}). Use `workers=1`."
            ) from None
        note(f"Using one core, as your model or function cannot be sent to workers ({error}).")
        return
    if allowed.scheduler:
        yield from cluster.on_cluster(job, numbers, allowed.scheduler)
        return
    try:
        yield from local.on_cores(job, numbers, workers)
    except local.WorkerDiedError:
        if not automatic:
            raise
        note("A worker process died, most likely for lack of memory, so the rest is made one part at a time.")
