"""A step as a ground action, or as a pattern that one legal action matches, such as `(slide {car} ? {to})`."""

import re
from collections.abc import Iterable
from functools import cache, cached_property

from planfit.environments.pddl import TaskSet
from planfit.errors import PlanfitError
from planfit.pddl.task import ground_name
from planfit.studies.replay import listed_actions
from planfit.values import MISSING
from planfit.wording import column_name

_FIELD = re.compile(r"\{([^{}]*)\}")
_WILDCARDS = {"?": r" \S+", "*": r"(?: \S+)*"}
_NO_WILDCARDS = str.maketrans("?*", "？＊")  # noqa: RUF001


def pattern_columns(pattern: str) -> list[str]:
    columns = [column_name(field) for field in _FIELD.findall(pattern)]
    if not columns or not all(columns) or re.search("[{}]", _FIELD.sub("", pattern)):
        raise PlanfitError(
            f"`pattern` is '{pattern}'. Write an action with columns in braces, ? for any one word and * for any "
            'number of words, as in `pattern="(slide {car} ? {to})"`.'
        )
    return columns


class PatternMoves:
    """Reads the cells of the pattern's columns, in their order."""

    def __init__(self, tasks: TaskSet, pattern: str, allow_blocked: bool) -> None:
        self.tasks, self._pattern, self._allow_blocked = tasks, pattern, allow_blocked
        self._filled = cache(self._fill)

    def __call__(self, _task: str, position: int, cells: tuple[str, ...]) -> str | None:
        wanted = self._filled(cells)[0]
        legal = list(self.tasks.positions.moves[position])
        found = self._matching(cells, legal)
        if len(found) > 1:
            raise PlanfitError(
                f"{wanted} matches {len(found)} legal actions: {listed_actions(found)}. Add a column to `pattern`."
            )
        if not found and not self._allow_blocked:
            raise PlanfitError(
                f"{wanted} matches no legal action. Legal there: {listed_actions(legal)}. If the log has inputs that "
                "move nothing, pass `allow_blocked=True`."
            )
        return found[0] if found else None

    def puts_back(self, _task: str, _position: int, _cells: tuple[str, ...]) -> bool:
        """Only pegs have put-backs."""
        return False

    def is_step(self, cells: tuple[str, ...] | None) -> bool:
        """Whether these cells match an action in any state of any task."""
        groundings = {task.grounding for task in self.tasks.positions.tasks.values()}
        return cells is not None and any(self._matching(cells, grounding.actions) for grounding in groundings)

    def strange_cell(self, cells: tuple[str, ...] | None) -> str:
        """The first cell, if any, that names something which the domain and its problems never mention."""
        for cell in cells or ():
            words = ground_name(cell)[1:-1].split()
            # A whole action may lead into a wall, which is no object, so there the verb alone must be known.
            if cell.lower() not in MISSING and words and words[0] not in self._words and not self.is_step(cells):
                return cell
        return ""

    @cached_property
    def _words(self) -> set[str]:
        sources = [self.tasks.domain, *self.tasks.problems.values()]
        return {word for source in sources for word in re.findall(r"[^\s()]+", re.sub(";.*", "", source.text.lower()))}

    def _matching(self, cells: tuple[str, ...], actions: Iterable[str]) -> list[str]:
        matcher = self._filled(cells)[1]
        return [action for action in actions if matcher.fullmatch(f" {action[1:-1]}")]

    def _fill(self, cells: tuple[str, ...]) -> tuple[str, re.Pattern]:
        remaining = iter(cells)
        wanted = ground_name(_FIELD.sub(lambda _: next(remaining).translate(_NO_WILDCARDS), self._pattern))
        return wanted, re.compile("".join(_WILDCARDS.get(word, f" {re.escape(word)}") for word in wanted[1:-1].split()))
