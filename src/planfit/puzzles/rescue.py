"""Search-and-rescue mazes as text that a person can type.

    time: 14
    ??#...#
    ?V#.#.#
    .##.#.V
    ...S###

Everything outside the rows is wall. Hidden cells that touch side to side make one room.
"""

import re
from dataclasses import dataclass
from pathlib import Path

from planfit.errors import PlanfitError, TooLargeError
from planfit.files import PathLike, read_text
from planfit.puzzles.grid import Cell, connected

MAX_CELLS = 10_000
MAX_ROOMS = 200
MAX_SECONDS = 3600.0

WALL, OPEN, HIDDEN, VICTIM, START = SYMBOLS = "#.?VS"

_LEGEND = "# for a wall, . for an open cell, ? for a hidden cell, V for a hidden victim and S for the start"
_TIME = re.compile(r"\s*time(?:[ _-]?limit|out)?\s*[:=]\s*(.*)", re.IGNORECASE)
_SECONDS = re.compile(r"(\d+(?:\.\d+|,\d\d?)?)\s*(?:s|secs?|seconds?)?", re.IGNORECASE)


@dataclass(frozen=True)
class RescueMaze:
    """A maze with hidden rooms and victims, from `read_maze`, `parse_maze` or `generate_mazes`."""

    rows: tuple[str, ...]
    time_limit: float
    """In seconds."""
    start: Cell
    floor: frozenset[Cell]
    """The open and hidden cells that can be reached."""
    rooms: tuple[tuple[Cell, ...], ...]
    """In reading order, as their cells are."""
    victims: tuple[Cell, ...]

    def text(self) -> str:
        """The maze with its time limit, as `parse_maze` reads it."""
        return "\n".join([f"time: {self.time_limit:g}", *self.rows, ""])


def read_maze(path: PathLike) -> RescueMaze:
    """Read a rescue maze.

    Args:
        path: A file with text for `parse_maze`.

    Returns:
        The maze.
    """
    return parse_maze(read_text(path), str(Path(path)))


def parse_maze(text: str, source: str = "maze") -> RescueMaze:
    """A rescue maze from its text. Without a `time:` line, the limit is twice the width, in seconds.

    Args:
        text: Rows in which # is a wall, . an open cell, ? a hidden cell, V a hidden victim and S the start. `;` starts
            a comment.
        source: What messages call it.

    Returns:
        The maze.
    """
    lines = {number: line.split(";")[0].rstrip() for number, line in enumerate(text.split("\n"), start=1)}
    limit = read_time_limit(lines, source)
    drawn = [(number, line) for number, line in lines.items() if line and not _TIME.match(line)]
    if not drawn:
        raise PlanfitError(f"{source} holds no maze. Draw one with {_LEGEND}.")
    rows = [line.lstrip() for _, line in drawn]
    if sum(map(len, rows)) > MAX_CELLS:
        raise TooLargeError(f"{source} has more than the limit of {MAX_CELLS:,} cells. Make the maze smaller.")

    def place(cell: Cell) -> str:
        number, line = drawn[cell[0] - 1]
        return f"line {number}, column {cell[1] + len(line) - len(rows[cell[0] - 1])}"

    def error(cell: Cell, message: str) -> PlanfitError:
        return PlanfitError(f"{source}, {place(cell)}: {message}")

    signs = {(r, c): sign.upper() for r, row in enumerate(rows, start=1) for c, sign in enumerate(row, start=1)}
    for cell, sign in signs.items():
        if sign not in set(SYMBOLS):
            typed = rows[cell[0] - 1][cell[1] - 1]
            raise error(cell, f"unknown symbol {typed!r}. Use {_LEGEND}. A comment begins with ';'.")
    widths = [len(row) for row in rows]
    width = max(dict.fromkeys(widths), key=widths.count)
    for number, found in enumerate(widths, start=1):
        if found != width:
            raise error(
                (number, min(found, width) + 1),
                f"this row has {found} cells, but others have {width}. Make all rows the same length.",
            )
    starts = [cell for cell, sign in signs.items() if sign == START]
    if not starts:
        raise error((1, 1), "the maze that begins here has no start. Mark one open cell with S.")
    if len(starts) > 1:
        raise error(starts[1], f"this is a second start; the first is at {place(starts[0])}. Keep one S.")
    floor = connected(starts[0], {cell for cell, sign in signs.items() if sign != WALL})
    hidden = {cell for cell, sign in signs.items() if sign in (HIDDEN, VICTIM)}
    rooms = []
    while hidden:
        room = sorted(connected(min(hidden), hidden))
        hidden.difference_update(room)
        rooms.append(tuple(room))
        if len(rooms) > MAX_ROOMS:
            raise TooLargeError(f"{source} has more than the limit of {MAX_ROOMS} rooms. Join or remove some.")
        if room[0] not in floor:
            raise error(room[0], "this room cannot be reached from the start. Open a way to it, or wall it up.")
        if len(inside := [cell for cell in room if signs[cell] == VICTIM]) > 1:
            raise error(
                inside[1], f"this is a second victim in one room; the first is at {place(inside[0])}. Make one a ?."
            )
    victims = tuple(cell for cell, sign in signs.items() if sign == VICTIM)
    if not victims:
        raise error((1, 1), "the maze that begins here has no victim. Mark one hidden cell with V.")
    limit = min(2.0 * width, MAX_SECONDS) if limit is None else limit
    return RescueMaze(tuple(row.upper() for row in rows), limit, starts[0], frozenset(floor), tuple(rooms), victims)


def read_time_limit(lines: dict[int, str], source: str) -> float | None:
    """The seconds on the one `time:` line among these numbered lines, if there is one."""
    limit = None
    for number, line in lines.items():
        if found := _TIME.match(line):
            where = f"{source}, line {number}, column {found.start(1) + 1}"
            if limit is not None:
                raise PlanfitError(f"{where}: this is a second time limit. Keep one, and one maze in a file.")
            seconds = _SECONDS.fullmatch(found[1].strip())
            if not seconds or (limit := float(seconds[1].replace(",", "."))) > MAX_SECONDS:
                raise PlanfitError(
                    f"{where}: the time limit is '{found[1][:40]}'. Give seconds from 0 to {MAX_SECONDS:g}, "
                    "as in 'time: 20'."
                )
    return limit


def centre(room: tuple[Cell, ...]) -> Cell:
    """The room's cell nearest to its centroid, which may itself be a wall; the first in reading order if tied."""
    size, rows, columns = len(room), sum(cell[0] for cell in room), sum(cell[1] for cell in room)
    return min(room, key=lambda cell: (size * cell[0] - rows) ** 2 + (size * cell[1] - columns) ** 2)
