"""Imports any log that is a table, with one row for each step or event."""

import copy
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from planfit.arrays import Array
from planfit.errors import PlanfitError
from planfit.importers import ordering, timing
from planfit.importers.accounting import study_files
from planfit.importers.columns import IGNORED, TableOptions, row_kinds, with_columns
from planfit.importers.logs import Log, read_log
from planfit.importers.ordering import changes
from planfit.importers.playback import (
    GAVE_UP,
    IDLE,
    INPUT,
    OUTCOMES,
    OUTSIDE,
    PLAYED,
    PRACTICE,
    RESTART,
    SHOWN,
    TIMED_OUT,
    Playback,
)
from planfit.importers.table_moves import Moves, pattern_moves, tower_moves
from planfit.importers.tower_checks import check_boards, note_hanoi
from planfit.importers.towers import TowerMoves
from planfit.importers.trial_order import attempts_of, refuse_sittings_as_retries, visits_of
from planfit.progress import note
from planfit.studies.folder import StudyFiles
from planfit.values import MISSING
from planfit.wording import counted

_MANY_IDLE = 0.2
_RETURN_CURE = (
    "If that is another session or block, name its column, as in `trial='session,trial'`. If it is a retry, pass "
    '`attempt=COLUMN`. Or pass `trial=""` to begin a trial wherever the task changes.'
)


def read_any_table(source: Path, skip_invalid: bool = False, **given: Any) -> StudyFiles:
    """`given` holds the fields of `TableOptions`."""
    options = TableOptions(**given)
    log = read_log(source, (), options.likely_columns(), options.sheet, skip_invalid)
    options = with_columns(options, log)
    kind = row_kinds(options, log)
    attempt = attempts_of(options, log)
    events = visits_of(options, log, kind, attempt)
    kind[_shown_without_a_move(options, log, kind, events)] = SHOWN
    if options.action or options.pattern:
        moves = pattern_moves(options, log, kind)
    else:
        moves = tower_moves(options, log, kind, events["visit"].sort_index().to_numpy())
    # A row that makes a move and is also marked as timed out or given up says how its trial ended.
    ending = np.where(np.isin(kind, [TIMED_OUT, GAVE_UP]) & (pd.notna(moves.inputs) | moves.at_start), kind, "")
    kind = np.where(ending != "", INPUT, kind)
    if options.move_columns != [options.board]:
        log.blame(
            np.isin(kind, [SHOWN, RESTART]) & pd.notna(moves.inputs),
            lambda _: (
                "the row is marked as a start or restart, but it also holds a step. Number a task's attempts "
                'in a column and pass `attempt=COLUMN`, or unmark the row with `shown=""` or `restart=""`.'
            ),
        )
    rows = events.index
    events = ordering.with_text(
        events, kind=kind[rows], task=np.where(kind == IGNORED, "", moves.task)[rows], input=moves.inputs[rows]
    )
    events = _timed(options, log, ordering.one_task_a_visit(log, events), moves, attempt)
    refuse_sittings_as_retries(options, log, events)
    played = _play(log, events, moves)
    for at in np.flatnonzero((ending[events.index] != "") & (np.array(played.trial) >= 0)):
        trial = played.trials[played.trial[at]]
        trial.outcome = trial.outcome or OUTCOMES[ending[events.index[at]]]
    if isinstance(moves.read, TowerMoves) and (skip_invalid or not log.faults):
        note_hanoi(played, moves.read)
        if not options.as_recorded:
            check_boards(played, moves.read)
    if (idle := played.kind.count(IDLE) + played.kind.count(OUTSIDE)) > _MANY_IDLE * (kind == INPUT).sum():
        note(f"{idle:,} inputs move nothing, which is many. Check the tasks, the pegs and the rows that end trials.")
    if past := sum(trial.went_on for trial in played.trials):
        note(f"Play goes on after the goal is reached in {counted(past, 'trial')}. Check the goals and trial numbers.")
    used = options.columns("participant", "step", "attempt", "action", "time")
    used += [name for name in options.columns("task") if (log[name][rows] == moves.task[rows]).all()]
    used += options.columns("trial")[:1] if len(options.columns("trial")) == 1 else []
    settings = {**moves.settings, "title": source.resolve().stem, "source": f"Imported from {source.resolve().name}"}
    files = study_files(played, [name for name in log.cells if name not in used], settings, skip_invalid)
    return replace(files, time_column=options.time or options.clock or "")


def _play(log: Log, events: pd.DataFrame, moves: Moves) -> Playback:
    return Playback(log, events, moves.read.tasks, moves.read, puts_back=moves.read.puts_back)


def _shown_without_a_move(options: TableOptions, log: Log, kind: Array, events: pd.DataFrame) -> Array:
    """The rows that are all there is of a trial, and hold no step: the board appeared, and nothing was done."""
    rows = events.index.to_numpy()
    plays = events["kind"].isin(PLAYED).to_numpy()
    alone = rows[plays & (np.bincount(events["visit"], plays)[events["visit"]] == 1)]
    cells = log.cells.iloc[alone]
    empty = cells[options.move_columns].map(str.lower).isin(MISSING).all(axis=1) & (kind[alone] == INPUT)
    # A row of totals has no task, or a word for its trial.
    for name in [name for name in options.columns("task", "goal") if name in cells][:1]:
        empty &= cells[name] != ""
    for name in options.columns("trial")[-1:]:
        empty &= cells[name].str.contains(r"\d") | (name in options.columns("task"))
    return alone[empty.to_numpy(bool)]


