"""Plays the trials of a maze design side by side, one leg at a time."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from planfit.models.rollout import Design, Player
from planfit.search.sight import bits
from planfit.studies.mazes.maze import Maze, Moment, SearchMazeRules
from planfit.studies.mazes.mazeset import MazeSet
from planfit.studies.mazes.study import MazeDecisions, MazeStudy


@dataclass
class _Walk:
    """One trial. A move takes the step time, apart from the first of a leg, and a rescue takes that of picking up."""

    maze: Maze
    moment: Moment
    max_steps: int
    elapsed: float = 0.0
    stopped: bool = False
    actions: list[tuple[str, float]] = field(default_factory=list)

    def explore(self, seen_before: int) -> None:
        sight = self.maze.sight
        if not isinstance(self.maze, SearchMazeRules):
            for room in bits(self.moment.seen & ~seen_before, len(sight.regions)):
                self.actions.append((f"(explore {sight.cells[self.moment.cell]} {sight.regions[room]})", 0.0))

    def go(self, target: int, rescues: bool, pause: float, through_lookouts: bool = False) -> None:
        sight = self.maze.sight
        stops = sight.seeing(0) if through_lookouts else self.maze.lookouts(self.moment)
        for number, cell in enumerate(sight.route(self.moment.cell, target, stops, self.moment.heading)):
            before, after = self.moment, self.maze.moved(self.moment, cell)
            move = f"(move {after.heading} {sight.cells[before.cell]} {sight.cells[cell]})"
            if not self._act(move, self.maze.usual_ms("move") if number or np.isnan(pause) else pause):
                return
            self.moment = after
            self.explore(before.seen)
        room = next((region for region, cells in zip(sight.regions, sight.members, strict=True) if target in cells), "")
        if rescues and self._act(f"(rescue {sight.cells[target]} {room})", self.maze.usual_ms("rescue")):
            self.moment = self.moment._replace(saved=self.moment.saved | {target})

    def _act(self, action: str, time_ms: float) -> bool:
        limit = np.inf if self.maze.time_limit is None else 1000 * self.maze.time_limit
        self.stopped = self.elapsed + time_ms > limit + 1e-6 or len(self.actions) >= self.max_steps
        if not self.stopped:
            self.elapsed += time_ms
            self.actions.append((action, time_ms))
        return not self.stopped


def walk_out(design: Design, player: Player, seed: int, max_steps: int, title: str) -> MazeStudy:
    """A trial ends when all are saved or the exit is reached, when the time is up, or after `max_steps`."""
    tasks, trials, rng = design.tasks, design.ordered(), np.random.default_rng(seed)
    assert isinstance(tasks, MazeSet)
    participant, people = pd.factorize(trials["participant"])
    task, names = pd.factorize(trials["task"], sort=True)
    walks = [_Walk(tasks.mazes[name], tasks.mazes[name].start, max_steps) for name in trials["task"]]
    for walk in walks:
        walk.explore(0)
    while True:
        going = [n for n, walk in enumerate(walks) if not walk.stopped and not walk.maze.is_over(walk.moment)]
        at = {
            n: tasks.junction(walks[n].maze.name, walks[n].maze.at_clock(walks[n].moment, walks[n].elapsed))
            for n in going
        }
        active = np.array([n for n in going if tasks.junctions[at[n]].options], np.int64)
        if not len(active):
            break
        steps = np.array([len(walks[n].actions) for n in active])
        covariates: dict[str, Any] = {
            name: trials[name].to_numpy()[active] for name in design.covariates if name != "step"
        }
        decisions = MazeDecisions(
            *(tasks, list(people), list(names), participant[active], trials["trial"].to_numpy()[active], task[active]),
            *(np.ones_like(active), np.array([at[n] for n in active]), 0 * active, np.full(len(active), np.nan)),
            covariates | ({"step": steps + 1.0} if "step" in design.covariates else {}),
            first_move=steps,
        )
        move = player(decisions, np.ones(len(active), bool), rng)
        for n, choice, pause in zip(active, move.choice, move.time_ms, strict=True):
            verb, cell = tasks.junctions[at[n]].options[choice][1:-1].split()
            walks[n].go(walks[n].maze.sight.cell_number[cell], verb == "rescue", pause)
    for walk in walks:
        if isinstance(walk.maze, SearchMazeRules) and walk.maze.is_over(walk.moment):
            walk.go(walk.maze.exit, False, np.nan, through_lookouts=True)
    played = [(n, step, *action) for n, walk in enumerate(walks) for step, action in enumerate(walk.actions, start=1)]
    rows = pd.DataFrame(played, columns=["walk", "step", "action", "time_ms"])
    steps_table = trials.join(rows.set_index("walk"), how="inner")
    settings = {"title": title, "simulated": True, "covariates": design.covariates}
    return MazeStudy(tasks, steps_table, settings=settings)
