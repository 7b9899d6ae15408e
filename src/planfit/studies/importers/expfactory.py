"""Imports the Experiment Factory's jsPsych Tower of London: a row for each click, and one that closes each problem."""

from pathlib import Path

import numpy as np
import pandas as pd

from planfit.arrays import Array
from planfit.studies.folder import StudyFiles
from planfit.studies.importers.accounting import study_files
from planfit.studies.importers.boards import NOTATIONS, read_boards, read_pegs
from planfit.studies.importers.logs import Log, read_log
from planfit.studies.importers.ordering import changes, in_visits, one_task_a_visit
from planfit.studies.importers.playback import END, INPUT, OUTCOMES, PRACTICE, TIMED_OUT, Playback
from planfit.studies.importers.towers import TowerInput, TowerMoves, TowerTask, name_tasks
from planfit.studies.tables import map_distinct, map_rows
from planfit.values import MISSING

_HEIGHTS = (3, 2, 1)
_START = "[[1,2,0],[3,0],[0]]"
_PEGS = ["tol_peg_1", "tol_peg_2", "tol_peg_3"]
_COLUMNS = ["trial_id", "exp_stage", "problem_id", "mouse_click", "current_position", "target", "rt", "time_elapsed"]
_COLUMNS += ["correct"]
_NOT_KEPT = {"worker_id", "rt", "stimulus", "possible_responses", "key_press", "column_1"}
_NO_CLICK = "waits that ended without a click"
_OTHER = "instructions and other screens"


def read_expfactory(source: Path, skip_invalid: bool = False, sheet: str | None = None) -> StudyFiles:
    """Without `worker_id`, each file is one person. The replay must agree with `current_position` and `correct`."""
    log = read_log(source, _COLUMNS, sheet=sheet)
    screen = log.words("trial_id")
    closes, is_click = screen == "feedback", np.isin(screen, ["to_hand", "to_board"])
    is_click |= np.isin(log.words("mouse_click"), _PEGS)
    rt = log.numbers("rt", needed=is_click, used=is_click)
    kind = np.select([closes, is_click & (rt < 0), is_click], [END, _NO_CLICK, INPUT], _OTHER).astype(object)
    kind[(log.words("exp_stage") == "practice") & (closes | is_click)] = PRACTICE
    task, moves, inputs = _moves(log, kind)
    events = one_task_a_visit(log, _visits(log, kind, closes).assign(task=lambda rows: task[rows.index]))
    rows, visit = events.index, events["visit"]
    # A problem's time runs on after the last click only if it timed out.
    clicked = pd.Series(np.where(kind == INPUT, rt, 0)[rows], rows).groupby(visit).transform("sum").to_numpy()
    waited = (events["kind"] == _NO_CLICK).groupby(visit).transform("any").to_numpy()
    total = log.numbers("problem_time", used=closes)[rows] if "problem_time" in log.cells else np.nan
    final = np.where(waited & (total >= clicked), total - clicked, np.nan)
    events = events.assign(input=inputs[rows], pause=np.where(closes[rows], final, rt[rows]))
    played = Playback(log, events, moves.tasks, moves)
    correct = log.words("correct")
    for at in np.flatnonzero((events["kind"] == END) & (np.array(played.trial) >= 0)):
        trial, row = played.trials[played.trial[at]], rows[at]
        solved = trial.outcome == "solved"
        if correct[row] not in (("1", "1.0", "1,0", "true") if solved else ("0", "0.0", "0,0", "false")):
            reaches = "reaches" if solved else "does not reach"
            log.faults[row] = f"correct is '{correct[row]}', but the replay {reaches} the target. Is a row missing?"
        trial.outcome = trial.outcome or OUTCOMES[TIMED_OUT]
    settings = {"title": "Tower of London (Experiment Factory)", "source": f"Imported from {source.resolve().name}"}
    return study_files(played, [name for name in log.cells if name not in _NOT_KEPT], settings, skip_invalid)


def _moves(log: Log, kind: Array) -> tuple[Array, TowerMoves, Array]:
    boards = read_boards([_START, *pd.unique(log["target"]), *pd.unique(log["current_position"])], len(_HEIGHTS))
    pegs = read_pegs([*_PEGS, *pd.unique(log["mouse_click"])], len(_HEIGHTS), _PEGS)
    is_click = (kind == INPUT) | (kind == _NO_CLICK)
    log.require("mouse_click", (kind != INPUT) | log.cells["mouse_click"].isin(pegs).to_numpy(), " or ".join(_PEGS))
    for column in ("target", "current_position"):
        log.require(column, ~is_click | log.cells[column].isin(boards).to_numpy(), NOTATIONS)
    tasks = map_rows([log["target"]], lambda goal: TowerTask.between(_HEIGHTS, boards[_START], boards.get(goal)))
    names = map_distinct(log["problem_id"], lambda number: f"problem-{number.removesuffix('.0').zfill(2)}")
    task, named = name_tasks(np.where(is_click, tasks, np.array(None)), names)
    inputs = map_rows(
        [log["mouse_click"], log["current_position"]],
        lambda peg, board: TowerInput((pegs.get(peg, -1),), boards.get(board)),
    )
    return task, TowerMoves(log, task, named, whole_moves=False), inputs


def _visits(log: Log, kind: Array, closes: Array) -> pd.DataFrame:
    """The row that closes a problem does not name it, so problems are told apart in the order of time."""
    participant = log["worker_id"] if "worker_id" in log.cells else log.names[log.part]
    clock = log.numbers("time_elapsed", needed=kind != _OTHER)
    order = np.lexsort((clock, log.part, pd.factorize(participant)[0]))
    order = order[kind[order] != _OTHER]
    trial = np.zeros(len(log), np.int64)
    if len(order):
        problem = log.cells["problem_id"].iloc[order].where(lambda ids: ~ids.str.lower().isin(MISSING)).ffill()
        new_run = changes(participant[order], log.part[order])
        begins = new_run | np.roll(closes[order], 1) | changes(problem.fillna("").to_numpy(), kind[order] == PRACTICE)
        trial[order] = pd.Series(begins).groupby([np.cumsum(new_run), kind[order] == PRACTICE]).cumsum()
        log.blame(
            order[~changes(clock[order], kind[order]) & ~new_run & (kind[order] != _NO_CLICK)],
            lambda _: "the row before has the same time_elapsed. Remove rows that were saved twice.",
        )
    events = pd.DataFrame({"participant": participant, "trial": trial, "kind": kind}, dtype=object)
    return in_visits(log, events, [np.where(kind == _OTHER, -1 - log.part, trial)], [clock])
