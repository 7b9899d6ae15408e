"""Sokoban as STRIPS, from the usual text levels.

A cell is (row, column), counted from 1 at the top left of the level, and is the object `r2c5` in PDDL.
Boxes have no names, so boards that differ only in which box is where are one state.
"""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

lazy from tarski import fstrips
lazy from tarski.fstrips import AddEffect, DelEffect
lazy from tarski.syntax import land

from planfit.errors import PlanfitError
from planfit.files import PathLike, read_text
from planfit.pddl.write import domain_text, problem_text
from planfit.puzzles.grid import DIRECTIONS, Cell, beside, cell_name

_COMMENT = """Sokoban. The player walks to a neighbouring cell, or pushes one box ahead into a clear cell.
(clear ?cell) means that no box is there. Walls are simply not cells."""
_SIGNS = "#@+$*. -_"
_LEGEND = "# wall, @ player, + player on target, $ box, * box on target, . target, and space, - or _ for floor"
_TITLE = re.compile(r"\s*title\s*:(.*)", re.IGNORECASE)
_COMMENT_LINE = re.compile(r"\s*;+(.*)")


@dataclass(frozen=True)
class Level:
    rows: tuple[str, ...]
    floor: frozenset[Cell]
    """The cells that the player could reach if there were no boxes."""
    player: Cell
    boxes: frozenset[Cell]
    targets: frozenset[Cell]


def read_levels(path: PathLike) -> dict[str, Level]:
    """The levels of a text file, each named by its `Title:` line, else by a `; name` line, else by its number.

    Args:
        path: A file of Sokoban levels in the usual signs.

    Returns:
        The levels by name, for `sokoban_problems`.
    """
    lines = list(enumerate(read_text(path).split("\n"), start=1))
    runs = [list(run) for _, run in groupby([(0, ""), *lines, (0, "")], lambda line: _is_board_row(line[1]))]
    boards, gaps = runs[1::2], [[text for _, text in run] for run in runs[::2]]
    if not boards:
        raise PlanfitError(f"{path} holds no Sokoban level. Draw one with {_LEGEND}.")
    levels: dict[str, Level] = {}
    for number, (board, title) in enumerate(zip(boards, _titles(gaps), strict=True), start=1):
        first_line = board[0][0]
        plain = unicodedata.normalize("NFKD", title.lower()).encode("ascii", "ignore").decode()
        name = "-".join(re.findall(r"[a-z0-9_]+", plain))[:60] or f"level-{number}"
        if name in levels:
            raise PlanfitError(f"{path}, line {first_line}: a second level is named '{name}'. Rename one.")
        levels[name] = parse_level([text for _, text in board], str(path), first_line)
    return levels


def _is_board_row(line: str) -> bool:
    """Whether a line has a wall and is mostly signs, so that a mistyped row is reported instead of skipped."""
    marks = "".join(line.split())
    return "#" in marks and marks[0] != ";" and 2 * sum(mark in _SIGNS for mark in marks) > len(marks)


def _titles(gaps: list[list[str]]) -> list[str]:
    """Each board's title, from the text between boards. Some collections put it above the board, and some below."""
    readings = []
    for pattern in (_TITLE, _COMMENT_LINE):
        found = [[match[1] for line in gap if (match := pattern.match(line)) and match[1].strip()] for gap in gaps]
        above = [titles[-1] if titles else "" for titles in found[:-1]]
        below = [titles[0] if titles else "" for titles in found[1:]]
        readings += [below, above] if pattern is _TITLE else [above, below]
    return min(readings, key=lambda titles: titles.count(""))


