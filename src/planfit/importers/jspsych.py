"""Imports what planfit's jsPsych plugins record, as jsPsych, JATOS and Pavlovia save it: JSON, JSON lines or CSV."""

import json
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from planfit.conditions import TRUE
from planfit.errors import PlanfitError
from planfit.importers.accounting import IS_INVALID
from planfit.importers.logs import TABLE_ENDINGS, Unreadable, sheets_of
from planfit.importers.playback import PRACTICE
from planfit.progress import note
from planfit.studies.cells.records import JSON_ENDINGS, OnFault, read_records
from planfit.studies.cells.sheet import cell_text
from planfit.studies.cells.unpacking import DataFile, data_files
from planfit.studies.folder import SET_ASIDE, StudyFiles
from planfit.studies.recordings import TASK_NAME, Recording, TaskText, recorded_study, task_text
from planfit.studies.tables import table_of
from planfit.values import MISSING
from planfit.wording import counted

_PLUGINS = ("planfit-tower", "planfit-rescue")
_COLUMNS = ["trial_type", "trial_index", "task", "events"]
_FIELDS = {"start": ("date_ms",), "action": ("action", "time_ms", "clock_ms"), "end": ("outcome", "time_ms")}
_UNRECORDED = "ended by the page with nothing recorded"
_COUNTED_AS = {PRACTICE: PRACTICE, _UNRECORDED: f"trials {_UNRECORDED}", IS_INVALID: "invalid trials"}

Row = dict[str, Any]


class _Trial(NamedTuple):
    row: Row
    place: str
    task: TaskText | None
    events: list[Row]
    set_aside: str = ""
    """Why, if it is."""


class _Run(NamedTuple):
    """What one person did between loading the page and leaving it."""

    participant: str
    trials: list[_Trial]

    @property
    def date_ms(self) -> float:
        dates = (event["date_ms"] for trial in self.trials for event in trial.events if event["type"] == "start")
        return next(dates, math.inf)


def read_jspsych(source: Path, skip_invalid: bool = False) -> StudyFiles:
    """`source` is a file, a folder or an archive. Without a `participant` property, each run is one numbered person."""
    left_out: Counter[str] = Counter()
    files = data_files(source, (*JSON_ENDINGS, *TABLE_ENDINGS))
    runs = [run for file in files for run in _runs(file, Unreadable(skip_invalid), left_out)]
    recordings: list[Recording] = []
    played: Counter[str] = Counter()
    seen, places, aside, unnamed = set(), {}, [], 0
    # Within a run the order is jsPsych's own, which holds even if the computer's clock was set back.
    for named, trials in sorted(runs, key=lambda run: run.date_ms):
        person = named
        for row, place, task, events, reason in trials:
            if reason or task is None:
                continue
            if (content := (named, _index(row), task, tuple(tuple(event.values()) for event in events))) in seen:
                left_out["trials saved twice"] += 1
                continue
            seen.add(content)
            if not person:
                person = f"run{(unnamed := unnamed + 1):04}"
            played[person] += 1
            columns = {"condition": row["condition"]} if "condition" in row else {}
            recordings.append(Recording(person, played[person], task, events, columns))
            places[person, played[person]] = place
        for trial in [trial for trial in trials if trial.set_aside]:
            left_out[_COUNTED_AS[trial.set_aside]] += 1
            aside.append((person, _index(trial.row), trial.task.name if trial.task else "", trial.set_aside))
    if not any(event["type"] == "action" for recording in recordings for event in recording.events):
        raise PlanfitError(
            f"{source} holds no test trial with an action whose trial_type is {' or '.join(_PLUGINS)}. "
            "Give the JSON or CSV data that jsPsych saved."
        )
    if unnamed:
        note(f"{counted(unnamed, 'run')} had no property 'participant'. Such runs are numbered in the order of play.")
    settings = {"title": "jsPsych experiment", "source": "Imported from jsPsych's data"}
    study = recorded_study(recordings, {**settings, "source_rows": {"test trials": len(recordings), **left_out}})
    study.set_aside = pd.DataFrame(aside, columns=SET_ASIDE)
    study.place_of = lambda row: places[study.steps["participant"][row], study.steps["trial"][row]]
    return study


