"""Imports any log that is a table, with one row for each step or event."""

import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from planfit.arrays import Array
from planfit.errors import PlanfitError
from planfit.progress import note
from planfit.studies.folder import StudyFiles
from planfit.studies.importers import ordering, timing
from planfit.studies.importers.accounting import study_files
from planfit.studies.importers.columns import IGNORED, TableOptions, row_kinds, with_columns
from planfit.studies.importers.logs import Log, read_log
from planfit.studies.importers.ordering import changes
from planfit.studies.importers.playback import (
    GAVE_UP,
    IDLE,
    INPUT,
    OUTCOMES,
    OUTSIDE,
    PRACTICE,
    RESTART,
    SHOWN,
    TIMED_OUT,
    Playback,
)
from planfit.studies.importers.table_moves import Moves, pattern_moves, tower_moves
from planfit.studies.tables import map_distinct, map_rows
from planfit.values import MISSING
from planfit.wording import counted, listed

_MANY_IDLE = 0.2
_RETURN_CURE = (
    "If that is another session or block, name its column, as in --trial session,trial. If it is a retry, pass "
    '--attempt COLUMN. Or pass --trial "" to begin a trial wherever the task changes.'
)
_SITTINGS = re.compile(r"(session|wave|day|run|block|condition)(_?(id|no|nr|num|number|name))?")


def read_any_table(source: Path, skip_invalid: bool = False, **given: Any) -> StudyFiles:
    """`given` holds the fields of `TableOptions`."""
    options = TableOptions(**given)
    log = read_log(source, (), options.likely_columns(), options.sheet)
    options = with_columns(options, log)
    kind = row_kinds(options, log)
    attempt = _rank(log, options.attempt) if options.attempt else np.zeros(len(log))
    events = _visits(options, log, kind, attempt)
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
                'in a column and pass --attempt COLUMN, or unmark the row with --shown "" or --restart "".'
            ),
        )
    rows = events.index
    events = events.assign(
        kind=kind[rows], task=np.where(kind == IGNORED, "", moves.task)[rows], input=moves.inputs[rows]
    )
    events = _timed(options, log, ordering.one_task_a_visit(log, events), moves, attempt)
    played = Playback(log, events, moves.read.tasks, moves.read)
    for at in np.flatnonzero((ending[events.index] != "") & (np.array(played.trial) >= 0)):
        trial = played.trials[played.trial[at]]
        trial.outcome = trial.outcome or OUTCOMES[ending[events.index[at]]]
    if (idle := played.kind.count(IDLE) + played.kind.count(OUTSIDE)) > _MANY_IDLE * (kind == INPUT).sum():
        note(f"{idle:,} inputs move nothing, which is many. Check the tasks, the pegs and the rows that end trials.")
    if past := sum(trial.went_on for trial in played.trials):
        note(f"Play goes on after the goal is reached in {counted(past, 'trial')}. Check the goals and trial numbers.")
    used = options.columns("participant", "step", "attempt", "action", "time")
    used += [name for name in options.columns("task") if (log[name][rows] == moves.task[rows]).all()]
    used += options.columns("trial")[:1] if len(options.columns("trial")) == 1 else []
    settings = {**moves.settings, "title": source.resolve().stem, "source": f"Imported from {source.resolve().name}"}
    return study_files(played, [name for name in log.cells if name not in used], settings, skip_invalid)


def _visits(options: TableOptions, log: Log, kind: Array, attempt: Array) -> pd.DataFrame:
    if options.participant:
        participant = log[options.participant]
    elif log.source.is_dir() or len(log.names) > 1:
        note("No column names the participant, so each file or sheet is one. Otherwise, pass --participant COLUMN.")
        participant = log.names[log.part]
    else:
        raise PlanfitError(
            f"Which column of {log.source} names the participant? It has {', '.join(log.cells)[:300]}. Pass "
            "--participant COLUMN, or give a folder with a file for each person."
        )
    if columns := options.columns("trial"):
        columns = [*_sittings(options, log, kind, participant), *columns]
        for name in columns:
            given = ~np.isin(log.words(name), list(MISSING))
            log.require(name, given | (kind == IGNORED), "given on every row that --ignore does not pick")
        keys = [_rank(log, name, participant) for name in columns]
        trial = map_rows([log[name] for name in columns], lambda *cells: "/".join(cells))
    else:
        if not (columns := [name for name in options.columns("task", "start", "goal") if name in log.cells]):
            raise PlanfitError(f"Which column of {log.source} numbers the trials? Pass --trial COLUMN.")
        note("No column numbers the trials, so one begins wherever the task changes. Otherwise, pass --trial COLUMN.")
        tasks = (
            log.cells[columns]
            .where((log.cells[columns] != "") & (kind != IGNORED)[:, None])
            .groupby(participant)
            .ffill()
            .fillna("")
        )
        begins = (tasks != tasks.groupby(participant).shift()).any(axis=1)
        trial = begins.groupby(participant).cumsum().to_numpy()
        keys = [trial]
    events = pd.DataFrame({"participant": participant, "trial": trial, "kind": kind}, dtype=object)
    return ordering.in_visits(log, events, keys, [attempt])


