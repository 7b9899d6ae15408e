"""Proves early that a task with fluents has more states than the limit, as one with an unbounded counter does.

Suppose that some actions lead from a state to one with the same atoms, and with values greater by d. Run them again
from the values greater by K d, where K is the limit of states. If their arithmetic is linear, each comparison that they
read falls on the same side at both ends, and the values again grow by d, then the same holds for every multiple in
between. So those K states are all reachable. Where no such proof is found, the search goes on until it meets the limit.
"""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from operator import attrgetter

import numpy as np

from planfit.arrays import Array
from planfit.errors import PlanfitError, TooLargeError
from planfit.pddl.task import MAX_NUMBER, Condition, Grounding, NumericComparison, Terms
from planfit.search.numeric_relaxation import value_of
from planfit.search.space import StateSpace
from planfit.wording import first_few

_ENDS = 8
_LONGEST_PATH = 400
_TRIES = 4


def refuse_endless_growth(space: StateSpace, expanded: int) -> None:
    """Look for a proof on the paths to a few of the newest states of a breadth-first search."""
    # States are numbered as they are found, so the greatest target so far tells which edge found each.
    newest = np.maximum.accumulate(space.store.edge_target[: space.edge_count])
    for end in np.unique(np.linspace(expanded, space.state_count - 1, _ENDS).astype(int)).tolist():
        for states, actions in _loops(space, expanded, newest, end):
            if _repeats_past_the_limit(space, states, actions):
                values = space.states[[states[0], states[-1]], space.packing.fluent_words]
                fluent = space.grounding.fluents[np.argmax(values[0] != values[1])]
                names = first_few([space.grounding.actions[action] for action in dict.fromkeys(actions)])
                raise TooLargeError(
                    f"The search passes the limit of {space.limits.max_states:,} states, as repeating {names} takes "
                    f"{fluent} through more values than that. Bound it with a precondition, or raise `max_states`."
                )


def _loops(space: StateSpace, expanded: int, newest: Array, end: int) -> Iterator[tuple[list[int], list[int]]]:
    """Some last parts of the path to `end` that begin with the same atoms as it has, as states and actions."""
    store, words = space.store, space.packing.fluent_words
    states, actions = [end], list[int]()
    while states[0] and len(actions) < _LONGEST_PATH:
        edge = newest.searchsorted(np.int32(states[0]))
        states.insert(0, int(store.edge_end[:expanded].searchsorted(np.int32(edge), side="right")))
        actions.insert(0, int(store.edge_action[edge]))
    differs = space.states[states[:-1]] != space.states[end]
    shortest = np.flatnonzero(~differs[:, : words.start].any(axis=1))[::-1]
    # A clock's hours repeat only once its minutes are back, so also try the shortest for each set of changed fluents.
    changed, places = np.unique(differs[shortest, words], axis=0, return_index=True)
    most_alike = shortest[places[np.argsort(changed.sum(axis=1), kind="stable")]]
    for first in dict.fromkeys([*shortest[:_TRIES], *most_alike[:_TRIES]]):
        yield states[first:], actions[first:]


def _repeats_past_the_limit(space: StateSpace, states: list[int], actions: list[int]) -> bool:
    packing, grounding, words = space.packing, space.grounding, space.packing.fluent_words
    near = space.states[states]
    shift = (near[-1, words] - near[0, words]).astype(object) * space.limits.max_states
    far_values = near[:, words].astype(object) + shift
    if abs(far_values).max() > MAX_NUMBER:
        return False
    for step, action in enumerate(actions):
        comparisons, amounts = _arithmetic_of(grounding, action)
        if any(len(fluents) > 1 for terms in [*amounts, *(c.terms for c in comparisons)] for _, fluents in terms):
            return False
        for comparison in comparisons:
            ends = value_of(comparison.terms, np.array([near[step, words].astype(object), far_values[step]]))
            sides = ends >= 0 if comparison.relation == ">=" else np.sign(ends)
            if sides[0] != sides[1]:
                return False
    far = near.copy()
    far[:, words] = far_values
    with suppress(PlanfitError):  # such arithmetic is refused where the search really meets it
        trial = StateSpace(packing)
        numbers = trial.numbers(far, add=True).tolist()
        steps = zip(numbers, actions, numbers[1:], strict=False)
        return all(trial.successors(state).get(grounding.actions[action]) == after for state, action, after in steps)
    return False


def _arithmetic_of(grounding: Grounding, action: int) -> tuple[list[NumericComparison], list[Terms]]:
    """The comparisons on which an action depends, directly or through derived atoms, and the amounts of its updates."""
    first, end = (find(grounding.operators, action, key=attrgetter("action")) for find in (bisect_left, bisect_right))
    operators, bodies = grounding.operators[first:end], _bodies(grounding)
    pending = [operator.precondition for operator in operators]
    pending += [part.condition for part in operators[0].effects] + [part.condition for part in operators[0].updates]
    read: set[int] = set()
    while pending:
        condition = pending.pop()
        for atom in {*condition.true, *condition.false} - read:
            read.add(atom)
            pending += bodies.get(atom, [])
    numbers = (atom - grounding.basic_count for atom in read)
    comparisons = [grounding.comparisons[number] for number in numbers if 0 <= number < len(grounding.comparisons)]
    return comparisons, [update.terms for update in operators[0].updates]


@lru_cache(maxsize=1)
def _bodies(grounding: Grounding) -> dict[int, list[Condition]]:
    bodies = defaultdict(list)
    for head, body in (rule for stratum in grounding.strata for rule in stratum):
        bodies[head].append(body)
    return bodies
