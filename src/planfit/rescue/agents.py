"""Agents. Each gives every option a value, and chooses by those values greedily or through a softmax."""

from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise

import numpy as np

from planfit.arrays import Array, is_best, softmax
from planfit.puzzles.grid import DIRECTIONS
from planfit.rescue.settings import EXPECTED_UTILITY, RescueSettings
from planfit.rescue.values import EXPLORE, RESCUE, SKIP, Option, RescuePlanner
from planfit.rescue.world import Layout, Situation
from planfit.search.looks import LookGraph


class RescueAgent:
    def __init__(self, layout: Layout, settings: RescueSettings, timeout: float) -> None:
        self.layout, self.settings = layout, settings
        self._heuristic = None if settings.agent == EXPECTED_UTILITY else _HEURISTICS[settings.agent]
        if self._heuristic:  # it needs the options alone, and not the search behind their values
            settings = replace(settings, horizon=1, repeat_victim_reward=False)
        self._planner = RescuePlanner(layout, settings, timeout)

    def options(self, situation: Situation, graph: LookGraph | None = None) -> list[Option]:
        options = self._planner.options(situation, graph)
        if self._heuristic is None:
            return options
        if situation.waiting:
            eager = self.settings.agent != "random"
            return [o._replace(value=float(eager and o.allowed and o.kind == RESCUE)) for o in options]
        return [option._replace(value=float(self._heuristic(self, situation, option))) for option in options]

    def probabilities(self, options: list[Option]) -> Array:
        """All are 0 if no option is allowed. A greedy agent breaks ties by the fewest steps, then by reading order."""
        result = np.zeros(len(options))
        allowed = np.flatnonzero([option.allowed for option in options])
        if len(allowed):
            values, whole = np.array([options[number].value for number in allowed]), np.array([0, len(allowed)])
            if self.settings.temperature or self.settings.agent == "random":
                result[allowed] = softmax((values - values.max()) / max(self.settings.temperature, 1e-12), whole)
            else:
                result[min(allowed[is_best(values, whole)], key=lambda number: options[number].steps)] = 1
        return result

    def route(self, situation: Situation, option: Option) -> list[str]:
        """The cells entered on the way. A route to a lookout passes no other lookout; one to a victim may."""
        if option.kind == SKIP:
            return []
        sight = self.layout.sight
        stops = sight.seeing(0) if option.kind == RESCUE else self._planner.lookouts(situation)
        ends = sight.cell_number[situation.cell], sight.cell_number[option.cell]
        return [sight.cells[cell] for cell in sight.route(*ends, stops, situation.heading)]


def _cells(agent: RescueAgent, _situation: Situation, option: Option) -> float:
    layout = agent.layout
    return sum(layout.sizes[layout.sight.region_number[room]] for room in option.rooms if option.kind == EXPLORE)


def _straightness(agent: RescueAgent, situation: Situation, option: Option) -> float:
    """Minus the quarter turns on the route, counted from the present heading. Turning back counts two."""
    sight = agent.layout.sight
    cells = [sight.cell_number[cell] for cell in [situation.cell, *agent.route(situation, option)]]
    ways = [situation.heading, *(sight.moves[here][to] for here, to in pairwise(cells))]
    return sum(np.dot(*turn) - 1 for turn in pairwise(DIRECTIONS[way] for way in ways if way in DIRECTIONS))


_HEURISTICS: dict[str, Callable[[RescueAgent, Situation, Option], float]] = {
    "random": lambda _agent, _situation, _option: 0,
    "nearest": lambda _agent, _situation, option: -option.steps,
    "largest": _cells,
    "cells-per-step": lambda agent, situation, option: _cells(agent, situation, option) / max(option.steps, 1),
    "keep-direction": _straightness,
}
