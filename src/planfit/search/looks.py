"""The graph of what an explorer can come to know. It holds no rewards and no clock, so one graph serves many settings.

A *place* is a cell with a set of regions seen. A *leg* leads from it, through cells that reveal nothing, to a *look*:
a cell that reveals something. After the look the explorer stays there, or makes a *detour* to the region's target.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from planfit.arrays import Array, starts_of
from planfit.errors import TooLargeError
from planfit.search.look_kernels import Links
from planfit.search.sight import SightMap

MAX_NODES = 600_000
MAX_LEGS = 20_000_000
SHORTEN = "Limit how many rooms ahead the agent plans, as with `horizon=3`, or shorten the timeout."

_CELLS_AT_ONCE = 20_000


class Root(NamedTuple):
    cell: int
    seen: int = 0
    errands: tuple[tuple[int, int], ...] = ()
    """Targets known for sure, as (region, cell). Each is fetched or left, in this order, before any leg."""
    watched: int = 0
    """The regions that can be looked at again."""
    worths: tuple[int, ...] = ()
    """Of each errand's target. The graph only carries them, for whoever values it."""


class Look(NamedTuple):
    cell: int
    revealed: int
    """The regions that it reveals: none for an errand or a repeated look."""
    region: int
    """The region whose target it offers, or -1 for a repeated look."""
    stay: int
    after: int
    detour: int


def first_region(in_view: int) -> int:
    """The reveal rule by which regions seen together are taken one at a time, in a fixed order."""
    return in_view & -in_view


