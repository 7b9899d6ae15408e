"""The puzzles that planfit knows by sight. To add one, write its file and give it a line here."""

from planfit.pddl.syntax import Source
from planfit.pddl.task import Task
from planfit.puzzles.hanoi import Hanoi
from planfit.puzzles.sokoban_view import SokobanView
from planfit.puzzles.tower import Tower
from planfit.puzzles.view import Puzzle, TaskView

PUZZLES: dict[str, type[Puzzle]] = {
    "london": Tower,
    "hanoi": Hanoi,
    "sokoban": SokobanView,
}


def view_of(problem: Source, task: Task) -> TaskView:
    """The view of the first puzzle that knows the task, or else the plain one."""
    views = (puzzle.view_of(problem, task) for puzzle in PUZZLES.values())
    return next(filter(None, views), None) or TaskView(problem)