def _sittings(options: TableOptions, log: Log, kind: Array, participant: Array) -> list[str]:
    """The columns, such as session, in each value of which the trial numbers start again."""
    own = options.columns("trial")
    taken = options.columns("participant", "trial", "task", "step", "attempt") + options.move_columns
    names = [name for name in log.cells if _SITTINGS.fullmatch(name) and name not in taken]
    cells = log.cells[[*names, *own]].assign(**{"": participant})[kind == INPUT]
    found: list[str] = []
    for name in sorted(names, key=lambda name: _SITTINGS.pattern.index(name[:3])):
        if cells[cells[name] != ""].groupby(["", *found, *own])[name].nunique().max() > 1:
            found.append(name)
    if found:
        note(f"Trial numbers start again in each {listed(found)}, so trials go by {listed([*found, *own])}.")
    return found


def _rank(log: Log, column: str, participant: Array | None = None) -> Array:
    """Numbers sort as numbers. Other labels sort as each person first meets them."""
    cells = log.cells[column]
    numbers = map_distinct(cells, lambda cell: pd.to_numeric(cell.replace(",", "."), errors="coerce"), float)
    if (np.isnan(numbers) & ~np.isin(log.words(column), [*MISSING, "practice"])).any():
        note(f"{column} is not all numbers, so its values are taken in the order in which the file first has them.")
        return cells.groupby([cells] if participant is None else [participant, cells], sort=False).ngroup().to_numpy()
    return pd.Series(numbers).ffill().fillna(-1).to_numpy()


def _timed(options: TableOptions, log: Log, events: pd.DataFrame, moves: Moves, attempt: Array) -> pd.DataFrame:
    """Put each visit's rows in order, and add `retry` and `pause`."""
    kind = events["kind"].sort_index().to_numpy()
    column, used = options.time or options.clock, ~np.isin(kind, [IGNORED, PRACTICE])
    times = timing.milliseconds(log, column, options.unit, used) if column else np.full(len(log), np.nan)
    stamped = bool(column and timing.is_timestamp(log, column))
    if options.time and stamped:
        raise PlanfitError(f"{column} holds dates, so it is a running clock. Give it as --clock {column}.")
    zero = "session" if stamped else options.clock_zero
    steps = log.numbers(options.step, kind == INPUT, used) if options.step else np.full(len(log), np.nan)
    if options.clock and not stamped:
        times = timing.past_midnight(log, options.clock, times, events["visit"].sort_index().to_numpy())
    key = steps if options.step or not options.clock else times
    ordering.blame_returns(log, events, key, attempt, bool(options.step), _RETURN_CURE)
    if options.step:
        events = ordering.by_key(events, steps, attempt, is_step=True)
    elif options.clock:
        log.require(options.clock, (kind != INPUT) | ~np.isnan(times), "a time, unless --step gives the rows' order")
        unsorted, events = events.index, ordering.by_key(events, times, attempt, is_step=False)
        if (events.index != unsorted)[~events["kind"].isin([IGNORED, PRACTICE])].any():
            note(f"Rows were put in the order of {column}. If it starts again in a retry, pass --attempt COLUMN.")
    else:
        note("No column numbers the steps, so they are taken in the file's order. Otherwise, pass --step COLUMN.")
    rows, first = events.index, changes(events["visit"].to_numpy())
    events["retry"] = changes(attempt[rows]) & ~first
    if not np.isnan(steps).all():
        events["retry"] |= ordering.retries_by_step(log, events, steps, options.step or "")
    # The start board opens an attempt, unless a pause before it shows it to be a click that moved nothing.
    opens = (steps[rows] == 0) | ~(times[rows] > 0) | (zero == "session") | pd.isna(events["input"])
    opens &= moves.at_start[rows] & (first | events["retry"]) & (events["kind"] == INPUT)
    events["kind"] = np.where(opens, SHOWN, events["kind"])
    log.blame(rows[(events["kind"] == INPUT) & pd.isna(events["input"])].to_numpy(), lambda _: "the row has no step.")
    if options.clock:
        return events.assign(pause=timing.pauses_of_clock(log, events, times, options.clock, zero))
    if not column:
        note("The log has no times, so the study has none. Otherwise, pass --time COLUMN or --clock COLUMN.")
    return events.assign(pause=timing.pauses_of_times(events, times, column or ""))
