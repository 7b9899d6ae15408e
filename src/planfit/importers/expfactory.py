"""Imports the Experiment Factory's jsPsych Tower of London: a row for each click, and one that closes each problem."""

from pathlib import Path

import numpy as np
import pandas as pd

from planfit.arrays import Array
from planfit.importers.accounting import study_files
from planfit.importers.boards import NOTATIONS, read_pegs
from planfit.importers.columns import require_column
from planfit.importers.logs import TABLE_ENDINGS, Log, read_log
from planfit.importers.ordering import changes, in_visits, likeliest_order, one_task_a_visit
from planfit.importers.people import add_place_columns, people_by_place
from planfit.importers.playback import END, INPUT, OUTCOMES, PRACTICE, TIMED_OUT, Playback
from planfit.importers.towers import TowerInput, TowerMoves, TowerTask, name_tasks
from planfit.puzzles.tower import Tower
from planfit.studies.cells.records import JSON_ENDINGS
from planfit.studies.folder import StudyFiles
from planfit.studies.tables import map_distinct, map_rows
from planfit.values import MISSING
from planfit.wording import column_name

_TOWER = Tower((3, 2, 1))
_START = "[[1,2,0],[3,0],[0]]"
_PEGS = ["tol_peg_1", "tol_peg_2", "tol_peg_3"]
_COLUMNS = ["trial_id", "exp_stage", "problem_id", "mouse_click", "current_position", "target", "rt", "time_elapsed"]
_COLUMNS += ["correct"]
_NOT_KEPT = {"worker_id", "rt", "stimulus", "possible_responses", "key_press", "column_1"}
_NO_CLICK = "waits that ended without a click"
_OTHER = "instructions and other screens"


def read_expfactory(
    source: Path, skip_invalid: bool = False, sheet: str | None = None, participant: str | None = None
) -> StudyFiles:
    """Without `worker_id`, each file is one person. The replay must agree with `current_position` and `correct`."""
    log = read_log(source, _COLUMNS, (), sheet, skip_invalid, (*TABLE_ENDINGS, *JSON_ENDINGS))
    screen = log.words("trial_id")
    closes, is_click = screen == "feedback", np.isin(screen, ["to_hand", "to_board"])
    is_click |= np.isin(log.words("mouse_click"), _PEGS)
    rt = log.numbers("rt", needed=is_click, used=is_click)
    # An rt of -1 is a wait without a click. Any other below 0 is a click during which the clock was set back.
    waits = is_click & ((rt == -1) | ((rt < 0) & ~np.isin(log.words("mouse_click"), _PEGS)))
    kind = np.select([closes, waits, is_click], [END, _NO_CLICK, INPUT], _OTHER).astype(object)
    kind[(log.words("exp_stage") == "practice") & (closes | is_click)] = PRACTICE
    task, moves, inputs = _moves(log, kind)
    events = one_task_a_visit(
        log, _visits(log, _people(log, participant), kind, closes, inputs).assign(task=lambda rows: task[rows.index])
    )
    rows, visit = events.index, events["visit"]
    # A problem's time runs on after the last click only if it timed out.
    clicked = pd.Series(np.where(kind == INPUT, rt, 0)[rows], rows).groupby(visit).transform("sum").to_numpy()
    waited = (events["kind"] == _NO_CLICK).groupby(visit).transform("any").to_numpy()
    total = log.numbers("problem_time", used=closes)[rows] if "problem_time" in log.cells else np.nan
    final = np.where(waited & (total >= clicked), total - clicked, np.nan)
    events = events.assign(input=inputs[rows], pause=np.where(closes[rows], final, np.where(rt < 0, np.nan, rt)[rows]))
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
    boards = _TOWER.read_boards([_START, *pd.unique(log["target"]), *pd.unique(log["current_position"])])
    pegs = read_pegs([*_PEGS, *pd.unique(log["mouse_click"])], len(_PEGS), _PEGS)
    is_click = (kind == INPUT) | (kind == _NO_CLICK)
    log.require("mouse_click", (kind != INPUT) | log.cells["mouse_click"].isin(pegs).to_numpy(), " or ".join(_PEGS))
    for column in ("target", "current_position"):
        log.require(column, ~is_click | log.cells[column].isin(boards).to_numpy(), NOTATIONS)
    tasks = map_rows([log["target"]], lambda goal: TowerTask.between(_TOWER, boards[_START], boards.get(goal)))
    names = map_distinct(log["problem_id"], lambda number: f"problem-{number.removesuffix('.0').zfill(2)}")
    task, named = name_tasks(np.where(is_click, tasks, np.array(None)), names)
    inputs = map_rows(
        [log["mouse_click"], log["current_position"]],
        lambda peg, board: TowerInput((pegs.get(peg, -1),), boards.get(board)),
    )
    return task, TowerMoves(log, task, named, whole_moves=False), inputs


