"""How many steps each option is from meeting the next one, two or more goals.

A goal is *settled* if it holds, and so do all that come before it. The subgoal "k more" is any state with k more
settled goals than now, or with all of them. Distances are exact up to a horizon, and nothing beyond it is expanded.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from planfit.arrays import Array
from planfit.errors import TooLargeError
from planfit.pddl.task import Task
from planfit.search.goal_order import Order, goal_order
from planfit.search.limits import Limits
from planfit.search.lookahead import expand_layer
from planfit.search.needs import need_graph
from planfit.search.packing import Packing
from planfit.search.space import StateSpace

MOST_GOALS = 4
"""The most that are planned for at once."""
LONGEST_HORIZON = 30
HORIZON_STATES = 25_000
"""The horizon ends where the search from the task's start passes this many states."""

_REGION_STATES = 400_000
_FIRST_BATCH = 8
_ROOM_FOR_LARGER = 4
"""Other states may have larger surroundings than the start."""


@dataclass(frozen=True)
class SubgoalSearch:
    order: Order
    horizon: int

    def distances(self, task: Task, space: StateSpace, states: Array) -> Array:
        """For each option and k from 1, the steps to the subgoal, the option's own included; inf beyond the horizon.

        States are searched together for as long as their surroundings overlap enough to fit in memory.
        """
        found, done, batch = [], 0, _FIRST_BATCH
        while done < len(states):
            region = StateSpace(space.packing, space.limits)
            roots = region.numbers(space.states[states[done : done + batch]], add=True)
            try:
                found.append(self._within_region(task, region, roots))
            except TooLargeError:
                if len(roots) == 1:
                    raise
                batch = len(roots) // 2
                continue
            done += batch
            batch = max(1, batch * min(_REGION_STATES, space.limits.max_states // 2) // region.state_count)
        return np.concatenate(found)

    def settled(self, task: Task, space: StateSpace) -> Array:
        """How many goals are settled in each state."""
        graph = need_graph(task.grounding, task.goal)
        unmet = graph.unmet(space.packing, space.states, graph.goals)
        unsettled = unmet.copy()
        for earlier, later in self.order:
            unsettled[later] |= unmet[earlier]
        return len(graph.goals) - unsettled.sum(axis=0)

    def _within_region(self, task: Task, region: StateSpace, roots: Array) -> Array:
        """The most goals that can be settled within d steps of each state are backed up, one step at a time."""
        layer_ends = [expand_layer(region) for _ in range(self.horizon)]
        store, most = region.store, self.settled(task, region).astype(np.int16)
        edges, degrees = region.edges(roots)
        goals = len(need_graph(task.grounding, task.goal).goals)
        aims = np.minimum(most[roots].repeat(degrees)[:, None] + np.arange(1, MOST_GOALS + 1), goals)
        targets = store.edge_target[edges]
        steps = np.where(most[targets, None] >= aims, 1, np.inf).astype(np.float32)
        for depth, end in enumerate(layer_ends[:0:-1], start=2):
            inner = np.flatnonzero(store.edge_end[:end] > store.edge_start[:end])
            onward = np.maximum.reduceat(most[store.edge_target[: store.edge_end[end - 1]]], store.edge_start[inner])
            if np.isfinite(steps).all() or (onward <= most[inner]).all():
                break
            most[inner] = np.maximum(most[inner], onward)
            steps[(most[targets, None] >= aims) & (steps > depth)] = depth
        return steps


@lru_cache(maxsize=1024)
def subgoal_search(task: Task, packing: Packing, limits: Limits) -> SubgoalSearch:
    """The order and the horizon depend on the task's start, so they are part of what a position's table is kept by."""
    return SubgoalSearch(goal_order(task, packing, limits), _affordable_horizon(task, packing, limits))


def _affordable_horizon(task: Task, packing: Packing, limits: Limits) -> int:
    region = StateSpace(packing)
    region.add(task.initial)
    for depth in range(LONGEST_HORIZON):
        if expand_layer(region) == region.state_count:
            break
        if region.state_count > min(HORIZON_STATES, limits.max_states // _ROOM_FOR_LARGER):
            return max(depth, 1)
    return LONGEST_HORIZON
