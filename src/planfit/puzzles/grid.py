"""The geometry of puzzles on a grid. A cell is (row, column), counted from 1, and is the object `r2c5` in PDDL."""

import re
from collections.abc import Collection, Iterable

import numpy as np

Cell = tuple[int, int]

DIRECTIONS = {"up": (-1, 0), "down": (1, 0), "left": (0, -1), "right": (0, 1)}


def cell_name(cell: Cell) -> str:
    return f"r{cell[0]}c{cell[1]}"


def named_cell(name: str) -> Cell | None:
    match = re.fullmatch(r"r(\d{1,4})c(\d{1,4})", name)
    return (int(match[1]), int(match[2])) if match else None


def beside(cell: Cell) -> list[Cell]:
    """The four neighbours, in the order of DIRECTIONS."""
    return [(cell[0] + down, cell[1] + right) for down, right in DIRECTIONS.values()]


def adjacency(floor: Collection[Cell]) -> list[tuple[str, ...]]:
    """The facts (adjacent direction from to)."""
    pairs = ((way, cell, to) for cell in sorted(floor) for way, to in zip(DIRECTIONS, beside(cell), strict=True))
    return [("adjacent", way, cell_name(cell), cell_name(to)) for way, cell, to in pairs if to in floor]


def connected(start: Cell, cells: Collection[Cell]) -> set[Cell]:
    """The start, and those of `cells` that can be walked to from it."""
    found, frontier = {start}, [start]
    for cell in frontier:
        new = [other for other in beside(cell) if other in cells and other not in found]
        found.update(new)
        frontier += new
    return found


class Sightlines:
    """One cell sees another exactly when the rectangle with those two corners holds no wall.

    A door counts as a wall, except for someone who stands in it.
    """

    def __init__(self, floor: Iterable[Cell], doors: Collection[Cell] = ()) -> None:
        self._floor = sorted(floor)
        self._rows, self._columns = np.array(self._floor).T
        walls = np.ones((self._rows.max() + 1, self._columns.max() + 1), np.int32)
        self._is_door = np.array([cell in doors for cell in self._floor])
        walls[self._rows, self._columns] = self._is_door
        self._walls_up_to = walls.cumsum(axis=0).cumsum(axis=1)

    def seeing(self, cells: Iterable[Cell]) -> list[Cell]:
        """The floor cells that see any of these cells."""
        sees, total = np.zeros(len(self._floor), bool), self._walls_up_to
        for row, column in cells:
            top, bottom = np.minimum(self._rows, row) - 1, np.maximum(self._rows, row)
            left, right = np.minimum(self._columns, column) - 1, np.maximum(self._columns, column)
            sees |= total[bottom, right] - total[top, right] - total[bottom, left] + total[top, left] == self._is_door
        return [self._floor[number] for number in np.flatnonzero(sees)]