def _people(log: Log, column: str | None) -> Array:
    if column:
        add_place_columns(log, [name := column_name(column)])
        require_column(log, name, "participant")
        return log.ids(name)
    return log.ids("worker_id") if "worker_id" in log.cells else people_by_place(log)


def _order(log: Log, run: Array, kind: Array, closes: Array, inputs: Array, clock: Array) -> Array:
    """The task's rows as the clock has them, or as the file does if more boards then follow from the ones before."""
    start = _TOWER.read_boards([_START])[_START]
    is_click = kind == INPUT
    numbers = map_distinct(log["problem_id"], lambda cell: pd.to_numeric(cell, errors="coerce"), float)
    problem = pd.Series(numbers).where(is_click).ffill().to_numpy()

    def follows(closed: bool, before: TowerInput, given: TowerInput) -> bool:
        earlier = start if closed or not before.board else before.board
        pegs = zip(earlier, given.board or (), strict=False)
        return given.pegs == tuple(n for n, (old, new) in enumerate(pegs) if old != new)

    def breaks(before: Array, row: Array) -> Array:
        unfit = is_click[row] & ~map_rows([closes[before], inputs[before], inputs[row]], follows).astype(bool)
        return unfit | (problem[row] < problem[before])  # a clock that is set far back moves whole problems

    rows = np.flatnonzero(kind != _OTHER)
    by_clock, in_file = rows[np.lexsort((clock[rows], run[rows]))], rows[np.argsort(run[rows], kind="stable")]
    return in_file if (by_clock == in_file).all() else likeliest_order(run, [by_clock, in_file], breaks)


def _visits(log: Log, participant: Array, kind: Array, closes: Array, inputs: Array) -> pd.DataFrame:
    """The row that closes a problem does not name it, so problems are told apart in the order of play."""
    clock = log.numbers("time_elapsed", needed=kind != _OTHER)
    run = log.cells.groupby([participant, log.part]).ngroup().to_numpy()
    order = _order(log, run, kind, closes, inputs, clock)
    trial = np.zeros(len(log), np.int64)
    if len(order):
        problem = log.cells["problem_id"].iloc[order].where(lambda ids: ~ids.str.lower().isin(MISSING)).ffill()
        new_run = changes(run[order])
        twice = (
            pd.DataFrame({"run": run, "clock": clock, "kind": pd.factorize(kind)[0]})
            .iloc[order]
            .duplicated()
            .to_numpy()
        )
        begins = new_run | np.roll(closes[order], 1) | changes(problem.fillna("").to_numpy(), kind[order] == PRACTICE)
        trial[order] = pd.Series(begins).groupby([np.cumsum(new_run), kind[order] == PRACTICE]).cumsum()
        log.blame(
            order[twice & (kind[order] != _NO_CLICK)],
            lambda _: "an earlier row has the same time_elapsed. Remove rows that were saved twice.",
        )
    events = pd.DataFrame({"participant": participant, "trial": trial, "kind": kind}, dtype=object)
    place = np.zeros(len(log), np.int64)
    place[order] = np.arange(len(order))
    return in_visits(log, events, [np.where(kind == _OTHER, -1 - log.part, trial)], [place])
