"""A binary heap for kernels, in an array with rows of (key, tie-break, item). `heapq` takes seconds to compile."""

from planfit.arrays import Array
from planfit.compiled import helper

KEY, TIE, ITEM = range(3)


@helper
def _put(heap: Array, place: int, key: float, tie: float, item: float) -> None:
    heap[place, KEY], heap[place, TIE], heap[place, ITEM] = key, tie, item


@helper
def _precedes(heap: Array, place: int, key: float, tie: float) -> bool:
    return (heap[place, KEY] < key) | (heap[place, KEY] == key) & (heap[place, TIE] < tie)


@helper
def push(heap: Array, size: int, key: float, tie: float, item: float) -> int:
    """Returns the new size."""
    place = size
    while place:
        parent = place - 1 >> 1
        if _precedes(heap, parent, key, tie):
            break
        _put(heap, place, heap[parent, KEY], heap[parent, TIE], heap[parent, ITEM])
        place = parent
    _put(heap, place, key, tie, item)
    return size + 1


@helper
def drop_first(heap: Array, size: int) -> int:
    """Remove row 0, which is the least. Returns the new size."""
    size -= 1
    key, tie, item = heap[size, KEY], heap[size, TIE], heap[size, ITEM]
    place = 0
    while 2 * place + 1 < size:
        child = 2 * place + 1
        child += _precedes(heap, child + 1, heap[child, KEY], heap[child, TIE])  # at worst the row being placed
        if not _precedes(heap, child, key, tie):
            break
        _put(heap, place, heap[child, KEY], heap[child, TIE], heap[child, ITEM])
        place = child
    _put(heap, place, key, tie, item)
    return size
