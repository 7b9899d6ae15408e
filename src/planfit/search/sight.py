"""A map to be searched: its cells, its moves, and the hidden regions that each cell sees. It knows nothing of grids."""

import re
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from planfit.arrays import Array, starts_of
from planfit.search import look_kernels as kernels

Move = tuple[str, str, str]
"""Its direction, the cell that it leaves and the cell that it enters."""


class SightMap:
    """Cells and regions are numbered. A set of regions is an integer with a bit for each, however many there are."""

    def __init__(
        self, moves: Iterable[Move], views: Iterable[tuple[str, str]], regions: Mapping[str, Sequence[str]], start: str
    ) -> None:
        """`views` pairs a cell with a region that it sees, and `regions` lists the cells of each region."""
        moves = list(moves)
        named = {start, *(cell for move in moves for cell in move[1:]), *(c for cs in regions.values() for c in cs)}
        self.cells = tuple(sorted(named, key=natural_order))
        self.regions = tuple(sorted(regions, key=natural_order))
        self.cell_number = {name: number for number, name in enumerate(self.cells)}
        self.region_number = {name: number for number, name in enumerate(self.regions)}
        self.members = tuple(tuple(self.cell_number[cell] for cell in regions[name]) for name in self.regions)
        self.moves: list[dict[int, str]] = [{} for _ in self.cells]
        """For each cell, the cells one move away, each with the move's direction."""
        sources: list[list[int]] = [[] for _ in self.cells]
        for direction, here, to in moves:
            self.moves[self.cell_number[here]][self.cell_number[to]] = direction
            sources[self.cell_number[to]].append(self.cell_number[here])
        self.sees = [0] * len(self.cells)
        self._seen_from = np.zeros((len(self.regions), len(self.cells)), bool)
        for cell, region in views:
            self.sees[self.cell_number[cell]] |= 1 << self.region_number[region]
            self._seen_from[self.region_number[region], self.cell_number[cell]] = True
        self._forward, self._backward = _packed(self.moves), _packed(sources)
        self._distances: dict[int, list[int]] = {}

    @classmethod
    def of(cls, actions: Sequence[str], facts: Sequence[str], start: str) -> SightMap:
        """The map of the ground actions `(move direction from to)` and `(explore cell room)`, and of `in-room`.

        No other action is read: a ground `rescue` would give away where a victim is.
        """
        regions: dict[str, list[str]] = {}
        for cell, region in arguments_of("in-room", facts):
            regions.setdefault(region, []).append(cell)
        moves = [(direction, here, to) for direction, here, to in arguments_of("move", actions)]
        views = [(cell, region) for cell, region in arguments_of("explore", actions) if region in regions]
        return cls(moves, views, regions, start)

    def seeing(self, regions: int) -> Array:
        """Which cells see any of these regions."""
        return np.logical_or.reduce(self._seen_from[bits(regions, len(self.regions))])

    def steps(self, sources: Sequence[int], stops: Array) -> Array:
        """The fewest moves from each source (rows) to each cell, never passing through a stop; -1 for no route.

        `stops` marks cells, in one row for all sources or in a row for each.
        """
        return _flood(self._forward, sources, stops)

    def distances(self, source: int) -> list[int]:
        """The fewest moves to each cell, whatever is seen on the way; -1 for no route."""
        if source not in self._distances:
            self._distances[source] = self.steps([source], self.seeing(0))[0].tolist()
        return self._distances[source]

    def route(self, source: int, target: int, stops: Array, heading: str = "") -> list[int]:
        """The cells entered on a shortest route that passes through no stop, going straight on where it can."""
        left = _flood(self._backward, [target], stops)[0]
        cells = [source]
        while (here := cells[-1]) != target:
            onward = [to for to in self.moves[here] if left[to] == left[here] - 1 and (to == target or not stops[to])]
            cells.append(next((to for to in onward if self.moves[here][to] == heading), onward[0]))
            heading = self.moves[here][cells[-1]]
        return cells[1:]


def arguments_of(name: str, ground: Iterable[str]) -> list[list[str]]:
    """The arguments of each ground action or atom that has this name."""
    return [text[1:-1].split()[1:] for text in ground if text.startswith(f"({name} ")]


def bits(regions: int, count: int) -> list[int]:
    """The numbers of the regions in a set, of `count` in all. `~seen` is the set of those not seen."""
    return [number for number in range(count) if regions >> number & 1]


def natural_order(name: str) -> list[str]:
    """A key that sorts room2 before room10."""
    return [part.zfill(9) if part.isdecimal() else part for part in re.split(r"(\d+)", name)]


def _packed(neighbours: Sequence[Iterable[int]]) -> tuple[Array, Array]:
    lists = [list(cells) for cells in neighbours]
    return starts_of([len(cells) for cells in lists]), np.array([to for cells in lists for to in cells], np.int64)


def _flood(moves: tuple[Array, Array], sources: Sequence[int], stops: Array) -> Array:
    stops = np.atleast_2d(stops)
    steps, queue = np.full((len(sources), stops.shape[1]), -1, np.int32), np.empty(stops.shape[1], np.int64)
    kernels.flood.sized(steps.size)(*moves, stops, np.array(sources, np.int64), steps, queue)
    return steps
