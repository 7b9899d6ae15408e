"""A domain with its problems, grounded, and everything that has been searched in them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from planfit.display import Displayed, View
from planfit.errors import PlanfitError, did_you_mean
from planfit.pddl.ground import ground_tasks
from planfit.pddl.syntax import Source
from planfit.pddl.task import ground_name
from planfit.planners.oracle import Oracle
from planfit.running.fingerprints import verbatim
from planfit.search.limits import DEFAULT_LIMITS, TIMEOUT, Limits
from planfit.search.positions import Positions


@dataclass(frozen=True)
class Budget:
    """What the searches of a study may spend."""

    limits: Limits = DEFAULT_LIMITS
    timeout: float = TIMEOUT
    """Seconds for one plan from an off-the-shelf planner."""
    workers: int = 1

    def __post_init__(self) -> None:
        if not self.timeout > 0:
            raise PlanfitError("--timeout must be more than 0 seconds.")


DEFAULT_BUDGET = Budget()
PDDL = "pddl"
"""The kind of any study that is not one of mazes."""
RESCUE, SEARCH = "rescue", "maze-search"
"""The kinds of maze study. Each is named as its PDDL domain is."""


class Play:
    """One attempt at a task, stepped through by hand: for turning a raw log into actions, or following a person."""

    def __init__(self, positions: Positions, task: str) -> None:
        self._positions = positions
        self.path = [positions.start(task)]
        self.choices: list[int] = []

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

    def act(self, action: str) -> None:
        name, options = ground_name(str(action)), self.options
        if name not in options:
            raise PlanfitError(f"{name} is not legal now. Legal: {' '.join(options) or 'nothing'}.")
        self.choices.append(options.index(name))
        self.path.append(self._positions.after(self._positions.moves[self.path[-1]][name]))


class TaskSet(Displayed):
    kind = PDDL

    def __init__(self, domain: Source, problems: Mapping[str, Source], budget: Budget = DEFAULT_BUDGET) -> None:
        self.domain = domain
        self.problems = dict(problems)
        self.positions = Positions(ground_tasks(domain, problems), budget.limits)
        self.oracle = Oracle(self.positions, budget.timeout, budget.workers)
        self.drawings: dict[str, str] = {}
        """The text of each maze, for the folder `mazes`."""

    def view(self) -> View:
        return View(self.domain.name, {"kind": self.kind, "tasks": len(self.problems)})

    def identity(self) -> list[Any]:
        """All that searches depend on, for telling whether saved work is of the same tasks."""
        texts = [self.domain.text, *((name, source.text) for name, source in self.problems.items())]
        return [self.kind, verbatim(texts), self.positions.atlas.limits]

    def play(self, task: str) -> Play:
        if task not in self.problems:
            raise PlanfitError(f"Unknown task '{task}'.{did_you_mean(task, self.problems)}")
        return Play(self.positions, task)

    @classmethod
    def from_texts(cls, domain: str, problems: Mapping[str, str], budget: Budget = DEFAULT_BUDGET) -> TaskSet:
        sources = {name: Source(f"problems/{name}.pddl", text) for name, text in problems.items()}
        return cls(Source("domain.pddl", domain), sources, budget)
