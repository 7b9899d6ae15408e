"""Checking a plan against the task's own rules, whoever found it."""

from collections.abc import Sequence

from planfit.pddl.task import Grounding, State, Task
from planfit.search.packing import Packing
from planfit.search.space import StateSpace


class InvalidPlanError(Exception):
    """The plan has an illegal action, or stops short of the goal."""


class Replayer:
    """Keeps the states it meets, since the plans of one study cross the same ones again and again."""

    def __init__(self) -> None:
        self._known: dict[Grounding, tuple[StateSpace, dict[str, int]]] = {}

    def cost(self, task: Task, start: State, plan: Sequence[str]) -> float:
        """The cost of a plan that leads from this state to the goal."""
        grounding = task.grounding
        if grounding not in self._known:
            prices = dict(zip(grounding.actions, grounding.costs, strict=True))
            self._known[grounding] = StateSpace(Packing(grounding)), prices
        space, prices = self._known[grounding]
        state = space.add(start)
        for step, action in enumerate(plan, start=1):
            successors = space.successors(state)
            if action not in successors:
                raise InvalidPlanError(f"step {step}, {action}, is not legal")
            state = successors[action]
        if space.packing.unmet(space.states[state : state + 1], task.goal)[0]:
            raise InvalidPlanError("it does not reach the goal")
        return grounding.true_cost(sum(prices[action] for action in plan))
