"""Imports what planfit's jsPsych plugins record, as jsPsych, JATOS and Pavlovia save it: JSON, JSON lines or CSV."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

import pandas as pd

from planfit.errors import PlanfitError
from planfit.files import read_text
from planfit.progress import note
from planfit.studies.cells.delimited import read_delimited
from planfit.studies.folder import SET_ASIDE, StudyFiles
from planfit.studies.importers.logs import data_files
from planfit.studies.importers.playback import PRACTICE
from planfit.studies.recordings import TASK_NAME, Recording, TaskText, recorded_study, task_text
from planfit.studies.tables import table_of
from planfit.wording import counted

_PLUGINS = ("planfit-tower", "planfit-rescue")
_ENDINGS = (".json", ".jsonl", ".txt", ".csv", ".tsv")
_FIELDS = {"start": ("date_ms",), "action": ("action", "time_ms", "clock_ms"), "end": ("outcome", "time_ms")}
_SPACE = re.compile(r"\s*")

Row = dict[str, Any]


def read_jspsych(source: Path) -> StudyFiles:
    """`source` is one file, or a folder of them. Without a `participant` property, each run is one numbered person."""
    recordings: list[Recording] = []
    played: Counter[str] = Counter()
    left_out: Counter[str] = Counter()
    seen = set()
    practice = []
    unnamed: dict[tuple[Path, int], str] = {}
    for file in data_files(source, _ENDINGS):
        for run, place, row in _rows(file):
            if str(row.get("trial_type")).strip().lower() not in _PLUGINS:
                left_out["trials of other plugins"] += 1
                continue
            task, events = _trial(row, f"{file}, {place}")
            named = "" if row.get("participant") is None else str(row["participant"]).strip()
            if str(row.get("practice")).strip().lower() == "true":
                left_out[PRACTICE] += 1
                practice.append((named or (file, run), row.get("trial_index"), task.name))
            elif (content := (named, str(row.get("trial_index")), task, json.dumps(events))) in seen:
                left_out["trials saved twice"] += 1
            else:
                seen.add(content)
                person = named or unnamed.setdefault((file, run), f"run{len(unnamed) + 1:04}")
                played[person] += 1
                columns = {"condition": row["condition"]} if "condition" in row else {}
                recordings.append(Recording(person, played[person], task, events, columns))
    if not any(event["type"] == "action" for recording in recordings for event in recording.events):
        raise PlanfitError(
            f"{source} holds no test trial with an action whose trial_type is {' or '.join(_PLUGINS)}. "
            "Give the JSON or CSV data that jsPsych saved."
        )
    if unnamed:
        note(
            f"{counted(len(unnamed), 'run')} had no property 'participant'. Such runs are numbered in the files' order."
        )
    settings = {"title": "jsPsych experiment", "source": "Imported from jsPsych's data"}
    files = recorded_study(recordings, {**settings, "source_rows": {"test trials": len(recordings), **left_out}})
    aside = [(who if isinstance(who, str) else unnamed.get(who, ""), *trial, PRACTICE) for who, *trial in practice]
    files.set_aside = pd.DataFrame(aside, columns=SET_ASIDE)
    return files


def _rows(file: Path) -> Iterator[tuple[int, str, Row]]:
    """Each trial, with the number of its run within the file and its place there."""
    text = read_text(file).strip()
    run, last_index = 0, -1
    is_json = text[:1] in "[{" or file.suffix.lower().startswith(".json")
    for place, row in _json_rows(file, text) if is_json else _csv_rows(file):
        # jsPsych counts each run's trials from 0, which tells runs apart in files that were joined.
        if (index := str(row.get("trial_index")).strip()).isdecimal():
            run += int(index) <= last_index
            last_index = int(index)
        yield run, place, row


def _json_rows(file: Path, text: str) -> Iterator[tuple[str, Row]]:
    """JATOS puts one result after another, with or without a line break between."""
    rows: list[Any] = []
    position = 0
    while position < len(text):
        try:
            value, position = json.JSONDecoder().raw_decode(text, position)
        except json.JSONDecodeError as error:
            raise PlanfitError(f"{file}, line {error.lineno}: {error.msg}. Export the data again.") from None
        except RecursionError:
            raise PlanfitError(f"{file} is nested too deeply to be jsPsych's data. Remove it.") from None
        position += len(_SPACE.match(text, position)[0])  # type: ignore[index]
        trials = value.get("trials", value) if isinstance(value, dict) else value
        rows += trials if isinstance(trials, list) else [trials]
    return ((f"trial {number}", row) for number, row in enumerate(rows, start=1) if isinstance(row, dict))


def _csv_rows(file: Path) -> Iterator[tuple[str, Row]]:
    sheet = read_delimited(file, ["trial_type", "trial_index", "task", "events"])
    if "trial_type" not in sheet.header:
        note(f"{file} is not JSON and has no column trial_type, so it was skipped.")
        return
    for number, row in table_of(sheet).to_dict("index").items():
        yield f"row {number}", row


def _trial(row: Row, place: str) -> tuple[TaskText, list[Row]]:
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
    return task_text(name, json.loads(definition))
