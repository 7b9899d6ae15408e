"""Makes the right kind of study from a folder or from an importer's files."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from planfit.environments.base import Environment
from planfit.environments.kinds import make_environment
from planfit.environments.pddl import DEFAULT_BUDGET, Budget
from planfit.errors import PlanfitError, did_you_mean
from planfit.files import PathLike, read_text
from planfit.pddl.syntax import Source
from planfit.progress import note, stage
from planfit.studies.folder import StudyFiles, entry, problem_files, read_settings
from planfit.studies.plausibility import AS_RECORDED, check_times, copied_trials, note_unreached_goals
from planfit.studies.replay import COLUMNS, task_names
from planfit.studies.study import Study
from planfit.studies.tables import read_table

_CURES = {
    "unit": "Give milliseconds without thousands separators, or leave the column empty.",
    "clock": "Give the differences, or import the table with `clock=COLUMN`, which works them out.",
    "right": f"If the times are right, put {AS_RECORDED} = true in study.toml.",
}


@stage("Reading the study")
def load_study(
    folder: PathLike,
    *,
    skip_invalid: bool = False,
    covariates: Sequence[str] = (),
    budget: Budget = DEFAULT_BUDGET,
    all_problems: bool = False,
) -> Study:
    """Read a study folder, and replay its log.

    Args:
        folder: Holds domain.pddl, problems/ and steps.csv.
        skip_invalid: Go on without the trials that have a bad row.
        covariates: Columns that models may read, besides those in study.toml.
        budget: What the searches may spend.
        all_problems: Also read the problems that nobody played.

    Returns:
        The study.
    """
    folder = Path(folder)
    settings = read_settings(folder)
    covariates = [covariates] if isinstance(covariates, str) else covariates
    if covariates:
        settings["covariates"] = list(dict.fromkeys([*map(str, settings.get("covariates", [])), *covariates]))
    files = problem_files(folder)
    for name in sorted(set(settings.get("copy_of", ())) - set(files)):
        note(f"study.toml: copy_of names '{name}', which is not among the problems.{did_you_mean(name, files)}")
    steps_file, trials_file = entry(folder, "steps.csv"), entry(folder, "trials.csv")
    steps = read_table(steps_file, COLUMNS)
    trials = read_table(trials_file, ["participant", "trial"]) if trials_file.exists() else None
    used = set(files if all_problems else task_names(steps["task"], files))
    tasks = _read_tasks(folder, {name: path for name, path in files.items() if name in used}, settings, budget)
    if trials is not None:
        _check_ids_agree(steps, trials, str(trials_file))
    make = partial(
        Study, tasks, steps, trials, settings, skip_invalid=skip_invalid, file=str(steps_file), other_tasks=files
    )
    study = make()
    if not settings.get(AS_RECORDED):
        check_times(study, str(steps_file), "time_ms", _CURES)
        if copies := copied_trials(study, steps, "row {}".format):
            study = make(faults=copies)
        note_unreached_goals(study, str(steps_file))
    if (aside_file := entry(folder, "set_aside.csv")).exists():
        study.set_aside = read_table(aside_file, ["reason"]).reset_index(drop=True)
    return study


def load_tasks(folder: PathLike, budget: Budget = DEFAULT_BUDGET) -> Environment:
    """Read tasks without a log.

    Args:
        folder: Holds domain.pddl and problems/.
        budget: What the searches may spend.

    Returns:
        The tasks: a `TaskSet`, or the environment of their kind of maze.
    """
    return _read_tasks(Path(folder), problem_files(Path(folder)), read_settings(Path(folder)), budget)


def study_from_files(files: StudyFiles, source: str, skip_invalid: bool = False) -> Study:
    problems = {name: Source(f"problems/{name}.pddl", text) for name, text in files.problems.items()}
    tasks = make_environment(Source("domain.pddl", files.domain), problems, files.settings)
    tasks.drawings = files.drawings
    study = Study(tasks, files.steps, files.trials, files.settings, file=source, skip_invalid=skip_invalid)
    study.set_aside = files.set_aside
    return study


def study_of(tasks: Environment, *arguments: Any, **options: Any) -> Study:
    """The same as `Study(tasks, steps, ...)`.

    Args:
        tasks: From `load_tasks`.
        arguments, options: As in `Study`.

    Returns:
        The study.
    """
    return Study(tasks, *arguments, **options)


def _check_ids_agree(steps: pd.DataFrame, trials: pd.DataFrame, file: str) -> None:
    """A spreadsheet that opens one of the two files turns the id 007 into 7, and they no longer join."""

    def loosely(name: str) -> float | str:
        try:
            return float(name)
        except ValueError:
            return name.lower()

    in_steps, in_trials = set(steps["participant"]), set(trials["participant"])
    unjoined = {loosely(name): name for name in sorted(in_trials - in_steps)}
    for name in sorted(in_steps - in_trials):
        if other := unjoined.get(loosely(name)):
            raise PlanfitError(
                f"{file}: the participant '{name}' of steps.csv is '{other}' here. Ids are text, and a spreadsheet "
                "may have changed one. Write them alike in both files."
            )


def _read_tasks(folder: Path, files: Mapping[str, Path], settings: dict[str, Any], budget: Budget) -> Environment:
    domain, mazes = Source.read(entry(folder, "domain.pddl")), entry(folder, "mazes")
    problems = {name: Source.read(path) for name, path in files.items()}
    tasks = make_environment(domain, problems, settings, budget, has_drawings=mazes.is_dir())
    tasks.drawings = {name: read_text(path) for name in files if (path := mazes / f"{name}.txt").is_file()}
    return tasks
