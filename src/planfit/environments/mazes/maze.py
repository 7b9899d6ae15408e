"""What a person knows at each moment in a maze, and where they can go next. The two kinds differ in little."""

import math
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from planfit.arrays import Array
from planfit.errors import TooLargeError
from planfit.pddl.syntax import Source
from planfit.pddl.task import Task
from planfit.puzzles.grid import named_cell
from planfit.rescue.settings import RescueSettings
from planfit.rescue.values import RescuePlanner
from planfit.rescue.world import RescueTask, Situation
from planfit.search.exit_costs import ExitCosts
from planfit.search.maze_rules import SEARCH_ACTIONS, check_start_and_goal, checked_actions
from planfit.search.sight import SightMap, arguments_of, bits

AFFORDABLE_STATES = 100_000
"""In a search from a maze's start. A fit repeats such a search for each decision and each of dozens of settings."""


class Moment(NamedTuple):
    cell: int
    seen: int
    saved: frozenset[int] = frozenset()
    heading: str = ""
    clock: int = 0
    """In whole steps; always 0 in a maze without a time limit."""


class Way(NamedTuple):
    """One thing to do next: walk to a lookout, or rescue a victim."""

    cell: int
    steps: int
    rescues: bool
    cells: int
    """How many hidden cells it reveals, or how large the victim's room is."""
    ends_as: int
    """The option that shows in the path. A rescue whose every route passes a lookout shows as that lookout."""


class Junction(NamedTuple):
    maze: Maze
    moment: Moment
    ways: list[Way]
    """Rescues come first."""
    options: list[str]


class Maze:
    sight: SightMap
    start: Moment
    time_limit: float | None = None

    def __init__(self, name: str, sight: SightMap, start: str, source: Source, rules: RescueSettings) -> None:
        self.name, self.sight, self.rules = name, sight, rules
        cell = sight.cell_number[start]
        self.start = Moment(cell, sight.sees[cell])
        if unnamed := [name for name in sight.cells if named_cell(name) is None]:
            raise source.error(f"the cell '{unnamed[0]}' must be named by row and column, as in r2c5.", near=unnamed[0])
        self.coordinates = np.array([named_cell(name) for name in sight.cells])

    def is_over(self, moment: Moment) -> bool:
        """Whether nothing is left to decide."""
        raise NotImplementedError

    def waiting(self, moment: Moment) -> list[int]:
        """The cells of the victims that have been seen and not saved."""
        return []

    def finds_something(self, moment: Moment, cell: int) -> bool:
        """Whether a look from that cell shows the exit or a new victim, which nobody knows beforehand."""
        after = moment._replace(seen=moment.seen | self.sight.sees[cell])
        return self.is_over(after) or len(self.waiting(after)) > len(self.waiting(moment))

    def moved(self, moment: Moment, cell: int) -> Moment:
        heading = self.sight.moves[moment.cell][cell]
        return moment._replace(cell=cell, seen=moment.seen | self.sight.sees[cell], heading=heading)

    def at_clock(self, moment: Moment, elapsed_ms: float) -> Moment:
        """The clock is rounded up to whole steps."""
        if self.time_limit is None:
            return moment
        return moment._replace(clock=math.ceil(elapsed_ms / 1000 / self.rules.step_time - 1e-9))

    def usual_ms(self, verb: str) -> float:
        return 1000 * self.rules.step_time * {"move": 1, "rescue": self.rules.k}.get(verb, 0)

    def lookouts(self, moment: Moment) -> Array:
        return self.sight.seeing(~moment.seen)

    def junction(self, moment: Moment) -> Junction:
        sight, stops = self.sight, self.lookouts(moment)
        steps = sight.steps([moment.cell], stops)[0].tolist()
        victims = [cell for cell in self.waiting(moment) if sight.distances(moment.cell)[cell] >= 0]
        direct = [cell for cell in victims if steps[cell] >= 0 and not stops[cell]]
        lookouts = [cell for cell in np.flatnonzero(stops).tolist() if steps[cell] > 0]
        ends = direct + lookouts
        ways = []
        for cell in victims:
            route = [] if cell in direct else sight.route(moment.cell, cell, sight.seeing(0), moment.heading)
            end = next((passed for passed in route if stops[passed]), cell)
            size = next(len(members) for members in sight.members if cell in members)
            ways.append(Way(cell, len(route) or steps[cell], True, size, ends.index(end)))
        for cell in lookouts:
            shown = sum(
                len(sight.members[region]) for region in bits(sight.sees[cell] & ~moment.seen, len(sight.regions))
            )
            ways.append(Way(cell, steps[cell], False, shown, ends.index(cell)))
        names = [f"({'rescue' if cell in direct else 'look'} {sight.cells[cell]})" for cell in ends]
        return Junction(self, moment, ways, names)

    @cached_property
    def shape(self) -> tuple:
        """The same for a maze and all its mirror images, rotations and copies, wherever they hide their targets."""
        hidden = np.isin(np.arange(len(self.coordinates)), [cell for cells in self.sight.members for cell in cells])
        images = [
            self.coordinates[:, ::flip] * (down, right) for flip in (1, -1) for down in (1, -1) for right in (1, -1)
        ]
        return min(
            tuple(sorted(map(tuple, np.column_stack((image - image.min(axis=0), hidden)).tolist()))) for image in images
        )


