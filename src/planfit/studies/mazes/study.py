"""Turns paths into decisions. A leg ends at the first move that reveals something, or at a rescue."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from planfit.arrays import Array
from planfit.errors import PlanfitError
from planfit.progress import note
from planfit.studies.decisions import Decisions
from planfit.studies.mazes.maze import Maze
from planfit.studies.mazes.mazeset import MazeSet
from planfit.studies.pace import median_seconds, pace_settings
from planfit.studies.study import UNCAPPED, Study
from planfit.studies.taskset import RESCUE
from planfit.values import read_numbers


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

    @cached_property
    def is_first_leg(self) -> Array:
        moments = (self.tasks.junctions[number].moment for number in self.position.tolist())
        return np.array([not moment.heading and not moment.saved for moment in moments])

    @property
    def option_names(self) -> list[str]:
        return self.tasks.option_names

    @property
    def task_family(self) -> Array:
        families = self.tasks.families()
        return np.array([families[name] for name in self.task_names])[self.task]


class MazeStudy(Study):
    """`steps` still has one row per action. `decisions`, `choices` and masks such as `train` have one per decision."""

    tasks: MazeSet

    def _decide(self, actions: Decisions) -> Decisions:
        self.settings |= self.tasks.settings
        self.left_out = {"forced_legs": 0, "unfinished_legs": 0, "late_trials": 0}
        self._check_pace()
        names, times = self.steps["action"].tolist(), actions.time_ms.tolist()
        # The time limit ran on through a pause, however it was capped afterwards.
        uncapped = read_numbers(self.steps, UNCAPPED, "steps.csv")[0].tolist() if UNCAPPED in self.steps else times
        clock = self._logged_clock.tolist()
        found: list[tuple[int, int, int, float]] = []
        for trial, task in enumerate(actions.trial_task):
            span = range(actions.trial_starts[trial], actions.trial_starts[trial + 1])
            found += self._legs(self.tasks.mazes[actions.task_names[task]], span, names, times, uncapped, clock)
        if not found:
            raise PlanfitError(
                "Nobody in this study finished a leg that offered a choice, so there is nothing to model."
            )
        rows, junction, choice, pause = map(np.array, zip(*found, strict=True))
        trials, lengths = np.unique(actions.trial[rows], return_counts=True)
        self.decision_rows = rows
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
            time_ms=pause,
            covariates={name: values[rows] for name, values in actions.covariates.items()},
            first_move=actions.step[rows],
        )

    def _legs(
        self, maze: Maze, rows: range, names: list[str], times: list[float], uncapped: list[float], clock: list[float]
    ) -> Iterator[tuple[int, int, int, float]]:
        """The first row, the junction, the choice and the pause of each leg that is a decision."""
        moment, elapsed, looking, first = maze.start, 0.0, 0.0, None
        limit_ms = math.inf if maze.time_limit is None else 1000 * maze.time_limit
        for row in rows:
            if maze.is_over(moment):
                break
            verb, *words = names[row][1:-1].split()
            spent = maze.usual_ms(verb) if math.isnan(uncapped[row]) else uncapped[row]
            if verb not in ("move", "rescue"):  # exploring is automatic, so its time joins the next action's
                looking += spent
                continue
            if first is None:
                if elapsed >= limit_ms:
                    self.left_out["late_trials"] += 1
                    return
                first, pause = row, looking + times[row]
                number = self.tasks.junction(maze.name, maze.at_clock(moment, elapsed))
            # The sum of the pauses misses the waits for the screen. A clock past the limit is not the trial's own.
            elapsed = clock[row] if elapsed <= clock[row] <= limit_ms else elapsed + looking + spent
            looking = 0.0
            before, cell = moment, maze.sight.cell_number[words[-1] if verb == "move" else words[0]]
            moment = maze.moved(moment, cell) if verb == "move" else moment._replace(saved=moment.saved | {cell})
            if verb == "rescue" or moment.seen != before.seen:
                _, _, ways, options = self.tasks.junctions[number]
                if len(options) > 1:
                    ended = f"({'look' if verb == 'move' else 'rescue'} {maze.sight.cells[cell]})"
                    # On a victim's cell the time would give the choice away, since a rescue's includes picking up.
                    yield first, number, options.index(ended), pause if all(way.steps for way in ways) else math.nan
                self.left_out["forced_legs"] += len(options) == 1
                first = None
        self.left_out["unfinished_legs"] += first is not None

    @cached_property
    def _logged_clock(self) -> Array:
        """The time since the trial began, at each action; NaN where the log does not give it."""
        if "clock_ms" not in self.steps:
            return np.full(len(self.steps), np.nan)
        return read_numbers(self.steps, "clock_ms", "steps.csv")[0]

    def identity(self) -> list[Any]:
        return [*super().identity(), self._logged_clock]

    def _check_pace(self) -> None:
        rules = self.tasks.rules
        assumed = rules.step_time, rules.k * rules.step_time
        move, rescue = median_seconds(self.steps, rules)
        close = 2 / 3 < move / assumed[0] < 3 / 2 and abs(rescue - assumed[1]) <= max(assumed[1] / 3, assumed[0])
        if self.tasks.kind == RESCUE and not close:
            step, k = pace_settings(move, rescue).values()
            note(
                f"The median move takes {move:.2g} s and the median rescue {rescue:.2g} s, but the models plan with "
                f"{assumed[0]:g} s and {assumed[1]:g} s. Add step_time = {step:g} and k = {k} to "
                "study.toml, or check that times are in milliseconds."
            )

    def summary(self) -> dict[str, Any]:
        return super().summary() | {"kind": self.tasks.kind, "decisions": len(self.decisions)} | self.left_out
