"""Walks through mazes, cut into legs. A leg ends at the first move that reveals something, or at a rescue."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from planfit.arrays import Array
from planfit.environments.mazes.maze import SearchMazeRules
from planfit.pddl.task import ground_name
from planfit.search.sight import bits
lazy from planfit.environments.mazes.mazeset import MazeSet

NO_DECISION = ("forced_legs", "unfinished_legs", "late_trials")


class Walk:
    """One trial. Logs, simulations and live predictions all find their decisions by telling it each action."""

    def __init__(self, mazes: MazeSet, task: str) -> None:
        self._mazes, self.maze = mazes, mazes.mazes[task]
        self.moment = self.maze.start
        self.limit_ms = math.inf if self.maze.time_limit is None else 1000 * self.maze.time_limit
        self.elapsed_ms = 0.0
        self.log: list[tuple[str, float]] = []
        self.decisions: list[tuple[int, int, int, float]] = []
        self._forced_legs, self._is_late = 0, False
        self._looking_ms = 0.0
        self._leg: tuple[int, int, float] | None = None
        """The first row, the junction and the pause of the leg under way."""

    @property
    def left_out(self) -> Counter[str]:
        return Counter(dict(zip(NO_DECISION, (self._forced_legs, self._leg is not None, self._is_late), strict=True)))

    def act(self, action: str, time_ms: float, uncapped_ms: float | None = None, clock_ms: float = math.nan) -> None:
        """The time limit ran on through a pause, however it was capped afterwards. `clock_ms` is the trial's clock."""
        row, maze = len(self.log), self.maze
        self.log.append((action, time_ms))
        if self._is_late or maze.is_over(self.moment):
            return
        verb, *words = action[1:-1].split()
        spent = time_ms if uncapped_ms is None else uncapped_ms
        spent = maze.usual_ms(verb) if math.isnan(spent) else spent
        if verb not in ("move", "rescue"):  # exploring is automatic, so its time joins the next action's
            self._looking_ms += spent
            return
        if self._leg is None:
            if self.elapsed_ms >= self.limit_ms:
                self._is_late = True
                return
            self._leg = row, self._junction(), self._looking_ms + time_ms
        # The sum of the pauses misses the waits for the screen. A clock past the limit is not the trial's own.
        on_time = self.elapsed_ms <= clock_ms <= self.limit_ms
        self.elapsed_ms, self._looking_ms = clock_ms if on_time else self.elapsed_ms + self._looking_ms + spent, 0.0
        before, cell = self.moment, maze.sight.cell_number[words[-1] if verb == "move" else words[0]]
        self.moment = maze.moved(before, cell) if verb == "move" else before._replace(saved=before.saved | {cell})
        if verb == "rescue" or self.moment.seen != before.seen:
            options = self._mazes.junctions[self._leg[1]].options
            if len(options) > 1:
                ended = f"({'look' if verb == 'move' else 'rescue'} {maze.sight.cells[cell]})"
                self.decisions.append(self._decision(*self._leg, options.index(ended)))
            self._forced_legs += len(options) == 1
            self._leg = None

    def open_decision(self, pause_ms: float) -> tuple[int, int, int, float] | None:
        """A leg that is under way keeps the pause with which it began."""
        if self.maze.is_over(self.moment) or (self._leg is None and self.elapsed_ms >= self.limit_ms):
            return None
        row, junction, pause = self._leg or (len(self.log), self._junction(), self._looking_ms + pause_ms)
        return self._decision(row, junction, pause, 0) if self._mazes.junctions[junction].options else None

    def leg(self, option: str, pause_ms: float, through_lookouts: bool = False) -> Iterator[tuple[str, float]]:
        """The actions of a shortest way to an option, each at the usual pace but the first. `act` each in turn."""
        maze, sight = self.maze, self.maze.sight
        verb, name = option[1:-1].split()
        target = sight.cell_number[name]
        stops = sight.seeing(0) if through_lookouts else maze.lookouts(self.moment)
        for number, cell in enumerate(sight.route(self.moment.cell, target, stops, self.moment.heading)):
            before = self.moment
            move = f"(move {sight.moves[before.cell][cell]} {sight.cells[before.cell]} {sight.cells[cell]})"
            yield move, maze.usual_ms("move") if number or math.isnan(pause_ms) else pause_ms
            if maze.is_over(before):  # `act` has stopped following
                self.moment = maze.moved(before, cell)
            yield from self.explorations(before.seen)
        if verb == "rescue":
            room = next(room for room, cells in zip(sight.regions, sight.members, strict=True) if target in cells)
            yield f"(rescue {name} {room})", maze.usual_ms("rescue")

    def explorations(self, seen_before: int) -> list[tuple[str, float]]:
        sight = self.maze.sight
        rooms = (
            [] if isinstance(self.maze, SearchMazeRules) else bits(self.moment.seen & ~seen_before, len(sight.regions))
        )
        return [(f"(explore {sight.cells[self.moment.cell]} {sight.regions[room]})", 0.0) for room in rooms]

    def _junction(self) -> int:
        return self._mazes.junction(self.maze.name, self.maze.at_clock(self.moment, self.elapsed_ms))

    def _decision(self, row: int, junction: int, pause_ms: float, choice: int) -> tuple[int, int, int, float]:
        # On a victim's cell the time would give the choice away, since a rescue's includes picking up.
        hides_pause = not all(way.steps for way in self._mazes.junctions[junction].ways)
        return row, junction, choice, math.nan if hides_pause else pause_ms


