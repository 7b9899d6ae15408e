"""Plays a log's inputs through the grounded tasks, which turns them into steps and accounts for every row.

A visit is one person's stay at one task. It holds one trial, or one for each attempt.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from planfit.environments.pddl import TaskSet
from planfit.errors import PlanfitError
from planfit.importers.logs import Log

# What a row is. The words are those of the summary; an importer may add its own for rows that are only counted.
INPUT = "inputs"
ACTION = "actions"
IDLE = "clicks or keys that move nothing"
OUTSIDE = "clicks or keys outside a trial"
SHOWN = "starts of trials"
RESTART = "restarts"
GAVE_UP = "give-ups"
TIMED_OUT = "timeouts"
END = "ends of trials"
PRACTICE = "practice"
INVALID = "rows of invalid trials"

OUTCOMES = {RESTART: "restarted", GAVE_UP: "gave-up", TIMED_OUT: "timed-out", END: ""}
PLAYED = {INPUT, SHOWN, *OUTCOMES}

ReadMove = Callable[[str, int, Any], str | None]
"""From a task, a position and an input to the action, or None if nothing moves. A PlanfitError is that row's fault."""


@dataclass(slots=True)
class Trial:
    first_row: int
    """Its place among the events."""
    attempt: int
    position: int
    steps: int = 0
    went_on: bool = False
    """Whether an input came when the goal had been reached."""
    outcome: str = ""
    final_pause_ms: float = math.nan
    put_backs: int = 0
    first_put_back_ms: float = math.nan
    """From the start, if a put-back came before the first step."""


class Playback:
    """`events` has the log's rows in the order of play, indexed by their numbers in the log. Its columns are:

    - `visit`, a number that rises; `participant`; `trial`, as the source names it; `task`
    - `kind`, one of the words above; `input`, for `read_move`
    - `pause`, the milliseconds since the row before, or NaN if they are unknown
    - `retry`, optional: whether the row begins another attempt

    In a `gated` log the board appears only at a SHOWN row, and goes at the goal. `puts_back` is asked about each input
    that moves nothing.
    """

    def __init__(
        self,
        log: Log,
        events: pd.DataFrame,
        tasks: TaskSet,
        read_move: ReadMove,
        gated: bool = False,
        puts_back: Callable[[str, int, Any], bool] = lambda *_: False,
    ) -> None:
        self.log, self.events, self.tasks = log, events, tasks
        self._read_move, self._gated, self._puts_back = read_move, gated, puts_back
        self._positions = tasks.positions
        self._move, self._solved = cache(self._move_at), cache(self._is_goal)
        self._rows, self._inputs, self._pauses = (
            events.index.tolist(),
            events["input"].tolist(),
            events["pause"].tolist(),
        )
        self._retries = events["retry"].tolist() if "retry" in events else [False] * len(events)
        self.trials: list[Trial] = []
        self.kind: list[str] = events["kind"].tolist()
        """What each event turned out to be. The next four lists follow the events too."""
        self.trial = [-1] * len(events)
        self.step = [0] * len(events)
        self.action = [""] * len(events)
        self.time_ms = [math.nan] * len(events)
        first = np.flatnonzero(np.diff(events["visit"], prepend=-1)).tolist()
        tasks_shown = events["task"].to_numpy(object)[first]
        for task, start, end in zip(tasks_shown, first, [*first[1:], len(events)], strict=True):
            if task in tasks.problems:
                self._play(task, range(start, end))
            elif task == "":
                self._count_without_task(range(start, end))
        known = [trial for trial in self.trials if trial.position >= 0]
        for number in np.flatnonzero(self._positions.is_goal(np.array([trial.position for trial in known], np.int64))):
            known[number].outcome = "solved"

    def _count_without_task(self, places: range) -> None:
        """A trial that was shown or ran out of time counts, even if no row says what its task was."""
        if marks := [at for at in places if self.kind[at] in (SHOWN, GAVE_UP, TIMED_OUT)]:
            self.trials.append(trial := Trial(marks[0], 1, -1))
            for at in marks:
                self.trial[at] = len(self.trials) - 1
                if self.kind[at] != SHOWN:
                    trial.outcome, trial.final_pause_ms = OUTCOMES[self.kind[at]], self._pauses[at]

    def _play(self, task: str, places: range) -> None:
        trial: Trial | None = None
        attempts, waited = 0, 0.0
        ready = True  # whether the board is at its start, for another attempt
        for at in places:
            kind = self.kind[at]
            if kind not in PLAYED:
                continue
            if self._rows[at] in self.log.faults:
                return
            if not self._gated and kind != RESTART and (self._retries[at] or kind == SHOWN):
                if trial and (trial.steps or kind != SHOWN or self._retries[at]):
                    trial.outcome, trial = OUTCOMES[RESTART], None
                ready = True
            if trial is None and ready and (kind == SHOWN or not self._gated):
                attempts, waited, ready = attempts + 1, 0.0, False
                self.trials.append(trial := Trial(at, attempts, self._positions.start(task)))
            elif self._gated and (trial is None or kind == SHOWN):
                self.kind[at] = kind = OUTSIDE
            self.trial[at] = len(self.trials) - 1 if attempts else -1
            waited = 0.0 if kind == SHOWN else waited + self._pauses[at]
            if trial is None:
                self.kind[at], ready = OUTSIDE if kind == INPUT else kind, ready or kind == RESTART
            elif kind in OUTCOMES:
                trial.outcome, trial.final_pause_ms = OUTCOMES[kind], waited
                trial, ready = None, kind == RESTART
            elif kind == INPUT:
                trial.went_on |= self._solved(trial.position)
                try:
                    action, trial.position = self._move(task, trial.position, self._inputs[at])
                except PlanfitError as error:
                    self.log.faults[self._rows[at]] = str(error)
                    return
                self.kind[at] = ACTION if action else IDLE
                if action:
                    trial.steps += 1
                    self.step[at], self.action[at], self.time_ms[at], waited = trial.steps, action, waited, 0.0
                    if self._gated and self._solved(trial.position):
                        trial = None
                elif self._puts_back(task, trial.position, self._inputs[at]):
                    if not trial.steps and not trial.put_backs:
                        trial.first_put_back_ms = waited
                    trial.put_backs += 1

    def _move_at(self, task: str, position: int, given: Any) -> tuple[str | None, int]:
        action = self._read_move(task, position, given)
        return action, self._positions.after(self._positions.moves[position][action]) if action else position

    def _is_goal(self, position: int) -> bool:
        return bool(self._positions.is_goal(np.array([position]))[0])
