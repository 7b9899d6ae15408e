"""Imports PEBL's Tower of London: a row with the board after each whole move, step 0 being the start."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from planfit.studies.folder import StudyFiles
from planfit.studies.importers.accounting import study_files
from planfit.studies.importers.boards import read_boards
from planfit.studies.importers.logs import read_log
from planfit.studies.importers.ordering import blame_returns, changes, in_visits, one_task_a_visit
from planfit.studies.importers.playback import INPUT, RESTART, SHOWN, Playback
from planfit.studies.importers.timing import pauses_of_clock
from planfit.studies.importers.towers import TowerInput, TowerMoves, TowerTask, name_tasks, peg_heights
from planfit.studies.tables import map_rows

_COLUMNS = ["sub", "trial", "current", "end", "step", "reset", "abstime"]


def read_pebl(
    source: Path, skip_invalid: bool = False, pegs: Sequence[int] | None = None, sheet: str | None = None
) -> StudyFiles:
    """PEBL times only whole moves, so the study has the whole-move domain. The times come from `abstime`."""
    log = read_log(source, _COLUMNS, sheet=sheet)
    heights = peg_heights(pegs)
    trial, step, clock = (log.numbers(column, needed=True) for column in ("trial", "step", "abstime"))
    boards = read_boards([*pd.unique(log["current"]), *pd.unique(log["end"])], len(heights))
    for column in ("current", "end"):
        log.require(column, log.cells[column].isin(boards).to_numpy(), "a board such as |21|3||")
    events = pd.DataFrame({"participant": log["sub"], "trial": log["trial"], "kind": INPUT}, dtype=object)
    events = in_visits(log, events, [trial], [clock, step])
    cure = "PEBL adds a second session to the same file. Give it its own sub, or its own trial numbers."
    blame_returns(log, events, step, np.zeros(len(log)), True, cure)
    rows, first = events.index.to_numpy(), changes(events["visit"].to_numpy())
    log.blame(rows[first & (step[rows] != 0)], lambda _: "the trial has no step 0, which gives its start. Add the row.")
    start = np.empty(len(log), object)
    start[rows] = log["current"][rows[first]][events["visit"]]
    task, tasks = name_tasks(
        map_rows([start, log["end"]], lambda *ends: TowerTask.between(heights, *map(boards.get, ends)))
    )
    moves = TowerMoves(log, task, tasks, whole_moves=True)
    at_start = (log["current"] == start)[rows]
    log.blame(
        rows[(step[rows] == 0) & ~at_start],
        lambda _: "this trial has another start in an earlier row. Is it of another session?",
    )
    was_reset = at_start & ((step[rows] == 0) | (np.diff(log.numbers("reset")[rows], prepend=np.nan) > 0))
    kind = np.select([first, was_reset], [SHOWN, RESTART], INPUT).astype(object)
    kind[(kind == RESTART) & np.roll(kind != INPUT, 1)] = SHOWN  # the board was at its start already
    events = events.assign(
        task=task[rows],
        kind=kind,
        input=map_rows([log["current"]], lambda cell: TowerInput(None, boards.get(cell)))[rows],
        retry=(kind == INPUT) & (step[rows] == 1) & (np.roll(step[rows], 1) > 1) & np.roll(kind == INPUT, 1),
    )
    events = one_task_a_visit(log, events)
    events["pause"] = pauses_of_clock(log, events, clock, "abstime", "session")
    further = [name for name in log.cells if name not in ("sub", "trial", "step")]
    settings = {"title": "Tower of London (PEBL)", "source": f"Imported from {source.resolve().name}"}
    return study_files(Playback(log, events, moves.tasks, moves), further, settings, skip_invalid)
