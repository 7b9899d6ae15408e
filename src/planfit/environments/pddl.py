"""The environment of fully observed PDDL tasks, in which every action is a decision."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from planfit.arrays import Array, starts_of
from planfit.display import Displayed, View
from planfit.environments.base import Capability, Decided, Log
from planfit.environments.position import Position
from planfit.errors import PlanfitError, did_you_mean
from planfit.pddl.content import content_hash
from planfit.pddl.ground import ground_tasks
from planfit.pddl.syntax import Source
from planfit.pddl.task import ground_name
from planfit.planners.oracle import Oracle
from planfit.running.fingerprints import verbatim
from planfit.search.limits import DEFAULT_LIMITS, TIMEOUT, Limits
from planfit.search.positions import Positions


@dataclass(frozen=True)
class Budget:
    """What the searches of a study may spend.

    Args:
        limits: The bounds on each search.
        timeout: Seconds for one plan from an off-the-shelf planner.
        workers: How many off-the-shelf planners run at once.
    """

    limits: Limits = DEFAULT_LIMITS
    timeout: float = TIMEOUT
    workers: int = 1

    def __post_init__(self) -> None:
        if not self.timeout > 0:
            raise PlanfitError("`timeout` must be more than 0 seconds.")


DEFAULT_BUDGET = Budget()


class Play:
    """One attempt at a task, stepped through by hand: for turning a raw log into actions, or following a person."""

    def __init__(self, positions: Positions, task: str) -> None:
        self._positions = positions
        self.path = [positions.start(task)]
        self.choices: list[int] = []
        self.log: list[tuple[str, float]] = []

    @property
    def options(self) -> list[str]:
        """The actions that are legal now."""
        return list(self._positions.moves[self.path[-1]])

    @property
    def state(self) -> frozenset[str]:
        """The atoms that are true now, apart from static facts."""
        return self._positions.atoms(self.path[-1])

    @property
    def solved(self) -> bool:
        return bool(self._positions.is_goal(np.array(self.path[-1:]))[0])

    def act(self, action: str, time_ms: float = math.nan) -> None:
        name, options = ground_name(str(action)), self.options
        if name not in options:
            raise PlanfitError(f"{name} is not legal now. Legal: {' '.join(options) or 'nothing'}.")
        self.choices.append(options.index(name))
        self.log.append((name, time_ms))
        self.path.append(self._positions.after(self._positions.moves[self.path[-1]][name]))

    def decided(self) -> list[tuple[int, int, int, float]]:
        return [(row, self.path[row], self.choices[row], time_ms) for row, (_, time_ms) in enumerate(self.log)]

    def open_decision(self, pause_ms: float) -> tuple[int, int, int, float] | None:
        return (len(self.log), self.path[-1], 0, pause_ms) if self._positions.moves[self.path[-1]] else None


class _Trials:
    """A trial ends at the goal, where no action is legal, or after `max_steps`."""

    def __init__(self, positions: Positions, tasks: Sequence[str], max_steps: int) -> None:
        for name in dict.fromkeys(tasks):
            positions.cover(name)
        self._positions, self._max_steps = positions, max_steps
        self._here = np.array([positions.start(name) for name in tasks])
        self._steps = np.zeros(len(tasks), np.int64)
        self._made: list[tuple[Array, ...]] = [(self._steps[:0], self._steps[:0], self._steps[:0], np.zeros(0))]

    def open_decisions(self, trials: Array) -> tuple[Array, Array]:
        here, steps = self._here[trials], self._steps[trials]
        over = self._positions.is_goal(here) | (self._positions.options(here)[1] == 0) | (steps >= self._max_steps)
        return np.where(over, -1, here), steps

    def choose(self, trials: Array, choice: Array, time_ms: Array) -> None:
        options, counts = self._positions.options(self._here[trials])
        taken = options[starts_of(counts)[:-1] + choice]
        distinct, inverse = np.unique(taken, return_inverse=True)
        self._here[trials] = np.array([self._positions.after(option) for option in distinct], np.int64)[inverse]
        self._steps[trials] += 1
        self._made.append((trials, self._steps[trials], taken, time_ms))

    def log(self) -> pd.DataFrame:
        played, step, option, time_ms = map(np.concatenate, zip(*self._made, strict=True))
        action = np.array(self._positions.actions, object)[option]
        return pd.DataFrame({"played": played, "step": step, "action": action, "time_ms": time_ms})


class TaskSet(Displayed):
    """A domain with its problems, grounded, and everything that has been searched in them.

    Args:
        domain: The domain's PDDL.
        problems: Each task's PDDL, by name.
        budget: What its searches may spend.
    """

    kind = "pddl"
    offers = frozenset({Capability.SEARCH})

    def __init__(self, domain: Source, problems: Mapping[str, Source], budget: Budget = DEFAULT_BUDGET) -> None:
        self.domain = domain
        self.problems = dict(problems)
        self.positions = Positions(ground_tasks(domain, problems), budget.limits)
        self.oracle = Oracle(self.positions, budget.timeout, budget.workers)
        self.drawings: dict[str, str] = {}
        self.settings: dict[str, Any] = {}
        self._contents: dict[str, str] = {}

    @property
    def pddl(self) -> TaskSet:
        """These same tasks, as nothing in them is hidden."""
        return self

    @property
    def option_names(self) -> list[str]:
        """The ground actions, by option number."""
        return self.positions.actions

    def options(self, positions: Array) -> tuple[Array, Array]:
        """See `Environment.options`."""
        return self.positions.options(positions)

    def position(self, number: int) -> Position:
        """See `Environment.position`."""
        return Position(*self.positions.located(number))

    def read(self, log: Log) -> tuple[Decided, Mapping[str, int]]:
        """See `Environment.read`. Here every action is a decision."""
        return Decided(np.arange(len(log.position)), log.position, log.choice, log.time_ms), {}

    def follow(self, task: str) -> Play:
        """See `Environment.follow`."""
        self.positions.cover(task)
        return self.play(task)

    def begin(self, tasks: Sequence[str], max_steps: int) -> _Trials:
        """See `Environment.begin`."""
        return _Trials(self.positions, tasks, max_steps)

    def content(self, task: str) -> str:
        """See `Environment.content`."""
        if task not in self._contents:
            self._contents[task] = content_hash(self.problems[task])
        return self._contents[task]

    def family(self, task: str) -> str:
        """See `Environment.family`. Here only copies of a task share one."""
        return self.content(task)

    def view(self) -> View:
        return View(self.domain.name, {"kind": self.kind, "tasks": len(self.problems)})

    def identity(self) -> list[Any]:
        """See `Environment.identity`."""
        texts = [self.domain.text, *((name, source.text) for name, source in self.problems.items())]
        return [self.kind, verbatim(texts), self.positions.atlas.limits]

    def play(self, task: str) -> Play:
        """Begin an attempt, to step through by hand.

        Args:
            task: The task's name.

        Returns:
            The attempt, at the task's start.
        """
        if task not in self.problems:
            raise PlanfitError(f"Unknown task '{task}'.{did_you_mean(task, self.problems)}")
        return Play(self.positions, task)

    @classmethod
    def from_texts(cls, domain: str, problems: Mapping[str, str], budget: Budget = DEFAULT_BUDGET) -> TaskSet:
        """Make a task set without files.

        Args:
            domain: The domain's PDDL.
            problems: Each problem's PDDL, by task name.
            budget: What the searches may spend.

        Returns:
            The tasks.
        """
        sources = {name: Source(f"problems/{name}.pddl", text) for name, text in problems.items()}
        return cls(Source("domain.pddl", domain), sources, budget)
