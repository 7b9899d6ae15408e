"""Best-first searches from many states, on the part of a state graph that has been expanded so far."""

from typing import NamedTuple

import numpy as np

from planfit.arrays import Array
from planfit.compiled import bare_kernel, helper
from planfit.search.heap import ITEM, drop_first, push

MODULUS = 2**31 - 1
"""Of the Lehmer generator that breaks ties. A seed lies between 0 and this."""
_NEARER_FIRST = 1e-6
"""Of two states that look equally close to the goal, the one that takes fewer steps is better."""


class Known(NamedTuple):
    edge_start: Array
    """-1 for a state that is not expanded yet."""
    edge_end: Array
    edge_target: Array
    value: Array
    is_goal: Array


class Scratch(NamedTuple):
    closed_by: Array
    """For each state, the last search that expanded it."""
    frontier: Array
    """A heap of edges."""
    steps: Array
    option: Array
    """For each edge on the frontier, the length of the path that ends with it, and that path's first option."""
    best: Array
    """By budget and option, the least value met."""

    @classmethod
    def of(cls, states: int, edges: int, budgets: int, options: int) -> Scratch:
        steps, option = np.empty((2, edges), np.int64)
        return cls(np.full(states, -1), np.empty((edges + 1, 3)), steps, option, np.empty((budgets + 1, options)))


@helper
def _vote(best: Array, row: int, options: int, votes: Array, first: int, column: int) -> None:
    least, tied = np.inf, 0
    for option in range(options):
        if best[row, option] < least:
            least, tied = best[row, option], 0
        tied += best[row, option] == least
    for option in range(options):
        votes[first + option, column] += (best[row, option] == least) / tied


@bare_kernel
def search(
    known: Known, roots: Array, seeds: Array, budgets: Array, first_row: Array, votes: Array, wanted: Array,
    scratch: Scratch,
) -> None:  # fmt: skip
    """Search from each root, and add a vote for each budget to the rows of the options that look best by then.

    A search that comes to a state without edges casts no vote and names that state in `wanted`, which is otherwise -1.
    """
    closed_by, frontier, steps_to, option_of, best = scratch
    for number in range(len(roots)):
        state, random = np.int64(roots[number]), seeds[number]
        options = known.edge_end[state] - known.edge_start[state]
        for option in range(options):
            best[0, option] = np.inf
        size, steps, option, expanded, column, solved = 0, 0, -1, 0, 0, False
        wanted[number] = -1
        while True:
            if closed_by[state] != number:
                if known.edge_start[state] < 0:
                    wanted[number] = state
                    break
                closed_by[state] = number
                for edge in range(known.edge_start[state], known.edge_end[state]):
                    target = known.edge_target[edge]
                    if steps == 0 or closed_by[target] != number:
                        first = option if steps else edge - known.edge_start[state]
                        best[column, first] = min(best[column, first], known.value[target] + _NEARER_FIRST * steps)
                        solved |= known.is_goal[target]
                        random = random * 48271 % MODULUS
                        steps_to[edge], option_of[edge] = steps + 1, first
                        size = push(frontier, size, known.value[target] + steps, float(random), float(edge))
                expanded += 1
                if expanded == budgets[column]:
                    column += 1
                    for first in range(options):
                        best[column, first] = best[column - 1, first]
            if not size or column == len(budgets) or solved:
                break
            last = int(frontier[0, ITEM])
            state, steps, option = np.int64(known.edge_target[last]), steps_to[last], option_of[last]
            size = drop_first(frontier, size)
        if wanted[number] < 0:
            for budget in range(len(budgets)):
                _vote(best, min(budget, column), options, votes, first_row[number], budget)
