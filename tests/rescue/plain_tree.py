"""The two presets as a plain recursive tree search on the maze's text. It shares no code with planfit."""

import math
from collections import deque

CURVES = {"linear": lambda t: t, "hyperbolic": math.sinh, "inverse-hyperbolic": math.asinh}


class PlainTree:
    """Cells are (row, column) from 1, rooms are numbered from 0 in reading order, and time is in steps."""

    def __init__(self, rows, preset, timeout, cost="linear", alpha=0.2, r=1.0, k=5, gamma=1.0, horizon=None):
        self.paper, self.timeout, self.curve = preset == "paper", timeout, CURVES[cost]
        self.alpha, self.r, self.k, self.gamma, self.horizon = alpha, r, k, gamma, horizon or math.inf
        signs = {(y, x): sign for y, row in enumerate(rows, 1) for x, sign in enumerate(row, 1) if sign != "#"}
        self.floor = set(signs)
        hidden = {cell for cell, sign in signs.items() if sign in "?V"}
        self.hidden_count, self.rooms = len(hidden), []
        while hidden:
            self.rooms.append(sorted(self.walk(min(hidden), hidden.__contains__).keys() & hidden))
            hidden -= set(self.rooms[-1])
        self.sees = {
            cell: {n for n, room in enumerate(self.rooms) if any(self.clear(cell, inside) for inside in room)}
            for cell in self.floor
        }
        self.centres = [self.centre(room) for room in self.rooms]
        self.distance = {cell: self.walk(cell, lambda _: True) for cell in self.floor}
        self.nodes = 0

    def clear(self, a, b):
        ys, xs = (range(min(a[axis], b[axis]), max(a[axis], b[axis]) + 1) for axis in (0, 1))
        return all((y, x) in self.floor for y in ys for x in xs)

    @staticmethod
    def centre(room):
        middle = [sum(cell[axis] for cell in room) / len(room) for axis in (0, 1)]
        return min(room, key=lambda cell: round(math.dist(cell, middle), 9))

    def walk(self, start, passable):
        steps, queue = {start: 0}, deque([start])
        while queue:
            y, x = cell = queue.popleft()
            for other in ((y - 1, x), (y + 1, x), (y, x - 1), (y, x + 1)):
                if other in self.floor and other not in steps:
                    steps[other] = steps[cell] + 1
                    if passable(other):
                        queue.append(other)
        return steps

    def cost(self, step):
        return self.timeout * self.curve(0.4 * step) / self.curve(self.timeout)

    def late(self, step):
        return 0.4 * step > self.timeout + 1e-9

    def lookouts(self, cell, seen, watched):
        if self.sees[cell] - seen:
            return {cell: 0}

        def reveals(other):
            return self.sees[other] - seen or self.sees[other] & watched

        steps = self.walk(cell, lambda other: not reveals(other))
        return {other: d for other, d in steps.items() if d and reveals(other)}

    def options(self, cell, seen, step, watched, depth=0):
        """Q for each lookout; None for one that `consistent` rules out. `watched` has the rooms of found victims."""
        watched = watched if self.paper else set()
        values = {}
        for lookout, d in self.lookouts(cell, seen, watched).items():
            self.nodes += 1
            if self.late(step + d):
                values[lookout] = 0.0 if self.paper else None
            elif new := self.sees[lookout] - seen:
                room = min(new)
                p = min(1, (1 if self.paper else 2) * len(self.rooms[room]) / self.hidden_count)
                rescue, skip = self.branches(
                    lookout, seen | {room}, step, step + d, watched, depth + 1, [(room, self.centres[room])]
                )
                values[lookout] = p * max(rescue, skip) + (1 - p) * skip
            else:
                gain = self.alpha * self.r * len(self.sees[lookout] & watched)
                future = self.value(lookout, seen, step + d, watched, depth, [])
                values[lookout] = gain - self.cost(step + d) + self.gamma * future
        return values

    def branches(self, cell, seen, t, u, watched, depth, victims):
        """The values of rescuing and of skipping the first of these victims, each a (room, cell)."""
        (room, victim), *others = victims
        n, v = len(self.rooms[room]), u + self.distance[cell][victim] + self.k
        future = self.gamma * self.value(cell, seen, u, watched, depth, others)
        if self.paper:
            rescue = (1 + self.alpha) * n * self.r - self.cost(v) + future
            return rescue, self.alpha * n * self.r - self.cost(u) + future
        skip = self.alpha * n * self.r - 0.25 * (self.cost(u) - self.cost(t)) + future
        if self.late(v):
            return -math.inf, skip
        future = self.gamma * self.value(victim, seen, v, watched, depth, others)
        return (1 + self.alpha) * n * self.r - 0.25 * (self.cost(v) - self.cost(t)) + future, skip

    def value(self, cell, seen, step, watched, depth, victims):
        if victims:
            return max(self.branches(cell, seen, step, step, watched, depth, victims))
        if depth >= self.horizon:
            return 0.0
        return max((q for q in self.options(cell, seen, step, watched, depth).values() if q is not None), default=0.0)

    def values_at(self, situation):
        """The value of each option in one of planfit's situations, keyed by its cell's name or by rescue and skip."""

        def cell_of(name):
            return tuple(map(int, name[1:].split("c")))

        def room_of(name):
            return next(n for n, room in enumerate(self.rooms) if cell_of(name) in room)

        cell, step = cell_of(situation.cell), situation.clock / 0.4
        seen, watched = {int(room[4:]) - 1 for room in situation.seen}, set(map(room_of, situation.found))
        if situation.waiting:
            victims = [(room_of(name), cell_of(name)) for name in situation.waiting]
            rescue, skip = self.branches(cell, seen, step, step, watched, 0, victims)
            return {"rescue": None if rescue == -math.inf else rescue, "skip": skip}
        return {f"r{y}c{x}": q for (y, x), q in self.options(cell, seen, step, watched).items()}


def keyed(options):
    """planfit's options, in the form of `values_at`."""
    return {o.kind if o.kind in ("rescue", "skip") else o.cell: o.value if o.allowed else None for o in options}