def parse_level(rows: Sequence[str], source: str = "level", first_line: int = 1) -> Level:
    """One level from its rows of text. Errors name `source`, and count lines from `first_line`."""

    def error(cell: Cell, message: str) -> PlanfitError:
        return PlanfitError(f"{source}, line {first_line + cell[0] - 1}, column {cell[1]}: {message}")

    rows = [row.rstrip() for row in rows]
    signs = {(r, c): sign for r, row in enumerate(rows, start=1) for c, sign in enumerate(row, start=1)}
    for cell, sign in signs.items():
        if sign not in _SIGNS:
            raise error(cell, f"unknown sign {sign!r}. Use {_LEGEND}.")
    players, boxes, targets = ([cell for cell in signs if signs[cell] in kind] for kind in ("@+", "$*", ".+*"))
    if len(players) != 1:
        raise error(players[1] if players else (1, 1), f"this level has {len(players)} players. Give it one @ or +.")
    if not targets:
        raise error((1, 1), "this level has no target. Mark one with a full stop.")
    if len(boxes) < len(targets):
        raise error((1, 1), f"this level has fewer boxes ({len(boxes)}) than targets ({len(targets)}). Add a box.")
    floor, frontier = set(players), list(players)
    for cell in frontier:
        for other in beside(cell):
            if other not in signs:
                raise error(cell, "the player can walk out of the level here. Close the wall with #.")
            if signs[other] != "#" and other not in floor:
                floor.add(other)
                frontier.append(other)
    return Level(tuple(rows), frozenset(floor), players[0], frozenset(boxes), frozenset(targets))


def sokoban_domain() -> str:
    """The PDDL domain of Sokoban.

    Returns:
        The domain's text.
    """
    arguments = {"player-at": "cell", "box-at": "cell", "clear": "cell", "leads": "direction from to"}
    return domain_text(_rules(), _COMMENT, arguments=arguments)


def sokoban_problems(levels: Mapping[str, Level]) -> dict[str, str]:
    """A problem for each level. The goal is a box on every target, so spare boxes may end anywhere.

    Args:
        levels: From `read_levels`.

    Returns:
        Each problem's PDDL, by name.
    """
    return {name: _problem(name, level) for name, level in levels.items()}


def _problem(name: str, level: Level) -> str:
    problem = _rules()
    problem.name = f"sokoban-{name}"
    language = problem.language
    player_at, box_at, clear, leads = language.get("player-at", "box-at", "clear", "leads")
    directions = {direction: language.constant(direction, "direction") for direction in DIRECTIONS}
    # A walled-off target stays, since it decides whether the level can be solved.
    cells = {cell: language.constant(cell_name(cell), "cell") for cell in sorted(level.floor | level.targets)}
    problem.init.add(player_at, cells[level.player])
    for cell in cells:
        problem.init.add(box_at if cell in level.boxes else clear, cells[cell])
        for direction, other in zip(DIRECTIONS, beside(cell), strict=True):
            if other in level.floor:
                problem.init.add(leads, directions[direction], cells[cell], cells[other])
    wanted = [box_at(cells[cell]) for cell in sorted(level.targets)]
    problem.goal = land(*wanted, flat=True) if len(wanted) > 1 else wanted[0]
    return problem_text(problem, "\n".join(level.rows))


def _rules() -> Any:
    language = fstrips.language("sokoban", theories=[])
    cell_type, direction_type = language.sort("cell"), language.sort("direction")
    player_at, box_at, clear = (language.predicate(name, cell_type) for name in ("player-at", "box-at", "clear"))
    leads = language.predicate("leads", direction_type, cell_type, cell_type)
    direction = language.variable("direction", direction_type)
    here, to, beyond = (language.variable(name, cell_type) for name in ("from", "to", "beyond"))

    problem = fstrips.create_fstrips_problem(language, domain_name="sokoban")
    problem.action(
        "move",
        [direction, here, to],
        precondition=land(player_at(here), clear(to), leads(direction, here, to), flat=True),
        effects=[AddEffect(player_at(to)), DelEffect(player_at(here))],
    )
    before, after = [player_at(here), box_at(to), clear(beyond)], [player_at(to), box_at(beyond), clear(to)]
    problem.action(
        "push",
        [direction, here, to, beyond],
        precondition=land(*before, leads(direction, here, to), leads(direction, to, beyond), flat=True),
        effects=[*map(AddEffect, after), *map(DelEffect, before)],
    )
    return problem
