"""What each maze model thinks each way is worth, on a grid of its parameters. Higher is better.

The value of a rescue is its advantage over skipping that victim.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from planfit.arrays import Array
from planfit.environments.base import Capability
from planfit.environments.mazes.maze import Junction, Moment, RescueMazeRules, SearchMazeRules
from planfit.inference.parameters import Positive, Real, Share
from planfit.rescue.agents import RescueAgent
from planfit.rescue.values import RescuePlanner

TOO_LATE = -1e4
"""The value of a way that cannot end in time, which is then taken only by a lapse."""
MOST_ROOMS = 4
"""The longest horizon that can be fitted."""


@dataclass(frozen=True)
class Rooms(Share):
    """A horizon within the grid's range. Beyond that the likelihood is flat, which would stall the estimator."""

    bounds: ClassVar[tuple[float, float]] = (1, MOST_ROOMS)

    def free(self, value: Array | float) -> Array:
        return super().free(np.subtract(value, 1) / (MOST_ROOMS - 1))

    def value(self, free: Array) -> Array:
        return 1 + (MOST_ROOMS - 1) * super().value(free)


class Axis(NamedTuple):
    """A parameter, the points of its grid, and the range that made-up people are drawn from."""

    parameter: Real
    points: tuple[float, ...]
    typical: tuple[float, float]


class Family(NamedTuple):
    description: str
    needs: Capability
    axes: dict[str, Axis]
    values: Callable[..., Array]
    """Of a junction, a horizon and one array per axis: a row for each way, and a column for each point."""
    plans_ahead: bool = False
    """Whether its values depend on that horizon."""


def axis(parameter: Real, points: ArrayLike, low: float, high: float) -> Axis:
    return Axis(parameter, tuple(np.asarray(points, float).tolist()), (low, high))


_DISCOUNT = Share(0.6, "how much the future counts, from 0 to 1")
_GAMMA = axis(_DISCOUNT, np.linspace(0, 1, 21), 0.3, 0.9)
_BETA = axis(Positive(0.6, "the distortion of probabilities; 1 is none"), np.geomspace(0.1, 2, 25), 0.3, 1.0)
_KAPPA = axis(Share(0.7, "the weight of steps against cells, from 0 to 1"), (0, 1), 0.5, 0.95)
_COST_WEIGHT = axis(Positive(0.3, "the weight of the cost of time"), np.geomspace(0.02, 2, 11), 0.1, 0.8)
_HORIZON = axis(Rooms(2.5, "how many rooms ahead the person plans", unit="Rooms"), np.arange(1, MOST_ROOMS + 1), 1, 4)
_EAGERNESS = axis(Real(1.5, "the liking for a rescue"), (-10, 20), 0.0, 3.0)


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
    ahead = most_ahead or maze.affordable_horizon
    if horizon is not None:
        horizon = np.minimum(horizon, ahead or MOST_ROOMS)
        ahead = int(horizon.max())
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


def tour_steps(junction: Junction, most_ahead: int | None) -> Array:
    """For each way, the fewest steps that see everything if it is taken first; infinite for a rescue."""
    maze, moment = junction.maze, junction.moment
    if isinstance(maze, SearchMazeRules):
        graph, legs = maze.costs.graph, maze.costs.legs_from(moment.cell, moment.seen)
    else:
        assert isinstance(maze, RescueMazeRules)
        graph = _graph(maze, Moment(moment.cell, moment.seen), None, most_ahead or maze.affordable_horizon)
        legs = graph.legs_from(0)
    return np.array([np.inf if way.rescues else graph.tour_steps[legs[way.cell]] for way in junction.ways])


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


def _searching(description: str, values: Callable[..., Array], **axes: Axis) -> Family:
    return Family(description, Capability.HIDDEN_EXIT, axes, values)


def _planning(cost: str, growth: str) -> Family:
    axes = {"gamma": axis(_DISCOUNT, np.linspace(0, 1, 6), 0.5, 1), "cost_weight": _COST_WEIGHT}
    description = f"Plans rescues by expected utility, with {growth}."
    return Family(description, Capability.VICTIMS, axes, partial(rescue_values, cost=cost), plans_ahead=True)


def _heuristic(agent: str, rule: str) -> Family:
    values = partial(_heuristic_values, agent=agent)
    return Family(f"A heuristic: {rule}.", Capability.VICTIMS, {"eagerness": _EAGERNESS}, values)


FAMILIES = {
    "eu": _searching("Expected utility: plans for the fewest expected steps to the exit.", exit_values),
    "du": _searching("Discounted utility: as expected utility, but later steps count less.", exit_values, gamma=_GAMMA),
    "pw": _searching(
        "Probability weighting: as expected utility, but with distorted chances.", exit_values, beta=_BETA
    ),
    "pw-du": _searching("Probability weighting and discounting together.", exit_values, gamma=_GAMMA, beta=_BETA),
    "steps": _searching("A heuristic: the nearest place that reveals something.", partial(_steps_and_cells, kappa=1.0)),
    "cells": _searching("A heuristic: the place that reveals the most cells.", partial(_steps_and_cells, kappa=0.0)),
    "steps-cells": _searching("A heuristic that trades steps against cells revealed.", _steps_and_cells, kappa=_KAPPA),
    "linear": _planning("linear", "a cost that grows in step with time"),
    "hyperbolic": _planning("hyperbolic", "a hyperbolic cost of time"),
    "inverse-hyperbolic": _planning("inverse-hyperbolic", "an inverse hyperbolic cost of time"),
    "nearest": _heuristic("nearest", "the nearest room"),
    "largest": _heuristic("largest", "the largest room"),
    "cells-per-step": _heuristic("cells-per-step", "the most cells revealed for each step"),
    "keep-direction": _heuristic("keep-direction", "goes on in the same direction"),
    "horizon": Family(
        "Plans a fixed number of rooms ahead, with a linear cost of time.",
        Capability.VICTIMS,
        {"cost_weight": _COST_WEIGHT, "horizon": _HORIZON},
        partial(rescue_values, cost="linear"),
        plans_ahead=True,
    ),
}
