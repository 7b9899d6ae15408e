"""What `navigator` sees of each option. Routes are the option's own shortest ones, never the one then taken."""

import numpy as np

from planfit.arrays import Array
from planfit.environments.mazes.maze import Junction, SearchMazeRules, Way
from planfit.models.mazes.values import exit_values, rescue_values, too_late
from planfit.puzzles.grid import DIRECTIONS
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
}
"""Each ends the phrase "the liking for"."""
PERSONAL = 8
"""People and mazes have their own weights for this many of the first features."""

_GAMMAS, _BETAS = np.array([0.7, 1.0, 0.3, 1.0]), np.array([0.7, 1.0, 1.0, 0.4])
_WEIGHTS = np.array([0.25, 0.25, 0.25, 1.0])


def option_features(junction: Junction, horizon: int | None) -> Array:
    maze, moment = junction.maze, junction.moment
    own = [way.rescues == junction.options[way.ends_as].startswith("(rescue") for way in junction.ways]
    ways = [way for way, shows in zip(junction.ways, own, strict=True) if shows]
    steps, cells, rescues = np.array([(way.steps, way.cells, way.rescues) for way in ways], float).T
    late = too_late(junction)[own]
    if isinstance(maze, SearchMazeRules):
        planned = -3 * np.log(-exit_values(junction, horizon, _GAMMAS, _BETAS))  # people judge costs by their ratios
    else:
        planned = rescue_values(junction, horizon, "linear", _WEIGHTS, _GAMMAS)[own]
        best_look = planned[(rescues == 0) & ~late].max(axis=0) if ((rescues == 0) & ~late).any() else 0
        planned = np.where(late[:, None], 0, planned - best_look * (1 - rescues[:, None])).clip(-5, 5)
    first = np.array([_first_moves(junction, way) for way in ways])
    vectors, heading = np.array(list(DIRECTIONS.values())), np.array(DIRECTIONS.get(moment.heading, (0, 0)))
    down, right = (first @ vectors).T
    offsets = np.abs(maze.coordinates[[way.cell for way in ways]] - maze.coordinates[moment.cell])
    columns = [
        *(planned[:, 0], np.log1p(steps), np.log(cells), first @ (vectors @ heading > 0), right, -down),
        *(first @ (vectors @ heading < 0), rescues, *planned.T[1:], steps / 5, np.log1p(cells / np.maximum(steps, 1))),
        *(cells / cells.sum(), steps == steps.min(), late, first @ (vectors @ (-heading[1], heading[0]))),
        *(np.log(np.maximum(first @ first.sum(axis=0), 1)), offsets.min(axis=1) > 0, np.log1p(np.hypot(*offsets.T))),
    ]
    return np.array(columns, float).T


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


def _first_moves(junction: Junction, way: Way) -> Array:
    """Equal shares for the directions in which a shortest route to the option can begin."""
    sight, stops = junction.maze.sight, junction.maze.lookouts(junction.moment)
    onward = sight.moves[junction.moment.cell]
    left = sight.steps(list(onward), stops)[:, way.cell]
    starts = [
        direction
        for (cell, direction), steps in zip(onward.items(), left, strict=True)
        if steps == way.steps - 1 >= 0 and (cell == way.cell or not stops[cell])
    ]
    return np.isin(list(DIRECTIONS), starts) / max(len(starts), 1)
