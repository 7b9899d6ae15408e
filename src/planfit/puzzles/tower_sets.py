"""Designing a set of tower tasks: filter by structure, sample in balance, recolour."""

import math
import random
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import permutations

import numpy as np
import pandas as pd

from planfit.display import Displayed, View
from planfit.errors import PlanfitError, TooLargeError
from planfit.progress import collecting_notes, note, stage
from planfit.puzzles.berg import BoardLike, as_board
from planfit.puzzles.selection import MAX_TASKS, balanced_sample, passing, too_many_tasks
from planfit.puzzles.tower import Tower
from planfit.puzzles.tower_graph import Pair, balls_of, colourless, recoloured
from planfit.puzzles.tower_pools import COLOURS, Pool, pool_of
from planfit.puzzles.tower_structure import UNSOLVABLE, note_unmeasured, tower_structure
from planfit.search.limits import Limits
from planfit.wording import counted

DESIGN_LIMITS = Limits(max_states=2_000_000)
"""Eight balls on three pegs fit, and writing a larger tower waits only a moment for the refusal to measure it."""


@dataclass(frozen=True, eq=False, repr=False)
class TowerTasks(Displayed):
    """The tasks that `design_tower_tasks` chose. Keep them with `save_tower_tasks`.

    Attributes:
        tower: The pegs and rules.
        tasks: The start and goal of each task, by name.
        structure: A row of measures for each task.
        limits: The bounds under which they were measured.
    """

    tower: Tower
    tasks: dict[str, Pair]
    structure: pd.DataFrame
    limits: Limits = DESIGN_LIMITS

    def view(self) -> View:
        return View(f"Pegs of heights {self.tower.heights}", {"tasks": len(self.tasks)}, {"Structure": self.structure})


@stage("Choosing tasks")
def design_tower_tasks(
    task_set: str | None = None,
    *,
    start: BoardLike | None = None,
    goals: Sequence[BoardLike] = (),
    pegs: Sequence[int] | None = None,
    balls: int | None = None,
    where: Sequence[str] = (),
    sample: int | None = None,
    balance: Sequence[str] = (),
    all_colourings: bool = False,
    colours: Sequence[str] = (),
    recolour: bool = False,
    whole_moves: bool = False,
    seed: int = 0,
    limits: Limits = DESIGN_LIMITS,
) -> TowerTasks:
    """Choose Tower of London tasks from a standard set, from given boards, or from all on the pegs.

    With `start` or `goals` alone, it takes every task from or to those boards. With neither, it takes every task on the
    pegs, which is 210 by default. Unsolvable tasks are left out, unless both of their boards were given. Of tasks that
    differ only in colour, the one from boards 21 to 26 stays if it passes the filters. On equal pegs, tasks that differ
    only in the order of the pegs count as different.

    In `where`, `=` compares to two decimals. `balance` without `sample` draws as many as the smallest cell allows, and
    a cell that is short is an error. `colours` replaces, in order, red, green, blue, yellow, purple, orange, and then
    other names alphabetically. A recoloured task keeps its name, so that parallel forms can be joined on it.

    Args:
        task_set: `berg`, `shallice` or `ward-allport`.
        start: The board that every task starts from.
        goals: The boards to reach.
        pegs: The pegs' heights, from left to right.
        balls: How many balls there are.
        where: Filters on the tasks' measures, such as "min_moves=4..6".
        sample: Draw this many tasks.
        balance: Draw equally many from each combination of these measures.
        all_colourings: Keep tasks that differ only in colour. Otherwise one of them stands for all.
        colours: New names for the balls. Tasks keep their names and structure.
        recolour: Shuffle the colours of each task, which likewise keeps its name and structure.
        whole_moves: One action moves a ball from peg to peg. Otherwise a move is two actions.
        seed: The seed of all randomness.
        limits: The bounds on each search.

    Returns:
        The tasks, with their measures.
    """
    where, balance = ([value] if isinstance(value, str) else value for value in (where, balance))
    if sample is not None and sample < 1:
        raise PlanfitError(f"`sample` is {sample}. Give a number above 0.")
    if all_colourings and recolour:
        raise PlanfitError("`recolour` could turn two of `all_colourings` into the same task. Use one of the two.")
    pool = pool_of(task_set, start, [goals] if isinstance(goals, str | int) else goals, pegs, balls)
    if not pool.pairs:
        raise PlanfitError(f"Pegs of heights {pool.heights} allow no other board. Add room with `pegs`.")
    tower, draw = Tower(pool.heights, whole_moves), random.Random(seed)
    own_colours = _in_usual_order(balls_of(pool.pairs[0][0]))
    new_colours = [colour.strip().lower() for colour in colours] or own_colours
    if not len(set(new_colours)) == len(new_colours) == len(own_colours):
        raise PlanfitError(f"`colours` needs {len(own_colours)} different names, to replace {', '.join(own_colours)}.")
    if not balance and (sample or math.inf) > MAX_TASKS and len(pool.pairs) > 10 * MAX_TASKS:
        _refuse_if_a_part_is_too_many(tower, pool, where, limits)
    table = tower_structure(tower, pool.pairs, limits)
    chosen = _choose(pool, table, where, balance, sample, all_colourings, draw)
    if sample or balance:
        draw.shuffle(chosen)  # so that a printed sheet does not run through one start after another
    colourings = list(permutations(new_colours)) if all_colourings and pool.colourings > 1 else [tuple(new_colours)]
    tasks = {}
    for number, (row, copy) in enumerate(chosen, start=1):
        order = draw.sample(new_colours, len(new_colours)) if recolour else colourings[copy]
        colour_of, (first, last) = dict(zip(own_colours, order, strict=True)), pool.pairs[row]
        name = pool.names[row] if pool.names else f"task{number:0{len(str(len(chosen)))}}"
        tasks[name] = as_board(recoloured(first, colour_of)), as_board(recoloured(last, colour_of))
    tower.problem("check", *next(iter(tasks.values())))  # refuses colours that cannot name a ball
    if list(tasks.values()) != pool.pairs:
        table = tower_structure(tower, list(tasks.values()), limits)
    table.insert(0, "task", list(tasks))
    note_unmeasured(table)
    return TowerTasks(tower, tasks, table, limits)


