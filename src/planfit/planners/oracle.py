"""What is optimal at each position: from the state graph where it fits the limits, and else from a planner."""

from collections.abc import Hashable
from functools import cache

import numpy as np

from planfit.arrays import Array, spread, starts_of
from planfit.errors import TooLargeError, UnavailableError
from planfit.pddl.task import Task
from planfit.planners.interface import Planner, Query
from planfit.planners.registry import best_optimal_planner, get_planner
from planfit.progress import note
from planfit.search.limits import TIMEOUT
from planfit.search.positions import Positions
from planfit.search.space import StateSpace

MAX_PLANNER_CALLS = 2_000
"""The most states that planfit sends to a planner of its own choosing. A planner that the user names has no limit."""
PYPERPLAN_STATES = 20_000
NO_PLANNER = "none"
"""Forbids both the state graph and planners."""


class Oracle:
    def __init__(self, positions: Positions, timeout: float = TIMEOUT, workers: int = 1) -> None:
        self.positions = positions
        self._timeout = timeout
        self._workers = workers
        self._planners: dict[str, Planner] = {}
        self._plans: dict[tuple[str, str | None], tuple[str, ...]] = {}
        self._failures: dict[Hashable, str] = {}
        self._stand_ins: dict[Task, Planner] = {}
        self._calls = 0

    def steps_by(self, positions: Array, planner: str | None = None) -> Array:
        """By option number: the steps to the goal by way of the option (inf without a plan), and 1 if it is optimal.

        Optimal means least cost, then fewest steps. Where there is no plan, all options are optimal.
        """
        return self._table(positions, planner)[:, :2]

    def cost_by(self, positions: Array, planner: str | None = None) -> Array:
        """By option number: the least cost of a plan by way of the option (inf without one), in median actions."""
        return self._table(positions, planner)[:, 2]

    def _table(self, positions: Array, planner: str | None) -> Array:
        asked = cache(lambda: len(np.unique(positions)))

        def compute(task: Task, space: StateSpace, states: Array) -> Array:
            edges, degrees = space.edges(states)
            targets, back = np.unique(space.store.edge_target[edges], return_inverse=True)
            cost, steps = self._distances(task, space, targets, planner, asked())
            price = np.array(task.grounding.costs)[space.store.edge_action[edges]]
            cost, steps = (np.where(steps < 0, np.inf, part)[back] for part in (cost, steps + 1))
            starts = starts_of(degrees)
            cheapest = cost + price == spread(np.minimum, cost + price, starts)
            fewest = spread(np.minimum, np.where(cheapest, steps, np.inf), starts)
            usual = np.median([each for each in task.grounding.costs if each > 0] or [1])
            return np.column_stack((steps, cheapest & (steps == fewest), (cost + price) / usual))

        key = ("steps", planner)
        if key in self._failures and not self.positions.has(key, positions):
            raise UnavailableError(self._failures[key])
        try:
            return self.positions.table(key, compute, positions)
        except UnavailableError as error:
            self._failures[key] = str(error)  # so that the next model does not wait for the same timeout
            raise

    def knows(self, positions: Array, planner: str | None = None) -> bool:
        return self.positions.has(("steps", planner), positions)

    def first_actions(self, positions: Array, planner: str) -> Array:
        """By option number: whether the planner's plan from that position starts with the option."""

        def compute(task: Task, space: StateSpace, states: Array) -> Array:
            solutions = self._planner(planner).solve_from(_queries(task, space, states))
            firsts = [solution.plan[0] if solution.plan else None for solution in solutions]
            pairs = zip(states, firsts, strict=True)
            return np.array([action == first for state, first in pairs for action in space.successors(state)])

        return self.positions.table(("first action", planner), compute, positions)

    def plan(self, name: str, planner: str | None = None) -> tuple[str, ...]:
        """One optimal plan from a task's start, empty if there is none. pyperplan makes it for a small STRIPS task."""
        if (name, planner) not in self._plans:
            task = self.positions.tasks[name]
            solver = self._optimal_planner(task, planner) if planner else self._default_planner(task)
            self._plans[name, planner] = solver.solve(task).plan or ()
        return self._plans[name, planner]

    def _default_planner(self, task: Task) -> Planner:
        try:
            small = self.positions.atlas.graph(task).space.state_count <= PYPERPLAN_STATES
        except TooLargeError as error:
            return self._stand_in(task, error)
        solvable = self._planner("builtin").solve(task).plan is not None
        use_pyperplan = small and solvable and self._planner("pyperplan-opt").guarantees_optimal(task)
        return self._planner("pyperplan-opt" if use_pyperplan else "builtin")

    def _distances(
        self, task: Task, space: StateSpace, states: Array, planner: str | None, positions_asked: int
    ) -> tuple[Array, Array]:
        if planner in (None, "builtin"):
            try:
                return self.positions.atlas.distances(task, space.states[states])
            except TooLargeError as error:
                if planner:
                    raise
                solver = self._stand_in(task, error)
                self._calls += len(states)
                if max(self._calls, positions_asked) > MAX_PLANNER_CALLS:
                    raise UnavailableError(
                        f"it needs optimal actions, which would take over {MAX_PLANNER_CALLS:,} planner runs. "
                        f"Pass `planner='{solver.name}'` to make them anyway, or fit the state graph: {error}"
                    ) from None
                note(f"The state graph passes the limits, so optimal actions come from {solver.name}.")
        else:
            solver = self._optimal_planner(task, str(planner))
        solutions = solver.solve_from(_queries(task, space, states))
        scale = task.grounding.cost_scale
        found = np.array(
            [(-1, -1) if s.cost is None else (round(s.cost * scale), len(s.plan or ())) for s in solutions]
        )
        return found[:, 0], found[:, 1]

    def _stand_in(self, task: Task, refusal: TooLargeError) -> Planner:
        if task.grounding.fluents:
            raise UnavailableError(
                f"it needs optimal actions, which for numeric fluents need the state graph. {refusal}"
            )
        if task not in self._stand_ins:
            best = best_optimal_planner(task, timeout=self._timeout, workers=self._workers)
            self._stand_ins[task] = self._planners.setdefault(best.name, best)
        return self._stand_ins[task]

    def _optimal_planner(self, task: Task, name: str) -> Planner:
        if name == NO_PLANNER:
            raise UnavailableError("it needs optimal actions, which `planner='none'` forbids.")
        if not self._planner(name).guarantees_optimal(task):
            raise UnavailableError(
                f"it needs optimal plans, which {name} does not guarantee for task {task.name}. "
                f"See `planfit planners`, or compare the model planner:{name} instead."
            )
        return self._planner(name)

    def _planner(self, name: str) -> Planner:
        if name not in self._planners:
            graphs = self.positions.atlas
            self._planners[name] = get_planner(name, timeout=self._timeout, workers=self._workers, graphs=graphs)
        return self._planners[name]


def _queries(task: Task, space: StateSpace, states: Array) -> list[Query]:
    return [(task, space.packing.unpack(packed)) for packed in space.states[states]]
