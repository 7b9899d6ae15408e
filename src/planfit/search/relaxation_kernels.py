"""The additive and FF heuristics, which plan as if nothing were ever deleted."""

from functools import partial
from typing import NamedTuple

import numpy as np

from planfit.arrays import Array
from planfit.compiled import bare_kernel, helper
from planfit.search.heap import KEY, TIE, drop_first, push

UNREACHABLE = 1000
"""What an unreachable goal atom costs in place of infinity, so that the other goals still guide the search."""

_NEVER = 1 << 30
_COUNT_BITS = 20
_COUNT_MASK = (1 << _COUNT_BITS) - 1


class Relaxation(NamedTuple):
    """Relaxed steps, each with atoms that it needs and atoms that it adds."""

    need_start: Array
    needs: Array
    add_start: Array
    adds: Array
    reader_start: Array
    readers: Array
    """For each atom, the steps that need it."""
    action: Array
    """The action that a step is part of; -1 for the rule of a derived atom, which is free."""
    progress: Array
    """For each add of a comparison, what the step adds to its terms if that is always the same; else 0."""
    repeats: Array
    """For each add without `progress`, how many actions it counts as."""


class Scratch(NamedTuple):
    cost: Array
    supporter: Array
    times: Array
    """For each atom: its cost, the step that adds it at that cost, and how often that step is taken."""
    in_goal: Array
    tallies: Array
    """For each step, the cost of its needs so far above bit 20, and below that how many it still waits for."""
    fresh_tallies: Array
    heap: Array
    pending: Array
    atom_used: Array
    action_used: Array
    """The last row whose relaxed plan has the atom, or the action."""
    times_used: Array

    @classmethod
    def of(cls, steps: Relaxation, goal: Array) -> Scratch:
        atoms, actions = len(steps.reader_start) - 1, steps.action.max() + 1
        tallies = (steps.action >= 0).astype(np.int64) << _COUNT_BITS | np.diff(steps.need_start)
        return cls(
            cost=np.empty(atoms, np.int64),
            supporter=np.empty(atoms, np.int64),
            times=np.empty(atoms, np.int64),
            in_goal=np.isin(np.arange(atoms), goal),
            tallies=tallies.copy(),
            fresh_tallies=tallies,
            heap=np.empty((len(steps.adds) + 1, 3), np.int64),
            pending=np.empty(atoms, np.int64),
            atom_used=np.full(atoms, -1),
            action_used=np.full(actions, -1),
            times_used=np.empty(actions, np.int64),
        )


@helper
def _settle_costs(steps: Relaxation, truth: Array, gaps: Array, row: int, goals_left: int, scratch: Scratch) -> None:
    """Dijkstra's search over atoms, by cost and then number. True atoms are in that order already, so skip the heap."""
    cost, tallies, heap, atoms = scratch.cost, scratch.tallies, scratch.heap, truth.shape[1]
    for step in range(len(tallies)):
        tallies[step] = scratch.fresh_tallies[step]
    for atom in range(atoms):
        cost[atom] = 0 if truth[row, atom] else _NEVER
    size, next_true = 0, 0
    while goals_left:
        while next_true < atoms and not truth[row, next_true]:
            next_true += 1
        if next_true < atoms and not (size and heap[0, KEY] == 0 and heap[0, TIE] < next_true):
            reached, atom = 0, next_true
            next_true += 1
        elif size:
            reached, atom = heap[0, KEY], heap[0, TIE]
            size = drop_first(heap, size)
        else:
            break
        if reached > cost[atom]:
            continue
        goals_left -= scratch.in_goal[atom]
        for reader in range(steps.reader_start[atom], steps.reader_start[atom + 1]):
            step = steps.readers[reader]
            tallies[step] += (reached << _COUNT_BITS) - 1
            if tallies[step] & _COUNT_MASK:
                continue
            for add in range(steps.add_start[step], steps.add_start[step + 1]):
                added, repeats = steps.adds[add], steps.repeats[add]
                if steps.progress[add]:
                    repeats = int(min(np.ceil(gaps[row, added] / steps.progress[add]), _NEVER))
                offer = min((tallies[step] >> _COUNT_BITS) + repeats - 1, _NEVER - 1)
                if repeats > 0 and offer < cost[added]:
                    cost[added], scratch.supporter[added], scratch.times[added] = offer, step, repeats
                    size = push(heap, size, offer, added, added)


@helper
def _need(scratch: Scratch, size: int, atom: int, row: int) -> int:
    """Put an atom among those that the relaxed plan must add, and return how many are pending."""
    if 0 < scratch.cost[atom] < _NEVER and scratch.atom_used[atom] != row:
        scratch.atom_used[atom], scratch.pending[size] = row, atom
        size += 1
    return size


@helper
def _plan_length(steps: Relaxation, goal: Array, row: int, scratch: Scratch) -> int:
    length, size = 0, 0
    for place in range(len(goal)):
        size = _need(scratch, size, goal[place], row)
    while size:
        size -= 1
        atom = scratch.pending[size]
        step = scratch.supporter[atom]
        action = steps.action[step]
        if action >= 0:
            counted = scratch.times_used[action] if scratch.action_used[action] == row else 0
            scratch.action_used[action], scratch.times_used[action] = row, max(counted, scratch.times[atom])
            length += scratch.times_used[action] - counted
        for need in range(steps.need_start[step], steps.need_start[step + 1]):
            size = _need(scratch, size, steps.needs[need], row)
    return length


@partial(bare_kernel, patience=1)
def relaxed_costs(
    steps: Relaxation, truth: Array, gaps: Array, goal: Array, extract_plan: bool, costs: Array, scratch: Scratch
) -> None:
    """For each row of `truth`, h-FF if `extract_plan` and else h-add. An action counts one each time it is needed.

    `gaps` has, in the columns of comparisons, what must be added to their terms to make them zero.
    """
    for row in range(len(truth)):
        _settle_costs(steps, truth, gaps, row, len(goal), scratch)
        costs[row] = _plan_length(steps, goal, row, scratch) if extract_plan else 0
        for place in range(len(goal)):
            cost = scratch.cost[goal[place]]
            costs[row] += UNREACHABLE if cost == _NEVER else 0 if extract_plan else cost
