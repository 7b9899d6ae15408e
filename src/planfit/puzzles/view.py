"""How the report and the scores see a task. A puzzle's own view knows its boards; any other task has its atoms."""

from typing import Any, ClassVar

from planfit.pddl.syntax import Source, head, spell
from planfit.pddl.task import Task

Drawing = dict[str, Any]
"""One of `svg` with its `text`, `grid` with a `path`, `atoms`, or `wanted`. The key tells the page how to show it."""


class Puzzle:
    """What a line of the registry names."""

    squares: ClassVar[dict[str, tuple[str, str, str]]] = {}
    """For each sign that it adds to a `grid`: the colour, the meaning and a glyph."""

    @classmethod
    def view_of(cls, problem: Source, task: Task) -> TaskView | None:
        """None if the task is not of this puzzle."""
        raise NotImplementedError


class TaskView:
    steps_per_move = 1
    """2 where a move is a `pick-up` and a `put-down`."""

    def __init__(self, problem: Source) -> None:
        self.goal: Drawing | str = {"wanted": goal_parts(problem)}

    def draw(self, atoms: frozenset[str]) -> Drawing:
        return {"atoms": sorted(atoms)}

    def label(self, action: str) -> str:
        return action


def goal_parts(problem: Source) -> list[str]:
    goal = next(part[1] for part in problem.parse() if head(part) == ":goal")
    return [spell(part) for part in (goal[1:] if head(goal) == "and" else [goal])]
