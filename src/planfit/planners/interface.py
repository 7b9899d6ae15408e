"""What every planner offers: checked, cached plans from any state of a task."""

from abc import ABC, abstractmethod
from collections.abc import Generator, Sequence
from contextlib import closing
from typing import NamedTuple

from planfit.errors import UnavailableError
from planfit.pddl.task import Condition, Grounding, State, Task
from planfit.planners.replay import InvalidPlanError, Replayer
from planfit.progress import track

Plan = tuple[str, ...]
Query = tuple[Task, State]
"""A task, and the state to plan from."""


class Solution(NamedTuple):
    """What a planner found.

    Attributes:
        plan: Ground action names; None only when it is proven that no plan exists.
        cost: The plan's cost, or None without a plan.
        optimal: There is a plan, and it is guaranteed to have the least cost and, at that cost, the fewest steps.
    """

    plan: Plan | None
    cost: float | None
    optimal: bool


class PlannerTimeoutError(UnavailableError):
    """A planner was stopped before it had an answer."""


class Planner(ABC):
    def __init__(self, name: str) -> None:
        self.name = name
        self._replayer = Replayer()
        self._solutions: dict[tuple[Grounding, Condition, State], Solution] = {}

    @abstractmethod
    def guarantees_optimal(self, task: Task) -> bool:
        """Whether its plans for this task have the least cost, then the fewest steps. False if it cannot take it."""

    @abstractmethod
    def _search(self, queries: Sequence[Query]) -> Generator[Plan | None]:
        """A plan for each query in turn, or None where it is proven that there is none."""

    def solve(self, task: Task) -> Solution:
        return self.solve_from([(task, task.initial)])[0]

    def solve_from(self, queries: Sequence[Query]) -> list[Solution]:
        """A solution for each query. The first timeout raises PlannerTimeoutError; earlier answers stay cached."""
        keys = [(task.grounding, task.goal, state) for task, state in queries]
        new = {key: query for key, query in zip(keys, queries, strict=True) if key not in self._solutions}
        if new:
            with closing(self._search(list(new.values()))) as plans:
                for key in track(list(new), f"Planning with {self.name}"):
                    self._solutions[key] = self._checked(*new[key], next(plans))
        return [self._solutions[key] for key in keys]

    def _checked(self, task: Task, state: State, plan: Plan | None) -> Solution:
        if plan is None:
            return Solution(None, None, False)
        try:
            return Solution(plan, self._replayer.cost(task, state, plan), self.guarantees_optimal(task))
        except InvalidPlanError as error:
            raise UnavailableError(
                f"{self.name} gave a wrong plan for {task.name}: {error}. Choose another planner with `planner`."
            ) from None
