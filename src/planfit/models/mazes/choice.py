"""From the values of ways to the probabilities of options, at any parameters within a family's grid."""

import itertools
from typing import cast

import numpy as np

from planfit.arrays import Array, normalised, softmax, starts_of, sums_before
from planfit.environments.mazes.maze import Junction
from planfit.environments.mazes.mazeset import MazeSet
from planfit.models.mazes.values import Family
from planfit.studies.decisions import Decisions


def mazes_of(decisions: Decisions) -> MazeSet:
    """For a model that has declared that it needs them."""
    return cast("MazeSet", decisions.tasks)


class Choices:
    """Each waiting victim in turn is rescued or skipped by a softmax; after that a softmax picks the lookout."""

    def __init__(self, decisions: Decisions, name: str, family: Family, horizon: int | None) -> None:
        self.decisions = decisions
        self._sizes = [len(axis.points) for axis in family.axes.values()]
        points = np.meshgrid(*(axis.points for axis in family.axes.values()), indexing="ij")
        grid = {axis: values.ravel() for axis, values in zip(family.axes, points, strict=True)}
        tasks, junctions = mazes_of(decisions), decisions.position
        if family.plans_ahead and horizon is None:
            tasks.announce_horizon()
        table, rows, counts = tasks.table((name, horizon), lambda at: family.values(at, horizon, **grid), junctions)
        self._values, self._first_cell = table.ravel(), rows * table.shape[1]
        self._starts, self._owner = starts_of(counts), np.arange(len(counts)).repeat(counts)
        ways = tasks.table("ways", _ways, junctions)[0][rows]
        self._rescues, self._option = ways[:, 0] == 1, ways[:, 1] + decisions.starts[self._owner]

    def probabilities(self, places: list[Array], temperature: Array, lapse: float) -> Array:
        """Each decision has a temperature, and on each axis a place from 0 to 1. Values are interpolated linearly."""
        logits = self._interpolated(places) / temperature[self._owner]
        if self._rescues.any():
            rescues = self._rescues / (1 + np.exp(-logits.clip(-30, 30)))
            reached = np.exp(sums_before(np.log1p(-rescues), self._starts[self._owner]))
            looks = softmax(np.where(self._rescues, -1e300, logits), self._starts)
            by_way = normalised(reached * np.where(self._rescues, rescues, looks), self._starts)
            meant = np.bincount(self._option, by_way, len(self.decisions.option))
        else:
            meant = softmax(logits, self._starts)
        return (1 - lapse) * meant + lapse / self.decisions.option_count[self.decisions.owner]

    def _interpolated(self, places: list[Array]) -> Array:
        corner, shares, strides = np.zeros(len(self.decisions), np.int64), [], []
        for number, (place, size) in enumerate(zip(places, self._sizes, strict=True)):
            lower = np.minimum((place * (size - 1)).astype(np.int64), size - 2)
            strides.append(int(np.prod(self._sizes[number + 1 :])))
            shares.append((place * (size - 1) - lower)[self._owner])
            corner += lower * strides[-1]
        cells = self._first_cell + corner[self._owner]
        values = [self._values.take(cells + sum(steps)) for steps in itertools.product(*((0, s) for s in strides))]
        for share in reversed(shares):
            values = [low + share * (high - low) for low, high in zip(values[::2], values[1::2], strict=True)]
        return values[0]


def _ways(junction: Junction) -> Array:
    return np.array([(way.rescues, way.ends_as) for way in junction.ways])
