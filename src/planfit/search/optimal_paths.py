"""Measures over all optimal paths to one goal, without listing the paths."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from planfit.arrays import Array, starts_of
from planfit.pddl.task import Condition
from planfit.search.graph import StateGraph


class Layer(NamedTuple):
    """The states that are equally many steps from the goal, and the optimal edges that leave them."""

    states: Array
    """In increasing order."""
    degrees: Array
    """How many actions are legal in each state."""
    first_edge: Array
    """Where each state's optimal edges begin. Each has at least one, unless it is a goal."""
    actions: Array
    targets: Array
    """Indices into the layer that is one step nearer to the goal."""


class OptimalPaths:
    """The paths of least cost, then fewest steps, from each of `starts`. A start without a plan measures NaN."""

    def __init__(self, graph: StateGraph, goal: Condition, starts: Array) -> None:
        self.distances = cost, steps = graph.distances(goal)
        self._cost_scale = graph.space.grounding.cost_scale
        self._starts, self._steps = starts, steps[starts]
        space, prices = graph.space, np.array(graph.space.grounding.costs, np.int64)
        self.layers: list[Layer] = []
        """From the goal states outwards."""
        farthest = self._steps.max(initial=0)
        states = np.unique(starts[self._steps == farthest])
        for level in range(farthest, -1, -1):
            edges, degrees = space.edges(states)
            owner = np.arange(len(states)).repeat(degrees)
            actions, targets = space.store.edge_action[edges], space.store.edge_target[edges]
            best = (
                (steps[targets] == level - 1) & (cost[targets] + prices[actions] == cost[states[owner]]) & (level > 0)
            )
            nearer = np.union1d(targets[best], starts[self._steps == level - 1])
            first_edge = starts_of(np.bincount(owner[best], minlength=len(states)))[:-1]
            self.layers.append(Layer(states, degrees, first_edge, actions[best], nearer.searchsorted(targets[best])))
            states = nearer
        self.layers.reverse()

    def measures(self) -> Array:
        """For each start: steps, cost, the number of paths, and the mean number of legal actions along them."""
        return self.at_starts(self._counts(), 4)

    def at_starts(self, by_layer: Iterator[Array], columns: int) -> Array:
        """Pick the starts' rows out of a table for each layer."""
        found = np.full((len(self._starts), columns), np.nan)
        for level, (layer, table) in enumerate(zip(self.layers, by_layer, strict=True)):
            here = self._steps == level
            found[here] = table[layer.states.searchsorted(self._starts[here])]
        return found

    def _counts(self) -> Iterator[Array]:
        # Floats, because the count of paths can pass any integer type. `choices` sums over every state of every path.
        paths, choices = np.ones(len(self.layers[0].states)), self.layers[0].degrees.astype(float)
        for level, layer in enumerate(self.layers):
            if level:
                paths = np.add.reduceat(paths[layer.targets], layer.first_edge)
                choices = np.add.reduceat(choices[layer.targets], layer.first_edge) + layer.degrees * paths
            steps, cost = self.distances.steps[layer.states], self.distances.cost[layer.states]
            yield np.column_stack((steps, cost / self._cost_scale, paths, choices / (paths * (level + 1))))
