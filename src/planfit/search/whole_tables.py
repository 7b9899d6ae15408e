"""Searches a state graph of middle size once, for all of its states, where many of them are asked about.

A simulation meets a few new states at every step, and the region round them is most of such a graph each time.
"""

from collections import Counter
from collections.abc import Callable, Hashable
from typing import Any

import numpy as np

from planfit.arrays import Array
from planfit.pddl.task import Task
from planfit.search.graph_cache import GraphCache
from planfit.search.space import StateSpace

_MOST_EDGES = 600_000
_STATES_PER_REQUEST = 200
"""About how many a search round one state costs."""
_MOST_BYTES = 400 * 2**20


class WholeTables:
    def __init__(self, graphs: GraphCache) -> None:
        self._graphs = graphs
        self._asked: Counter[Hashable] = Counter()
        self._tables: dict[Hashable, Array] = {}

    def __getstate__(self) -> dict[str, Any]:
        """They belong to graphs, which workers are not sent."""
        return vars(WholeTables(self._graphs))

    def rows(
        self, key: Hashable, compute: Callable[[StateSpace], Array], task: Task, space: StateSpace, states: Array
    ) -> Array | None:
        """For the options of these states, or None if they are better searched on their own.

        `compute` gives a row for each edge of a whole graph. Only a graph that was made for another purpose is used.
        """
        for graph in self._graphs.made(task):
            whole = graph.space
            if whole.edge_count > _MOST_EDGES or (numbers := whole.numbers(space.states[states])).min() < 0:
                continue
            self._asked[key := (key, graph, task.goal)] += len(states)
            has_room = sum(table.nbytes for table in self._tables.values()) < _MOST_BYTES
            if key not in self._tables and has_room and self._asked[key] * _STATES_PER_REQUEST >= whole.state_count:
                table = compute(whole)
                self._tables[key] = single if np.array_equal(single := table.astype(np.float32), table) else table
            return self._tables[key][whole.edges(numbers)[0]] if key in self._tables else None
        return None
