"""The structure of tower tasks, in whole ball moves."""

from collections.abc import Sequence
from functools import cache

import numpy as np
import pandas as pd

from planfit.progress import note
from planfit.puzzles.berg import NUMBER_OF, TOWER, berg_name
from planfit.puzzles.pegs import PegBoard, write_board
from planfit.puzzles.tower import Tower
from planfit.puzzles.tower_graph import MEASURES, Pair, TowerGraph, balls_of
from planfit.search.limits import DEFAULT_LIMITS, Limits
from planfit.wording import counted, first_few

UNSOLVABLE = "No moves lead from the start to the goal."
HIERARCHY = {1: "flat", 2: "partial", 3: "tower"}
"""By the codes of Berg, Byrd, McNamara and Case (2010)."""


def tower_structure(tower: Tower, pairs: Sequence[Pair], limits: Limits = DEFAULT_LIMITS) -> pd.DataFrame:
    """A row for each start and goal."""
    measures, refusals = TowerGraph(tower, pairs, limits).measures()
    measured = dict(zip(MEASURES, measures.T, strict=True))
    standard = tower.heights == TOWER.heights

    @cache
    def describe(board: PegBoard) -> tuple[str, str | None, int, str]:
        code = _hierarchy_code(board)
        return write_board(board), NUMBER_OF.get(board) if standard else None, code, HIERARCHY[code]

    start, goal = (list(zip(*(describe(pair[end]) for pair in pairs), strict=True)) for end in (0, 1))
    notes = np.where(np.isnan(measured["min_moves"]), UNSOLVABLE, "").astype(object)
    notes[list(refusals)] = list(refusals.values())
    steps = measured["min_moves"] * tower.steps_per_move
    table = {
        **{name: measured[name] for name in MEASURES[:3]},
        "start_code": start[2],
        "goal_code": goal[2],
        "start_hierarchy": start[3],
        "goal_hierarchy": goal[3],
        **{name: measured[name] for name in MEASURES[3:]},
        "min_steps": steps,
        "min_cost": steps,
        "start_board": start[0],
        "goal_board": goal[0],
        "start_berg": start[1],
        "goal_berg": goal[1],
        "berg_task": [berg_name(*pair) if standard and len(balls_of(pair[0])) == 3 else None for pair in pairs],
        "note": notes,
    }
    return with_whole_counts(pd.DataFrame(table))


def with_whole_counts(table: pd.DataFrame) -> pd.DataFrame:
    """Counts become integers that may be missing, unless they are too large to be exact. Costs may be fractions."""
    counts = table.select_dtypes("number").drop(columns="move_choices")
    whole = [name for name in counts if not ((counts[name] >= 2**53) | (counts[name] % 1 > 0)).any()]
    return table.astype(dict.fromkeys(whole, "Int64"))


def note_unmeasured(table: pd.DataFrame) -> None:
    for cause, names in table[table["note"] != ""].groupby("note")["task"]:
        note(f"{counted(len(names), 'task')} could not be measured ({first_few(list(names))}). {cause}")


def _hierarchy_code(board: PegBoard) -> int:
    """A tower has every ball on one peg, and a flat board has them spread as evenly as their number allows."""
    stacks = [len(peg) for peg in board]
    return 3 if max(stacks) == sum(stacks) else 1 if max(stacks) - min(stacks) <= 1 else 2
