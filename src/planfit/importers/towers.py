"""Tower tasks from a log's boards, and tower moves from its pegs and boards."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from planfit.arrays import Array
from planfit.environments.pddl import TaskSet
from planfit.errors import PlanfitError
from planfit.importers.boards import board_name
from planfit.importers.logs import Log
from planfit.progress import note
from planfit.puzzles.pegs import PegBoard, PegPuzzle, write_board
from planfit.puzzles.registry import PUZZLES
from planfit.puzzles.tower import Tower
from planfit.studies.recordings import TASK_NAME
from planfit.studies.tables import coded, map_distinct


class TowerTask(NamedTuple):
    puzzle: PegPuzzle
    start: PegBoard
    goal: PegBoard

    @classmethod
    def between(cls, puzzle: PegPuzzle, start: PegBoard | None, goal: PegBoard | None) -> TowerTask | None:
        return cls(puzzle, start, goal) if start and goal else None


class TowerInput(NamedTuple):
    """Where both are given, the pegs make the move and the board checks it."""

    pegs: tuple[int, ...] | None
    board: PegBoard | None


PEG_PUZZLES = {name: puzzle for name, puzzle in PUZZLES.items() if issubclass(puzzle, PegPuzzle)}


def peg_puzzle(name: str | None, pegs: Sequence[int] | None) -> PegPuzzle:
    """The puzzle that `puzzle` and `pegs` describe."""
    key = (name or "london").lower().replace(" ", "-").removeprefix("tower-of-")
    if key not in PEG_PUZZLES:
        raise PlanfitError(f"`puzzle` is '{name}'. Give {' or '.join(PEG_PUZZLES)}; for another, pass `tasks=FOLDER`.")
    return PEG_PUZZLES[key].with_pegs(pegs)


def name_tasks(tasks: Array, names: Array | None = None) -> tuple[Array, dict[str, TowerTask]]:
    """Each row's task by name; empty where `tasks` has None. The log's `names` stay if each is one task."""
    codes, distinct = coded(tasks)
    if distinct[-1] is None:
        codes, distinct = np.where(codes == len(distinct) - 1, -1, codes), distinct[:-1]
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
        self.towers = tasks
        self.puzzles = {name: replace(task.puzzle, whole_moves=whole_moves) for name, task in tasks.items()}  # type: ignore[type-var]
        problems, faults = {}, {}
        for name, task in tasks.items():
            try:
                problems[name] = self.puzzles[name].problem(name, task.start, task.goal)
            except PlanfitError as error:
                faults[name] = f"{error} Check the boards and `pegs`."
        log.blame(pd.Series(names).isin(faults).to_numpy(), lambda row: faults[names[row]])
        self.tasks = TaskSet.from_texts(next(iter(self.puzzles.values()), Tower()).domain(), problems)
        self.board = cache(lambda tower, position: tower.board(self.tasks.positions.atoms(position)))
        self.pegs_of = cache(lambda tower, action: tower.pegs_of(action))

    def puts_back(self, task: str, position: int, given: TowerInput) -> bool:
        """Whether a whole move that changed nothing took a piece from a peg and returned it."""
        if not self.puzzles[task].whole_moves or given.pegs is None:
            return False
        return given.pegs[0] == given.pegs[1] and bool(self.board(self.puzzles[task], position)[given.pegs[0]])

    def __call__(self, task: str, position: int, given: TowerInput) -> str | None:
        tower, positions = self.puzzles[task], self.tasks.positions
        before, moves = self.board(tower, position), positions.moves[position]

        def after(action: str | None) -> PegBoard:
            return self.board(tower, positions.after(moves[action])) if action else before

        if given.pegs is not None:
            action = next((action for action in moves if self.pegs_of(tower, action) == given.pegs), None)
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
            f"no one move leads from '{write_board(before)}' to '{write_board(given.board or ())}'. Check `pegs`, "
            f"that boards are written bottom {tower.piece} first (or pass `top_first=True`), that no row is missing, "
            "and "
            "that a restart is marked."
        )
