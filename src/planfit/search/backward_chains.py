"""Where a chain of reasoning backwards from the goal ends, and after how many links.

A chain starts at one of the unmet goals, and picks a way of meeting it. If that action is legal, the chain ends there.
Otherwise it goes on from one of the way's unmet needs. Goals and needs are picked evenly, and ways in proportion to

    exp(-EFFORT * (its h-add cost) - ELSEWHERE * (how many things it would move from where they are not))

The probabilities of all chains are carried forward together, so nothing is sampled and no state is expanded.
"""

from collections import defaultdict
from functools import lru_cache
from typing import NamedTuple

import numpy as np
lazy from scipy import sparse

from planfit.arrays import Array
from planfit.pddl.task import Task
from planfit.search.needs import FREE, NeedGraph, incidence, need_graph, wanted
from planfit.search.space import StateSpace
from planfit.segment_kernels import least_rows

LONGEST_CHAIN = 12
EFFORT = 0.5
ELSEWHERE = 8.0

_DEEPEST_NESTING = 8


def chain_masses(task: Task, space: StateSpace, states: Array) -> Array:
    """For each option, and each length from 1, the probability that a chain ends in it with that many actions."""
    graph = need_graph(task.grounding, task.goal)
    return np.concatenate([_masses(graph, space, batch) for batch in graph.batches(states)])


def _masses(graph: NeedGraph, space: StateSpace, states: Array) -> Array:
    """Arrays have a column for each state."""
    links, packed = graph.links, space.states[states]
    unmet = graph.unmet(space.packing, packed)
    elsewhere = _things_elsewhere(graph, space.packing.truth(packed), unmet)[links.way]
    _, effort = graph.efforts(space.packing, packed, unmet)
    share = _shares(graph, EFFORT * effort.astype(float) + ELSEWHERE * elsewhere)
    lacking = graph.requires @ unmet
    _, to_ways, to_actions, required_by, is_disjunction = _flows(graph)
    is_legal, divisor = lacking == 0, np.maximum(lacking, 1)

    def one_link(mass: Array) -> tuple[Array, Array]:
        """From the mass on needs: what ends in each way, and what goes on to each need."""
        taken = to_ways @ (mass[links.need] * share)
        return taken * is_legal, unmet * (required_by @ (taken / divisor))

    edges, degrees = space.edges(states)
    options = space.store.edge_action[edges], np.arange(len(states)).repeat(degrees)
    mass = np.zeros(unmet.shape)
    mass[graph.goals] = unmet[graph.goals] / np.maximum(unmet[graph.goals].sum(axis=0), 1)
    found = np.zeros((len(edges), LONGEST_CHAIN), np.float32)
    for length in range(LONGEST_CHAIN):
        if not mass.any():
            break
        for _ in range(_DEEPEST_NESTING):  # picking a side of a disjunction makes a chain no longer
            if not mass[is_disjunction[:, 0]].any():
                break
            mass = mass * ~is_disjunction + one_link(mass * is_disjunction)[1]
        ended, mass = one_link(mass)
        found[:, length] = (to_actions @ ended)[options]
    return found


class _Flows(NamedTuple):
    to_needs: sparse.csr_array
    to_ways: sparse.csr_array
    """Both add up rows by link."""
    to_actions: sparse.csr_array
    required_by: sparse.csr_array
    """Both add up rows by way."""
    is_disjunction: Array
    """A column by need."""


@lru_cache(maxsize=256)
def _flows(graph: NeedGraph) -> _Flows:
    links, count = graph.links, len(graph.needs)
    return _Flows(
        _sums(links.need, count),
        _sums(links.way, len(graph.ways)),
        _sums(graph.action, len(graph.grounding.actions)),
        graph.requires.T.tocsr(),
        np.isin(np.arange(count), links.need[graph.action[links.way] == FREE])[:, None],
    )


def _shares(graph: NeedGraph, penalty: Array) -> Array:
    """For each link, the probability that its need picks its way. A way that is out of reach has 0."""
    starts = graph.links_by_need[1]
    least = np.minimum(least_rows(penalty, starts), 1e300).repeat(np.diff(starts), axis=0)
    weight = np.exp(least - penalty)
    return weight / np.maximum(_flows(graph).to_needs @ weight, 1)[graph.links.need]


def _things_elsewhere(graph: NeedGraph, truth: Array, unmet: Array) -> Array:
    """By way and state, how many things it would move from where they are not.

    Such a thing shows as an unmet atom that the way needs and deletes, and in whose place exactly one other holds, as
    `(at car c2)` may in place of `(at car c1)`. That sets it apart from `(clear c1)`, as many cells are clear.
    """
    used_up, families = _used_up(graph), _families(graph)
    has_stand_in = families.T @ (families @ truth.T == 1) > 0
    return used_up @ (unmet & has_stand_in[graph.first_atom])


@lru_cache(maxsize=256)
def _used_up(graph: NeedGraph) -> sparse.csr_array:
    """By way and need."""
    deleted = graph.matrix([wanted(atom, True) for _, atom, adds in way.effects if not adds] for way in graph.ways)
    return deleted.multiply(graph.requires)


@lru_cache(maxsize=256)
def _families(graph: NeedGraph) -> sparse.csr_array:
    """By family and atom. The basic atoms of a family differ in one argument alone."""
    families = defaultdict(list)
    for atom, name in enumerate(graph.grounding.atoms[: graph.grounding.basic_count]):
        words = name[1:-1].split()
        for place in range(1, len(words)):
            families[*words[:place], "?", *words[place + 1 :]].append(atom)
    return incidence(list(families.values()), len(graph.grounding.atoms))


def _sums(groups: Array, count: int) -> sparse.csr_array:
    """Multiplying by this adds up the rows of each group. Rows of a negative group are left out."""
    members = np.flatnonzero(groups >= 0)
    return sparse.csr_array((np.ones(len(members)), (groups[members], members)), shape=(count, len(groups)))
