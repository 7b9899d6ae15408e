"""Search-and-rescue mazes as text that a person can type.

    time: 14
    ??#...#
    ?V#.#.#
    .##.#.V
    ...S###

Everything outside the rows is wall. Hidden cells that touch side to side make one room. `D` is a door, and `C` a
critical victim, who is worth as many ordinary ones as a line such as `worth: 3` says.
"""

import re
from dataclasses import dataclass
from pathlib import Path

from planfit.errors import PlanfitError, TooLargeError
from planfit.files import PathLike, read_text
from planfit.puzzles.grid import Cell, Sightlines, connected

MAX_CELLS = 10_000
MAX_ROOMS = 200
MAX_SECONDS = 3600.0
MAX_WORTH = 1000

WALL, OPEN, HIDDEN, VICTIM, START, DOOR, CRITICAL = SYMBOLS = "#.?VSDC"

_LEGEND = (
    "# for a wall, . for an open cell, ? for a hidden cell, V for a hidden victim and S for the start; "
    "or D for a door and C for a critical victim"
)
_WORTH = re.compile(r"\s*worth\s*[:=]\s*(.*)", re.IGNORECASE)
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
    critical_worth: int | None = None
    """How many ordinary victims a critical one is worth, if the maze has any."""

    def text(self) -> str:
        """The maze with its time limit, as `parse_maze` reads it."""
        worth = [] if self.critical_worth is None else [f"worth: {self.critical_worth}"]
        return "\n".join([f"time: {self.time_limit:g}", *worth, *self.rows, ""])

    def marked(self, sign: str) -> list[Cell]:
        """The floor cells that have this sign."""
        return [(row, column) for row, column in sorted(self.floor) if self.rows[row - 1][column - 1] == sign]

    def lookouts(self) -> list[list[Cell]]:
        """For each room, the cells that see it."""
        sightlines = Sightlines(self.floor, set(self.marked(DOOR)))
        return [sightlines.seeing(room) for room in self.rooms]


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
        text: Rows in which # is a wall, . an open cell, ? a hidden cell, V a hidden victim, S the start, D a door
            and C a critical victim. `;` starts a comment.
        source: What messages call it.

    Returns:
        The maze.
    """
    lines = {number: line.split(";")[0].rstrip() for number, line in enumerate(text.split("\n"), start=1)}
    limit = read_time_limit(lines, source)
    drawn = [(number, line) for number, line in lines.items() if line and not (_TIME.match(line) or _WORTH.match(line))]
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
    hidden = {cell for cell, sign in signs.items() if sign in (HIDDEN, VICTIM, CRITICAL)}
    rooms = []
    while hidden:
        room = sorted(connected(min(hidden), hidden))
        hidden.difference_update(room)
        rooms.append(tuple(room))
        if len(rooms) > MAX_ROOMS:
            raise TooLargeError(f"{source} has more than the limit of {MAX_ROOMS} rooms. Join or remove some.")
        if room[0] not in floor:
            raise error(room[0], "this room cannot be reached from the start. Open a way to it, or wall it up.")
    victims = tuple(cell for cell, sign in signs.items() if sign in (VICTIM, CRITICAL))
    if not victims:
        raise error((1, 1), "the maze that begins here has no victim. Mark one hidden cell with V.")
    limit = min(2.0 * width, MAX_SECONDS) if limit is None else limit
    worth, critical = _read_worth(lines, source), [cell for cell in victims if signs[cell] == CRITICAL]
    if critical and worth is None:
        raise error(critical[0], "this critical victim has no worth. Add a line such as 'worth: 3'.")
    drawing = tuple(row.upper() for row in rows)
    return RescueMaze(drawing, limit, starts[0], frozenset(floor), tuple(rooms), victims, worth if critical else None)


def _read_worth(lines: dict[int, str], source: str) -> int | None:
    worth = None
    for number, line in lines.items():
        if found := _WORTH.match(line):
            if worth is not None or not re.fullmatch("[0-9]{1,9}", found[1]) or not 1 <= int(found[1]) <= MAX_WORTH:
                raise PlanfitError(
                    f"{source}, line {number}: give one worth, a whole number from 1 to {MAX_WORTH:,}: 'worth: 3'."
                )
            worth = int(found[1])
    return worth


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
