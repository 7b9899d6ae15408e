"""A study: tasks, and a log that has been checked and replayed through them."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from planfit.arrays import Array, starts_of
from planfit.errors import PlanfitError, did_you_mean
from planfit.files import PathLike
from planfit.pddl.syntax import Source
from planfit.progress import note
from planfit.studies.decisions import Decisions
from planfit.studies.folder import StudyFiles, entry, problem_files, read_settings
from planfit.studies.replay import COLUMNS, InvalidStepsError, Replay, task_names
from planfit.studies.tables import MISSING, column_name, map_distinct, read_numbers, read_table
from planfit.studies.taskset import DEFAULT_BUDGET, Budget, TaskSet

_TRIAL_KEY = ["participant", "trial"]
_NOT_COVARIATES = {"participant", "task", "action", "time_ms", "outcome", "final_pause_ms"}


class Study:
    """`steps` has one row per decision, sorted by participant, trial and step. Masks such as `train` follow it."""

    def __init__(
        self,
        tasks: TaskSet,
        steps: pd.DataFrame,
        trials: pd.DataFrame | None = None,
        settings: dict[str, Any] | None = None,
        *,
        skip_invalid: bool = False,
        file: str = "steps",
        other_tasks: Iterable[str] = (),
    ) -> None:
        self.tasks = tasks
        self.settings = dict(settings or {})
        self._logged_trials = trials
        if missing := [name for name in COLUMNS if name not in steps]:
            raise PlanfitError(f"{file} lacks the column {', '.join(missing)}.")
        if steps.empty:
            raise PlanfitError(f"{file} has no rows. It needs one row for each action.")
        if "time_ms" not in steps:
            note(f"{file} has no column time_ms, so the study has no thinking times.")
        table = steps if steps.index.is_unique and steps.index.dtype.kind == "i" else steps.reset_index(drop=True)
        replay = Replay(table, tasks, {*tasks.problems, *other_tasks}, file)
        if replay.faults and (not skip_invalid or replay.steps.empty):
            raise InvalidStepsError(file, replay.faults)
        if replay.faults:
            note(f"Left out {replay.invalid_trials:,} invalid trial(s), {replay.invalid_rows:,} rows, of {file}.")
        self.faults, self.skipped_trials = replay.faults, replay.invalid_trials
        self.steps = replay.steps
        self.steps.attrs = dict(steps.attrs)
        self._final_position = replay.final_position
        self.decisions = self._decisions(replay, file)

    @property
    def simulated(self) -> bool:
        return bool(self.settings.get("simulated", False))

    @property
    def title(self) -> str:
        """The title, which always says so if the data is simulated."""
        title = self.settings.get("title", "Untitled study")
        return f"SIMULATED data: {title}" if self.simulated else title

    @cached_property
    def trials(self) -> pd.DataFrame:
        """One row per trial: its task, its length, whether its last step reached the goal, and trials.csv's columns."""
        trials = self.steps.loc[self.decisions.trial_starts[:-1], [*_TRIAL_KEY, "task"]].reset_index(drop=True)
        trials = trials.assign(steps=self.decisions.trial_length)
        trials = trials.assign(solved=self.tasks.positions.is_goal(self._final_position))
        return self._with_trial_columns(trials)

    @cached_property
    def options(self) -> pd.DataFrame:
        """One row for each legal option of each decision."""
        decisions = self.decisions
        options = self.steps[[*_TRIAL_KEY, "step"]].take(decisions.owner).reset_index(drop=True)
        chosen = np.zeros(len(options), np.int64)
        chosen[decisions.chosen] = 1
        return options.assign(option=np.array(self.tasks.positions.actions, object)[decisions.option], chosen=chosen)

    def state(self, decision: int) -> frozenset[str]:
        """The atoms that were true at the decision in that row of `steps`, apart from static facts."""
        return self.tasks.positions.atoms(self.decisions.position[decision])

    def summary(self) -> dict[str, Any]:
        return {
            "title": self.title,
            "simulated": self.simulated,
            "participants": len(self.decisions.participant_names),
            "tasks": len(self.decisions.task_names),
            "trials": len(self.trials),
            "solved_trials": int(self.trials["solved"].sum()),
            "steps": len(self.steps),
            "steps_without_time": int(self.steps["time_ms"].isna().sum()),
            "skipped_trials": self.skipped_trials,
        }

    def save(self, folder: PathLike, overwrite: bool = False) -> None:
        problems = {name: source.text for name, source in self.tasks.problems.items()}
        files = StudyFiles(self.tasks.domain.text, problems, self.steps, self._logged_trials, self.settings)
        files.save(folder, overwrite)

    def _with_trial_columns(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Join trials.csv's own columns. Its rows for trials that have no steps play no part."""
        if self._logged_trials is None:
            return rows
        logged = self._logged_trials
        numbers, _ = read_numbers(logged, "trial", "trials.csv")
        further = [name for name in logged if name not in rows]
        logged = logged[further].assign(participant=map_distinct(logged["participant"], str), trial=numbers)
        logged = logged[np.isfinite(numbers)].astype({"participant": object, "trial": np.int64}).drop_duplicates()
        if logged.duplicated(_TRIAL_KEY).any():
            row = logged.index[logged.duplicated(_TRIAL_KEY)][0]
            raise PlanfitError(f"trials.csv, row {row}: an earlier row describes the same trial differently. Keep one.")
        return rows.merge(logged, on=_TRIAL_KEY, how="left")

    def _decisions(self, replay: Replay, file: str) -> Decisions:
        firsts = self.steps.iloc[starts_of(replay.trial_length)[:-1]]
        participant, participants = pd.factorize(firsts["participant"].to_numpy())
        task, names = pd.factorize(firsts["task"].to_numpy(), sort=True)
        options, counts = self.tasks.positions.options(replay.position)
        return Decisions(
            tasks=self.tasks,
            participant_names=list(participants),
            task_names=list(names),
            trial_participant=participant,
            trial_number=firsts["trial"].to_numpy(),
            trial_task=task,
            trial_length=replay.trial_length,
            position=replay.position,
            choice=replay.option - options[starts_of(counts)[:-1]],
            time_ms=self.steps["time_ms"].to_numpy(),
            covariates={
                name: self._covariate(name, file) for name in map(column_name, self.settings.get("covariates", []))
            },
        )

    def _covariate(self, name: str, file: str) -> Array:
        table = self.steps if name in self.steps else self._with_trial_columns(self.steps[_TRIAL_KEY])
        if name in _NOT_COVARIATES:
            raise PlanfitError(f"'{name}' cannot be a covariate: models use it already, or it tells the future.")
        if name not in table:
            cure = did_you_mean(name, [*self.steps, *table])
            raise PlanfitError(f"The covariate '{name}' is not a column of {file} or trials.csv.{cure}")
        numbers, unreadable = read_numbers(table, name, file)
        if not unreadable.any():
            return numbers
        return map_distinct(table[name], lambda cell: "" if str(cell).lower() in MISSING else str(cell).lower())


def load_study(
    folder: PathLike,
    *,
    skip_invalid: bool = False,
    covariates: Sequence[str] = (),
    budget: Budget = DEFAULT_BUDGET,
    all_problems: bool = False,
) -> Study:
    """Read a study folder. `covariates` adds to those in study.toml. Unplayed problems are read only if asked."""
    folder = Path(folder)
    settings = read_settings(folder)
    if covariates:
        settings["covariates"] = list(dict.fromkeys([*map(str, settings.get("covariates", [])), *covariates]))
    domain = Source.read(entry(folder, "domain.pddl"))
    files = problem_files(folder)
    steps_file, trials_file = entry(folder, "steps.csv"), entry(folder, "trials.csv")
    steps = read_table(steps_file, COLUMNS)
    trials = read_table(trials_file, _TRIAL_KEY) if trials_file.exists() else None
    used = set(files if all_problems else task_names(steps["task"], files))
    tasks = TaskSet(domain, {name: Source.read(path) for name, path in files.items() if name in used}, budget)
    return Study(tasks, steps, trials, settings, skip_invalid=skip_invalid, file=str(steps_file), other_tasks=files)
