"""Best-first searches from many states, on the part of a state graph that has been expanded so far."""

import heapq
from typing import NamedTuple

import numpy as np

from planfit.arrays import Array
from planfit.compiled import Kernel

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


@Kernel
def search(
    known: Known, roots: Array, seeds: Array, budgets: Array, first_row: Array, votes: Array, wanted: Array
) -> None:
    """Search from each root, and add a vote for each budget to the rows of the options that look best by then.

    A search that comes to a state without edges casts no vote and names that state in `wanted`, which is otherwise -1.
    """
    closed_by = np.full(len(known.value), -1)
    for number in range(len(roots)):
        root, random = roots[number], seeds[number]
        options = known.edge_end[root] - known.edge_start[root]
        best = np.full(options, np.inf)
        by_budget = np.empty((len(budgets), options))
        frontier = [(0.0, 0, np.int64(root), 0, -1)]
        expanded, column, solved = 0, 0, False
        wanted[number] = -1
        while frontier and column < len(budgets) and not solved:
            _, _, state, steps, option = heapq.heappop(frontier)
            if closed_by[state] == number:
                continue
            if known.edge_start[state] < 0:
                wanted[number] = state
                break
            closed_by[state] = number
            for edge in range(known.edge_start[state], known.edge_end[state]):
                target = np.int64(known.edge_target[edge])
                if steps == 0 or closed_by[target] != number:
                    first = option if steps else edge - known.edge_start[state]
                    best[first] = min(best[first], known.value[target] + _NEARER_FIRST * steps)
                    solved |= known.is_goal[target]
                    random = random * 48271 % MODULUS
                    heapq.heappush(frontier, (known.value[target] + steps, random, target, steps + 1, first))
            expanded += 1
            if expanded == budgets[column]:
                by_budget[column] = best
                column += 1
        if wanted[number] < 0:
            by_budget[column:] = best
            for column in range(len(budgets)):
                tied = by_budget[column] == by_budget[column].min()
                votes[first_row[number] : first_row[number] + options, column] += tied / tied.sum()
