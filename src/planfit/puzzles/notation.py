"""Boards of pegs as logs write them: `red green|blue|`, `RG|B|`, `|12|3||`, `[[1,2,0],[3,0],[0]]` or `1,2,0,3,0,0`."""

import re
from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise

from planfit.puzzles.pegs import PegBoard

_NO_PIECE = {"0", "none", "null", "nan", "empty"}
_WORD = re.compile(r"[^\W_]+(?:[-_]\d+)?")


def split_boards(cells: Iterable[str], pegs: int, top_first: bool, heights: Sequence[int] = ()) -> dict[str, PegBoard]:
    """The labels on each peg, for each cell that holds a board.

    Whether `red` is one piece or three is settled by the cells together. A flat list of places needs the `heights`.
    """
    split = {cell: found for cell in set(cells) if (found := _split(cell.lower(), pegs, heights)) is not None}
    if 2 * sum(map(_is_compact, split.values())) > len(split):
        split = {cell: [list("".join(peg)) for peg in board] for cell, board in split.items()}
    return {
        cell: tuple(tuple(word for word in peg[:: -1 if top_first else 1] if word not in _NO_PIECE) for peg in board)
        for cell, board in split.items()
    }


def _split(cell: str, count: int, heights: Sequence[int]) -> list[list[str]] | None:
    pegs = re.findall(r"\[([^][]*)\]", cell) or re.split(r"[|/]", cell)
    if len(pegs) == count + 2 and not (pegs[0] + pegs[-1]).strip():  # PEBL puts a bar at each end
        pegs = pegs[1:-1]
    if len(pegs) > 1:
        return [_WORD.findall(peg) for peg in pegs]
    if len(heights) > 1 and len(places := _WORD.findall(cell)) == sum(heights):
        return [places[first:last] for first, last in pairwise([0, *accumulate(heights)])]
    return None


def _is_compact(board: list[list[str]]) -> bool:
    letters = "".join(word for peg in board for word in peg if word not in _NO_PIECE).replace("0", "")
    return all(len(peg) <= 1 for peg in board) and len(set(letters)) == len(letters)
