"""Writes what was collected as a study. It reads the database alone, so editing the settings cannot change it."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from planfit.environments.mazes.pace import PACE
from planfit.errors import PlanfitError
from planfit.experiment.database import snapshot
from planfit.experiment.people import Person, read_people
from planfit.experiment.status import participants_table, utc
from planfit.files import PathLike, check_free, reading_earlier_output, staged, write_texts
from planfit.progress import note
from planfit.studies.folder import read_settings
from planfit.studies.loading import study_from_files
from planfit.studies.recordings import Recording, TaskText, recorded_study
from planfit.studies.study import Study
from planfit.studies.tables import write_table
from planfit.wording import counted, first_few

_ANSWER_COLUMNS = ["participant", "question", "attempt", "answer", "correct", "text", "settings_version"]
_MARK_COLUMNS = ["participant", "page", "trial", "mark", "clock_ms", "received_at", "settings_version"]


def export_experiment(
    folder: PathLike, out: PathLike, *, platform_ids: bool = False, practice: bool = False, overwrite: bool = False
) -> Study:
    """Write the study, with participants.csv, answers.csv, marks.csv and settings/ beside it.

    It holds everyone who consented, finished or not. Practice trials that are left out keep their numbers. Every row of
    every table has its `settings_version`. Exporting again keeps what you have added to `study.toml`.

    Args:
        folder: The experiment's folder.
        out: The study folder to write.
        platform_ids: Include the ids from people's links.
        practice: Include the practice trials.
        overwrite: Replace files that exist.

    Returns:
        The study that was written.

    Files:
        study.toml: With the `study_id`, which a database shares only with its backups. For mazes, `step_time` and `k`
            come from the median move and rescue; if you change them, your values stay.
        settings/N.json: Each version of the settings. For people from a database of format 1, the consent text, pages,
            tasks and timing that they were given.
        steps.csv: Also `clock_ms` since the trial began; `lost_focus` and `reloaded`, 1 if it happened in the pause
            before the action; `condition`; `practice`; and `impossible_times`, 1 throughout such a trial.
        trials.csv: The same marks for the whole trial. `outcome` is empty for a trial that was left open.
        participants.csv: The condition, the columns of `experiment_status`, and the times of consent and last activity
            in UTC. Platform ids go here alone.
        answers.csv: Every answer, with each attempt at the quiz.
        marks.csv: Every loss and return of focus, every reload, and every impossible time.
    """
    check_free(out, overwrite, folder=True)
    with snapshot(folder) as connection:
        experiment = connection.execute("SELECT id, title FROM experiment").fetchone()
        people = list(read_people(connection))
        query = "SELECT id, name, domain, problem, drawing FROM tasks"
        tasks = {number: TaskText(*text) for number, *text in connection.execute(query)}
        query = "SELECT id, settings FROM versions WHERE id IN (SELECT version FROM participants)"
        versions = {number: json.loads(text) for number, text in connection.execute(query)}
    played = [recording for person in people for recording in _recordings(person, tasks)]
    recordings = [recording for recording in played if practice or not recording.columns["practice"]]
    if not any(event["type"] == "action" for recording in recordings for event in recording.events):
        cure = "Pass `practice=True` to export the practice trials." if played and not practice else "Export it later."
        raise PlanfitError(f"Nobody has made a move in a test trial of {folder} yet. {cure}")
    if left_out := len(played) - len(recordings):
        note(f"Left out {counted(left_out, 'practice trial')}, which `practice=True` keeps.")
    participants = participants_table(people, platform_ids)
    _note_what_needs_care(participants, versions)
    own = {"title": experiment["title"], "source": "Collected with planfit experiment", "simulated": False}
    files = recorded_study(recordings, own | {"study_id": experiment["id"]})
    with reading_earlier_output():
        files.settings = _with_edits(files.settings, read_settings(Path(out)) if Path(out).is_dir() else {})
    study = study_from_files(files, f"The data of {folder}")
    with staged(out, overwrite, folder=True) as draft:
        files.save(draft)
        write_table(participants, draft / "participants.csv")
        for name, rows_of, columns in (("answers", _answers, _ANSWER_COLUMNS), ("marks", _marks, _MARK_COLUMNS)):
            rows = [row for person in people for row in rows_of(person)]
            write_table(pd.DataFrame(rows, columns=columns, dtype=object), draft / f"{name}.csv")
        for number, settings in versions.items():
            write_texts(draft, {f"settings/{number}.json": json.dumps(settings, indent=2, ensure_ascii=False) + "\n"})
    return study


def _with_edits(own: dict[str, Any], earlier: dict[str, Any]) -> dict[str, Any]:
    """Exporting again is routine, so what the researcher has added to study.toml stays, as does a pace of their own."""
    added = {key: value for key, value in earlier.items() if key != "kind"}
    if not (measured := {key: own[key] for key in PACE if key in own}):
        return added | own
    pace = {key: earlier[key] for key in PACE if key in earlier}
    return added | own | {"measured_pace": measured} | ({} if pace == earlier.get("measured_pace") else pace)


def _recordings(person: Person, tasks: dict[int, TaskText]) -> Iterator[Recording]:
    for visit in person.begun_trials:
        columns = {"condition": person.condition, "practice": int(visit.page["practice"])}
        columns |= {"settings_version": person.version, "impossible_times": int(visit.has_impossible_times)}
        yield Recording(person.name, visit.trial, tasks[visit.page["task"]], visit.since_start, columns)


def _marks(person: Person) -> Iterator[tuple]:
    """Rows of marks.csv. Each impossible time has one, which says what is wrong with it."""
    for number, visit in enumerate(person.visits, start=1):
        for event in visit.events:
            marks = [event["type"]] if event["type"] in ("blur", "focus", "reload") else []
            for mark in marks + event.get("impossible", []):
                times = event.get("clock_ms"), utc(event["received_at"])
                yield person.name, number, visit.trial or "", mark, *times, person.version


def _answers(person: Person) -> Iterator[tuple]:
    for visit in person.visits:
        attempts = [event["answers"] for event in visit.events if event["type"] == "answers"]
        for attempt, answers in enumerate(attempts, start=1):
            for question, answer in zip(visit.page["questions"], answers, strict=True):
                correct = "" if question["correct"] is None else int(answer == question["correct"])
                yield person.name, question["name"], attempt, answer.strip(), correct, question["text"], person.version


def _note_what_needs_care(participants: pd.DataFrame, versions: dict[int, dict[str, Any]]) -> None:
    if unfinished := int((~participants["finished"]).sum()):
        note(f"{counted(unfinished, 'participant')} did not finish. Their trials so far are in; see participants.csv.")
    if doubtful := participants["participant"][participants["impossible_times"] > 0].tolist():
        note(
            f"Some times of {first_few(doubtful)} cannot be true; marks.csv says why. "
            'Analyse with `exclude` "impossible_times = 1" to leave those trials out.'
        )
    if len(versions) > 1:
        note(
            f"People played under {len(versions)} versions of the settings. The column settings_version says which, "
            "and the folder settings/ holds each."
        )