class LookGraph:
    """All that can be reached from `root`, which is place 0, within `max_steps` moves and `horizon` regions.

    `targets` has the cell where each region's target is expected, or -1 for none. `reveal` picks, from the unseen
    regions in view, those that one look reveals.
    """

    def __init__(
        self,
        sight: SightMap,
        root: Root,
        targets: Sequence[int],
        max_steps: int,
        horizon: int | None = None,
        reveal: Callable[[int], int] = first_region,
    ) -> None:
        self.sight, self.root, self.max_steps = sight, root, max_steps
        self.horizon = len(sight.regions) + 1 if horizon is None else horizon
        self._targets, self._reveal = targets, reveal
        self._watching = sight.seeing(root.watched)
        # Places get a ticket when they are met, and their number when their group is expanded.
        self._groups: dict[tuple[int, int], dict[int, int]] = {}
        self._layers: dict[int, list[tuple[int, int]]] = defaultdict(list)
        self._soonest: list[int] = []
        self._looks: list[Look] = []
        self._legs: list[tuple[Array, Array, Array]] = []
        self._leg_count = 0
        self._meet(root.seen, 0, root.cell, 0)
        order, look_counts, at_once = [], [], max(1, _CELLS_AT_ONCE // len(sight.cells))
        for layer in range(len(root.errands) + len(sight.regions) + 1):
            keys = self._layers.pop(layer, [])
            for first in range(0, len(keys), at_once):
                look_counts += self._expand(keys[first : first + at_once])
            order += keys
        self._pack(order, starts_of(look_counts))

    def place(self, cell: int, seen: int) -> int | None:
        """The number of the place with no errand left, if the graph has it."""
        ticket = self._groups.get((seen, len(self.root.errands)), {}).get(cell)
        return None if ticket is None else int(self._number[ticket])

    @cached_property
    def tour_steps(self) -> Array:
        """For each leg, the fewest steps in which a tour that begins with it sees all that the graph holds.

        Such a tour makes no detour. The graph must have no repeated looks.
        """
        links = self.links
        tours, shortest = np.zeros(len(links.leg_look)), np.zeros(len(links.legs))  # the spare entry is for -1
        for first, end in reversed(list(pairwise(links.group_places.tolist()))):
            legs = slice(links.legs[first], links.legs[end])
            tours[legs] = links.leg_steps[legs] + shortest[links.look_stay[links.leg_look[legs]]]
            if len(places := first + np.flatnonzero(np.diff(links.legs[first : end + 1]))):
                shortest[places] = np.minimum.reduceat(tours[legs], links.legs[places] - legs.start)
        return tours

    def legs_from(self, place: int) -> dict[int, int]:
        """The number of the leg to each lookout's cell."""
        legs = range(self.links.legs[place], self.links.legs[place + 1])
        return {int(self.look_cell[self.links.leg_look[leg]]): leg for leg in legs}

    def _depth(self, seen: int) -> int:
        return (seen & ~self.root.seen).bit_count()

    def _meet(self, seen: int, errand: int, cell: int, step: int) -> int:
        """The ticket of a place that can be reached by this step, or -1 if it lies outside the graph."""
        if self._soonest and step > self.max_steps:
            return -1
        if (group := self._groups.get((seen, errand))) is None:
            depth = self._depth(seen)
            if self._soonest and depth >= self.horizon:
                return -1
            group = self._groups[seen, errand] = {}
            self._layers[depth + errand].append((seen, errand))
        if (ticket := group.get(cell)) is None:
            ticket = group[cell] = len(self._soonest)
            self._soonest.append(step)
        elif step < self._soonest[ticket]:
            self._soonest[ticket] = step
        return ticket

    def _expand(self, keys: list[tuple[int, int]]) -> list[int]:
        """Add the legs and looks of some groups of one layer. Returns how many looks each has."""
        revealing = np.array([self.sight.seeing(~seen) for seen, _ in keys])
        if self.root.watched:
            for key, reveals in zip(keys, revealing, strict=True):
                self._add_repeated_looks(*key, reveals)
        groups = [self._groups[key] for key in keys]
        cells = [cell for group in groups for cell in group]
        soonest = np.array([self._soonest[ticket] for group in groups for ticket in group.values()])
        group_of = np.arange(len(keys)).repeat([len(group) for group in groups])
        stops = (revealing | self._watching)[group_of]
        steps = self.sight.steps(cells, stops)
        # With an errand or an unseen region before it, the explorer's one leg has no steps. Other legs need a move.
        has_errand = np.array([errand < len(self.root.errands) for _, errand in keys])
        busy = revealing[group_of, cells] | has_errand[group_of]
        rows, ends = np.nonzero(np.where(busy[:, None], steps == 0, (steps > 0) & stops))
        lengths, leg_ends = steps[rows, ends], (group_of[rows], ends)
        arrivals = np.full(revealing.shape, never := np.iinfo(np.int64).max)
        np.minimum.at(arrivals, leg_ends, soonest[rows] + lengths)
        is_lookout = arrivals < never
        numbers = is_lookout.cumsum().reshape(is_lookout.shape) + (len(self._looks) - 1)
        self._legs.append((np.bincount(rows, minlength=len(cells)), numbers[leg_ends], lengths))
        for (group, cell), arrival in zip(np.argwhere(is_lookout).tolist(), arrivals[is_lookout].tolist(), strict=True):
            self._looks.append(self._look(*keys[group], cell, arrival))
        self._leg_count += len(rows)
        if len(self._soonest) + len(self._looks) > MAX_NODES or self._leg_count > MAX_LEGS:
            raise TooLargeError(
                f"The search passes the limit of {MAX_NODES:,} places and looks, or {MAX_LEGS:,} legs. {SHORTEN}"
            )
        return is_lookout.sum(axis=1).tolist()

    def _add_repeated_looks(self, seen: int, errand: int, revealing: Array) -> None:
        """They join the group's places to each other, so those all get the same lower bound."""
        group = self._groups[seen, errand]
        soonest = min(self._soonest[ticket] for ticket in group.values())
        again = [] if errand < len(self.root.errands) else np.flatnonzero(self._watching & ~revealing).tolist()
        for cell in [*group, *again]:
            self._meet(seen, errand, cell, soonest)

    def _look(self, seen: int, errand: int, cell: int, step: int) -> Look:
        revealed, region, target = 0, -1, -1
        if errand < len(self.root.errands):
            region, target = self.root.errands[errand]
            errand += 1
        elif in_view := self.sight.sees[cell] & ~seen:
            revealed = self._reveal(in_view)
            region = first_region(revealed).bit_length() - 1
            target = self._targets[region]
        detour = -1 if target < 0 else self.sight.distances(cell)[target]
        stay = self._meet(seen | revealed, errand, cell, step)
        after = -1 if detour < 0 else self._meet(seen | revealed, errand, target, step + detour)
        return Look(cell, revealed, region, stay, after, detour)

    def _pack(self, order: list[tuple[int, int]], look_starts: Array) -> None:
        groups = [self._groups[key] for key in order]
        tickets = [ticket for group in groups for ticket in group.values()]
        self._number = np.full(len(tickets) + 1, -1)  # the spare entry maps the ticket -1 to -1
        self._number[tickets] = np.arange(len(tickets))
        self.group_seen = [seen for seen, _ in order]
        self.look_revealed = [look.revealed for look in self._looks]
        columns = np.array([(look.cell, *look[2:]) for look in self._looks], np.int64).reshape(-1, 5)
        self.look_cell, self.look_region, stay, after, detour = np.array(columns.T, order="C")
        self.look_errand = np.repeat([errand for _, errand in order], np.diff(look_starts))
        """How many errands come before each look."""
        self.look_is_errand = self.look_errand < len(self.root.errands)
        degrees, leg_look, leg_steps = (np.concatenate(parts) for parts in zip(*self._legs, strict=True))
        self.links = Links(
            group_places=starts_of([len(group) for group in groups]),
            group_looks=look_starts,
            group_depth=np.array([self._depth(seen) for seen in self.group_seen]),
            loops=bool(self.root.watched),
            legs=starts_of(degrees),
            leg_look=leg_look,
            leg_steps=leg_steps,
            look_repeats=self.look_region < 0,
            look_stay=self._number[stay],
            look_after=self._number[after],
            look_detour=detour,
        )
        del self._looks, self._legs, self._soonest
