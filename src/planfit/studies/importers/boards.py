"""Tower boards and pegs as logs write them."""

import re
from collections.abc import Iterable, Sequence

from planfit.errors import PlanfitError
from planfit.puzzles.berg import BOARDS, NUMBER_OF
from planfit.puzzles.tower import Board

NOTATIONS = "a board such as 'red green|blue|', 'RG|B|' or '[[1,2],[3],[]]', bottom ball first, or a Berg-Byrd number"

_NO_BALL = {"0", "none", "null", "nan", "empty"}
_COLOURS = {"r": "red", "g": "green", "b": "blue"}
_PEG_NAMES = [("left", "middle", "right"), ("left", "centre", "right"), ("left", "center", "right")]
_PEG_NAMES += [("l", "m", "r"), ("l", "c", "r")]


def read_boards(cells: Iterable[str], pegs: int) -> dict[str, Board]:
    """The board of each cell that holds one. Whether `red` is one ball or three is settled by the cells together."""
    cells = set(cells)
    split = {cell: found for cell in cells if (found := _split(cell.lower(), pegs)) is not None}
    compact = 2 * sum(map(_is_compact, split.values())) > len(split)
    if compact:
        split = {cell: [list("".join(peg)) for peg in board] for cell, board in split.items()}
    balls = {ball for board in split.values() for peg in board for ball in peg} - _NO_BALL
    names = {ball: f"ball{ball}" if ball[0].isdecimal() else ball for ball in balls}
    names |= _COLOURS if balls >= set(_COLOURS) else {}
    return {cell: BOARDS[cell] for cell in cells if cell in BOARDS} | {
        cell: tuple(tuple(names[ball] for ball in peg if ball in balls) for peg in board)
        for cell, board in split.items()
    }


def _split(cell: str, count: int) -> list[list[str]] | None:
    pegs = re.findall(r"\[([^][]*)\]", cell) or re.split(r"[|/]", cell)
    if len(pegs) == count + 2 and not (pegs[0] + pegs[-1]).strip():  # PEBL puts a bar at each end
        pegs = pegs[1:-1]
    return [re.findall(r"[^\W_]+(?:[-_]\d+)?", peg) for peg in pegs] if len(pegs) > 1 else None


def _is_compact(board: list[list[str]]) -> bool:
    letters = "".join(word for peg in board for word in peg if word not in _NO_BALL).replace("0", "")
    return all(len(peg) <= 1 for peg in board) and len(set(letters)) == len(letters)


def board_name(board: Board) -> str:
    """Its Berg-Byrd number, or else the pegs' balls, as in `12-3-0`."""
    number = NUMBER_OF.get(board)
    short = [[ball.removeprefix("ball") or ball for ball in peg] for peg in board]
    joint = "_" if any(len(ball) > 1 for peg in short for ball in peg) else ""
    return number or "-".join(joint.join(peg) or "0" for peg in short)


def read_pegs(cells: Iterable[str], count: int, names: Sequence[str] = ()) -> dict[str, int]:
    """The peg, counted from 0, of each cell that names one. Without `names`, the cells must settle the naming."""
    if names and len(set(names)) != count:
        raise PlanfitError(f"--peg-names has {len(set(names))} different names, but there are {count} pegs.")
    plain = {cell: re.sub(r"^\D*peg[\W_]*|\.0$", "", cell.lower()) for cell in set(cells)}
    namings: list[Sequence[str]] = [[str(first + peg) for peg in range(count)] for first in (1, 0)]
    namings += [list("abcdefghijklmnopqrstuvwxyz"[:count]), *(_PEG_NAMES if count == 3 else [])]
    if names:
        plain, namings = {cell: cell.lower() for cell in plain}, [[name.lower() for name in names]]
    readings = [{cell: naming.index(word) for cell, word in plain.items() if word in naming} for naming in namings]
    best = max(readings, key=len)
    if not best or any(len(other) == len(best) and other != best for other in readings):
        raise PlanfitError(
            f"The log's pegs are {', '.join(sorted(plain)[:10])}, which does not settle which peg is which. "
            "Name them from left to right, as in --peg-names 1,2,3 or --peg-names 0,1,2."
        )
    return best