class MazeAttempt:
    """A walk whose actions are checked against the PDDL as they come."""

    def __init__(self, mazes: MazeSet, task: str) -> None:
        self._mazes, self._play, self._walk = mazes, mazes.play(task), Walk(mazes, task)

    @property
    def options(self) -> list[str]:
        return self._play.options

    @property
    def solved(self) -> bool:
        return self._play.solved

    @property
    def log(self) -> list[tuple[str, float]]:
        return self._walk.log

    def act(self, action: str, time_ms: float) -> None:
        name, decision = ground_name(str(action)), self.open_decision(time_ms)
        is_leg = decision is not None and name in self._mazes.junctions[decision[1]].options
        if is_leg:  # a log may leave out what is seen, but a rescue needs it
            while unexplored := [option for option in self.options if option.startswith("(explore ")]:
                self.act(unexplored[0], 0.0)
        for step, step_ms in self._walk.leg(name, time_ms) if is_leg else [(name, time_ms)]:
            self._play.act(step)
            self._walk.act(step, step_ms)

    def decided(self) -> list[tuple[int, int, int, float]]:
        return list(self._walk.decisions)

    def open_decision(self, pause_ms: float) -> tuple[int, int, int, float] | None:
        return self._walk.open_decision(pause_ms)


class MazeTrials:
    """A trial ends when all are saved or the exit is reached, when the time is up, or after `max_steps`."""

    def __init__(self, mazes: MazeSet, tasks: Sequence[str], max_steps: int) -> None:
        self._mazes, self._max_steps = mazes, max_steps
        self._walks = [Walk(mazes, name) for name in tasks]
        self._next = np.empty(len(tasks), np.int64)
        for number, walk in enumerate(self._walks):
            self._go(number, iter(walk.explorations(0)))

    def open_decisions(self, trials: Array) -> tuple[Array, Array]:
        return self._next[trials], np.array([len(self._walks[number].log) for number in trials], np.int64)

    def choose(self, trials: Array, choice: Array, time_ms: Array) -> None:
        for number, chosen, pause_ms in zip(trials.tolist(), choice.tolist(), time_ms.tolist(), strict=True):
            option = self._mazes.junctions[self._next[number]].options[chosen]
            self._go(number, self._walks[number].leg(option, pause_ms))

    def log(self) -> pd.DataFrame:
        rows = [(n, step, *action) for n, walk in enumerate(self._walks) for step, action in enumerate(walk.log, 1)]
        return pd.DataFrame(rows, columns=["played", "step", "action", "time_ms"])

    def _go(self, number: int, actions: Iterator[tuple[str, float]]) -> None:
        """Make the actions, and go on through every leg that offers no choice."""
        walk, self._next[number] = self._walks[number], -1
        while self._make(walk, actions):
            if (decision := walk.open_decision(math.nan)) is None:
                if isinstance(maze := walk.maze, SearchMazeRules) and maze.is_over(walk.moment):
                    self._make(walk, walk.leg(f"(look {maze.sight.cells[maze.exit]})", math.nan, through_lookouts=True))
                return
            if len(options := self._mazes.junctions[decision[1]].options) > 1:
                self._next[number] = decision[1]
                return
            actions = walk.leg(options[0], math.nan)

    def _make(self, walk: Walk, actions: Iterator[tuple[str, float]]) -> bool:
        """Whether time and steps sufficed."""
        for action, time_ms in actions:
            if walk.elapsed_ms + time_ms > walk.limit_ms + 1e-6 or len(walk.log) >= self._max_steps:
                return False
            walk.act(action, time_ms)
        return True
