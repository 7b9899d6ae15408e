"""Writes what was collected as a study. It reads the database alone, so editing the settings cannot change it."""

import json
import sqlite3
from collections import defaultdict
from pathlib import Path
from typing import Any

import pandas as pd

from planfit.errors import PlanfitError
from planfit.experiment.database import opened
from planfit.experiment.records import participants_table, utc
from planfit.experiment.store import participant_name
from planfit.files import PathLike, check_free, reading_earlier_output, staged
from planfit.progress import note
from planfit.studies.folder import read_settings
from planfit.studies.loading import study_from_files
from planfit.studies.pace import PACE
from planfit.studies.recordings import Recording, TaskText, recorded_study
from planfit.studies.study import Study
from planfit.studies.tables import write_table
from planfit.wording import counted

_ANSWER_COLUMNS = ["participant", "question", "attempt", "answer", "correct", "text"]
_MARK_COLUMNS = ["participant", "page", "trial", "mark", "clock_ms", "received_at"]


def export_experiment(
    folder: PathLike, out: PathLike, *, platform_ids: bool = False, practice: bool = False, overwrite: bool = False
) -> Study:
    """Write the study, with participants.csv, answers.csv and marks.csv beside it, and return it."""
    check_free(out, overwrite, folder=True)
    with opened(folder) as connection:
        connection.execute("BEGIN")  # one snapshot, however much the server writes meanwhile
        experiment = connection.execute("SELECT id, title FROM experiment").fetchone()
        participants = participants_table(connection, platform_ids)
        played, answers, marks = _collected(connection)
    recordings = [recording for recording in played if practice or not recording.columns["practice"]]
    if not any(event["type"] == "action" for recording in recordings for event in recording.events):
        cure = "Pass --practice to export the practice trials." if played and not practice else "Export it later."
        raise PlanfitError(f"Nobody has made a move in a test trial of {folder} yet. {cure}")
    if left_out := len(played) - len(recordings):
        note(f"Left out {counted(left_out, 'practice trial')}, which --practice keeps.")
    if unfinished := int((~participants["finished"]).sum()):
        note(f"{counted(unfinished, 'participant')} did not finish. Their trials so far are in; see participants.csv.")
    own = {"title": experiment["title"], "source": "Collected with planfit experiment", "simulated": False}
    files = recorded_study(recordings, own | {"study_id": experiment["id"]})
    with reading_earlier_output():
        files.settings = _with_edits(files.settings, read_settings(Path(out)) if Path(out).is_dir() else {})
    study = study_from_files(files, f"The data of {folder}")
    with staged(out, overwrite, folder=True) as draft:
        files.save(draft)
        write_table(participants, draft / "participants.csv")
        write_table(pd.DataFrame(answers, columns=_ANSWER_COLUMNS, dtype=object), draft / "answers.csv")
        write_table(pd.DataFrame(marks, columns=_MARK_COLUMNS, dtype=object), draft / "marks.csv")
    return study


def _with_edits(own: dict[str, Any], earlier: dict[str, Any]) -> dict[str, Any]:
    """Exporting again is routine, so what the researcher has added to study.toml stays, as does a pace of their own."""
    added = {key: value for key, value in earlier.items() if key != "kind"}
    if not (measured := {key: own[key] for key in PACE if key in own}):
        return added | own
    pace = {key: earlier[key] for key in PACE if key in earlier}
    return added | own | {"measured_pace": measured} | ({} if pace == earlier.get("measured_pace") else pace)


def _collected(connection: sqlite3.Connection) -> tuple[list[Recording], list[tuple], list[tuple]]:
    """The trials that were begun, the rows of answers.csv and those of marks.csv."""
    query = "SELECT id, name, domain, problem, drawing FROM tasks"
    tasks = {number: TaskText(*text) for number, *text in connection.execute(query)}
    recordings: list[Recording] = []
    answers: list[tuple] = []
    marks: list[tuple] = []
    for person in connection.execute("SELECT id, condition, pages FROM participants ORDER BY id"):
        name, trial = participant_name(person["id"]), 0
        on_page = defaultdict(list)
        for row in connection.execute("SELECT * FROM events WHERE participant = ? ORDER BY n", [person["id"]]):
            on_page[row["page"]].append(json.loads(row["event"]) | {"received_at": row["received_at"]})
        for index, page in enumerate(json.loads(person["pages"])):
            events, is_trial = on_page[index], page["type"] == "trial"
            trial += is_trial
            marks += [
                (name, index + 1, trial if is_trial else "", e["type"], e.get("clock_ms"), utc(e["received_at"]))
                for e in events
                if e["type"] in ("blur", "focus", "reload")
            ]
            if not is_trial:
                answers += [(name, *row) for row in _answers(page["questions"], events)]
            elif "start" in (types := [event["type"] for event in events]):
                columns = {"condition": person["condition"], "practice": int(page["practice"])}
                recordings.append(Recording(name, trial, tasks[page["task"]], events[types.index("start") :], columns))
    return recordings, answers, marks


def _answers(questions: list[dict[str, Any]], events: list[dict[str, Any]]) -> list[tuple]:
    attempts = [event["answers"] for event in events if event["type"] == "answers"]
    return [
        (q["name"], attempt, answer.strip(), "" if q["correct"] is None else int(answer == q["correct"]), q["text"])
        for attempt, answers in enumerate(attempts, start=1)
        for q, answer in zip(questions, answers, strict=True)
    ]
