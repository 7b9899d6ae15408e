"""The environment of mazes with hidden cells. A position is a junction, and an option is where its leg ends."""

import math
from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
lazy from scipy.cluster.hierarchy import DisjointSet

from planfit.arrays import Array, grown, ranges, starts_of
from planfit.display import Displayed, View
from planfit.environments.base import UNCAPPED, Capability, Decided, Log
from planfit.environments.mazes.maze import Junction, Maze, Moment, RescueMazeRules, SearchMazeRules
from planfit.environments.mazes.pace import PACE, check_pace
from planfit.environments.mazes.walks import NO_DECISION, MazeAttempt, MazeTrials, Walk
from planfit.environments.pddl import Play, TaskSet
from planfit.errors import PlanfitError
from planfit.progress import note, track
from planfit.rescue.settings import RescueSettings
from planfit.wording import counted

_KINDS: dict[str, tuple[Callable[..., Maze], Capability]] = {
    "rescue": (RescueMazeRules, Capability.VICTIMS),
    "maze-search": (SearchMazeRules, Capability.HIDDEN_EXIT),
}
_RULES = (*PACE, "expected_victims", "r")
"""The settings of study.toml that the models plan with."""


class MazeSet(Displayed):
    """The mazes of some PDDL tasks, with every junction that has been met in them."""

    def __init__(self, kind: str, pddl: TaskSet, settings: Mapping[str, Any]) -> None:
        make_maze, capability = _KINDS[kind]
        self.kind, self.offers = kind, frozenset({Capability.LOOKOUTS, capability})
        self.pddl = pddl
        self.domain, self.problems, self.positions = pddl.domain, pddl.problems, pddl.positions
        self.drawings: dict[str, str] = {}
        self.settings: dict[str, Any] = {key: settings[key] for key in (*_RULES, "copy_of") if key in settings}
        self.settings["kind"] = kind
        try:
            self.rules = RescueSettings(**{key: settings[key] for key in _RULES if key in settings})
        except PlanfitError as error:
            raise PlanfitError(f"study.toml: {error}") from None
        self.mazes = {
            name: make_maze(self.positions.tasks[name], source, self.rules) for name, source in self.problems.items()
        }
        self.junctions: list[Junction] = []
        self.option_names: list[str] = []
        self._numbers: dict[tuple[str, Moment], int] = {}
        self._spans = np.empty((0, 2), np.int64)
        self._tables: dict[Hashable, dict[int, Array]] = {}
        self._has_announced = False

    def view(self) -> View:
        return View(self.domain.name, {"kind": self.kind, "tasks": len(self.problems)})

    def identity(self) -> list[Any]:
        return [self.kind, self.pddl.identity(), self.rules]

    def content(self, task: str) -> str:
        limit = self.mazes[task].time_limit  # which the PDDL holds only in a comment
        return self.pddl.content(task) + ("" if limit is None else f" {limit:g}")

    def family(self, task: str) -> str:
        return self._families[task]

    @cached_property
    def _families(self) -> dict[str, str]:
        """A maze goes with its mirror images, rotations and copies, exact or listed in `copy_of`."""
        links: list[tuple[str, Hashable]] = [(name, maze.shape) for name, maze in self.mazes.items()]
        links += [(name, str(other)) for name, other in self.settings.get("copy_of", {}).items()]
        joined = DisjointSet(node for link in links for node in link)
        for link in links:
            joined.merge(*link)
        return {name: min(map(self.content, joined.subset(name) & set(self.mazes))) for name in self.mazes}

    def horizon_notice(self) -> str:
        """Says how far the models plan by default, if in some maze that is not to the end."""
        rescues = [maze for maze in self.mazes.values() if isinstance(maze, RescueMazeRules)]
        if not (horizons := [maze.affordable_horizon for maze in rescues if maze.affordable_horizon]):
            return ""
        rooms = f"{min(horizons)} to " * (min(horizons) < max(horizons)) + counted(max(horizons), "room")
        return (
            f"Planning to the end would take too long in {len(horizons)} of {counted(len(rescues), 'maze')}, "
            f"so there the models plan {rooms} ahead."
        )

    def announce_horizon(self) -> None:
        """Give that notice, once."""
        if not self._has_announced and (notice := self.horizon_notice()):
            note(f"{notice} `max_depth` sets another horizon.")
        self._has_announced = True

    def position(self, number: int) -> Junction:
        return self.junctions[number]

    def read(self, log: Log) -> tuple[Decided, Mapping[str, int]]:
        if Capability.VICTIMS in self.offers:
            check_pace(log.actions, log.time_ms, self.rules)
        uncapped, clock = log.numbers(UNCAPPED), log.numbers("clock_ms")
        uncapped = log.time_ms if uncapped is None else uncapped
        clock = np.full(len(log.time_ms), math.nan) if clock is None else clock
        actions = list(zip(log.actions.tolist(), log.time_ms.tolist(), uncapped.tolist(), clock.tolist(), strict=True))
        found: list[tuple[int, int, int, float]] = []
        left_out = Counter(dict.fromkeys(NO_DECISION, 0))
        for task, first, end in zip(log.trial_tasks, log.trial_starts[:-1], log.trial_starts[1:], strict=True):
            walk = Walk(self, task)
            for action in actions[first:end]:
                walk.act(*action)
            found += [(first + row, junction, choice, pause) for row, junction, choice, pause in walk.decisions]
            left_out.update(walk.left_out)
        if not found:
            raise PlanfitError(
                "Nobody in this study finished a leg that offered a choice, so there is nothing to model."
            )
        return Decided(*map(np.array, zip(*found, strict=True))), {"decisions": len(found)} | left_out

    def play(self, task: str) -> Play:
        return self.pddl.play(task)

    def follow(self, task: str) -> MazeAttempt:
        return MazeAttempt(self, task)

    def begin(self, tasks: Sequence[str], max_steps: int) -> MazeTrials:
        return MazeTrials(self, tasks, max_steps)

    def junction(self, name: str, moment: Moment) -> int:
        if (number := self._numbers.get((name, moment))) is None:
            number = self._numbers[name, moment] = len(self.junctions)
            self.junctions.append(junction := self.mazes[name].junction(moment))
            self._spans = grown(self._spans, len(self.junctions))
            self._spans[number] = len(self.option_names), len(junction.options)
            self.option_names += junction.options
        return number

    def options(self, junctions: Array) -> tuple[Array, Array]:
        first, counts = self._spans[junctions].T
        return ranges(first, counts), counts

    def table(
        self, key: Hashable, compute: Callable[[Junction], Array], junctions: Array
    ) -> tuple[Array, Array, Array]:
        """The cached rows of the distinct junctions; the row of each that was asked for, in order; and their counts."""
        known = self._tables.setdefault(key, {})
        distinct, inverse = np.unique(junctions, return_inverse=True)
        if missing := [number for number in distinct.tolist() if number not in known]:
            for number in track(missing, "Searching"):
                known[number] = compute(self.junctions[number])
        parts = [known[number] for number in distinct.tolist()]
        counts = np.array([len(part) for part in parts])
        return np.concatenate(parts), ranges(starts_of(counts)[inverse], counts[inverse]), counts[inverse]
