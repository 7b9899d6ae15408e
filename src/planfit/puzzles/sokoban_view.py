"""A Sokoban task as a board of squares."""

from collections.abc import Iterable
from contextlib import suppress
from typing import ClassVar

from planfit.errors import PlanfitError
from planfit.pddl.syntax import Source
from planfit.pddl.task import Task
from planfit.puzzles.squares import Grid, grid_drawing
from planfit.puzzles.view import Drawing, Puzzle, TaskView, goal_parts
lazy from planfit.search.sight import arguments_of

_BOX, _TARGET, _BOX_ON_TARGET = "$o*"


class SokobanView(TaskView, Puzzle):
    squares: ClassVar = {
        _BOX: ("#e69f00", "box", "□"),
        _TARGET: ("#a6d4f2", "target", "○"),
        _BOX_ON_TARGET: ("#6fd08c", "box on a target", "✓"),
    }

    def __init__(self, problem: Source, task: Task) -> None:
        self.goal = "Push a box onto every target."
        facts = task.grounding.static_facts
        self._targets, self._stuck = _cells("box-at", goal_parts(problem)), _cells("box-at", facts)
        floor = {cell for words in arguments_of("leads", facts) for cell in words[1:]}
        self._grid = Grid(task.name, floor | self._targets | self._stuck | _cells("player-at", task.grounding.atoms))

    @classmethod
    def view_of(cls, problem: Source, task: Task) -> TaskView | None:
        if (
            {atom[1:-1].split()[0] for atom in task.grounding.atoms} - {"box-at", "clear"} == {"player-at"}
            and all(part.startswith("(box-at ") for part in goal_parts(problem))
            and arguments_of("leads", task.grounding.static_facts)
        ):
            with suppress(PlanfitError):  # cells that are not named by row and column
                return cls(problem, task)
        return None

    def draw(self, atoms: frozenset[str]) -> Drawing:
        boxes = _cells("box-at", atoms) | self._stuck
        signs = dict.fromkeys(self._targets, _TARGET) | dict.fromkeys(boxes, _BOX)
        squares = self._grid.filled(signs | dict.fromkeys(boxes & self._targets, _BOX_ON_TARGET))
        return grid_drawing(squares, [self._grid.position[cell] for cell in _cells("player-at", atoms)])

    def label(self, action: str) -> str:
        return " ".join(action[1:-1].split()[:2])


def _cells(predicate: str, atoms: Iterable[str]) -> set[str]:
    return {cell for words in arguments_of(predicate, atoms) for cell in words}
