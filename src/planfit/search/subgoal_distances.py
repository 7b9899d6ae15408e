"""How many steps each option is from meeting the next one, two or more goals.

A goal is *settled* if it holds, and so do all that come before it. The subgoal "k more" is any state with k more
settled goals than now, or with all of them. Distances are exact up to a horizon, and nothing beyond it is expanded.
"""

from dataclasses import dataclass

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
SHARED_STATES = 200_000
"""A task has the longest horizon if no more states than this lie within it, since its positions then share them."""
OWN_STATES = 2_000
"""In a larger task each position pays for its own search, so the horizon ends where the start's passes this many."""

_ROOM_FOR_LARGER = 4
"""Other states may have larger surroundings than the start."""
_BATCH_STATES = 1_000_000
_FIRST_BATCH = 8
_CHUNK = 1 << 16


@dataclass(frozen=True)
class SubgoalSearch:
    order: Order
    horizon: int

    def distances(self, task: Task, space: StateSpace, states: Array) -> Array:
        """For each option and k from 1, the steps to the subgoal, the option's own included; inf beyond the horizon.

        States are searched together for as long as their surroundings overlap enough to fit in memory.
        """
        found, done, size = [], 0, len(states) if self.horizon == LONGEST_HORIZON else _FIRST_BATCH
        shared = _at_most(_BATCH_STATES, space.limits)
        while len(batch := states[done : done + size]):
            region = StateSpace(space.packing, shared if len(batch) > 1 else space.limits)
            try:
                found.append(self.within_region(task, region, region.numbers(space.states[batch], add=True)))
            except TooLargeError:
                if len(batch) == 1:
                    raise
                size = len(batch) // 2
                continue
            done += size
            size = max(1, size * shared.max_states // (3 * region.state_count))
        return np.concatenate(found)

    def settled(self, task: Task, space: StateSpace) -> Array:
        """How many goals are settled in each state."""
        graph = need_graph(task.grounding, task.goal)
        counts = []
        for first in range(0, space.state_count, _CHUNK):
            unmet = graph.unmet(space.packing, space.states[first : first + _CHUNK], graph.goals)
            unsettled = unmet.copy()
            for earlier, later in self.order:
                unsettled[later] |= unmet[earlier]
            counts.append(len(graph.goals) - unsettled.sum(axis=0))
        return np.concatenate(counts)

    def within_region(self, task: Task, region: StateSpace, roots: Array) -> Array:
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


def subgoal_search(task: Task, packing: Packing, limits: Limits) -> SubgoalSearch:
    """The order and the horizon depend on the task's start, so they are part of what a position's table is kept by."""
    return SubgoalSearch(goal_order(task, packing, limits), _affordable_horizon(task, packing, limits))


def _affordable_horizon(task: Task, packing: Packing, limits: Limits) -> int:
    region = StateSpace(packing, _at_most(SHARED_STATES, limits))
    region.add(task.initial)
    sizes: list[int] = []
    try:
        while len(sizes) < LONGEST_HORIZON and expand_layer(region) < region.state_count:
            sizes.append(region.state_count)
    except TooLargeError:
        return max(1, sum(size <= min(OWN_STATES, limits.max_states // _ROOM_FOR_LARGER) for size in sizes))
    return LONGEST_HORIZON


def _at_most(states: int, limits: Limits) -> Limits:
    return Limits(min(states, limits.max_states), limits.max_memory_mb)
