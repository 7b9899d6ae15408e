"""The tower tasks to choose from: a standard set, the user's own boards, or every task on some pegs."""

import math
from collections.abc import Iterator, Sequence
from itertools import islice, permutations, product
from typing import NamedTuple

from planfit.errors import PlanfitError, TooLargeError, did_you_mean
from planfit.puzzles.berg import BOARDS, NUMBER_OF, STARTS, TOWER, BoardLike, as_board, berg_tasks
from planfit.puzzles.pegs import PegBoard
from planfit.puzzles.tower import Tower
from planfit.puzzles.tower_graph import Pair, balls_of
from planfit.wording import counted

MAX_POOL = 1_000_000
COLOURS = ("red", "green", "blue", "yellow", "purple", "orange")

_PEGS_OF_SET = {"berg": TOWER.heights, "shallice": TOWER.heights, "ward-allport": (5, 5, 5)}
_SHALLICE_START, _SHALLICE_GOALS = "63", ("66", "55", "53", "54", "13", "44", "22", "46", "11", "21", "43", "45")


class Pool(NamedTuple):
    heights: tuple[int, ...]
    pairs: list[Pair]
    names: list[str] | None
    """None if the tasks are to be numbered once they are chosen."""
    colourings: int = 1
    """How many tasks each pair stands for, where they are too many to list."""
    given: bool = False
    """Whether each task was named by the user or by a published list."""


def pool_of(
    task_set: str | None,
    start: BoardLike | None,
    goals: Sequence[BoardLike],
    pegs: Sequence[int] | None,
    balls: int | None,
) -> Pool:
    heights = Tower(TOWER.heights if pegs is None else tuple(pegs)).heights
    if task_set is not None:
        name = task_set.strip().lower()
        if name not in _PEGS_OF_SET:
            raise PlanfitError(
                f"Unknown set '{task_set}'.{did_you_mean(name, _PEGS_OF_SET)} Use {', '.join(_PEGS_OF_SET)}."
            )
        own = _PEGS_OF_SET[name]
        if start is not None or goals or (pegs is not None and heights != own) or balls not in (None, own[0]):
            raise PlanfitError(
                f"`task_set='{name}'` has its own pegs and boards. Leave out `start`, `goals`, `pegs` and `balls`."
            )
        if name == "berg":
            tasks = berg_tasks()
            return Pool(own, list(tasks.values()), list(tasks), given=True)
        if name == "shallice":
            pairs = [(BOARDS[_SHALLICE_START], BOARDS[goal]) for goal in _SHALLICE_GOALS]
            return Pool(own, pairs, _berg_names(own, pairs), given=True)
        heights = own
    starts, ends = [] if start is None else [as_board(start)], [as_board(goal) for goal in goals]
    if not starts + ends:
        return _every_task(heights, max(heights) if balls is None else balls)
    first = (starts + ends)[0]
    for board in starts + ends:
        Tower(heights).problem("check", first, board)  # refuses boards that do not fit, or hold other balls
    if balls not in (None, len(balls_of(first))):
        raise PlanfitError(f"`balls` is {balls}, but the boards hold {len(balls_of(first))}. Leave it out.")
    if starts and ends:
        names = [f"task{number}" for number in range(1, len(ends) + 1)]
        return Pool(heights, list(product(starts, ends)), names, given=True)
    boards = _boards(heights, balls_of(first), len(starts + ends))
    pairs = _pairs(starts or boards, list(dict.fromkeys(ends)) or boards)
    return Pool(heights, pairs, _berg_names(heights, pairs))


def _every_task(heights: tuple[int, ...], count: int) -> Pool:
    if not 0 < count < sum(heights) or len(heights) < 2:
        raise PlanfitError(
            f"{counted(count, 'ball')} cannot move on pegs of heights {heights}. Change `balls` or `pegs`."
        )
    if (heights, count) == (TOWER.heights, 3):
        # Starts 21 to 26 come first, so that of the tasks that differ only in colour, Berg's is the one kept.
        starts = [BOARDS[number] for number in dict.fromkeys([*STARTS, *BOARDS])]
        pairs = _pairs(starts, list(BOARDS.values()))
        return Pool(heights, pairs, _berg_names(heights, pairs))
    balls = COLOURS[:count] if count <= len(COLOURS) else [f"ball{number}" for number in range(1, count + 1)]
    starts = [_filled(shape, balls) for shape in islice(_shapes(heights, count), MAX_POOL // 1000)]
    return Pool(heights, _pairs(starts, _boards(heights, balls, len(starts))), None, math.factorial(count))


def _pairs(starts: Sequence[PegBoard], goals: Sequence[PegBoard]) -> list[Pair]:
    return [(start, goal) for start in starts for goal in goals if start != goal]


def _berg_names(heights: tuple[int, ...], pairs: list[Pair]) -> list[str] | None:
    if heights != TOWER.heights or not all(board in NUMBER_OF for pair in pairs for board in pair):
        return None
    return [f"{NUMBER_OF[start]}-{NUMBER_OF[goal]}" for start, goal in pairs]


def _boards(heights: tuple[int, ...], balls: Sequence[str], partners: int) -> list[PegBoard]:
    """Every board, each of which is to be paired with so many others."""
    most = MAX_POOL // (partners * math.factorial(len(balls)))
    shapes = list(islice(_shapes(heights, len(balls)), most + 1))
    if len(shapes) > most:
        raise TooLargeError(
            f"{len(balls)} balls on pegs of heights {heights} make more than the limit of {MAX_POOL:,} different "
            "tasks to choose from. Use fewer `balls`, or give both `start` and `goals`."
        )
    return [_filled(shape, order) for shape in shapes for order in permutations(balls)]


def _shapes(heights: tuple[int, ...], count: int) -> Iterator[tuple[int, ...]]:
    """Each way to share the balls among the pegs."""
    if not heights:
        yield ()
        return
    for first in range(min(heights[0], count), max(count - sum(heights[1:]), 0) - 1, -1):
        yield from ((first, *rest) for rest in _shapes(heights[1:], count - first))


def _filled(shape: Sequence[int], balls: Sequence[str]) -> PegBoard:
    left = iter(balls)
    return tuple(tuple(islice(left, size)) for size in shape)
