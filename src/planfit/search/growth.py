"""Proves early that a task with fluents has more states than the limit, as one with an unbounded counter does.

Suppose that some actions lead from a state to one with the same atoms, and with values greater by d. Run them again
from the values greater by K d, where K is the limit of states. If their arithmetic is linear, each comparison that they
read falls on the same side at both ends, and the values again grow by d, then the same holds for every multiple in
between. So those K states are all reachable. Where no such proof is found, the search goes on until it meets the limit.
"""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

import numpy as np

from planfit.arrays import Array
from planfit.errors import PlanfitError, TooLargeError
from planfit.pddl.task import MAX_NUMBER, Comparison, Grounding, Terms
from planfit.search.numeric_relaxation import value_of
from planfit.search.space import StateSpace
from planfit.wording import first_few

_ENDS = 8
_LONGEST_PATH = 40
_TRIES_PER_END = 6


def refuse_endless_growth(space: StateSpace, expanded: int) -> None:
    """Look for a proof on the paths to a few of the newest states of a breadth-first search."""
    # States are numbered as they are found, so the greatest target so far tells which edge found each.
    newest = np.maximum.accumulate(space.store.edge_target[: space.edge_count])
    for end in np.unique(np.linspace(expanded, space.state_count - 1, _ENDS).astype(int)).tolist():
        for states, actions in islice(_loops(space, expanded, newest, end), _TRIES_PER_END):
            if _repeats_past_the_limit(space, states, actions):
                values = space.states[[states[0], states[-1]], space.packing.fluent_words]
                fluent = space.grounding.fluents[np.argmax(values[0] != values[1])]
                names = first_few([space.grounding.actions[action] for action in actions])
                raise TooLargeError(
                    f"The search passes the limit of {space.limits.max_states:,} states, as repeating {names} takes "
                    f"{fluent} through more values than that. Bound it with a precondition, or raise --max-states."
                )


def _loops(space: StateSpace, expanded: int, newest: Array, end: int) -> Iterator[tuple[list[int], list[int]]]:
    """The last parts of the path to `end` that begin with the same atoms as it has, shortest first."""
    store, atom_words = space.store, slice(space.packing.fluent_words.start)
    states, actions = [end], list[int]()
    while states[0] and len(actions) < _LONGEST_PATH:
        edge = newest.searchsorted(np.int32(states[0]))
        states = [int(store.edge_end[:expanded].searchsorted(np.int32(edge), side="right")), *states]
        actions = [int(store.edge_action[edge]), *actions]
        if (space.states[states[0], atom_words] == space.states[end, atom_words]).all():
            yield states, actions


def _repeats_past_the_limit(space: StateSpace, states: list[int], actions: list[int]) -> bool:
    packing, grounding, words = space.packing, space.grounding, space.packing.fluent_words
    near = space.states[states]
    shift = (near[-1, words] - near[0, words]).astype(object) * space.limits.max_states
    far_values = near[:, words].astype(object) + shift
    if abs(far_values).max() > MAX_NUMBER:
        return False
    read = [_arithmetic_of(grounding, action) for action in actions]
    for step, (comparisons, amounts) in enumerate(read):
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


def _arithmetic_of(grounding: Grounding, action: int) -> tuple[list[Comparison], list[Terms]]:
    """The comparisons on which an action depends, directly or through derived atoms, and the amounts of its updates."""
    operators = [operator for operator in grounding.operators if operator.action == action]
    pending = [operator.precondition for operator in operators]
    pending += [part.condition for part in operators[0].effects] + [part.condition for part in operators[0].updates]
    bodies = defaultdict(list)
    for head, body in (rule for stratum in grounding.strata for rule in stratum):
        bodies[head].append(body)
    read: set[int] = set()
    while pending:
        condition = pending.pop()
        for atom in {*condition.true, *condition.false} - read:
            read.add(atom)
            pending += bodies[atom]
    comparisons = enumerate(grounding.comparisons, start=grounding.basic_count)
    return [test for atom, test in comparisons if atom in read], [update.terms for update in operators[0].updates]
