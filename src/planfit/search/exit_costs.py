"""The expected steps to find one exit among the hidden cells, with discounting and probability weighting.

For a look b that is d steps away and shows n of the U unseen cells, at a mean Manhattan distance e from b:

    V(b) = d + w(p) e + gamma w(1 - p) min V(next),    p = n / U,    w(p) = exp(-(-ln p)^beta)
"""

import numpy as np

from planfit.arrays import Array
from planfit.search.looks import LookGraph, Root
from planfit.search.sight import SightMap, bits


class ExitCosts:
    """Each region of `sight` is one hidden cell. `coordinates` has a row for each cell."""

    def __init__(self, sight: SightMap, start: int, coordinates: Array) -> None:
        regions = len(sight.regions)
        root = Root(start, sight.sees[start])
        self.graph = graph = LookGraph(sight, root, [-1] * regions, 2**40, reveal=lambda in_view: in_view)
        hidden = coordinates[[cells[0] for cells in sight.members]]
        shown = np.zeros((len(graph.look_cell), regions), bool)
        for row, revealed in zip(shown, graph.look_revealed, strict=True):
            row[bits(revealed, regions)] = True
        distances = np.abs(coordinates[graph.look_cell, None] - hidden).sum(axis=2)
        self.look_reach = (distances * shown).sum(axis=1) / shown.sum(axis=1)
        unseen = regions - np.array([seen.bit_count() for seen in graph.group_seen])
        self.look_chance = shown.sum(axis=1) / unseen.repeat(np.diff(graph.links.group_looks))

    def of_legs(self, gamma: Array, beta: Array) -> Array:
        """V for every leg of the graph (rows), under each pair of parameters (columns)."""
        links = self.graph.links
        with np.errstate(divide="ignore"):
            found, missed = (np.exp(-((-np.log(p[:, None])) ** beta)) for p in (self.look_chance, 1 - self.look_chance))
        now, later = found * self.look_reach[:, None], gamma * missed
        costs = np.empty((len(links.leg_look), len(gamma)))
        best = np.zeros((len(links.legs) - 1, len(gamma)))
        ends = links.legs.tolist()
        for place in reversed(range(len(best))):  # a leg leads only to later places
            legs = slice(ends[place], ends[place + 1])
            if legs.stop > legs.start:
                looks = links.leg_look[legs]
                costs[legs] = links.leg_steps[legs, None] + now[looks] + later[looks] * best[links.look_stay[looks]]
                best[place] = costs[legs].min(axis=0)
        return costs

    def legs_from(self, cell: int, seen: int) -> dict[int, int]:
        """The number of the leg to each lookout."""
        place = self.graph.place(cell, seen)
        assert place is not None, "every walk stays within the graph"
        return self.graph.legs_from(place)

    def tree_size(self) -> int:
        """The nodes of the tree that the graph folds up, the root among them."""
        links = self.graph.links
        sizes = [1] * (len(links.legs) - 1)
        for place in reversed(range(len(sizes))):
            sizes[place] += sum(
                sizes[after] for after in links.look_stay[links.leg_look[links.legs[place] : links.legs[place + 1]]]
            )
        return sizes[0]