class RescueMazeRules(Maze):
    def __init__(self, task: Task, source: Source, rules: RescueSettings) -> None:
        self.task = rescue = RescueTask.grounded(task, source)
        super().__init__(task.name, rescue.layout.sight, rescue.start, source, rules)
        if rescue.time_limit is None:
            raise source.error("the maze has no time limit. Add a comment line such as '; time: 20'.")
        self.time_limit = self.timeout = rescue.time_limit
        self._rooms_with_victims = sorted({self.sight.regions[rescue.layout.room_of[cell]] for cell in rescue.victims})

    @cached_property
    def affordable_horizon(self) -> int | None:
        """How many rooms ahead the models plan unless they are told; None for all. It depends on the layout alone."""
        start, unseen = self.situation(self.start), len(self.sight.regions) - self.start.seen.bit_count()
        for horizon in range(2, unseen + 1):
            planner = RescuePlanner(self.task.layout, replace(self.rules, horizon=horizon), self.timeout)
            try:
                graph = planner.graph(start)
                if planner.utilities(graph, 0).state_count > AFFORDABLE_STATES:
                    return horizon - 1
            except TooLargeError:
                return horizon - 1
            if graph.links.group_depth.max() < horizon - 1:  # the time limit ends the search before the horizon does
                break
        return None

    def is_over(self, moment: Moment) -> bool:
        return len(moment.saved) == len(self.task.victims)

    def waiting(self, moment: Moment) -> list[int]:
        sight = self.sight
        rooms = [room for room in self._rooms_with_victims if moment.seen >> sight.region_number[room] & 1]
        found = [
            sight.cell_number[cell] for room in rooms for cell in self.task.victims_in(room, sight.cells[moment.cell])
        ]
        return [cell for cell in found if cell not in moment.saved]

    def situation(self, moment: Moment, victim: int | None = None) -> Situation:
        """The moment as the planner takes it, with at most one victim to decide on."""
        cells, regions = self.sight.cells, self.sight.regions
        seen = frozenset(regions[room] for room in bits(moment.seen, len(regions)))
        waiting = () if victim is None else (cells[victim],)
        clock = moment.clock * self.rules.step_time
        known = Situation(cells[moment.cell], seen, frozenset(waiting), frozenset(), waiting, clock, moment.heading)
        return replace(known, worth=self.task.worth(waiting))


class SearchMazeRules(Maze):
    """Each hidden cell is a region of its own, and the search ends when the exit has been seen."""

    def __init__(self, task: Task, source: Source, rules: RescueSettings) -> None:
        grounding = task.grounding
        starts = arguments_of("at", task.initial_atoms)
        goals = arguments_of("at", [grounding.atoms[atom] for atom in task.goal.true])
        hidden = {words[0]: words for words in arguments_of("hidden", grounding.static_facts)}
        moves = arguments_of("move", checked_actions(task, source, SEARCH_ACTIONS))
        views = arguments_of("sees", grounding.static_facts)
        if any(len(words) != 2 for words in views) or len(starts) != 1 or len(goals) != 1 or goals[0][0] not in hidden:
            raise source.error("it is no problem of the domain maze-search, with one start and one hidden exit.")
        check_start_and_goal(task, source, [f"(at {starts[0][0]})"], [f"(at {goals[0][0]})"])
        cells = {starts[0][0], *(to for _, _, to in moves)}
        seen = [(cell, shown) for cell, shown in views if cell in cells and shown in hidden]
        sight = SightMap([(way, here, to) for way, here, to in moves], seen, hidden, starts[0][0])
        super().__init__(task.name, sight, starts[0][0], source, rules)
        self.exit = sight.cell_number[goals[0][0]]
        self._exit_region = sight.region_number[goals[0][0]]

    def is_over(self, moment: Moment) -> bool:
        return bool(moment.seen >> self._exit_region & 1)

    @cached_property
    def costs(self) -> ExitCosts:
        return ExitCosts(self.sight, self.start.cell, self.coordinates)
