"""Imports PEBL's Tower of London and Tower of Hanoi: a row with the board after each whole move, step 0 the start."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from planfit.arrays import Array
from planfit.errors import PlanfitError
from planfit.importers.accounting import study_files
from planfit.importers.logs import Log, read_log
from planfit.importers.ordering import changes, in_visits, likeliest_order, one_task_a_visit, with_text
from planfit.importers.playback import INPUT, RESTART, SHOWN, TIMED_OUT, Playback
from planfit.importers.timing import pauses_of_clock
from planfit.importers.tower_checks import note_hanoi
from planfit.importers.towers import TowerInput, TowerMoves, TowerTask, name_tasks, peg_puzzle
from planfit.puzzles.pegs import PegPuzzle
from planfit.studies.folder import StudyFiles
from planfit.studies.tables import map_rows

_COLUMNS = ["sub", "trial", "current", "end", "step", "abstime"]
_PRESETS_WITH = {(6, 6, 6): "12", (3, 2, 1): "3A", (1, 2, 3): "4890", (5, 5, 5): "567"}
PRESETS = {key: heights for heights, keys in _PRESETS_WITH.items() for key in keys}
"""The pegs' heights under each key of the menu with which PEBL's Tower of London starts."""


def read_pebl(
    source: Path,
    skip_invalid: bool = False,
    pegs: Sequence[int] | None = None,
    preset: str | int | None = None,
    puzzle: str | None = None,
    sheet: str | None = None,
) -> StudyFiles:
    """PEBL times only whole moves, so the study has the whole-move domain. The times come from `abstime`."""
    log = read_log(source, _COLUMNS, ["reset", "tries"], sheet, skip_invalid)
    is_hanoi = log.cells["end"].drop_duplicates().str.fullmatch(r"\d+(\.0)?").mean() > 0.5
    tower = _puzzle(puzzle or ("hanoi" if is_hanoi else "london"), pegs, preset)
    boards = tower.read_boards([*pd.unique(log["current"]), *pd.unique(log["end"])])
    for column in ("current", "end"):
        example = "112" if is_hanoi else "|21|3||"
        log.require(column, log.cells[column].isin(boards).to_numpy(), f"a board such as {example}")
    trial, step, clock = (log.numbers(column, needed=True) for column in ("trial", "step", "abstime"))
    events = _visits(log, trial, step, clock)
    rows, first = events.index.to_numpy(), changes(events["visit"].to_numpy())
    log.blame(rows[first & (step[rows] != 0)], lambda _: "the trial has no step 0, which gives its start. Add the row.")
    start = np.empty(len(log), object)
    start[rows] = log["current"][rows[first]][events["visit"]]
    task, tasks = name_tasks(
        map_rows([start, log["end"]], lambda *ends: TowerTask.between(tower, *map(boards.get, ends)))
    )
    moves = TowerMoves(log, task, tasks, whole_moves=True)
    kind, retry = _kinds(log, rows, first, step[rows], (log["current"] == start)[rows])
    inputs = map_rows([log["current"]], lambda cell: TowerInput(None, boards.get(cell)))
    events = one_task_a_visit(log, with_text(events, task=task[rows], kind=kind, input=inputs[rows]))
    events["retry"] = retry
    events["pause"] = pauses_of_clock(log, events, clock, "abstime", "session")
    # PEBL writes no row for a click that it refuses, so a move that changes nothing is a piece put back.
    played = Playback(log, events, moves.tasks, moves, puts_back=lambda *_: True)
    further = [name for name in log.cells if name not in ("sub", "trial", "step")]
    title = f"Tower of {'Hanoi' if tower.piece == 'disc' else 'London'} (PEBL)"
    files = study_files(
        played, further, {"title": title, "source": f"Imported from {source.resolve().name}"}, skip_invalid
    )
    note_hanoi(played, moves)
    return files


def _puzzle(name: str, pegs: Sequence[int] | None, preset: str | int | None) -> PegPuzzle:
    menu = "; ".join(f"{', '.join(keys)} have {','.join(map(str, heights))}" for heights, keys in _PRESETS_WITH.items())
    if preset is not None:
        if (heights := PRESETS.get(str(preset).strip().upper())) is None:
            raise PlanfitError(f"`preset` is '{preset}'. Give the key that was chosen in PEBL's menu: {menu}.")
        if pegs and tuple(pegs) != heights:
            raise PlanfitError(f"The preset {preset} has pegs of heights {heights}, but `pegs` differs. Give only one.")
        pegs = heights
    if name == "london" and not pegs:
        raise PlanfitError(
            "PEBL does not record how many balls each peg holds, and that decides which moves are legal. Give the key "
            "that was chosen in its menu, as in `preset=3`, or the heights, as in `pegs=(3, 2, 1)`. "
            f"The presets {menu}."
        )
    return peg_puzzle(name, pegs)


def _visits(log: Log, trial: Array, step: Array, clock: Array) -> pd.DataFrame:
    """ "Add Session" appends to a person's file, and both `abstime` and the trial numbers start again."""
    person = log.ids("sub")
    record = log.cells.groupby([person, log.part]).ngroup().to_numpy()
    lowest = pd.Series(trial).groupby(record).transform("min").to_numpy()

    def breaks(before: Array, row: Array) -> Array:
        follows = (trial[row] == trial[before]) & (step[row] > step[before]) & (step[row] <= step[before] + 1)
        opens = (step[row] == 0) & ((trial[row] >= trial[before]) | (trial[row] == lowest[row]))
        return ~(follows | opens)

    in_file = np.argsort(record, kind="stable")
    backwards = np.lexsort((-np.arange(len(log)), record))
    order = likeliest_order(record, [in_file, backwards, np.lexsort((step, clock, trial, record))], breaks)
    before, opens = np.roll(order, 1), step[order] == 0
    # A retry has the start of the attempt before it.
    task = pd.Series(log.cells.groupby(["current", "end"]).ngroup().to_numpy()[order]).where(opens).ffill().to_numpy()
    again = (trial[order] < trial[before]) | (clock[order] < clock[before])
    again |= (trial[order] == trial[before]) & changes(task)
    twice = pd.DataFrame({"record": record, "trial": trial, "step": step, "clock": clock}).duplicated().to_numpy()
    log.blame(twice & (step > 0), lambda _: "an earlier row has this trial, step and abstime. Remove the copy.")
    session, place = np.empty(len(log), np.int64), np.argsort(order)
    session[order] = pd.Series(opens & again & ~changes(record[order])).groupby(record[order]).cumsum() + 1
    if session.max() > 1 and "session" not in log.cells:
        log.cells["session"] = session.astype(str).astype(object)
    events = pd.DataFrame({"participant": person, "trial": log["trial"], "kind": INPUT}, dtype=object)
    return in_visits(log, events, [session, trial], [place])


def _kinds(log: Log, rows: Array, first: Array, step: Array, at_start: Array) -> tuple[Array, Array]:
    """What each of the rows is, and whether it begins another attempt."""

    def rises(column: str) -> Array:
        return (
            np.diff(log.numbers(column)[rows], prepend=np.nan) > 0 if column in log.cells else np.zeros(len(rows), bool)
        )

    unchanged = ~changes(log["current"][rows]) & ~first
    was_reset = ~first & rises("reset") & (unchanged | at_start)
    kind = np.select([first, was_reset, step == 0], [SHOWN, RESTART, SHOWN], INPUT).astype(object)
    after_input = np.roll(kind == INPUT, 1)
    retry = ~first & (kind == SHOWN) & (after_input | rises("tries"))
    retry |= (kind == INPUT) & after_input & (step == 1) & (np.roll(step, 1) > 1)
    # At the time limit PEBL writes one more row, in which nothing has moved.
    is_last = np.roll(first | (kind == SHOWN), -1)
    kind[is_last & (kind == INPUT) & unchanged & (log["current"] != log["end"])[rows]] = TIMED_OUT
    return kind, retry
