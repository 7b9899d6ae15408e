"""The first action that a best-first search settles on, for each budget of expansions.

The search expands the open state with the least heuristic value plus steps taken, and ends early if it sees the goal.
It settles on the option under which it has seen the lowest heuristic value, soonest. Options that tie share the vote.
Ties in the order of expansion are broken at random, so each search is made several times, with seeds that the
position fixes.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from planfit.arrays import Array, starts_of
from planfit.pddl.task import Condition, Task
from planfit.search import best_first_kernels as kernels
from planfit.search.appearances import apparent_distance
from planfit.search.heuristics import Heuristic
from planfit.search.limits import Limits
from planfit.search.packing import Packing
from planfit.search.signatures import signature
from planfit.search.space import StateSpace

BUDGETS = (1, 2, 4, 8, 16, 32, 64)
SAMPLES = 8

_BATCH_STATES = 2_000_000
"""The most that the searches of one batch could meet, if they had nothing in common."""
_STATES_KEPT = 30_000


@dataclass(frozen=True)
class BestFirstSearch:
    heuristic: Heuristic | None = None

    def first_actions(self, task: Task, space: StateSpace, states: Array) -> Array:
        """For each option and each of `BUDGETS`, the share of searches that settle on it."""
        region = _region(space.packing, task.goal, self.heuristic, space.limits)
        most_met = SAMPLES * BUDGETS[-1] * int(space.edges(states)[1].max())
        size = max(1, min(_BATCH_STATES, space.limits.max_states // 2) // most_met)
        found = []
        for first in range(0, len(states), size):
            batch = states[first : first + size]
            try:
                found.append(region.votes(space.states[batch], _seeds(space, batch)))
            except BaseException:  # a region that was left half-grown must not be used again
                region.clear()
                raise
            if region.space.state_count > min(_STATES_KEPT, space.limits.max_states // 4):
                region.clear()
        return (np.concatenate(found) / SAMPLES).astype(np.float32)


class _Region:
    """The states that searches have met, with their heuristic values, which are most of the cost."""

    def __init__(self, packing: Packing, goal: Condition, heuristic: Heuristic | None, limits: Limits) -> None:
        self._packing, self._goal, self._heuristic, self._limits = packing, goal, heuristic, limits
        self.clear()

    def clear(self) -> None:
        self.space = StateSpace(self._packing, self._limits)
        self._value, self._is_goal = np.zeros(0), np.zeros(0, bool)

    def votes(self, packed: Array, seeds: Array) -> Array:
        """Searches run until they need a state that has no edges yet. Those are expanded, and they run again."""
        roots = self.space.numbers(packed, add=True)
        degrees = self.space.edges(roots)[1]
        starts = starts_of(degrees)
        votes = np.zeros((starts[-1], len(BUDGETS)))
        roots, rows = roots.repeat(SAMPLES), starts[:-1].repeat(SAMPLES)
        while len(roots):
            wanted = np.empty(len(roots), np.int64)
            search = kernels.search.sized(starts[-1] * SAMPLES * BUDGETS[-1])
            scratch = kernels.Scratch.of(self.space.state_count, self.space.edge_count, len(BUDGETS), degrees.max())
            search(self._known(), roots, seeds, np.array(BUDGETS), rows, votes, wanted, scratch)
            roots, seeds, rows, wanted = (values[wanted >= 0] for values in (roots, seeds, rows, wanted))
            self.space.expand(np.unique(wanted))
        return votes

    def _known(self) -> kernels.Known:
        space = self.space
        if len(new := np.arange(len(self._value), space.state_count)):
            self._value = np.concatenate((self._value, apparent_distance(self._heuristic, space, self._goal, new)))
            self._is_goal = np.concatenate((self._is_goal, space.packing.unmet(space.states[new], self._goal) == 0))
        store = space.store
        return kernels.Known(store.edge_start, store.edge_end, store.edge_target, self._value, self._is_goal)


_region = lru_cache(maxsize=64)(_Region)


def _seeds(space: StateSpace, states: Array) -> Array:
    """From the names of a state's options, which are the same in any study."""
    names = (" ".join(space.successors(state)) for state in states.tolist())
    return np.array([signature(f"{text} {n}") % (kernels.MODULUS - 1) + 1 for text in names for n in range(SAMPLES)])