def _refuse_if_a_part_is_too_many(tower: Tower, pool: Pool, where: Sequence[str], limits: Limits) -> None:
    """Measuring a large pool takes long, but the tasks whose goals have one shape share a single search."""
    shape = list(map(len, pool.pairs[len(pool.pairs) // 2][1]))
    table = tower_structure(tower, [pair for pair in pool.pairs if list(map(len, pair[1])) == shape], limits)
    count = 0
    with collecting_notes(), suppress(PlanfitError):  # a filter is judged on the whole pool
        count = (passing(table, where) & (table["note"] == "").to_numpy()).sum()
    if count > MAX_TASKS:
        raise too_many_tasks(f"at least {count:,}")


def _in_usual_order(balls: list[str]) -> list[str]:
    return [colour for colour in COLOURS if colour in balls] + sorted(set(balls) - set(COLOURS))


def _choose(
    pool: Pool,
    table: pd.DataFrame,
    where: Sequence[str],
    balance: Sequence[str],
    sample: int | None,
    all_colourings: bool,
    draw: random.Random,
) -> list[tuple[int, int]]:
    """The rows of the pool, each with the number of its colouring."""
    table = table.drop(columns=["start_board", "goal_board"] if pool.colourings > 1 else [])  # one colouring of many
    table = table.assign(task=pool.names) if pool.names else table
    kept = passing(table, where)
    if not pool.given:
        if (too_large := table["note"][~table["note"].isin(["", UNSOLVABLE])]).size:
            raise TooLargeError(too_large.iloc[0])
        if (unsolvable := kept & (table["note"] == UNSOLVABLE).to_numpy()).any():
            note(f"Left out {counted(unsolvable.sum(), 'task')} without a solution.")
            kept &= ~unsolvable
        if not kept.any():
            raise PlanfitError("None of these tasks has a solution. Add room with `pegs`, or use fewer `balls`.")
    if not (pool.given or all_colourings or pool.colourings > 1):
        rows = np.flatnonzero(kept)
        kept[rows] = ~pd.Series([colourless(*pool.pairs[row]) for row in rows]).duplicated().to_numpy()
        if twins := len(rows) - kept.sum():
            note(f"Left out {counted(twins, 'task')} differing from another only in colour; see `all_colourings`.")
    return balanced_sample(table, kept, where, balance, sample, draw, pool.colourings if all_colourings else 1)
