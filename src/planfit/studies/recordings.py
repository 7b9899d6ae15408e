"""Trials as the browser's boards record them, turned into a study. The server and jsPsych both end here."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import pandas as pd

from planfit.environments.kinds import RESCUE
from planfit.environments.mazes.pace import median_seconds, pace_settings
from planfit.errors import PlanfitError
from planfit.puzzles.rescue import DOOR, parse_maze
from planfit.puzzles.rescue_pddl import rescue_domain, rescue_problem
from planfit.puzzles.tower import Tower, read_board
from planfit.rescue.settings import RescueSettings
from planfit.studies.folder import StudyFiles

TASK_NAME = r"[a-z0-9][a-z0-9_-]{0,59}"
"""Task names become file names, on systems that ignore letter case too."""

_COLUMN_OF_MARK = {"blur": "lost_focus", "reload": "reloaded"}


class TaskText(NamedTuple):
    name: str
    domain: str
    problem: str
    drawing: str
    """Empty for a tower."""


class Recording(NamedTuple):
    participant: str
    trial: int
    task: TaskText
    events: Sequence[Mapping[str, Any]]
    columns: Mapping[str, Any]
    """Further columns for each of the trial's rows."""


def task_text(name: str, definition: Mapping[str, Any]) -> TaskText:
    """The PDDL of a `maze`, or of a tower's `pegs`, `start` and `goal`."""
    if "maze" in definition:
        maze = parse_maze(definition["maze"], "the maze")
        if maze.marked(DOOR) or maze.critical_worth:
            raise PlanfitError(f"The maze {name} has D or C, which the page cannot draw. Use . and V instead.")
        return TaskText(name, rescue_domain(), rescue_problem(name, maze), maze.text())
    tower = Tower(tuple(definition["pegs"]))
    problem = tower.problem(name, read_board(definition["start"]), read_board(definition["goal"]))
    return TaskText(name, tower.domain(), problem, "")


def recorded_study(recordings: Sequence[Recording], settings: Mapping[str, Any]) -> StudyFiles:
    names = _distinct_names(recording.task for recording in recordings)
    domains = {task.domain for task in names}
    if len(domains) > 1:
        raise PlanfitError("These trials are of different puzzles, but a study has one. Keep each in its own folder.")
    steps: list[dict[str, Any]] = []
    trials = []
    for recording in recordings:
        ids = {"participant": recording.participant, "trial": recording.trial, "task": names[recording.task]}
        actions, summary = _rows(recording.events)
        steps += [{**ids, **action, **recording.columns} for action in actions]
        trials.append({**ids, **summary, **recording.columns})
    drawings = {name: task.drawing for task, name in names.items() if task.drawing}
    problems = {name: task.problem for task, name in names.items()}
    files = StudyFiles(domains.pop(), problems, pd.DataFrame(steps), pd.DataFrame(trials), dict(settings), drawings)
    if any(event["type"] == "simulated" for recording in recordings for event in recording.events):
        files.settings["simulated"] = True
    if drawings:
        files.settings |= {"kind": RESCUE, **pace_settings(*median_seconds(files.steps, RescueSettings()))}
    return files


def _rows(events: Iterable[Mapping[str, Any]]) -> tuple[list[dict[str, Any]], dict[str, Any]]:
    """A trial's rows of steps.csv, each with the marks of the pause before it, and its row of trials.csv."""
    unmarked = dict.fromkeys(_COLUMN_OF_MARK.values(), 0)
    summary: dict[str, Any] = {"outcome": "", "final_pause_ms": None, **unmarked}
    actions: list[dict[str, Any]] = []
    marks = dict(unmarked)
    for event in events:
        if event["type"] == "action":
            timing = {"time_ms": event["time_ms"], "clock_ms": event["clock_ms"]}
            actions.append({"step": len(actions) + 1, "action": event["action"], **timing, **marks})
            marks = dict(unmarked)
        elif event["type"] == "end":
            summary |= {"outcome": event["outcome"], "final_pause_ms": event["time_ms"]}
        elif column := _COLUMN_OF_MARK.get(event["type"]):
            marks[column] = summary[column] = 1
    return actions, summary


def _distinct_names(tasks: Iterable[TaskText]) -> dict[TaskText, str]:
    """A task that was edited under the same name is another task: `test-01`, then `test-01.v2`."""
    versions: dict[str, list[TaskText]] = {}
    for task in dict.fromkeys(tasks):
        versions.setdefault(task.name, []).append(task)
    return {
        task: name if number == 1 else f"{name}.v{number}"
        for name, found in versions.items()
        for number, task in enumerate(found, start=1)
    }
