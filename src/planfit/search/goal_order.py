"""The order in which a task's goals have to be met (the reasonable orderings of Koehler and Hoffmann, 2000).

Goal A comes before goal B if B is false after every action that achieves A: the action undoes B, or needs something
that cannot hold along with B. Which pairs of literals can hold together is worked out from the task's start, as in h².
"""

from collections.abc import Iterator

import numpy as np
lazy from scipy import sparse

from planfit.arrays import Array
from planfit.pddl.task import Condition, Task
from planfit.search.limits import Limits
from planfit.search.needs import Need, NeedGraph, Way, need_graph, wanted
from planfit.search.packing import Packing

type Order = tuple[tuple[int, int], ...]
"""Pairs of an earlier and a later goal, as numbers of needs. It is transitive and has no cycle."""

_BYTES_PER_PAIR = 12


def goal_order(task: Task, packing: Packing, limits: Limits) -> Order:
    graph = need_graph(task.grounding, task.goal)
    if len(graph.goals) < 2:
        return ()
    limits.check(0, _BYTES_PER_PAIR * len(graph.needs) * (len(graph.needs) + len(graph.ways)))
    achieves = graph.matrix(_results(way) for way in graph.ways)
    may_hold_after = _after_each_way(graph, achieves, task, packing)[:, graph.goals]
    kept = (achieves[:, graph.goals].T @ may_hold_after) > 0
    before = ~kept & kept.diagonal()[:, None]  # a goal that no action achieves holds up no other
    for middle in graph.goals:
        before |= before[:, middle, None] & before[middle]
    return tuple((earlier, later) for earlier, later in np.argwhere(before & ~before.T).tolist())


def _after_each_way(graph: NeedGraph, achieves: sparse.csr_array, task: Task, packing: Packing) -> Array:
    """By way and need, whether the need can be met just after the way. Only literals of basic atoms are followed."""
    sizes = np.array([len(need.true) + len(need.false) for need in graph.needs])
    unknown = (sizes != 1) | (graph.first_atom >= task.grounding.basic_count)
    at_start = ~graph.unmet(packing, packing.pack(task.initial)[None])[:, 0] | unknown
    together = at_start[:, None] & at_start
    may_give = graph.matrix(_possible_results(way) for way in graph.ways).toarray() > 0
    keeps = graph.matrix(_undone(way) for way in graph.ways).toarray() == 0
    requires, achieved_by = graph.requires.toarray() > 0, achieves.T
    while True:
        fits = (graph.requires @ ~together == 0) & together.diagonal()
        usable = ~(requires > fits).any(axis=1)
        after = (fits & keeps | may_give | unknown) & usable[:, None]
        found = achieved_by @ after > 0
        if not (found > together).any():
            return after
        together |= found | found.T


def _results(way: Way) -> Iterator[Need]:
    return (result.need for result in way.results)


def _possible_results(way: Way) -> Iterator[Need]:
    """The action's other effects may come about at the same time, but an add wins over a delete."""
    surely_added = {atom for when, atom, adds in way.effects if adds and when in (way.when, Condition())}
    return (wanted(atom, adds) for _, atom, adds in way.effects if adds or atom not in surely_added)


def _undone(way: Way) -> Iterator[Need]:
    """An effect such as `(when (on a b) (not (on a b)))` is as good as unconditional."""
    for when, atom, adds in way.effects:
        if when in (way.when, Condition(), wanted(atom, adds)):
            yield wanted(atom, not adds)
