"""Where a chain of reasoning backwards from the goal ends, and after how many links.

A chain starts at one of the unmet goals, and picks a way of meeting it. If that action is legal, the chain ends there.
Otherwise it goes on from one of the way's unmet needs. Goals and needs are picked evenly, and ways in proportion to

    exp(-EFFORT * (its h-add cost) - ELSEWHERE * (how many things it would move from where they are not))

The probabilities of all chains are carried forward together, so nothing is sampled and no state is expanded.
"""

from collections import Counter
from functools import lru_cache

import numpy as np
lazy from scipy import sparse

from planfit.arrays import Array, spread, starts_of
from planfit.pddl.task import Task
from planfit.search.needs import FREE, NeedGraph, need_graph, wanted
from planfit.search.space import StateSpace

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
    share = _shares(graph, graph.efforts(space.packing, packed, unmet)[1], unmet)
    lacking = graph.requires @ unmet
    to_ways, to_actions = _sums(links.way, len(graph.ways)), _sums(graph.action, len(graph.grounding.actions))
    required_by = graph.requires.T
    is_disjunction = np.isin(np.arange(len(graph.needs)), links.need[graph.action[links.way] == FREE])[:, None]

    def one_link(mass: Array) -> tuple[Array, Array]:
        """From the mass on needs: what ends in each way, and what goes on to each need."""
        taken = to_ways @ (mass[links.need] * share)
        return taken * (lacking == 0), unmet * (required_by @ (taken / np.maximum(lacking, 1)))

    edges, degrees = space.edges(states)
    options = space.store.edge_action[edges], np.arange(len(states)).repeat(degrees)
    mass = np.zeros(unmet.shape)
    mass[graph.goals] = unmet[graph.goals] / np.maximum(unmet[graph.goals].sum(axis=0), 1)
    found = np.empty((len(edges), LONGEST_CHAIN), np.float32)
    for length in range(LONGEST_CHAIN):
        for _ in range(_DEEPEST_NESTING):  # picking a side of a disjunction makes a chain no longer
            if not mass[is_disjunction[:, 0]].any():
                break
            mass = mass * ~is_disjunction + one_link(mass * is_disjunction)[1]
        ended, mass = one_link(mass)
        found[:, length] = (to_actions @ ended)[options]
    return found


def _shares(graph: NeedGraph, efforts: Array, unmet: Array) -> Array:
    """For each link, the probability that its need picks its way. One that moves a number the wrong way has 0."""
    starts = starts_of(np.unique(graph.links.need, return_counts=True)[1])
    penalty = EFFORT * efforts.astype(float) + ELSEWHERE * (_places_left(graph) @ unmet)[graph.links.way]
    weight = np.exp(np.minimum(spread(np.minimum, penalty, starts), 1e300) - penalty)
    return weight / np.maximum(spread(np.add, weight, starts), 1)


@lru_cache(maxsize=256)
def _places_left(graph: NeedGraph) -> sparse.csr_array:
    """By way and need: atoms that say where a thing is, and that the way both needs and deletes.

    Such an atom excludes others of its predicate, as `(at car c1)` excludes `(at car c2)`.
    """
    predicates = [atom[1:-1].split()[0] for atom in graph.grounding.atoms]
    places: set[int] = set()
    for group in graph.grounding.exclusive_groups:
        counts = Counter(predicates[atom] for atom in group)
        places.update(atom for atom in group if counts[predicates[atom]] > 1)
    deleted = graph.matrix(
        [wanted(atom, True) for _, atom, adds in way.effects if not adds and atom in places] for way in graph.ways
    )
    return deleted.multiply(graph.requires)


def _sums(groups: Array, count: int) -> sparse.csr_array:
    """Multiplying by this adds up the rows of each group. Rows of a negative group are left out."""
    members = np.flatnonzero(groups >= 0)
    return sparse.csr_array((np.ones(len(members)), (groups[members], members)), shape=(count, len(groups)))
