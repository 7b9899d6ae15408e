"""The whole graph of reachable states, with exact goal distances."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from planfit.arrays import Array
from planfit.pddl.task import Condition, Task
from planfit.progress import Stage, stage
from planfit.search import distance_kernels as kernels
from planfit.search.growth import refuse_endless_growth
from planfit.search.limits import DEFAULT_LIMITS, Limits
from planfit.search.packing import Packing
from planfit.search.space import StateSpace
from planfit.search.vastness import refuse_vast_space

_CHUNK = 1 << 16
_THIN = 1000
_FIRST_CHECK = 100
_EDGES_BEFORE_WALKS = 3_000_000


class Distances(NamedTuple):
    """For each state, a plan's least sum of `costs`, and the fewest steps at that cost; -1 where there is no plan."""

    cost: Array
    steps: Array


class Inspection(NamedTuple):
    states: int
    transitions: int
    optimal_cost: float | None


class StateGraph:
    """Every state that can be reached from a start. `StateGraph.of(task)` is the usual way to make one.

    Args:
        packing: How the task's states are packed into words.
        start: A packed state, with the shape (words,). It gets the number 0.
        limits: The bounds on each search.
    """

    def __init__(self, packing: Packing, start: Array, limits: Limits = DEFAULT_LIMITS) -> None:
        self.space = space = StateSpace(packing, limits)
        self._prices = np.array(packing.grounding.costs, np.int64)
        self._unit_costs = bool((self._prices == 1).all())
        space.numbers(start[None], add=True)
        with stage("Building the state graph", "states") as building:
            self._expand_all(building)

    def _expand_all(self, building: Stage) -> None:
        space, done, next_check, walked = self.space, 0, _FIRST_CHECK, False
        while done < space.state_count:
            # A long, thin graph, such as a counter's, would take a call for each state if the kernel could not run on.
            ahead = done // 4 if done > _THIN else 0
            done = space.expand_in_order(done, min(max(space.state_count, done + ahead), done + _CHUNK))
            building.reach(space.state_count)
            if space.grounding.fluents and next_check <= done < space.state_count:
                refuse_endless_growth(space, done)
                next_check = 4 * done
            if not walked and done < space.state_count and _is_well_on_the_way_to_a_limit(space):
                refuse_vast_space(space)
                walked = True

    @classmethod
    def of(cls, task: Task, limits: Limits = DEFAULT_LIMITS) -> StateGraph:
        """Expand a task from its start.

        Args:
            task: From `load_task`.
            limits: The bounds on each search.

        Returns:
            The whole graph.
        """
        packing = Packing(task.grounding)
        return cls(packing, packing.pack(task.initial), limits)

    @stage("Finding goal distances")
    def distances(self, goal: Condition) -> Distances:
        """Search backwards from a goal.

        Args:
            goal: Such as `task.goal`.

        Returns:
            `cost` and `steps` of an optimal plan from each state, each with the shape (states,); -1 where there is no
            plan. Costs are multiplied by the grounding's `cost_scale`.
        """
        space = self.space
        steps = np.empty(space.state_count, np.int32)
        for first in range(0, len(steps), _CHUNK):
            steps[first : first + _CHUNK] = -np.sign(space.packing.unmet(space.states[first : first + _CHUNK], goal))
        in_start, source, in_action = self._incoming
        if self._unit_costs:
            kernels.breadth_first.sized(len(source))(in_start, source, steps, np.empty(len(steps), np.uint32))
            return Distances(steps, steps)
        cost = steps.astype(np.int64)
        heap = np.empty((len(source) + len(steps), 3), np.int64)
        kernels.least_cost.sized(9 * len(source))(in_start, source, in_action, self._prices, steps, cost, heap)
        return Distances(cost, steps)

    def plan(self, distances: Distances, state: int = 0) -> list[str] | None:
        """Read off the alphabetically first optimal plan.

        Args:
            distances: From `distances`.
            state: The number of the state to start from.

        Returns:
            Ground actions, or None if there is no plan.
        """
        if distances.steps[state] < 0:
            return None
        plan = []
        store = self.space.store
        while distances.steps[state] > 0:
            edges = slice(store.edge_start[state], store.edge_end[state])
            actions, targets = store.edge_action[edges], store.edge_target[edges]
            cheapest = distances.cost[targets] + self._prices[actions] == distances.cost[state]
            best = np.argmax(cheapest & (distances.steps[targets] + 1 == distances.steps[state]))
            plan.append(self.space.grounding.actions[actions[best]])
            state = targets[best]
        return plan

    @cached_property
    def _incoming(self) -> tuple[Array, Array, Array]:
        store, states, edges = self.space.store, self.space.state_count, self.space.edge_count
        # Unsigned, so that numba need not check whether these indices count from the end.
        in_start, source = np.zeros(states + 1, np.uint32), np.empty(edges, np.uint32)
        in_action = np.empty(0 if self._unit_costs else edges, store.edge_action.dtype)
        kernels.reverse.sized(2 * edges)(
            *(store.edge_start[:states], store.edge_end, store.edge_target[:edges].view(np.uint32), store.edge_action),
            *(in_start, source, in_action),
        )
        return in_start, source, in_action


def _is_well_on_the_way_to_a_limit(space: StateSpace) -> bool:
    megabytes, limits = space.memory_of(space.state_count, space.edge_count) / 2**20, space.limits
    share = max(space.state_count / limits.max_states, megabytes / limits.max_memory_mb)
    return share > 1 / 8 and space.edge_count > _EDGES_BEFORE_WALKS


def inspect(task: Task, limits: Limits = DEFAULT_LIMITS) -> Inspection:
    """Expand a task's whole state space.

    Args:
        task: From `load_task`.
        limits: The bounds on each search.

    Returns:
        The counts of reachable `states` and `transitions`, and the `optimal_cost`, which is None if there is no plan.
    """
    graph = StateGraph.of(task, limits)
    cost = int(graph.distances(task.goal).cost[0])
    return Inspection(
        graph.space.state_count, graph.space.edge_count, None if cost < 0 else task.grounding.true_cost(cost)
    )
