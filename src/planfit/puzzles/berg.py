"""Berg and Byrd's two-digit numbers for the 36 boards, and the standard sets of tasks on them."""

from collections.abc import Sequence
from itertools import permutations

from planfit.errors import PlanfitError
from planfit.pddl.ground import ground_tasks
from planfit.pddl.syntax import Source
from planfit.puzzles.pegs import PegBoard, write_board
from planfit.puzzles.tower import Tower, read_board
from planfit.puzzles.tower_drawing import DrawnBoard
from planfit.search.graph_cache import GraphCache

TOWER = Tower((3, 2, 1))

_COLOUR = {"R": "red", "G": "green", "B": "blue"}
_COLOUR_ORDERS = ("RGB", "RBG", "BRG", "BGR", "GBR", "GRB")
_SHAPES = ("abc||", "ab||c", "ab|c|", "a|cb|", "a|c|b", "|ca|b")

BOARDS: dict[str, PegBoard] = {
    f"{first}{second}": DrawnBoard(tuple(_COLOUR[order["abc".index(ball)]] for ball in peg) for peg in shape.split("|"))
    for first, order in enumerate(_COLOUR_ORDERS, start=1)
    for second, shape in enumerate(_SHAPES, start=1)
}
NUMBER_OF = {board: name for name, board in BOARDS.items()}
STARTS = [name for name in BOARDS if name.startswith("2")]

BoardLike = str | int | Sequence[Sequence[str]]
"""A board, its text such as `red green|blue|`, or its Berg-Byrd number."""


def berg_board(number: str | int) -> PegBoard:
    """A board from its Berg-Byrd number.

    The first digit gives the colours of the balls a, b and c: RGB, RBG, BRG, BGR, GBR or GRB. The second gives the
    shape: `abc||`, `ab||c`, `ab|c|`, `a|cb|`, `a|c|b` or `|ca|b`.

    Args:
        number: Two digits. `21` is red, blue and green on the tall peg, from the bottom up.

    Returns:
        The balls of each peg, bottom ball first.
    """
    if (digits := str(number).strip()) not in BOARDS:
        raise PlanfitError(f"'{number}' is no Berg-Byrd number. Give two digits, each from 1 to 6, such as 21.")
    return BOARDS[digits]


def berg_number(board: BoardLike) -> str:
    """The Berg-Byrd number of a board.

    Args:
        board: A red, a green and a blue ball on pegs of heights 3, 2 and 1, as a board or its text.

    Returns:
        Two digits.
    """
    if (board := as_board(board)) not in NUMBER_OF:
        raise PlanfitError(
            f"'{write_board(board)}' has no Berg-Byrd number. That needs the balls red, green and blue on pegs of "
            "heights 3, 2 and 1, as in 'red green|blue|'."
        )
    return NUMBER_OF[board]


def as_board(board: BoardLike) -> PegBoard:
    if isinstance(board, Sequence) and not isinstance(board, str):
        return DrawnBoard(map(tuple, board))
    return berg_board(board) if str(board).strip().isdecimal() else read_board(str(board))


def berg_tasks() -> dict[str, tuple[PegBoard, PegBoard]]:
    """The start and goal of every task from boards 21 to 26 that takes 4 to 7 ball moves, named as in `21-11`.

    Returns:
        The 117 tasks by name, for `Tower.problems`.
    """
    problems = {name: Source(name, TOWER.problem(name, board, board)) for name, board in BOARDS.items()}
    at_board = ground_tasks(Source("tower", TOWER.domain()), problems)
    graphs = GraphCache()
    return {
        f"{start}-{goal}": (BOARDS[start], BOARDS[goal])
        for start in STARTS
        for goal in BOARDS
        if 4 <= len(graphs.plan(at_board[goal], at_board[start].initial) or ()) // 2 <= 7
    }


def berg_name(start: BoardLike, goal: BoardLike) -> str:
    """The name of a task on any three balls, once they are recoloured so that it starts from one of 21 to 26.

    Args:
        start: A board or its text.
        goal: Likewise.

    Returns:
        The two boards' numbers, such as `21-11`.
    """
    start, goal = as_board(start), as_board(goal)
    balls = [ball for peg in start for ball in peg]
    for colours in permutations(_COLOUR.values()):
        colour_of = dict(zip(balls, colours, strict=False))
        first, last = (tuple(tuple(colour_of.get(b, "") for b in peg) for peg in board) for board in (start, goal))
        if NUMBER_OF.get(first) in STARTS and last in NUMBER_OF:
            return f"{NUMBER_OF[first]}-{NUMBER_OF[last]}"
    raise PlanfitError(f"'{write_board(start)}' to '{write_board(goal)}' is no task of three balls on pegs 3, 2, 1.")
