"""Predictions while a person plays, for a robot or a tutor."""

import math
from collections.abc import Mapping
from numbers import Real
from pathlib import Path
from typing import NamedTuple

import numpy as np

from planfit.errors import PlanfitError
from planfit.files import PathLike
from planfit.models.base import Model
from planfit.models.saving import load_model
from planfit.pddl.syntax import Source
from planfit.studies.decisions import Decisions
from planfit.studies.taskset import DEFAULT_BUDGET, PDDL, Budget, Play, TaskSet
from planfit.values import level_name
from planfit.wording import column_name


class Prediction(NamedTuple):
    probabilities: dict[str, float]
    """For every legal action."""
    replanning: float | None
    """The chance that the person is making a new plan; None from a model that has no such notion."""

    @property
    def action(self) -> str:
        """The likeliest action."""
        return max(self.probabilities, key=self.probabilities.__getitem__)


class LivePredictor:
    """Follows one trial at a time. It learns each person from trial to trial, and `model` holds what it has learnt."""

    def __init__(self, model: Model | PathLike, budget: Budget = DEFAULT_BUDGET) -> None:
        self.model = model if isinstance(model, Model) else load_model(model)
        self.model.check_fitted()
        if self.model.learned["kind"] != PDDL:
            raise PlanfitError("Live prediction is of single actions, but this model was fitted to the legs of mazes.")
        self._budget = budget
        self._task_sets: dict[tuple[str, str], TaskSet] = {}
        self._last_trial: dict[str, int] = {}
        self._play: Play | None = None
        self._pauses: list[float] = []

    def start(
        self,
        participant: str,
        problem: PathLike,
        trial: int | None = None,
        covariates: Mapping[str, float | str] | None = None,
    ) -> None:
        """Begin a trial on a problem file, whose name is the task's. By default it is the person's next trial."""
        given = {column_name(name): _covariate(value) for name, value in (covariates or {}).items()}
        if missing := set(self.model.covariates) - {*given, "trial", "step"}:
            raise PlanfitError(f"The model needs the covariate '{min(missing)}'. Pass it in `covariates`.")
        source, task = Source.read(problem), Path(problem).stem
        if (task, source.text) not in self._task_sets:
            domain = Source("the model's domain", self.model.learned["domain"])
            self._task_sets[task, source.text] = TaskSet(domain, {task: source}, self._budget)
        self.finish()
        self._tasks, self._task, self._participant = self._task_sets[task, source.text], task, str(participant)
        last = self._last_trial.get(self._participant, self.model.last_trial(self._participant))
        self._trial = last + 1 if trial is None else trial
        self._covariates = given | {"trial": self._trial}
        self._tasks.positions.cover(task)
        self._play = self._tasks.play(task)
        if self.options:
            self.predict()  # searches and compiles now, so that later answers come at once

    @property
    def options(self) -> list[str]:
        """The actions that are legal now."""
        return self._playing().options

    @property
    def solved(self) -> bool:
        return self._playing().solved

    def predict(self, pause_ms: float | None = None, *, waiting_ms: float | None = None) -> Prediction:
        """Give `pause_ms` if the pause before the action is over, `waiting_ms` if it is still going on, or neither."""
        if pause_ms is not None and waiting_ms is not None:
            raise PlanfitError("Give pause_ms or waiting_ms, not both.")
        play = self._playing()
        if not (options := play.options):
            raise PlanfitError("No action is legal in this state, so there is nothing to predict.")
        time_ms = _checked(pause_ms if waiting_ms is None else waiting_ms)
        trial = self._decisions(play.path, [*play.choices, 0], [*self._pauses, time_ms])
        probabilities, replanning = self.model.forecast(trial, waiting=waiting_ms is not None)
        chance = None if math.isnan(replanning) else float(replanning)
        return Prediction(dict(zip(options, probabilities.tolist(), strict=True)), chance)

    def act(self, action: str, pause_ms: float | None = None) -> None:
        """Tell the predictor what the person did, and after how long a pause."""
        time_ms = _checked(pause_ms)
        self._playing().act(action)
        self._pauses.append(time_ms)

    def finish(self) -> None:
        """End the trial and learn from it. `start` does this too."""
        if self._play and self._pauses:
            self.model = self.model.having_seen(self._decisions(self._play.path[:-1], self._play.choices, self._pauses))
            self._last_trial[self._participant] = self._trial
        self._play, self._pauses = None, []

    def _playing(self) -> Play:
        if self._play is None:
            raise PlanfitError("No trial is under way. Call start(participant, problem) first.")
        return self._play

    def _decisions(self, path: list[int], choices: list[int], pauses: list[float]) -> Decisions:
        covariates = {}
        for name in self.model.covariates:
            value = self._covariates.get(name)
            if name == "step":
                covariates[name] = np.arange(1.0, len(path) + 1)
            else:
                covariates[name] = np.full(len(path), value, object if isinstance(value, str) else float)
        only = np.zeros(1, np.int64)
        return Decisions(
            *(self._tasks, [self._participant], [self._task], only, np.array([self._trial]), only),
            *(np.array([len(path)]), np.array(path), np.array(choices), np.array(pauses), covariates),
        )


def _covariate(value: object) -> float | str:
    try:
        return float(level_name(value) or "nan")
    except ValueError:
        return level_name(value)


def _checked(time_ms: float | None) -> float:
    if time_ms is not None and (not isinstance(time_ms, Real) or time_ms < 0 or math.isinf(time_ms)):
        raise PlanfitError(f"A pause of {time_ms!r} ms is not possible. Give the milliseconds since the last action.")
    return math.nan if time_ms is None else float(time_ms)