def _timed(options: TableOptions, log: Log, events: pd.DataFrame, moves: Moves, attempt: Array) -> pd.DataFrame:
    """Put each visit's rows in order, and add `retry` and `pause`."""
    kind = events["kind"].sort_index().to_numpy()
    column, used = options.time or options.clock, ~np.isin(kind, [IGNORED, PRACTICE])
    times = timing.milliseconds(log, column, options.unit, used) if column else np.full(len(log), np.nan)
    stamped = bool(column and timing.is_timestamp(log, column))
    if options.time and stamped:
        raise PlanfitError(f"{column} holds dates, so it is a running clock. Give it as `clock='{column}'`.")
    zero = "session" if stamped else options.clock_zero
    steps = log.numbers(options.step, kind == INPUT, used) if options.step else np.full(len(log), np.nan)
    if options.clock and not stamped:
        times = timing.past_midnight(log, options.clock, times, events["visit"].sort_index().to_numpy())
    key = steps if options.step or not options.clock else times
    ordering.blame_returns(log, events, key, attempt, bool(options.step), _RETURN_CURE)
    if options.step:
        events = ordering.by_key(events, steps, attempt, is_step=True)
    elif options.clock:
        log.require(options.clock, (kind != INPUT) | ~np.isnan(times), "a time, unless `step` gives the rows' order")
        events = _by_clock(log, events, times, attempt, moves, options.clock)
    else:
        note("No column numbers the steps, so they are taken in the file's order. Otherwise, pass `step=COLUMN`.")
    rows, first = events.index, changes(events["visit"].to_numpy())
    events["retry"] = changes(attempt[rows]) & ~first
    if not np.isnan(steps).all():
        events["retry"] |= ordering.retries_by_step(log, events, steps, options.step or "")
    # The start board opens an attempt, unless a pause before it shows it to be a click that moved nothing.
    opens = (steps[rows] == 0) | ~(times[rows] > 0) | (zero == "session") | pd.isna(events["input"])
    opens &= moves.at_start[rows] & (first | events["retry"]) & (events["kind"] == INPUT)
    events = ordering.with_text(events, kind=np.where(opens, SHOWN, events["kind"]))
    log.blame(rows[(events["kind"] == INPUT) & pd.isna(events["input"])].to_numpy(), lambda _: "the row has no step.")
    if options.clock:
        timing.refuse_whole_minutes(log, options.clock, times)
        return events.assign(pause=timing.pauses_of_clock(log, events, times, options.clock, zero))
    if not column:
        note("The log has no times, so the study has none. Otherwise, pass `time=COLUMN` or `clock=COLUMN`.")
    return events.assign(pause=times[events.index])


def _by_clock(log: Log, events: pd.DataFrame, clock: Array, attempt: Array, moves: Moves, column: str) -> pd.DataFrame:
    """Sort each visit by the clock. In a file that is mostly in order, the replay says if the clock is at fault."""
    ordered = ordering.by_key(events, clock, attempt, is_step=False)
    visit = events["visit"].to_numpy()
    plays = events["kind"].isin(PLAYED).to_numpy()
    moved = events.index[plays] != ordered.index[ordered["kind"].isin(PLAYED)]
    if not moved.any():
        return ordered
    rows = events.index[plays]
    rises = np.diff(clock[rows])[~changes(visit[plays], attempt[rows])[1:]]
    keeps = np.zeros(visit.max() + 1, bool)
    if (rises > 0).sum() >= 2 * (rises < 0).sum():
        disputed = np.isin(visit, visit[plays][moved])
        in_file, by_clock = (_misfits(log, rows[disputed], attempt, moves, len(keeps)) for rows in (events, ordered))
        keeps = in_file < np.minimum(by_clock, 1)
        log.blame(
            rows[moved & (np.minimum(in_file, by_clock) >= 1)[visit[plays]]].to_numpy(),
            lambda _: (
                f"{column} runs backwards in this trial, and its moves fit neither the file's order nor the clock's. "
                "If it starts again in a retry, pass `attempt=COLUMN`; or number the rows, and pass `step=COLUMN`."
            ),
        )
    if not keeps[visit[plays][moved]].all():
        note(f"Rows were put in the order of {column}. If it starts again in a retry, pass `attempt=COLUMN`.")
    return events.loc[np.where(keeps[visit], events.index, ordered.index)]


def _misfits(log: Log, events: pd.DataFrame, attempt: Array, moves: Moves, visits: int) -> Array:
    """For each visit, the inputs that cannot be played in this order; and a half if it does not end at the goal."""
    events = events[(events["kind"] != INPUT) | events["input"].notna()]
    visit = events["visit"].to_numpy()
    trial_log = copy.copy(log)
    trial_log.faults = {}
    played = _play(trial_log, events.assign(pause=0.0, retry=changes(attempt[events.index])), moves)
    unfit = (np.array(played.kind) == IDLE) | events.index.isin(list(trial_log.faults))
    counts = np.bincount(visit, unfit, visits) + 0.5
    for trial in played.trials:
        counts[visit[trial.first_row]] -= trial.put_backs
    counts[list({visit[trial.first_row] for trial in played.trials if trial.outcome == "solved"})] -= 0.5
    return counts
