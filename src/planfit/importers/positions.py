"""Turns sampled positions, such as a game's or a robot's, into moves on a grid. It knows no file format."""

import math
from collections import Counter, deque
from collections.abc import Collection
from typing import NamedTuple

from planfit.puzzles.grid import DIRECTIONS, Cell, beside

type Point = tuple[float, float]
"""Down and right from the grid's top left corner, in cells. So (0.5, 0.5) is the middle of the cell (1, 1)."""

SAME_CELL, NEXT_CELL = "samples in the same cell", "samples in the next cell"
FARTHER, OFF_THE_FLOOR = "samples farther on, joined by a shortest route", "samples off the floor"


class GridMove(NamedTuple):
    direction: str
    origin: Cell
    to: Cell
    filled_in: bool
    """Whether no sample shows that the cell was entered then."""


class GridPath:
    """A walk on the `floor`, all of which must be reachable. `samples` counts what became of each position."""

    def __init__(self, floor: Collection[Cell], start: Cell) -> None:
        self._floor, self._point = floor, middle(start)
        self.cell = start
        self.samples: Counter[str] = Counter()

    def follow(self, point: Point) -> list[GridMove]:
        """The moves to the next sampled position. One in a wall or outside the grid moves nothing."""
        cell = (math.floor(point[0]) + 1, math.floor(point[1]) + 1)
        if cell not in self._floor:
            self.samples[OFF_THE_FLOOR] += 1
            return []
        moves = self._walk(cell, point)
        self.samples[{0: SAME_CELL, 1: NEXT_CELL}.get(len(moves), FARTHER)] += 1
        return moves[:-1] + [move._replace(filled_in=False) for move in moves[-1:]]

    def visit(self, cell: Cell) -> list[GridMove]:
        """The moves to a cell that no sample shows, such as that of a thing which was reached for."""
        return self._walk(cell, middle(cell))

    def steps_to(self, cell: Cell) -> int:
        return self._steps_from(cell)[self.cell]

    def _walk(self, target: Cell, point: Point) -> list[GridMove]:
        """Of the shortest routes, the one that keeps closest to the straight line."""
        left, line, moves = self._steps_from(target), (self._point, point), []
        while self.cell != target:
            ways = dict(zip(beside(self.cell), DIRECTIONS, strict=True))
            nearer = [cell for cell in ways if left.get(cell) == left[self.cell] - 1]
            to = min(nearer, key=lambda cell: _off_line(middle(cell), *line))
            moves.append(GridMove(ways[to], self.cell, to, True))
            self.cell = to
        self._point = point
        return moves

    def _steps_from(self, target: Cell) -> dict[Cell, int]:
        """The search stops at the present cell, so that a short step costs little on a large floor."""
        steps, frontier = {target: 0}, deque([target])
        while self.cell not in steps:
            here = frontier.popleft()
            new = [cell for cell in beside(here) if cell in self._floor and cell not in steps]
            steps |= dict.fromkeys(new, steps[here] + 1)
            frontier += new
        return steps


def middle(cell: Cell) -> Point:
    return cell[0] - 0.5, cell[1] - 0.5


def _off_line(point: Point, start: Point, end: Point) -> float:
    """The distance from the line, times the line's length."""
    return abs((end[0] - start[0]) * (point[1] - start[1]) - (end[1] - start[1]) * (point[0] - start[0]))
