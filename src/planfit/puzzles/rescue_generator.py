"""Random rescue mazes: rooms with one door each, joined by corridors, and a start that offers a choice of rooms."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count, islice, product

import numpy as np

from planfit.errors import PlanfitError
from planfit.puzzles.grid import Cell, Sightlines, beside, connected
from planfit.puzzles.rescue import HIDDEN, MAX_CELLS, MAX_ROOMS, OPEN, START, VICTIM, WALL, RescueMaze, parse_maze

_PAPER_SIZES = [
    (height, width) for height in range(7, 11) for width in range(height, 13) if 60 <= height * width <= 100
]
_ROOM_SHAPES = [(1, 2), (1, 3), (1, 4), (2, 2), (2, 2), (2, 3), (2, 3), (2, 4)]
_CELLS_PER_ROOM = 26
_FEWEST_CELLS_PER_ROOM = 15
_STANDARD_SEED = 0


@dataclass(frozen=True)
class MazeDesign:
    """What is left out is drawn as in the paper: 3 or 4 rooms in 60 to 100 cells, and two victims or more.

    Args:
        rooms: How many hidden rooms.
        victims: How many of the rooms hold a victim.
        size: Rows and columns. By default the maze grows with its rooms.
        time_limit: In seconds.
    """

    rooms: int | None = None
    victims: int | None = None
    size: tuple[int, int] | None = None
    time_limit: float | None = None

    def __post_init__(self) -> None:
        if self.rooms is not None and not 2 <= self.rooms <= MAX_ROOMS:
            raise PlanfitError(f"`rooms` is {self.rooms}. Give 2 to {MAX_ROOMS}.")
        if self.victims is not None and not 1 <= self.victims <= (self.rooms or 4):
            raise PlanfitError(f"`victims` is {self.victims}, but a room holds one. Give 1 to {self.rooms or 4}.")
        fewest = _FEWEST_CELLS_PER_ROOM * (self.rooms or 4)
        if self.size and not (min(self.size) >= 4 and fewest <= math.prod(self.size) <= MAX_CELLS):
            raise PlanfitError(
                f"`size` is {self.size[0]},{self.size[1]}. Give at least 4 rows and 4 columns, and from {fewest:,} to "
                f"{MAX_CELLS:,} cells for {self.rooms or 4} rooms."
            )


def random_mazes(design: MazeDesign, seed: int = 0) -> Iterator[RescueMaze]:
    """An endless series, in which each maze depends only on the design, the seed and its own number."""
    for number in count():
        yield _maze(design, np.random.default_rng([seed, number]))


def generate_mazes(count: int = 1, design: MazeDesign | None = None, seed: int = 0) -> dict[str, RescueMaze]:
    """Draw random rescue mazes.

    Args:
        count: How many.
        design: What they have in common; by default as in the paper.
        seed: The seed of all randomness.

    Returns:
        The mazes, named maze-01, maze-02 and so on.
    """
    mazes = islice(random_mazes(design or MazeDesign(), seed), count)
    return {f"maze-{number:02}": maze for number, maze in enumerate(mazes, start=1)}


def standard_mazes() -> dict[str, RescueMaze]:
    """Three practice mazes and ten test mazes of the paper's design. The authors' own maps are not public.

    Returns:
        The first 13 mazes of seed 0, by task name, for `write_mazes`.
    """
    names = [f"practice-{number}" for number in range(1, 4)] + [f"test-{number:02}" for number in range(1, 11)]
    return dict(zip(names, random_mazes(MazeDesign(), _STANDARD_SEED), strict=False))


def _maze(design: MazeDesign, random: np.random.Generator) -> RescueMaze:
    room_count = design.rooms or max(int(random.integers(3, 5)), design.victims or 0)
    side = math.ceil(math.sqrt(_CELLS_PER_ROOM * room_count))
    height, width = design.size or (
        _PAPER_SIZES[random.integers(len(_PAPER_SIZES))] if room_count <= 4 else (side, side)
    )
    for _ in range(max(3, 1000 // room_count)):
        plot = _Plot(height, width, random)
        if plot.dig_rooms(room_count) and (start := plot.choose_start()):
            break
    else:
        raise PlanfitError(f"{room_count} rooms did not fit in {height} by {width} cells. Give a larger `size`.")
    signs = (
        dict.fromkeys(plot.corridors, OPEN) | {cell: HIDDEN for room in plot.rooms for cell in room} | {start: START}
    )
    for number in random.permutation(room_count)[: design.victims or random.integers(2, room_count + 1)]:
        signs[plot.rooms[number][random.integers(len(plot.rooms[number]))]] = VICTIM
    rows = ["".join(signs.get((r, c), WALL) for c in range(1, width + 1)) for r in range(1, height + 1)]
    limit = [] if design.time_limit is None else [f"time: {design.time_limit:g}"]
    return parse_maze("\n".join(limit + rows), "the generated maze")


class _Plot:
    """Solid rock, dug room by room. Each room is joined to the corridors at once, so all can be reached."""

    def __init__(self, height: int, width: int, random: np.random.Generator) -> None:
        self._height, self._width, self._random = height, width, random
        self._diggable = set(product(range(1, height + 1), range(1, width + 1)))
        self.rooms: list[list[Cell]] = []
        self.corridors = {((height + 1) // 2, (width + 1) // 2)}
        self._taken = set(self.corridors)

    def dig_rooms(self, count: int) -> bool:
        for _ in range(60 * count):
            self._try_room()
            if len(self.rooms) == count:
                self._open_loops()
                return True
        return False

    def choose_start(self) -> Cell | None:
        """The most central corridor cell that sees no room, and from which two or more could be seen first."""
        sightlines = Sightlines(self._taken)
        lookouts = [set(sightlines.seeing(room)) for room in self.rooms]
        blind = self.corridors.difference(*lookouts)
        middle = np.mean([room[0] for room in self.rooms], axis=0)
        for cell in sorted(blind, key=lambda cell: (np.abs(cell - middle).sum(), cell)):
            edge = {other for inside in connected(cell, blind) for other in beside(inside)}
            firsts = {frozenset(n for n, cells in enumerate(lookouts) if other in cells) for other in edge}
            if len(firsts - {frozenset()}) > 1:
                return cell
        return None

    def _try_room(self) -> None:
        rows, columns = self._random.permutation(_ROOM_SHAPES[self._random.integers(len(_ROOM_SHAPES))]).tolist()
        top, left = self._random.integers(1, (self._height - rows + 2, self._width - columns + 2)).tolist()
        room = list(product(range(top, top + rows), range(left, left + columns)))
        walled = set(product(range(top - 1, top + rows + 1), range(left - 1, left + columns + 1)))
        doors = sorted({cell for inside in room for cell in beside(inside) if cell in self._diggable} - set(room))
        if not doors or not self._taken.isdisjoint(walled):
            return
        if corridor := self._corridor(doors[self._random.integers(len(doors))], walled):
            self.rooms.append(room)
            self.corridors.update(corridor)
            self._taken.update(room, corridor)
            self._diggable -= walled

    def _corridor(self, door: Cell, walled: set[Cell]) -> list[Cell]:
        """A shortest way from the door to the corridors, or nothing. A fixed order of turns keeps it straight."""
        turns = self._random.permutation(4).tolist()
        came_from, frontier = {door: door}, [door]
        for cell in frontier:
            if cell in self.corridors:
                way = [cell]
                while way[-1] != door:
                    way.append(came_from[way[-1]])
                return way
            for other in map(beside(cell).__getitem__, turns):
                if other in self._diggable and other not in walled and other not in came_from:
                    came_from[other] = cell
                    frontier.append(other)
        return []

    def _open_loops(self) -> None:
        """Break through half of the thin walls between corridors, so that there is more than one way round."""
        for cell in sorted(self._diggable - self.corridors):
            up, down, left, right = (other in self.corridors for other in beside(cell))
            if up == down != left == right and self._random.random() < 0.5:
                self.corridors.add(cell)
                self._taken.add(cell)