def _runs(file: DataFile, unreadable: Unreadable, left_out: Counter[str]) -> list[_Run]:
    """jsPsych counts each run's trials from 0, which tells runs apart in files that were joined."""
    faults: list[PlanfitError] = []
    try:
        rows = list(_rows(file, faults.append))
    except PlanfitError as error:
        rows, faults = [], [error]
    for fault in faults:
        unreadable(fault)
    runs: dict[tuple[str, int], list[_Trial]] = defaultdict(list)
    run, last_index = 0, -1
    for place, row in rows:
        if (index := _index(row)).isdecimal():
            run += int(index) <= last_index
            last_index = int(index)
        if _word(row, "trial_type") in _PLUGINS:
            runs[cell_text(row.get("participant")).strip(), run].append(_read_trial(row, place, unreadable))
        else:
            left_out["trials of other plugins"] += 1
    return [_Run(participant, trials) for (participant, _), trials in runs.items()]


def _word(row: Row, key: str) -> str:
    return str(row.get(key, "")).strip().lower().removesuffix(".0")


def _index(row: Row) -> str:
    return _word(row, "trial_index")


def _rows(file: DataFile, unreadable: OnFault) -> Iterator[tuple[str, Row]]:
    """Each trial, with its place. JATOS names every result data.txt, be it JSON or CSV."""
    is_text = file.ending in (*JSON_ENDINGS, ".txt", ".csv", "")
    if is_text and not (text := file.text()).strip():
        note(f"{file.place} is empty, so it was passed over.")
    elif file.ending in JSON_ENDINGS or (is_text and text.lstrip().startswith(("[", "{"))):
        records = read_records(text, file.place, unreadable)
        if any("trial_type" in record for record in records):
            yield from ((f"{file.place}, trial {number}", record) for number, record in enumerate(records, start=1))
        elif records:
            note(f"{file.place} has no trial_type, so it was passed over.")
    else:
        for sheet in sheets_of(file, _COLUMNS, unreadable):
            if "trial_type" in sheet.header:
                yield from ((f"{sheet.place}, row {n}", row) for n, row in table_of(sheet).to_dict("index").items())
            else:
                note(f"{sheet.place} has no column trial_type, so it was passed over.")


def _read_trial(row: Row, place: str, unreadable: Unreadable) -> _Trial:
    if all(_is_empty(row.get(key)) for key in ("task", "events")):
        return _Trial(row, place, None, [], _UNRECORDED)
    try:
        task, events = _task_and_events(row, place)
    except PlanfitError as error:
        unreadable(error)
        return _Trial(row, place, None, [], IS_INVALID)
    return _Trial(row, place, task, events, PRACTICE if _word(row, "practice") in TRUE else "")


def _is_empty(value: Any) -> bool:
    return value.lower() in MISSING if isinstance(value, str) else not value


def _task_and_events(row: Row, place: str) -> tuple[TaskText, list[Row]]:
    try:
        task, events = (json.loads(row[key]) if isinstance(row[key], str) else row[key] for key in ("task", "events"))
        if not re.fullmatch(TASK_NAME, task["name"]):
            raise PlanfitError(f"{task['name']!r} cannot name a task. Use lower-case letters, digits, - and _.")
        return _task(task["name"], json.dumps(task["definition"])), [_event(event) for event in events]
    except PlanfitError as error:
        raise PlanfitError(f"{place}: {error}") from None
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise PlanfitError(
            f"{place}: 'task' and 'events' are not as the plugin recorded them ({error!r}). "
            "Use the data as jsPsych saved it; a spreadsheet may have cut a long cell."
        ) from None


def _event(event: Row) -> Row:
    fields = _FIELDS.get(event["type"], ())
    return {key: (float if key.endswith("_ms") else str)(event[key]) for key in ("type", *fields)}


@lru_cache(maxsize=1000)
def _task(name: str, definition: str) -> TaskText:
    found = json.loads(definition)
    if "pegs" in found:  # some tools write 3 as 3.0
        found["pegs"] = [int(cell_text(height)) for height in found["pegs"]]
    return task_text(name, found)
