"""The additive and FF heuristics, which plan as if nothing were ever deleted."""

import heapq
from typing import NamedTuple

import numpy as np

from planfit.arrays import Array
from planfit.compiled import allocating_kernel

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


@allocating_kernel
def relaxed_costs(steps: Relaxation, truth: Array, goal: Array, extract_plan: bool, costs: Array) -> None:
    """For each row of `truth`, h-FF if `extract_plan` and else h-add. Every action counts as one."""
    atoms = truth.shape[1]
    cost, supporter = np.empty(atoms, np.int64), np.empty(atoms, np.int64)
    need_count = steps.need_start[1:] - steps.need_start[:-1]
    price = (steps.action >= 0).astype(np.int64)
    waiting, total = need_count.copy(), price.copy()
    in_goal = np.zeros(atoms, np.bool_)
    in_goal[goal] = True
    atom_used, action_used = np.full(atoms, -1), np.full(len(price) + steps.action.max() + 1, -1)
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
                    offer = min(total[step], _NEVER - 1)
                    for add in range(steps.add_start[step], steps.add_start[step + 1]):
                        added = steps.adds[add]
                        if offer < cost[added]:
                            cost[added], supporter[added] = offer, step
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
                if steps.action[step] >= 0 and action_used[steps.action[step]] != row:
                    action_used[steps.action[step]] = row
                    costs[row] += 1
                for need in range(steps.need_start[step], steps.need_start[step + 1]):
                    pending.append(steps.needs[need])
