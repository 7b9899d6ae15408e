"""The parts of a run that nobody has begun, and who should make which."""

import threading
from collections import defaultdict, deque
from collections.abc import Hashable, Mapping


class Backlog:
    """Parts of one kind share their searches, so a process keeps to the kinds that it has met while it can."""

    def __init__(self, kinds: Mapping[int, Hashable]) -> None:
        """`kinds` has that of each part, by its number."""
        self._left: dict[Hashable, deque[int]] = defaultdict(deque)
        self._met_by: dict[Hashable, set[Hashable]] = defaultdict(set)
        self._lock = threading.Lock()
        for number, kind in sorted(kinds.items()):
            self._left[kind].append(number)

    def __len__(self) -> int:
        with self._lock:
            return sum(map(len, self._left.values()))

    def take(self, maker: Hashable, most: int = 1) -> list[int]:
        """Of a kind that this maker has met, or else that nobody has, or else of which most are left."""

        def preference(kind: Hashable) -> tuple[int, int]:
            makers, numbers = self._met_by[kind], self._left[kind]
            return (0, numbers[0]) if maker in makers else (2, -len(numbers)) if makers else (1, numbers[0])

        with self._lock:
            if not (kinds := [kind for kind, numbers in self._left.items() if numbers]):
                return []
            self._met_by[kind := min(kinds, key=preference)].add(maker)
            return [self._left[kind].popleft() for _ in range(min(most, len(self._left[kind])))]

    def clear(self) -> None:
        with self._lock:
            self._left.clear()
