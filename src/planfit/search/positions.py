"""The positions that people meet, and their options. A position is a state together with the goal in view.

Tasks with the same grounding share their states, and those with the same goal too share their positions, so each
search is made once however many people and tasks pass through a position.
"""

from collections.abc import Callable, Hashable, Mapping
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from planfit.arrays import Array, grown, ranges
from planfit.errors import TooLargeError
from planfit.pddl.task import Condition, Grounding, Task
from planfit.progress import track
from planfit.search.graph_cache import GraphCache
from planfit.search.limits import DEFAULT_LIMITS, Limits
from planfit.search.lookahead import Lookahead, expand_layer
from planfit.search.space import StateSpace
from planfit.search.subgoal_distances import SubgoalSearch, subgoal_search
from planfit.search.whole_tables import WholeTables

SMALL = 2_000
"""A graph of at most this many states is made once and searched whole."""
DEPTH_BUDGET = 5_000
"""The default depth range ends where the lookahead from one start passes this many states."""
DEEPEST_DEFAULT = 30

Compute = Callable[[Task, StateSpace, Array], Array]


class _Table(NamedTuple):
    known: Array
    rows: Array


class Positions:
    def __init__(self, tasks: Mapping[str, Task], limits: Limits = DEFAULT_LIMITS) -> None:
        self.tasks = tasks
        self.atlas = GraphCache(limits)
        self._small = GraphCache(Limits(min(SMALL, limits.max_states), limits.max_memory_mb))
        self._whole_tables = WholeTables(self.atlas)
        self._spaces: dict[Grounding, StateSpace] = {}
        self._goal_numbers: dict[tuple[Grounding, Condition], int] = {}
        self._goals: list[Task] = []
        self._covered: dict[int, Array] = {}
        self._numbers: dict[tuple[int, int], int] = {}
        self._starts: dict[str, int] = {}
        self._tables: dict[Hashable, _Table] = {}
        self._reach: dict[str, tuple[int, bool]] = {}
        self._subgoal_searches: dict[str, SubgoalSearch] = {}
        self.moves: list[dict[str, int]] = []
        """For each position, the number of the option that each legal action is."""
        self.actions: list[str] = []
        """For each option, its action."""
        self._per_position = np.empty((0, 4), np.int64)  # goal, state, first option, number of options
        self._per_option = np.empty((0, 2), np.int64)  # goal, next state

    def start(self, name: str) -> int:
        if name not in self._starts:
            task = self.tasks[name]
            if task.grounding not in self._spaces:
                self._spaces[task.grounding] = StateSpace(self.atlas.packing(task), self.atlas.limits)
            goal = self._goal_numbers.setdefault((task.grounding, task.goal), len(self._goals))
            if goal == len(self._goals):
                self._goals.append(task)
            self._starts[name] = self._number(goal, self._spaces[task.grounding].add(task.initial))
        return self._starts[name]

    def after(self, option: int) -> int:
        return self._number(*self._per_option[option].tolist())

    def state(self, positions: Array) -> Array:
        """Numbers that tell the states of one task apart."""
        return self._per_position[positions, 1]

    def next_state(self, options: Array) -> Array:
        return self._per_option[options, 1]

    def options(self, positions: Array) -> tuple[Array, Array]:
        """The numbers of all options of these positions, and how many each has."""
        counts = self._per_position[positions, 3]
        return ranges(self._per_position[positions, 2], counts), counts

    def atoms(self, position: int) -> frozenset[str]:
        goal, state = self._per_position[position, :2]
        return self._view(goal)[1].atoms(state)

    def located(self, position: int) -> tuple[StateSpace, int, Condition]:
        """The space that holds a position's state, the state's number there, and the goal."""
        goal, state = self._per_position[position, :2].tolist()
        task, space = self._view(goal)
        return space, state, task.goal

    def goal_atoms(self, position: int) -> list[str]:
        task = self._goals[self._per_position[position, 0]]
        return [task.grounding.atoms[atom] for atom in task.goal.true]

    def is_goal(self, positions: Array) -> Array:
        solved = np.zeros(len(positions), bool)
        for task, space, members in self._by_goal(positions):
            solved[members] = space.packing.unmet(space.states[self.state(positions[members])], task.goal) == 0
        return solved

    def cover(self, name: str) -> None:
        """If the task is small, search all of its positions together, ahead of being asked for them one by one."""
        goal = int(self._goal_of(self.start(name)))
        if goal not in self._covered and (whole := self._whole(self.tasks[name])):
            states = self._view(goal)[1].numbers(whole.states, add=True)
            self._covered[goal] = np.array([self._number(goal, state) for state in states.tolist()])

    def table(self, key: Hashable, compute: Compute, positions: Array) -> Array:
        """A cached row for each option, indexed by option number; those of `positions` are sure to be filled.

        `compute(task, space, states)` gives the rows for the options of some states, in order.
        """
        if self.has(key, positions):
            return self._tables[key].rows
        known, rows = self._tables.get(key) or (np.zeros(0, bool), None)
        known = np.concatenate((known, np.zeros(len(self.moves) - len(known), bool)))
        missing = np.unique(positions[~known[positions]])
        covered = [self._covered[goal] for goal in set(self._goal_of(missing).tolist()) if goal in self._covered]
        missing = np.unique(np.concatenate([missing, *covered]))
        missing = missing[~known[missing] & (self._per_position[missing, 3] > 0)]
        for task, space, members in track(self._by_goal(missing), "Searching"):
            found = compute(task, space, self.state(missing[members]))
            rows = grown(found[:0] if rows is None else rows, len(self.actions))
            rows[self.options(missing[members])[0]] = found
            known[missing[members]] = True
            self._tables[key] = _Table(known, rows)
        return self._tables[key].rows

    def has(self, key: Hashable, positions: Array) -> bool:
        table = self._tables.get(key)
        return table is not None and positions.max(initial=0) < len(table.known) and bool(table.known[positions].all())

    def q_values(self, lookahead: Lookahead, positions: Array) -> Array:
        """The lookahead's values by option number and depth."""

        def compute(task: Task, space: StateSpace, states: Array) -> Array:
            whole = self._whole(task)
            if whole and (numbers := whole.numbers(space.states[states])).min() >= 0:
                return lookahead.q_values(whole, task.goal, numbers, whole=True)

            def of_all(whole: StateSpace) -> Array:
                return lookahead.q_values(whole, task.goal, np.arange(whole.state_count), whole=True)

            known = self._whole_tables.rows(lookahead, of_all, task, space, states)
            return lookahead.q_values(space, task.goal, states) if known is None else known.astype(float)

        return self.table(lookahead, compute, positions)

    def subgoal_search(self, name: str) -> SubgoalSearch:
        if name not in self._subgoal_searches:
            task = self.tasks[name]
            self._subgoal_searches[name] = subgoal_search(task, self.atlas.packing(task), self.atlas.limits)
        return self._subgoal_searches[name]

    def subgoal_distances(self, search: SubgoalSearch, positions: Array) -> Array:
        """By option number and number of goals."""

        def compute(task: Task, space: StateSpace, states: Array) -> Array:
            def of_all(whole: StateSpace) -> Array:
                return search.within_region(task, whole, np.arange(whole.state_count))

            known = self._whole_tables.rows(search, of_all, task, space, states)
            return search.distances(task, space, states) if known is None else known

        return self.table(search, compute, positions)

    def depth_range(self, names: list[str]) -> int:
        """The depth that just reaches the goal in the longest of these tasks, or less if that is too much search."""
        for name in names:
            if name not in self._reach:
                self._reach[name] = self._depth_to_goal(self.tasks[name])
        reach = [self._reach[name] for name in names]
        affordable = min((depth for depth, cut_short in reach if cut_short), default=DEEPEST_DEFAULT)
        return max(2, min(affordable, max(depth for depth, _ in reach)))

    def _depth_to_goal(self, task: Task) -> tuple[int, bool]:
        packing = self.atlas.packing(task)
        if self._whole(task) and (steps := self._small.distances(task, packing.pack(task.initial)[None]).steps[0]) >= 0:
            return int(steps), False
        region = StateSpace(packing, self.atlas.limits)
        region.add(task.initial)
        for depth in range(DEEPEST_DEFAULT):
            if not packing.unmet(region.states, task.goal).all() or expand_layer(region) == region.state_count:
                return depth, False
            if region.state_count > DEPTH_BUDGET:
                return depth, True
        return DEEPEST_DEFAULT, False

    def _whole(self, task: Task) -> StateSpace | None:
        with suppress(TooLargeError):
            return self._small.graph(task).space
        return None

    def _goal_of(self, positions: Array | int) -> Array:
        return self._per_position[positions, 0]

    def _view(self, goal: int) -> tuple[Task, StateSpace]:
        return self._goals[goal], self._spaces[self._goals[goal].grounding]

    def _by_goal(self, positions: Array) -> list[tuple[Task, StateSpace, Array]]:
        goals = self._goal_of(positions)
        order = np.argsort(goals, kind="stable")
        groups = np.split(order, np.flatnonzero(np.diff(goals[order])) + 1)
        return [(*self._view(goals[members[0]]), members) for members in groups if len(members)]

    def _number(self, goal: int, state: int) -> int:
        number = self._numbers.get((goal, state))
        if number is None:
            successors = self._view(goal)[1].successors(state)
            number = self._numbers[goal, state] = len(self.moves)
            first = len(self.actions)
            self.moves.append({action: first + offset for offset, action in enumerate(successors)})
            self.actions += successors
            self._per_position = grown(self._per_position, len(self.moves))
            self._per_position[number] = goal, state, first, len(successors)
            self._per_option = grown(self._per_option, len(self.actions))
            self._per_option[first : len(self.actions), 0] = goal
            self._per_option[first : len(self.actions), 1] = list(successors.values())
        return number
