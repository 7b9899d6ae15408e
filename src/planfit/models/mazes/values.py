"""What each maze model thinks each way is worth, on a grid of its parameters. Higher is better.

The value of a rescue is its advantage over skipping that victim.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np

from planfit.arrays import Array
from planfit.rescue.agents import RescueAgent
from planfit.rescue.values import RescuePlanner
from planfit.studies.mazes.maze import Junction, Moment, RescueMazeRules, SearchMazeRules

TOO_LATE = -1e4
"""The value of a way that cannot end in time, which is then taken only by a lapse."""


class Axis(NamedTuple):
    """A parameter: the points of its grid, and the range that made-up people are drawn from."""

    points: tuple[float, ...]
    typical: tuple[float, float]


class Family(NamedTuple):
    axes: dict[str, Axis]
    values: Callable[..., Array]
    """Of a junction, a horizon and one array per axis: a row for each way, and a column for each point."""


def _axis(points: Array, low: float, high: float) -> Axis:
    return Axis(tuple(points.tolist()), (low, high))


_GAMMA = _axis(np.linspace(0, 1, 21), 0.3, 0.9)
_BETA = _axis(np.geomspace(0.1, 2, 25), 0.3, 1.0)
_COST_WEIGHT = _axis(np.geomspace(0.02, 2, 11), 0.1, 0.8)
_HORIZON = _axis(np.arange(1.0, 5), 1, 4)


def exit_values(junction: Junction, _horizon: int | None, gamma: Any = 1.0, beta: Any = 1.0) -> Array:
    maze, moment = junction.maze, junction.moment
    assert isinstance(maze, SearchMazeRules)
    legs = maze.costs.legs_from(moment.cell, moment.seen)
    costs = _exit_costs(maze, *(part.tobytes() for part in np.broadcast_arrays(np.atleast_1d(gamma), beta)))
    return -costs[[legs[way.cell] for way in junction.ways]]


@lru_cache(maxsize=64)
def _exit_costs(maze: SearchMazeRules, gamma: bytes, beta: bytes) -> Array:
    return maze.costs.of_legs(np.frombuffer(gamma), np.frombuffer(beta))


def _steps_and_cells(junction: Junction, _horizon: int | None, kappa: Any) -> Array:
    steps, cells = np.array([(way.steps, way.cells) for way in junction.ways]).T[:, :, None]
    return (1 - kappa) * cells - kappa * steps


def rescue_values(
    junction: Junction, most_ahead: int | None, cost: str, cost_weight: Array, gamma: Any = 1.0, horizon: Any = None
) -> Array:
    maze = junction.maze
    assert isinstance(maze, RescueMazeRules)
    ahead = most_ahead if horizon is None else int(horizon.max())
    planner = RescuePlanner(
        maze.task.layout, replace(maze.rules, cost=cost, cost_weight=1.0, horizon=ahead), maze.timeout
    )
    clock = junction.moment.clock * maze.rules.step_time

    def root_values(victim: int | None) -> tuple[Any, Array]:
        graph = _graph(maze, Moment(junction.moment.cell, junction.moment.seen), victim, ahead)
        return graph, planner.utilities(graph, clock).at_root_under(cost_weight, gamma, horizon)

    graph, legs = root_values(None)
    by_cell = dict(zip(graph.look_cell[graph.links.leg_look[: len(legs)]].tolist(), legs, strict=True))
    rows = [root_values(way.cell)[1][0] if way.rescues else by_cell[way.cell] for way in junction.ways]
    return np.maximum(rows, TOO_LATE)


@lru_cache(maxsize=20_000)
def _graph(maze: RescueMazeRules, moment: Moment, victim: int | None, horizon: int | None) -> Any:
    """Made with all the time left, so that it serves every clock."""
    planner = RescuePlanner(maze.task.layout, replace(maze.rules, horizon=horizon), maze.timeout)
    return planner.graph(maze.situation(moment, victim))


def _heuristic_values(junction: Junction, _horizon: int | None, agent: str, eagerness: Array) -> Array:
    maze = junction.maze
    assert isinstance(maze, RescueMazeRules)
    player = RescueAgent(maze.task.layout, replace(maze.rules, agent=agent), maze.timeout)
    graph, situation = (
        _graph(maze, Moment(junction.moment.cell, junction.moment.seen), None, 1),
        maze.situation(junction.moment),
    )
    by_cell = {option.cell: option.value for option in player.options(situation, graph)}
    rows = [eagerness if way.rescues else by_cell[maze.sight.cells[way.cell]] + 0 * eagerness for way in junction.ways]
    return np.where(too_late(junction)[:, None], TOO_LATE, rows)


def too_late(junction: Junction) -> Array:
    limit = junction.maze.time_limit
    rules = junction.maze.rules
    left = np.inf if limit is None else rules.steps_in(limit) - junction.moment.clock
    return np.array([way.steps + rules.k * way.rescues > left for way in junction.ways])


SEARCH_FAMILIES = {
    "eu": Family({}, exit_values),
    "du": Family({"gamma": _GAMMA}, exit_values),
    "pw": Family({"beta": _BETA}, exit_values),
    "pw-du": Family({"gamma": _GAMMA, "beta": _BETA}, exit_values),
    "steps": Family({}, partial(_steps_and_cells, kappa=1.0)),
    "cells": Family({}, partial(_steps_and_cells, kappa=0.0)),
    "steps-cells": Family({"kappa": Axis((0.0, 1.0), (0.5, 0.95))}, _steps_and_cells),
}
RESCUE_FAMILIES = {
    **{
        cost: Family(
            {"gamma": _axis(np.linspace(0, 1, 6), 0.5, 1), "cost_weight": _COST_WEIGHT},
            partial(rescue_values, cost=cost),
        )
        for cost in ("linear", "hyperbolic", "inverse-hyperbolic")
    },
    **{
        agent: Family({"eagerness": Axis((-10.0, 20.0), (0.0, 3.0))}, partial(_heuristic_values, agent=agent))
        for agent in ("nearest", "largest", "cells-per-step", "keep-direction")
    },
    "horizon": Family({"cost_weight": _COST_WEIGHT, "horizon": _HORIZON}, partial(rescue_values, cost="linear")),
}
