"""Berg and Byrd's two-digit names for the 36 boards, and the 117 tasks of Berg, Byrd, McNamara and Case (2010)."""

from itertools import permutations

from planfit.errors import PlanfitError
from planfit.pddl.ground import ground_tasks
from planfit.pddl.syntax import Source
from planfit.puzzles.tower import Board, Tower, write_board
from planfit.search.atlas import Atlas

TOWER = Tower((3, 2, 1))

_COLOUR = {"R": "red", "G": "green", "B": "blue"}
_COLOUR_ORDERS = ("RGB", "RBG", "BRG", "BGR", "GBR", "GRB")
_SHAPES = ("abc||", "ab||c", "ab|c|", "a|cb|", "a|c|b", "|ca|b")

BOARDS: dict[str, Board] = {
    f"{first}{second}": tuple(tuple(_COLOUR[order["abc".index(ball)]] for ball in peg) for peg in shape.split("|"))
    for first, order in enumerate(_COLOUR_ORDERS, start=1)
    for second, shape in enumerate(_SHAPES, start=1)
}
_NAME_OF = {board: name for name, board in BOARDS.items()}
_STARTS = [name for name in BOARDS if name.startswith("2")]


def berg_tasks() -> dict[str, tuple[Board, Board]]:
    """The start and goal of every task from boards 21 to 26 that takes 4 to 7 ball moves, named as in `21-11`."""
    problems = {name: Source(name, TOWER.problem(name, board, board)) for name, board in BOARDS.items()}
    at_board = ground_tasks(Source("tower", TOWER.domain()), problems)
    atlas = Atlas()
    return {
        f"{start}-{goal}": (BOARDS[start], BOARDS[goal])
        for start in _STARTS
        for goal in BOARDS
        if 4 <= len(atlas.plan(at_board[goal], at_board[start].initial) or ()) // 2 <= 7
    }


def berg_name(start: Board, goal: Board) -> str:
    """The name of a task on any three balls, once they are recoloured so that it starts from one of 21 to 26."""
    balls = [ball for peg in start for ball in peg]
    for colours in permutations(_COLOUR.values()):
        colour_of = dict(zip(balls, colours, strict=False))
        first, last = (tuple(tuple(colour_of.get(b, "") for b in peg) for peg in board) for board in (start, goal))
        if _NAME_OF.get(first) in _STARTS and last in _NAME_OF:
            return f"{_NAME_OF[first]}-{_NAME_OF[last]}"
    raise PlanfitError(f"'{write_board(start)}' to '{write_board(goal)}' is no task of three balls on pegs 3, 2, 1.")
