"""Depth-limited lookahead by dynamic programming, at every depth at once.

    Q_1(s, a) = -h(s') - c(a)        Q_d(s, a) = max over a' of Q_(d-1)(s', a') - c(a)

where s' follows s under a, and c is the step cost times the action's cost. A goal ends the search and is worth 0.
A state without successors keeps its heuristic value.
"""

from dataclasses import dataclass

import numpy as np

from planfit.arrays import Array
from planfit.errors import PlanfitError, TooLargeError
from planfit.pddl.task import Condition
from planfit.search.heuristics import Heuristic, estimate
from planfit.search.space import StateSpace

MAX_DEPTH = 100


@dataclass(frozen=True)
class Lookahead:
    """A depth-limited search that values each option, for `Decisions.q_values`.

    Args:
        depth: The most steps that it looks ahead.
        heuristic: Values the states at its edge: `unmet-goals`, `h-add`, `h-ff`, or a function of (state, goal).
        step_cost: What a step costs, times the action's own cost.
        may_undo: If false, a line of thought returns to the state it has just left only when it has no other way on.
    """

    depth: int
    heuristic: Heuristic = "unmet-goals"
    step_cost: float = 0.0
    may_undo: bool = True

    def __post_init__(self) -> None:
        if not 1 <= self.depth <= MAX_DEPTH:
            raise PlanfitError(f"`max_depth` must be from 1 to {MAX_DEPTH}.")
        if not 0 <= self.step_cost < np.inf:
            raise PlanfitError("`step_cost` must be a number, 0 or more.")

    def q_values(self, space: StateSpace, goal: Condition, states: Array, whole: bool = False) -> Array:
        """Value the options of some states. Only what lies within the depth is expanded, once for all of them.

        Args:
            space: Holds the states.
            goal: Such as `task.goal`.
            states: Distinct state numbers, with the shape (states,).
            whole: `space` is a complete state graph, which can be searched as it is.

        Returns:
            The value of each of their options at each depth from 1, with the shape (options, depth).
        """
        if whole:
            return self._back_up(space, goal, [space.state_count] * self.depth, space.edges(states)[0])
        region = StateSpace(space.packing, space.limits)
        roots = region.numbers(space.states[states], add=True)
        try:
            layer_ends = [expand_layer(region) for _ in range(self.depth)]
        except TooLargeError as error:
            raise TooLargeError(f"{error} Or lower `max_depth` from {self.depth}.") from None
        return self._back_up(region, goal, layer_ends, region.edges(roots)[0])

    def _back_up(self, space: StateSpace, goal: Condition, layer_ends: list[int], root_edges: Array) -> Array:
        """States and edges are numbered outwards from the roots, so each deeper backup needs a shorter prefix."""
        store = space.store
        leaf = -estimate(self.heuristic, space, goal)
        expanded = layer_ends[-1]
        degree = store.edge_end[:expanded] - store.edge_start[:expanded]
        goes_on = space.packing.unmet(space.states[:expanded], goal) > 0
        target = store.edge_target[: space.edge_count]
        step_cost = self.step_cost / space.grounding.cost_scale
        price = step_cost * np.array(space.grounding.costs)[store.edge_action[: space.edge_count]]
        source = None if self.may_undo else np.repeat(np.arange(expanded, dtype=np.int32), degree)
        q = leaf[target] - price
        columns = [q[root_edges]]
        for known, wanted in zip(layer_ends[:0:-1], layer_ends[-2::-1], strict=True):
            inner = np.flatnonzero(degree[:known])
            first, ahead = store.edge_start[inner], target[: store.edge_end[wanted - 1]]
            value = leaf[:known].copy()
            value[inner] = np.where(goes_on[inner], np.maximum.reduceat(q, first), 0.0)
            onward = value[ahead]
            if source is not None:
                # Where the best way on leads straight back, take the best of the ways that lead elsewhere.
                owner, leads_to = source[: len(q)], target[: len(q)]
                favourite, second = np.full(known, -1), value.copy()
                favourite[inner] = np.maximum.reduceat(np.where(q == value[owner], leads_to, -1), first)
                elsewhere = np.maximum.reduceat(np.where(leads_to == favourite[owner], -np.inf, q), first)
                second[inner] = np.where(goes_on[inner] & (elsewhere > -np.inf), elsewhere, value[inner])
                onward = np.where(favourite[ahead] == source[: len(ahead)], second[ahead], onward)
            q = onward - price[: len(ahead)]
            columns.append(q[root_edges])
        return np.stack(columns, axis=1)


def expand_layer(space: StateSpace) -> int:
    """Expand every state met so far, and return their number."""
    count = space.state_count
    space.expand(np.arange(count))
    return count
