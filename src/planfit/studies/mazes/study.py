"""Turns paths into decisions. A leg ends at the first move that reveals something, or at a rescue."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from planfit.arrays import Array
from planfit.errors import PlanfitError
from planfit.studies.decisions import Decisions
from planfit.studies.mazes.maze import RULES, Maze, Moment
from planfit.studies.mazes.mazeset import MazeSet
from planfit.studies.study import Study

STEP_MS = 1000 * RULES.step_time


@dataclass(frozen=True, eq=False)
class MazeDecisions(Decisions):
    """`position` numbers a junction, and `time_ms` is the pause before the leg's first move."""

    tasks: MazeSet
    first_move: Array = field(kw_only=True)

    _PER_DECISION = (*Decisions._PER_DECISION, "first_move")

    @property
    def step(self) -> Array:
        return self.first_move

    @cached_property
    def _options(self) -> tuple[Array, Array]:
        return self.tasks.options(self.position)

    @property
    def option_names(self) -> list[str]:
        return self.tasks.option_names

    @property
    def task_family(self) -> Array:
        families = self.tasks.families()
        return np.array([families[name] for name in self.task_names])[self.task]


def at_clock(maze: Maze, moment: Moment, elapsed_ms: float) -> Moment:
    """The clock is rounded up to whole steps, and stops at the time limit."""
    if maze.time_limit is None:
        return moment
    return moment._replace(clock=math.ceil(min(elapsed_ms, 1000 * maze.time_limit) / STEP_MS - 1e-9))


class MazeStudy(Study):
    """`steps` still has one row per action. `decisions`, `choices` and masks such as `train` have one per decision."""

    tasks: MazeSet

    def _decide(self, actions: Decisions) -> Decisions:
        self.tasks.copy_of |= {name: str(other) for name, other in self.settings.get("copy_of", {}).items()}
        self.forced_legs = self.unfinished_legs = 0
        names, times = self.steps["action"].tolist(), actions.time_ms.tolist()
        found: list[tuple[int, int, int]] = []
        for trial, task in enumerate(actions.trial_task):
            rows = range(actions.trial_starts[trial], actions.trial_starts[trial + 1])
            found += self._legs(self.tasks.mazes[actions.task_names[task]], rows, names, times)
        if not found:
            raise PlanfitError(
                "Nobody in this study finished a leg that offered a choice, so there is nothing to model."
            )
        rows, junction, choice = np.array(found).T.copy()
        trials, lengths = np.unique(actions.trial[rows], return_counts=True)
        self._decision_rows = rows
        return MazeDecisions(
            self.tasks,
            actions.participant_names,
            actions.task_names,
            trial_participant=actions.trial_participant[trials],
            trial_number=actions.trial_number[trials],
            trial_task=actions.trial_task[trials],
            trial_length=lengths,
            position=junction,
            choice=choice,
            time_ms=actions.time_ms[rows],
            covariates={name: values[rows] for name, values in actions.covariates.items()},
            first_move=actions.step[rows],
        )

    def _legs(self, maze: Maze, rows: range, names: list[str], times: list[float]) -> list[tuple[int, int, int]]:
        """The first row, the junction and the choice of each finished leg that offered a choice."""
        legs: list[tuple[int, int, int]] = []
        moment, elapsed, first = maze.start, 0.0, None
        for row in rows:
            if maze.is_over(moment):
                break
            verb, *words = names[row][1:-1].split()
            acts = verb in ("move", "rescue")  # exploring is automatic, so its rows only carry time
            if acts and first is None:
                first, junction = row, self.tasks.junction(maze.name, at_clock(maze, moment, elapsed))
            usual = STEP_MS * {"move": 1, "rescue": RULES.k}.get(verb, 0)
            elapsed += usual if math.isnan(times[row]) else times[row]
            if not acts:
                continue
            before, cell = moment, maze.sight.cell_number[words[-1] if verb == "move" else words[0]]
            moment = maze.moved(moment, cell) if verb == "move" else moment._replace(saved=moment.saved | {cell})
            if first is not None and (verb == "rescue" or moment.seen != before.seen):
                options = self.tasks.junctions[junction].options
                if len(options) > 1:
                    ended = f"({'look' if verb == 'move' else 'rescue'} {maze.sight.cells[cell]})"
                    legs.append((first, junction, options.index(ended)))
                self.forced_legs += len(options) == 1
                first = None
        self.unfinished_legs += first is not None
        return legs

    def summary(self) -> dict[str, Any]:
        legs = {"forced_legs": self.forced_legs, "unfinished_legs": self.unfinished_legs}
        return super().summary() | {"kind": self.tasks.kind, "decisions": len(self.decisions)} | legs
