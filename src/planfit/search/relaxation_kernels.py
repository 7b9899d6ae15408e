"""The additive and FF heuristics, which plan as if nothing were ever deleted."""

import heapq
from typing import NamedTuple

import numpy as np

from planfit.arrays import Array
from planfit.compiled import Kernel

UNREACHABLE = 1000
"""What an unreachable goal atom costs in place of infinity, so that the other goals still guide the search."""

_NEVER = 1 << 30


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


@Kernel
def relaxed_costs(steps: Relaxation, truth: Array, gaps: Array, goal: Array, extract_plan: bool, costs: Array) -> None:
    """For each row of `truth`, h-FF if `extract_plan` and else h-add. An action counts one each time it is needed.

    `gaps` has, in the columns of comparisons, what must be added to their terms to make them zero.
    """
    atoms = truth.shape[1]
    cost, supporter = np.empty(atoms, np.int64), np.empty(atoms, np.int64)
    times = np.empty(atoms, np.int64)
    need_count = steps.need_start[1:] - steps.need_start[:-1]
    price = (steps.action >= 0).astype(np.int64)
    waiting, total = need_count.copy(), price.copy()
    in_goal = np.zeros(atoms, np.bool_)
    in_goal[goal] = True
    atom_used, action_used = np.full(atoms, -1), np.full(len(price) + steps.action.max() + 1, -1)
    times_used = np.zeros(len(action_used), np.int64)
    for row in range(len(truth)):
        waiting[:], total[:], cost[:] = need_count, price, _NEVER
        heap = [atom for atom in range(atoms) if truth[row, atom]]
        for atom in heap:
            cost[atom] = 0
        goals_left = len(goal)
        while heap and goals_left:
            key = heapq.heappop(heap)
            reached, atom = key >> 32, key & 0xFFFFFFFF
            if reached > cost[atom]:
                continue
            goals_left -= in_goal[atom]
            for reader in range(steps.reader_start[atom], steps.reader_start[atom + 1]):
                step = steps.readers[reader]
                waiting[step] -= 1
                total[step] += reached
                if waiting[step] == 0:
                    for add in range(steps.add_start[step], steps.add_start[step + 1]):
                        added = steps.adds[add]
                        repeats = steps.repeats[add]
                        if steps.progress[add]:
                            repeats = int(min(np.ceil(gaps[row, added] / steps.progress[add]), _NEVER))
                        offer = min(total[step] + repeats - 1, _NEVER - 1)
                        if repeats > 0 and offer < cost[added]:
                            cost[added], supporter[added], times[added] = offer, step, repeats
                            heapq.heappush(heap, offer << 32 | added)
        pending = [atom for atom in goal if cost[atom] < _NEVER]
        costs[row] = UNREACHABLE * (len(goal) - len(pending))
        while pending:
            atom = pending.pop()
            if not extract_plan:
                costs[row] += cost[atom]
            elif cost[atom] > 0 and atom_used[atom] != row:
                atom_used[atom] = row
                step = supporter[atom]
                action = steps.action[step]
                if action >= 0:
                    counted = times_used[action] if action_used[action] == row else 0
                    action_used[action], times_used[action] = row, max(counted, times[atom])
                    costs[row] += times_used[action] - counted
                for need in range(steps.need_start[step], steps.need_start[step + 1]):
                    pending.append(steps.needs[need])
