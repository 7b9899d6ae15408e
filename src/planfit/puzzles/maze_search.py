"""The Maze Search Task of Kryven, Yu, Kleiman-Weiner and Tenenbaum: find the exit, which lies under a hidden cell.

A maze file has the width, the height, and then rows of digits: 0 hidden, 2 the exit, 3 wall, 5 start, 6 open.
"""

import re
from dataclasses import dataclass
from functools import cache

from planfit.errors import PlanfitError, TooLargeError
from planfit.pddl.write import domain_text
from planfit.puzzles.grid import Cell, Sightlines, adjacency, cell_name, connected
from planfit.puzzles.rescue import MAX_CELLS
from planfit.puzzles.schemas import Fact, problem_of, rules_of

_HIDDEN, _EXIT, _WALL, _START, _OPEN = _DIGITS = "02356"
_COMMENT = """The Maze Search Task. The goal is to stand on the exit, which lies under one of the hidden cells.
No action reads (hidden ?cell) or (sees ?from ?to): they say what a person has seen after walking a path."""
_PREDICATES = {"at": "cell", "adjacent": "direction from to", "hidden": "cell", "sees": "from to"}
_ACTIONS = {"move": ("direction, from, to", "at from, adjacent direction from to", "at to", "at from")}


@dataclass(frozen=True)
class SearchMaze:
    start: Cell
    exit: Cell
    floor: frozenset[Cell]
    hidden: frozenset[Cell]


def parse_search_maze(text: str, source: str) -> SearchMaze:
    """Read a maze of the Maze Search Task.

    Args:
        text: The width, the height, and then rows of digits: 0 hidden, 2 the exit, 3 wall, 5 start, 6 open.
        source: What messages call it.

    Returns:
        The maze, for `search_problem`.
    """
    lines = [(number, line.strip()) for number, line in enumerate(text.split("\n"), start=1) if line.strip()]
    if len(lines) < 3 or not all(line.isdecimal() and len(line) < 9 for _, line in lines[:2]):
        raise PlanfitError(f"{source} is not a maze. It needs the width, the height, and then rows of digits.")
    width, height = int(lines[0][1]), int(lines[1][1])
    if width * height > MAX_CELLS:
        raise TooLargeError(f"{source} has more than the limit of {MAX_CELLS:,} cells. Make the maze smaller.")
    if len(lines) - 2 != height:
        raise PlanfitError(f"{source} has {len(lines) - 2} rows, but line {lines[1][0]} says {height}. Correct one.")
    digits: dict[Cell, str] = {}
    for row, (number, line) in enumerate(lines[2:], start=1):
        if len(line) != width or not re.fullmatch(f"[{_DIGITS}]*", line):
            raise PlanfitError(
                f"{source}, line {number}: a row needs {width} digits: 0 hidden, 2 exit, 3 wall, 5 start or 6 open."
            )
        digits |= {(row, column): digit for column, digit in enumerate(line, start=1) if digit != _WALL}
    starts, exits = ([cell for cell, digit in digits.items() if digit == wanted] for wanted in (_START, _EXIT))
    if len(starts) != 1 or len(exits) != 1 or exits[0] not in connected(starts[0], digits):
        raise PlanfitError(f"{source} needs one start (5), and one exit (2) that can be reached from it.")
    hidden = frozenset(cell for cell, digit in digits.items() if digit in (_HIDDEN, _EXIT))
    return SearchMaze(starts[0], exits[0], frozenset(digits), hidden)


@cache
def search_domain() -> str:
    """The PDDL domain of the Maze Search Task.

    Returns:
        The domain's text.
    """
    return domain_text(rules_of("maze-search", _PREDICATES, _ACTIONS), _COMMENT, arguments=_PREDICATES)


def search_problem(name: str, maze: SearchMaze) -> str:
    """Write a maze of the Maze Search Task as a problem of `search_domain`.

    Args:
        name: The task's name.
        maze: From `parse_search_maze`.

    Returns:
        The PDDL.
    """
    facts: list[Fact] = [("at", cell_name(maze.start)), *adjacency(maze.floor)]
    sightlines = Sightlines(maze.floor)
    for cell in sorted(maze.hidden):
        facts += [
            ("hidden", cell_name(cell)),
            *(("sees", cell_name(c), cell_name(cell)) for c in sightlines.seeing([cell])),
        ]
    title = "-".join(["search", *re.findall(r"[a-z0-9_]+", name.lower())])
    return problem_of(rules_of("maze-search", _PREDICATES, _ACTIONS), title, facts, [("at", cell_name(maze.exit))])
