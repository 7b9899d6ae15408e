"""Whole ball moves between a tower's boards, taken from the grounded PDDL.

The rules cannot tell balls apart. So balls are renamed in their order on the goal board, and one search from each
shape of goal serves every task: 21 searches for the six million tasks of five discs.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from itertools import chain

import numpy as np

from planfit.arrays import Array
from planfit.errors import TooLargeError
from planfit.pddl.ground import ground_tasks
from planfit.pddl.syntax import Source
from planfit.pddl.task import Task
from planfit.puzzles.pegs import PegBoard
from planfit.puzzles.tower import Tower
from planfit.search.graph_cache import GraphCache
from planfit.search.limits import DEFAULT_LIMITS, Limits
from planfit.search.optimal_paths import OptimalPaths
from planfit.search.packing import Packing

Pair = tuple[PegBoard, PegBoard]
"""A start and a goal."""

MEASURES = ("min_moves", "optimal_paths", "move_choices", "search_depth", "counter_intuitive_moves")


def balls_of(board: PegBoard) -> list[str]:
    return list(chain(*board))


def recoloured(board: PegBoard, colour_of: Mapping[str, str]) -> PegBoard:
    return tuple([tuple([colour_of[ball] for ball in peg]) for peg in board])


def colourless(start: PegBoard, goal: PegBoard) -> Pair:
    """The same for all tasks that differ only in their colours."""
    names, plain_goal = _plain(goal)
    return recoloured(start, names), plain_goal


def _plain(goal: PegBoard) -> tuple[dict[str, str], PegBoard]:
    names = {ball: f"b{number}" for number, ball in enumerate(balls_of(goal))}
    return names, recoloured(goal, names)


class TowerGraph:
    """Every move can be undone, so the boards that can reach a goal are those that can be reached from it."""

    def __init__(self, tower: Tower, pairs: Sequence[Pair], limits: Limits = DEFAULT_LIMITS) -> None:
        self._tower = Tower(tower.heights, whole_moves=True)
        self._graphs = GraphCache(limits)
        self._count = len(pairs)
        self._starts: dict[PegBoard, dict[int, PegBoard]] = defaultdict(dict)
        plain = cache(_plain)
        for row, (start, goal) in enumerate(pairs):
            names, plain_goal = plain(goal)
            self._starts[plain_goal][row] = recoloured(start, names)
        self._refusals: dict[PegBoard, str] = {}
        for goal in self._starts:
            try:  # with many balls even grounding is slow, so count their orders first
                limits.check(math.factorial(len(balls_of(goal))), 0)
            except TooLargeError as error:
                self._refusals[goal] = str(error)
        goals = [goal for goal in self._starts if goal not in self._refusals]
        texts = self._tower.problems({f"goal{number}": (goal, goal) for number, goal in enumerate(goals)})
        problems = {name: Source(name, text) for name, text in texts.items()}
        tasks = ground_tasks(Source("tower", self._tower.domain()), problems)
        self._tasks = dict(zip(goals, tasks.values(), strict=True))
        self._packed = cache(self._pack)
        self._atom_numbers = cache(lambda grounding: {atom: number for number, atom in enumerate(grounding.atoms)})

    def measures(self) -> tuple[Array, dict[int, str]]:
        """A row of `MEASURES` for each pair, NaN without a solution; and why each that is too large was refused."""
        table = np.full((self._count, len(MEASURES)), np.nan)
        for goal, task in self._tasks.items():
            try:
                rows, states = self._solvable(goal)
            except TooLargeError as error:
                self._refusals[goal] = str(error)
                continue
            paths = OptimalPaths(self._graphs.graph(task), task.goal, states)
            table[rows, :3] = paths.measures()[:, [0, 2, 3]]
            table[rows, 3:] = paths.at_starts(_detours(task, paths), 2)
        return table, {row: cause for goal, cause in self._refusals.items() for row in self._starts[goal]}

    def solutions(self) -> dict[int, list[tuple[int, ...]]]:
        """One shortest solution of each pair that has one within the limits, as the pegs of each move, from 0."""
        found = {}
        for goal, task in self._tasks.items():
            with suppress(TooLargeError):
                graph = self._graphs.graph(task)
                distances = graph.distances(task.goal)
                for row, state in zip(*self._solvable(goal), strict=True):
                    found[int(row)] = [self._tower.pegs_of(move) for move in graph.plan(distances, state) or ()]
        return found

    def _solvable(self, goal: PegBoard) -> tuple[Array, Array]:
        """The rows of the pairs that can reach this goal, and their starts' numbers in its graph."""
        task = self._tasks[goal]
        space = self._graphs.graph(task).space
        packed = {row: self._packed(space.packing, start) for row, start in self._starts[goal].items()}
        rows = np.array([row for row, state in packed.items() if state is not None], np.int64)
        states = space.numbers(np.array([packed[row] for row in rows], np.int64).reshape(-1, space.packing.words))
        return rows[states >= 0], states[states >= 0]

    def _pack(self, packing: Packing, board: PegBoard) -> Array | None:
        """The state of a board, or None if it needs an atom that no moves make true."""
        atoms = []
        for peg, stack in enumerate(board):
            places = self._tower.places(peg)
            atoms += [f"(at {ball} {place})" for ball, place in zip(stack, places, strict=False)]
            atoms.append(f"(next {places[len(stack)]})")
        numbers = self._atom_numbers(packing.grounding)
        return packing.pack(numbers[atom] for atom in atoms) if all(atom in numbers for atom in atoms) else None


def _detours(task: Task, paths: OptimalPaths) -> Iterator[Array]:
    """For each layer, the least search depth and the fewest counter-intuitive moves over the optimal paths."""
    wanted = {task.grounding.atoms[atom] for atom in task.goal.true}
    moves = [action.split()[1:3] for action in task.grounding.actions]
    ball = np.array([int(name[1:]) for name, _ in moves], np.int64)
    leaves_goal_place = np.array([f"(at {name} {place})" in wanted for name, place in moves], bool)
    depth = removals = np.zeros(len(paths.layers[0].states))
    stays = np.ones((len(depth), len(wanted)), bool)  # whether some optimal path from here never moves the ball
    yield np.column_stack((depth, removals))
    for layer in paths.layers[1:]:
        moved = np.arange(len(layer.actions)), ball[layer.actions]
        stays = stays[layer.targets]
        depth = np.minimum.reduceat(np.where(stays[moved], 0, depth[layer.targets] + 1), layer.first_edge)
        removals = np.minimum.reduceat(removals[layer.targets] + leaves_goal_place[layer.actions], layer.first_edge)
        stays[moved] = False
        stays = np.logical_or.reduceat(stays, layer.first_edge)
        yield np.column_stack((depth, removals))
