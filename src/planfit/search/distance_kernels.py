"""Backward searches over a whole state graph."""

from planfit.arrays import Array
from planfit.compiled import bare_kernel
from planfit.search.heap import ITEM, KEY, TIE, drop_first, push


@bare_kernel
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


@bare_kernel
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


@bare_kernel
def least_cost(
    in_start: Array, source: Array, in_action: Array, price: Array, steps: Array, cost: Array, heap: Array
) -> None:
    """Dijkstra's search by cost and then steps. `steps` and `cost` come with 0 at the goals and -1 elsewhere."""
    size = 0
    for state in range(len(steps)):
        if steps[state] == 0:
            size = push(heap, size, cost[state], cost[state], state)
    while size:
        reached, taken, state = heap[0, KEY], heap[0, TIE], heap[0, ITEM]
        size = drop_first(heap, size)
        if reached != cost[state] or taken != steps[state]:
            continue
        for edge in range(in_start[state], in_start[state + 1]):
            before = int(source[edge])
            offer = reached + price[in_action[edge]]
            if steps[before] < 0 or offer < cost[before] or (offer == cost[before] and taken + 1 < steps[before]):
                cost[before], steps[before] = offer, taken + 1
                size = push(heap, size, offer, taken + 1, before)
