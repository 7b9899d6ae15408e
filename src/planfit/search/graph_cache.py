"""State graphs and goal distances, made when first needed and shared between tasks."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from planfit.arrays import Array
from planfit.errors import TooLargeError
from planfit.pddl.task import Condition, Grounding, State, Task
from planfit.search.graph import Distances, StateGraph
from planfit.search.limits import DEFAULT_LIMITS, Limits
from planfit.search.packing import Packing


@dataclass
class _Known:
    packing: Packing
    graphs: list[StateGraph] = field(default_factory=list)
    refusal: str = ""


class GraphCache:
    """Each method raises TooLargeError for a state whose graph passes the limits; only the first refusal takes time."""

    def __init__(self, limits: Limits = DEFAULT_LIMITS) -> None:
        self.limits = limits
        self._known: dict[Grounding, _Known] = {}
        self._distances: dict[tuple[StateGraph, Condition], Distances] = {}

    def __getstate__(self) -> dict[str, Any]:
        """Workers are not sent the graphs, which are quicker to make again than to send."""
        known = {grounding: _Known(each.packing, refusal=each.refusal) for grounding, each in self._known.items()}
        return vars(self) | {"_known": known, "_distances": {}}

    def packing(self, task: Task) -> Packing:
        if task.grounding not in self._known:
            self._known[task.grounding] = _Known(Packing(task.grounding))
        return self._known[task.grounding].packing

    def graph(self, task: Task) -> StateGraph:
        """A graph that holds every state reachable from the task's start."""
        return next(self._locate(task, self.packing(task).pack(task.initial)[None]))[0]

    def made(self, task: Task) -> list[StateGraph]:
        """Those so far that have the task's rules."""
        return self._known[task.grounding].graphs if task.grounding in self._known else []

    def distances(self, task: Task, packed: Array) -> Distances:
        """The distance from each packed state to the task's goal."""
        cost, steps = np.empty((2, len(packed)), np.int64)
        for graph, rows, numbers in self._locate(task, packed):
            known = self._to_goal(graph, task.goal)
            cost[rows], steps[rows] = known.cost[numbers], known.steps[numbers]
        return Distances(cost, steps)

    def plan(self, task: Task, state: State) -> list[str] | None:
        """An optimal plan from this state, or None if there is none."""
        graph, _, numbers = next(self._locate(task, self.packing(task).pack(state)[None]))
        return graph.plan(self._to_goal(graph, task.goal), int(numbers[0]))

    def _to_goal(self, graph: StateGraph, goal: Condition) -> Distances:
        if (graph, goal) not in self._distances:
            self._distances[graph, goal] = graph.distances(goal)
        return self._distances[graph, goal]

    def _locate(self, task: Task, packed: Array) -> Iterator[tuple[StateGraph, Array, Array]]:
        """Graphs that between them hold the states, each with the rows of `packed` in it and their numbers there."""
        packing = self.packing(task)
        known = self._known[task.grounding]
        missing = np.arange(len(packed))
        tried = 0
        while len(missing):
            if tried == len(known.graphs):
                if known.refusal:
                    raise TooLargeError(known.refusal)
                try:
                    known.graphs.append(StateGraph(packing, packed[missing[0]], self.limits))
                except TooLargeError as error:
                    known.refusal = str(error)
                    raise
            graph = known.graphs[tried]
            numbers = graph.space.numbers(packed[missing])
            if (found := numbers >= 0).any():
                yield graph, missing[found], numbers[found]
            missing = missing[~found]
            tried += 1
