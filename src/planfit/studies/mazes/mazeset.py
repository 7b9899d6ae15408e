"""A set of mazes, with every junction that has been met in them."""

from collections.abc import Callable, Hashable, Mapping
from typing import Any

import numpy as np
lazy from scipy.sparse import coo_array, csgraph

from planfit.arrays import Array, grown, ranges, starts_of
from planfit.errors import PlanfitError
from planfit.pddl.syntax import Source
from planfit.progress import track
from planfit.rescue.settings import RescueSettings
from planfit.studies.mazes.maze import Junction, Maze, Moment, RescueMazeRules, SearchMazeRules
from planfit.studies.taskset import DEFAULT_BUDGET, RESCUE, SEARCH, Budget, TaskSet

KINDS: dict[str, Callable[..., Maze]] = {RESCUE: RescueMazeRules, SEARCH: SearchMazeRules}


class MazeSet(TaskSet):
    def __init__(
        self,
        kind: str,
        domain: Source,
        problems: Mapping[str, Source],
        settings: Mapping[str, Any],
        budget: Budget = DEFAULT_BUDGET,
    ) -> None:
        super().__init__(domain, problems, budget)
        self.kind = kind
        self.settings = {key: settings[key] for key in ("step_time", "k", "copy_of") if key in settings} | {
            "kind": kind
        }
        """What study.toml says of the mazes."""
        self.copy_of = {name: str(other) for name, other in settings.get("copy_of", {}).items()}
        try:
            self.rules = RescueSettings(**{key: settings[key] for key in ("step_time", "k") if key in settings})
        except PlanfitError as error:
            raise PlanfitError(f"study.toml: {error}") from None
        self.mazes = {
            name: KINDS[kind](self.positions.tasks[name], source, self.rules) for name, source in problems.items()
        }
        self.junctions: list[Junction] = []
        self.option_names: list[str] = []
        self._numbers: dict[tuple[str, Moment], int] = {}
        self._spans = np.empty((0, 2), np.int64)
        self._tables: dict[Hashable, dict[int, Array]] = {}

    def identity(self) -> list[Any]:
        return [*super().identity(), self.rules]

    def families(self) -> dict[str, int]:
        """A number that each maze shares with its mirror images, rotations and copies, exact or listed in `copy_of`."""
        links = [(name, maze.shape) for name, maze in self.mazes.items()] + list(self.copy_of.items())
        nodes = {
            node: n for n, node in enumerate(dict.fromkeys([*sorted(self.mazes), *(x for pair in links for x in pair)]))
        }
        ends = tuple(zip(*((nodes[a], nodes[b]) for a, b in links), strict=True))
        labels = csgraph.connected_components(coo_array(([1] * len(links), ends), (len(nodes),) * 2), directed=False)[1]
        return {name: int(labels[nodes[name]]) for name in self.mazes}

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
