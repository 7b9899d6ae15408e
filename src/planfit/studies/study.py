"""A study: tasks, and a log that has been checked and replayed through them."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from planfit.arrays import Array, ranges, starts_of
from planfit.display import Displayed, View
from planfit.environments.base import UNCAPPED, Environment, Log
from planfit.errors import PlanfitError, did_you_mean
from planfit.files import PathLike, recording_inputs
from planfit.progress import note
from planfit.studies.covariates import read_covariate
from planfit.studies.decisions import Decisions
from planfit.studies.folder import StudyFiles
from planfit.studies.replay import COLUMNS, Fault, InvalidStepsError, Replay, task_names
from planfit.studies.tables import map_distinct
from planfit.values import read_numbers
from planfit.wording import column_name, counted

TRIAL_KEY = ["participant", "trial"]
EXCLUSION_COUNTS = ["participants", "trials", "steps", "pauses"]

_NOT_COVARIATES = {"participant", "task", "action", "time_ms", "outcome", "final_pause_ms"}


class Study(Displayed):
    """Tasks, and a log of actions that has been replayed through them.

    `steps` has one row per action, sorted by participant, trial and step. `choices` has one per decision, and masks
    such as `train` follow it. `decisions` holds the same as flat arrays.

    Args:
        tasks: From `load_tasks`.
        steps: The columns of steps.csv: participant, trial, task, step, action, time_ms and any others.
        trials: The columns of trials.csv.
        settings: What study.toml would hold.
        skip_invalid: Go on without the trials that have a bad row.
        file: The log's name in messages.
        other_tasks: Names of tasks that exist but were not read, for suggestions in messages.
    """

    def __init__(
        self,
        tasks: Environment,
        steps: pd.DataFrame,
        trials: pd.DataFrame | None = None,
        settings: dict[str, Any] | None = None,
        *,
        skip_invalid: bool = False,
        file: str = "steps",
        other_tasks: Iterable[str] = (),
        faults: Iterable[Fault] = (),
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
        replay = Replay(table, tasks.pddl, {*tasks.problems, *other_tasks}, file, faults)
        if replay.faults and (not skip_invalid or replay.steps.empty):
            raise InvalidStepsError(file, replay.faults)
        if replay.faults:
            lost = f"{counted(replay.invalid_trials, 'invalid trial')}, {counted(replay.invalid_rows, 'row')}"
            note(f"Left out {lost}, of {file}.")
        self.faults, self.skipped_trials = replay.faults, replay.invalid_trials
        if replay.faults and trials is not None and "outcome" in trials:
            self._logged_trials = _without_outcomes(trials, replay.faults, file)
        self.steps = replay.steps
        self.steps.attrs = dict(steps.attrs)
        self._final_position = replay.final_position
        self.set_aside: pd.DataFrame | None = None
        self.imported_from: frozenset[Path] = frozenset()  # `save` never replaces these files
        self.settings |= tasks.settings
        self.replayed = self._replayed(replay, file)
        self.decision_rows, self.decisions, self._counts = self._decided(self.replayed)

    def _decided(self, actions: Decisions) -> tuple[Array, Decisions, Mapping[str, int]]:
        """The row at which each decision begins, the decisions, and the environment's counts of what was none."""
        log = Log(
            trial_tasks=[actions.task_names[task] for task in actions.trial_task],
            trial_starts=actions.trial_starts,
            actions=self.steps["action"],
            position=actions.position,
            choice=actions.choice,
            time_ms=actions.time_ms,
            numbers=lambda name: read_numbers(self.steps, name, "steps.csv")[0] if name in self.steps else None,
        )
        (rows, position, choice, time_ms), counts = self.tasks.read(log)
        if position is actions.position:  # every action is a decision, so the two share what is worked out of them
            return rows, actions, counts
        trials, lengths = np.unique(actions.trial[rows], return_counts=True)
        decisions = replace(
            actions.of_trials(trials)[0],
            tasks=self.tasks,
            task_keys=[self.tasks.content(name) for name in actions.task_names],
            trial_length=lengths,
            position=position,
            step=actions.step[rows],
            choice=choice,
            time_ms=time_ms,
            covariates={name: values[rows] for name, values in actions.covariates.items()},
        )
        return rows, decisions, counts

    @cached_property
    def choices(self) -> pd.DataFrame:
        """One row per decision: the row of `steps` at which it was made, and the `option` that was chosen."""
        taken = np.array(self.decisions.option_names, object)[self.decisions.option[self.decisions.chosen]]
        return self.steps.iloc[self.decision_rows].reset_index(drop=True).assign(option=taken)

    @property
    def simulated(self) -> bool:
        """Whether the data is labelled as simulated."""
        return bool(self.settings.get("simulated", False))

    @property
    def title(self) -> str:
        """The title, which always says so if the data is simulated."""
        title = self.settings.get("title", "Untitled study")
        return f"SIMULATED data: {title}" if self.simulated else title

    @cached_property
    def trials(self) -> pd.DataFrame:
        """One row per trial: its task, its length, whether its last step reached the goal, and trials.csv's columns."""
        trials = self.steps.loc[self.replayed.trial_starts[:-1], [*TRIAL_KEY, "task"]].reset_index(drop=True)
        trials = trials.assign(steps=self.replayed.trial_length)
        trials = trials.assign(solved=self.tasks.positions.is_goal(self._final_position))
        return self._with_trial_columns(trials)

    @cached_property
    def logged_trials(self) -> pd.DataFrame | None:
        """trials.csv, with one row for each trial that it names."""
        if (logged := self._logged_trials) is None:
            return None
        logged = _keyed(logged, "trials.csv")
        logged = logged[np.isfinite(logged["trial"])].astype({"participant": object, "trial": np.int64})
        if "outcome" in logged:
            logged = logged.assign(outcome=map_distinct(logged["outcome"], outcome_name))
        logged = logged.drop_duplicates([*TRIAL_KEY, *(name for name in logged if name not in self.steps)])
        if logged.duplicated(TRIAL_KEY).any():
            row = logged.index[logged.duplicated(TRIAL_KEY)][0]
            raise PlanfitError(f"trials.csv, row {row}: an earlier row describes the same trial differently. Keep one.")
        return logged

    @property
    def exclusions(self) -> pd.DataFrame:
        """What each rule of `planfit.exclude` took out, beyond the rules before it."""
        applied = self.settings.get("exclusions", {})
        try:
            rows = [[rule, *(int(counts[name]) for name in EXCLUSION_COUNTS)] for rule, counts in applied.items()]
        except AttributeError, KeyError, TypeError, ValueError:
            raise PlanfitError(
                "study.toml: 'exclusions' is planfit's record of rules that were applied, and it cannot be read. "
                "Remove it; give new rules with `exclude`."
            ) from None
        return pd.DataFrame(rows, columns=["rule", *EXCLUSION_COUNTS])

    @cached_property
    def options(self) -> pd.DataFrame:
        """One row for each legal option of each decision."""
        decisions = self.decisions
        options = self.choices[[*TRIAL_KEY, "step"]].take(decisions.owner).reset_index(drop=True)
        chosen = np.zeros(len(options), np.int64)
        chosen[decisions.chosen] = 1
        return options.assign(option=np.array(decisions.option_names, object)[decisions.option], chosen=chosen)

    def with_steps(self, steps: pd.DataFrame) -> Study:
        """A study of the same tasks and settings with other rows, such as some of `steps`."""
        return Study(self.tasks, steps, self.logged_trials, self.settings)

    def state(self, row: int) -> frozenset[str]:
        """The state before an action.

        Args:
            row: The action's row in `steps`, from 0.

        Returns:
            The atoms that were true, apart from static facts.
        """
        return self.tasks.positions.atoms(self.replayed.position[row])

    def identity(self) -> list[Any]:
        """All that a model can read, for telling whether saved work is of the same data."""
        clocks = [self.steps[name].to_numpy() for name in (UNCAPPED, "clock_ms") if name in self.steps]
        return [self.decisions.identity(), self.replayed.choice, self.replayed.time_ms, clocks, self.simulated]

    def summary(self) -> dict[str, Any]:
        """The title and the counts of participants, tasks, trials, steps and exclusions, ready for JSON."""
        return {
            "title": self.title,
            "simulated": self.simulated,
            "participants": len(self.decisions.participant_names),
            "tasks": len(self.decisions.task_names),
            "trials": len(self.trials),
            "trials_without_steps": self._trials_without_steps(),
            "solved_trials": int(self.trials["solved"].sum()),
            "steps": len(self.steps),
            "steps_without_time": int(self.steps["time_ms"].isna().sum()),
            "skipped_trials": self.skipped_trials,
            "exclusions": self.exclusions.to_dict("records"),
            "kind": self.tasks.kind,
        } | dict(self._counts)

    def view(self) -> View:
        facts = {"participants": len(self.replayed.participant_names), "tasks": len(self.replayed.task_names)}
        facts |= {"trials": len(self.replayed.trial_length), "steps": len(self.steps)}
        return View(self.title, facts, {"Steps": self.steps})

    def _trials_without_steps(self) -> int:
        """How many trials are in trials.csv alone, such as those given up before the first action."""
        logged = self.logged_trials
        if logged is None:
            return 0
        return max(len(logged) - len(logged[TRIAL_KEY].merge(self.trials[TRIAL_KEY])) - self.skipped_trials, 0)

    def save(self, folder: PathLike, overwrite: bool = False) -> None:
        """Write the study folder, whole or not at all. A file that the study was imported from is never replaced."""
        problems = {name: source.text for name, source in self.tasks.problems.items()}
        files = StudyFiles(self.tasks.domain.text, problems, self.steps, self._logged_trials, self.settings)
        files.drawings, files.set_aside = self.tasks.drawings, self.set_aside
        with recording_inputs(self.imported_from):
            files.save(folder, overwrite)

    def _with_trial_columns(self, rows: pd.DataFrame, same_tasks: bool = False) -> pd.DataFrame:
        """Join trials.csv's own columns. Its rows for trials that have no steps play no part."""
        if (logged := self.logged_trials) is None:
            return rows
        if same_tasks and "task" in logged:
            logged = logged.assign(logged_task=task_names(logged["task"], self.tasks.problems))
        further = [name for name in logged if name not in rows]
        joined = rows.merge(logged[[*TRIAL_KEY, *further]], on=TRIAL_KEY, how="left")
        if "logged_task" in joined:
            for row in joined[
                joined["logged_task"].fillna("").ne("") & joined["logged_task"].ne(joined["task"])
            ].itertuples():
                raise PlanfitError(
                    f"trials.csv gives participant {row.participant}, trial {row.trial} the task {row.logged_task}, "
                    f"but steps.csv gives {row.task}. Number the trials alike, or covariates go to the wrong ones."
                )
        return joined

    def _replayed(self, replay: Replay, file: str) -> Decisions:
        firsts = self.steps.iloc[starts_of(replay.trial_length)[:-1]]
        participant, participants = pd.factorize(firsts["participant"].to_numpy())
        task, names = pd.factorize(firsts["task"].to_numpy(), sort=True)
        options, counts = self.tasks.positions.options(replay.position)
        return Decisions(
            tasks=self.tasks.pddl,
            participant_names=list(participants),
            task_names=list(names),
            person_keys=list(participants),
            task_keys=[self.tasks.pddl.content(name) for name in names],
            trial_participant=participant,
            trial_number=firsts["trial"].to_numpy(),
            trial_task=task,
            trial_length=replay.trial_length,
            position=replay.position,
            step=ranges(0 * replay.trial_length, replay.trial_length),
            choice=replay.option - options[starts_of(counts)[:-1]],
            time_ms=self.steps["time_ms"].to_numpy(),
            covariates={
                name: self.covariate(name, file) for name in map(column_name, self.settings.get("covariates", []))
            },
        )

    def covariate(self, name: str, file: str = "steps.csv") -> Array:
        """A column of steps.csv or trials.csv as floats or levels, with a value for each row of `steps`."""
        table = self.steps if name in self.steps else self._with_trial_columns(self.steps[[*TRIAL_KEY, "task"]], True)
        if name in _NOT_COVARIATES:
            raise PlanfitError(f"'{name}' cannot be a covariate: models use it already, or it tells the future.")
        if name not in table:
            cure = did_you_mean(name, [*self.steps, *table])
            raise PlanfitError(f"The covariate '{name}' is not a column of {file} or trials.csv.{cure}")
        values = read_covariate(table, name, file if name in self.steps else "trials.csv")
        if empty := int((values == "").sum() if values.dtype == object else np.isnan(values).sum()):
            where = "" if name in self.steps else " Check that ids and trial numbers in trials.csv match steps.csv."
            note(f"Covariate '{name}' is empty at {empty:,} of {len(values):,} steps, which count as average.{where}")
        return values


def outcome_name(cell: object) -> str:
    """`Timed out` and `timed_out` give `timed-out`."""
    return "" if pd.isna(cell) else column_name(str(cell)).replace("_", "-")


def _keyed(table: pd.DataFrame, file: str) -> pd.DataFrame:
    return table.assign(
        participant=map_distinct(table["participant"], str), trial=read_numbers(table, "trial", file)[0]
    )


def _without_outcomes(trials: pd.DataFrame, faults: list[Fault], file: str) -> pd.DataFrame:
    """A trial that is skipped for its faults must not pass for one that timed out before any action."""
    skipped, logged = _keyed(pd.DataFrame(faults), file), _keyed(trials, "trials.csv")
    gone = logged.set_index(TRIAL_KEY).index.isin(skipped.set_index(TRIAL_KEY).index)
    return trials.assign(outcome=trials["outcome"].astype(object).mask(gone, ""))
