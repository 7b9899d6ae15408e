"""Backward searches over a whole state graph."""

import heapq

from planfit.arrays import Array
from planfit.compiled import Kernel


@Kernel
def reverse(
    edge_start: Array, edge_end: Array, target: Array, action: Array, in_start: Array, source: Array, in_action: Array
) -> None:
    """A counting sort of the edges by target. `in_start` comes zeroed; `in_action` is filled unless it is empty."""
    for edge in range(len(target)):
        in_start[target[edge]] += 1
    for state in range(1, len(in_start)):
        in_start[state] += in_start[state - 1]
    for state in range(len(edge_start)):
        for edge in range(edge_start[state], edge_end[state]):
            place = in_start[target[edge]] - 1
            in_start[target[edge]] = place
            source[place] = state
            if len(in_action):
                in_action[place] = action[edge]


@Kernel
def breadth_first(in_start: Array, source: Array, steps: Array, queue: Array) -> None:
    """Fill `steps`, which comes with 0 at the goals and -1 elsewhere."""
    tail = 0
    for state in range(len(steps)):
        if steps[state] == 0:
            queue[tail] = state
            tail += 1
    front = 0
    while front < tail:
        state = queue[front]
        front += 1
        for edge in range(in_start[state], in_start[state + 1]):
            if steps[source[edge]] < 0:
                steps[source[edge]] = steps[state] + 1
                queue[tail] = source[edge]
                tail += 1


@Kernel
def least_cost(in_start: Array, source: Array, in_action: Array, price: Array, steps: Array, cost: Array) -> None:
    """Dijkstra's search by cost and then steps. `steps` and `cost` come with 0 at the goals and -1 elsewhere."""
    heap = [(int(cost[state]), state) for state in range(len(steps)) if steps[state] == 0]
    while heap:
        reached, rest = heapq.heappop(heap)
        taken, state = rest >> 32, rest & 0xFFFFFFFF
        if reached != cost[state] or taken != steps[state]:
            continue
        for edge in range(in_start[state], in_start[state + 1]):
            before = int(source[edge])
            offer = reached + int(price[in_action[edge]])
            if steps[before] < 0 or offer < cost[before] or (offer == cost[before] and taken + 1 < steps[before]):
                cost[before], steps[before] = offer, taken + 1
                heapq.heappush(heap, (offer, taken + 1 << 32 | before))
