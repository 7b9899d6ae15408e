"""What `navigator` sees of each option. Routes are the option's own shortest ones, never the one then taken."""

from collections.abc import Iterable

import numpy as np

from planfit.arrays import Array
from planfit.environments.mazes.maze import Junction, SearchMazeRules, Way
from planfit.models.mazes.values import exit_values, rescue_values, too_late, tour_steps
from planfit.puzzles.grid import DIRECTIONS
from planfit.search.sight import bits
from planfit.search.signatures import signature

FEATURES = {
    "planned value": "options that planning values, when each later leg counts 0.7 of the one before",
    "log steps": "far options",
    "log cells": "options that reveal much",
    "straight on": "going straight on",
    "rightwards": "going right",
    "upwards": "going up",
    "turns back": "turning back",
    "rescue": "a rescue",
    "shortest tour": "options that begin a shortest way to see everything",
    "far-sighted value": "options that planning values, when all later legs count in full",
    "short-sighted value": "options that planning values, when each later leg counts 0.3 of the one before",
    "other value": "options that planning values, with a high cost of time or distorted chances",
    "steps": "far options, for each five steps",
    "cells per step": "options that reveal much for each step",
    "share of cells": "options that reveal much, beside the other options",
    "nearest": "the nearest option",
    "too late": "options that cannot be reached in time",
    "turns left": "turning left",
    "log ways that start alike": "options whose route begins in the same direction as many other options' routes",
    "bends": "options that are in neither the same row nor the same column",
    "straight line distance": "options that are far away as the crow flies",
    "away from the start": "options that lead away from the start, for each five steps",
    "log reach": "options that reveal cells far from the lookout",
    "most cells": "the option that reveals most",
}
"""Each ends the phrase "the liking for". Saved fits name theirs, so a feature that changes needs a new name."""
PERSONAL = 9
"""People have their own weights for this many of the first features."""

_GAMMAS, _BETAS = np.array([0.7, 1.0, 0.3, 1.0]), np.array([0.7, 1.0, 1.0, 0.4])
_WEIGHTS = np.array([0.25, 0.25, 0.25, 1.0])


def option_features(junction: Junction, horizon: int | None) -> Array:
    """A row for each option, and a column for each of `FEATURES`."""
    maze, moment = junction.maze, junction.moment
    own = [way.rescues == junction.options[way.ends_as].startswith("(rescue") for way in junction.ways]
    ways = [way for way, shows in zip(junction.ways, own, strict=True) if shows]
    steps, cells, rescues = np.array([(way.steps, way.cells, way.rescues) for way in ways], float).T
    late, tours = too_late(junction)[own], tour_steps(junction, horizon)[own]
    if isinstance(maze, SearchMazeRules):
        planned = -3 * np.log(-exit_values(junction, horizon, _GAMMAS, _BETAS))  # people judge costs by their ratios
    else:
        planned = rescue_values(junction, horizon, "linear", _WEIGHTS, _GAMMAS)[own]
        best_look = planned[(rescues == 0) & ~late].max(axis=0) if ((rescues == 0) & ~late).any() else 0
        planned = np.where(late[:, None], 0, planned - best_look * (1 - rescues[:, None])).clip(-5, 5)
    first = _first_moves(junction, ways)
    vectors, heading = np.array(list(DIRECTIONS.values())), np.array(DIRECTIONS.get(moment.heading, (0, 0)))
    down, right = (first @ vectors).T
    ends, from_start = [way.cell for way in ways], np.array(maze.sight.distances(maze.start.cell))
    offsets = np.abs(maze.coordinates[ends] - maze.coordinates[moment.cell])
    columns = {
        "planned value": planned[:, 0],
        "log steps": np.log1p(steps),
        "log cells": np.log(cells),
        "straight on": first @ (vectors @ heading > 0),
        "rightwards": right,
        "upwards": -down,
        "turns back": first @ (vectors @ heading < 0),
        "rescue": rescues,
        "shortest tour": (tours == tours.min()) & (rescues == 0),
        "far-sighted value": planned[:, 1],
        "short-sighted value": planned[:, 2],
        "other value": planned[:, 3],
        "steps": steps / 5,
        "cells per step": np.log1p(cells / np.maximum(steps, 1)),
        "share of cells": cells / cells.sum(),
        "nearest": steps == steps.min(),
        "too late": late,
        "turns left": first @ (vectors @ (-heading[1], heading[0])),
        "log ways that start alike": np.log(np.maximum(first @ first.sum(axis=0), 1)),
        "bends": offsets.min(axis=1) > 0,
        "straight line distance": np.log1p(np.hypot(*offsets.T)),
        "away from the start": (from_start[ends] - from_start[moment.cell]) / 5,
        "log reach": [0 if way.rescues else np.log(_reach(junction, way.cell)) for way in ways],
        "most cells": cells == cells.max(),
    }
    return np.array([columns[name] for name in FEATURES], float).T


def columns_of(names: Iterable[str]) -> list[int]:
    return [list(FEATURES).index(name) for name in names]


def option_keys(junction: Junction, maze_key: str) -> Array:
    """For each option, two signatures: of this very choice, and of the same choice in any mirror image of the maze."""
    maze, moment = junction.maze, junction.moment
    point = f"{maze_key} {maze.sight.cells[moment.cell]} {moment.seen:x} {sorted(moment.saved)}"
    outlines = {way.ends_as: (way.steps, way.cells, way.rescues) for way in junction.ways}
    outline = f"{len(maze.coordinates)} {moment.seen.bit_count()} {sorted(outlines.values())}"
    return np.array(
        [
            (signature(f"{point} {name}"), signature(f"{outline} {outlines[n]}"))
            for n, name in enumerate(junction.options)
        ]
    )


def _first_moves(junction: Junction, ways: list[Way]) -> Array:
    """For each way, equal shares for the directions in which a shortest route can begin."""
    sight, stops = junction.maze.sight, junction.maze.lookouts(junction.moment)
    onward, starts = sight.moves[junction.moment.cell], np.zeros((len(ways), len(DIRECTIONS)))
    for (cell, direction), left in zip(onward.items(), sight.steps(list(onward), stops), strict=True):
        begins = [left[way.cell] == way.steps - 1 >= 0 and (cell == way.cell or not stops[cell]) for way in ways]
        starts += np.outer(begins, [direction == name for name in DIRECTIONS])
    return starts / np.maximum(starts.sum(axis=1, keepdims=True), 1)


def _reach(junction: Junction, lookout: int) -> float:
    """The mean Manhattan distance from a lookout to the cells that it reveals."""
    maze, sight = junction.maze, junction.maze.sight
    regions = bits(sight.sees[lookout] & ~junction.moment.seen, len(sight.regions))
    shown = maze.coordinates[[cell for region in regions for cell in sight.members[region]]]
    return max(np.abs(shown - maze.coordinates[lookout]).sum(axis=1).mean(), 1)
