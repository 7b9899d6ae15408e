"""Tower boards and pegs as logs write them."""

import re
from collections.abc import Iterable, Sequence

from planfit.errors import PlanfitError
from planfit.puzzles.berg import BOARDS, NUMBER_OF
from planfit.puzzles.pegs import PegBoard, PegPuzzle

NOTATIONS = "a board such as 'red green|blue|', 'RG|B|' or '[[1,2],[3],[]]', bottom ball first, or a Berg-Byrd number"

_PEG_NAMES = [("left", "middle", "right"), ("left", "centre", "right"), ("left", "center", "right")]
_PEG_NAMES += [("l", "m", "r"), ("l", "c", "r")]


def read_boards(puzzle: PegPuzzle, cells: Iterable[str], top_first: bool = False) -> dict[str, PegBoard]:
    """The board of each cell that holds one, in the puzzle's notations or as a Berg-Byrd number."""
    cells = set(cells)
    return {cell: BOARDS[cell] for cell in cells & BOARDS.keys()} | puzzle.read_boards(cells, top_first)


def board_name(board: PegBoard) -> str:
    """Its Berg-Byrd number, or else the pegs' balls, as in `12-3-0`."""
    number = NUMBER_OF.get(board)
    short = [[re.sub(r"^(ball|disc)(?=\d)", "", ball) for ball in peg] for peg in board]
    joint = "_" if any(len(ball) > 1 for peg in short for ball in peg) else ""
    return number or "-".join(joint.join(peg) or "0" for peg in short)


def read_pegs(cells: Iterable[str], count: int, names: Sequence[str] = ()) -> dict[str, int]:
    """The peg, counted from 0, of each cell that names one. Without `names`, the cells must settle the naming."""
    if names and len(set(names)) != count:
        raise PlanfitError(f"`peg_names` has {len(set(names))} different names, but there are {count} pegs.")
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
            "Name them from left to right, as in `peg_names=('1', '2', '3')` or `peg_names=('0', '1', '2')`."
        )
    return best
