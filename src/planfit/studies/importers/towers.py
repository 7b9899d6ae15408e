"""Tower tasks from a log's boards, and tower moves from its pegs and boards."""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from planfit.arrays import Array
from planfit.errors import PlanfitError
from planfit.progress import note
from planfit.puzzles.tower import Board, Tower, write_board
from planfit.studies.importers.boards import board_name
from planfit.studies.importers.logs import Log
from planfit.studies.recordings import TASK_NAME
from planfit.studies.tables import map_distinct
from planfit.studies.taskset import TaskSet


class TowerTask(NamedTuple):
    heights: tuple[int, ...]
    start: Board
    goal: Board

    @classmethod
    def between(cls, heights: tuple[int, ...], start: Board | None, goal: Board | None) -> TowerTask | None:
        return cls(heights, start, goal) if start and goal else None


class TowerInput(NamedTuple):
    """Where both are given, the pegs make the move and the board checks it."""

    pegs: tuple[int, ...] | None
    board: Board | None


def peg_heights(pegs: Sequence[int] | None) -> tuple[int, ...]:
    if not pegs:
        raise PlanfitError(
            "The log does not say how many balls each peg holds, and that decides which moves are legal. Give the "
            "heights from left to right: --pegs 3,2,1 for Shallice's tower, or such as --pegs 3,3,3 or --pegs 5,5,5."
        )
    return Tower(tuple(pegs)).heights


def name_tasks(tasks: Array, names: Array | None = None) -> tuple[Array, dict[str, TowerTask]]:
    """Each row's task by name; empty where `tasks` has None. The log's `names` stay if each is one task."""
    codes, distinct = pd.factorize(tasks)
    if names is not None:
        names = map_distinct(names, lambda name: "-".join(name.lower().split()))
        pairs = pd.DataFrame({"name": names, "code": codes})[codes >= 0].drop_duplicates()
        if pairs["name"].is_unique and all(re.fullmatch(TASK_NAME, name) for name in pairs["name"]):
            return np.where(codes >= 0, names, ""), {name: distinct[code] for name, code in pairs.to_numpy()}
        note("The log's task names are not one plain name for each start and goal, so tasks are named by their boards.")
    pairs = [(board_name(task.start), board_name(task.goal)) for task in distinct]
    made = [("-" if (start + goal).isdecimal() else "-to-").join((start, goal)) for start, goal in pairs]
    return np.array([*made, ""], object)[codes], dict(zip(made, distinct, strict=True))


class TowerMoves:
    """Reads a `TowerInput` by the rules of the grounded tasks. A task that cannot be is a fault of its rows."""

    def __init__(self, log: Log, names: Array, tasks: Mapping[str, TowerTask], whole_moves: bool) -> None:
        self._towers = {name: Tower(task.heights, whole_moves) for name, task in tasks.items()}
        problems, faults = {}, {}
        for name, task in tasks.items():
            try:
                problems[name] = self._towers[name].problem(name, task.start, task.goal)
            except PlanfitError as error:
                faults[name] = f"{error} Check the boards and --pegs."
        log.blame(pd.Series(names).isin(faults).to_numpy(), lambda row: faults[names[row]])
        self.tasks = TaskSet.from_texts(Tower(whole_moves=whole_moves).domain(), problems)
        self._board = cache(lambda tower, position: tower.board(self.tasks.positions.atoms(position)))
        self._pegs = cache(Tower.pegs_of)

    def __call__(self, task: str, position: int, given: TowerInput) -> str | None:
        tower, positions = self._towers[task], self.tasks.positions
        before, moves = self._board(tower, position), positions.moves[position]

        def after(action: str | None) -> Board:
            return self._board(tower, positions.after(moves[action])) if action else before

        if given.pegs is not None:
            action = next((action for action in moves if self._pegs(tower, action) == given.pegs), None)
            if given.board is not None and given.board != after(action):
                raise PlanfitError(
                    f"the log's board is '{write_board(given.board)}', but replaying the move on "
                    f"'{write_board(before)}' gives '{write_board(after(action))}'. Check that no row is missing, and "
                    "that the board is the one after the move."
                )
            return action
        for action in [None, *moves]:
            if after(action) == given.board:
                return action
        raise PlanfitError(
            f"no one move leads from '{write_board(before)}' to '{write_board(given.board or ())}' on pegs of heights "
            f"{tower.heights}. Check --pegs, that boards are written bottom ball first, that no row is missing, and "
            "that a restart is marked."
        )
